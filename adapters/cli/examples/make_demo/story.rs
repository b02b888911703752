//! Three hours of one coin: its launch, its graduation, and who gained and lost on it.

use kb_sol_testkit::builder::TOKEN;
use kb_sol_testkit::script::{Mint, address_bytes};
use kb_sol_testkit::swaps::holding;
use serde_json::Value;

use crate::ledger::{Ledger, SOL, USDC, begin};
use crate::venues::{DOLLAR_POOL, Market, input, output};

const ONE_SOL: u64 = 1_000_000_000;
const DOLLAR: u64 = 1_000_000;
const GRADUATION: u64 = 48;
const LAST_MINUTE: u64 = 180;

/// Minutes, and the SOL in the coin's reserve that the crowd trades towards. The price goes with its square.
const ON_CURVE: &[(u64, u64)] = &[(0, 34), (8, 55), (14, 47), (26, 82), (33, 71), (GRADUATION, 108)];
const IN_POOL: &[(u64, u64)] = &[
    (GRADUATION, 85),
    (60, 104),
    (74, 82),
    (90, 88),
    (104, 112),
    (110, 106),
    (122, 131),
    (140, 99),
    (150, 108),
    (158, 102),
    (LAST_MINUTE, 124),
];
/// The same for the pool of SOL and USDC.
const IN_DOLLAR_POOL: &[(u64, u64)] =
    &[(0, 9_000), (50, 8_950), (95, 8_985), (150, 8_890), (LAST_MINUTE, 8_910)];

/// Choices that are the same in every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, end: u64) -> u64 {
        self.0 += 1;
        u64::from_le_bytes(*address_bytes(&format!("roll {}", self.0)).first_chunk().unwrap()) % end
    }

    /// The lamports that `path` has at `minute`, give or take so many basis points.
    fn near(&mut self, path: &[(u64, u64)], minute: u64, spread: u64) -> u64 {
        let span = path.windows(2).find(|span| minute <= span[1].0).expect("the path goes that far");
        let [(start, from), (end, to)] = [span[0], span[1]];
        let lamports = (from * (end - minute) + to * (minute - start)) * ONE_SOL / (end - start);
        lamports / 10_000 * (10_000 - spread + self.below(2 * spread))
    }
}

/// `getTransaction` results, in the chain's order.
pub(crate) fn transactions() -> Vec<Value> {
    let (mut ledger, mut dice) = (Ledger::default(), Dice(0));
    let [mint, exchange, maker, creator, sniper, latecomer] =
        ["mint", "exchange", "maker", "creator", "sniper", "latecomer"].map(|name| ledger.signer(name));
    let crowd = Vec::from_iter((0..9).map(|n| ledger.signer(&format!("trader {n}"))));
    ledger.endow(&exchange, 10_000 * ONE_SOL);
    ledger.endow_tokens(&exchange, USDC, 500_000 * DOLLAR);
    fund(&mut ledger, &exchange, &maker, 2_000, 200_000);
    fund(&mut ledger, &exchange, &creator, 10, 0);
    fund(&mut ledger, &exchange, &sniper, 12, 0);
    fund(&mut ledger, &exchange, &latecomer, 20, 2_500);
    crowd.iter().for_each(|trader| fund(&mut ledger, &exchange, trader, 240, 0));

    let coin = Mint::new(&mint, 6);
    let mut market = Market::new(ledger, coin, &creator);
    market.launch();
    buy(&mut market, &creator, ONE_SOL);
    buy(&mut market, &sniper, 2 * ONE_SOL);
    for minute in 0..LAST_MINUTE {
        market.ledger.clock = 60 * minute + 1;
        match minute {
            27 | 61 | 119 => sell(&mut market, &sniper, 25),
            GRADUATION => {
                market.trade(&crowd[0], true, market.coins_for_sale());
                market.graduate(&maker);
            }
            66 => {
                let script = market.ledger.open(begin(&creator), &creator, &crowd[1], coin);
                let [from, to] = [&creator, &crowd[1]].map(|owner| holding(owner, coin));
                market.ledger.land(script.transfer_checked(
                    [&from, &to, &creator],
                    coin,
                    5_000_000_000_000,
                    0,
                ));
            }
            117 => market.route(&latecomer, 500 * DOLLAR),
            120 => market.fail_to_buy(&latecomer, 3 * ONE_SOL),
            121 => buy(&mut market, &latecomer, 3 * ONE_SOL),
            139 => sell(&mut market, &latecomer, 80),
            176 => market.route(&maker, 300 * DOLLAR),
            _ => {}
        }
        if minute % 3 == 0 {
            move_dollar_pool(&mut market, &maker, dice.near(IN_DOLLAR_POOL, minute, 8));
        }
        for _ in 0..2 + dice.below(2) {
            market.ledger.clock += 4 + dice.below(15);
            let target = dice.near(if minute < GRADUATION { ON_CURVE } else { IN_POOL }, minute, 220);
            move_coin(&mut market, &crowd, &crowd[dice.below(9) as usize], target);
        }
    }
    market.ledger.transactions
}

/// Sends a wallet whole SOL and dollars. It then wraps half of the SOL, for the pools.
fn fund(ledger: &mut Ledger, exchange: &str, wallet: &str, sol: u64, dollars: u64) {
    let mut script = begin(exchange).pay(exchange, wallet, (sol * ONE_SOL) as i64);
    if dollars > 0 {
        let [from, to] = [exchange, wallet].map(|owner| holding(owner, USDC));
        script = ledger.open(script, exchange, wallet, USDC);
        script = script.transfer_checked([&from, &to, exchange], USDC, dollars * DOLLAR, 0);
    }
    ledger.land(script);
    let (account, half) = (holding(wallet, SOL), sol * ONE_SOL / 2);
    let script = ledger.open(begin(wallet), wallet, wallet, SOL).pay(wallet, &account, half as i64);
    ledger.land(script.call(TOKEN, &account, &[17]).end().credit(&account, SOL, half.into()));
}

fn buy(market: &mut Market<'_>, wallet: &str, lamports: u64) {
    market.trade(wallet, true, output(lamports, market.reserves()));
}

fn sell(market: &mut Market<'_>, wallet: &str, percent: u64) {
    market.trade(wallet, false, market.ledger.balance(wallet, market.coin) / 100 * percent);
}

/// Trades the coin's reserve towards `target`. The largest holder sells what `trader` cannot.
fn move_coin(market: &mut Market<'_>, crowd: &[String], trader: &String, target: u64) {
    let [sol, coins] = market.reserves();
    let lamports = target.abs_diff(sol).max(ONE_SOL / 20);
    let held = |wallet: &&String| market.ledger.balance(wallet, market.coin);
    let largest = crowd.iter().max_by_key(held).expect("there is a crowd");
    let wanted = input(lamports, [coins, sol]);
    match [trader, largest].into_iter().find(|wallet| target < sol && held(wallet) >= wanted) {
        Some(seller) => market.trade(seller, false, wanted),
        None if target < sol => buy(market, trader, ONE_SOL / 20),
        None => buy(market, trader, lamports),
    }
}

fn move_dollar_pool(market: &mut Market<'_>, maker: &str, target: u64) {
    let [sol, dollars] = [SOL, USDC].map(|mint| market.ledger.balance(DOLLAR_POOL, mint));
    let lamports = target.abs_diff(sol).max(ONE_SOL / 2);
    let (mints, paid) =
        if target > sol { ([SOL, USDC], lamports) } else { ([USDC, SOL], input(lamports, [dollars, sol])) };
    let script = market.exchange(begin(maker), maker, mints, paid).0;
    market.ledger.land(script);
}
