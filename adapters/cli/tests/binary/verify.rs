use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW, TestDatabase};

use crate::{ingest_sample, run, run_on};

kb_sol_testkit::on_both_backends!(
    a_malformed_hash_is_one_finding_among_the_others,
    an_edited_or_deleted_row_in_any_core_table_is_named_and_repaired,
    raw_and_the_ledger_must_agree,
    a_damaged_or_forged_document_is_named_and_not_repaired,
);

/// A transaction that has rows in every core table.
fn victim(db: &TestDatabase) -> String {
    ingest_sample(db);
    assert_eq!(run(db, &["verify"]).exits(0).out, "Verification: 36 sound.\n");
    db.column("SELECT min(signature) FROM kb_sol_core_inner_instructions WHERE slot = 1014").remove(0)
}

fn assert_named_and_repaired(db: &TestDatabase, signature: &str, damage: &str, code: &str) {
    db.execute(damage);
    let report = run(db, &["verify", "--json", "--slots", "1014"]).exits(1).json();
    assert_eq!(report["problems"].as_array().unwrap().len(), 1, "{damage}");
    assert_eq!(
        [&report["problems"][0]["signature"], &report["problems"][0]["code"]],
        [signature, code],
        "{damage}"
    );
    assert!(
        run(db, &["verify", "--repair", "--slots", "1014"]).exits(0).out.contains("1 repaired"),
        "{damage}"
    );
}

fn an_edited_or_deleted_row_in_any_core_table_is_named_and_repaired(db: &TestDatabase) {
    let (signature, clean) = (victim(db), db.content());
    let edits: [&[&str]; 6] = [
        &[
            "fee = '1'",
            "error_kind = 'Custom'",
            "block_time = 1",
            "raw_transaction_id = 0",
            "processor_version = 0",
        ],
        &["is_write_demoted = true", "pubkey = 'no key'"],
        &["outcome = 'failed'", "slot = 1"],
        &["compute_units = 1", "parent_path = '9'"],
        &["text = 'edited'"],
        &["delta = '1'"],
    ];
    for (table, edits) in CORE_TABLES.into_iter().zip(edits) {
        let row = format!("WHERE id = (SELECT max(id) FROM {table} WHERE signature = '{signature}')");
        let updates = edits.iter().map(|edit| format!("UPDATE {table} SET {edit} {row}"));
        for damage in updates.chain([format!("DELETE FROM {table} {row}")]) {
            assert_named_and_repaired(db, &signature, &damage, "graph_mismatch");
        }
    }
    assert_eq!(db.content(), clean);
}

fn raw_and_the_ledger_must_agree(db: &TestDatabase) {
    let signature = victim(db);
    for damage in [
        format!("DELETE FROM {LEDGER}"),
        format!("UPDATE {LEDGER} SET status = 'failed'"),
        format!("UPDATE {LEDGER} SET input_hash = 'edited'"),
        format!("UPDATE {RAW} SET processing_state = 'failed'"),
    ] {
        assert_named_and_repaired(
            db,
            &signature,
            &format!("{damage} WHERE signature = '{signature}'"),
            "ledger_mismatch",
        );
    }
}

fn a_damaged_or_forged_document_is_named_and_not_repaired(db: &TestDatabase) {
    let signature = victim(db);
    let another = format!("SELECT canonical_json FROM {RAW} WHERE slot = 1001 LIMIT 1");
    db.execute(&format!("UPDATE {RAW} SET canonical_json = ({another}) WHERE signature = '{signature}'"));
    run_on(db, &["ingest", "-"], &Tx::full(1).json()).exits(0);

    let out = run(db, &["verify", "--repair"]).exits(1).out;
    let lines: Vec<_> = out.lines().collect();
    assert!(lines[0].ends_with("did not sign this message (bad_signature)"), "{out}");
    assert!(lines[1].starts_with(&signature) && lines[1].ends_with("(hash_mismatch)"), "{out}");
    assert_eq!(lines[2], "Verification: 35 sound, 2 off.");
}

fn a_malformed_hash_is_one_finding_among_the_others(db: &TestDatabase) {
    let signature = victim(db);
    db.execute(&format!(
        "UPDATE {RAW} SET canonical_hash = '{}' WHERE signature = '{signature}'",
        "z".repeat(64)
    ));
    let report = run(db, &["verify", "--json"]).exits(1).json();
    assert_eq!((&report["checked"], &report["off"]), (&36.into(), &1.into()));
    assert_eq!(report["problems"][0]["signature"], signature);
}
