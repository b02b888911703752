//! What a database must do to hold a kb-sol store.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::{Column, Query, StoreError, Table, Value};

/// The statements of one database transaction.
pub type Work<'a> = &'a mut dyn FnMut(&mut dyn Session) -> Result<(), StoreError>;

/// A database with transactions. It knows tables and values, and none of kb-sol's rules.
///
/// After a [retryable](StoreError::is_retryable) error, either method may roll back and call `work` again.
pub trait Storage {
    /// Calls `work` on one snapshot.
    fn read(&self, work: Work<'_>) -> Result<(), StoreError>;

    /// Calls `work`, and commits all that it wrote, or nothing if it fails. Each statement sees what other writers
    /// had committed when it began.
    fn write(&self, work: Work<'_>) -> Result<(), StoreError>;

    /// Whether writes from several threads would only wait for each other. Such a store may ignore locks.
    fn has_one_writer(&self) -> bool;

    /// Begins to listen for [`Session::notify_listeners`], in any process. A store that gives `None` is polled.
    fn listen(&self) -> Result<Option<Box<dyn Listener>>, StoreError> {
        Ok(None)
    }

    /// Text that differs from any that this handle gave before if something was committed since, by any process. It may
    /// also differ when nothing was. A store that cannot tell gives `None`.
    fn revision(&self) -> Result<Option<String>, StoreError> {
        Ok(None)
    }
}

/// Hears of commits that added to the [change log](crate::feed).
pub trait Listener {
    /// Waits for up to `timeout`, and says whether there was such a commit since the last call. After an error, some
    /// may have been missed, and the listener is of no more use.
    fn wait(&mut self, timeout: Duration) -> Result<bool, StoreError>;
}

/// One open database transaction.
pub trait Session {
    /// The rows of `query`, each with a value for each of its columns.
    fn select(&mut self, query: &Query) -> Result<Vec<Vec<Value<'static>>>, StoreError>;

    /// Groups the rows of `query`, which has no keys, by its columns. Gives each group's values, and then how many
    /// rows it has or, with `distinct`, how many different values in that column. With no columns there is one group.
    fn count(
        &mut self,
        query: &Query,
        distinct: Option<Column>,
    ) -> Result<Vec<Vec<Value<'static>>>, StoreError>;

    /// A range with the slot of each row of [`Table::TRANSACTIONS`] whose `block_time` is in `times`, or is null if they are
    /// `None`. It is `None` if there is no such row. A listing by time reads only this range, which may be wider than need be.
    fn slots_at(
        &mut self,
        _times: Option<RangeInclusive<i64>>,
    ) -> Result<Option<RangeInclusive<u64>>, StoreError> {
        Ok(Some(0..=u64::MAX))
    }

    /// Adds rows. Columns that `table` leaves out are null.
    fn insert(
        &mut self,
        table: Table<'_>,
        rows: &[Vec<Value<'_>>],
        on_conflict: OnConflict,
    ) -> Result<(), StoreError>;

    /// For each of `rows`, finds the stored rows that agree in the first `key_length` columns, and sets the others.
    fn update(
        &mut self,
        table: Table<'_>,
        key_length: usize,
        rows: &[Vec<Value<'_>>],
    ) -> Result<(), StoreError>;

    /// Deletes the rows of `query`, with those that [cascade](Table::cascades), and counts the former.
    fn delete(&mut self, query: &Query) -> Result<u64, StoreError>;

    /// Creates a dataset's table, unless it exists.
    fn create_table(&mut self, table: Table<'_>) -> Result<(), StoreError>;

    /// Waits for `lock`, and holds it until the session ends. Any number of writers can hold it shared.
    fn lock(&mut self, lock: Lock, is_shared: bool) -> Result<(), StoreError>;

    /// Wakes every [`Listener`] once this transaction has committed.
    fn notify_listeners(&mut self) -> Result<(), StoreError> {
        Ok(())
    }

    /// Asks that a statement which is still running after `limit` be stopped with an error. Lift it with `None` before
    /// the session ends. A store may ignore it.
    fn limit_time(&mut self, _limit: Option<Duration>) -> Result<(), StoreError> {
        Ok(())
    }
}

/// What an insert does with a row whose unique key is taken. The number is how many leading columns make up the key.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnConflict {
    /// Fail with [`Rejected`](crate::StoreErrorKind::Rejected).
    Reject,
    /// Fail with [`Contention`](crate::StoreErrorKind::Contention): another writer won a race.
    Retry,
    /// Keep the stored row.
    Skip(usize),
    /// Give the stored row the other columns' values.
    Update(usize),
}

/// What writers take turns at, apart from rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lock {
    /// The set of decoders, venues and datasets. Whoever relies on it shares the lock, and takes it first.
    Registry,
    /// The counts of programs' instructions.
    Usage,
    /// The catalogs and candles.
    Markets,
}
