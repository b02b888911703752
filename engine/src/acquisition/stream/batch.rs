//! Gathers what the feeds send into one database transaction.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::Input;
use crate::acquisition::coverage::{Span, overlay};
use crate::pipeline::ingest::FailedRequest;
use crate::pipeline::pager::{BATCH_BYTES, BATCH_ROWS};
use crate::ports::{SourceError, Update};

/// The most rows, and the longest wait for them. Under load a batch also has all that came during the last commit.
const LIMITS: (usize, Duration) = (BATCH_ROWS, Duration::from_millis(10));
/// A block's time follows its transactions at once. Waiting for it saves writing their rows twice.
const LIMITS_WITHIN_A_BLOCK: (usize, Duration) = (8 * BATCH_ROWS, Duration::from_millis(40));

/// What one feed hands to the writer.
#[derive(Debug)]
#[allow(missing_docs, clippy::large_enum_variant, reason = "most arrivals are transactions")]
pub enum StreamMessage {
    /// An update, with the spans that its [`CoverageTracker`](super::CoverageTracker) gave for it, and its next slot after that.
    Update { update: Update, spans: Vec<Span>, next: Option<u64>, has_blocks: bool },
    /// A connection failed.
    Failure(Box<SourceError>),
}

/// Arrivals that are not yet committed.
#[derive(Default)]
pub struct StreamBatch {
    pub(super) inputs: Vec<Input>,
    pub(super) failures: Vec<FailedRequest>,
    pub(super) spans: Vec<Span>,
    /// The lowest slot from which a feed has said that it answers.
    pub(super) start: Option<u64>,
    pub(super) block_times: BTreeMap<u64, i64>,
    arrivals: usize,
    bytes: u64,
    place: Place,
}

/// Where the last arrival from a feed with blocks leaves a batch.
#[derive(Default, PartialEq)]
enum Place {
    #[default]
    Unknown,
    WithinBlock,
    AfterBlock,
}

impl StreamBatch {
    /// Each feed's arrivals must come in its order, so that no span commits before its rows.
    pub fn push(&mut self, arrival: StreamMessage) {
        self.arrivals += 1;
        let (update, spans, next, has_blocks) = match arrival {
            StreamMessage::Update { update, spans, next, has_blocks } => (update, spans, next, has_blocks),
            StreamMessage::Failure(error) => {
                return self.failures.push(FailedRequest { signature: None, slot: None, error });
            }
        };
        self.start = self.start.into_iter().chain(next).min();
        if !spans.is_empty() {
            self.spans = overlay(&self.spans, &spans, false);
        }
        match update {
            Update::Input(input) => {
                let size = input.as_ref().map_or_else(|refusal| refusal.source.size, |seen| seen.source.size);
                self.bytes += size.unwrap_or(0);
                if has_blocks {
                    self.place = Place::WithinBlock;
                }
                self.inputs.push(input);
            }
            Update::Block { slot, block_time, .. } => {
                self.place = Place::AfterBlock;
                self.block_times.extend(block_time.map(|time| (slot, time)));
            }
            Update::Subscribed | Update::Tip { .. } => {}
        }
    }

    /// How much longer it may wait for more, `age` after its first arrival. `None` means that it is due.
    pub fn patience(&self, age: Duration) -> Option<Duration> {
        let (rows, longest_wait) =
            if self.place == Place::WithinBlock { LIMITS_WITHIN_A_BLOCK } else { LIMITS };
        let left =
            longest_wait.checked_sub(age).filter(|_| self.arrivals < rows && self.bytes < BATCH_BYTES)?;
        // The next block is a slot away, unless it is already there.
        Some(if self.place == Place::AfterBlock { Duration::ZERO } else { left })
    }

    /// How many transactions and refusals it holds.
    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }
}
