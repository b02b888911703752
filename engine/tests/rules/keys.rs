use kb_sol_engine::{ErrorCode, Pubkey, Signature};
use kb_sol_testkit::builder::{Tx, base58, key};
use kb_sol_testkit::seeded;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{assert_fails, bundle};

fn with_two_tables() -> Tx {
    let lookups = json!([
        {"accountKey": key(30), "writableIndexes": [4], "readonlyIndexes": [9, 2]},
        {"accountKey": key(31), "writableIndexes": [7], "readonlyIndexes": [0]},
    ]);
    Tx::new(1)
        .with("/transaction/message/addressTableLookups", lookups)
        .with(
            "/meta/loadedAddresses",
            json!({"writable": [key(40), key(41)], "readonly": [key(42), key(43), key(44)]}),
        )
        .with("/meta/preBalances", vec![0; 15])
        .with("/meta/postBalances", vec![0; 15])
}

#[test]
fn every_tables_writable_keys_come_before_any_readonly_one() {
    let loaded = bundle(&with_two_tables()).account_keys.split_off(10);
    let found = loaded.iter().map(|row| {
        (
            row.pubkey.as_bytes()[0],
            row.is_writable,
            row.lookup_table.unwrap().as_bytes()[0],
            row.lookup_index.unwrap(),
        )
    });
    let expected =
        [(40, true, 30, 4), (41, true, 31, 7), (42, false, 30, 9), (43, false, 30, 2), (44, false, 31, 0)];
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert!(loaded.iter().all(|row| !row.is_signer));
}

#[test]
fn a_loaded_key_can_be_called() {
    assert_eq!(
        bundle(&with_two_tables().call(5).inner(14, Some(2))).instructions[1].program_id.as_str(),
        key(44)
    );
}

#[test]
fn lookups_without_their_keys_fail() {
    for (pointer, value) in [
        ("/meta/loadedAddresses", Value::Null),
        ("/meta/loadedAddresses", json!({"writable": [], "readonly": []})),
        ("/meta", Value::Null),
    ] {
        assert_fails(
            &with_two_tables().with(pointer, value),
            ErrorCode::MissingLoadedAddresses,
            "meta.loaded_addresses",
        );
    }
    let short = with_two_tables().with("/meta/loadedAddresses/readonly", json!([key(42)]));
    assert_fails(&short, ErrorCode::LengthMismatch, "meta.loaded_addresses.readonly");
}

#[test]
fn a_header_that_does_not_fit_fails() {
    for (field, value) in
        [("numRequiredSignatures", 0), ("numReadonlySignedAccounts", 1), ("numReadonlyUnsignedAccounts", 10)]
    {
        let tx = Tx::new(1).with(&format!("/transaction/message/header/{field}"), value);
        assert_fails(&tx, ErrorCode::InvalidHeader, "message.header");
    }
    let tx = Tx::new(1).with("/transaction/message/header/numRequiredSignatures", 2);
    assert_fails(&tx, ErrorCode::LengthMismatch, "signatures");
}

fn with_leading_zeros(most: usize) -> impl Strategy<Value = Vec<u8>> {
    (0..4usize, prop::collection::vec(any::<u8>(), 0..most))
        .prop_map(|(zeros, rest)| [vec![0; zeros], rest].concat())
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn keys_are_spelled_as_bs58_spells_them(mut bytes: [u8; 32], zeros in 0..=32usize) {
        bytes[..zeros].fill(0);
        let (key, signature) = (Pubkey::from(bytes), Signature::from(<[u8; 64]>::try_from(bytes.repeat(2)).unwrap()));
        prop_assert_eq!((key.as_str(), signature.as_str()), (&*base58(bytes), &*base58(bytes.repeat(2))));
        prop_assert_eq!((key.as_str().parse(), signature.as_str().parse()), (Ok(key), Ok(signature)));
    }

    #[test]
    fn text_is_a_key_just_when_bs58_finds_32_bytes_in_it(text in "1{0,3}[0-9A-Za-z]{0,1}[1-9A-HJ-NP-Za-km-z]{39,44}") {
        let expected = bs58::decode(&text).into_vec().ok().filter(|bytes| bytes.len() == 32);
        prop_assert_eq!(text.parse::<Pubkey>().ok().map(|key| key.as_bytes().to_vec()), expected);
    }

    #[test]
    fn data_is_decoded_as_bs58_decodes_it(bytes in prop_oneof![with_leading_zeros(80), with_leading_zeros(1600)]) {
        prop_assert_eq!(base58_turbo::BITCOIN.decode(base58(&bytes)).ok(), Some(bytes));
    }
}
