//! Input past a limit is refused within 2 GB of memory.

use std::io::Write;

use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};

use crate::{Ran, feed, limited, text};

const MIB: usize = 1 << 20;

/// Ingests a gzip file of `head`, then `mebibytes` of `filler`, then `tail`.
fn ingest_huge(db: &TestDatabase, head: &str, (filler, mebibytes): (&str, usize), tail: &str) -> Ran {
    let gzip = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let mut file = tempfile::Builder::new().suffix(".json.gz").tempfile().unwrap();
    file.write_all(
        &[gzip(head), gzip(&filler.repeat(MIB / filler.len())).repeat(mebibytes), gzip(tail)].concat(),
    )
    .unwrap();
    feed(limited("ulimit -v 2000000", &db.url, &["ingest", text(file.path())]), "").exits(1)
}

#[test]
fn a_record_past_a_limit_costs_only_itself_and_leaves_only_its_origin() {
    let db = TestDatabase::sqlite();
    let tail = |end: &str, n| format!("{end}\n{}", Tx::full(n).json());
    let transaction = r#"{"slot": 1, "transaction": "", "meta": {"logMessages": ["#;
    ingest_huge(&db, transaction, ("\"\",", 20), &tail("\"\"]}}", 1)).says("over the limit of 8 MiB");
    let block = r#"{"slot": 1, "transactions": [""#;
    ingest_huge(&db, block, ("x", 513), &tail("\"]}", 2)).says("over the limit of 512 MiB");
    assert_eq!(
        (db.count(RAW), db.count("kb_sol_ops_quarantine WHERE reason = 'too_large' AND payload IS NULL")),
        (2, 2)
    );
}

/// The scanner's own tests try other fillers, against a smaller limit.
#[test]
fn a_gzip_bomb_is_given_up() {
    ingest_huge(&TestDatabase::sqlite(), "{\"a\": \"", ("x", 8 * 1024), "")
        .says("1 GiB passed without a record");
}
