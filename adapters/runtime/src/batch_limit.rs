//! When a batch is due. Time is an argument.

use std::time::Duration;

use kb_sol_engine::sources::{Delivery, Update};

const MAX_BYTES: u64 = 16 << 20;
/// Signatures and keys are random, so a commit writes pages all over their indexes. A larger one shares more of those.
const MAX_INPUTS: u64 = 2000;
/// Input from a slow pipe waits no longer than this for its batch to fill.
const WAIT_FOR_FILES: Duration = Duration::from_millis(500);
/// Under load a batch also has all that came during the last commit.
const WAIT_FOR_FEEDS: Duration = Duration::from_millis(10);
/// A block's time follows its transactions at once. Waiting for it saves writing their rows twice.
const WAIT_WITHIN_BLOCK: Duration = Duration::from_millis(40);
const MAX_INPUTS_WITHIN_BLOCK: u64 = 2 * MAX_INPUTS;

/// How full a batch is.
#[derive(Default)]
pub(crate) struct BatchLimit {
    pub(crate) inputs: u64,
    bytes: u64,
    position: Position,
}

/// Where the updates so far leave a batch.
#[derive(Default, PartialEq)]
enum Position {
    #[default]
    NoFeed,
    InFeed,
    WithinBlock,
    AfterBlock,
}

impl BatchLimit {
    pub(crate) fn add(&mut self, update: &Update, delivery: Delivery, bytes: u64) {
        self.inputs += u64::from(matches!(update, Update::Input(_)));
        self.bytes += bytes;
        match (delivery, update) {
            (Delivery::Unordered, _) => {}
            (Delivery::ByBlock, Update::Input(_)) => self.position = Position::WithinBlock,
            (Delivery::ByBlock, Update::Block { .. }) => self.position = Position::AfterBlock,
            _ if self.position == Position::NoFeed => self.position = Position::InFeed,
            _ => {}
        }
    }

    /// How much longer it may wait for more, `age` after its first message. `None` means that it is due.
    pub(crate) fn wait(&self, age: Duration) -> Option<Duration> {
        let (max_inputs, longest_wait) = match self.position {
            Position::NoFeed => (MAX_INPUTS, WAIT_FOR_FILES),
            Position::InFeed | Position::AfterBlock => (MAX_INPUTS, WAIT_FOR_FEEDS),
            Position::WithinBlock => (MAX_INPUTS_WITHIN_BLOCK, WAIT_WITHIN_BLOCK),
        };
        let left =
            longest_wait.checked_sub(age).filter(|_| self.inputs < max_inputs && self.bytes < MAX_BYTES)?;
        // The next block is a slot away, unless it is already there.
        Some(if self.position == Position::AfterBlock { Duration::ZERO } else { left })
    }
}

#[cfg(test)]
mod tests {
    use kb_sol_rpc::{ReadOptions, read_json};

    use super::*;

    fn batch(inputs: u64, delivery: Delivery, bytes: u64) -> BatchLimit {
        let (update, mut batch) =
            (Update::Input(read_json("null", &ReadOptions::default()).remove(0)), BatchLimit::default());
        (0..inputs).for_each(|_| batch.add(&update, delivery, bytes));
        batch
    }

    #[test]
    fn a_batch_is_due_by_time_inputs_or_bytes_and_waits_longer_for_its_blocks_end() {
        let (now, later) = (Duration::ZERO, Duration::from_millis(100));
        assert!(batch(MAX_INPUTS - 1, Delivery::BySlot, 1).wait(now).is_some());
        assert!(batch(MAX_INPUTS, Delivery::BySlot, 1).wait(now).is_none());
        assert!(batch(1, Delivery::ByBlock, 1).wait(later).is_none());
        assert!(batch(1, Delivery::Unordered, 1).wait(later).is_some());
        assert!(batch(1, Delivery::Unordered, MAX_BYTES).wait(now).is_none());

        for (inputs, after_the_block) in [(1, Some(now)), (MAX_INPUTS, None)] {
            let mut within_block = batch(inputs, Delivery::ByBlock, 1);
            assert!(within_block.wait(now) > Some(now));
            within_block.add(
                &Update::Block { slot: 1, parent_slot: 0, block_time: None },
                Delivery::ByBlock,
                0,
            );
            assert_eq!(within_block.wait(now), after_the_block);
        }
    }
}
