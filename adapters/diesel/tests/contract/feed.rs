use std::time::Duration;

use kb_sol_engine::feed::{Cursor, Feed, FeedError, RETENTION};
use kb_sol_engine::materialize::{Candle, Place, Trade};
use kb_sol_engine::read::{Listed, MarketFilter};
use kb_sol_engine::store::{Column, ColumnType, OnConflict, Query, Row, Storage, Table, Value};
use kb_sol_engine::{
    Commitment, CoreExtractionSelectionFilter as Filter, Expiring, PruneAction, Replay, Stage, expire,
};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::TestDatabase;

use crate::datasets::{Volume, with_volumes};
use crate::decoders::{MIDNIGHT, catch_up, pubkey, swap, with_venue};
use crate::markets::{sale, trades};
use crate::{AnyStore, ingest, listed, prune, put_with, seen, sig};

on_every_store!(
    each_change_comes_once_in_commit_order_with_the_current_rows,
    work_that_changes_no_row_gives_no_change,
    a_block_time_a_position_and_finalization_are_changes,
    a_filtered_reader_gets_only_the_retractions_that_concern_it,
    a_filter_that_reads_the_trades_follows_their_changes,
    a_users_dataset_has_a_feed_even_if_the_writer_lacks_it,
    a_cursor_expires_only_when_a_retraction_after_it_does,
    a_prune_keeps_a_retraction_for_the_readers_that_are_behind,
    a_cursor_of_another_store_is_refused,
    a_log_that_begins_late_has_all_that_is_stored,
    a_long_log_is_read_in_pages,
);

mod with_sql {
    use super::writers_drop_what_is_past_the_retention;

    kb_sol_testkit::on_both_backends!(writers_drop_what_is_past_the_retention);
}

const LOG: &str = "kb_sol_ops_change_log";
const FORMER: &str = "kb_sol_ops_former_rows";

/// Each change up to the log's end, as the transaction's number and how many rows it has.
fn read<R: Row>(feed: &mut Feed<'_, R>) -> Vec<(u32, usize)> {
    let number = |signature| (0..).find(|n| sig(*n) == signature).unwrap();
    feed.map(Result::unwrap).map(|change| (number(change.signature), change.rows.len())).collect()
}

fn after(store: &dyn Storage, cursor: Option<Cursor>) -> Feed<'_, Trade> {
    Feed::new(store).after(cursor.map(|cursor| cursor.to_string().parse().unwrap()))
}

fn add(store: &dyn Storage, txs: &[Tx]) {
    ingest(store, &with_venue(), txs);
}

/// It takes the place of a swap with its signature.
fn no_swap(n: u32) -> Tx {
    Tx::new(n).with("/slot", 99)
}

fn expire_all(store: &AnyStore) -> u64 {
    let counted = expire(store, Expiring::Changes, i64::MAX, true).unwrap();
    assert_eq!(expire(store, Expiring::Changes, i64::MAX, false).unwrap(), counted);
    counted
}

fn each_change_comes_once_in_commit_order_with_the_current_rows(store: &AnyStore) {
    let double = sale(2, 7, Some(0), 4).call_with(5, &[31, 24, 22, 9, 7]);
    add(store, &[sale(1, 8, Some(0), 4), double, no_swap(3)]);
    add(store, &[sale(4, 5, Some(0), 4)]);
    let mut feed = after(store, None);
    let first = feed.next().unwrap().unwrap();
    assert_eq!((&*first.rows, feed.cursor()), (&trades(store)[1..3], Some(first.cursor)));
    assert_eq!(read(&mut feed), [(1, 1), (4, 1)]);
    assert_eq!(read(&mut after(store, Some(first.cursor))), [(1, 1), (4, 1)]);
    let mut from_end = after(store, None).after_end().unwrap();

    for tx in [sale(1, 9, Some(0), 5), no_swap(2), sale(1, 10, Some(0), 6)] {
        add(store, &[tx]);
    }
    assert_eq!(read(&mut feed), [(2, 0), (1, 1)]);
    assert_eq!(read(&mut from_end), [(2, 0), (1, 1)]);
    assert_eq!(read(&mut feed), []);
    add(store, &[sale(2, 11, Some(0), 4)]);
    assert_eq!(read(&mut feed), [(2, 1)]);
    assert_eq!(read(&mut after(store, None)), [(4, 1), (1, 1), (2, 1)]);
}

fn work_that_changes_no_row_gives_no_change(store: &AnyStore) {
    let txs = [1, 2, 3].map(|n| sale(n, 7, Some(0), 4));
    add(store, &txs);
    let mut feed = after(store, None).after_end().unwrap();
    add(store, &txs);
    // The first disagrees and takes over, and the second adds to its document.
    add(
        store,
        &[
            txs[0].clone().with("/meta/fee", 7).with("/meta/postBalances/0", 999_993),
            txs[1].clone().with("/meta/computeUnitsConsumed", 7),
        ],
    );
    add(store, &[txs[2].clone().with("/meta/costUnits", 7)]);
    with_venue().extract_batch(store, &[listed(store, 1)], true).unwrap();
    Replay::of(Stage::Decode, Filter::default()).request(store).unwrap();
    assert_eq!(catch_up(store, &with_venue()).materialization.transactions, 3);
    assert_eq!(prune(store, &[1], PruneAction::Purge) + prune(store, &[2], PruneAction::Delete), 2);
    assert_eq!(read(&mut feed), []);
    // Only a swap has the fee.
    assert_eq!(store.lines(FORMER, "dataset"), ["kb_sol_mat_swap_events"]);
    assert!(!store.lines(LOG, "signature").contains(&sig(2).to_string()));
    let mut left = read(&mut after(store, None));
    left.sort();
    assert_eq!(left, [(1, 1), (3, 1)]);
}

fn a_block_time_a_position_and_finalization_are_changes(store: &AnyStore) {
    add(store, &[sale(1, 7, None, 4), no_swap(2)]);
    let mut feed = after(store, None);
    let mut only_change = || {
        let changes = Vec::from_iter(feed.by_ref().map(Result::unwrap));
        assert!(changes.len() == 1 && changes[0].rows == trades(store), "{changes:?}");
        (changes[0].rows[0].block_time, changes[0].rows[0].transaction_index, changes[0].is_provisional)
    };
    assert_eq!(only_change(), (None, None, true));
    add(store, &[sale(1, 7, Some(5), 4)]);
    assert_eq!(only_change(), (Some(MIDNIGHT + 5), None, true));
    add(store, &[sale(1, 7, None, 4).with("/transactionIndex", 3)]);
    assert_eq!(only_change(), (Some(MIDNIGHT + 5), Some(3), true));
    let mut finalized = [seen(&sale(1, 7, None, 4)), seen(&no_swap(2))];
    finalized.iter_mut().for_each(|seen| seen.commitment = Commitment::Finalized);
    put_with(store, finalized, false);
    assert_eq!(only_change(), (Some(MIDNIGHT + 5), Some(3), false));
    assert_eq!(store.count(FORMER), 0);
}

fn a_filtered_reader_gets_only_the_retractions_that_concern_it(store: &AnyStore) {
    let in_pool = |n, pool, time| swap(n, 7, Some(time), [pool, 21, 24, 1, 4]);
    let both = in_pool(1, 30, 0).call_with(5, &[31, 24, 22, 9, 7]);
    add(store, &[both]);
    add(store, &[in_pool(2, 31, 0)]);
    add(store, &[in_pool(3, 30, 0)]);
    let mut filter = MarketFilter::default();
    (filter.pool, filter.until) = (Some(pubkey(30)), Some(MIDNIGHT + 60));
    let mut feed = after(store, None).matching(filter);
    assert_eq!(read(&mut feed), [(1, 1), (3, 1)]);

    // The reader does not see the first of two changes, after which the row no longer matched.
    for tx in [in_pool(1, 31, 0), in_pool(1, 32, 0), no_swap(2), in_pool(3, 30, 60), in_pool(4, 31, 0)] {
        add(store, &[tx]);
    }
    assert_eq!(read(&mut feed), [(1, 0), (3, 0)]);
    add(store, &[in_pool(4, 30, 0)]);
    assert_eq!(read(&mut feed), [(4, 1)]);
    add(store, &[no_swap(4)]);
    prune(store, &[4], PruneAction::Delete);
    assert_eq!(read(&mut feed), [(4, 0)]);
}

/// A volume is in the pool of any of its transaction's trades, as a transfer is in that of the trade above it.
impl Listed for Volume {
    fn place(&self) -> Place {
        Place::new(0, None, self.signature, (0, 0))
    }

    fn block_time(&self) -> Option<i64> {
        None
    }

    fn walks(_: &MarketFilter) -> Vec<Query> {
        vec![Query::of::<Self>()]
    }

    fn matches(&self, filter: &MarketFilter, trades: &[Trade]) -> bool {
        trades.iter().any(|trade| trade.matches(filter, &[]))
    }

    fn needs_trades(_: &MarketFilter) -> bool {
        true
    }
}

fn a_filter_that_reads_the_trades_follows_their_changes(store: &AnyStore) {
    let put_in =
        |n, pool| drop(ingest(store, &with_volumes("1"), &[swap(n, 7, Some(0), [pool, 21, 24, 1, 4])]));
    [(1, 30), (2, 31), (3, 31)].into_iter().for_each(|(n, pool)| put_in(n, pool));
    let mut filter = MarketFilter::default();
    filter.pool = Some(pubkey(30));
    let (mut feed, mut unfiltered) =
        (Feed::<Volume>::new(store).matching(filter.clone()), Feed::<Volume>::new(store));
    assert_eq!((read(&mut feed), read(&mut unfiltered).len()), (vec![(1, 1)], 3));
    [(1, 31), (2, 30), (3, 32)].into_iter().for_each(|(n, pool)| put_in(n, pool));
    assert_eq!((read(&mut feed), read(&mut unfiltered)), (vec![(1, 0), (2, 1)], vec![]));
    assert_eq!(read(&mut Feed::<Volume>::new(store).matching(filter)), [(1, 0), (2, 1)]);
}

fn a_users_dataset_has_a_feed_even_if_the_writer_lacks_it(store: &AnyStore) {
    add(store, &[sale(1, 7, Some(0), 255), sale(2, 8, Some(0), 4)]);
    let mut feed = Feed::<Volume>::new(store);
    assert_eq!(feed.next(), Some(Err(FeedError::UnknownDataset("order"))));
    assert!(feed.next().is_none() && Feed::<Candle>::new(store).next().unwrap().is_err());
    let mut of_trades = after(store, None).after_end().unwrap();
    for version in ["1", "2"] {
        catch_up(store, &with_volumes(version));
        assert_eq!(read(&mut feed), [(1, 1), (2, 1)]);
    }
    assert_eq!(read(&mut of_trades), []);

    let mut largest = Feed::<Volume>::new(store).selecting(|row| row.select == u64::MAX);
    assert_eq!(read(&mut largest), [(1, 1)]);
    ingest(store, &with_volumes("2"), &[no_swap(2)]);
    assert_eq!((read(&mut feed), read(&mut largest)), (vec![(2, 0)], vec![]));
    add(store, &[no_swap(1)]);
    assert_eq!((read(&mut feed), read(&mut largest)), (vec![(1, 0)], vec![(1, 0)]));
}

fn a_cursor_expires_only_when_a_retraction_after_it_does(store: &AnyStore) {
    add(store, &[1, 2, 3].map(|n| sale(n, n.into(), Some(0), 4)));
    let first_cursor = || Some(after(store, None).next().unwrap().unwrap().cursor);
    let early = first_cursor();
    assert_eq!((expire_all(store), read(&mut after(store, early)).len()), (0, 2));
    add(store, &[no_swap(3)]);
    let (began_later, mut up_to_date) = (first_cursor(), after(store, early));
    assert_eq!(read(&mut up_to_date), [(2, 1), (3, 0)]);

    assert!(expire_all(store) > 0);
    assert_eq!(after(store, early).next(), Some(Err(FeedError::Expired)));
    assert_eq!(read(&mut up_to_date), []);
    assert_eq!(read(&mut after(store, began_later)), [(2, 1)]);
    assert_eq!(read(&mut after(store, first_cursor())), [(2, 1)]);
    assert!(!store.lines(LOG, "signature").contains(&sig(3).to_string()));
}

fn a_prune_keeps_a_retraction_for_the_readers_that_are_behind(store: &AnyStore) {
    let end = || after(store, None).after_end().unwrap().cursor();
    add(store, &[sale(1, 7, Some(0), 4), sale(2, 8, Some(0), 4)]);
    let before = end();
    add(store, &[no_swap(1)]);
    add(store, &[sale(1, 300, Some(0), 4)]);
    let up_to_date = end();
    assert_eq!(prune(store, &[1, 2], PruneAction::Delete), 2);

    let in_slots = |slots| {
        let mut filter = MarketFilter::default();
        filter.slots = Some(slots);
        read(&mut after(store, before).matching(filter))
    };
    assert_eq!((in_slots(0..=260), in_slots(8..=260)), (vec![(1, 0)], vec![]));
    assert_eq!(
        (read(&mut after(store, before)), read(&mut after(store, up_to_date))),
        (vec![(1, 0)], vec![])
    );

    assert!(expire_all(store) > 0);
    assert_eq!(after(store, before).next(), Some(Err(FeedError::Expired)));
    assert_eq!((read(&mut after(store, None)), read(&mut after(store, up_to_date))), (vec![], vec![]));
    assert_eq!(store.count(LOG), 0);
}

fn writers_drop_what_is_past_the_retention(db: &TestDatabase) {
    let store = &crate::open(db);
    add(store, &[1, 2, 3, 4].map(|n| sale(n, n.into(), Some(0), 4)));
    let early = after(store, None).after_end().unwrap().cursor();
    let age = |age: Duration| {
        db.execute(&format!("UPDATE {FORMER} SET created_at = '{:.3}'", jiff::Timestamp::now() - age));
    };
    let hour = Duration::from_secs(3600);
    add(store, &[no_swap(1)]);
    age(RETENTION - hour);
    add(store, &[no_swap(2)]);
    assert_eq!(read(&mut after(store, early)), [(1, 0), (2, 0)]);
    age(RETENTION + hour);
    add(store, &[no_swap(3)]);
    assert_eq!(after(store, early).next(), Some(Err(FeedError::Expired)));
    assert_eq!(read(&mut after(store, None)), [(4, 1), (3, 0)]);
}

fn a_cursor_of_another_store_is_refused(store: &AnyStore) {
    let other = store.another();
    [store, &other].into_iter().for_each(|store| add(store, &[sale(1, 7, Some(0), 4)]));
    let cursor = after(store, None).next().unwrap().unwrap().cursor;
    assert_eq!(after(&other, Some(cursor)).next(), Some(Err(FeedError::OtherStore)));

    let text = cursor.to_string();
    let altered = format!("{}{}{}", &text[..20], if &text[20..21] == "2" { "3" } else { "2" }, &text[21..]);
    for text in ["", "7", &text[1..], &altered, &text.repeat(2), "é"] {
        assert!(text.parse::<Cursor>().is_err(), "{text}");
    }
}

fn a_log_that_begins_late_has_all_that_is_stored(store: &AnyStore) {
    let double = sale(2, 8, Some(0), 4).call_with(5, &[31, 24, 22, 9, 7]);
    [sale(1, 7, Some(0), 4), double, no_swap(3)]
        .into_iter()
        .for_each(|tx| drop(ingest(store, &with_volumes("1"), &[tx])));
    [LOG, "kb_sol_ops_change_log_head"].into_iter().for_each(|table| store.clear(table));
    assert_eq!(after(store, None).next(), Some(Err(FeedError::NoLog)));
    store.write(&mut kb_sol_engine::upgrade).unwrap();
    assert_eq!(read(&mut after(store, None)), [(1, 1), (2, 2)]);
    assert_eq!(read(&mut Feed::<Volume>::new(store)), [(1, 1), (2, 2)]);
}

fn a_long_log_is_read_in_pages(store: &AnyStore) {
    add(store, &[sale(1, 7, Some(0), 4)]);
    // Entries whose rows were deleted with SQL stand in for a long stretch that the filter leaves out.
    let integer = |name| Column::new(name, ColumnType::Integer, false);
    let flag = |name| Column::new(name, ColumnType::Bool, false);
    let dataset = Column::new("dataset", ColumnType::Text, false);
    let entry = |n: u32| {
        let texts = [sig(n).to_string(), Trade::TABLE.name.into()].map(|text| Value::Text(text.into()));
        [&texts[..], &[Value::Integer(n.into()), Value::Bool(true), Value::Bool(false)]].concat()
    };
    let columns = [Column::SIGNATURE, dataset, integer("position"), flag("has_rows"), flag("is_in_place")];
    let entries = Vec::from_iter((10..1010).map(entry));
    let head = [integer("expired_through"), integer("last_position")];
    store
        .write(&mut |session| {
            session.insert(Table::new(LOG, &columns).standalone(), &entries, OnConflict::Reject)?;
            session.update(
                Table::new("kb_sol_ops_change_log_head", &head),
                1,
                &[[0, 1010].map(Value::Integer).into()],
            )
        })
        .unwrap();
    add(store, &[sale(2, 7, Some(0), 4)]);
    assert_eq!(read(&mut after(store, None)), [(1, 1), (2, 1)]);
}
