//! Reads files on several threads, with results that do not depend on how many.
//!
//! The threads take turns to cut a batch of records from the current file, and each parses its own.

use std::iter::Enumerate;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use kb_sol_engine::sources::Update;
use kb_sol_engine::{Refusal, Sighting};

use super::Reader;
use super::records::{Cut, ForeignRun, Position};

const BATCH_BYTES: usize = 256 << 10;
/// What a record or a transaction counts for beside its text.
const ITEM_BYTES: usize = 4 << 10;
/// No batch is cut while the unfinished ones have more text than this.
const MAX_BYTES_AHEAD: usize = 64 << 20;
/// Results are handed over in chunks. The chunks that may wait hold about one block.
const CHUNK_ITEMS: usize = 64;
const MAX_CHUNKS: usize = 32;

/// What [`read_in_parallel`] gives.
#[derive(Debug)]
#[non_exhaustive]
pub enum Reading<T, E> {
    /// What the work made of a sighting.
    Done(T),
    /// Input that is no transaction.
    Refused(Box<Refusal>),
    /// The error that came in place of a reader.
    Unopened(E),
    /// The reader at this position gave no input.
    Empty(usize),
}

/// Reads each of `readers` to its end and runs `work` on each sighting, on `jobs` new threads. The results are in the
/// order of the input.
///
/// It reads ahead by two batches of records for each thread, and by no more than 64 MiB and one record. A stream's records
/// are not held back for later ones. The threads end soon after the iterator is dropped, or after the read that one
/// of them is waiting for.
///
/// ```
/// use kb_sol_rpc::{ReadOptions, Reader, Reading, read_in_parallel};
///
/// let readers = ["first.jsonl", "second.jsonl"].map(|path| Reader::open(path, ReadOptions::default()));
/// let jobs = std::thread::available_parallelism()?;
/// for reading in read_in_parallel(readers, jobs, |sighting| sighting.transaction.hash()) {
///     if let Reading::Done(hash) = reading {
///         println!("{hash}");
///     }
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Panics
///
/// If no thread can be started, or `work` panics.
pub fn read_in_parallel<T: Send + 'static, E: Send + 'static>(
    readers: impl IntoIterator<Item = Result<Reader<'static>, E>, IntoIter: Send + 'static>,
    jobs: NonZeroUsize,
    work: impl Fn(Sighting) -> T + Send + Sync + 'static,
) -> impl Iterator<Item = Reading<T, E>> + Send {
    let ((order, batches), (finished, finished_bytes)) =
        (mpsc::sync_channel(2 * jobs.get()), mpsc::channel());
    let demand = Arc::new(Demand::default());
    let cutter = Cutter {
        readers: readers.into_iter().fuse().enumerate(),
        current: None,
        demand: Arc::clone(&demand),
        order,
        bytes_ahead: 0,
        finished_bytes,
    };
    let shared = Arc::new((Mutex::new(cutter), work));
    let start = |_| {
        let shared = Arc::clone(&shared);
        let thread = thread::Builder::new().spawn(move || {
            let (cutter, work) = &*shared;
            while let Some((cuts, results)) = cutter.lock().ok().and_then(|mut cutter| cutter.next_batch()) {
                convert(cuts, work, &results);
            }
        });
        thread.ok()
    };
    let threads = Vec::from_iter((0..jobs.get()).map_while(start));
    assert!(!threads.is_empty(), "no thread could be started");
    InOrder {
        batches,
        batch: None,
        chunk: Vec::new().into_iter(),
        finished,
        demand,
        threads,
        has_input: false,
        foreign_run: ForeignRun::default(),
        giving_up: None,
    }
}

/// Consecutive records of one reader, as the one who takes their results sees them.
struct Batch<T, E> {
    reader: usize,
    bytes: usize,
    /// `None` comes after the last chunk.
    chunks: Receiver<Option<Vec<Item<T>>>>,
    /// How the reader ended, if it did with these.
    end: Option<Result<(), E>>,
}

type Results<T> = SyncSender<Option<Vec<Item<T>>>>;

enum Item<T> {
    Done(T),
    /// With its record's end, unless the reader has counted it towards giving up already.
    Refused(Box<Refusal>, Option<Position>),
    Block,
}

/// What the one who takes the results tells the threads.
#[derive(Default)]
struct Demand {
    /// The readers before this one have been given up.
    first_wanted: AtomicUsize,
    /// Whether the current one may be given up soon. A read ahead of that could wait for a pipe forever.
    is_doubtful: AtomicBool,
}

struct Cutter<I, T, E> {
    readers: Enumerate<I>,
    current: Option<(usize, Reader<'static>)>,
    demand: Arc<Demand>,
    order: SyncSender<Batch<T, E>>,
    bytes_ahead: usize,
    finished_bytes: Receiver<usize>,
}

impl<I: Iterator<Item = Result<Reader<'static>, E>>, T, E> Cutter<I, T, E> {
    /// Cuts a batch and gives it its place in the order. `None` at the end, or if nobody takes results any more.
    fn next_batch(&mut self) -> Option<(Vec<Cut>, Results<T>)> {
        self.bytes_ahead -= self.finished_bytes.try_iter().sum::<usize>();
        while self.bytes_ahead > MAX_BYTES_AHEAD
            || self.bytes_ahead > 0 && self.demand.is_doubtful.load(Ordering::Relaxed)
        {
            self.bytes_ahead -= self.finished_bytes.recv().ok()?;
        }
        let wanted = self.demand.first_wanted.load(Ordering::Relaxed);
        let (position, reader) = match self.current.take().filter(|(position, _)| *position >= wanted) {
            Some((position, reader)) => (position, Ok(reader)),
            None => self.readers.next()?,
        };
        let (mut cuts, mut bytes) = (Vec::new(), 0);
        let end = match reader {
            Err(error) => Some(Err(error)),
            Ok(mut reader) => loop {
                let Some(cut) = reader.cut() else { break Some(Ok(())) };
                bytes += ITEM_BYTES + cut.text_bytes();
                cuts.push(cut);
                if bytes >= BATCH_BYTES || reader.may_wait {
                    self.current = Some((position, reader));
                    break None;
                }
            },
        };
        self.bytes_ahead += bytes;
        let (results, chunks) = mpsc::sync_channel(MAX_CHUNKS);
        self.order.send(Batch { reader: position, bytes, chunks, end }).ok()?;
        Some((cuts, results))
    }
}

fn convert<T>(cuts: Vec<Cut>, work: impl Fn(Sighting) -> T, results: &Results<T>) {
    let mut chunk = Vec::new();
    for (updates, end) in cuts.into_iter().map(Cut::parse) {
        for update in updates {
            chunk.push(match update {
                Update::Input(Ok(sighting)) => Item::Done(work(sighting)),
                Update::Input(Err(refusal)) => Item::Refused(refusal, end.clone()),
                _ => Item::Block,
            });
            if chunk.len() == CHUNK_ITEMS && results.send(Some(std::mem::take(&mut chunk))).is_err() {
                return;
            }
        }
    }
    // They are not wanted if this fails.
    results.send(Some(chunk)).and_then(|()| results.send(None)).ok();
}

struct InOrder<T, E> {
    batches: Receiver<Batch<T, E>>,
    batch: Option<Batch<T, E>>,
    chunk: std::vec::IntoIter<Item<T>>,
    finished: Sender<usize>,
    demand: Arc<Demand>,
    threads: Vec<JoinHandle<()>>,
    /// Whether the current reader has given any.
    has_input: bool,
    foreign_run: ForeignRun,
    /// The last refusal of a reader that is given up.
    giving_up: Option<Box<Refusal>>,
}

impl<T, E> Iterator for InOrder<T, E> {
    type Item = Reading<T, E>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(refusal) = self.giving_up.take() {
            return Some(Reading::Refused(refusal));
        }
        loop {
            let Some(batch) = &self.batch else {
                self.batch = Some(self.next_batch()?);
                continue;
            };
            let (reader, reading) = (batch.reader, self.chunk.next());
            let reading = match reading {
                Some(item) => self.read(item, reader),
                None => match batch.chunks.recv().expect("no reading thread panics") {
                    Some(chunk) => {
                        self.chunk = chunk.into_iter();
                        None
                    }
                    None => self.finish_batch(),
                },
            };
            if reading.is_some() {
                return reading;
            }
        }
    }
}

impl<T, E> InOrder<T, E> {
    fn next_batch(&mut self) -> Option<Batch<T, E>> {
        for batch in &self.batches {
            if batch.reader >= self.demand.first_wanted.load(Ordering::Relaxed) {
                return Some(batch);
            }
            self.finished.send(batch.bytes).ok();
        }
        for thread in self.threads.drain(..) {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        None
    }

    fn read(&mut self, item: Item<T>, reader: usize) -> Option<Reading<T, E>> {
        self.has_input |= !matches!(item, Item::Block);
        self.foreign_run.add(if let Item::Refused(refusal, _) = &item { Some(refusal) } else { None });
        self.demand.is_doubtful.store(self.foreign_run.has_begun(), Ordering::Relaxed);
        match item {
            Item::Done(done) => Some(Reading::Done(done)),
            Item::Refused(refusal, end) => {
                if let Some(end) = end.filter(|_| self.foreign_run.is_too_long()) {
                    self.giving_up = Some(ForeignRun::refusal(&end));
                    self.demand.first_wanted.store(reader + 1, Ordering::Relaxed);
                    self.chunk = Vec::new().into_iter();
                    // The reader ends with this batch.
                    self.batch.iter_mut().for_each(|batch| batch.end = Some(Ok(())));
                    self.finish_batch();
                }
                Some(Reading::Refused(refusal))
            }
            Item::Block => None,
        }
    }

    fn finish_batch(&mut self) -> Option<Reading<T, E>> {
        let Batch { reader, bytes, end, .. } = self.batch.take()?;
        // The threads may have ended.
        self.finished.send(bytes).ok();
        let end = end?;
        self.foreign_run = ForeignRun::default();
        let had_input = std::mem::take(&mut self.has_input);
        end.map_or_else(
            |error| Some(Reading::Unopened(error)),
            |()| (!had_input).then_some(Reading::Empty(reader)),
        )
    }
}
