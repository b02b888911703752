//! `decode`, `replay` and `programs`.

use std::io::Write;

use kb_sol_testkit::builder::{Tx, key, signature};
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::script::anchor;
use kb_sol_testkit::{sample, sample_path};
use serde_json::{Value, json};

use crate::{command, finish, ingest_sample, run, run_on, text, wait_until};

kb_sol_testkit::on_both_backends!(
    decoding_as_it_goes_gives_the_rows_of_decoding_afterwards,
    a_replay_is_counted_requested_and_done,
    the_database_keeps_an_idl_and_a_changed_one_decodes_again,
    a_running_command_takes_up_a_new_idl,
    a_limit_on_failures_is_not_spent_on_other_work,
);

const EVENTS: &str = "kb_sol_decode_decoded_events";

fn decoding_as_it_goes_gives_the_rows_of_decoding_afterwards(db: &TestDatabase) {
    crate::extract_sample(db);
    run(db, &["programs"]).exits(0).says("there is pending work");
    let counts = run(db, &["decode", "--json"]).exits(0).json()["decode"].clone();
    assert_eq!((&counts["transactions"], &counts["unknown"]), (&json!(sample().len()), &json!(0)));
    assert_eq!(counts["events"], db.count(EVENTS));
    assert_eq!(run(db, &["decode"]).exits(0).out, "Decoding: nothing to do.\n");

    let undecoded = run(db, &["programs", "--undecoded", "--json"]).exits(0).json();
    let count = |program: &Value| program["instruction_count"].as_u64().unwrap();
    assert_eq!(undecoded[0]["program_id"], "Re1ay11111111111111111111111111111111111111");
    assert_eq!(counts["without_decoder"], undecoded.as_array().unwrap().iter().map(count).sum::<u64>());
    assert!(run(db, &["programs"]).exits(0).out.contains("transfer_checked"));

    let at_once = db.another();
    let ran = run(&at_once, &["ingest", "--through", "decode", "--json", text(&sample_path())]).exits(0);
    assert_eq!(ran.json()["decode"], counts);
    let rows = |db: &TestDatabase| {
        db.dump(&[EVENTS, "kb_sol_obs_instruction_observations"], &["id", "created_at", "updated_at"])
    };
    assert_eq!(rows(&at_once), rows(db));
}

fn a_replay_is_counted_requested_and_done(db: &TestDatabase) {
    ingest_sample(db);
    run(db, &["decode"]).exits(0);
    let transfers = db.count(&format!("{EVENTS} WHERE surface = 'spl_token' AND name = 'transfer_checked'"));
    let replay = ["replay", "--json", "--stage", "decode", "--surface", "spl_token", "--discriminator", "0c"];
    let decoded = |flags: &[&str]| {
        run(db, &[&["decode", "--json"], flags].concat()).exits(0).json()["decode"]["succeeded"].clone()
    };
    assert!(transfers > 0);
    run(db, &["replay", "--stage", "decode", "--surface", "spl-token"]).exits(2).says(", spl_token, ");
    assert_eq!(run(db, &[&replay[..], &["--dry-run"]].concat()).exits(0).json()["requested"], transfers);
    assert_eq!(decoded(&[]), 0);
    run(db, &replay).exits(0).says("`kb-sol decode` does the work");
    assert_eq!(decoded(&[]), transfers);
    assert_eq!(decoded(&["--force"]), db.count(EVENTS));
    run(db, &["replay", "--stage", "extract", "--slots", "1001"]).exits(0);
    assert_ne!(run(db, &["extract", "--json"]).exits(0).json()["extracted"], 0);
}

/// A legacy IDL, which names no program.
fn idl(argument: &str) -> String {
    let greet = json!({"name": "greet", "accounts": [], "args": [{"name": "times", "type": argument}]});
    json!({"version": "0.1.0", "name": "greeter", "instructions": [greet]}).to_string()
}

fn greeting() -> String {
    Tx::new(1).call_with(5, &anchor("global:greet", &[&[7]])).json()
}

fn the_database_keeps_an_idl_and_a_changed_one_decodes_again(db: &TestDatabase) {
    let (folder, program) = (tempfile::tempdir().unwrap(), key(6));
    let file = folder.path().join("greeter.json");
    std::fs::write(&file, idl("bool")).unwrap();
    run(db, &["decode", "--idl", text(&file)]).exits(1).says("--idl-program");
    let with_idl = ["decode", "--idl", text(&file), "--idl-program", &program];
    run(db, &with_idl).exits(0);
    run_on(db, &["ingest", "--through", "decode", "-"], &greeting()).exits(1).says("malformed_data");
    run(db, &["decode"]).exits(0).says("--state failed");
    run(db, &["decode", "--state", "failed"]).exits(1);
    assert!(run(db, &["status"]).out.contains("decode: 1 malformed_data"));

    std::fs::write(&file, idl("u8")).unwrap();
    assert_eq!(run(db, &with_idl).exits(0).out, "Decoding: 1 transaction, 1 instruction decoded, 1 event.\n");
    let shown = run(db, &["show", &signature(1)]).exits(0).out;
    assert!(shown.contains(" greet ✓") && shown.contains("args: times 7"), "{shown}");

    run(db, &["decode", "--forget", "system"]).exits(2).says("built in");
    run(db, &["decode", "--forget", &format!("idl:{program}")]).exits(0);
    run(db, &["decode"]).exits(0);
    assert_eq!((db.count(EVENTS), db.count("kb_sol_decode_idls")), (0, 0));
}

fn add_idl(db: &TestDatabase, argument: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, idl(argument)).unwrap();
    run(db, &["decode", "--idl", text(file.path()), "--idl-program", &key(6)]).exits(0);
}

fn a_running_command_takes_up_a_new_idl(db: &TestDatabase) {
    run(db, &["migrate"]).exits(0);
    let mut child = command(&db.url, &["ingest", "--through", "decode", "-"]).spawn().unwrap();
    wait_until(|| db.count("kb_sol_ops_processors") > 0);
    add_idl(db, "u8");
    writeln!(child.stdin.take().unwrap(), "{}", greeting()).unwrap();
    finish(child).exits(0);
    assert_eq!(db.count(&format!("{EVENTS} WHERE name = 'greet'")), 1);
}

fn a_limit_on_failures_is_not_spent_on_other_work(db: &TestDatabase) {
    add_idl(db, "bool");
    run_on(db, &["ingest", "--through", "decode", "-"], &greeting()).exits(1);
    run_on(db, &["ingest", "-"], &Tx::new(2).with("/slot", 1).json()).exits(0);
    run(db, &["decode", "--state", "failed", "--limit", "1"]).exits(1).says("malformed_data");
}

#[test]
fn a_folder_of_idls_is_read_however_its_files_were_saved() {
    let (db, folder) = (TestDatabase::sqlite(), tempfile::tempdir().unwrap());
    let save = |name: String, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    let with_mark = format!("\u{feff}{}\r\n", idl("u8"));
    save(
        format!("{}.json", key(6)),
        &with_mark.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    save(format!("{}.json", key(7)), with_mark.as_bytes());
    save("broken.json".into(), b"{");
    let shown = run_on(&db, &["show", "--json", "--idl", text(folder.path()), "-"], &greeting());
    assert_eq!(shown.json()["events"][0]["payload"]["args"], json!({"times": 7}));
    run(&db, &["decode", "--idl", text(folder.path())]).exits(1).says("broken.json");
    assert_eq!(db.count("kb_sol_decode_idls"), 2);
}

#[test]
fn an_idl_that_is_used_for_another_program_says_so() {
    let (db, file) = (TestDatabase::sqlite(), tempfile::NamedTempFile::new().unwrap());
    let mut declared: Value = serde_json::from_str(&idl("u8")).unwrap();
    declared["metadata"] = json!({"address": key(9)});
    std::fs::write(&file, declared.to_string()).unwrap();
    let decode = |program: u8| {
        run(&db, &["decode", "--idl", text(file.path()), "--idl-program", &key(program)]).exits(0)
    };
    decode(6).says(&format!("the IDL is of {}, and is used for {}", key(9), key(6)));
    assert!(!decode(9).err.contains("the IDL is of"));
}

#[test]
fn an_instruction_that_is_known_only_by_name_is_not_counted_as_decoded() {
    let (db, pump) = (TestDatabase::sqlite(), "6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P");
    let extension = Tx::new(1).key(5, pump).call_with(5, &anchor("global:extend_account", &[]));
    run_on(&db, &["ingest", "-"], &extension.json()).exits(0);
    let counts = &run(&db, &["programs", "--json"]).exits(0).json()[0]["discriminators"][0];
    assert_eq!(
        json!([counts["name"], counts["instruction_count"], counts["decoded_count"]]),
        json!(["extend_account", 1, 0])
    );
}
