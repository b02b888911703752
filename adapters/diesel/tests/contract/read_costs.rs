//! The work of reads, in SQLite's steps and in the rows that PostgreSQL fetches, before and after a store gets more history.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use diesel::connection::SimpleConnection;
use diesel::sqlite::{ProgressDecision, SqliteConnection};
use kb_sol_diesel::Store;
use kb_sol_engine::StoreError;
use kb_sol_engine::materialize::{Resolution, Trade};
use kb_sol_engine::read::{self, MarketFilter, Page, Ranking};
use kb_sol_engine::store::{Column, ColumnType, Field, Query, Session, Storage, Table, Work};
use kb_sol_testkit::builder::key;
use kb_sol_testkit::databases::TestDatabase;

use crate::decoders::{MIDNIGHT, pubkey, swap, with_venue};
use crate::markets::sale;
use crate::{ingest, open, sig};

kb_sol_testkit::on_both_backends!(more_history_adds_little_to_a_read);

const RECENT: u32 = 1000;
const WALLET: u8 = 60;

/// Transactions in a slot and a minute each. Only the recent ones have the wallet, and the mint 22.
fn add(db: &TestDatabase, numbers: std::ops::Range<u32>) {
    let tx = |n: u32| match (n.into(), Some(i64::from(n) * 60)) {
        (slot, time) if n < RECENT => {
            sale(n, slot, time, 9).token("pre", 1, 50, 61, 1).token("post", 1, 50, 61, 2)
        }
        (slot, time) => swap(n, slot, time, [31, 22, 24, 1, 9]).token("post", 1, 50, WALLET, 2),
    };
    ingest(&open(db), &with_venue(), &Vec::from_iter(numbers.map(tx)));
}

fn steps(db: &TestDatabase, work: impl FnOnce(&mut SqliteConnection)) -> u64 {
    let (mut connection, steps) = (db.sqlite_connection(), Arc::<AtomicU64>::default());
    // The schema is parsed on its first use.
    connection.batch_execute("SELECT 1 FROM kb_sol_ops_settings").unwrap();
    let counter = steps.clone();
    connection.on_progress(NonZeroU32::MIN, move || {
        counter.fetch_add(1, Ordering::Relaxed);
        ProgressDecision::Continue
    });
    work(&mut connection);
    steps.load(Ordering::Relaxed)
}

/// Adds up the rows that PostgreSQL fetches for its reads.
struct Metered(Store<'static>, Cell<u64>);

impl Storage for Metered {
    fn read(&self, work: Work<'_>) -> Result<(), StoreError> {
        let columns =
            ["seq_tup_read", "idx_tup_fetch"].map(|name| Column::new(name, ColumnType::Integer, true));
        let so_far = |session: &mut dyn Session| {
            let rows = session.select(&Query::on(Table::new("pg_stat_xact_user_tables", &columns))).unwrap();
            rows.into_iter()
                .flatten()
                .filter_map(|count| Option::<u64>::from_value(count).unwrap())
                .sum::<u64>()
        };
        self.0.read(&mut |session| {
            let before = so_far(session);
            work(session).map(|()| self.1.set(self.1.get() + so_far(session) - before))
        })
    }

    fn write(&self, _: Work<'_>) -> Result<(), StoreError> {
        unreachable!("a read does not write")
    }

    fn has_one_writer(&self) -> bool {
        false
    }
}

fn cost(db: &TestDatabase, read: &dyn Fn(&dyn Storage)) -> u64 {
    if db.is_postgres() {
        let store = Metered(open(db), Cell::new(0));
        read(&store);
        return store.1.get();
    }
    let lend =
        |work: &dyn Fn(&dyn Storage)| steps(db, |connection| work(&Store::on_sqlite(connection).unwrap()));
    lend(read) - lend(&|_| ())
}

fn more_history_adds_little_to_a_read(db: &TestDatabase) {
    let (mut recent, mut of_mint) = (MarketFilter::default(), MarketFilter::default());
    (recent.since, of_mint.mint) = (Some(MIDNIGHT + i64::from(RECENT) * 60), Some(pubkey(22)));
    let (all, wallet) = (MarketFilter::default(), pubkey(WALLET));
    let trades = |store: &dyn Storage, filter, page| read::trades(store, filter, page).unwrap().len();
    type Read<'a> = (&'a str, &'a dyn Fn(&dyn Storage));
    let reads: [Read<'_>; _] = [
        ("status", &|store| assert!(read::status(store).unwrap().transactions >= 10)),
        ("sources", &|store| assert_eq!(read::providers(store).unwrap().len(), 1)),
        ("last trades", &|store| assert_eq!(trades(store, &all, Page::Last(3)), 3)),
        ("trades since", &|store| assert_eq!(trades(store, &recent, Page::After(None, 99)), 10)),
        ("last trades since", &|store| assert_eq!(trades(store, &recent, Page::Last(99)), 10)),
        ("undated", &|store| {
            assert_eq!(read::undated_trades(store, &recent).unwrap(), 0);
            assert!(!read::has_undated::<Trade>(store, &recent).unwrap());
        }),
        ("candles of a mint", &|store| {
            assert_eq!(read::candles(store, &of_mint, Resolution::Minute, Page::Last(99)).unwrap().len(), 10);
        }),
        ("top", &|store| assert_eq!(read::top(store, Ranking::Tokens, &recent, 9).unwrap().len(), 2)),
        ("activity", &|store| {
            assert_eq!(read::activity(store, &wallet, 0..=u64::MAX, 3).unwrap().transactions, 10)
        }),
        ("pnl", &|store| assert_eq!(read::pnl(store, &wallet).unwrap().tokens.len(), 1)),
    ];
    let (slots, signature) = (format!("slot >= {RECENT}"), format!("signature = '{}'", sig(RECENT)));
    let filters =
        [slots.clone(), format!("slot = {RECENT}"), format!("slot BETWEEN {RECENT} AND 9999"), signature];
    let of_views =
        ["calls", "owner_activity"].map(|view| filters.each_ref().map(|own| format!("{view} WHERE {own}")));
    let keyed = [
        format!("calls WHERE program_id = '{}' AND {slots}", key(6)),
        format!("owner_activity WHERE owner = '{wallet}'"),
    ];
    // PostgreSQL is right to scan tables as small as these for a view.
    let views = Vec::from_iter(of_views.into_iter().flatten().chain(keyed).filter(|_| !db.is_postgres()));
    let costs = || {
        let of_view = |from: &String| {
            let query = format!("SELECT * FROM kb_sol_core_{from}");
            assert!(!db.rows(&query).is_empty(), "{query}");
            (from.clone(), steps(db, |connection| connection.batch_execute(&query).unwrap()))
        };
        let of_reads = reads.iter().map(|(name, read)| (name.to_string(), cost(db, read)));
        Vec::from_iter(of_reads.chain(views.iter().map(of_view)))
    };

    add(db, RECENT..RECENT + 10);
    let before = costs();
    add(db, 0..300);
    if db.is_postgres() {
        // Below some thousand candles, both of their indexes look alike to it.
        db.execute(&format!(
            "INSERT INTO kb_sol_agg_pair_candles
             SELECT (jsonb_populate_record(c, jsonb_build_object('id', -id * 10 - n, 'start_time', start_time - n * 864000))).*
             FROM kb_sol_agg_pair_candles c, generate_series(1, 9) n WHERE base_mint = '{}'",
            key(21)
        ));
    }
    for ((name, before), (_, after)) in before.into_iter().zip(costs()) {
        assert!(after <= before * 3 / 2 + 20, "{name}: {before}, and then {after}");
    }
}
