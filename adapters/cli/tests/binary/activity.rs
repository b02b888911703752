use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::script::{Mint, Script, address};
use kb_sol_testkit::swaps::Swap;
use serde_json::{Value, json};

use crate::{run, run_on};

kb_sol_testkit::on_both_backends!(
    swaps_and_transfers_take_the_filters_of_trades,
    a_failed_swap_has_its_request_and_the_name_of_its_error,
    profit_is_printed_in_three_forms,
    a_replay_without_the_document_keeps_what_the_document_gave,
);

const SOL: Mint<'_> = Mint::new("So11111111111111111111111111111111111111112", 9);
const COIN: Mint<'_> = Mint::new("coin", 2);
const BUY: Swap<'_> =
    Swap { pool: "pool", trader: "alice", input: (SOL, 2_000_000_000), output: (COIN, 400) };
const SELL: Swap<'_> =
    Swap { pool: "other_pool", trader: "alice", input: (COIN, 400), output: (SOL, 3_000_000_000) };

fn store(db: &TestDatabase, txs: &[Tx]) {
    run_on(db, &["ingest", "-"], &Vec::from_iter(txs.iter().map(Tx::json)).join("\n")).exits(0);
}

/// These members of each row.
fn listed(db: &TestDatabase, args: &[&str], members: &str) -> Value {
    let out = run(db, &[args, &["--json"]].concat()).exits(0).out;
    let rows = out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    rows.map(|row| Value::from_iter(members.split(' ').map(|name| row[name].clone()))).collect()
}

fn swaps_and_transfers_take_the_filters_of_trades(db: &TestDatabase) {
    let gift = Script::new("bob").pay("bob", "alice", 7).finish(3).with("/slot", 3);
    store(db, &[BUY.routed(1).with("/slot", 1), SELL.direct(2).with("/slot", 2), gift]);
    let [alice, bob, coin, pool] = ["alice", "bob", "coin", "pool"].map(address);
    let slots = |args: &[&str]| listed(db, args, "slot");
    assert_eq!(slots(&["swaps", "--trader", &alice, "--mint", &coin]), json!([[1], [2]]));
    assert_eq!(slots(&["swaps", "--pool", &pool]), json!([[1]]));
    assert_eq!(slots(&["swaps", "--venue", "raydium_cpmm", "--side", "sell"]), json!([[2]]));
    assert_eq!(slots(&["swaps", "--pair", &format!("SOL/{coin}"), "--side", "sell"]), json!([[1]]));
    assert_eq!(slots(&["swaps", "--limit", "1"]), json!([[2]]));
    assert_eq!(slots(&["swaps", "--trader", &bob]), json!([]));

    let amounts = |args: &[&str]| listed(db, &[&["transfers"], args].concat(), "amount");
    assert_eq!(amounts(&["--trader", &bob]), json!([["7"]]));
    assert_eq!(amounts(&["--trader", &alice, "--mint", "SOL", "--slots", "3.."]), json!([["7"]]));
    assert_eq!(amounts(&["--mint", &coin]), json!([["400"], ["400"]]));
    assert_eq!(amounts(&["--pool", &pool]), json!([["2000000000"], ["400"]]));
    assert_eq!(run(db, &["swaps", "--csv"]).exits(0).out.lines().count(), 3);
    assert!(run(db, &["swaps"]).exits(0).out.contains("Jupiter v6"));
}

fn a_failed_swap_has_its_request_and_the_name_of_its_error(db: &TestDatabase) {
    let mut tx = BUY.routed(1).with("/meta/err", json!({"InstructionError": [0, {"Custom": 6001}]}));
    let last = tx.0["meta"]["logMessages"].as_array_mut().unwrap().last_mut().unwrap();
    *last = last.as_str().unwrap().replace("success", "failed: custom program error: 0x1771").into();
    store(db, &[tx]);
    let members = "surface trader input_mint amount_in error_name error_code fee";
    let expected = json!([[
        "jupiter_v6",
        address("alice"),
        SOL.name,
        "2000000000",
        "SlippageToleranceExceeded",
        6001,
        "5000"
    ]]);
    assert_eq!(listed(db, &["swaps", "--failed", "--mint", "SOL"], members), expected);
    assert_eq!([listed(db, &["swaps"], "slot"), listed(db, &["transfers"], "slot")], [json!([]), json!([])]);
    let shown = run(db, &["show", &kb_sol_testkit::builder::signature(1)]).exits(0).out;
    assert!(shown.contains("rolled back: SlippageToleranceExceeded"), "{shown}");
}

fn profit_is_printed_in_three_forms(db: &TestDatabase) {
    store(db, &[SELL.direct(2).with("/slot", 2), BUY.direct(1).with("/slot", 1)]);
    run(db, &["wallet", "add", &address("alice"), "--label", "alice"]).exits(0);
    let pnl = run(db, &["wallet", "pnl", "alice", "--json"]).exits(0).json();
    let token = &pnl["tokens"][0];
    assert_eq!(
        json!([token["sol"]["realized"], token["sol"]["fees"], token["held"]]),
        json!(["1000000000", "10000", "0"])
    );
    assert_eq!(token["usd"]["sold_at_unknown_profit"], "400");
    assert_eq!(pnl["history"]["gaps"], json!([{"first_slot": 0, "last_slot": 2, "reason": "not_fetched"}]));

    let table = run(db, &["wallet", "pnl", "alice"]).exits(0).out;
    assert!(
        ["+0.99999", "unknown", "The history is not complete"].iter().all(|text| table.contains(text)),
        "{table}"
    );
    assert!(table.contains("SOL/USDC pool"));
    run(db, &["swaps"]).exits(0).says("SOL/USDC pool");
    let csv = run(db, &["wallet", "pnl", "alice", "--csv"]).exits(0).out;
    let [names, cells] = [0, 1].map(|line| csv.lines().nth(line).unwrap().split(','));
    assert!(names.zip(cells).any(|cell| cell == ("sol_realized", "1")), "{csv}");
}

fn a_replay_without_the_document_keeps_what_the_document_gave(db: &TestDatabase) {
    // Core rows do not have the account in the middle, because its balance ends as it began.
    let passed = Script::new("alice").transfer(["from", "middle", "alice"], COIN, 5);
    store(db, &[passed.transfer(["middle", "to", "delegate"], COIN, 5).owned_by("middle", "bob").finish(1)]);
    let owners = || listed(db, &["transfers", "--limit", "1"], "source_owner");
    assert_eq!(owners(), json!([[address("bob")]]));
    run(db, &["prune", "--purge", "--slots", "0.."]).exits(0);
    run(db, &["replay", "--stage", "materialize", "--slots", "0.."]).exits(0);
    run(db, &["materialize"]).exits(0);
    assert_eq!(owners(), json!([[address("bob")]]));
}

#[test]
fn priced_fees_alone_are_no_dollar_loss() {
    let db = &TestDatabase::sqlite();
    let usdc = Mint::new("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", 6);
    let price =
        Swap { pool: "sol_pool", trader: "bob", input: (SOL, 1_000_000_000), output: (usdc, 140_000_000) };
    let at = |tx: Tx, slot: u64| tx.with("/slot", slot).with("/blockTime", 1_700_000_000 + slot);
    store(db, &[at(BUY.direct(1), 1), at(SELL.direct(2), 90_000), at(price.direct(3), 90_000)]);
    let table = run(db, &["wallet", "pnl", &address("alice")]).exits(0).out;
    let in_dollars =
        |total| table.lines().find(|line| line.starts_with(total)).unwrap().split(' ').next_back();
    assert_eq!(
        [in_dollars("fees and tips"), in_dollars("net")],
        [Some("-0.0007*"), Some("unknown")],
        "{table}"
    );
}
