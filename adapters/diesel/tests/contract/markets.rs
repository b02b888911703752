use kb_sol_engine::materialize::{Candle, Pair, Resolution, Side, Trade};
use kb_sol_engine::read::{self, MarketFilter, Page};
use kb_sol_engine::{CoreExtractionSelectionFilter as Filter, PruneAction, Replay, Stage};
use kb_sol_testkit::builder::{Tx, key};

use crate::decoders::{DUST_POOL, MIDNIGHT, materialize, pubkey, swap, with_venue};
use crate::{AnyStore, ingest, prune, put, sig};

on_every_store!(
    candles_take_trades_in_the_order_of_the_chain,
    a_trade_that_is_timed_later_enters_its_candles,
    a_failed_transaction_gives_no_trade_and_an_unresolved_swap_is_a_failure,
    a_token_that_core_rows_lack_comes_from_the_document,
    a_replay_without_the_document_keeps_the_price,
    listings_are_filtered_and_paged,
    dust_counts_in_volume_and_sets_no_price,
    a_transaction_that_changes_gets_its_rows_back_at_once,
    a_pair_is_priced_as_it_is_asked_for,
);

pub(crate) const TRADES: &str = "kb_sol_mat_trade_events";
pub(crate) const CATALOGS: [&str; 3] =
    ["kb_sol_catalog_tokens", "kb_sol_catalog_pools", "kb_sol_catalog_pairs"];

/// Each candle as `start open high low close trades`.
pub(crate) fn candles(store: &AnyStore, resolution: Resolution) -> Vec<String> {
    let candles = read::candles(store, &MarketFilter::default(), resolution, Page::Last(99)).unwrap();
    let line = |c: &Candle| {
        let prices = [c.open, c.high, c.low, c.close]
            .map(|price| price.map_or("-".into(), |price| format!("{price:.0}")));
        format!("{} {} {}", c.start_time - MIDNIGHT, prices.join(" "), c.trade_count)
    };
    candles.iter().map(line).collect()
}

pub(crate) fn trades(store: &AnyStore) -> Vec<Trade> {
    read::trades(store, &MarketFilter::default(), Page::Last(999)).unwrap()
}

/// Sells one unit of mint 21 for `price` units of mint 24, which has one decimal less.
pub(crate) fn sale(n: u32, slot: u64, time: Option<i64>, price: u8) -> Tx {
    swap(n, slot, time, [30, 21, 24, 1, price])
}

fn candles_take_trades_in_the_order_of_the_chain(store: &AnyStore) {
    let placed = |tx: Tx, index: u32| tx.with("/transactionIndex", index);
    let purchase = swap(5, 9, Some(60), [31, 24, 21, 255, 255]);
    let last_in_its_slot = sale(1, 7, Some(59), 4).call_with(5, &[30, 21, 24, 1, 5]);
    put(
        store,
        &[
            last_in_its_slot,
            placed(sale(2, 7, Some(59), 9), 10),
            placed(sale(3, 7, Some(59), 2), 9),
            purchase,
        ],
    );
    assert_eq!(materialize(store).rows, 5);
    assert_eq!(candles(store, Resolution::Minute), ["0 20 90 20 50 4", "60 10 10 10 10 1"]);

    put(store, &[sale(4, 6, Some(58), 3)]);
    materialize(store);
    for resolution in [Resolution::FiveMinutes, Resolution::Hour, Resolution::Day] {
        assert_eq!(candles(store, resolution), ["0 30 90 10 10 6"]);
    }
    let day = read::candles(store, &MarketFilter::default(), Resolution::Day, Page::Last(1)).unwrap()[0];
    let unit = i128::from(u64::MAX / 255);
    assert_eq!((day.base_mint, day.base_volume, day.quote_volume), (pubkey(21), 260 * unit, 278 * unit));
    assert_eq!(CATALOGS.map(|table| store.count(table)), [2, 2, 1]);
    assert_eq!(store.lines(CATALOGS[0], "mint decimals"), [key(21) + " 1", key(24) + " 0"]);
}

fn a_trade_that_is_timed_later_enters_its_candles(store: &AnyStore) {
    put(store, &[sale(1, 7, None, 4)]);
    materialize(store);
    assert_eq!((store.count(TRADES), candles(store, Resolution::Day).len()), (1, 0));
    assert_eq!(read::undated_trades(store, &MarketFilter::default()).unwrap(), 1);
    put(store, &[sale(1, 7, Some(125), 4)]);
    assert_eq!(materialize(store).transactions, 0);
    assert_eq!(candles(store, Resolution::Minute), ["120 40 40 40 40 1"]);
    assert_eq!(store.lines("kb_sol_mat_route_events", "block_time"), [(MIDNIGHT + 125).to_string()]);
}

fn a_failed_transaction_gives_no_trade_and_an_unresolved_swap_is_a_failure(store: &AnyStore) {
    put(store, &[sale(1, 7, Some(0), 4).call(6).failing_at(1), sale(2, 7, Some(0), 4).call(5)]);
    let report = materialize(store);
    assert_eq!((report.rows, report.failures.len(), report.failures[0].signature), (1, 1, sig(2)));
    assert_eq!(read::status(store).unwrap().stage_failures["materialization"]["unresolved_swap"], 1);
}

fn a_token_that_core_rows_lack_comes_from_the_document(store: &AnyStore) {
    put(
        store,
        &[swap(1, 7, None, [30, 50, 24, 1, 1]).token("pre", 1, 50, 60, 9).token("post", 1, 50, 60, 9)],
    );
    assert_eq!(materialize(store).failures, []);
    assert_eq!(store.lines(TRADES, "input_mint input_decimals"), [format!("{} 6", key(50))]);
}

fn a_replay_without_the_document_keeps_the_price(store: &AnyStore) {
    let tx = swap(1, 7, Some(0), [30, 51, 24, 1, 1]);
    put(store, &[tx.token("pre", 1, 51, 60, 9).token("post", 1, 51, 60, 9)]);
    materialize(store);
    prune(store, &[1], PruneAction::Purge);
    Replay::of(Stage::Materialization, Filter::default()).request(store).unwrap();
    assert_eq!(materialize(store).failures[0].diagnostic.code, "document_gone");
    assert_eq!(
        (
            trades(store).iter().filter(|trade| trade.price.is_some()).count(),
            candles(store, Resolution::Day).len()
        ),
        (1, 1)
    );
}

fn listings_are_filtered_and_paged(store: &AnyStore) {
    let other_pair = swap(3, 7, Some(0), [31, 22, 24, 1, 1]).with("/transactionIndex", 0);
    put(
        store,
        &[sale(1, 7, Some(0), 1), sale(2, 8, Some(60), 1).call_with(5, &[32, 21, 24, 1, 1]), other_pair],
    );
    materialize(store);
    let all = MarketFilter::default();
    let only = |choose: fn(&mut MarketFilter)| {
        let mut filter = MarketFilter::default();
        choose(&mut filter);
        filter
    };
    let cases = [
        (all.clone(), 4, 3),
        (only(|filter| filter.pair = Some(Pair { base_mint: pubkey(24), quote_mint: pubkey(21) })), 3, 2),
        (only(|filter| filter.pool = Some(pubkey(32))), 1, 1),
        (only(|filter| filter.mint = Some(pubkey(22))), 1, 1),
        (only(|filter| (filter.mint, filter.until) = (Some(pubkey(24)), Some(MIDNIGHT + 60))), 2, 2),
        (only(|filter| (filter.trader, filter.since) = (Some(pubkey(1)), Some(MIDNIGHT + 60))), 2, 1),
        (only(|filter| filter.trader = Some(pubkey(2))), 0, 0),
    ];
    for (filter, trade_count, candle_count) in cases {
        let (mut trades, mut candles) = (Vec::new(), Vec::new());
        for _ in 0..5 {
            trades.extend(read::trades(store, &filter, Page::After(trades.last(), 1)).unwrap());
            candles.extend(
                read::candles(store, &filter, Resolution::Minute, Page::After(candles.last(), 1)).unwrap(),
            );
        }
        assert_eq!((trades.len(), candles.len()), (trade_count, candle_count), "{filter:?}");
        assert_eq!(
            read::trades(store, &filter, Page::Last(2)).unwrap(),
            trades[trade_count.saturating_sub(2)..]
        );
        assert_eq!(read::candles(store, &filter, Resolution::Minute, Page::Last(9)).unwrap(), candles);
    }
    assert_eq!(read::trades(store, &all, Page::After(None, 1)).unwrap()[0].signature, sig(3));
}

fn dust_counts_in_volume_and_sets_no_price(store: &AnyStore) {
    let dust = |n, time| swap(n, n.into(), Some(time), [DUST_POOL, 21, 24, 3, 200]);
    ingest(store, &with_venue(), &[dust(1, 0), sale(2, 2, Some(1), 4), dust(3, 2), dust(4, 60)]);
    assert_eq!(candles(store, Resolution::Minute), ["0 40 40 40 40 3", "60 - - - - 1"]);
    assert_eq!(candles(store, Resolution::Day), ["0 40 40 40 40 4"]);
    let day = read::candles(store, &MarketFilter::default(), Resolution::Day, Page::Last(1)).unwrap()[0];
    assert_eq!(day.base_volume, i128::from(u64::MAX / 255) + 9);
}

fn a_transaction_that_changes_gets_its_rows_back_at_once(store: &AnyStore) {
    let (full, events) =
        (sale(1, 7, Some(0), 4).with("/meta/computeUnitsConsumed", 9), crate::decoding::EVENTS);
    ingest(store, &with_venue(), &[sale(1, 7, Some(0), 4).with("/meta/computeUnitsConsumed", None::<u8>)]);
    let only_extracting = with_venue().through(Some(Stage::CoreExtraction));
    assert_eq!(ingest(store, &only_extracting, &[full]).extraction.extracted, 1);
    assert_eq!((store.count(events), candles(store, Resolution::Day)), (2, vec!["0 40 40 40 40 1".into()]));

    ingest(store, &only_extracting, &[sale(1, 8, Some(60), 6)]);
    assert_eq!(
        (store.count(events), candles(store, Resolution::Minute)),
        (2, vec!["60 60 60 60 60 1".into()])
    );
    assert!(!read::has_pending_work(store, Stage::Materialization).unwrap());
}

fn a_pair_is_priced_as_it_is_asked_for(store: &AnyStore) {
    ingest(store, &with_venue(), &[sale(1, 7, Some(0), 4), sale(2, 8, Some(1), 5)]);
    let mut filter = MarketFilter::default();
    filter.pair = Some(Pair { base_mint: pubkey(24), quote_mint: pubkey(21) });
    let trade = read::trades(store, &filter, Page::Last(1)).unwrap().remove(0);
    assert_eq!((Some(trade.pair()), trade.side, trade.price), (filter.pair, Side::Buy, Some(0.02)));
    let candle = read::candles(store, &filter, Resolution::Hour, Page::Last(1)).unwrap()[0];
    let prices =
        [candle.open, candle.high, candle.low, candle.close].map(|price| format!("{:.4}", price.unwrap()));
    assert_eq!(prices, ["0.0250", "0.0250", "0.0200", "0.0200"]);
    assert_eq!((Some(candle.pair()), candle.base_volume / candle.quote_volume), (filter.pair, 4));
}
