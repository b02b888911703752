use kb_sol_testkit::builder::{Tx, base58, key, signature};
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::node::Node;
use serde_json::json;

use crate::acquisition::{ask, asking};
use crate::{finish, ingest_sample, press_ctrl_c, run, run_on, wait_until};

kb_sol_testkit::on_both_backends!(
    rent_that_another_paid_is_no_income,
    owners_come_from_the_instructions_and_the_rest_is_said_to_be_unknown,
    wallets_are_added_listed_and_removed,
    net_changes_are_exact_and_agree_with_the_view,
    a_backfill_covers_token_accounts_open_and_closed,
);

fn wallets_are_added_listed_and_removed(db: &TestDatabase) {
    let label = "Zoé's \u{1b}[31m%";
    run(db, &["wallet", "add", &key(1), "--label", label]).exits(0);
    run(db, &["wallet", "add", &key(1)]).exits(0);
    run(db, &["wallet", "add", &key(2), "--label", label]).exits(2).says("another wallet has that label");
    run(db, &["wallet", "add", &key(2)]).exits(0);
    let listed = run(db, &["wallet", "list", "--json"]).exits(0).json();
    assert_eq!(listed, json!([{"address": key(1), "label": label}, {"address": key(2), "label": null}]));
    assert!(!run(db, &["wallet", "list"]).out.contains('\u{1b}'));
    run(db, &["wallet", "remove", label]).exits(0);
    run(db, &["wallet", "remove", &key(1)]).exits(2).says("is not watched");
    assert_eq!(db.count("kb_sol_wallet_accounts"), 1);
}

#[test]
fn a_secret_key_is_neither_stored_nor_printed() {
    let db = TestDatabase::sqlite();
    run(&db, &["migrate"]).exits(0);
    for secret in [base58([7; 64]), format!("{:?}", [7; 64]), ["abandon"; 12].join(" ")] {
        let address = key(1);
        for args in [&["add", &secret][..], &["show", &secret], &["add", &address, "--label", &secret]] {
            let ran = run(&db, &[&["wallet"], args].concat()).exits(2);
            assert!(!ran.err.contains(&secret[..12]), "{}", ran.err);
        }
    }
    assert_eq!(db.count("kb_sol_wallet_accounts"), 0);
}

fn net_changes_are_exact_and_agree_with_the_view(db: &TestDatabase) {
    let gift = |n: u32| Tx::new(n).with("/slot", n).token("post", 1, 50, 60, u64::MAX).json();
    let passed_on = Tx::new(3).token("pre", 1, 50, 60, 5).token("post", 1, 50, 61, 5).json();
    run_on(db, &["ingest", "-"], &[gift(1), gift(2), passed_on].join("\n")).exits(0);
    let shown = run(db, &["wallet", "show", &key(60), "--limit", "1", "--json"]).exits(0).json();
    let net = (2 * u128::from(u64::MAX) - 5).to_string();
    assert_eq!(shown["net"], json!([{"mint": key(50), "decimals": 6, "delta": net}]));
    assert_eq!((&shown["transactions"], &shown["latest"][0]["signature"]), (&json!(3), &json!(signature(3))));
    let early = run(db, &["wallet", "show", &key(60), "--slots", "..1"]).exits(0).out;
    assert!(early.contains("+18446744073709.551615"), "{early}");

    let db = &db.another();
    ingest_sample(db);
    for owner in db.column("SELECT DISTINCT fee_payer FROM kb_sol_core_transactions") {
        let shown = run(db, &["wallet", "show", &owner, "--json"]).exits(0).json();
        let net = shown["net"].as_array().unwrap().iter().filter(|change| change["delta"] != "0");
        let net: Vec<_> = net.map(|change| change["delta"].as_str().unwrap()).collect();
        let sums = format!(
            "SELECT CAST(sum(delta) AS TEXT) FROM kb_sol_core_owner_activity WHERE owner = '{owner}' AND component <> 'rent'
             GROUP BY mint HAVING sum(delta) <> 0 ORDER BY mint NULLS FIRST"
        );
        assert_eq!(net, db.column(&sums));
        let rent = format!("kb_sol_core_owner_activity WHERE owner = '{owner}' AND component = 'rent'");
        assert_eq!(
            shown["rent"],
            db.column(&format!("SELECT CAST(coalesce(sum(delta), 0) AS TEXT) FROM {rent}"))[0]
        );
    }
}

/// The wallet is `key(60)`. Only the second transaction, which closes its account `key(70)`, has its key.
fn receipts() -> Node {
    let receipt = |n: u32, account: u8| {
        Tx::new(n)
            .with("/slot", 1000 * n)
            .key(1, &key(account))
            .token("pre", 1, 50, 60, 0)
            .token("post", 1, 50, 60, 9)
            .0
    };
    let closing =
        Tx::new(2).with("/slot", 2000).key(0, &key(60)).key(1, &key(70)).token("pre", 1, 50, 60, 9).0;
    Node::serving(vec![
        receipt(1, 70),
        closing,
        receipt(3, 71),
        Tx::full(4)
            .with("/slot", 4000)
            .with("/meta/preTokenBalances", json!([]))
            .with("/meta/postTokenBalances", json!([]))
            .0,
        receipt(5, 72),
    ])
}

fn a_backfill_covers_token_accounts_open_and_closed(db: &TestDatabase) {
    let node = receipts();
    ask(db, &node, &["backfill", "--wallets"]).exits(2).says("no wallet is watched");
    run(db, &["wallet", "add", &key(60), "--label", "mine"]).exits(0);
    ask(db, &node, &["backfill", "--address", &key(60)]).exits(0);
    let history = || run(db, &["wallet", "show", "mine", "--json"]).exits(0).json()["history"].take();
    assert_eq!(history()["gaps"], json!([{"first_slot": 0, "last_slot": 5000, "reason": "not_fetched"}]));
    ask(db, &node, &["backfill", "--wallet", "mine"]).exits(0);
    assert_eq!(history(), json!({"is_complete": true, "last_slot": 5000, "gaps": []}));
    assert_eq!(db.column(&format!("SELECT slot FROM {RAW} ORDER BY slot")), ["1000", "2000", "3000", "5000"]);
    assert_eq!((node.take_asked("getTransaction").len(), db.count("kb_sol_ops_work_queue")), (4, 0));
    ask(db, &node, &["backfill", "--wallets"]).exits(0);
    assert_eq!(node.take_asked("getTransaction").len(), 0);
}

#[test]
fn following_finds_a_token_account_that_is_opened_later() {
    let (db, node) = (TestDatabase::sqlite(), receipts());
    node.state().chain.tip = 3000;
    run(&db, &["wallet", "add", &key(60)]).exits(0);
    let child =
        asking(&db, &node, &["follow", "--wallets", "--from", "2500", "--interval", "20ms"]).spawn().unwrap();
    wait_until(|| db.count(RAW) == 1);
    node.state().chain.tip = 5000;
    wait_until(|| db.count(RAW) == 2);
    press_ctrl_c(&child);
    finish(child).exits(130);
    assert_eq!(db.column(&format!("SELECT slot FROM {RAW} ORDER BY slot")), ["3000", "5000"]);
}

fn rent_that_another_paid_is_no_income(db: &TestDatabase) {
    let opening = Tx::new(1)
        .token("post", 1, 50, 60, 3)
        .with("/meta/preBalances/1", 0)
        .with("/meta/postBalances/1", 40);
    run_on(db, &["ingest", "-"], &opening.with("/meta/postBalances/0", 994_960).json()).exits(0);
    let shown = run(db, &["wallet", "show", &key(60), "--json"]).exits(0).json();
    assert_eq!(
        json!([shown["net"], shown["rent"]]),
        json!([[{"mint": key(50), "decimals": 6, "delta": "3"}], "40"])
    );
    assert!(run(db, &["wallet", "show", &key(60)]).out.contains("+0.00000004  SOL of rent"));
}

fn owners_come_from_the_instructions_and_the_rest_is_said_to_be_unknown(db: &TestDatabase) {
    let balances = [("pre", 1, 9), ("pre", 2, 0), ("post", 1, 2), ("post", 2, 7)];
    let tx = balances
        .iter()
        .fold(Tx::new(1), |tx, &(side, account, amount)| tx.token(side, account, 50, 60, amount));
    let tx = tx.key(5, kb_sol_testkit::builder::TOKEN).call_with(5, &[3, 7, 0, 0, 0, 0, 0, 0, 0]);
    let json = tx.with("/transaction/message/instructions/0/accounts", json!([1, 2, 0])).json();
    run_on(db, &["ingest", "-"], &json.replace(&format!("\"owner\":\"{}\",", key(60)), "")).exits(0);
    let shown = run(db, &["wallet", "show", &key(1), "--json"]).exits(0).json();
    assert_eq!(json!([shown["net"][1]["delta"], shown["with_unknown_tokens"]]), json!(["-7", 1]));
    assert!(run(db, &["wallet", "show", &key(1)]).out.contains("Token changes are unknown in 1 transaction"));
    let sent = format!(
        "SELECT delta FROM kb_sol_core_owner_activity WHERE owner = '{}' AND component = 'token'",
        key(1)
    );
    assert_eq!(db.column(&sent), ["-7"]);
}
