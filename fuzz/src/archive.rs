//! Input: an archive, and also a node and a meta, which are given their right hashes so that they are read.

use std::sync::LazyLock;

use kb_sol_engine::{CanonicalTransaction, Input};
use kb_sol_rpc::{ReadOptions, Reader};
use kb_sol_testkit::archive::{Archive, wire};
use kb_sol_testkit::builder::Tx;

use crate::invariants;

static WIRE: LazyLock<Vec<u8>> = LazyLock::new(|| wire(&Tx::full(1).0));
static SOUND: LazyLock<Archive> =
    LazyLock::new(|| Archive::default().block(9, 8, 7, &[Tx::full(2).0]).clone());

pub fn check(input: &[u8]) {
    read(input);

    let mut archive = Archive::default();
    archive.node(input);
    archive.frame_size = input.len() / 5 + 1;
    archive.transaction(5, &WIRE, input);
    archive.sections.extend(SOUND.sections.iter().cloned());
    let expected = read(&SOUND.file()).remove(0);
    assert!(read(&archive.sections.concat()).contains(&expected), "a bad node costs more than itself");

    // What passes for a header or a section may have the sound block inside it.
    if input.iter().any(|byte| [0xa2, 0x71].contains(byte)) {
        return;
    }
    let damaged = [SOUND.file(), input.to_vec(), vec![0xff; 40], SOUND.sections.concat()].concat();
    assert!(
        read(&damaged).iter().filter(|read| **read == expected).count() >= 2,
        "a block after damage is lost"
    );
}

fn read(file: &[u8]) -> Vec<CanonicalTransaction> {
    let checked = |input: Input| match input {
        Ok(sighting) => {
            if sighting.transaction.slot() != 9 {
                invariants::check(&sighting.transaction);
            }
            Some(sighting.transaction)
        }
        Err(refusal) => {
            assert!(
                !refusal.cause.is_empty() && refusal.source.origin.is_some() && refusal.payload.is_none()
            );
            None
        }
    };
    Reader::new(file, "file.car", ReadOptions::default()).filter_map(checked).collect()
}
