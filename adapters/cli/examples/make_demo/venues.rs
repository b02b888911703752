//! The calls, transfers and events of each venue, at the prices that its reserves give.

use kb_sol_testkit::builder::TOKEN;
use kb_sol_testkit::launches::{METAPLEX, PUMP_FUN, texts};
use kb_sol_testkit::script::{Mint, Script, address_bytes, anchor, numbers};
use kb_sol_testkit::swaps::{JUPITER, RAYDIUM_CPMM, holding};
use serde_json::json;

use crate::ledger::{ASSOCIATED_TOKEN, Ledger, SOL, SYSTEM, USDC, begin, create_account};

const PUMP_SWAP: &str = "pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA";

const CURVE: &str = "demo/curve";
pub(crate) const POOL: &str = "demo/pool";
pub(crate) const DOLLAR_POOL: &str = "demo/dollar_pool";
const FEES: &str = "demo/fees";
const CREATOR_VAULT: &str = "demo/creator_vault";

const SUPPLY: u64 = 1_000_000_000_000_000;
/// The curve prices as if it held this much more than it can pay out.
const VIRTUAL_LAMPORTS: u64 = 30_000_000_000;
const VIRTUAL_COINS: u64 = 279_900_000_000_000;
/// The coins that the curve keeps for the pool.
const POOL_COINS: u64 = 206_900_000_000_000;

/// What a pool of constant product gives for `input`.
pub(crate) fn output(input: u64, [input_reserve, output_reserve]: [u64; 2]) -> u64 {
    (u128::from(output_reserve) * u128::from(input) / u128::from(input_reserve + input)) as u64
}

/// What it takes for `output`.
pub(crate) fn input(output: u64, [input_reserve, output_reserve]: [u64; 2]) -> u64 {
    (u128::from(input_reserve) * u128::from(output)).div_ceil(u128::from(output_reserve - output)) as u64
}

fn share(amount: u64, basis_points: u64) -> u64 {
    (amount * basis_points).div_ceil(10_000)
}

fn keys(names: &[&str]) -> Vec<u8> {
    names.iter().flat_map(|name| address_bytes(name)).collect()
}

/// One coin, and where it trades.
pub(crate) struct Market<'a> {
    pub(crate) ledger: Ledger,
    pub(crate) coin: Mint<'a>,
    creator: &'a str,
    /// The lamports that buyers have left in the curve. `None` once the coin has graduated.
    raised: Option<u64>,
}

impl<'a> Market<'a> {
    pub(crate) fn new(mut ledger: Ledger, coin: Mint<'a>, creator: &'a str) -> Self {
        ledger.endow_tokens(FEES, SOL, 0);
        ledger.endow_tokens(DOLLAR_POOL, SOL, 9_000_000_000_000);
        ledger.endow_tokens(DOLLAR_POOL, USDC, 1_296_000_000_000);
        Self { ledger, coin, creator, raised: Some(0) }
    }

    /// The lamports and the coins that set the price.
    pub(crate) fn reserves(&self) -> [u64; 2] {
        match self.raised {
            Some(raised) => [VIRTUAL_LAMPORTS + raised, VIRTUAL_COINS + self.coins_for_sale()],
            None => [SOL, self.coin].map(|mint| self.ledger.balance(POOL, mint)),
        }
    }

    pub(crate) fn coins_for_sale(&self) -> u64 {
        self.ledger.balance(CURVE, self.coin) - POOL_COINS
    }

    pub(crate) fn launch(&mut self) {
        let (mint, creator, vault) = (self.coin.name, self.creator, holding(CURVE, self.coin));
        let description = texts(&["Made-up Demo Coin", "DEMO", "https://example.com/demo"]);
        let accounts = format!(
            "{mint} mint_authority {CURVE} {vault} global {METAPLEX} demo/metadata {creator} {SYSTEM} {TOKEN} \
             {ASSOCIATED_TOKEN} rent event_authority {PUMP_FUN}"
        );
        let data = anchor("global:create", &[&description, &address_bytes(creator)]);
        let initialize = [&[20, self.coin.decimals][..], &address_bytes("mint_authority"), &[0]].concat();
        let script =
            create_account(begin(creator).call(PUMP_FUN, &accounts, &data), creator, mint, 82, TOKEN);
        let script =
            create_account(script.call(TOKEN, mint, &initialize).end(), creator, CURVE, 150, PUMP_FUN);
        let script = (self.ledger.open(script, creator, CURVE, self.coin))
            .call(METAPLEX, &format!("demo/metadata {mint}"), &[&[33][..], &description, &[0; 7]].concat())
            .end()
            .call(TOKEN, &format!("{mint} {vault} mint_authority"), &[&[7][..], &numbers(&[SUPPLY])].concat())
            .end()
            .credit(&vault, self.coin, SUPPLY.into());
        self.ledger.land_signed(script.finish(0).0, &[mint]);
    }

    pub(crate) fn graduate(&mut self, payer: &str) {
        let (coin, raised) = (self.coin, self.raised.take().expect("it graduates once"));
        let [coins, lamports] = [coin, SOL].map(|mint| holding(CURVE, mint));
        let [coin_vault, sol_vault] = [coin, SOL].map(|mint| holding(POOL, mint));
        let (mint, sol) = (coin.name, SOL.name);
        let migrate = format!(
            "global {FEES} {mint} {CURVE} {coins} {payer} {SYSTEM} {TOKEN} {PUMP_SWAP} {POOL} {CURVE} {coins} {lamports} \
             config {sol}"
        );
        let create = format!(
            "{POOL} config {CURVE} {mint} {sol} demo/lp_mint {coins} {lamports} demo/lp {coin_vault} {sol_vault}"
        );
        let script = begin(payer).call(PUMP_FUN, &migrate, &anchor("global:migrate", &[]));
        let script = (self.ledger.open(script, payer, CURVE, SOL))
            .shift(CURVE, &lamports, raised as i64)
            .call(TOKEN, &lamports, &[17])
            .end()
            .credit(&lamports, SOL, raised.into())
            .call(
                PUMP_SWAP,
                &create,
                &anchor("global:create_pool", &[&[0; 2], &numbers(&[POOL_COINS, raised])]),
            );
        let script = create_account(script, payer, POOL, 300, PUMP_SWAP);
        let script =
            [coin, SOL].into_iter().fold(script, |script, mint| self.ledger.open(script, payer, POOL, mint));
        self.ledger.land(
            script.transfer_checked([&coins, &coin_vault, CURVE], coin, POOL_COINS, 0).transfer_checked(
                [&lamports, &sol_vault, CURVE],
                SOL,
                raised,
                0,
            ),
        );
    }

    /// Buys or sells so many coins, wherever they trade now.
    pub(crate) fn trade(&mut self, user: &str, is_buy: bool, coins: u64) {
        let script = self.ledger.open(begin(user), user, user, self.coin);
        let script = match self.raised {
            Some(raised) => self.on_curve(script, raised, user, is_buy, coins),
            None => self.in_pool(script, user, is_buy, coins).0,
        };
        self.ledger.land(script);
    }

    /// The lamports that so many coins cost or fetch, before fees.
    fn price(&self, is_buy: bool, coins: u64) -> u64 {
        let [sol, coin] = self.reserves();
        if is_buy { input(coins, [sol, coin]) } else { output(coins, [coin, sol]) }
    }

    fn on_curve(&mut self, script: Script, raised: u64, user: &str, is_buy: bool, coins: u64) -> Script {
        let (price, for_sale) = (self.price(is_buy, coins), self.coins_for_sale());
        let (fee, creator_fee) = (share(price, 95), share(price, 5));
        let [vault, own] = [CURVE, user].map(|owner| holding(owner, self.coin));
        let head = format!("global {FEES} {} {CURVE} {vault} {own} {user} {SYSTEM}", self.coin.name);
        let tail = format!("event_authority {PUMP_FUN}");
        let (script, raised, for_sale) = if is_buy {
            let data = anchor("global:buy", &[&numbers(&[coins, share(price, 10_500)])]);
            let script = script
                .call(PUMP_FUN, &format!("{head} {TOKEN} {CREATOR_VAULT} {tail}"), &data)
                .transfer([&vault, &own, CURVE], self.coin, coins)
                .pay(user, CREATOR_VAULT, creator_fee as i64)
                .pay(user, CURVE, price as i64)
                .pay(user, FEES, fee as i64);
            (script, raised + price, for_sale - coins)
        } else {
            let data = anchor("global:sell", &[&numbers(&[coins, share(price, 9_500)])]);
            let script = script
                .call(PUMP_FUN, &format!("{head} {CREATOR_VAULT} {TOKEN} {tail}"), &data)
                .transfer([&own, &vault, user], self.coin, coins)
                .shift(CURVE, user, (price - fee - creator_fee) as i64)
                .shift(CURVE, CREATOR_VAULT, creator_fee as i64)
                .shift(CURVE, FEES, fee as i64);
            (script, raised - price, for_sale + coins)
        };
        self.raised = Some(raised);
        let state =
            [self.ledger.time(), VIRTUAL_LAMPORTS + raised, VIRTUAL_COINS + for_sale, raised, for_sale];
        let fields = [
            keys(&[self.coin.name]),
            numbers(&[price, coins]),
            vec![is_buy.into()],
            keys(&[user]),
            numbers(&state),
            keys(&[FEES]),
            numbers(&[95, fee]),
            keys(&[self.creator]),
            numbers(&[5, creator_fee]),
        ];
        script.emit_by_call(&anchor("event:TradeEvent", &[&fields.concat()])).end()
    }

    fn call_pool(&self, script: Script, user: &str, name: &str, amounts: [u64; 2]) -> Script {
        let holdings = [user, POOL].map(|owner| [self.coin, SOL].map(|mint| holding(owner, mint)).join(" "));
        let accounts = format!(
            "{POOL} {user} config {} {} {} {FEES} {} {TOKEN} {TOKEN} {SYSTEM} {ASSOCIATED_TOKEN} event_authority {PUMP_SWAP}",
            self.coin.name,
            SOL.name,
            holdings.join(" "),
            holding(FEES, SOL),
        );
        script.call(PUMP_SWAP, &accounts, &anchor(name, &[&numbers(&amounts)]))
    }

    /// Also gives the lamports that the user paid or got.
    fn in_pool(&self, script: Script, user: &str, is_buy: bool, coins: u64) -> (Script, u64) {
        let (coin, price) = (self.coin, self.price(is_buy, coins));
        let (lp_fee, fee, fees) = (share(price, 20), share(price, 5), holding(FEES, SOL));
        let [[own_coins, own_sol], [coin_vault, sol_vault]] =
            [user, POOL].map(|owner| [coin, SOL].map(|mint| holding(owner, mint)));
        let (script, event, [limit, with_lp_fee, total]) = if is_buy {
            let amounts = [share(price, 10_200), price + lp_fee, price + lp_fee + fee];
            let script = (self.call_pool(script, user, "global:buy", [coins, amounts[0]]))
                .transfer_checked([&coin_vault, &own_coins, POOL], coin, coins, 0)
                .transfer_checked([&own_sol, &sol_vault, user], SOL, amounts[1], 0)
                .transfer_checked([&own_sol, &fees, user], SOL, fee, 0);
            (script, "event:BuyEvent", amounts)
        } else {
            let amounts = [share(price, 9_800), price - lp_fee, price - lp_fee - fee];
            let script = (self.call_pool(script, user, "global:sell", [coins, amounts[0]]))
                .transfer_checked([&own_coins, &coin_vault, user], coin, coins, 0)
                .transfer_checked([&sol_vault, &own_sol, POOL], SOL, amounts[2], 0)
                .transfer_checked([&sol_vault, &fees, POOL], SOL, fee, 0);
            (script, "event:SellEvent", amounts)
        };
        let reserves = [user, POOL].map(|owner| [coin, SOL].map(|mint| self.ledger.balance(owner, mint)));
        let fields = [
            numbers(&[self.ledger.time(), coins, limit]),
            numbers(&reserves.concat()),
            numbers(&[price, 20, lp_fee, 5, fee, with_lp_fee, total]),
            keys(&[POOL, user, &own_coins, &own_sol, FEES, &fees]),
        ];
        (script.emit_by_call(&anchor(event, &[&fields.concat()])).end(), total)
    }

    /// Asks the pool for coins at a price that has gone.
    pub(crate) fn fail_to_buy(&mut self, user: &str, lamports: u64) {
        let coins = share(output(lamports, self.reserves()), 11_000);
        let mut script = self.call_pool(begin(user), user, "global:buy", [coins, lamports]);
        for mint in [self.coin, SOL] {
            script = script.credit(&holding(user, mint), mint, 0).credit(&holding(POOL, mint), mint, 0);
        }
        let mut result = script.finish(0).0;
        result["meta"]["err"] = json!({"InstructionError": [2, {"Custom": 6004}]});
        let logs = result["meta"]["logMessages"].as_array_mut().expect("it has logs");
        logs.pop();
        let error = "Error Code: ExceededSlippage. Error Number: 6004. Error Message: ExceededSlippage.";
        logs.push(format!("Program log: AnchorError occurred. {error}").into());
        logs.push(format!("Program {PUMP_SWAP} failed: custom program error: 0x1774").into());
        self.ledger.land_signed(result, &[]);
    }

    /// Swaps SOL for USDC or the reverse, on Raydium CPMM. Also gives the output.
    pub(crate) fn exchange(
        &self,
        script: Script,
        user: &str,
        mints: [Mint<'_>; 2],
        paid: u64,
    ) -> (Script, u64) {
        let (reserves, fee) = (mints.map(|mint| self.ledger.balance(DOLLAR_POOL, mint)), share(paid, 25));
        let got = output(paid - fee, reserves);
        let [[source, destination], [input_vault, output_vault]] =
            [user, DOLLAR_POOL].map(|owner| mints.map(|mint| holding(owner, mint)));
        let names = mints.map(|mint| mint.name);
        let accounts = format!(
            "{user} {DOLLAR_POOL} config {DOLLAR_POOL} {source} {destination} {input_vault} {output_vault} {TOKEN} {TOKEN} \
             {} observation",
            names.join(" ")
        );
        let fields = [
            keys(&[DOLLAR_POOL]),
            numbers(&[reserves[0], reserves[1], paid, got, 0, 0]),
            vec![1],
            keys(&names),
            numbers(&[fee, 0]),
            vec![1],
        ];
        let script = script
            .call(
                RAYDIUM_CPMM,
                &accounts,
                &anchor("global:swap_base_input", &[&numbers(&[paid, share(got, 9_950)])]),
            )
            .emit(&anchor("event:SwapEvent", &[&fields.concat()]))
            .transfer_checked([&source, &input_vault, user], mints[0], paid, 0)
            .transfer_checked([&output_vault, &destination, DOLLAR_POOL], mints[1], got, 0)
            .end();
        (script, got)
    }

    /// Buys the coin with USDC through Jupiter, by way of SOL.
    pub(crate) fn route(&mut self, user: &str, dollars: u64) {
        let coin = self.coin;
        let lamports = self.exchange(Script::new(user), user, [USDC, SOL], dollars).1;
        // The pool's two fees are each rounded up.
        let coins = output((lamports - 2) * 10_000 / 10_025, self.reserves());
        let [source, destination] = [USDC, coin].map(|mint| holding(user, mint));
        let accounts = format!(
            "{TOKEN} {user} {source} {destination} {JUPITER} {} {JUPITER} event_authority {JUPITER}",
            coin.name
        );
        let plan = [2, 0, 0, 0, 46, 100, 0, 1, 72, 100, 1, 2];
        let data = anchor("global:route", &[&plan, &numbers(&[dollars, coins]), &[50, 0, 0]]);
        let leg = |venue, from: Mint<'_>, paid, to: Mint<'_>, got| {
            anchor(
                "event:SwapEvent",
                &[&keys(&[venue, from.name]), &numbers(&[paid]), &keys(&[to.name]), &numbers(&[got])],
            )
        };
        let script = self.ledger.open(begin(user), user, user, coin).call(JUPITER, &accounts, &data);
        let script = self.exchange(script, user, [USDC, SOL], dollars).0;
        let script = script.emit_by_call(&leg(RAYDIUM_CPMM, USDC, dollars, SOL, lamports));
        let (script, spent) = self.in_pool(script, user, true, coins);
        self.ledger.land(script.emit_by_call(&leg(PUMP_SWAP, SOL, spent, coin, coins)));
    }
}
