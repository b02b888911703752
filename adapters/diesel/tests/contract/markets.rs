use kb_sol_diesel::Store;
use kb_sol_engine::materialize::{Candle, Pair, Resolution};
use kb_sol_engine::read::{self, MarketFilter, Page};
use kb_sol_engine::{
    CoreExtractionSelectionFilter as Filter, EXTRACTOR_VERSION, PruneAction, Replay, Stage,
    run_core_extraction,
};
use kb_sol_testkit::builder::{Tx, key};
use kb_sol_testkit::databases::{LEDGER, TestDatabase};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::decoders::{materialize, pubkey, swap};
use crate::{attempt, open, prune, put, put_with, seen, sig};

kb_sol_testkit::on_both_backends!(
    candles_take_trades_in_the_order_of_the_chain,
    a_trade_that_is_timed_later_enters_its_candles,
    a_failed_transaction_gives_no_trade_and_an_unresolved_swap_is_a_failure,
    a_token_that_core_rows_lack_comes_from_the_document,
    a_replay_without_the_document_keeps_the_price,
    deleting_transactions_keeps_their_candles,
    listings_are_filtered_and_paged,
    any_order_of_arrival_and_replay_gives_the_rows_of_one_clean_run,
);

const TRADES: &str = "kb_sol_mat_trade_events";
const CATALOGS: [&str; 3] = ["kb_sol_catalog_tokens", "kb_sol_catalog_pools", "kb_sol_catalog_pairs"];

/// Each candle as `start open high low close trades`.
fn candles(store: &Store<'_>, resolution: Resolution) -> Vec<String> {
    let candles = read::candles(store, &MarketFilter::default(), resolution, Page::Last(99)).unwrap();
    let line = |c: &Candle| {
        let prices = [c.open, c.high, c.low, c.close]
            .map(|price| price.map_or("-".into(), |price| format!("{price:.0}")));
        format!("{} {} {}", c.start_time, prices.join(" "), c.trade_count)
    };
    candles.iter().map(line).collect()
}

/// Sells one unit of mint 21 for `price` units of mint 24, which has one decimal less.
fn sale(n: u32, slot: u64, time: Option<i64>, price: u8) -> Tx {
    swap(n, slot, time, [30, 21, 24, 1, price])
}

fn candles_take_trades_in_the_order_of_the_chain(db: &TestDatabase) {
    let store = open(db);
    let placed = |tx: Tx, index: u32| tx.with("/transactionIndex", index);
    let purchase = swap(5, 9, Some(60), [31, 24, 21, 255, 255]);
    let last_in_its_slot = sale(1, 7, Some(59), 4).call_with(5, &[30, 21, 24, 1, 5]);
    put(
        &store,
        &[
            last_in_its_slot,
            placed(sale(2, 7, Some(59), 9), 10),
            placed(sale(3, 7, Some(59), 2), 9),
            purchase,
        ],
    );
    assert_eq!(materialize(&store).rows, 5);
    assert_eq!(candles(&store, Resolution::Minute), ["0 20 90 20 50 4", "60 10 10 10 10 1"]);

    put(&store, &[sale(4, 6, Some(58), 3)]);
    materialize(&store);
    for resolution in [Resolution::FiveMinutes, Resolution::Hour, Resolution::Day] {
        assert_eq!(candles(&store, resolution), ["0 30 90 10 10 6"]);
    }
    let day = read::candles(&store, &MarketFilter::default(), Resolution::Day, Page::Last(1)).unwrap()[0];
    let unit = i128::from(u64::MAX / 255);
    assert_eq!((day.base_mint, day.base_volume, day.quote_volume), (pubkey(21), 260 * unit, 278 * unit));
    assert_eq!(CATALOGS.map(|table| db.count(table)), [2, 2, 1]);
    assert_eq!(db.column("SELECT decimals FROM kb_sol_catalog_tokens ORDER BY mint"), ["1", "0"]);
}

fn a_trade_that_is_timed_later_enters_its_candles(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[sale(1, 7, None, 4)]);
    materialize(&store);
    assert_eq!((db.count(TRADES), candles(&store, Resolution::Day).len()), (1, 0));
    put(&store, &[sale(1, 7, Some(125), 4)]);
    assert_eq!(materialize(&store).transactions, 0);
    assert_eq!(candles(&store, Resolution::Minute), ["120 40 40 40 40 1"]);
    assert_eq!(db.column("SELECT block_time FROM kb_sol_mat_route_events"), ["125"]);
}

fn a_failed_transaction_gives_no_trade_and_an_unresolved_swap_is_a_failure(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[sale(1, 7, Some(0), 4).call(6).failing_at(1), sale(2, 7, Some(0), 4).call(5)]);
    let report = materialize(&store);
    assert_eq!((report.rows, report.failures.len(), report.failures[0].signature), (1, 1, sig(2)));
    assert_eq!(
        db.count(&format!("{LEDGER} WHERE stage = 'materialization' AND error_code = 'unresolved_swap'")),
        1
    );
}

fn a_token_that_core_rows_lack_comes_from_the_document(db: &TestDatabase) {
    let store = open(db);
    put(
        &store,
        &[swap(1, 7, None, [30, 50, 24, 1, 1]).token("pre", 1, 50, 60, 9).token("post", 1, 50, 60, 9)],
    );
    assert_eq!(materialize(&store).failures, []);
    assert_eq!(
        db.column(&format!("SELECT input_mint || ' ' || input_decimals FROM {TRADES}")),
        [format!("{} 6", key(50))]
    );
}

fn a_replay_without_the_document_keeps_the_price(db: &TestDatabase) {
    let store = open(db);
    let tx = swap(1, 7, Some(0), [30, 51, 24, 1, 1]);
    put(&store, &[tx.token("pre", 1, 51, 60, 9).token("post", 1, 51, 60, 9)]);
    materialize(&store);
    prune(&store, &[1], PruneAction::Purge);
    Replay::of(Stage::Materialization, Filter::default()).request(&store).unwrap();
    assert_eq!(materialize(&store).failures[0].diagnostic.code, "document_gone");
    assert_eq!(
        (db.count(&format!("{TRADES} WHERE price > 0")), candles(&store, Resolution::Day).len()),
        (1, 1)
    );
}

fn deleting_transactions_keeps_their_candles(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[sale(1, 7, Some(0), 4)]);
    materialize(&store);
    prune(&store, &[1], PruneAction::Delete);
    put(&store, &[sale(2, 8, Some(60), 6)]);
    materialize(&store);
    assert_eq!((db.count(TRADES), candles(&store, Resolution::Hour)), (1, vec!["0 40 60 40 60 2".into()]));
}

fn listings_are_filtered_and_paged(db: &TestDatabase) {
    let store = open(db);
    let other_pair = swap(3, 7, Some(0), [31, 22, 24, 1, 1]).with("/transactionIndex", 0);
    put(
        &store,
        &[sale(1, 7, Some(0), 1), sale(2, 8, Some(60), 1).call_with(5, &[32, 21, 24, 1, 1]), other_pair],
    );
    materialize(&store);
    let all = MarketFilter::default();
    let only = |choose: fn(&mut MarketFilter)| {
        let mut filter = MarketFilter::default();
        choose(&mut filter);
        filter
    };
    let cases = [
        (all.clone(), 4, 3),
        (only(|filter| filter.pair = Some(Pair { base_mint: pubkey(24), quote_mint: pubkey(21) })), 3, 2),
        (only(|filter| filter.pool = Some(pubkey(32))), 1, 2),
        (only(|filter| filter.mint = Some(pubkey(22))), 1, 1),
        (only(|filter| (filter.mint, filter.until) = (Some(pubkey(24)), Some(60))), 2, 2),
        (only(|filter| (filter.trader, filter.since) = (Some(pubkey(1)), Some(60))), 2, 1),
        (only(|filter| filter.trader = Some(pubkey(2))), 0, 0),
    ];
    for (filter, trade_count, candle_count) in cases {
        let (mut trades, mut candles) = (Vec::new(), Vec::new());
        for _ in 0..5 {
            trades.extend(read::trades(&store, &filter, Page::After(trades.last(), 1)).unwrap());
            candles.extend(
                read::candles(&store, &filter, Resolution::Minute, Page::After(candles.last(), 1)).unwrap(),
            );
        }
        assert_eq!((trades.len(), candles.len()), (trade_count, candle_count), "{filter:?}");
        assert_eq!(
            read::trades(&store, &filter, Page::Last(2)).unwrap(),
            trades[trade_count.saturating_sub(2)..]
        );
        assert_eq!(read::candles(&store, &filter, Resolution::Minute, Page::Last(9)).unwrap(), candles);
    }
    assert_eq!(read::trades(&store, &all, Page::After(None, 1)).unwrap()[0].signature, sig(3));
}

/// A transaction's slot, its position there, and its swaps.
type Placed = (u64, Option<u32>, Vec<[u8; 5]>);

/// A transaction, what befalls it, and whether the stages then catch up.
type Step = (usize, u8, bool);

fn placed() -> impl Strategy<Value = Placed> {
    // A pool always has the same two mints, and some pools share them.
    let swap = (0..6u8, any::<bool>(), 0..9u8, 0..9u8).prop_map(|(pool, is_sale, a, b)| {
        let mints = [21 + pool % 4, 25 + pool % 2];
        [30 + pool, mints[usize::from(is_sale)], mints[usize::from(!is_sale)], a, b]
    });
    (0..8u64, proptest::option::of(0..3u32), proptest::collection::vec(swap, 0..3))
}

fn built(n: usize, (slot, index, swaps): &Placed, is_timed: bool) -> Tx {
    let time = [0, 30, 60, 299, 300, 3600, 86_399, 86_400][*slot as usize];
    let tx = Tx::new(n as u32).with("/slot", *slot).with("/blockTime", is_timed.then_some(time));
    let tx = tx.with("/transactionIndex", index.filter(|_| is_timed)).call(6);
    swaps.iter().fold(tx, |tx, swap| tx.call_with(5, swap))
}

fn derived(db: &TestDatabase) -> Vec<String> {
    let others = [
        TRADES,
        "kb_sol_mat_route_events",
        "kb_sol_agg_pair_candles",
        "kb_sol_decode_decoded_events",
        "kb_sol_obs_program_observations",
        "kb_sol_obs_instruction_observations",
    ];
    db.dump(&[&CATALOGS[..], &others].concat(), &["id", "created_at", "updated_at"])
}

fn any_order_of_arrival_and_replay_gives_the_rows_of_one_clean_run(db: &TestDatabase) {
    const COUNT: usize = 6;
    let transactions = proptest::collection::vec((placed(), placed()), COUNT);
    let steps = proptest::collection::vec((0..COUNT, 0..7u8, any::<bool>()), 8..20);
    let last_arrivals = Just(Vec::from_iter(0..COUNT)).prop_shuffle();
    let property = |(transactions, steps, last_arrivals): (Vec<(Placed, Placed)>, Vec<Step>, Vec<usize>)| {
        let (clean, mixed) = (db.another(), db.another());
        let finals: Vec<_> =
            transactions.iter().enumerate().map(|(n, (last, _))| built(n, last, true)).collect();
        put(&open(&clean), &finals);
        materialize(&open(&clean));

        let store = open(&mixed);
        let offer = |tx: &Tx| drop(put_with(&store, [seen(tx)], true));
        for (n, step, catches_up) in steps {
            let (last, forked) = &transactions[n];
            let only = Filter::of_signatures([sig(n as u32)]);
            match step {
                0 => offer(&finals[n]),
                1 => offer(&built(n, last, false)),
                2 | 3 => offer(&built(n, forked, true).with("/meta/fee", 1)),
                4 => drop(run_core_extraction(&store, only, attempt(EXTRACTOR_VERSION, true)).unwrap()),
                5 => drop(Replay::of(Stage::Decode, only).request(&store).unwrap()),
                _ => drop(Replay::of(Stage::Materialization, only).request(&store).unwrap()),
            }
            if catches_up {
                materialize(&store);
            }
        }
        last_arrivals.into_iter().for_each(|n| offer(&finals[n]));
        materialize(&store);
        prop_assert_eq!(derived(&mixed), derived(&clean));
        Ok(())
    };
    TestRunner::new(kb_sol_testkit::seeded(24)).run(&(transactions, steps, last_arrivals), property).unwrap();
}
