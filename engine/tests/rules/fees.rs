use kb_sol_testkit::builder::{COMPUTE_BUDGET, ED25519, Tx};
use serde_json::{Value, json};

use crate::bundle;

fn bidding(price: u64, limit: Option<u32>) -> Tx {
    let tx = Tx::new(1).key(9, COMPUTE_BUDGET).call_with(9, &[&[3], &price.to_le_bytes()[..]].concat());
    limit.into_iter().fold(tx, |tx, limit| tx.call_with(9, &[&[2], &limit.to_le_bytes()[..]].concat()))
}

fn fees(tx: &Tx) -> (Option<u64>, Option<u64>, Option<u32>) {
    let summary = bundle(tx).transaction;
    (summary.priority_fee, summary.compute_unit_price, summary.compute_unit_limit)
}

#[test]
fn a_precompiles_signatures_are_part_of_the_base_fee() {
    let tx = bidding(1500, Some(1000)).key(8, ED25519).call_with(8, &[2, 0]).with("/meta/fee", 15_002);
    assert_eq!(fees(&tx), (Some(2), Some(1500), Some(1000)));
}

#[test]
fn with_the_default_limit_the_fee_paid_tells_the_priority_fee() {
    assert_eq!(fees(&bidding(1000, None).with("/meta/fee", 5203)), (Some(203), Some(1000), None));
}

#[test]
fn an_older_higher_base_fee_is_no_priority_fee() {
    assert_eq!(fees(&Tx::new(1).with("/meta/fee", 10_000)), (Some(0), None, None));
}

#[test]
fn without_meta_the_priority_fee_needs_both_price_and_limit() {
    assert_eq!(fees(&bidding(1500, Some(1000)).with("/meta", Value::Null)).0, Some(2));
    assert_eq!(fees(&bidding(1500, None).with("/meta", Value::Null)).0, None);
}

#[test]
fn v1_takes_its_config_and_ignores_compute_budget_instructions() {
    let config = json!({"priorityFee": 700, "computeUnitLimit": 200_000});
    let tx =
        bidding(9, Some(9)).with("/transaction/message/transactionConfig", config).with("/meta/fee", 5700);
    assert_eq!(fees(&tx), (Some(700), Some(3500), Some(200_000)));
}
