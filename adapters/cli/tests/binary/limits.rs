//! Input past a limit is refused within 2 GB of memory.

use std::io::Write;

use kb_sol_testkit::archive::{Archive, compressed, wire};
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

#[test]
fn an_oversized_frame_of_an_archive_costs_only_itself() {
    let (mut archive, signed) = (Archive::default(), wire(&Tx::full(1).0));
    // A section that claims a terabyte, a meta that unpacks to 16 GiB, and one of 9 MiB in pieces.
    archive.sections.push(b"\x80\x80\x80\x80\x80\x20\x01\x71\x12\x20".to_vec());
    archive.transaction(100, &signed, &compressed(&vec![0; 16 * MIB]).repeat(1024));
    archive.frame_size = MIB;
    archive.transaction(100, &signed, &vec![1; 9 * MIB]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, compressed(&archive.block(100, 99, 1, &[Tx::full(2).0]).file())).unwrap();

    let ran = feed(limited("ulimit -v 500000", "unused", &["canonical", text(file.path())]), "").exits(1);
    assert_eq!(
        (ran.out.lines().count(), ran.err.matches("over the limit of 8 MiB").count()),
        (1, 2),
        "{}",
        ran.err
    );
    ran.says("a section is over the limit of 32 MiB, and 10 bytes were passed over");
}
