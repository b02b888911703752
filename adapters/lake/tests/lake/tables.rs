//! A user's own dataset, with every type of column.

use kb_sol_engine::materialize::{Dataset, Derived};
use kb_sol_engine::{Diagnostic, Pipeline, Signature};
use kb_sol_lake::{LakeError, Options, Writer};
use kb_sol_testkit::builder::signature;

use crate::{Lake, finish, numbered, sighting, transaction};

kb_sol_engine::row! {
    struct Sample in "samples" {
        signature: Signature,
        flag: Option<bool>,
        count: i64,
        amount: u64 as Amount,
        debt: i128 as Amount,
        total: i128,
        share: f64,
        text: Option<String>,
        bytes: Vec<u8>,
        list: Option<Vec<u8>> as ByteList,
        at: i128 as Time,
    }
}

struct Samples {
    version: &'static str,
    total: i128,
}

impl Dataset for Samples {
    type Row = Sample;

    fn version(&self) -> &str {
        self.version
    }

    fn rows(&self, derived: &Derived) -> Result<Vec<Sample>, Diagnostic> {
        let row = |list: Option<Vec<u8>>| Sample {
            signature: derived.bundle.signature,
            flag: list.as_ref().map(Vec::is_empty),
            count: i64::MIN,
            amount: u64::MAX,
            debt: -i128::from(u64::MAX),
            total: self.total,
            share: 0.25,
            text: list.as_ref().map(|list| "é\0".repeat(list.len())),
            bytes: vec![0, 255],
            list,
            at: 1_000_001,
        };
        Ok([None, Some(vec![]), Some(vec![255, 0])].map(row).into())
    }
}

const LARGEST: i128 = 10_i128.pow(38) - 1;

fn writer(lake: &Lake, version: &'static str, total: i128) -> Writer {
    let pipeline = Pipeline::new().with_dataset(Samples { version, total });
    Writer::open(lake.path(), pipeline, Options::default(), drop).unwrap()
}

#[test]
fn every_type_is_exact_and_stays_so_when_its_file_is_rewritten() {
    let lake = Lake::new();
    finish(writer(&lake, "1", -LARGEST), numbered(0..2));
    let rows = lake.rows("samples");
    let own: Vec<_> = rows.iter().filter(|row| row.contains(&signature(0))).collect();
    let max = u64::MAX;
    let shared =
        format!("count: {}, amount: {max}., debt: -{max}., total: -{LARGEST}., share: 0.25", i64::MIN);
    let ends = [
        ("false", "text: \"é\u{fffd}é\u{fffd}\", bytes: [0, 255], list: [255, 0]"),
        ("null", "text: null, bytes: [0, 255], list: null"),
        ("true", "text: \"\", bytes: [0, 255], list: []"),
    ];
    assert_eq!(own.len(), 3);
    for (row, (flag, end)) in own.into_iter().zip(ends) {
        assert!(row.contains(&format!("flag: {flag}, {shared}, {end}, at: ")), "{row}");
    }

    let dated = sighting(transaction(1).with("/blockTime", 1_700_000_000));
    assert_eq!(finish(writer(&lake, "1", -LARGEST), [dated]).updated, 1);
    assert_eq!(lake.rows("samples"), rows);
}

#[test]
fn a_value_that_no_decimal_holds_costs_only_its_datasets_rows() {
    let lake = Lake::new();
    assert_eq!(finish(writer(&lake, "1", LARGEST + 1), numbered(0..2)).stage_failures, 2);
    assert_eq!((lake.rows("samples").len(), lake.rows("core_transactions").len()), (0, 2));
}

#[test]
fn a_new_dataset_or_version_is_written_on_a_rerun_and_none_is_dropped() {
    let lake = Lake::new();
    lake.write(&Options::default(), numbered(0..4));
    assert_eq!(finish(writer(&lake, "1", 1), numbered(0..4)).updated, 4);
    assert_eq!(finish(writer(&lake, "2", 2), numbered(0..1)).updated, 1);
    let with = |total| lake.rows("samples").iter().filter(|row| row.contains(total)).count();
    assert_eq!((with("total: 1."), with("total: 2."), lake.rows("core_transactions").len()), (9, 3, 4));

    let without = Writer::open(lake.path(), Pipeline::new(), Options::default(), drop);
    assert!(matches!(without, Err(LakeError::Lacking { names, .. }) if names == ["samples"]));
}

#[test]
fn documents_are_kept_from_the_first_run_that_asks() {
    let (lake, mut options) = (Lake::new(), Options::default());
    lake.write(&options, numbered(0..2));
    assert!(!lake.path().join("raw_transactions").exists());
    options.documents = true;
    lake.write(&options, numbered(0..2));
    lake.write(&Options::default(), numbered(0..3));
    let rows = lake.rows("raw_transactions");
    assert_eq!(rows.len(), 3);
    assert!(rows.concat().contains(&numbered([2])[0].transaction.to_json()));
}

#[test]
fn a_transaction_that_cannot_be_extracted_is_counted_once() {
    let (lake, broken) = (Lake::new(), || sighting(transaction(9).call(200)));
    assert_eq!(lake.write(&Options::default(), numbered(0..2).into_iter().chain([broken()])).failed, 1);
    assert_eq!(lake.write(&Options::default(), [broken()]).duplicate, 1);
    let status = kb_sol_lake::status(lake.path(), 0..=u64::MAX).unwrap();
    assert_eq!((status.transactions, status.failed, lake.rows("core_transactions").len()), (3, 1, 2));
}
