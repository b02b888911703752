use kb_sol_testkit::builder::{Tx, signature};
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::sample;

use crate::{command, feed, run, run_on};

kb_sol_testkit::on_both_backends!(calls_that_the_logs_do_not_have_are_flagged);

#[test]
fn the_tree_has_names_outcomes_units_logs_and_the_failing_call() {
    let out = run_on(&TestDatabase::sqlite(), &["show", "-"], &sample()[28].to_string()).exits(0).out;
    let calls = "\
Calls
├─ 0 Associated Token Account create ✓ 13,517 CU
│  │  accounts: account #1, mint #6, owner #8, payer #0, system_program #3, token_program #5
│  │  log: Create
│  ├─ 0.0 SPL Token get_account_data_size ✓ 183 CU returned pQAAAAAAAAA=
│  │     accounts: mint #6
│  │     trailing: BwA=
│  ├─ 0.1 System create_account ✓
│  │     accounts: new_account #1, source #0
│  │     args: lamports 2039280, owner #5, space 165
│  │  log: Initialize the associated token account
│  ├─ 0.2 SPL Token initialize_immutable_owner ✓ 38 CU
│  │     accounts: account #1
│  └─ 0.3 SPL Token initialize_account3 ✓ 235 CU
│        accounts: account #1, mint #6
│        args: owner #8
└─ 1 Re1ay11111111111111111111111111111111111111 ✗ failed
   └─ 1.0 SPL Token transfer_checked ✗ failed 193 CU ◀ the transaction failed here
         accounts: authority #0, destination #1, mint #6, source #2
         args: amount 1000000000000, decimals 6
         log: Error: insufficient funds
         failed: custom program error: 0x1
";
    assert!(out.contains(calls) && out.contains("-0.000005 SOL"), "{out}");
}

#[test]
fn a_stored_transaction_shows_as_its_file_does_whether_or_not_it_is_extracted() {
    let (db, json) = (TestDatabase::sqlite(), Tx::full(1).json());
    let from_file = run_on(&db, &["show", "-"], &json).exits(0).out;
    assert!(from_file.contains("0.00001 → 0.000007"), "{from_file}");
    run_on(&db, &["ingest", "--no-extract", "-"], &json).exits(0);
    assert_eq!(run(&db, &["show", &signature(1)]).exits(0).out, from_file);
    run(&db, &["extract"]).exits(0);
    assert_eq!(run(&db, &["show", &signature(1)]).exits(0).out, from_file);
    run(&db, &["show", &signature(2)]).exits(1).says("is not in the database");
}

#[test]
fn text_from_the_chain_cannot_drive_the_terminal() {
    let hostile = "Program log: \u{1b}]0;title\u{7}\r\n\u{9b}2J\u{202e}";
    let tx =
        Tx::full(1).logs(&["5 invoke [1]", hostile, "Log truncated", hostile]).with("/meta/err", hostile);
    let mut coloured = command("", &["show", "-"]);
    coloured.env("CLICOLOR_FORCE", "1").env_remove("NO_COLOR");
    let out = feed(coloured, &tx.json()).exits(0).out;
    assert!(out.contains("\u{1b}[31m") && out.contains(r"\u{1b}]0;title\u{7}\r\n\u{9b}2J\u{202e}"), "{out}");
    assert!(!out.contains(['\u{7}', '\r', '\u{9b}', '\u{202e}']) && !out.contains("\u{1b}]"), "{out:?}");
}

fn calls_that_the_logs_do_not_have_are_flagged(db: &TestDatabase) {
    let unlogged = Tx::full(2).logs(&["5 invoke [1]", "5 success"]);
    run_on(db, &["ingest", "-"], &[Tx::full(1).json(), unlogged.json()].join("\n")).exits(0);
    assert_eq!(
        db.column("SELECT signature FROM kb_sol_core_transactions WHERE NOT logs_match_calls"),
        [signature(2)]
    );
    let is_flagged = |n| run(db, &["show", &signature(n)]).exits(0).out.contains("logs_match_calls is false");
    assert_eq!([1, 2].map(is_flagged), [false, true]);
}
