//! Owners of token accounts, where an old source names none.

use kb_sol_testkit::builder::{TOKEN, Tx, key};
use serde_json::{Value, json};

/// The account at index 1 loses tokens, with these calls of the token program.
fn unowned(calls: &[(&[u8], &[u8])]) -> Tx {
    let tx = Tx::new(1).key(5, TOKEN).token("pre", 1, 50, 60, 9).token("post", 1, 50, 60, 2);
    let tx = ["pre", "post"]
        .iter()
        .fold(tx, |tx, side| tx.with(&format!("/meta/{side}TokenBalances/0/owner"), Value::Null));
    calls.iter().enumerate().fold(tx, |tx, (position, (data, accounts))| {
        tx.call_with(5, data)
            .with(&format!("/transaction/message/instructions/{position}/accounts"), json!(accounts))
    })
}

fn owner(tx: &Tx) -> Option<String> {
    let bundle = crate::canonical(&tx.0).extract().unwrap();
    let change = bundle.balance_changes.iter().find(|change| change.mint.is_some()).unwrap();
    assert_eq!((change.pre_owner, change.post_owner), (None, None));
    change.inferred_owner.map(|owner| owner.to_string())
}

const TRANSFER: &[u8] = &[3, 7, 0, 0, 0, 0, 0, 0, 0];
const APPROVE: &[u8] = &[4, 7, 0, 0, 0, 0, 0, 0, 0];

#[test]
fn the_one_who_spends_is_the_owner_unless_the_transaction_shows_a_delegate() {
    assert_eq!(owner(&unowned(&[(TRANSFER, &[1, 2, 0])])), Some(key(1)));
    assert_eq!(owner(&unowned(&[(APPROVE, &[1, 3, 0]), (TRANSFER, &[1, 2, 3])])), Some(key(1)));
}

#[test]
fn an_owner_that_the_instructions_do_not_settle_stays_unknown() {
    let gives_away = [&[6, 2, 1][..], &[9; 32]].concat();
    let cases: [&[(&[u8], &[u8])]; 3] = [
        &[(TRANSFER, &[2, 1, 0])],
        &[(TRANSFER, &[1, 2, 0]), (TRANSFER, &[1, 2, 3])],
        &[(TRANSFER, &[1, 2, 0]), (&gives_away, &[1, 0])],
    ];
    assert_eq!(cases.map(|calls| owner(&unowned(calls))), [None, None, None]);
}

#[test]
fn token_changes_are_unknown_if_a_token_program_ran_and_no_balances_were_recorded() {
    let is_known = |tx: Tx| {
        let tx = tx.with("/meta/preTokenBalances", Value::Null).with("/meta/postTokenBalances", Value::Null);
        crate::canonical(&tx.0).extract().unwrap().transaction.token_changes_known
    };
    assert_eq!(
        [is_known(Tx::new(1).call(5)), is_known(Tx::new(1).key(5, TOKEN).call(5))],
        [Some(true), Some(false)]
    );
}
