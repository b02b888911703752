use kb_sol_engine::IngestOptions;
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::{Tx, key};
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::script::Mint;
use kb_sol_testkit::swaps::Swap;
use kb_sol_testkit::{files_under, repository};
use serde_json::{Value, json};

use crate::decoders::catch_up;
use crate::{extract, open, put, sample};

kb_sol_testkit::on_both_backends!(
    calls_have_their_accounts_their_own_units_and_their_transactions_status,
    an_owner_change_debits_one_owner_and_credits_the_other,
    wrapped_sol_counts_once,
    on_the_sample_sol_and_rent_only_move_between_owners,
    every_recipe_in_the_manual_gives_rows,
);

const WRAPPED_SOL: &str = "So11111111111111111111111111111111111111112";

fn stored(db: &TestDatabase, tx: Tx) {
    let store = open(db);
    put(&store, &[tx]);
    assert_eq!(extract(&store).extracted, 1);
}

/// Each row as `owner component delta`, with the owner by its `key` number.
fn activity(db: &TestDatabase) -> Vec<String> {
    let rows = db.column("SELECT owner || ' ' || component || ' ' || delta FROM kb_sol_core_owner_activity ORDER BY component, delta");
    rows.iter()
        .map(|row| [1, 60, 61].iter().fold(row.clone(), |row, n| row.replace(&key(*n), &n.to_string())))
        .collect()
}

fn calls_have_their_accounts_their_own_units_and_their_transactions_status(db: &TestDatabase) {
    let tx = Tx::new(1).call(5).inner(6, Some(2)).inner(7, Some(3)).failing_at(0).logs(&[
        "5 invoke [1]",
        "6 invoke [2]",
        "7 invoke [3]",
        "7 consumed 5 of 100 compute units",
        "7 success",
        "6 consumed 30 of 100 compute units",
        "6 success",
        "5 consumed 100 of 100 compute units",
        "5 failed: no",
    ]);
    stored(db, tx.with("/transaction/message/instructions/0/accounts", json!([3, 0, 3])));
    let summary =
        "instruction_path || ' ' || outcome || ' ' || transaction_status || ' ' || own_compute_units";
    assert_eq!(
        db.column(&format!("SELECT {summary} FROM kb_sol_core_calls ORDER BY execution_index")),
        ["0 failed failed 70", "0.0 succeeded failed 25", "0.0.0 succeeded failed 5"]
    );
    let accounts = db.column("SELECT accounts FROM kb_sol_core_calls WHERE parent_path IS NULL");
    assert_eq!(serde_json::from_str::<Value>(&accounts[0]).unwrap(), json!([key(4), key(1), key(4)]));
}

fn an_owner_change_debits_one_owner_and_credits_the_other(db: &TestDatabase) {
    stored(db, Tx::new(1).token("pre", 1, 50, 60, 9).token("post", 1, 50, 61, 7));
    assert_eq!(activity(db), ["1 fee -5000", "60 token -9", "61 token 7"]);
}

fn wrapped_sol_counts_once(db: &TestDatabase) {
    // The payer opens an account for another owner, with 300 lamports wrapped and 40 as rent.
    let tx = Tx::new(1).token("post", 1, 50, 60, 300).with("/meta/postTokenBalances/0/mint", WRAPPED_SOL);
    stored(
        db,
        tx.with("/meta/preBalances/1", 0)
            .with("/meta/postBalances/1", 340)
            .with("/meta/postBalances/0", 994_660),
    );
    assert_eq!(activity(db), ["1 fee -5000", "60 rent 40", "1 sol -340", "60 token 300"]);
}

fn store_sample(db: &TestDatabase) {
    let store = open(db);
    let inputs = [sample(), read_json(r#"{"result": null}"#, &ReadOptions::default())].concat();
    kb_sol_engine::ingest(&store, &inputs, IngestOptions::default()).unwrap();
    assert_eq!(extract(&store).failures, []);
}

fn on_the_sample_sol_and_rent_only_move_between_owners(db: &TestDatabase) {
    store_sample(db);
    let lamports =
        format!("kb_sol_core_owner_activity WHERE component IN ('sol', 'rent') OR mint = '{WRAPPED_SOL}'");
    let sums = db.column(&format!("SELECT sum(delta) FROM {lamports} GROUP BY signature"));
    assert!(sums.len() > 10 && sums.iter().all(|sum| sum == "0"), "{sums:?}");
    assert_eq!(db.count("kb_sol_core_owner_activity WHERE component = 'fee'"), sample().len());
}

fn every_recipe_in_the_manual_gives_rows(db: &TestDatabase) {
    store_sample(db);
    let (store, coin) = (open(db), Mint::new("coin", 6));
    let swap =
        Swap { pool: "pool", trader: "alice", input: (Mint::new(WRAPPED_SOL, 9), 7), output: (coin, 5) };
    put(&store, &[swap.routed(1).with("/blockTime", 1_768_478_400)]);
    extract(&store);
    assert_eq!(catch_up(&store, &kb_sol_decoders::pipeline()).materialization.failures, []);

    // The lake's recipes are for DuckDB and Spark, and `scripts/lake-tests` runs them.
    let pages = files_under(&repository("docs"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "md") && !path.ends_with("lake.md"));
    let manual: String =
        pages.chain([repository("README.md")]).map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let other_backend = if db.is_postgres() { "-- SQLite" } else { "-- PostgreSQL" };
    let blocks = manual
        .split("```sql\n")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0.trim().trim_end_matches(';'));
    let recipes: Vec<_> = blocks.filter(|recipe| !recipe.starts_with(other_backend)).collect();
    assert!(recipes.len() >= 6);
    for recipe in recipes {
        assert!(!db.rows(recipe).is_empty(), "{recipe}");
    }
}
