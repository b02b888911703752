//! The order of keys, who signs, and what the runtime lets a transaction write.

use std::collections::HashSet;

use kb_sol_engine::{AccountKey, ErrorCode};
use kb_sol_testkit::seeded;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};
use solana_message::v0::{LoadedAddresses, MessageAddressTableLookup};
use solana_message::{
    Address, SanitizedMessage, SanitizedVersionedMessage, SimpleAddressLoader, VersionedMessage,
};
use solana_transaction::versioned::VersionedTransaction;

use crate::generate::{Parts, UPGRADEABLE_LOADER, key, parts, reserved_keys};
use crate::read_encoded;

/// Every lookup table holds `table`, over and over.
fn load(official: &VersionedTransaction, table: &[Address]) -> LoadedAddresses {
    let keys =
        |indexes: &[u8]| indexes.iter().map(|&index| table[usize::from(index) % table.len()]).collect();
    let lookups = official.message.address_table_lookups().into_iter().flatten();
    lookups
        .map(|lookup| LoadedAddresses {
            writable: keys(&lookup.writable_indexes),
            readonly: keys(&lookup.readonly_indexes),
        })
        .collect()
}

/// Gives our keys, once they have proved to be the runtime's.
fn same_keys(official: &VersionedTransaction, table: &[Address]) -> Vec<AccountKey> {
    let loaded = load(official, table);
    let texts = |keys: &[Address]| keys.iter().map(Address::to_string).collect::<Vec<_>>();
    let balances = vec![0; official.message.static_account_keys().len() + loaded.len()];
    let meta = json!({
        "fee": 5000, "preBalances": balances, "postBalances": balances,
        "loadedAddresses": {"writable": texts(&loaded.writable), "readonly": texts(&loaded.readonly)},
    });
    let ours = read_encoded(official, meta).extract().unwrap().account_keys;

    let sanitize = |message, reserved: HashSet<Address>| {
        let message = SanitizedVersionedMessage::try_new(message).unwrap();
        SanitizedMessage::try_new(message, SimpleAddressLoader::Enabled(loaded.clone()), &reserved).unwrap()
    };
    let runtime = sanitize(official.message.clone(), reserved_keys().into_iter().collect());
    // With no program called and no key reserved, nothing is demoted: that is what the message asks for.
    let mut message = official.message.clone();
    match &mut message {
        VersionedMessage::Legacy(message) => message.instructions.clear(),
        VersionedMessage::V0(message) => message.instructions.clear(),
        VersionedMessage::V1(message) => message.instructions.clear(),
    }
    let asked = sanitize(message, HashSet::new());

    let flags = |(i, key): (usize, &Address)| {
        let is_demoted = asked.is_writable(i) && !runtime.is_writable(i);
        (key.to_string(), runtime.is_signer(i), asked.is_writable(i), is_demoted)
    };
    let found =
        ours.iter().map(|key| (key.pubkey.to_string(), key.is_signer, key.is_writable, key.is_write_demoted));
    assert_eq!(
        found.collect::<Vec<_>>(),
        runtime.account_keys().iter().enumerate().map(flags).collect::<Vec<_>>()
    );
    ours
}

fn loading_one_key(is_writable: bool) -> VersionedTransaction {
    let [writable_indexes, readonly_indexes] = [is_writable, !is_writable].map(|has| vec![0; has.into()]);
    let lookup =
        MessageAddressTableLookup { account_key: [3; 32].into(), writable_indexes, readonly_indexes };
    let [_, v0, _] = Parts { lookups: vec![lookup], ..Parts::simplest() }.versions();
    v0
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn keys_and_their_flags_are_those_of_the_runtime(parts in parts(), table in vec(key(), 1..12)) {
        for official in parts.versions() {
            let ours = same_keys(&official, &table);
            for key in &ours[parts.keys.len()..] {
                let in_table = table[usize::from(key.lookup_index.unwrap()) % table.len()];
                prop_assert_eq!(in_table.to_bytes(), *key.pubkey.as_bytes());
            }
        }
    }
}

#[test]
fn every_reserved_key_is_demoted_whether_static_or_loaded() {
    assert_eq!(reserved_keys().len(), 31);
    for reserved in reserved_keys() {
        let mut parts = Parts::simplest();
        parts.keys.push(reserved);
        for official in parts.versions().into_iter().chain([loading_one_key(true)]) {
            assert!(same_keys(&official, &[reserved])[2].is_write_demoted, "{reserved}");
        }
    }
}

#[test]
fn a_called_program_stays_writable_only_beside_the_upgradeable_loader_even_a_loaded_one() {
    for (other, is_demoted) in [(UPGRADEABLE_LOADER.parse().unwrap(), false), ([4; 32].into(), true)] {
        let mut parts = Parts::simplest();
        parts.keys.push(other);
        for official in parts.versions().into_iter().chain([true, false].map(loading_one_key)) {
            assert_eq!(same_keys(&official, &[other])[1].is_write_demoted, is_demoted);
        }
    }
}

#[test]
fn a_header_fails_extraction_just_where_the_official_sanitizer_refuses_it() {
    for n in 0..64 {
        let header = [1 + n / 16, n / 4 % 4, n % 4];
        let mut parts = Parts { header, ..Parts::simplest() };
        parts.keys.push([4; 32].into());
        for official in parts.versions() {
            let ours = read_encoded(&official, Value::Null).extract().err().map(|error| error.code());
            assert_eq!(ours, official.sanitize().err().map(|_| ErrorCode::InvalidHeader), "{header:?}");
        }
    }
}
