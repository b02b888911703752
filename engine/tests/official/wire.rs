//! Bytes to fields, and fields to bytes.

use kb_sol_engine::canonical::model::{Config, Header, Instruction, Lookup, Message};
use kb_sol_engine::canonical::{U64, decode_wire};
use kb_sol_engine::{Signature, Version};
use kb_sol_testkit::seeded;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::Value;
use solana_message::VersionedMessage;
use solana_message::v0::MessageAddressTableLookup;
use solana_transaction::versioned::VersionedTransaction;

use crate::generate::{Parts, parts};
use crate::{read_encoded, serialize};

fn fields(transaction: &VersionedTransaction) -> (Vec<Signature>, Message) {
    let message = &transaction.message;
    let (version, config) = match message {
        VersionedMessage::Legacy(_) => (Version::Legacy, None),
        VersionedMessage::V0(_) => (Version::V0, None),
        VersionedMessage::V1(message) => (Version::V1, Some(message.config)),
    };
    let instructions = message.instructions().iter().map(|call| Instruction {
        accounts: call.accounts.clone(),
        data: call.data.clone(),
        program_index: call.program_id_index,
    });
    let lookups = message.address_table_lookups().into_iter().flatten().map(|lookup| Lookup {
        readonly: lookup.readonly_indexes.clone(),
        table: lookup.account_key.to_bytes().into(),
        writable: lookup.writable_indexes.clone(),
    });
    let message = Message {
        account_keys: message.static_account_keys().iter().map(|key| key.to_bytes().into()).collect(),
        config: config.map(|config| Config {
            compute_unit_limit: config.compute_unit_limit,
            heap_size: config.heap_size,
            loaded_accounts_data_size_limit: config.loaded_accounts_data_size_limit,
            priority_fee: config.priority_fee.map(U64),
        }),
        header: Header {
            readonly_signed: message.header().num_readonly_signed_accounts,
            readonly_unsigned: message.header().num_readonly_unsigned_accounts,
            required_signatures: message.header().num_required_signatures,
        },
        instructions: instructions.collect(),
        lookups: lookups.collect(),
        recent_blockhash: message.recent_blockhash().to_bytes().into(),
        version,
    };
    (transaction.signatures.iter().map(|&signature| <[u8; 64]>::from(signature).into()).collect(), message)
}

fn assert_same_both_ways(official: &VersionedTransaction) {
    let ours = read_encoded(official, Value::Null);
    assert_eq!((ours.document().signatures.clone(), ours.document().message.clone()), fields(official));
    assert_eq!(ours.wire_message(), official.message.serialize());
}

/// Gives whether the two decoders accept `bytes`.
fn same_verdict(bytes: &[u8]) -> bool {
    let official = wincode::deserialize_exact::<VersionedTransaction>(bytes).ok();
    assert_eq!(decode_wire(bytes).ok(), official.as_ref().map(fields), "{bytes:?}");
    official.is_some()
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn every_version_decodes_to_the_official_fields_and_encodes_to_the_official_bytes(parts in parts()) {
        parts.versions().iter().for_each(assert_same_both_ways);
    }

    #[test]
    fn damaged_bytes_are_refused_or_read_just_as_the_official_decoder_does(
        parts in parts(),
        edits in vec((0..3, any::<Index>(), any::<u8>()), 1..4),
    ) {
        for official in parts.versions() {
            let mut bytes = serialize(&official);
            for (kind, place, byte) in &edits {
                let at = place.index(bytes.len());
                match kind {
                    0 => bytes[at] = *byte,
                    1 => bytes.insert(at, *byte),
                    _ => drop(bytes.remove(at)),
                }
                same_verdict(&bytes);
            }
        }
    }
}

#[test]
fn data_on_each_side_of_a_longer_length_survives_both_ways() {
    for len in [0, 127, 128, 255, 256, 16_383, 16_384, 65_535] {
        let mut parts = Parts::simplest();
        parts.instructions[0].data = vec![9; len];
        parts.versions().iter().for_each(assert_same_both_ways);
    }
}

#[test]
fn every_other_list_survives_both_ways_with_128_items_and_more() {
    for len in [127, 128, 255] {
        let lookup = |writable, readonly| MessageAddressTableLookup {
            account_key: [3; 32].into(),
            writable_indexes: vec![4; writable],
            readonly_indexes: vec![5; readonly],
        };
        let mut parts = Parts::simplest();
        parts.header[0] = 127;
        parts.keys = (0..len).map(|i| [i as u8; 32].into()).collect();
        parts.instructions.resize(len, parts.instructions[0].clone());
        parts.instructions[1].accounts = vec![1; len];
        parts.lookups = vec![lookup(len, 0), lookup(0, len)];
        parts.lookups.resize(len, lookup(1, 1));
        parts.versions().iter().for_each(assert_same_both_ways);
    }
}

#[test]
fn both_decoders_refuse_a_cut_off_transaction_and_a_trailing_byte() {
    for official in Parts::simplest().versions() {
        let bytes = [serialize(&official), vec![0]].concat();
        for len in 0..=bytes.len() {
            assert_eq!(same_verdict(&bytes[..len]), len == bytes.len() - 1);
        }
    }
}

#[test]
fn both_decoders_judge_alike_whichever_byte_is_a_version_a_mask_or_a_count() {
    let values = (0..=0x20).chain([0x7f, 0x80, 0x81, 0x82, 0xff]);
    for official in Parts::simplest().versions() {
        let mut refused = 0;
        let bytes = serialize(&official);
        for (at, value) in (0..bytes.len()).flat_map(|at| values.clone().map(move |value| (at, value))) {
            let mut changed = bytes.clone();
            changed[at] = value;
            refused += usize::from(!same_verdict(&changed));
        }
        assert!(refused > 100, "only {refused} changes were refused");
    }
}

#[test]
fn both_decoders_accept_only_the_config_masks_that_have_a_meaning() {
    let [.., v1] = Parts::simplest().versions();
    let bytes = serialize(&v1);
    let after_keys = 42 + 2 * 32;
    for mask in (0..64).chain((6..32).map(|bit| 1u32 << bit)) {
        // With room for each bit's value, only the mask itself can be at fault.
        let values = vec![6; 4 * mask.count_ones() as usize];
        let changed =
            [&bytes[..4], &mask.to_le_bytes(), &bytes[8..after_keys], &values, &bytes[after_keys..]];
        assert_eq!(same_verdict(&changed.concat()), mask < 32 && matches!(mask & 3, 0 | 3), "{mask:b}");
    }
}

#[test]
fn both_decoders_accept_only_the_shortest_spelling_of_a_length_that_fits_16_bits() {
    let [legacy, ..] = Parts::simplest().versions();
    let bytes = serialize(&legacy);
    let before_data = &bytes[..bytes.len() - 2];
    for (spelling, len, is_valid) in [
        (&[0x80, 0x01][..], 128, true),
        (&[0xff, 0xff, 0x03], 65_535, true),
        (&[0x80, 0x00], 0, false),
        (&[0x81, 0x00], 1, false),
        (&[0x80, 0x81, 0x00], 128, false),
        (&[0x80, 0x80, 0x04], 65_536, false),
        (&[0x80, 0x80, 0x04], 0, false),
        (&[0x81, 0x80, 0x80, 0x00], 1, false),
    ] {
        assert_eq!(same_verdict(&[before_data, spelling, &vec![0; len]].concat()), is_valid, "{spelling:?}");
    }
}
