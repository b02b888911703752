//! Profit and loss against a model that follows each base unit by itself.

use std::collections::VecDeque;

use kb_sol_engine::read::{self, Pnl, PnlFigures, TokenPnl};
use kb_sol_engine::store::Storage;
use kb_sol_engine::{PruneAction, Pubkey};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::script::{Mint, Script, address, address_bytes};
use kb_sol_testkit::swaps::{Swap, holding};
use proptest::prelude::*;

use crate::stores::AnyStore;
use crate::{ingest, sig};

on_every_store!(
    a_lot_that_does_not_divide_loses_no_lamport,
    without_positions_the_balances_order_a_slot,
    what_was_pruned_is_a_gap_and_has_no_cost,
    a_swap_of_two_tokens_is_valued_by_their_candles,
    what_is_bought_for_another_leaves_with_its_own_cost,
    swaps_that_are_not_derived_yet_are_a_gap,
    lots_carry_over_from_page_to_page,
);

const SOL: Mint<'_> = Mint::new("So11111111111111111111111111111111111111112", 9);
const USDC: Mint<'_> = Mint::new("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", 6);
const COINS: [Mint<'_>; 2] = [Mint::new("first", 0), Mint::new("second", 3)];
const NOON: i64 = 1_767_268_800;
/// At 200 dollars for one SOL.
const LAMPORTS_IN_A_MICRO_DOLLAR: i128 = 5;
const FEE: i128 = 5000;

#[derive(Debug, Clone, Copy)]
enum Action {
    Buy,
    Sell,
    Receive,
    Send,
    Fail,
    /// A purchase that the store does not have.
    Unseen,
}

#[derive(Debug, Clone, Copy)]
struct Event {
    action: Action,
    coin: usize,
    amount: u64,
    /// In lamports for each base unit.
    price: u64,
    /// Whether SOL has a dollar price at its time.
    is_priced: bool,
}

fn alice() -> Pubkey {
    address_bytes("alice").into()
}

/// The transaction of `event`, for a wallet that has `held` of the coin. Three share a slot, against their signatures' order.
fn transaction(n: u32, Event { action, coin, amount, price, is_priced }: Event, held: u64) -> Tx {
    let (coin, own) = (COINS[coin], holding("alice", COINS[coin]));
    let swap =
        |input, output| Swap { pool: coin.name, trader: "alice", input, output }.add_to(Script::new("alice"));
    let script = match action {
        Action::Buy | Action::Unseen => swap((SOL, amount * price), (coin, amount)),
        Action::Sell => swap((coin, amount), (SOL, amount * price)),
        Action::Receive => {
            Script::new("bob").transfer(["bobs", &own, "bob"], coin, amount).owned_by(&own, "alice")
        }
        Action::Send => {
            Script::new("bob").transfer([&own, "bobs", "bob"], coin, amount).owned_by(&own, "alice")
        }
        Action::Fail => Script::new("alice").call("program", "", &[1]),
    };
    let mut tx = script.finish(1000 - n).with("/slot", 10 + n / 3).with("/transactionIndex", n);
    let change = |side: &str, tx: &Tx| {
        let entries = tx.0["meta"][side].as_array()?;
        entries
            .iter()
            .position(|entry| entry["owner"] == address("alice") && entry["mint"] == address(coin.name))
    };
    let after = if matches!(action, Action::Sell | Action::Send) { held - amount } else { held + amount };
    for (side, balance) in [("preTokenBalances", held), ("postTokenBalances", after)] {
        if let Some(position) = change(side, &tx) {
            tx = tx.with(&format!("/meta/{side}/{position}/uiTokenAmount/amount"), balance.to_string());
        }
    }
    let tx = tx.with("/blockTime", NOON + if is_priced { 60 } else { 86_400 });
    if matches!(action, Action::Fail) { tx.failing_at(0) } else { tx }
}

fn price_of_sol() -> Tx {
    let swap =
        Swap { pool: "main", trader: "carol", input: (SOL, 100_000_000_000), output: (USDC, 20_000_000_000) };
    swap.direct(1).with("/slot", 5).with("/blockTime", NOON)
}

/// What each unit that is held cost in each currency, oldest first, and the sums so far.
#[derive(Default)]
struct Model {
    units: VecDeque<[Option<i128>; 2]>,
    /// Bought, sold, received and sent.
    counts: [i128; 4],
    figures: [PnlFigures; 2],
}

impl Model {
    fn enter(&mut self, Event { action, amount, price, is_priced, .. }: Event) {
        let worth =
            |lamports: i128| [Some(lamports), is_priced.then_some(lamports / LAMPORTS_IN_A_MICRO_DOLLAR)];
        let (price, is_swap) = (worth(price.into()), matches!(action, Action::Buy | Action::Sell));
        for (figures, fee) in self.figures.iter_mut().zip(worth(FEE)).filter(|_| is_swap) {
            figures.fees += fee.unwrap_or(0);
            figures.unpriced += if fee.is_none() { 2 } else { 0 };
        }
        for _ in 0..amount {
            let (count, cost) = match action {
                Action::Buy => (0, None),
                Action::Sell => (1, self.units.pop_front()),
                Action::Receive | Action::Unseen => (2, None),
                Action::Send => (3, self.units.pop_front()),
                Action::Fail => return,
            };
            self.counts[count] += 1;
            if cost.is_none() {
                self.units.push_back(if is_swap { price } else { [None; 2] });
            }
            for (currency, figures) in self.figures.iter_mut().enumerate().filter(|_| is_swap) {
                let (price, Some(cost)) = (price[currency], cost) else {
                    figures.spent += price[currency].unwrap_or(0);
                    continue;
                };
                figures.proceeds += price.unwrap_or(0);
                figures.realized += price.zip(cost[currency]).map_or(0, |(price, cost)| price - cost);
                figures.sold_at_unknown_profit += i128::from(price.and(cost[currency]).is_none());
            }
        }
    }

    fn result(mut self) -> ([i128; 4], i128, [PnlFigures; 2]) {
        for (currency, figures) in self.figures.iter_mut().enumerate() {
            figures.cost = self.units.iter().filter_map(|cost| cost[currency]).sum();
            figures.held_at_unknown_cost =
                self.units.iter().filter(|cost| cost[currency].is_none()).count() as i128;
        }
        (self.counts, self.units.len() as i128, self.figures)
    }
}

fn of(pnl: &Pnl, mint: Mint<'_>) -> Option<TokenPnl> {
    pnl.tokens.iter().find(|token| token.mint.as_str() == address(mint.name)).cloned()
}

fn event() -> impl Strategy<Value = Event> {
    use Action::*;
    let action = prop::sample::select(&[Buy, Buy, Buy, Sell, Sell, Sell, Receive, Send, Fail, Unseen][..]);
    (action, 0..2_usize, 1..12_u64, 1..50_u64, prop::bool::weighted(0.8)).prop_map(
        |(action, coin, amount, price, is_priced)| Event {
            action,
            coin,
            amount,
            price: price * 1000,
            is_priced,
        },
    )
}

proptest! {
    #![proptest_config(kb_sol_testkit::seeded(40))]

    #[test]
    fn pnl_agrees_with_a_plain_model_in_any_arrival_order(
        events in prop::collection::vec(event(), 1..20),
        arrival in Just(Vec::from_iter(0..21_usize)).prop_shuffle(),
        batch in 1..8_usize,
    ) {
        let (mut models, mut txs) = (<[Model; 2]>::default(), vec![price_of_sol()]);
        let (mut held, mut unseen, mut failures) = ([0; 2], [vec![], vec![]], 0);
        for (mut event, n) in events.into_iter().zip(0..) {
            let takes = matches!(event.action, Action::Sell | Action::Send);
            event.amount = if takes { event.amount.min(held[event.coin]) } else { event.amount };
            match event.action {
                _ if event.amount == 0 => continue,
                Action::Fail => failures += 1,
                Action::Unseen => unseen[event.coin].push(event),
                // What was not seen shows in the next balance that is.
                _ => unseen[event.coin].drain(..).chain([event]).for_each(|event| models[event.coin].enter(event)),
            }
            txs.extend((!matches!(event.action, Action::Unseen)).then(|| transaction(n, event, held[event.coin])));
            if !matches!(event.action, Action::Fail) {
                held[event.coin] = if takes { held[event.coin] - event.amount } else { held[event.coin] + event.amount };
            }
        }

        let (store, pipeline) = (crate::memory::MemoryStore::default(), kb_sol_decoders::pipeline());
        let arrived = Vec::from_iter(arrival.into_iter().filter_map(|position| txs.get(position).cloned()));
        arrived.chunks(batch).for_each(|batch| drop(ingest(&store, &pipeline, batch)));
        let pnl = read::pnl(&store, &alice()).unwrap();
        for (coin, model) in COINS.into_iter().zip(models) {
            let found = of(&pnl, coin).map(|one| ([one.bought, one.sold, one.received, one.sent], one.held, [one.sol, one.usd]));
            prop_assert_eq!(found.unwrap_or_default(), model.result());
        }
        prop_assert_eq!(pnl.failed_transactions, failures);
        prop_assert_eq!(of(&pnl, SOL).map_or(0, |sol| sol.sol.failed_fees), FEE * i128::from(failures));
    }
}

fn trade(n: u32, action: Action, amount: u64, price: u64, held: u64) -> Tx {
    transaction(n, Event { action, coin: 0, amount, price, is_priced: false }, held)
}

fn first_coin(store: &impl Storage, txs: &[Tx]) -> TokenPnl {
    ingest(store, &kb_sol_decoders::pipeline(), txs);
    of(&read::pnl(store, &alice()).unwrap(), COINS[0]).unwrap()
}

fn a_lot_that_does_not_divide_loses_no_lamport(store: &AnyStore) {
    let bought = Swap { pool: "pool", trader: "alice", input: (SOL, 100), output: (COINS[0], 3) }
        .direct(1)
        .with("/slot", 1);
    let part = first_coin(store, &[bought, trade(0, Action::Sell, 1, 50, 3)]);
    assert_eq!((part.sol.realized, part.sol.cost), (17, 67));
    let whole = first_coin(store, &[trade(3, Action::Sell, 1, 50, 2), trade(6, Action::Sell, 1, 50, 1)]);
    assert_eq!((whole.sol.realized, whole.sol.cost, whole.held), (50, 0, 0));
}

fn without_positions_the_balances_order_a_slot(store: &AnyStore) {
    // The last sale fits first too, and the signatures put it there.
    let slot = [
        trade(3, Action::Sell, 10, 7, 10),
        trade(4, Action::Buy, 10, 6, 0),
        trade(5, Action::Sell, 4, 9, 10),
    ];
    let slot = slot.map(|tx| tx.with("/transactionIndex", serde_json::Value::Null));
    let token = first_coin(store, &[&[trade(0, Action::Buy, 10, 5, 0)], &slot[..]].concat());
    assert_eq!((token.sol.realized, token.received, token.sent, token.held), (32, 0, 0, 6));
}

fn a_swap_of_two_tokens_is_valued_by_their_candles(store: &AnyStore) {
    let ([first, second], sol) = (COINS.map(|coin| (coin, 1_000_000)), |lamports| (SOL, lamports));
    let hop = |script, input: (Mint<'static>, u64), output| {
        Swap { pool: input.0.name, trader: "alice", input, output }.add_to(script)
    };
    let routed =
        hop(hop(Script::new("alice").call("bot", "", &[1]), first, sol(3_000_000)), sol(3_000_000), second);
    let txs =
        [trade(0, Action::Buy, 1_000_000, 1, 0), routed.finish(1).with("/slot", 20).with("/blockTime", NOON)];
    assert_eq!(first_coin(store, &txs).sol.realized, 2_000_000);
    assert_eq!(of(&read::pnl(store, &alice()).unwrap(), COINS[1]).unwrap().sol.cost, 3_000_000);
}

fn what_is_bought_for_another_leaves_with_its_own_cost(store: &AnyStore) {
    let gift = Swap { pool: "pool", trader: "alice", input: (SOL, 500), output: (COINS[0], 10) }
        .add_to(Script::new("alice"));
    let gift = gift.owned_by(&holding("alice", COINS[0]), "bob").finish(1).with("/slot", 20);
    let tip = Script::new("alice").pay("alice", "96gYZGLnJYVFmbjzopPSU6QiEV5fGqZNyN9nmNhvrZU5", 70).finish(2);
    let token = first_coin(store, &[trade(0, Action::Buy, 10, 5, 0), gift, tip]);
    assert_eq!((token.bought, token.sent, token.held, token.sol.cost), (20, 10, 10, 50));
    assert_eq!(of(&read::pnl(store, &alice()).unwrap(), SOL).unwrap().sol.fees, FEE + 70);
}

fn swaps_that_are_not_derived_yet_are_a_gap(store: &AnyStore) {
    let is_behind = || {
        read::pnl(store, &alice()).unwrap().history.gaps.iter().any(|gap| gap.reason == "not_materialized")
    };
    let extraction = kb_sol_decoders::pipeline().through(Some(kb_sol_engine::Stage::CoreExtraction));
    first_coin(store, &[trade(0, Action::Buy, 10, 5, 0)]);
    assert!(!is_behind());
    ingest(store, &extraction, &[trade(3, Action::Sell, 10, 7, 10)]);
    assert!(is_behind());
}

fn lots_carry_over_from_page_to_page(store: &AnyStore) {
    // Each slot has a purchase, and changes 200 more of her accounts. A page ends after 2,000 of those.
    let changes = |slot: u32| {
        let credit = |script: Script, n| {
            let account = format!("account{}", slot % 2 * 200 + n);
            script.credit(&account, COINS[1], 1).owned_by(&account, "alice")
        };
        (0..200).fold(Script::new("bob"), credit).finish(slot).with("/slot", 10 + slot)
    };
    let purchase = |slot: u32| trade(3 * slot, Action::Buy, 10, 5, 10 * u64::from(slot));
    let mut txs = Vec::from_iter((0..11).flat_map(|slot| [purchase(slot), changes(slot)]));
    txs.push(trade(60, Action::Sell, 110, 7, 110));
    let token = first_coin(store, &txs);
    assert_eq!((token.bought, token.received, token.held, token.sol.realized), (110, 0, 0, 220));
    assert_eq!(read::pnl(store, &alice()).unwrap().swaps, 12);
}

fn what_was_pruned_is_a_gap_and_has_no_cost(store: &AnyStore) {
    first_coin(store, &[trade(0, Action::Buy, 10, 5, 0), trade(30, Action::Sell, 4, 7, 10)]);
    let batch = [(sig(1000), crate::listed(store, 1000).canonical_hash)];
    assert_eq!(kb_sol_decoders::pipeline().prune(store, &batch, PruneAction::Delete).unwrap().count, 1);
    let pnl = read::pnl(store, &alice()).unwrap();
    let token = of(&pnl, COINS[0]).unwrap();
    assert_eq!(
        (token.sol.realized, token.sol.sold_at_unknown_profit, token.sol.held_at_unknown_cost),
        (0, 4, 6)
    );
    let gaps =
        Vec::from_iter(pnl.history.gaps.iter().map(|gap| (gap.first_slot, gap.last_slot, &*gap.reason)));
    assert_eq!(gaps, [(0, 10, "deleted"), (11, 20, "not_fetched")]);
}
