use std::io::Read;
use std::path::Path;

use ed25519_dalek::{Verifier, VerifyingKey};
use flate2::read::GzDecoder;
use kb_sol_engine::Version;
use kb_sol_testkit::{corpus, files_under};
use kb_sol_yellowstone::{read_block, read_transaction, read_update};
use serde_json::Value;

use crate::{CONFIRMED, assert_one_document};

fn content(file: &Path) -> Vec<u8> {
    let bytes = std::fs::read(file).unwrap();
    if file.extension().unwrap() != "gz" {
        return bytes;
    }
    let mut plain = Vec::new();
    GzDecoder::new(&bytes[..]).read_to_end(&mut plain).unwrap();
    plain
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn every_recorded_message_converts_extracts_and_is_signed() {
    let mut versions = Vec::new();
    for file in files_under(&corpus("yellowstone")) {
        let name: Vec<_> = file.file_name().unwrap().to_str().unwrap().split('.').collect();
        let inputs = match name[1] {
            "ConfirmedBlock" => read_block(&content(&file), name[0].parse().unwrap(), CONFIRMED),
            "SubscribeUpdate" => read_update(&content(&file), CONFIRMED),
            "SubscribeUpdateTransaction" => vec![read_transaction(&content(&file), CONFIRMED)],
            other => panic!("{other} is not a known message"),
        };
        println!("{}: {} transactions", file.display(), inputs.len());
        assert!(!inputs.is_empty());
        for transaction in inputs.into_iter().map(|input| input.unwrap().transaction) {
            for (key, signature) in transaction.signers() {
                let key = VerifyingKey::from_bytes(key.as_bytes()).unwrap();
                key.verify(&transaction.wire_message(), &signature.as_bytes().into()).unwrap();
            }
            versions.push(transaction.document().message.version);
            transaction.extract().unwrap();
        }
    }
    assert!([Version::Legacy, Version::V0, Version::V1].iter().all(|version| versions.contains(version)));
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn every_real_reply_gives_the_same_bytes_as_a_notification_and_as_protobuf() {
    let mut same = 0;
    for file in files_under(&corpus("rpc")) {
        for mut record in
            serde_json::Deserializer::from_slice(&content(&file)).into_iter::<Value>().map(Result::unwrap)
        {
            let mut record = record.get_mut("result").map(Value::take).unwrap_or(record);
            let results = record.get_mut("transactions").map(Value::take).unwrap_or(vec![record].into());
            for mut result in serde_json::from_value::<Vec<Value>>(results).unwrap() {
                result["slot"] = result["slot"].as_u64().unwrap_or(1).into();
                assert_one_document(&result, &result);
                same += 1;
            }
        }
    }
    println!("{same} transactions");
    assert!(same >= 2752);
}
