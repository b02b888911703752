//! The short form of the ledger, and the tables under the views of keys and logs.

use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW, STEPS, STORED_CORE_TABLES, TestDatabase};
use kb_sol_testkit::market;

use crate::released::restore_first_schema;
use crate::{ingest_sample, run, run_on};

kb_sol_testkit::on_both_backends!(
    one_ledger_row_stands_for_the_steps_that_went_well,
    keys_and_logs_go_with_their_transaction,
    a_commit_counts_programs_as_a_recount_does,
    the_migration_keeps_every_key_and_log_and_a_users_view,
    the_migration_stops_at_what_it_would_take_from_a_user,
);

const IDS_AND_TIMES: [&str; 3] = ["id", "created_at", "updated_at"];

fn one_ledger_row_stands_for_the_steps_that_went_well(db: &TestDatabase) {
    run_on(db, &["ingest", "-"], &market::lines(0..12)).exits(0);
    let plain = || db.count(&format!("{LEDGER} WHERE error_code IS NULL"));
    let decoded = "kb_sol_decode_decoded_events WHERE event_index = 0";
    let steps = format!("{STEPS} WHERE stage = 'decode' AND error_code IS NULL");
    assert!(plain() == 12 && db.count(&steps) == db.count(decoded) && db.count(decoded) > 12);
    assert_eq!(db.count(&format!("{LEDGER} WHERE updated_at <> created_at")), 0);

    let before = db.dump(&[STEPS], &["attempt_count"]);
    let of_module = format!("{STEPS} WHERE processor_name = 'spl_token'");
    let requested =
        run(db, &["replay", "--stage", "decode", "--module", "spl_token", "--json"]).exits(0).json();
    assert!(
        requested["requested"] == db.count(&of_module)
            && plain() == 12 + db.count(&of_module)
            && plain() > 12
    );
    run(db, &["materialize"]).exits(0);
    assert_eq!((plain(), db.dump(&[STEPS], &["attempt_count"])), (12, before));
    assert_eq!(db.count(&format!("{of_module} AND attempt_count <> 2")), 0);
}

fn keys_and_logs_go_with_their_transaction(db: &TestDatabase) {
    ingest_sample(db);
    let counts = |tables: [&str; 6]| tables.map(|table| db.count(table));
    let before = counts(CORE_TABLES);
    db.execute(&format!("DELETE FROM {RAW} WHERE slot < 1010"));
    db.execute(&format!("DELETE FROM {} WHERE slot > 1012", CORE_TABLES[0]));
    let after = counts(STORED_CORE_TABLES);
    assert!(after == counts(CORE_TABLES) && [1, 4].iter().all(|n| (1..before[*n]).contains(&after[*n])));
    db.execute(&if db.is_postgres() {
        format!("TRUNCATE {RAW} CASCADE")
    } else {
        format!("DELETE FROM {RAW}")
    });
    assert_eq!(counts(STORED_CORE_TABLES), [0; 6]);
}

fn a_commit_counts_programs_as_a_recount_does(db: &TestDatabase) {
    // Slots are split between the two runs.
    for part in [0..20, 20..40] {
        run_on(db, &["ingest", "-"], &market::lines(part)).exits(0);
    }
    ingest_sample(db);
    let tables = ["slot", "instruction", "program"].map(|of| format!("kb_sol_obs_{of}_observations"));
    let counts = || db.dump(&tables.each_ref().map(String::as_str), &IDS_AND_TIMES);
    let counted = counts();
    tables.iter().for_each(|table| db.execute(&format!("DELETE FROM {table}")));
    db.execute(&format!("INSERT INTO kb_sol_ops_stale_slots (slot) SELECT DISTINCT slot FROM {RAW}"));
    run(db, &["decode"]).exits(0);
    assert!(counted.len() > 30);
    assert_eq!(counts(), counted);
}

fn the_migration_keeps_every_key_and_log_and_a_users_view(db: &TestDatabase) {
    restore_first_schema(db);
    db.execute(
        "CREATE VIEW mine AS SELECT kb_sol_core_logs.text, k.pubkey FROM kb_sol_core_logs
         JOIN kb_sol_core_account_keys k ON k.signature = kb_sol_core_logs.signature AND k.account_index = 0",
    );
    if db.is_postgres() {
        db.execute("GRANT SELECT ON kb_sol_core_logs TO PUBLIC");
    }
    let rows = || db.dump(&[CORE_TABLES[1], CORE_TABLES[4], "mine"], &IDS_AND_TIMES);
    let before = rows();
    run(db, &["migrate"]).exits(0);
    assert_eq!(rows(), before);
    if db.is_postgres() {
        assert_eq!(db.column("SELECT has_table_privilege('public', 'kb_sol_core_logs', 'SELECT')"), ["true"]);
    }

    db.execute("CREATE TABLE kept AS SELECT * FROM kb_sol_core_logs; DELETE FROM kb_sol_core_logs");
    assert_eq!(db.count("mine"), 0);
    db.execute("INSERT INTO kb_sol_core_logs SELECT * FROM kept");
    assert_eq!(rows(), before);
}

fn the_migration_stops_at_what_it_would_take_from_a_user(db: &TestDatabase) {
    restore_first_schema(db);
    let referring = |table: &str| {
        let make = format!(
            "CREATE TABLE mine (id BIGINT REFERENCES {table} (id) ON DELETE CASCADE);
             INSERT INTO mine SELECT id FROM {table}"
        );
        (make, "DROP TABLE mine".to_owned())
    };
    let mut cases = vec![referring(CORE_TABLES[1])];
    let others: &[_] = if db.is_postgres() {
        &[
            (
                "CREATE TRIGGER mine BEFORE UPDATE ON kb_sol_core_logs FOR EACH ROW
                 EXECUTE FUNCTION suppress_redundant_updates_trigger()",
                "DROP TRIGGER mine ON kb_sol_core_logs",
            ),
            (
                "ALTER TABLE kb_sol_core_logs ENABLE ROW LEVEL SECURITY",
                "ALTER TABLE kb_sol_core_logs DISABLE ROW LEVEL SECURITY",
            ),
            ("CREATE PUBLICATION mine FOR TABLE kb_sol_core_logs", "DROP PUBLICATION mine"),
        ]
    } else {
        cases.push(referring("kb_sol_obs_transaction_observations"));
        &[("CREATE TRIGGER mine AFTER INSERT ON kb_sol_core_logs BEGIN SELECT 1; END", "DROP TRIGGER mine")]
    };
    cases.extend(others.iter().map(|(make, drop)| (make.to_string(), drop.to_string())));
    for (make, drop) in cases {
        db.execute(&make);
        let refusal = run(db, &["migrate"]).exits(2).err;
        assert!(refusal.contains("migrate again") || refusal.contains("depend on"), "{refusal}");
        assert!(!make.contains("REFERENCES") || db.count("mine") > 0);
        db.execute(&drop);
    }
    run(db, &["migrate"]).exits(0);
}
