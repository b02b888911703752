//! When a stream's batch is due.

use std::time::Duration;

use kb_sol_engine::internal::{BATCH_BYTES, BATCH_ROWS, StreamBatch, StreamMessage, Update};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;

fn read(json: &str) -> Update {
    Update::Input(read_json(json, &ReadOptions::default()).remove(0))
}

fn transaction(slot: u64) -> Update {
    read(&Tx::new(1).with("/slot", slot).json())
}

#[test]
fn a_batch_is_due_by_time_rows_or_bytes_and_waits_longer_for_its_blocks_end() {
    let batch = |updates: Vec<Update>, has_blocks| {
        let mut batch = StreamBatch::default();
        updates.into_iter().for_each(|update| {
            batch.push(StreamMessage::Update { update, spans: Vec::new(), next: None, has_blocks })
        });
        batch
    };
    let (rows, now) = (|count| (0..count).map(|_| transaction(1)).collect::<Vec<_>>(), Duration::ZERO);
    assert!(batch(rows(BATCH_ROWS - 1), false).patience(now).is_some());
    assert!(batch(rows(BATCH_ROWS), false).patience(now).is_none());
    assert!(batch(rows(1), true).patience(Duration::from_millis(100)).is_none());
    assert!(batch(vec![read(&" ".repeat(BATCH_BYTES as usize))], true).patience(now).is_none());

    for (count, after_the_block) in [(1, Some(now)), (BATCH_ROWS, None)] {
        let mut within_block = batch(rows(count), true);
        assert!(within_block.patience(now) > Some(now));
        let update = Update::Block { slot: 1, parent_slot: 0, block_time: None };
        within_block.push(StreamMessage::Update { update, spans: Vec::new(), next: None, has_blocks: true });
        assert_eq!(within_block.patience(now), after_the_block);
    }
}
