//! A folder of transactions may hold secrets too.

use kb_sol_engine::Digest;
use kb_sol_testkit::builder::{Tx, base58};
use kb_sol_testkit::databases::{RAW, TestDatabase};
use serde_json::{Value, json};

use crate::{run, text};

kb_sol_testkit::on_both_backends!(only_transactions_are_copied_into_quarantine);

fn only_transactions_are_copied_into_quarantine(db: &TestDatabase) {
    let secret: Vec<u8> = (100..164).collect();
    let (keypair, line) = (json!(secret).to_string(), Tx::full(1).json());
    let secrets = [
        keypair.clone(),
        json!({"secretKey": base58(&secret)}).to_string(),
        json!({"slot": base58(&secret), "error": base58(&secret)}).to_string(),
        format!("{}\n{keypair}", &line[..200]),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (n, file) in secrets.iter().chain([&line, &Tx::full(2).with("/slot", Value::Null).json()]).enumerate()
    {
        std::fs::write(folder.path().join(format!("{n}.json")), file).unwrap();
    }
    let ran = run(db, &["ingest", text(folder.path())]).exits(1);

    assert_eq!(db.count(RAW), 1);
    assert_eq!(db.column("SELECT reason FROM kb_sol_ops_quarantine WHERE payload IS NOT NULL"), ["no_slot"]);
    assert_eq!(db.count("kb_sol_ops_quarantine WHERE payload IS NULL"), 5);
    let stored =
        db.column("SELECT message || ' ' || content_hash FROM kb_sol_ops_quarantine").concat() + &ran.err;
    let hashes = secrets.iter().map(|file| Digest::of(file).to_string());
    for trace in hashes.chain([base58(&secret)[..10].into(), "101,102".into()]) {
        assert!(!stored.contains(&trace), "{stored}");
    }
}
