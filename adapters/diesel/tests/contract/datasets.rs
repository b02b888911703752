use kb_sol_engine::materialize::{Dataset, Derived, Trade};
use kb_sol_engine::store::Query;
use kb_sol_engine::{
    CoreExtractionSelectionFilter as Filter, Diagnostic, Pipeline, PruneAction, Replay, Signature, Stage,
    StoreErrorKind, read,
};

use crate::decoders::{MIDNIGHT, catch_up, probe, with_venue};
use crate::markets::{sale, trades};
use crate::{AnyStore, ingest, prune, seen, sig};

on_every_store!(
    a_users_table_is_filled_replayed_and_pruned,
    a_pipeline_without_the_dataset_leaves_its_work_queued,
    a_failure_is_in_the_ledger_and_costs_no_other_row,
    the_store_has_what_the_pure_call_gives,
    a_new_version_of_one_venue_redoes_only_its_instructions,
    a_pipeline_must_be_registered,
);

kb_sol_engine::row! {
    #[derive(Debug, PartialEq)]
    pub(crate) struct Volume in "order" {
        pub(crate) signature: Signature,
        block_time: Option<i64>,
        pub(crate) select: u64 as Amount,
        label: String,
    }
}

/// Its table and a column are named as words of SQL. Version `fragile` fails on the first transaction.
struct Volumes(&'static str);

impl Dataset for Volumes {
    type Row = Volume;

    fn version(&self) -> &str {
        self.0
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<Volume>, Diagnostic> {
        assert!(self.0 != "fragile" || transaction.bundle.signature != sig(1), "it broke");
        let label = || format!("{}'; --", self.0);
        let row = |trade: &Trade| Volume {
            signature: trade.signature,
            block_time: trade.block_time,
            select: trade.output_amount,
            label: label(),
        };
        Ok(transaction.rows().iter().map(row).collect())
    }
}

pub(crate) fn with_volumes(version: &'static str) -> Pipeline {
    with_venue().with_dataset(Volumes(version))
}

fn volumes(store: &AnyStore) -> Vec<Volume> {
    read::rows(store, &Query::of::<Volume>().order(&[Volume::select])).unwrap()
}

fn labels(store: &AnyStore) -> Vec<String> {
    volumes(store).into_iter().map(|row| row.label.replace("'; --", "")).collect()
}

fn a_users_table_is_filled_replayed_and_pruned(store: &AnyStore) {
    ingest(store, &with_venue(), &[sale(1, 7, None, 255)]);
    ingest(store, &with_volumes("1"), &[sale(2, 8, Some(0), 4)]);
    assert_eq!(labels(store), ["1"]);
    catch_up(store, &with_volumes("1"));
    let expected = Volume { signature: sig(1), block_time: None, select: u64::MAX, label: "1'; --".into() };
    assert_eq!(volumes(store)[1], expected);

    ingest(store, &with_volumes("1"), &[sale(1, 7, Some(5), 255)]);
    assert_eq!(volumes(store)[1].block_time, Some(MIDNIGHT + 5));
    catch_up(store, &with_volumes("2"));
    assert_eq!(labels(store), ["2", "2"]);

    store.clear("order");
    let mut replay = Replay::of(Stage::Materialization, Filter::of_signatures([sig(2)]));
    replay.module = Some("order".into());
    assert_eq!(replay.request(store).unwrap().requested, 1);
    catch_up(store, &with_volumes("2"));
    assert_eq!(labels(store), ["2"]);
    prune(store, &[2], PruneAction::Delete);
    assert_eq!(volumes(store), []);
}

fn a_pipeline_without_the_dataset_leaves_its_work_queued(store: &AnyStore) {
    ingest(store, &with_volumes("1"), &[sale(1, 7, Some(0), 4)]);
    ingest(store, &with_venue(), &[sale(1, 8, Some(0), 5), sale(2, 8, Some(0), 6)]);
    assert_eq!((trades(store).len(), volumes(store).len()), (2, 0));
    assert!(read::has_pending_work(store, Stage::Materialization).unwrap());
    catch_up(store, &with_volumes("1"));
    assert_eq!(labels(store), ["1", "1"]);
    assert!(!read::has_pending_work(store, Stage::Materialization).unwrap());
}

fn a_failure_is_in_the_ledger_and_costs_no_other_row(store: &AnyStore) {
    let report = ingest(store, &with_volumes("fragile"), &[sale(1, 7, Some(0), 4), sale(2, 8, Some(0), 6)]);
    assert_eq!(report.materialization.failures[0].diagnostic.message, "order: it broke");
    assert_eq!((trades(store).len(), labels(store)), (2, vec!["fragile".into()]));
    assert_eq!(read::status(store).unwrap().stage_failures["materialization"]["panic"], 1);
    catch_up(store, &with_volumes("mended"));
    assert_eq!(labels(store), ["mended"; 2]);
    assert!(!read::has_failures(store, Stage::Materialization).unwrap());
}

fn the_store_has_what_the_pure_call_gives(store: &AnyStore) {
    let (tx, pipeline) = (sale(1, 7, Some(0), 4).call_with(5, &[31, 24, 22, 9, 7]), with_volumes("1"));
    let derived = pipeline.derive(seen(&tx).transaction, seen(&tx).context).unwrap();
    ingest(store, &pipeline, &[tx]);
    assert_eq!((derived.rows::<Trade>().len(), derived.events.len()), (2, 4));
    assert_eq!((&*trades(store), &*volumes(store)), (derived.rows(), derived.rows()));
    assert_eq!(read::events(store, &sig(1)).unwrap(), derived.events);
}

fn a_new_version_of_one_venue_redoes_only_its_instructions(store: &AnyStore) {
    let with_other = |version| with_venue().with_venues([Box::new(probe("other", version, 6)) as _]);
    let both = sale(1, 7, Some(0), 4).call_with(6, &[31, 24, 22, 9, 7]);
    ingest(store, &with_other("1"), &[both, sale(2, 8, Some(0), 6)]);
    let before = store.lines(crate::markets::TRADES, "id");
    let report = catch_up(store, &with_other("2")).materialization;
    assert_eq!((report.transactions, report.succeeded, before.len()), (1, 1, 3));
    assert_eq!(store.lines(crate::markets::TRADES, "id"), before);
}

fn a_pipeline_must_be_registered(store: &AnyStore) {
    let refusal =
        with_volumes("1").ingest(store, &[Ok(seen(&sale(1, 7, None, 4)))], Default::default()).unwrap_err();
    assert_eq!(refusal.kind(), StoreErrorKind::Schema);
}
