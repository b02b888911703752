//! Random histories of arrivals, replays, prunes and kills, which must end with the rows of one clean run.

use std::cell::Cell;

use kb_sol_engine::materialize::{Resolution, Route};
use kb_sol_engine::read::{self, Page};
use kb_sol_engine::store::{Query, Storage, Work};
use kb_sol_engine::{
    CoreExtractionSelectionFilter as Filter, IngestOptions, Pager, PruneAction, Replay, Stage, StoreError,
    StoreErrorKind,
};
use kb_sol_testkit::builder::Tx;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::candles::{RESOLUTIONS, only};
use crate::decoders::{DUST_POOL, MIDNIGHT, catch_up, pubkey, with_venue};
use crate::markets::{CATALOGS, trades};
use crate::{AnyStore, ingest, seen, sig};

on_every_store!(any_history_ends_with_the_rows_of_one_clean_run);

const COUNT: usize = 5;

/// A transaction's slot, its position there, and its swaps.
type Placed = (u64, Option<u32>, Vec<[u8; 5]>);

#[derive(Debug, Clone, Copy)]
enum Step {
    /// It arrives as it finally is, and the pipeline stops after this stage.
    Ingest(Option<Stage>),
    /// It arrives without its time, position and units, so that a later sighting enriches it.
    IngestPoor(Option<Stage>),
    /// It arrives from a fork, in another slot, so that a later sighting replaces it.
    IngestForked(Option<Stage>),
    Replay(Stage),
    ExtractAgain,
    Prune(PruneAction<'static>),
    CatchUp,
}

fn placed() -> impl Strategy<Value = Placed> {
    // A pool always has the same two mints, and some pools share them. The last one trades dust.
    let swap = (0..6u8, any::<bool>(), 0..9u8, 0..9u8).prop_map(|(pool, is_sale, a, b)| {
        let mints = [21 + pool % 2, 25];
        [30 + pool, mints[usize::from(is_sale)], mints[usize::from(!is_sale)], a, b]
    });
    (1..9u64, proptest::option::of(0..3u32), proptest::collection::vec(swap, 0..3))
}

fn step() -> impl Strategy<Value = Step> {
    let stage = || {
        prop::sample::select(vec![
            Stage::CoreExtraction,
            Stage::Decode,
            Stage::Materialization,
            Stage::Materialization,
        ])
    };
    let through = || proptest::option::weighted(0.8, stage());
    prop_oneof![
        3 => through().prop_map(Step::Ingest),
        2 => through().prop_map(Step::IngestPoor),
        2 => through().prop_map(Step::IngestForked),
        2 => stage().prop_map(Step::Replay),
        1 => Just(Step::ExtractAgain),
        3 => Just(Step::Prune(PruneAction::Delete)),
        1 => Just(Step::Prune(PruneAction::Purge)),
        1 => Just(Step::CatchUp),
    ]
}

fn built(n: usize, (slot, index, swaps): &Placed, is_rich: bool) -> Tx {
    let time = MIDNIGHT + [0, 20, 40, 60, 299, 300, 3600, 86_400][*slot as usize - 1];
    let tx = Tx::new(n as u32).with("/slot", *slot).with("/blockTime", is_rich.then_some(time));
    let tx = tx
        .with("/transactionIndex", index.filter(|_| is_rich))
        .with("/meta/computeUnitsConsumed", is_rich.then_some(7));
    swaps.iter().fold(tx.call(6), |tx, swap| tx.call_with(5, swap))
}

/// A process that is killed just before a commit, after so many others.
struct Doomed<'a>(&'a AnyStore, Cell<u32>);

impl Storage for Doomed<'_> {
    fn read(&self, work: Work<'_>) -> Result<(), StoreError> {
        self.0.read(work)
    }

    fn write(&self, work: Work<'_>) -> Result<(), StoreError> {
        self.0.write(&mut |session| {
            work(session)?;
            let left =
                self.1.get().checked_sub(1).ok_or(StoreError::new(StoreErrorKind::Schema, "killed"))?;
            self.1.set(left);
            Ok(())
        })
    }

    fn has_one_writer(&self) -> bool {
        self.0.has_one_writer()
    }
}

fn apply(
    store: &dyn Storage,
    step: Step,
    n: usize,
    (last, forked): &(Placed, Placed),
) -> Result<(), StoreError> {
    let (pipeline, only) = (with_venue(), Filter::of_signatures([sig(n as u32)]));
    let offer = |tx: Tx, through| {
        let mut options = IngestOptions::default();
        options.replace = true;
        pipeline.clone().through(through).ingest(store, &[Ok(seen(&tx))], options).map(drop)
    };
    let listed = Pager::new(only.clone()).next_batch(store)?.unwrap_or_default();
    match step {
        Step::Ingest(through) => offer(built(n, last, true), through)?,
        Step::IngestPoor(through) => offer(built(n, last, false), through)?,
        Step::IngestForked(through) => offer(built(n, forked, true).with("/slot", 10 + forked.0), through)?,
        Step::Replay(stage) => return Replay::of(stage, only).request(store).map(drop),
        Step::ExtractAgain => drop(pipeline.extract_batch(store, &listed, true)?),
        Step::Prune(action) => {
            let batch: Vec<_> = listed.iter().map(|raw| (raw.signature, raw.canonical_hash)).collect();
            pipeline.prune(store, &batch, action)?;
        }
        Step::CatchUp => pipeline.catch_up(store, Filter::default(), &mut |_| true)?,
    }
    pipeline.refresh(store).map(drop)
}

fn all_candles(store: &AnyStore) -> impl PartialEq + std::fmt::Debug {
    let of = |pool: Option<u8>, resolution| {
        let filter = only(|filter| filter.pool = pool.map(pubkey));
        read::candles(store, &filter, resolution, Page::Last(999)).unwrap()
    };
    let pools = [30, 31, 32, DUST_POOL].map(|pool| of(Some(pool), Resolution::Minute));
    (RESOLUTIONS.map(|resolution| of(None, resolution)), pools)
}

fn other_rows(store: &AnyStore) -> impl PartialEq + std::fmt::Debug {
    let routes = Query::of::<Route>().order(&[kb_sol_engine::store::Column::SIGNATURE]);
    let mut routes: Vec<Route> = read::rows(store, &routes).unwrap();
    routes.sort_by_key(|route| (route.signature, route.execution_index));
    let events = Vec::from_iter((0..COUNT).map(|n| read::events(store, &sig(n as u32)).unwrap()));
    (trades(store), routes, events, read::programs(store, Default::default()).unwrap())
}

fn catalogs(store: &AnyStore) -> [Vec<String>; 3] {
    let [tokens, pools, pairs] = CATALOGS;
    [
        store.lines(tokens, "mint decimals"),
        store.lines(pools, "pool base_mint quote_mint"),
        store.lines(pairs, "base_mint quote_mint"),
    ]
}

fn any_history_ends_with_the_rows_of_one_clean_run(store: &AnyStore) {
    let transactions = proptest::collection::vec((placed(), placed()), COUNT);
    let steps =
        proptest::collection::vec((0..COUNT, step(), prop_oneof![1 => 0..2u32, 4 => Just(u32::MAX)]), 10..30);
    let arrivals = Just(Vec::from_iter(0..COUNT)).prop_shuffle();
    let cases = if store.is_in_memory() { 200 } else { 12 };
    let result = TestRunner::new(kb_sol_testkit::seeded(cases)).run(
        &(transactions, steps, arrivals),
        |(transactions, steps, arrivals)| {
            let (clean, mixed, pipeline) = (AnyStore::on(None), store.another(), with_venue());
            let finals: Vec<_> =
                transactions.iter().enumerate().map(|(n, (last, _))| built(n, last, true)).collect();
            ingest(&clean, &pipeline, &finals);

            pipeline.register(&mixed).unwrap();
            for &(n, step, commits) in &steps {
                let result = apply(&Doomed(&mixed, commits.into()), step, n, &transactions[n]);
                prop_assert!(
                    result.as_ref().err().is_none_or(|error| error.to_string().contains("killed")),
                    "{:?}",
                    result
                );
            }
            // Every other transaction is pruned after its last arrival, so its candles must stand without it.
            for &n in &arrivals {
                ingest(&mixed, &pipeline, &finals[n..=n]);
                if n % 2 == 0 {
                    apply(&mixed, Step::Prune(PruneAction::Delete), n, &transactions[n]).unwrap();
                }
            }
            catch_up(&mixed, &pipeline);
            prop_assert_eq!(all_candles(&mixed), all_candles(&clean));

            ingest(&mixed, &pipeline, &finals);
            prop_assert_eq!(
                (all_candles(&mixed), other_rows(&mixed)),
                (all_candles(&clean), other_rows(&clean))
            );
            // A catalog keeps what pruned trades showed, also those of a fork.
            if !steps.iter().any(|(_, step, _)| matches!(step, Step::Prune(_))) {
                prop_assert_eq!(catalogs(&mixed), catalogs(&clean));
            }
            Ok(())
        },
    );
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
