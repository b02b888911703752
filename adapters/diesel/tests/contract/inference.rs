//! Inferred trades in a store, beside pipelines that have other venues.

use kb_sol_engine::materialize::{Inference, Leg, TokenAccount, Venue};
use kb_sol_engine::{Call, CoreExtractionSelectionFilter as Filter, Pipeline, Replay, Stage};
use kb_sol_testkit::builder::Tx;

use crate::decoders::{catch_up, probe, pubkey};
use crate::markets::{TRADES, sale};
use crate::{AnyStore, ingest};

on_every_store!(
    a_new_inference_goes_over_what_is_stored,
    a_venue_replaces_inferred_trades_for_every_pipeline,
    a_pipeline_without_inference_keeps_inferred_trades,
);

/// Reads what the test venue would, and gives its version as the pool.
struct Guess(&'static str);

impl Inference for Guess {
    fn version(&self) -> &str {
        self.0
    }

    fn leg(&self, call: Call<'_>, token_accounts: &[TokenAccount]) -> Option<Leg> {
        let mut leg = probe("dex", "1", 5).swaps(call, token_accounts).ok()?.legs.pop()?;
        leg.pool = pubkey(self.0.parse().unwrap());
        Some(leg)
    }
}

fn guessing(version: &'static str) -> Pipeline {
    Pipeline::new().with_inference(Guess(version))
}

fn swap() -> Tx {
    sale(1, 7, Some(0), 4).inner(6, Some(2))
}

fn replay(store: &AnyStore, surface: Option<&str>) -> u64 {
    let mut replay = Replay::of(Stage::Materialization, Filter::default());
    replay.surface = surface.map(String::from);
    replay.request(store).unwrap().requested
}

fn a_new_inference_goes_over_what_is_stored(store: &AnyStore) {
    ingest(store, &Pipeline::new(), &[swap()]);
    for version in ["1", "2"] {
        assert_eq!(catch_up(store, &guessing(version)).materialization.rows, 1);
        let pool = pubkey(version.parse().unwrap());
        assert_eq!(store.lines(TRADES, "surface evidence pool"), [format!("inferred inferred {pool}")]);
    }
    assert_eq!(catch_up(store, &guessing("2")).materialization.transactions, 0);
    assert_eq!(replay(store, Some("inferred")), 1);
    assert_eq!(catch_up(store, &guessing("2")).materialization.rows, 1);
    assert_eq!(store.count("kb_sol_ops_work_queue"), 0);
}

fn a_venue_replaces_inferred_trades_for_every_pipeline(store: &AnyStore) {
    ingest(store, &guessing("1"), &[swap()]);
    catch_up(store, &guessing("1").with_venues([Box::new(probe("dex", "1", 5)) as _]));
    assert_eq!(store.lines(TRADES, "surface evidence"), ["dex transfers"]);
    assert_eq!(replay(store, Some("inferred")), 0);

    replay(store, None);
    catch_up(store, &guessing("2"));
    assert_eq!(store.lines(TRADES, "surface evidence"), ["dex transfers"]);
}

fn a_pipeline_without_inference_keeps_inferred_trades(store: &AnyStore) {
    ingest(store, &guessing("1"), &[swap()]);
    replay(store, None);
    catch_up(store, &Pipeline::new());
    assert_eq!(store.lines(TRADES, "surface"), ["inferred"]);

    let later = sale(2, 8, Some(0), 4).inner(6, Some(2));
    ingest(store, &Pipeline::new(), &[later]);
    assert_eq!(catch_up(store, &guessing("1")).materialization.rows, 2);
    assert_eq!(store.lines(TRADES, "surface"), ["inferred"; 2]);
}
