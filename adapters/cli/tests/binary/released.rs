//! Databases that earlier releases wrote still open, whole. Their files are never regenerated.

use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW, TestDatabase};
use kb_sol_testkit::repository;

use crate::run;

kb_sol_testkit::on_both_backends!(a_database_of_the_first_schema_opens_whole);

fn unpacked(name: &str) -> Vec<u8> {
    zstd::decode_all(std::fs::File::open(repository("adapters/cli/tests/released").join(name)).unwrap())
        .unwrap()
}

fn a_database_of_the_first_schema_opens_whole(db: &TestDatabase) {
    if db.is_postgres() {
        db.execute(&String::from_utf8(unpacked("schema-1.postgres.sql.zst")).unwrap());
    } else {
        std::fs::write(&db.url, unpacked("schema-1.sqlite.zst")).unwrap();
    }
    let tables =
        [&[RAW, LEDGER, "kb_sol_obs_transaction_observations", "kb_sol_ops_quarantine"][..], &CORE_TABLES]
            .concat();
    let counts = || tables.iter().map(|table| db.count(table)).collect::<Vec<_>>();
    let before = counts();
    assert!(before.iter().all(|count| *count > 0));

    run(db, &["migrate"]).exits(0);
    assert_eq!(counts(), before);
    assert_eq!(run(db, &["status", "--json"]).exits(0).json()["is_healthy"], true);
    assert_eq!(run(db, &["verify"]).exits(0).out, "Verification: 36 sound.\n");
    assert_eq!(run(db, &["export"]).exits(0).out.into_bytes(), unpacked("schema-1.export.jsonl.zst"));
    assert_eq!(run(db, &["extract", "--force"]).exits(0).out, "Extraction: 36 extracted.\n");
}
