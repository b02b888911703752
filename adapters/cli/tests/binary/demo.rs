//! `demo`.

use std::collections::HashMap;

use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::node::Node;
use kb_sol_testkit::{repository, sample, sample_text};
use serde_json::Value;

use crate::acquisition::ask;
use crate::{ingest_sample, run, run_on};

kb_sol_testkit::on_both_backends!(made_up_and_other_transactions_never_share_a_store);

/// One `getTransaction` result on each line.
pub(crate) fn history() -> String {
    let file = std::fs::File::open(repository("adapters/cli/assets/demo.jsonl.zst")).unwrap();
    String::from_utf8(zstd::decode_all(file).unwrap()).unwrap()
}

#[test]
fn all_that_it_suggests_has_something_to_show() {
    let db = &TestDatabase::sqlite();
    let demo = run(db, &["demo", "--json"]).exits(0).json();
    assert_eq!(demo["transactions"], db.count(RAW));
    let suggested = demo["next"].as_array().unwrap().iter().map(|command| command.as_str().unwrap());
    for command in suggested.filter(|command| *command != "serve").chain(["launches --graduations"]) {
        let ran = run(db, &Vec::from_iter(command.split(' ').chain(["--json"]))).exits(0);
        assert!(!ran.out.is_empty() && ran.err.is_empty(), "{command}: {ran:?}");
    }
    run(db, &["verify"]).exits(0);
    assert_eq!(db.count("kb_sol_mat_trade_values WHERE value_usd IS NULL"), 0);
    assert_eq!(db.count("kb_sol_mat_trade_events WHERE evidence <> 'both'"), 0);
    assert_eq!(db.count("kb_sol_mat_swap_events WHERE leg_count = 2"), 2);
    assert!(run(db, &["status"]).exits(0).out.contains("made these transactions up"));
}

#[test]
fn each_balance_goes_on_from_the_last() {
    let mut balances = HashMap::new();
    for line in history().lines() {
        let result: Value = serde_json::from_str(line).unwrap();
        let (keys, meta) =
            (result["transaction"]["message"]["accountKeys"].as_array().unwrap(), &result["meta"]);
        let held = |side: &str, index: usize| {
            let mut tokens = meta[format!("{side}TokenBalances")].as_array().unwrap().iter();
            let amount = tokens
                .find(|entry| entry["accountIndex"] == index)
                .map(|entry| entry["uiTokenAmount"].clone());
            [("lamports", Some(meta[format!("{side}Balances")][index].clone())), ("tokens", amount)]
        };
        for (index, key) in keys.iter().enumerate() {
            for ((unit, before), (_, after)) in held("pre", index).into_iter().zip(held("post", index)) {
                let last = after.and_then(|after| balances.insert((key.to_string(), unit), after));
                assert!(last.is_none() || last == before, "{key} in slot {}", result["slot"]);
            }
        }
        let sum = |side: &str| meta[side].as_array().unwrap().iter().flat_map(Value::as_u64).sum::<u64>();
        assert_eq!(meta["fee"], sum("preBalances") - sum("postBalances"));
    }
}

fn made_up_and_other_transactions_never_share_a_store(db: &TestDatabase) {
    let made_up = history().lines().next().unwrap().to_owned();
    ingest_sample(db);
    let before = db.content();
    run(db, &["demo"]).exits(2).says("has other data");
    run_on(db, &["ingest", "-"], &made_up).exits(2).says("has other data");
    assert_eq!(db.content(), before);
    run(db, &["prune", "--slots", "0..", "--delete"]).exits(0);
    run(db, &["demo"]).exits(2).says("has other data");

    let db = &db.another();
    run_on(db, &["ingest", "-"], &made_up).exits(0);
    let before = db.content();
    run_on(db, &["ingest", "-"], &sample_text()).exits(2).says("takes no others");
    run_on(db, &["ingest", "-"], &format!("{made_up}\n{}", sample_text())).exits(2).says("made-up");
    ask(db, &Node::serving(sample()), &["backfill", "--slots", "1001.."]).exits(2).says("takes no others");
    assert_eq!(db.content(), before);
}
