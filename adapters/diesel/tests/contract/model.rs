//! Random histories, run on the store and on a model of it that shares no code with the engine.

use kb_sol_engine::{
    Commitment, CoreExtractionSelectionFilter as Filter, CoreExtractionStore, CoreReader, Diagnostic,
    ObservationStatus, run_core_extraction,
};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW};
use kb_sol_testkit::seeded;
use proptest::prelude::*;
use serde_json::Value;

use crate::{AnyStore, attempt, bundle, ledger, listed, outstanding, put_with, seen, sig, with_lookup};

on_every_store!(the_store_does_what_the_model_does);

/// Documents of one slot agree, and a higher level knows more. Level 0 cannot be extracted.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Document {
    slot: u64,
    level: u8,
}

impl Document {
    fn tx(self, n: u32) -> Tx {
        let tx = with_lookup(n, self.level > 0).with("/slot", self.slot);
        if self.level < 2 { tx.with("/meta/logMessages", Value::Null) } else { tx }
    }
}

#[derive(Debug, Clone, Copy)]
enum Step {
    Ingest { n: u32, document: Document, is_final: bool, replace: bool },
    Extract { version: u32, force: bool, only_outstanding: bool },
    Fail { n: u32, version: u32 },
    RequestReplay { n: u32 },
}

fn any_step() -> impl Strategy<Value = Step> {
    let (n, version, rarely) =
        (0..2u32, prop::sample::select(&[1, 1, 1, 2, 3][..]), prop::bool::weighted(0.2));
    let document = (100..102u64, 0..3u8).prop_map(|(slot, level)| Document { slot, level });
    prop_oneof![
        5 => (n.clone(), document, rarely, rarely).prop_map(|(n, document, is_final, replace)| Step::Ingest { n, document, is_final, replace }),
        4 => (version.clone(), rarely, any::<bool>()).prop_map(|(version, force, only_outstanding)| Step::Extract { version, force, only_outstanding }),
        1 => (n.clone(), version).prop_map(|(n, version)| Step::Fail { n, version }),
        1 => n.prop_map(|n| Step::RequestReplay { n }),
    ]
}

#[derive(Debug, Clone)]
struct Row {
    document: Document,
    is_final: bool,
    state: &'static str,
    /// Version, status and attempts.
    ledger: Option<(u32, &'static str, u32)>,
    graph: Option<(u32, Document)>,
}

impl Row {
    fn sighted(&mut self, document: Document, is_final: bool, replace: bool) -> ObservationStatus {
        if document.slot == self.document.slot {
            self.is_final |= is_final;
            if document.level <= self.document.level {
                return ObservationStatus::Duplicate;
            }
            (self.document, self.state) = (document, "pending");
            ObservationStatus::Enriched
        } else if replace || (is_final && !self.is_final) {
            (self.document, self.is_final, self.state, self.graph) = (document, is_final, "pending", None);
            ObservationStatus::Replaced
        } else {
            ObservationStatus::Conflict
        }
    }

    fn is_outstanding(&self, version: u32) -> bool {
        self.state == "pending"
            || self.ledger.is_some_and(|(last, status, _)| last < version || status == "replay_requested")
    }

    fn attempted(&mut self, version: u32, force: bool, succeeds: bool) {
        let (last, status, attempts) = self.ledger.unwrap_or((0, "", 0));
        if last > version
            || (!force && (self.state, last, status) == ("core_extracted", version, "succeeded"))
        {
            return;
        }
        self.state = if succeeds { "core_extracted" } else { "failed" };
        self.ledger = Some((
            version,
            if succeeds { "succeeded" } else { "failed" },
            if last == version { attempts + 1 } else { 1 },
        ));
        self.graph = succeeds.then_some((version, self.document)).or(self.graph);
    }
}

fn apply(step: Step, model: &mut [Option<Row>; 2], store: &AnyStore) {
    match step {
        Step::Ingest { n, document, is_final, replace } => {
            let row = &mut model[n as usize];
            let expected =
                row.as_mut().map_or(ObservationStatus::New, |row| row.sighted(document, is_final, replace));
            row.get_or_insert(Row { document, is_final, state: "pending", ledger: None, graph: None });
            let mut sighting = seen(&document.tx(n));
            sighting.commitment = if is_final { Commitment::Finalized } else { Commitment::Confirmed };
            assert_eq!(put_with(store, [sighting], replace), [expected]);
        }
        Step::Extract { version, force, only_outstanding } => {
            for row in
                model.iter_mut().flatten().filter(|row| !only_outstanding || row.is_outstanding(version))
            {
                row.attempted(version, force, row.document.level > 0);
            }
            let filter = if only_outstanding { outstanding(version) } else { Filter::default() };
            run_core_extraction(store, filter, attempt(version, force)).unwrap();
        }
        Step::Fail { n, version } => {
            let Some(row) = &mut model[n as usize] else { return };
            row.attempted(version, false, false);
            store
                .mark_core_extraction_failed(
                    &[(listed(store, n), Diagnostic::new("a", "b"))],
                    attempt(version, false),
                )
                .unwrap();
        }
        Step::RequestReplay { n } => {
            model[n as usize]
                .iter_mut()
                .flat_map(|row| &mut row.ledger)
                .for_each(|entry| entry.1 = "replay_requested");
            store.set(LEDGER, Some(sig(n)), &[("status", Some("replay_requested"))]);
        }
    }
}

fn assert_agree(model: &[Option<Row>; 2], store: &AnyStore) {
    for (n, row) in (0..).zip(model).filter_map(|(n, row)| Some((n, row.as_ref()?))) {
        let raw = listed(store, n);
        assert_eq!(
            (raw.canonical_hash, raw.commitment == Commitment::Finalized, raw.processing_state.as_str()),
            (seen(&row.document.tx(n)).transaction.hash(), row.is_final, row.state)
        );
        let expected = row.graph.map(|(version, document)| {
            let mut bundle = bundle(&document.tx(n));
            bundle.processor_version = version;
            bundle
        });
        assert_eq!(store.graph(&sig(n)).unwrap().map(|graph| graph.bundle), expected);
    }
    let entries = model.iter().flatten().filter_map(|row| row.ledger);
    assert_eq!(
        ledger(store),
        entries
            .map(|(version, status, attempts)| format!("{version} {status} {attempts}"))
            .collect::<Vec<_>>()
    );
}

fn the_store_does_what_the_model_does(store: &AnyStore) {
    proptest!(seeded(30), |(steps in prop::collection::vec(any_step(), 1..30))| {
        [CORE_TABLES[0], LEDGER, RAW].into_iter().for_each(|table| store.clear(table));
        let mut model = [None, None];
        for step in steps {
            apply(step, &mut model, store);
            assert_agree(&model, store);
        }
    });
}
