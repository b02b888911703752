//! Old Faithful archives.

use std::io::{Read, repeat};

use kb_sol_engine::sources::Update;
use kb_sol_engine::{Commitment, Input, Sighting};
use kb_sol_rpc::{ReadOptions, Reader};
use kb_sol_testkit::archive::{Archive, bincode_meta, compressed, protobuf_meta, wire};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::execution::any_execution;
use kb_sol_testkit::{corpus, files_under, sample, seeded};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{codes, only, read, read_file, read_from, sighting};

const TIME: u64 = 1_700_000_000;

/// Slots 100 and 103, with four transactions each.
fn two_blocks() -> Archive {
    let results = |numbers: std::ops::Range<u32>| Vec::from_iter(numbers.map(|n| Tx::full(n).0));
    let mut archive = Archive::default();
    archive.block(100, 99, TIME, &results(0..4)).block(103, 100, TIME + 1, &results(4..8));
    archive
}

/// `result`, by way of an archive.
fn archived(mut archive: Archive, result: &Value) -> Sighting {
    let slot = result["slot"].as_u64().unwrap();
    only(read(archive.block(slot, 0, 0, std::slice::from_ref(result)).file())).unwrap()
}

fn causes(inputs: &[Input]) -> String {
    inputs.iter().filter_map(|input| Some(format!("{}\n", input.as_ref().err()?))).collect()
}

fn whole_blocks(file: &[u8]) -> Vec<(u64, u64)> {
    let updates = Reader::new(file, "test", ReadOptions::default()).with_blocks();
    let block = |update| match update {
        Update::Block { slot, parent_slot, .. } => Some((slot, parent_slot)),
        _ => None,
    };
    updates.filter_map(block).collect()
}

/// What a node answers for a transaction that it has stored as protobuf.
fn as_stored(mut result: Value) -> Value {
    for list in ["preTokenBalances", "postTokenBalances"] {
        if result["meta"].is_object() && result["meta"][list].is_null() {
            result["meta"][list] = json!([]);
        }
    }
    result
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn protobuf_gives_the_document_of_rpc_however_it_is_split(execution in any_execution(), size in 1..600_usize) {
        let mut archive = Archive::default();
        archive.frame_size = size;
        prop_assert_eq!(archived(archive, &execution.reply).transaction, sighting(&execution.reply).transaction);
    }
}

#[test]
fn each_layout_of_bincode_gives_the_document_of_rpc() {
    let legacy = sample().into_iter().filter(|result| result["version"] == "legacy");
    let errors = [
        json!("AccountInUse"),
        json!({"InsufficientFundsForRent": {"account_index": 1}}),
        json!({"InstructionError": [0, "InvalidArgument"]}),
    ];
    let mut with_tokens = 0;
    for mut result in legacy.chain(errors.map(|error| Tx::full(1).with("/meta/err", error).0)) {
        let meta = result["meta"].as_object_mut().unwrap();
        meta.retain(|name, _| !["computeUnitsConsumed", "returnData"].contains(&name.as_str()));
        let mut archive = Archive::default();
        archive.meta = |result| compressed(&bincode_meta(result, true));
        assert_eq!(archived(archive.clone(), &result).transaction, sighting(&result).transaction);

        for list in ["preTokenBalances", "postTokenBalances"] {
            for balance in result["meta"][list].as_array_mut().into_iter().flatten() {
                (balance["owner"], balance["programId"]) = (Value::Null, Value::Null);
                with_tokens += 1;
            }
        }
        for group in result["meta"]["innerInstructions"].as_array_mut().into_iter().flatten() {
            let calls = group["instructions"].as_array_mut().unwrap();
            calls.iter_mut().for_each(|call| call["stackHeight"] = Value::Null);
        }
        archive.meta = |result| compressed(&bincode_meta(result, false));
        assert_eq!(archived(archive.clone(), &result).transaction, sighting(&result).transaction);

        // The first form ends after the lamports.
        for list in ["innerInstructions", "logMessages", "preTokenBalances", "postTokenBalances"] {
            result["meta"][list] = Value::Null;
        }
        archive.meta = |result| bincode_meta(result, false).strip_suffix(&[0; 4]).unwrap().to_vec();
        assert_eq!(archived(archive, &result).transaction, sighting(&result).transaction);
    }
    assert!(with_tokens > 10);
}

#[test]
fn a_transaction_has_its_place_and_may_have_no_meta() {
    let inputs = read(two_blocks().file());
    let place = |input: &Input| {
        let Sighting { transaction, context, commitment, .. } = input.as_ref().unwrap();
        (transaction.slot(), context.block_time, context.transaction_index, *commitment)
    };
    assert_eq!(place(&inputs[3]), (100, Some(TIME as i64), Some(3), Commitment::Finalized));
    assert_eq!(place(&inputs[4]), (103, Some(TIME as i64 + 1), Some(0), Commitment::Finalized));
    assert_eq!(whole_blocks(&two_blocks().file()), [(100, 99), (103, 100)]);

    let bare = archived(Archive::default(), &Tx::new(1).with("/meta", Value::Null).0);
    assert_eq!((&bare.transaction.document().meta, bare.context.block_time), (&None, None));
}

#[test]
fn it_may_be_compressed_joined_or_without_a_header() {
    let (archive, eight) = (two_blocks(), ["ok"; 8].join(" "));
    let file = archive.file();
    let skippable = b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec();
    for bytes in [compressed(&file), [skippable, compressed(&file)].concat(), archive.sections.concat()] {
        assert_eq!(codes(&read(bytes)), eight);
    }
    assert_eq!(codes(&read_file("a.car.zst", compressed(&file), ReadOptions::default())), eight);
    assert_eq!(codes(&read(file.repeat(2))), format!("{eight} {eight}"));
    assert_eq!(codes(&read(compressed(Tx::new(1).json().as_bytes()))), "ok");
}

#[test]
fn wherever_it_is_cut_it_gives_the_whole_transactions_and_says_so() {
    let archive = two_blocks();
    let file = archive.file();
    let mut end = file.len() - archive.sections.concat().len();
    let all: Vec<_> = read(&file).into_iter().map(|input| input.unwrap().transaction).collect();
    let mut whole = 0;
    for section in &archive.sections {
        for cut in [end, end + 1, end + 20, end + section.len() - 1] {
            let inputs = read(&file[..cut]);
            let given: Vec<_> = inputs.iter().flatten().map(|seen| seen.transaction.clone()).collect();
            assert_eq!(given, all[..whole], "at {cut}");
            assert!(codes(&inputs).contains("damaged_archive"), "at {cut}");
            assert!(!whole_blocks(&file[..cut]).contains(&(103, 100)));
        }
        end += section.len();
        whole += usize::from(section[38..].starts_with(&[0x85, 0]));
    }
    assert_eq!(whole, 8);
    assert!(causes(&read(&file[..file.len() - 1])).contains("slot 103 lacks its block's node"));
    let packed = compressed(&file);
    assert!(codes(&read(&packed[..packed.len() - 9])).contains("unreadable"));
}

#[test]
fn a_damaged_section_costs_only_itself() {
    let sound = two_blocks();
    for position in 0..sound.sections.len() {
        // Its length, its CID, and its node.
        for (at, change) in [(0, 1), (0, 0x80), (1, 0x40), (3, 1), (20, 1), (45, 1)] {
            let mut archive = sound.clone();
            archive.sections[position][at] ^= change;
            let inputs = read(archive.file());
            let is_transaction = sound.sections[position][38..].starts_with(&[0x85, 0]);
            assert_eq!(inputs.iter().flatten().count(), 8 - usize::from(is_transaction), "{position} {at}");
            assert!(causes(&inputs).starts_with("test, byte "), "{position} {at}");
        }
    }

    let mut archive = sound;
    archive.sections[1][60] ^= 1;
    let inputs = read(archive.file());
    assert!(causes(&inputs).contains("slot 100 lacks 1 of its transactions and 0 of its entries"));
    let positions = inputs.iter().flatten().map(|seen| seen.context.transaction_index.unwrap());
    assert_eq!(Vec::from_iter(positions), [0, 2, 3, 0, 1, 2, 3]);
    assert_eq!(whole_blocks(&archive.file()), [(103, 100)]);
}

#[test]
fn a_lost_frame_or_a_bad_meta_names_the_transaction() {
    let result = Tx::full(1).0;
    let (mut split, mut garbled) = (Archive::default(), Archive::default());
    split.frame_size = wire(&result).len();
    split.meta = |result| protobuf_meta(result).repeat(9);
    split.block(100, 99, TIME, std::slice::from_ref(&result)).sections.remove(0);
    garbled.meta = |_| compressed(b"\x1a\x7f");
    garbled.block(100, 99, TIME, std::slice::from_ref(&result));
    for (archive, cause) in
        [(split, "one of its frames is missing"), (garbled, "its meta cannot be read as protobuf")]
    {
        let refusal = only(read(archive.file())).unwrap_err();
        assert_eq!(
            (&*refusal.cause, refusal.signature),
            (cause, Some(*sighting(&result).transaction.signature()))
        );
        assert_eq!(whole_blocks(&archive.file()), []);
    }
}

#[test]
fn false_starts_are_not_hashed_without_end() {
    // Each claims to be a section of 16 MiB.
    let false_starts = b"\x80\x80\x80\x08\x01\x71\x12\x20".repeat(10_000);
    let mut rest = repeat(1).take(u64::MAX);
    let inputs = read_from(false_starts.chain(&mut rest));
    assert!(causes(&inputs).contains("nothing after it could be read"));
    assert!(u64::MAX - rest.limit() < 64 << 20);
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn the_real_archive_is_whole_and_consistent() {
    let file = std::fs::read(corpus("car/68234640.car")).unwrap();
    let inputs = read(&file);
    assert_eq!((inputs.len(), whole_blocks(&file)), (4208, vec![(68_234_640, 68_234_639)]));
    for (seen, position) in inputs.into_iter().map(Result::unwrap).zip(0..) {
        assert_eq!(
            (seen.context.block_time, seen.context.transaction_index),
            (Some(1_615_255_693), Some(position))
        );
        assert!(seen.transaction.extract().unwrap().transaction.fee.is_some());
    }
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn real_transactions_give_the_same_documents_from_an_archive() {
    let mut compared = 0;
    for path in files_under(&corpus("rpc/blocks/base64")) {
        let file = flate2::read::GzDecoder::new(std::fs::File::open(&path).unwrap());
        let reply: Value = serde_json::from_str(&std::io::read_to_string(file).unwrap()).unwrap();
        for entry in reply.get("result").unwrap_or(&reply)["transactions"].as_array().unwrap() {
            let mut result = as_stored(entry.clone());
            result["slot"] = 7.into();
            assert_eq!(archived(Archive::default(), &result).transaction, sighting(&result).transaction);
            compared += 1;
        }
    }
    assert!(compared > 2000, "{compared}");
}
