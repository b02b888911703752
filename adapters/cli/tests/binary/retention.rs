use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW, TestDatabase};
use serde_json::json;

use crate::{ingest_sample, run, run_on, text};

kb_sol_testkit::on_both_backends!(
    archive_then_restore_gives_back_the_same_rows,
    purge_keeps_hashes_and_graphs_and_touches_only_extracted_rows,
    delete_removes_every_row_of_the_transactions,
    observations_and_quarantine_expire_by_their_own_age,
);

const OBSERVATIONS: &str = "kb_sol_obs_transaction_observations";

fn archive_then_restore_gives_back_the_same_rows(db: &TestDatabase) {
    ingest_sample(db);
    let (before, folder) = (db.content(), tempfile::tempdir().unwrap());
    let (path, nowhere) = (folder.path().join("old.jsonl.zst"), folder.path().join("no/such.zst"));
    let archive = ["prune", "--slots", "..1003", "--archive", text(&path)];
    assert!(run(db, &[&archive[..], &["--dry-run"]].concat()).exits(0).out.ends_with(": 8 archived.\n"));
    run(db, &["prune", "--slots", "..1003", "--archive", text(&nowhere)]).exits(2);
    assert!(!path.exists() && db.content() == before);

    assert_eq!(run(db, &archive).exits(0).out, "Pruning: 8 archived.\n");
    assert_eq!(db.count(&format!("{RAW} WHERE canonical_json IS NULL AND retention_state = 'archived'")), 8);
    run(db, &["prune", "--slots", "..1004", "--archive", text(&path)]).exits(2).says("the only copy");
    let replay = run(db, &["extract", "--force", "--json"]).exits(0).json();
    assert_eq!([&replay["unavailable"], &replay["archives"]], [&json!(8), &json!([path])]);
    run(db, &["verify"]).exits(0);

    assert_eq!(run(db, &["ingest", "--json", text(&path)]).exits(0).json()["duplicate"], 8);
    assert!(db.content() == before);
}

fn purge_keeps_hashes_and_graphs_and_touches_only_extracted_rows(db: &TestDatabase) {
    ingest_sample(db);
    run_on(
        db,
        &["ingest", "-"],
        &[Tx::full(1).json(), Tx::full(2).failing_at(9).with("/blockTime", 1).json()].concat(),
    )
    .exits(1);
    db.execute(&format!("UPDATE {RAW} SET block_time = 1 WHERE slot = 1001"));
    db.execute(&format!("UPDATE {RAW} SET block_time = 4000000000 WHERE slot > 1001"));
    let kept =
        || (db.dump(&CORE_TABLES, &[]), db.column(&format!("SELECT canonical_hash FROM {RAW} ORDER BY id")));
    let before = kept();
    run(db, &["prune", "--older-than", "1d"]).exits(2).says("--purge");
    run(db, &["prune", "--older-than", "6m", "--purge"]).exits(2).says("minutes or months");
    run(db, &["prune", "--purge"]).exits(2).says("--slots");
    assert_eq!(run(db, &["prune", "--older-than", "1d", "--purge"]).exits(0).out, "Pruning: 3 purged.\n");

    // Without a block time, a transaction is as old as its row.
    db.execute(&format!("UPDATE {RAW} SET created_at = '2020-01-01T00:00:00.000Z'"));
    assert_eq!(run(db, &["prune", "--older-than", "1d", "--purge"]).exits(0).out, "Pruning: 1 purged.\n");
    assert!(kept() == before);
}

fn delete_removes_every_row_of_the_transactions(db: &TestDatabase) {
    ingest_sample(db);
    let folder = tempfile::tempdir().unwrap();
    let (before, path) = (db.content(), folder.path().join("all.gz"));
    run_on(db, &["ingest", "-"], &[Tx::full(1).json(), Tx::full(1).with("/slot", 7).json()].concat())
        .exits(1);
    assert_eq!(run(db, &["prune", "--slots", "100", "--delete"]).exits(0).out, "Pruning: 1 deleted.\n");
    assert_eq!(
        run(db, &["prune", "--slots", "0..", "--archive", text(&path), "--delete"]).exits(0).out,
        "Pruning: 36 archived, 36 deleted.\n"
    );
    assert_eq!(db.dump(&[&[RAW, LEDGER, "kb_sol_ops_quarantine"][..], &CORE_TABLES].concat(), &[]), [""; 0]);
    assert_eq!(db.count(OBSERVATIONS), 36);
    run(db, &["ingest", text(&path)]).exits(0);
    assert!(db.content() == before);
}

fn observations_and_quarantine_expire_by_their_own_age(db: &TestDatabase) {
    run_on(db, &["ingest", "-"], &format!("{}\n{{}}", Tx::full(1).json())).exits(1);
    for table in [
        &format!("{OBSERVATIONS} SET created_at = '2020-01-01T00:00:00.000Z' WHERE status = 'new'"),
        "kb_sol_ops_quarantine SET created_at = '2020-01-01T00:00:00.000Z'",
    ] {
        db.execute(&format!("UPDATE {table}"));
    }
    let counts = || [RAW, OBSERVATIONS, "kb_sol_ops_quarantine"].map(|table| db.count(table));
    let dry = run(
        db,
        &["prune", "--delete-observations", "1w", "--delete-quarantine", "1w", "--dry-run", "--json"],
    )
    .exits(0)
    .json();
    assert_eq!(([&dry["observations"], &dry["quarantine"]], counts()), ([&json!(1); 2], [1, 2, 1]));
    run(db, &["prune", "--delete-observations", "1w"]).exits(0);
    assert_eq!(counts(), [1, 1, 1]);
    run(db, &["prune", "--delete-quarantine", "1w"]).exits(0);
    assert_eq!(counts(), [1, 1, 0]);
}
