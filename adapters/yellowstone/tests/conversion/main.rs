//! Protobuf gives the document that JSON-RPC gives.

mod broken;
mod corpus;
mod errors;
mod multipliers;

use kb_sol_engine::{Commitment, Sighting, Version};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::execution::{any_execution, encoded};
use kb_sol_testkit::{helius_notification, protobuf, sample, seeded};
use kb_sol_yellowstone::{read_block, read_transaction, read_update};
use proptest::prelude::*;
use serde_json::{Value, json};
use yellowstone_grpc_proto::prelude::subscribe_update::UpdateOneof;
use yellowstone_grpc_proto::prelude::*;
use yellowstone_grpc_proto::prost::Message;

const CONFIRMED: Commitment = Commitment::Confirmed;

fn from_json(json: &Value) -> Sighting {
    read_json(&json.to_string(), &ReadOptions::default()).remove(0).unwrap()
}

fn from_protobuf(result: &Value) -> Sighting {
    read_update(&protobuf::transaction_update(result), CONFIRMED).remove(0).unwrap()
}

/// `result` is a `getTransaction` result, and `in_base64` the same as Helius is asked to encode it.
fn assert_one_document(result: &Value, in_base64: &Value) {
    let expected = from_json(result);
    for sighting in [from_json(&helius_notification(in_base64)), from_protobuf(result)] {
        assert_eq!(sighting.transaction.to_json(), expected.transaction.to_json());
        assert_eq!(sighting.context.cost_units, expected.context.cost_units);
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_reply_a_notification_and_protobuf_give_the_same_bytes(execution in any_execution(), mask: u16) {
        // Protobuf cannot withhold token lists or loaded addresses.
        let result = execution.withholding(mask & !(1 << 6 | 1 << 7 | 1 << 9));
        assert_one_document(&result, &encoded(&result, "base64"));
    }
}

#[test]
fn the_sample_gives_the_same_bytes_and_positions() {
    for result in sample() {
        assert_one_document(&result, &result);
        assert_eq!(json!(from_protobuf(&result).context.transaction_index), result["transactionIndex"]);
    }
}

#[test]
fn return_data_and_cost_units_are_kept() {
    let returned = json!({"programId": kb_sol_testkit::builder::key(6), "data": ["AQI=", "base64"]});
    let result = Tx::full(1).with("/meta/returnData", returned).with("/meta/costUnits", 1234).0;
    assert_one_document(&result, &encoded(&result, "base64"));
    assert!(from_protobuf(&result).transaction.to_json().contains("AQI="));
}

#[test]
fn an_empty_config_makes_a_message_v1() {
    let result = Tx::full(1).with("/version", 1).with("/transaction/message/transactionConfig", json!({})).0;
    assert_eq!(from_protobuf(&result).transaction.document().message.version, Version::V1);
}

#[test]
fn token_lists_that_were_not_recorded_agree_with_the_reply() {
    let result = Tx::new(1).with("/meta/preTokenBalances", Value::Null).0;
    let streamed = from_protobuf(&result).transaction;
    assert_eq!(from_json(&result).transaction.merge(&streamed), Some(streamed));
}

#[test]
fn every_message_that_holds_a_transaction_gives_it_with_its_place() {
    let result = Tx::full(1).with("/transactionIndex", 1).0;
    let (update, block_time) = (protobuf::transaction(&result), Some(UnixTimestamp { timestamp: 77 }));
    let entry = update.transaction.clone().unwrap();
    let stored = ConfirmedTransaction { transaction: entry.transaction.clone(), meta: entry.meta.clone() };
    let stored = ConfirmedBlock { transactions: vec![stored; 2], block_time, ..Default::default() };
    let block =
        SubscribeUpdateBlock { slot: 100, block_time, transactions: vec![entry], ..Default::default() };

    for (input, time) in [
        (read_transaction(&update.encode_to_vec(), CONFIRMED), None),
        (read_update(&protobuf::update(UpdateOneof::Block(block)), CONFIRMED).remove(0), Some(77)),
        (read_block(&stored.encode_to_vec(), 100, CONFIRMED).remove(1), Some(77)),
    ] {
        let Sighting { transaction, context, .. } = input.unwrap();
        assert_eq!(transaction, from_json(&result).transaction);
        assert_eq!((context.block_time, context.transaction_index), (time, Some(1)));
    }
    assert_eq!(read_update(&protobuf::update(UpdateOneof::Ping(SubscribeUpdatePing {})), CONFIRMED), []);
}
