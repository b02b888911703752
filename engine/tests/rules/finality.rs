//! What a connection's slot statuses prove.

use kb_sol_engine::Commitment::{self, Confirmed, Processed};
use kb_sol_engine::acquisition::FinalityTracker;
use kb_sol_engine::sources::SlotStatus::{self, Dead, Finalized, Started};
use kb_sol_engine::sources::Update;
use kb_sol_engine::{Signature, SlotEvidence};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::{Tx, signature};

/// Transaction `n` of slot 100.
fn sent(n: u32, bank: Option<u64>) -> Update {
    let mut seen = read_json(&Tx::new(n).json(), &ReadOptions::default()).remove(0).unwrap();
    seen.bank = bank;
    Update::Input(Ok(seen))
}

fn status(status: SlotStatus, bank: Option<u64>) -> Update {
    Update::Slot { slot: 100, status, parent_slot: None, bank }
}

fn block(slot: u64, parent_slot: u64) -> Update {
    Update::Block { slot, parent_slot, block_time: None }
}

fn root(slot: u64, parent_slot: u64) -> Update {
    Update::Slot { slot, status: Finalized, parent_slot: Some(parent_slot), bank: None }
}

fn proof(commitment: Commitment, updates: &[Update]) -> String {
    let numbers = |signatures: Vec<Signature>| {
        Vec::from_iter((1..9).filter(|n| signatures.iter().any(|one| one.as_str() == signature(*n))))
    };
    let words = |evidence| match evidence {
        SlotEvidence::Skipped { slot } => format!("skipped {slot}"),
        SlotEvidence::Dead { signatures, .. } => {
            format!("dead {:?}", numbers(signatures.into_iter().collect()))
        }
        SlotEvidence::Finalized { slot, executions, .. } => {
            format!("final {slot} {:?}", numbers(executions.iter().map(|one| one.signature).collect()))
        }
        other => panic!("{other:?}"),
    };
    let mut tracker = FinalityTracker::new(commitment);
    Vec::from_iter(updates.iter().flat_map(|update| tracker.see(update)).map(words)).join(", ")
}

#[test]
fn a_root_finalizes_its_ancestors_and_skips_the_slots_between() {
    let updates =
        [root(99, 98), sent(1, None), block(100, 99), block(101, 100), block(103, 100), root(103, 100)];
    let expected = "final 99 [], final 98 [], final 103 [], skipped 101, skipped 102, final 100 [1]";
    assert_eq!(proof(Processed, &updates), expected);
}

#[test]
fn a_parent_that_is_in_doubt_skips_nothing() {
    for updates in [
        vec![block(103, 102), root(103, 100)],
        vec![root(102, 101), root(103, 100)],
        vec![root(900_000, 100)],
        vec![root(103, 103), root(104, u64::MAX)],
    ] {
        assert!(!proof(Confirmed, &updates).contains("skipped"));
    }
}

#[test]
fn only_the_bank_that_is_finalized_counts() {
    let [first, second] = [Some(7), Some(8)];
    let updates =
        |last| [sent(1, first), sent(2, first), sent(2, second), sent(3, first), status(Finalized, last)];
    assert_eq!(proof(Processed, &updates(second)), "final 100 [2], dead [1, 3]");
    assert_eq!(proof(Processed, &updates(first)), "final 100 [1, 2, 3]");
    assert_eq!(proof(Processed, &updates(Some(9))), "final 100 []");
    assert_eq!(proof(Confirmed, &updates(second)), "final 100 []");
}

#[test]
fn without_numbers_the_statuses_tell_banks_apart() {
    let [one, two, three, four] = [1, 2, 3, 4].map(|n| move || sent(n, None));
    let [started, dead, finalized] = [Started, Dead, Finalized].map(|kind| move || status(kind, None));
    let repaired = [started(), one(), dead(), two(), started(), one(), three(), finalized(), four()];
    assert_eq!(proof(Processed, &repaired), "dead [1], dead [2], final 100 [1, 3], dead [2]");
    assert_eq!(proof(Processed, &[one(), dead(), finalized()]), "dead [1], final 100 [], dead [1]");
}

#[test]
fn a_transaction_that_trails_its_status_is_settled_at_once() {
    let updates = [
        sent(1, Some(7)),
        status(Finalized, Some(7)),
        status(Dead, None),
        sent(2, Some(7)),
        sent(3, Some(6)),
    ];
    assert_eq!(proof(Processed, &updates), "final 100 [1], final 100 [2], dead [3]");
    assert_eq!(proof(Confirmed, &updates[1..4]), "final 100 [], final 100 []");
}
