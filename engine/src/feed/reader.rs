//! Reads one dataset's changes.

use std::collections::{HashSet, VecDeque};

use super::cursor::Cursor;
use super::log::{self, Entry, Head};
use super::selection::{Selected, Selection};
use crate::materialize::{self, Usd};
use crate::pipeline::registry::processors;
use crate::read::{Listed, MarketFilter};
use crate::store::choice;
use crate::store::tables::RawRow;
use crate::store::{self, Column, Comparison, Query, Row, Session, Storage};
use crate::{Commitment, Signature, StoreError};

/// A transaction whose rows have changed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Change<R> {
    /// Where to go on once this change is dealt with.
    pub cursor: Cursor,
    /// The transaction.
    pub signature: Signature,
    /// All its current rows that the filter selects, in place of any before. With none, it is retracted.
    pub rows: Vec<R>,
    /// Whether it has rows and is not finalized. It then comes again when it is finalized, moved or retracted.
    pub is_provisional: bool,
    /// What each row was [worth](crate::read::usd_values) when it was read. Only [`Feed::matching`] gives values.
    pub usd_values: Vec<Option<Usd>>,
}

impl<R> Change<R> {
    /// The same change, with what `view` makes of each row and its dollar value.
    pub fn map<V>(self, mut view: impl FnMut(R, Option<Usd>) -> V) -> Change<V> {
        let Self { cursor, signature, rows, is_provisional, usd_values } = self;
        let rows = rows.into_iter().zip(&usd_values).map(|(row, usd)| view(row, *usd)).collect();
        Change { cursor, signature, rows, is_provisional, usd_values }
    }
}

/// Why a feed cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum FeedError {
    #[error(
        "the cursor is older than the change log's retention, so retractions after it are forgotten; \
         drop what was read, and start again without it"
    )]
    Expired,
    #[error("the cursor is from another store; name that store, or start without the cursor")]
    OtherStore,
    #[error(
        "the cursor is from another copy of this store, or the store was restored from a backup; \
         drop what was read, and start again without it"
    )]
    Diverged,
    #[error("the store has no change log yet; it needs `kb-sol migrate`")]
    NoLog,
    #[error("{0} is not a dataset of this store; call `Pipeline::register` first")]
    UnknownDataset(&'static str),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// What one step of a feed gave.
#[derive(Debug, Clone, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "most steps give a change")]
pub enum Advance<R> {
    /// The next change.
    Change(Change<R>),
    /// A stretch of the log with nothing that the filter selects.
    Skipped,
    /// The end of the log, for now.
    End,
}

/// The changes to the dataset whose row is `R`, built in or your own, in the order in which they were committed.
///
/// As an iterator it ends at the end of the log, and after an error. Asked again, it goes on from where it was.
/// `kb_sol_runtime::Tail` waits for more instead.
pub struct Feed<'a, R> {
    storage: &'a dyn Storage,
    selection: Selection<'a, R>,
    /// Whether the store is known to have the dataset.
    is_checked: bool,
    has_failed: bool,
    /// After all that has been handed out.
    cursor: Option<Cursor>,
    page: Option<Page<R>>,
}

struct Page<R> {
    changes: VecDeque<Change<R>>,
    end: Cursor,
    is_last: bool,
}

impl<'a, R: Row> Feed<'a, R> {
    /// A feed from the log's beginning, which gives every transaction that has rows.
    pub fn new(storage: &'a dyn Storage) -> Self {
        let (is_checked, has_failed, cursor, page) = Default::default();
        Self { storage, selection: Selection::new(), is_checked, has_failed, cursor, page }
    }

    /// Goes on after this cursor or, with `None`, starts at the log's beginning.
    pub fn after(self, cursor: impl Into<Option<Cursor>>) -> Self {
        Self { cursor: cursor.into(), page: None, ..self }
    }

    /// Passes over all that the log has now.
    pub fn after_end(self) -> Result<Self, FeedError> {
        let head = store::read(self.storage, Head::read)?.ok_or(FeedError::NoLog)?;
        Ok(self.after(Cursor::at_start(&head).moved_to(head.last_position)))
    }

    /// Gives only the rows that meet `filter`, as a [listing](crate::read::list) does. A transaction that stops meeting
    /// it is retracted. A condition on dollars goes by the prices that the store has when the change is read.
    pub fn matching(mut self, filter: MarketFilter) -> Self
    where
        R: Listed,
    {
        self.selection.add_filter(filter);
        self
    }

    /// The same for a condition of your own. It must depend on the row alone, and must not ask that the row be
    /// provisional or lack its block time or position: the log does not keep a row as it was before those settled.
    pub fn selecting(mut self, is_wanted: impl Fn(&R) -> bool + 'a) -> Self {
        self.selection.add_condition(is_wanted);
        self
    }

    /// The store that it reads.
    pub fn storage(&self) -> &'a dyn Storage {
        self.storage
    }

    /// The place after all that it has given or passed over. With a filter that is seldom met, this is newer than the
    /// last change's cursor. There is none before the first read from the log's beginning.
    pub fn cursor(&self) -> Option<Cursor> {
        self.cursor
    }

    /// Gives the next change, and reads the store at most once for it.
    pub fn advance(&mut self) -> Result<Advance<R>, FeedError> {
        let mut page = match self.page.take() {
            Some(page) => page,
            None => store::read(self.storage, |session| self.read_page(session))??,
        };
        self.is_checked = true;
        let Some(change) = page.changes.pop_front() else {
            self.cursor = Some(page.end);
            return Ok(if page.is_last { Advance::End } else { Advance::Skipped });
        };
        (self.cursor, self.page) = (Some(change.cursor), Some(page));
        Ok(Advance::Change(change))
    }

    fn read_page(&self, session: &mut dyn Session) -> store::Result<Result<Page<R>, FeedError>> {
        let Some(head) = Head::read(session)? else { return Ok(Err(FeedError::NoLog)) };
        if !self.is_checked && !is_dataset(session, R::TABLE.name)? {
            return Ok(Err(FeedError::UnknownDataset(R::TABLE.name)));
        }
        let start = self.cursor.unwrap_or_else(|| Cursor::at_start(&head));
        let datasets = self.selection.datasets()?;
        choice::require(session, self.selection.tables)?;
        let (mut entries, is_last) = log::page(session, &datasets, start.position..=head.last_position)?;
        let own =
            entries.first().is_some_and(|entry| entry.position == start.position).then(|| entries.remove(0));
        if let Err(error) = start.check(&head, own.as_ref()) {
            return Ok(Err(error));
        }
        let end = entries.last().map_or(start, |entry| start.at(entry));
        let end = if is_last { end.moved_to(head.last_position) } else { end };
        log::keep_latest(session, &datasets, &mut entries)?;
        Ok(Ok(Page { changes: self.changes(session, &entries, start)?, end, is_last }))
    }

    fn changes(
        &self,
        session: &mut dyn Session,
        entries: &[Entry],
        start: Cursor,
    ) -> store::Result<VecDeque<Change<R>>> {
        let signatures = Vec::from_iter(entries.iter().map(|entry| entry.signature));
        let Selected { rows: mut selected, retracted, priced_out } =
            self.selection.read(session, &signatures)?;
        let provisional = Query::of::<RawRow>().any_of(Column::SIGNATURE, selected.keys()).filter(
            RawRow::commitment,
            Comparison::NotEqual,
            &Commitment::Finalized,
        );
        let provisional = HashSet::<Signature>::from_iter(session.column(provisional, Column::SIGNATURE)?);

        let change = |entry: &Entry| {
            let (signature, is_provisional) = (entry.signature, provisional.contains(&entry.signature));
            let is_retracted = retracted.contains(&signature)
                || priced_out.contains(&signature) && start.may_have_seen(entry);
            let rows = selected.remove(&signature).or(is_retracted.then(Vec::new))?;
            let (rows, usd_values) = rows.into_iter().unzip();
            Some(Change { cursor: start.at(entry), signature, rows, is_provisional, usd_values })
        };
        Ok(entries.iter().filter_map(change).collect())
    }
}

impl<R: Row> Iterator for Feed<'_, R> {
    type Item = Result<Change<R>, FeedError>;

    fn next(&mut self) -> Option<Self::Item> {
        if std::mem::take(&mut self.has_failed) {
            return None;
        }
        loop {
            match self.advance() {
                Ok(Advance::Change(change)) => return Some(Ok(change)),
                Ok(Advance::Skipped) => {}
                Ok(Advance::End) => return None,
                Err(error) => {
                    self.has_failed = true;
                    return Some(Err(error));
                }
            }
        }
    }
}

impl<R: Row> std::fmt::Debug for Feed<'_, R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Feed")
            .field("dataset", &R::TABLE.name)
            .field("cursor", &self.cursor)
            .finish_non_exhaustive()
    }
}

fn is_dataset(session: &mut dyn Session, name: &str) -> store::Result<bool> {
    Ok(materialize::built_in_tables().iter().any(|table| table.name == name)
        || processors(session)?.iter().any(|known| known.is_dataset() && known.name == name))
}
