use std::fs;

use kb_sol_engine::Digest;
use kb_sol_testkit::builder::{TOKEN_2022, Tx, key};
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::{sample_path, sample_text};
use serde_json::{Value, json};

use crate::{command, feed, ingest_sample, run, run_on, text};

kb_sol_testkit::on_both_backends!(
    ingest_then_extract_then_status,
    bad_input_exits_1_and_the_good_input_is_stored,
    an_export_restores_everything,
);

fn ingest_then_extract_then_status(db: &TestDatabase) {
    assert_eq!(run(db, &["ingest", "--no-extract", text(&sample_path())]).exits(0).out, "Input: 36 new.\n");
    assert_eq!(run(db, &["extract", "--limit", "4"]).exits(0).out, "Extraction: 4 extracted.\n");
    assert_eq!(
        run(db, &["extract", "--slots", "..1002"]).exits(0).out,
        "Extraction: 1 extracted, 4 already current.\n"
    );
    let status = run(db, &["status", "--json"]).exits(0).json();
    assert_eq!(status["processing_states"], json!({"core_extracted": 5, "pending": 31}));
    assert_eq!(
        [&status["first_slot"], &status["last_slot"], &status["is_healthy"]],
        [&json!(1001), &json!(1016), &json!(true)]
    );

    let again = run(db, &["ingest", "--json", text(&sample_path())]).exits(0).json();
    assert_eq!([&again["duplicate"], &again["extraction"]["extracted"]], [36, 31]);
    assert_eq!(run(db, &["extract"]).exits(0).out, "Extraction: nothing to do.\n");
    assert_eq!(run(db, &["extract", "--force", "--jobs", "3", "--json"]).exits(0).json()["extracted"], 36);
}

fn bad_input_exits_1_and_the_good_input_is_stored(db: &TestDatabase) {
    let lines = [
        Tx::full(1).json(),
        "{\"cut".into(),
        Tx::full(2).failing_at(9).json(),
        Tx::full(1).with("/slot", 5).json(),
    ];
    let ran = run_on(db, &["ingest", "-"], &lines.join("\n")).exits(1);
    assert!(
        ran.out.starts_with("Input: 2 new, 1 in conflict, 1 rejected.\nExtraction: 1 extracted, 1 failed.\n")
    );
    ran.says("stdin:2:1: a line ends inside a string; ")
        .says("meta.error: it blames instruction 9")
        .says("--replace");

    let status = run(db, &["status", "--json"]).exits(0).json();
    assert_eq!(status["failures"], json!({"index_out_of_range": 1}));
    assert_eq!(status["quarantine"], json!({"conflict": 1, "invalid_json": 1}));
    run(db, &["extract", "--state", "failed"]).exits(1);
}

fn an_export_restores_everything(db: &TestDatabase) {
    ingest_sample(db);
    run_on(db, &["ingest", "-"], &Tx::full(1).logs(&["nul \0"]).with("/meta/costUnits", 7).json()).exits(0);
    db.execute(&format!("UPDATE {RAW} SET commitment = 'finalized' WHERE slot < 1005"));
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.jsonl", "a.jsonl.gz", "a.zst"] {
        let (path, restored) = (folder.path().join(name), db.another());
        assert_eq!(run(db, &["export", "--output", text(&path)]).exits(0).out, "Export: 37 written.\n");
        run(db, &["export", "--output", text(&path)]).exits(2).says("cannot create");
        run(&restored, &["ingest", text(&path)]).exits(0);
        assert_eq!(restored.content(), db.content());
    }
    assert_eq!(run(db, &["export"]).exits(0).out, fs::read_to_string(folder.path().join("a.jsonl")).unwrap());
}

#[test]
fn ingest_keeps_only_what_its_filters_name() {
    let vote = Tx::new(1).key(5, "Vote111111111111111111111111111111111111111").call(5);
    let calls_inside = Tx::new(2).key(6, TOKEN_2022).call(5).inner(6, Some(2));
    let only_names = Tx::new(3).key(6, TOKEN_2022).key(2, &key(77)).call(5);
    let input = [vote, calls_inside, only_names].map(|tx| tx.json()).join("\n");
    let cases: [(&[&str], u64); 5] = [
        (&[], 3),
        (&["--no-votes"], 2),
        (&["--program", TOKEN_2022], 1),
        (&["--account", TOKEN_2022], 2),
        (&["--program", TOKEN_2022, "--account", &key(77)], 0),
    ];
    for (filters, kept) in cases {
        let counts = run_on(&TestDatabase::sqlite(), &[&["ingest", "--json", "-"], filters].concat(), &input)
            .exits(0)
            .json();
        assert_eq!([&counts["new"], &counts["filtered"]], [kept, 3 - kept], "{filters:?}");
    }
}

#[test]
fn a_folder_gives_its_json_files_at_any_depth() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("é t é")).unwrap();
    for (n, name) in (1..).zip(["a.json", "é t é/b.JSONL", "notes.txt", "._a.json"]) {
        fs::write(folder.path().join(name), Tx::new(n).json()).unwrap();
    }
    let ran = run(&TestDatabase::sqlite(), &["ingest", "--json", text(folder.path())])
        .exits(0)
        .says("leaving out 1");
    assert_eq!(ran.json()["new"], 2);
}

#[test]
fn canonical_and_bundle_need_no_database() {
    let db = TestDatabase::sqlite();
    let [documents, bundles] =
        ["canonical", "bundle"].map(|name| run_on(&db, &[name, "-"], &sample_text()).exits(0).out);
    assert_eq!(bundles.lines().count(), 36);
    for (document, bundle) in documents.lines().zip(bundles.lines()) {
        assert_eq!(
            serde_json::from_str::<Value>(bundle).unwrap()["input_hash"],
            Digest::of(document).to_string()
        );
    }
    assert_eq!(run_on(&db, &["canonical", "-"], &documents).exits(0).out, documents);
    run_on(&db, &["bundle", "-"], &Tx::new(1).call(99).json()).exits(1).says("index_out_of_range");
    assert!(!fs::exists(&db.url).unwrap());
}

#[test]
fn a_command_that_cannot_run_exits_2_and_leaves_no_file() {
    let db = TestDatabase::sqlite();
    run(&db, &["status"]).exits(2).says("there is no database at");
    run(&db, &["ingest", "missing.json"]).exits(2).says("cannot read missing.json");
    run(&db, &["extract", "--slots", "9..1"]).exits(2).says("holds no slot");
    assert!(!fs::exists(&db.url).unwrap());

    fs::write(&db.url, sample_text()).unwrap();
    run(&db, &["migrate"]).exits(2).says("not a database");
    assert_eq!(fs::read_to_string(&db.url).unwrap(), sample_text());
}

#[test]
fn migrate_says_what_it_applied_and_status_says_what_is_wrong() {
    let db = TestDatabase::sqlite();
    assert!(run(&db, &["migrate"]).exits(0).out.starts_with("Applied 0000kbsol0001"));
    assert_eq!(run(&db, &["migrate"]).exits(0).out, "The schema is up to date.\n");
    db.execute("DROP VIEW kb_sol_core_calls");
    assert!(run(&db, &["status"]).exits(1).out.contains("has lost objects: kb_sol_core_calls"));
}

#[test]
fn help_does_not_show_the_database_url_and_completions_know_the_commands() {
    assert!(!feed(command("postgres://me:hunter2@/db", &["--help"]), "").exits(0).out.contains("hunter2"));
    assert!(feed(command("", &["completions", "bash"]), "").exits(0).out.contains("--no-extract"));
}

#[test]
fn an_interrupted_export_leaves_no_file() {
    let (db, folder) = (TestDatabase::postgres(), tempfile::tempdir().unwrap());
    ingest_sample(&db);
    let (lock, waiting) = db.holding(&format!("LOCK TABLE {RAW}"));
    let mut child =
        command(&db.url, &["export", "--output", text(&folder.path().join("a.jsonl"))]).spawn().unwrap();
    kb_sol_testkit::wait_until(|| db.count(&waiting) == 1);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    crate::press_ctrl_c(&child);
    // It says so once it has seen the signal.
    std::io::Read::read_exact(child.stderr.as_mut().unwrap(), &mut [0]).unwrap();
    drop(lock);
    crate::finish(child).exits(130);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
