//! What display amounts reveal, in JSON and in protobuf.

use kb_sol_testkit::builder::{TOKEN, TOKEN_2022};
use kb_sol_testkit::script::{Mint, Script};

use crate::{from_json, from_protobuf};

/// The multipliers of a transaction with these balances of one mint, each as its raw and its display amount.
fn revealed(program: &str, balances: &[(i128, &str)]) -> Vec<f64> {
    let (mint, script) =
        (Mint { name: "stock", decimals: 8, program }, Script::new("user").call("bot", "", &[]));
    let credit = |script: Script, (n, (amount, _)): (usize, &(i128, &str))| {
        script.credit(&n.to_string(), mint, *amount)
    };
    let mut tx = balances.iter().enumerate().fold(script, credit).finish(1);
    for (n, (_, shown)) in balances.iter().enumerate() {
        tx = tx.with(&format!("/meta/postTokenBalances/{n}/uiTokenAmount/uiAmountString"), *shown);
    }
    let multipliers = from_json(&tx.0).multipliers;
    assert_eq!(from_protobuf(&tx.0).multipliers, multipliers);
    multipliers.into_iter().map(|multiplier| multiplier.get()).collect()
}

#[test]
fn the_largest_scaled_balance_gives_the_shortest_number_that_explains_it() {
    assert_eq!(revealed(TOKEN_2022, &[(100_000_000, "10"), (900_000_000, "9")]), [10.0]);
    assert_eq!(
        revealed(TOKEN_2022, &[(123_457, "0.00123949"), (123_456_789_012, "1239.49381600")]),
        [1.00399]
    );
    assert_eq!(revealed(TOKEN_2022, &[(300_000_001, "1.5")]), [0.5]);
}

#[test]
fn rounding_dust_and_nonsense_reveal_nothing() {
    for shown in ["1.23456789", "1.23457", "", "NaN", "inf", "-3", "0", "1e999", "ten"] {
        assert_eq!(revealed(TOKEN_2022, &[(123_456_789, shown)]), [0.0; 0], "{shown}");
    }
    assert_eq!(revealed(TOKEN_2022, &[(3, "0.00000004"), (0, "5")]), [0.0; 0]);
    assert_eq!(revealed(TOKEN, &[(100_000_000, "10")]), [0.0; 0]);
}
