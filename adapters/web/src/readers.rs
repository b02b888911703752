//! Runs requests on the store: a few at a time, each within a time limit, and at a pace that leaves room for a writer.

use std::cell::Cell;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use kb_sol_engine::{SchemaHealth, StoreError};
use kb_sol_views::ReadStore;
use tokio::sync::{Semaphore, watch};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout_at};

use crate::lock;
use crate::reply::{Failure, Result};
use crate::snapshot::{Context, Snapshot};
use crate::summaries::{Computation, Freshness, Summaries};

const READERS: usize = 4;
/// How often the store is asked whether it has changed, while someone follows the feed.
const POLL: Duration = Duration::from_millis(25);
/// A store counts as being written for so long after a change is seen.
const WRITING: Duration = Duration::from_secs(5);
/// For a page that gave up on a part at the deadline to finish the rest.
const GRACE: Duration = Duration::from_millis(500);
const HEALTH_LASTS: Duration = Duration::from_secs(10);

type Handle = Box<dyn ReadStore + Send + Sync>;

pub(crate) struct Readers {
    handles: Vec<Mutex<Handle>>,
    turns: Arc<Semaphore>,
    /// Revisions can be compared only if they come from one handle.
    watched: Handle,
    /// The last revision that was seen, and when it took the place of another.
    latest: Mutex<(Option<String>, Option<Instant>)>,
    changes: watch::Sender<()>,
    health: Mutex<Option<(SchemaHealth, Instant)>>,
    pace: Mutex<Pace>,
    summaries: Summaries,
    timeout: Duration,
}

impl Readers {
    pub(crate) fn open<S: ReadStore + Send + Sync + 'static>(
        open: impl Fn() -> std::result::Result<S, StoreError>,
        timeout: Duration,
    ) -> std::result::Result<Self, StoreError> {
        let open = || open().map(|store| Box::new(store) as Handle);
        let watched = open()?;
        Ok(Self {
            handles: (0..READERS).map(|_| open().map(Mutex::new)).collect::<std::result::Result<_, _>>()?,
            turns: Arc::new(Semaphore::new(READERS)),
            latest: Mutex::new((watched.revision()?, None)),
            watched,
            changes: watch::Sender::new(()),
            health: Mutex::default(),
            pace: Mutex::new(Pace::new(std::thread::available_parallelism().map_or(1, usize::from))),
            summaries: Summaries::default(),
            timeout: timeout.min(Duration::from_secs(86_400)),
        })
    }

    /// Calls `work` on one snapshot, and again if the store has to start over.
    ///
    /// If it needs a summary that another request is computing, it waits for that with no turn, and starts over too.
    pub(crate) async fn read<T: Send + 'static>(
        self: &Arc<Self>,
        mut work: impl Fn(&Snapshot<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let asked = Instant::now();
        let (deadline, mut without_summary) = (asked + self.timeout, Err(Failure::too_slow()));
        loop {
            let attempt = timeout_at((deadline + GRACE).into(), self.in_turn(asked, work)).await;
            let Ok(attempt) = attempt else { return without_summary };
            let (result, awaited, same_work) = attempt?;
            let Some(mut computation) = awaited else {
                return if Instant::now() < deadline { result } else { result.or(without_summary) };
            };
            if timeout_at(deadline.into(), computation.changed()).await.is_err() {
                return result;
            }
            (work, without_summary) = (same_work, result);
        }
    }

    /// Gives the result, the summary that it lacked, and `work` back.
    async fn in_turn<T: Send + 'static, W: Fn(&Snapshot<'_>) -> Result<T> + Send + 'static>(
        self: &Arc<Self>,
        asked: Instant,
        work: W,
    ) -> Result<(Result<T>, Option<Computation>, W)> {
        let turn = self.turns.clone().acquire_owned().await.map_err(Failure::internal)?;
        while let Some(rest) = { lock(&self.pace).rest(Instant::now()) } {
            sleep(rest).await;
        }
        let readers = self.clone();
        let job = spawn_blocking(move || {
            let (start, awaited) = (Instant::now(), Cell::new(None));
            let result = readers.run(asked, &awaited, &work);
            if lock(&readers.latest).1.is_some_and(|changed| changed.elapsed() < WRITING) {
                lock(&readers.pace).charge(start..Instant::now());
            }
            drop(turn);
            (result, awaited.into_inner(), work)
        });
        job.await.map_err(|_| Failure::internal("kb-sol has a fault; its output has the details"))
    }

    fn run<T>(
        &self,
        asked: Instant,
        awaited: &Cell<Option<Computation>>,
        work: &dyn Fn(&Snapshot<'_>) -> Result<T>,
    ) -> Result<T> {
        // Each turn has a handle. The revision comes first, so that the snapshot is at least as new.
        let free = self.handles.iter().find_map(|handle| match handle.try_lock() {
            Err(std::sync::TryLockError::Poisoned(handle)) => Some(handle.into_inner()),
            handle => handle.ok(),
        });
        let store = free.ok_or_else(|| Failure::internal("no reader is free"))?;
        let (taken, deadline) = (Instant::now(), asked + self.timeout);
        let freshness = Freshness { revision: self.revision()?, asked, taken };
        let context = Context {
            deadline,
            freshness,
            health: self.health(&store)?,
            summaries: &self.summaries,
            awaited,
        };
        Snapshot::take(&**store, &context, work)
    }

    /// A schema that is not whole is looked at every time, so that `migrate` takes effect at once.
    fn health(&self, store: &Handle) -> Result<SchemaHealth> {
        let known = lock(&self.health).clone();
        if let Some((health, _)) =
            known.filter(|(health, time)| health.is_healthy() && time.elapsed() < HEALTH_LASTS)
        {
            return Ok(health);
        }
        let health = store.schema_health()?;
        if !health.unknown_migrations.is_empty() {
            return Err(Failure::unavailable(
                "a newer release of kb-sol has migrated the database; upgrade to serve it",
            ));
        }
        *lock(&self.health) = Some((health.clone(), Instant::now()));
        Ok(health)
    }

    fn revision(&self) -> Result<Option<String>> {
        let revision = self.watched.revision()?;
        let mut latest = lock(&self.latest);
        if revision.is_none() || latest.0 != revision {
            *latest = (revision.clone(), Some(Instant::now()));
            self.changes.send_replace(());
        }
        Ok(revision)
    }

    /// Is marked as changed after any commit.
    pub(crate) fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Looks for commits on behalf of all who wait for [`changes`](Self::changes).
    pub(crate) async fn watch(self: Arc<Self>) {
        loop {
            sleep(POLL).await;
            let readers = self.clone();
            // Those who wait meet an error themselves when they next read.
            if self.changes.receiver_count() > 0
                && !matches!(spawn_blocking(move || readers.revision()).await, Ok(Ok(_)))
            {
                sleep(POLL * 40).await;
            }
        }
    }
}

/// Keeps reads to a quarter of the processors, apart from short bursts.
struct Pace {
    processors: u32,
    /// When the reads so far will have been paid for.
    paid_until: Instant,
}

impl Pace {
    const BURST: Duration = Duration::from_millis(250);
    /// One slow read must not hold up all others for long.
    const MOST_OWED: Duration = Duration::from_secs(2);

    fn new(processors: usize) -> Self {
        Self { processors: processors.try_into().unwrap_or(u32::MAX), paid_until: Instant::now() }
    }

    fn charge(&mut self, read: std::ops::Range<Instant>) {
        let owed = (read.end - read.start) * 4 / self.processors;
        self.paid_until = (self.paid_until.max(read.start) + owed).min(read.end + Self::MOST_OWED);
    }

    /// How long the next read has to wait.
    fn rest(&self, now: Instant) -> Option<Duration> {
        self.paid_until.checked_duration_since(now + Self::BURST).filter(|rest| !rest.is_zero())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn busy_readers_get_a_quarter_of_the_processors() {
        let (mut pace, read) = (Pace::new(2), Duration::from_millis(10));
        let (start, mut now) = (pace.paid_until, pace.paid_until);
        assert_eq!(pace.rest(now), None);
        for _ in 0..1000 {
            now += pace.rest(now).unwrap_or_default();
            pace.charge(now..now + read);
            now += read;
        }
        assert_eq!(now - start, Duration::from_millis(19_740));

        pace.charge(now..now + Duration::from_secs(10));
        assert_eq!(pace.rest(now + Duration::from_secs(10)), Some(Pace::MOST_OWED - Pace::BURST));
    }
}
