//! The front door: gathers transactions into batches, which another thread writes meanwhile.

use std::collections::BTreeSet;
use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::RangeInclusive;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use kb_sol_engine::canonical::UNSAFE_INTEGER;
use kb_sol_engine::sources::TransactionFilter;
use kb_sol_engine::{Commitment, Pipeline, Sighting};

use crate::contents::Contents;
use crate::error::{LakeError, Result};
use crate::layout::{PARTITION_SLOTS, partition_of};
use crate::report::{Notice, Summary};
use crate::sequencer::{Batch, Sequencer};
use crate::slots::Slots;

/// A batch becomes a row group. It ends at so many transactions, at so many bytes of input, or at so many blocks.
const BATCH_TRANSACTIONS: u64 = 2500;
const BATCH_BYTES: u64 = 64 << 20;
const BATCH_BLOCKS: u64 = 1000;

/// A block that is further from its parent than this more likely has a wrong slot than follows an outage.
const MAX_PARENT_DISTANCE: u64 = 1000;

/// The settings of a [`Writer`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// The transactions to keep. By default these are all, votes too.
    pub filter: TransactionFilter,
    /// The slots to keep.
    pub slots: RangeInclusive<u64>,
    /// Whether to keep the canonical documents, in `raw_transactions`. A lake that has some always does.
    pub documents: bool,
    /// Whether a copy that differs from the lake's takes over.
    pub replace: bool,
    /// How many threads derive and encode rows. By default there is one for each core.
    pub jobs: NonZeroUsize,
    /// A table's file ends with the batch that brings it to so many transactions, or with its partition.
    pub part_size: NonZeroU64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            filter: TransactionFilter::default().with_votes(true),
            slots: 0..=u64::MAX,
            documents: false,
            replace: false,
            jobs: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            part_size: const { NonZeroU64::new(50_000).unwrap() },
        }
    }
}

/// Writes transactions to a lake. They may come in any order, but make fewer and larger files in that of their slots.
///
/// Call [`finish`](Self::finish) at the end. Dropping it instead is like a kill: the last part is not committed.
pub struct Writer {
    options: Options,
    batch: Batch,
    size: BatchSize,
    filtered: u64,
    /// The partitions that were given transactions.
    partitions: BTreeSet<u64>,
    thread: Option<(Sender, JoinHandle<Result<Summary>>)>,
}

/// `None` asks the thread to finish.
type Sender = SyncSender<Option<Batch>>;

#[derive(Default)]
struct BatchSize {
    transactions: u64,
    bytes: u64,
    blocks: u64,
}

impl Writer {
    /// Opens the lake in `folder`, or creates it. `notify` is called on another thread.
    ///
    /// It fails if the lake was written with a dataset, a decoder or a venue that `pipeline` lacks.
    pub fn open(
        folder: impl AsRef<Path>,
        pipeline: Pipeline,
        options: Options,
        notify: impl FnMut(Notice) + Send + 'static,
    ) -> Result<Self> {
        let root = folder.as_ref().to_owned();
        let contents = Contents::establish(&root, pipeline, options.documents)?;
        let (notify, summary) = (Box::new(notify), Summary::default());
        let mut sequencer = Sequencer {
            root,
            contents,
            options: options.clone(),
            notify,
            summary,
            refused: Slots::default(),
            open: None,
        };
        let (sender, batches) = mpsc::sync_channel(0);
        let thread = thread::spawn(move || {
            while let Some(batch) = batches.recv().map_err(|_| LakeError::Stopped)? {
                sequencer.take(batch)?;
            }
            sequencer.close().map(|()| sequencer.summary)
        });
        let (batch, size, partitions) = Default::default();
        Ok(Self { options, batch, size, filtered: 0, partitions, thread: Some((sender, thread)) })
    }

    /// Adds a transaction. One that is only `processed` is left out, since a lake cannot take it back after a fork.
    pub fn add(&mut self, seen: Sighting) -> Result<()> {
        let slot = seen.transaction.slot();
        let is_wanted = self.options.slots.contains(&slot) && self.options.filter.matches(&seen.transaction);
        if !is_wanted || seen.commitment == Commitment::Processed {
            self.filtered += 1;
            return Ok(());
        }
        self.size.transactions += 1;
        self.size.bytes = self.size.bytes.saturating_add(seen.source.size.unwrap_or(0));
        self.partitions.insert(partition_of(slot));
        let share = self.batch.entry(partition_of(slot)).or_default();
        share.scope.seen.insert(slot..=slot);
        share.sightings.push(seen);
        self.send_if_full()
    }

    /// Records that every transaction of the block at `slot` was added. The slots since its parent were skipped,
    /// unless that is over 1,000 slots back.
    pub fn cover_block(&mut self, slot: u64, parent_slot: u64) -> Result<()> {
        // A parent of 0 is also how a source says that it does not know.
        let is_plausible = (1..slot).contains(&parent_slot) && slot - parent_slot <= MAX_PARENT_DISTANCE;
        let first = if is_plausible { parent_slot + 1 } else { slot };
        self.cover(first..=slot)
    }

    /// Records that every transaction of these slots was added, as far as the filter wants it.
    pub fn cover(&mut self, slots: RangeInclusive<u64>) -> Result<()> {
        let wanted = &self.options.slots;
        let (first, last) = (*slots.start().max(wanted.start()), *slots.end().min(wanted.end()));
        if first > last || last >= UNSAFE_INTEGER {
            return Ok(());
        }
        // Slots that have transactions are recorded in their own partition, which commits them after those and may
        // take them back. The others go with the last slot.
        let mut rest = Slots::from_iter([first..=last]);
        for &partition in self.partitions.range(partition_of(first)..partition_of(last)) {
            let own = first.max(partition)..=partition + PARTITION_SLOTS - 1;
            rest = rest.without(&Slots::from_iter([own.clone()]));
            self.batch.entry(partition).or_default().scope.covered.insert(own);
        }
        self.size.blocks += 1;
        self.batch.entry(partition_of(last)).or_default().scope.covered.extend(rest.ranges());
        self.send_if_full()
    }

    /// Writes and commits what is left.
    pub fn finish(mut self) -> Result<Summary> {
        self.send()?;
        self.hand_over(None)?;
        Ok(Summary { filtered: self.filtered, ..self.join()? })
    }

    fn send_if_full(&mut self) -> Result<()> {
        let BatchSize { transactions, bytes, blocks } = self.size;
        let is_full = transactions >= BATCH_TRANSACTIONS.min(self.options.part_size.get())
            || bytes >= BATCH_BYTES
            || blocks >= BATCH_BLOCKS;
        if is_full { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<()> {
        let batch = std::mem::take(&mut self.batch);
        self.size = BatchSize::default();
        self.hand_over(Some(batch))
    }

    fn hand_over(&mut self, message: Option<Batch>) -> Result<()> {
        match self.thread.as_ref().map(|(sender, _)| sender.send(message)) {
            Some(Ok(())) => Ok(()),
            _ => self.join().and(Err(LakeError::Stopped)),
        }
    }

    fn join(&mut self) -> Result<Summary> {
        let (sender, thread) = self.thread.take().ok_or(LakeError::Stopped)?;
        drop(sender);
        thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Drop for Writer {
    /// Waits for the thread, which has a lock.
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            drop(thread.join());
        }
    }
}

impl std::fmt::Debug for Writer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Writer").field("options", &self.options).finish_non_exhaustive()
    }
}
