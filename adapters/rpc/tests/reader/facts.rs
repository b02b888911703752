//! Block times and the other facts beside a document, and balances that were rounded.

use kb_sol_engine::BlockContext;
use kb_sol_testkit::builder::Tx;
use serde_json::{Value, json};

use crate::{codes, read, refusal, sighting};

/// 2025-07-29T00:07:23Z.
const TIME: i64 = 1_753_747_643;

/// The time that is read from a result, from a reply and from a block, which must agree.
fn block_time(name: &str, value: &Value) -> Option<i64> {
    let result = Tx::new(1).with(&format!("/{name}"), value.clone()).0;
    let block = json!({"slot": 100, "parentSlot": 99, name: value, "transactions": [Tx::new(1).0]});
    let times = [json!({"result": result}), result, block].map(|json| sighting(json).context.block_time);
    assert_eq!(times, [times[0]; 3], "{name}: {value}");
    times[0]
}

#[test]
fn a_block_time_is_read_in_any_unit_and_spelling() {
    for name in ["blockTime", "block_time", "BlockTime", "blocktime", "block_timestamp"] {
        assert_eq!(block_time(name, &json!(TIME)), Some(TIME), "{name}");
    }
    for value in [
        json!(TIME * 1000 + 999),
        json!(TIME * 1_000_000),
        json!(TIME * 1_000_000_000),
        json!((TIME * 1000).to_string()),
        json!(TIME as f64 + 0.5),
        json!(TIME as f64 * 1e3),
        json!({"timestamp": TIME.to_string()}),
        json!("2025-07-29T00:07:23.000Z"),
        json!("2025-07-29T02:07:23+02:00"),
        json!("2025-07-28 19:07:23-05"),
        json!("2025-07-28 19:07:23.000 -0500"),
        json!("2025-07-29 00:07:23 UTC"),
        json!("2025-07-29T00:07:23"),
        json!("Tue, 29 Jul 2025 00:07:23 GMT"),
    ] {
        assert_eq!(block_time("blockTime", &value), Some(TIME), "{value}");
    }
}

#[test]
fn a_bad_fact_costs_only_itself() {
    for value in [json!(0), json!("2025-07-29"), json!("07/08/2025 00:07"), json!("1969-01-01T00:00:00Z")] {
        assert_eq!(block_time("blockTime", &value), None, "{value}");
    }
    let expected = sighting(Tx::new(1).0).transaction;
    for bad in [json!(-5), json!("soon"), json!(""), json!(1e30), json!([]), json!({}), json!(true)] {
        assert_eq!(block_time("blockTime", &bad), None, "{bad}");
        let facts = ["/blockTime", "/transactionIndex", "/meta/costUnits"];
        let seen = sighting(facts.iter().fold(Tx::new(1), |tx, fact| tx.with(fact, bad.clone())).0);
        assert_eq!((&seen.transaction, seen.context), (&expected, BlockContext::default()), "{bad}");

        let line = seen.to_export_line().replace("\"cost_units\":null", &format!("\"cost_units\":{bad}"));
        assert_eq!(sighting(line).transaction, expected);
    }
}

/// A payer of `balance` sends `amount`, and `rent` is taken from a third account, which is left with `left`.
fn transfer(balance: u64, amount: u64, (rent, left): (u64, u64), save: fn(u64) -> u64) -> Tx {
    Tx::new(1)
        .with("/meta/preBalances/0", save(balance))
        .with("/meta/postBalances/0", save(balance - amount - 5000))
        .with("/meta/postBalances/1", 1_000_000 + amount)
        .with("/meta/preBalances/2", left + rent)
        .with("/meta/postBalances/2", left)
}

fn through_javascript(lamports: u64) -> u64 {
    (lamports as f64).to_string().parse().unwrap()
}

#[test]
fn lamports_that_javascript_rounded_are_refused() {
    for balance in [(1 << 53) + 1_000_000, 20_000_000_000_000_000, 499_999_999_123_456_789] {
        for amount in 0..300 {
            let tx =
                transfer(balance, amount, (0, 0), through_javascript).with("/meta/computeUnitsConsumed", 150);
            let spent = through_javascript(balance) - through_javascript(balance - amount - 5000);
            let expected = if spent == amount + 5000 { "ok" } else { "rounded_lamports" };
            assert_eq!(codes(&read(tx.json())), expected, "{balance}, {amount}");
        }
    }
    let refusal = refusal(transfer(20_000_000_000_000_000, 1, (0, 9), through_javascript).0);
    assert!(refusal.cause.contains("JavaScript") && refusal.signature.is_some(), "{refusal}");
}

#[test]
fn exact_balances_are_accepted_even_where_rent_keeps_them_from_adding_up() {
    for balance in [1_000_000_000, (1 << 53) + 1_000_000, 500_000_000_000_000_000] {
        for rent in [(0, 0), (2439, 500_000), (1, 0), (3, 0), (2439, 0)] {
            for amount in (0..50).chain([1_000_000]) {
                assert_eq!(
                    codes(&read(transfer(balance, amount, rent, |n| n).json())),
                    "ok",
                    "{balance}, {rent:?}"
                );
            }
        }
    }
}
