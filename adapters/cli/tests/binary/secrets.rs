//! Secrets that are given in the wrong place.

use ed25519_dalek::SigningKey;
use kb_sol_testkit::builder::{base58, key};
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::node::Node;

use crate::acquisition::ask;
use crate::{command, feed, run};

const KEY: &str = "0f3a9c1e-77b2-4d05-9e61-c2a8d4b7f013";

/// Every kind of place that an argument can be in, with `{}` for it.
const PLACES: [&str; 14] = [
    "{}",
    "status {}",
    "status --json={}",
    "ingest {}",
    "show {}",
    "bundle {}",
    "decode --idl {}",
    "fetch {}",
    "backfill --address {}",
    "backfill --slots={}",
    "follow --commitment {}",
    "stream --metrics {}",
    "trades --pool {}",
    "status --database {}",
];

#[test]
fn no_error_repeats_a_secret_wherever_it_is_given() {
    let (db, folder) = (TestDatabase::sqlite(), tempfile::tempdir().unwrap());
    run(&db, &["migrate"]).exits(0);
    let (cut_key, words) = (base58([7; 64])[..80].to_owned(), ["abandon"; 12].join(" "));
    let secrets = [
        (format!("https://rpc.invalid/?api-key={KEY}"), KEY),
        (format!("wss://rpc.invalid/v2/{KEY}/"), KEY),
        (format!("rpc.invalid/{KEY}"), KEY),
        ("me:hunter2@db.invalid:5432".into(), "hunter2"),
        ("host=db.invalid password=hunter2".into(), "hunter2"),
        (KEY.into(), KEY),
        (cut_key.clone(), &cut_key[..20]),
        (format!("{:?}", [77; 64]), "77, 77"),
        (words, "abandon abandon"),
    ];
    for (given, secret) in &secrets {
        for place in PLACES {
            let args: Vec<_> = place.split(' ').map(|word| word.replace("{}", given)).collect();
            let mut command = command(&db.url, &args.iter().map(String::as_str).collect::<Vec<_>>());
            command.current_dir(&folder);
            let ran = feed(command, "").exits(2).says("error");
            assert!(!ran.err.contains(secret) && !ran.out.contains(secret), "{args:?}: {}", ran.err);
        }
    }
    let output = format!("https://rpc.invalid/v2/{KEY}/out.jsonl");
    assert!(!run(&db, &["export", "--output", &output]).exits(2).says("rpc.invalid").err.contains(KEY));
    let mut command = command(&db.url, &["follow"]);
    command.env("KB_SOL_LOG", &secrets[0].0);
    assert!(!feed(command, "").exits(2).says("https://rpc.invalid/***").err.contains(KEY));
}

#[test]
fn a_secret_key_given_as_a_signature_is_neither_sent_nor_stored() {
    let keypair = SigningKey::from_bytes(&[9; 32]).to_keypair_bytes();
    let (db, node) = (TestDatabase::sqlite(), Node::serving(Vec::new()));
    for secret in [base58(keypair), const_hex::encode(keypair), format!("{keypair:?}")] {
        let ran = ask(&db, &node, &["fetch", &secret]).exits(2).says("an argument is a secret key");
        assert!(!ran.err.contains(&secret[..12]));
    }
    assert!(node.state().requests.is_empty() && db.try_rows("SELECT 1 FROM kb_sol_ops_settings").is_err());
}

#[test]
fn what_is_no_secret_is_still_quoted() {
    let db = TestDatabase::sqlite();
    run(&db, &["follow", "--commitment", "finalised"]).exits(2).says("'finalised'");
    run(&db, &["backfill", "--slots", &key(1)]).exits(2).says(&key(1));
    run(&db, &["status", "--a-flag-that-is-long-and-unknown"])
        .exits(2)
        .says("'--a-flag-that-is-long-and-unknown'");
    for path in ["Blocks/2026-12-01/361774000.json", "/no/such/folder.d/dump_361774000_361775000.jsonl.zst"] {
        run(&db, &["ingest", path]).exits(2).says(path);
    }
}
