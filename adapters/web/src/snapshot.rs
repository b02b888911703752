//! The store as one request sees it: one snapshot, which cannot be written and has a deadline.

use std::cell::{Cell, RefCell};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kb_sol_engine::store::{Column, Lock, OnConflict, Query, Session, Storage, Table, Value, Work};
use kb_sol_engine::{SchemaHealth, StatusReader, StoreError, StoreErrorKind, StoreStatus, read};

use crate::reply::{Failure, Result};
use crate::summaries::{Computation, Freshness, Summaries, Summary};

type Stored<T> = std::result::Result<T, StoreError>;

pub(crate) struct Context<'a> {
    pub(crate) deadline: Instant,
    pub(crate) freshness: Freshness,
    pub(crate) health: SchemaHealth,
    pub(crate) summaries: &'a Summaries,
    /// Is set if the request did without a summary that another is computing.
    pub(crate) awaited: &'a Cell<Option<Computation>>,
}

pub(crate) struct Snapshot<'a> {
    session: RefCell<Limited<'a>>,
    context: &'a Context<'a>,
    staleness: Cell<Option<Duration>>,
}

impl Snapshot<'_> {
    pub(crate) fn take<T>(
        store: &dyn Storage,
        context: &Context<'_>,
        work: &dyn Fn(&Snapshot<'_>) -> Result<T>,
    ) -> Result<T> {
        let (deadline, mut outcome) = (context.deadline, None);
        let ended = store.read(&mut |session| {
            session.limit_time(Some(deadline.saturating_duration_since(Instant::now())))?;
            let limited = RefCell::new(Limited { session: &mut *session, deadline });
            let result = work(&Snapshot { session: limited, context, staleness: Cell::new(None) });
            session.limit_time(None)?;
            let cause = result.as_ref().err().and_then(|failure| failure.cause.clone());
            outcome = Some(result);
            cause.map_or(Ok(()), Err)
        });
        match (outcome, ended) {
            // A statement that was stopped leaves nothing to commit, and a page may have done without its rows.
            (Some(Ok(value)), _) if Instant::now() >= deadline => Ok(value),
            (_, Err(_)) if Instant::now() >= deadline => Err(Failure::too_slow()),
            (_, Err(error)) => Err(error.into()),
            (outcome, Ok(())) => outcome.unwrap_or_else(|| Err(Failure::internal("the store did not read"))),
        }
    }

    /// What `compute` gives, or gave for the same `key` not long ago. This is for what reads more than it returns.
    pub(crate) fn summary<T: Send + Sync + 'static>(
        &self,
        key: String,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let compute =
            || compute().map_err(|failure| if self.is_late() { Failure::too_slow() } else { failure });
        match self.context.summaries.get(key, &self.context.freshness, compute) {
            Summary::Ready(value, staleness) => {
                self.staleness.set(self.staleness.get().max(staleness));
                value
            }
            // The request runs again when the summary is there. This stands only if its time is up before that.
            Summary::Pending(computation) => {
                self.context.awaited.set(Some(computation));
                Err(Failure::too_slow())
            }
        }
    }

    /// The age of the oldest summary that was used although the store has changed since.
    pub(crate) fn staleness(&self) -> Option<Duration> {
        self.staleness.get()
    }

    pub(crate) fn health(&self) -> &SchemaHealth {
        &self.context.health
    }

    pub(crate) fn is_late(&self) -> bool {
        Instant::now() >= self.context.deadline
    }
}

impl Storage for Snapshot<'_> {
    fn read(&self, work: Work<'_>) -> Stored<()> {
        work(&mut *self.session.borrow_mut())
    }

    fn write(&self, _: Work<'_>) -> Stored<()> {
        only_reads()
    }

    fn has_one_writer(&self) -> bool {
        true
    }
}

impl StatusReader for Snapshot<'_> {
    fn status(&self) -> Stored<StoreStatus> {
        read::status(self)
    }

    fn schema_health(&self) -> Stored<SchemaHealth> {
        Ok(self.health().clone())
    }
}

/// Begins no statement after its deadline.
struct Limited<'a> {
    session: &'a mut dyn Session,
    deadline: Instant,
}

impl Limited<'_> {
    fn in_time(&self) -> Stored<()> {
        match Instant::now() < self.deadline {
            true => Ok(()),
            false => Err(StoreError::new(StoreErrorKind::Unavailable, "the time is up")),
        }
    }
}

fn only_reads<T>() -> Stored<T> {
    Err(StoreError::new(StoreErrorKind::Unavailable, "the server only reads"))
}

impl Session for Limited<'_> {
    fn select(&mut self, query: &Query) -> Stored<Vec<Vec<Value<'static>>>> {
        self.in_time().and_then(|()| self.session.select(query))
    }

    fn count(&mut self, query: &Query, distinct: Option<Column>) -> Stored<Vec<Vec<Value<'static>>>> {
        self.in_time().and_then(|()| self.session.count(query, distinct))
    }

    fn slots_at(&mut self, times: Option<RangeInclusive<i64>>) -> Stored<Option<RangeInclusive<u64>>> {
        self.in_time().and_then(|()| self.session.slots_at(times))
    }

    fn insert(&mut self, _: Table<'_>, _: &[Vec<Value<'_>>], _: OnConflict) -> Stored<()> {
        only_reads()
    }

    fn update(&mut self, _: Table<'_>, _: usize, _: &[Vec<Value<'_>>]) -> Stored<()> {
        only_reads()
    }

    fn delete(&mut self, _: &Query) -> Stored<u64> {
        only_reads()
    }

    fn create_table(&mut self, _: Table<'_>) -> Stored<()> {
        only_reads()
    }

    fn lock(&mut self, _: Lock, _: bool) -> Stored<()> {
        only_reads()
    }
}
