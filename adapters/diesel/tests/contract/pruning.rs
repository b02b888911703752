use kb_sol_engine::materialize::{Candle, Resolution};
use kb_sol_engine::read::{self, MarketFilter, Page};
use kb_sol_engine::store::{Column, ColumnType, Field, OnConflict, Row, Storage, Table};
use kb_sol_engine::{
    CoreExtractionSelectionFilter as Filter, Pager, Pipeline, PruneAction, Replay, Stage, export,
};
use kb_sol_testkit::databases::RAW;

use crate::decoders::{catch_up, materialize, pubkey, swap, with_venue};
use crate::markets::{TRADES, candles, sale};
use crate::{AnyStore, extract, ingest, listed, prune, put, sig};

on_every_store!(
    a_poorer_copy_of_a_pruned_transaction_takes_nothing_from_its_candles,
    a_minute_that_has_only_its_candle_left_tells_its_trades_from_others,
    a_pruned_minute_knows_its_trades_by_their_amounts_and_their_pool,
    trades_that_were_never_derived_reach_their_candles_before_they_go,
    a_transaction_stays_while_its_venue_is_not_at_hand,
    a_late_trade_adds_to_a_pruned_minute_and_a_returning_one_counts_once,
    a_replay_of_half_a_minute_keeps_the_pruned_half,
    pruning_beside_ingest_and_replay_loses_no_trade,
    an_export_has_a_transaction_that_moves_meanwhile_once,
);

fn trades_that_were_never_derived_reach_their_candles_before_they_go(store: &AnyStore) {
    with_venue().register(store).unwrap();
    put(store, &[sale(1, 7, Some(0), 4)]);
    extract(store);
    put(store, &[sale(2, 8, Some(60), 6)]);
    assert_eq!(prune(store, &[1, 2], PruneAction::Delete), 2);
    assert_eq!((store.count(RAW), store.count(TRADES)), (0, 0));
    assert_eq!(candles(store, Resolution::Hour), ["0 40 60 40 60 2"]);
}

fn a_transaction_stays_while_its_venue_is_not_at_hand(store: &AnyStore) {
    with_venue().register(store).unwrap();
    put(store, &[sale(1, 7, Some(0), 4)]);
    let batch = [(sig(1), listed(store, 1).canonical_hash)];
    let pruned = Pipeline::new().prune(store, &batch, PruneAction::Delete).unwrap();
    assert_eq!((pruned.count, pruned.unfinished, store.count(RAW)), (0, vec![sig(1)], 1));
}

fn a_late_trade_adds_to_a_pruned_minute_and_a_returning_one_counts_once(store: &AnyStore) {
    let [first, late, last] = [sale(1, 7, Some(0), 4), sale(2, 8, Some(1), 9), sale(3, 9, Some(2), 6)];
    ingest(store, &with_venue(), &[first.clone(), last]);
    prune(store, &[1, 3], PruneAction::Delete);
    ingest(store, &with_venue(), &[late]);
    assert_eq!(candles(store, Resolution::Day), ["0 40 90 40 60 3"]);
    for returning in [first.clone(), first.with("/blockTime", None::<i64>)] {
        ingest(store, &with_venue(), &[returning]);
        assert_eq!(candles(store, Resolution::Minute), ["0 40 90 40 60 3"]);
        prune(store, &[1], PruneAction::Delete);
    }
}

fn a_replay_of_half_a_minute_keeps_the_pruned_half(store: &AnyStore) {
    ingest(store, &with_venue(), &[sale(1, 7, Some(0), 4), sale(2, 8, Some(30), 6)]);
    prune(store, &[1], PruneAction::Delete);
    Replay::of(Stage::Materialization, Filter::default()).request(store).unwrap();
    assert_eq!(materialize(store).rows, 1);
    assert_eq!(candles(store, Resolution::Minute), ["0 40 60 40 60 2"]);
}

fn pruning_beside_ingest_and_replay_loses_no_trade(store: &AnyStore) {
    let (pipeline, clean) = (with_venue(), store.another());
    let txs: Vec<_> = (1..=120).map(|n| sale(n, n.into(), Some(i64::from(n) * 7), 1 + n as u8 % 9)).collect();
    ingest(&clean, &pipeline, &txs);
    pipeline.register(store).unwrap();
    let prune_all = || {
        let listed = Pager::new(Filter::default()).next_batch(store).unwrap().unwrap_or_default();
        let batch: Vec<_> = listed.iter().map(|raw| (raw.signature, raw.canonical_hash)).collect();
        pipeline.prune(store, &batch, PruneAction::Delete).unwrap().count
    };
    let pruned = std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for part in txs.chunks(4) {
                ingest(store, &pipeline, &part[..2]);
                put(store, &part[2..]);
                Replay::of(Stage::Materialization, Filter::default()).request(store).unwrap();
                catch_up(store, &pipeline);
            }
        });
        std::iter::from_fn(|| (!writer.is_finished()).then(prune_all)).sum::<u64>()
    });
    assert_eq!(pruned + prune_all(), 120);
    catch_up(store, &pipeline);
    assert_eq!(candles(store, Resolution::Minute), candles(&clean, Resolution::Minute));
}

fn an_export_has_a_transaction_that_moves_meanwhile_once(store: &AnyStore) {
    let at = |n: u32, slot: u32| kb_sol_testkit::builder::Tx::new(n).with("/slot", slot);
    put(store, &Vec::from_iter((1..=502).map(|n| at(n, n + 1))));
    let mut exported = Vec::new();
    let mut take = |raw: &kb_sol_engine::RawTransaction, line: Result<String, _>| {
        if exported.is_empty() {
            let moved = [at(1, 999), at(502, 1)].map(|tx| crate::seen(&tx));
            crate::put_with(&store.reopened(), moved, true);
        }
        exported.push(raw.signature);
        line.is_ok()
    };
    export(store, &Filter::default(), &mut take).unwrap();
    assert_eq!((exported, listed(store, 502).slot), ((1..=502).map(sig).collect(), 1));
}

fn a_poorer_copy_of_a_pruned_transaction_takes_nothing_from_its_candles(store: &AnyStore) {
    // Without token balances, mint 50 is unknown and mint 51 has no decimals.
    let poor = swap(1, 7, Some(0), [30, 51, 24, 1, 1])
        .call_with(5, &[31, 50, 24, 1, 1])
        .call_with(5, &[32, 21, 24, 1, 4]);
    let full = poor.clone().token("pre", 1, 50, 60, 9).token("post", 1, 50, 60, 9);
    let poor = poor.with("/meta/preTokenBalances", None::<u8>).with("/meta/postTokenBalances", None::<u8>);
    ingest(store, &with_venue(), std::slice::from_ref(&full));
    let before = candles(store, Resolution::Day);
    assert!(before.len() == 3 && !before.concat().contains('-'));
    for returning in [poor.clone(), poor, full] {
        prune(store, &[1], PruneAction::Delete);
        ingest(store, &with_venue(), &[returning]);
        assert_eq!(candles(store, Resolution::Day), before);
    }
}

/// The migration leaves such minutes. This one is stored the other way round, as a launchpad's may be.
fn a_minute_that_has_only_its_candle_left_tells_its_trades_from_others(store: &AnyStore) {
    let (txs, earlier) =
        ([(1, 4), (2, 9), (3, 6)].map(|(n, price)| sale(n, n.into(), Some(0), price)), store.another());
    ingest(&earlier, &with_venue(), &txs);
    let minute = read::candles(&earlier, &MarketFilter::default(), Resolution::Minute, Page::Last(1))
        .unwrap()[0]
        .inverted();
    let table = Table::new("kb_sol_agg_pruned_candles", Candle::TABLE.columns).standalone();
    store.write(&mut |session| session.insert(table, &[minute.to_values()], OnConflict::Reject)).unwrap();

    ingest(store, &with_venue(), &txs[1..2]);
    assert_eq!(candles(store, Resolution::Day), ["0 40 90 40 60 3"]);
    ingest(store, &with_venue(), &[sale(4, 2, Some(0), 5)]);
    assert_eq!(candles(store, Resolution::Day), ["0 40 90 40 60 4"]);
    ingest(store, &with_venue(), &txs);
    assert_eq!(candles(store, Resolution::Day), ["0 40 90 40 60 4"]);
}

/// The release that pruned it had fees in its prices, so they are not those that its trades have now.
fn a_pruned_minute_knows_its_trades_by_their_amounts_and_their_pool(store: &AnyStore) {
    let (txs, earlier) =
        ([(1, 4), (2, 9), (3, 6)].map(|(n, price)| sale(n, n.into(), Some(0), price)), store.another());
    ingest(&earlier, &with_venue(), &txs);
    let mut minute =
        read::candles(&earlier, &MarketFilter::default(), Resolution::Minute, Page::Last(1)).unwrap()[0];
    for price in [&mut minute.open, &mut minute.high, &mut minute.low, &mut minute.close, &mut minute.vwap] {
        *price = price.map(|price| price * 1.1);
    }
    let (columns, pool) =
        ([Candle::TABLE.columns, &[Column::new("pool", ColumnType::Text, true)]].concat(), pubkey(30));
    let (table, row) = (
        Table::new("kb_sol_agg_pruned_candles", &columns).standalone(),
        [[minute.to_values(), vec![pool.to_value()]].concat()],
    );
    store.write(&mut |session| session.insert(table, &row, OnConflict::Reject)).unwrap();

    ingest(store, &with_venue(), &[txs[0].clone(), swap(4, 4, Some(0), [31, 21, 24, 1, 6])]);
    assert_eq!(candles(store, Resolution::Day), ["0 44 99 44 66 4"]);
    let of_pool = crate::candles::only(|filter| filter.pool = Some(pool));
    assert_eq!(read::candles(store, &of_pool, Resolution::Day, Page::Last(1)).unwrap()[0].trade_count, 3);
    ingest(store, &with_venue(), &txs);
    assert_eq!(candles(store, Resolution::Day), ["0 40 90 40 60 4"]);
}
