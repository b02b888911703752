use kb_sol_engine::ErrorCode;
use kb_sol_testkit::builder::{TOKEN, TOKEN_2022, Tx};
use serde_json::Value;

use crate::{assert_fails, bundle, or_dash};

/// Each token row as `kind mint owner>owner amount>amount delta`, with keys by their first byte.
fn token_rows(tx: &Tx) -> Vec<String> {
    let short = |key: Option<kb_sol_engine::Pubkey>| or_dash(key.map(|key| key.as_bytes()[0]));
    let rows = bundle(tx).balance_changes.into_iter().filter(|row| row.mint.is_some());
    rows.map(|row| {
        let (owners, amounts) =
            ([row.pre_owner, row.post_owner].map(short), [row.pre_amount, row.post_amount].map(or_dash));
        format!("{} {} {} {} {}", row.kind, short(row.mint), owners.join(">"), amounts.join(">"), row.delta)
    })
    .collect()
}

fn moving(pre: u64, post: u64) -> Tx {
    Tx::new(1).token("pre", 1, 50, 60, pre).token("post", 1, 50, 60, post)
}

#[test]
fn the_largest_amounts_are_exact() {
    assert_eq!(
        token_rows(&moving(0, u64::MAX)),
        ["spl_token 50 60>60 0>18446744073709551615 18446744073709551615"]
    );
    assert_eq!(
        token_rows(&moving(u64::MAX, 0)),
        ["spl_token 50 60>60 18446744073709551615>0 -18446744073709551615"]
    );
}

#[test]
fn an_unchanged_account_has_no_row() {
    assert!(token_rows(&moving(5, 5)).is_empty());
}

#[test]
fn an_account_on_one_side_has_a_row_even_when_empty() {
    let tx = Tx::new(1).token("pre", 2, 50, 60, 9).token("post", 1, 50, 61, 0);
    assert_eq!(token_rows(&tx), ["spl_token 50 ->61 ->0 0", "spl_token 50 60>- 9>- -9"]);
}

#[test]
fn an_owner_change_has_a_row_with_no_delta() {
    assert_eq!(
        token_rows(&Tx::new(1).token("pre", 1, 50, 60, 5).token("post", 1, 50, 61, 5)),
        ["spl_token 50 60>61 5>5 0"]
    );
}

#[test]
fn two_mints_at_one_index_are_never_subtracted() {
    let tx = Tx::new(1).token("pre", 1, 50, 60, 5).token("post", 1, 51, 60, 7);
    assert_eq!(token_rows(&tx), ["spl_token 50 60>- 5>- -5", "spl_token 51 ->60 ->7 7"]);
}

#[test]
fn a_null_list_on_either_side_gives_no_token_rows() {
    for side in ["/meta/preTokenBalances", "/meta/postTokenBalances"] {
        let tx = moving(1, 2).with(side, Value::Null);
        assert_eq!((token_rows(&tx).len(), bundle(&tx).balance_changes.len()), (0, 1));
    }
}

#[test]
fn an_omitted_program_is_the_only_token_program_among_the_keys() {
    let tx = Tx::new(1).token("post", 1, 50, 60, 1).with("/meta/postTokenBalances/0/programId", "");
    let kind = |tx: Tx| token_rows(&tx)[0].split(' ').next().unwrap().to_owned();
    assert_eq!(kind(tx.clone()), "unknown_token");
    assert_eq!(kind(tx.clone().key(8, TOKEN_2022)), "token_2022");
    assert_eq!(kind(tx.key(8, TOKEN_2022).key(9, TOKEN)), "unknown_token");
}

#[test]
fn lists_that_do_not_fit_the_keys_fail() {
    assert_fails(&Tx::new(1).push("/meta/postBalances", 1), ErrorCode::LengthMismatch, "meta.post_balances");
    let path = "meta.pre_token_balances[1].account_index";
    assert_fails(&moving(1, 2).token("pre", 10, 50, 60, 1), ErrorCode::IndexOutOfRange, path);
    assert_fails(&moving(1, 2).token("pre", 1, 51, 60, 1), ErrorCode::DuplicateIndex, path);
}
