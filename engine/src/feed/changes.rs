//! What a commit does to datasets' rows, gathered as it goes and logged as its last write.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value as Json;

use super::former_rows::{FormerRow, to_json};
use super::log::{self, ENTRY_KEY, Entry, Head};
use super::retention;
use crate::store::{Column, Field, OnConflict, Query, Result, Session, Table, Value};
use crate::{Signature, materialize};

/// The changes of one commit. The writer must hold the locks on their transactions' raw rows.
#[derive(Default)]
pub(crate) struct Changes {
    edits: BTreeMap<Signature, BTreeMap<String, Edit>>,
    touches: HashMap<Signature, Touch>,
}

/// What became of one transaction's rows in one dataset.
#[derive(Default)]
struct Edit {
    has_rows: bool,
    has_new_rows: bool,
    is_in_place: bool,
    /// `None` stands for rows that could not be read.
    gone: Vec<Option<Json>>,
}

/// Which of a transaction's rows changed in place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Touch {
    /// Those of the built-in datasets that have a block time.
    Dated,
    All,
}

impl Changes {
    /// Records that `gone` were deleted and `new` inserted, and whether that leaves any rows. A row that goes and comes
    /// back within the commit is no change.
    pub(crate) fn replace(
        &mut self,
        table: Table<'_>,
        signature: Signature,
        gone: &[Vec<Value<'_>>],
        new: &[Vec<Value<'_>>],
        has_rows: bool,
    ) {
        if gone.is_empty() && new.is_empty() {
            return;
        }
        let edit = self.edit(signature, table.name);
        edit.has_rows = has_rows;
        edit.gone.extend(gone.iter().map(|row| Some(to_json(table, row))));
        for row in new {
            let json = (!edit.gone.is_empty()).then(|| to_json(table, row));
            match edit.gone.iter().position(|gone| *gone == json) {
                Some(position) => drop(edit.gone.remove(position)),
                None => edit.has_new_rows = true,
            }
        }
    }

    /// Records that all the rows of these transactions go. It reads them, so call it before they are deleted.
    /// `tables` are the datasets whose columns are known.
    pub(crate) fn retract(
        &mut self,
        session: &mut dyn Session,
        signatures: &[Signature],
        tables: &[Table<'_>],
    ) -> Result<()> {
        let entries = log::with_rows(session, signatures)?;
        for table in tables {
            let own = entries.iter().filter(|entry| entry.dataset == table.name);
            self.keep_former(session, *table, own.map(|entry| &entry.signature))?;
        }
        for Entry { signature, dataset, .. } in entries {
            let edit = self.edit(signature, &dataset);
            edit.has_rows = false;
            if edit.gone.is_empty() {
                edit.gone.push(None);
            }
        }
        Ok(())
    }

    /// Records that these transactions' rows in `table` are about to change in a way that a filter can tell.
    pub(crate) fn keep_former<'a>(
        &mut self,
        session: &mut dyn Session,
        table: Table<'_>,
        signatures: impl IntoIterator<Item = &'a Signature>,
    ) -> Result<()> {
        let mut query = Query::on(table).any_of(Column::SIGNATURE, signatures);
        query.columns.push(Column::SIGNATURE);
        for mut row in session.values(&query)? {
            let signature = Field::from_value(row.remove(table.columns.len()))?;
            self.replace(table, signature, &[row], &[], true);
        }
        Ok(())
    }

    /// Records that the transaction's rows, if it has any, changed in place.
    pub(crate) fn touch(&mut self, signature: Signature, touch: Touch) {
        let widest = self.touches.entry(signature).or_insert(touch);
        *widest = touch.max(*widest);
    }

    /// Writes them to the log, with the transactions in the order of `order`, and wakes its readers.
    ///
    /// Other writers that have changes wait from here until the commit, so little should follow, and no other lock.
    pub(crate) fn append<K: Ord>(
        mut self,
        session: &mut dyn Session,
        order: impl Fn(&Signature) -> K,
    ) -> Result<()> {
        self.edits.values_mut().for_each(|edits| edits.retain(|_, edit| edit.is_change()));
        let dated = materialize::dated_tables();
        for Entry { signature, dataset, .. } in log::with_rows(session, self.touches.keys())? {
            if self.touches[&signature] == Touch::All || dated.iter().any(|table| table.name == dataset) {
                let unedited = Edit { has_rows: true, ..Edit::default() };
                self.edits.entry(signature).or_default().entry(dataset).or_insert(unedited).is_in_place =
                    true;
            }
        }
        let mut edits = Vec::from_iter(self.edits.into_iter().filter(|(_, edits)| !edits.is_empty()));
        if edits.is_empty() {
            return Ok(());
        }
        edits.sort_by_cached_key(|(signature, _)| order(signature));

        let (mut head, mut entries, mut former) = (Head::lock(session)?, Vec::new(), Vec::new());
        for (signature, edits) in edits {
            let position = head.next_position();
            for (dataset, Edit { has_rows, is_in_place, gone, .. }) in edits {
                let row = |row_json| FormerRow { signature, dataset: dataset.clone(), position, row_json };
                former.extend(gone.into_iter().map(row));
                entries.push(Entry { signature, dataset, position, has_rows, is_in_place });
            }
        }
        session.put(&entries, OnConflict::Update(ENTRY_KEY))?;
        if let Some(last) = former.last() {
            head.last_removal = last.position;
            session.add(&former)?;
            retention::make_room(session, &mut head, former.len() as u64)?;
        }
        if let Some(last) = entries.iter().rfind(|entry| entry.is_in_place) {
            head.last_removal = head.last_removal.max(last.position);
        }
        head.save(session)?;
        session.notify_listeners()
    }

    fn edit(&mut self, signature: Signature, dataset: &str) -> &mut Edit {
        self.edits.entry(signature).or_default().entry(dataset.into()).or_default()
    }
}

impl Edit {
    fn is_change(&self) -> bool {
        self.has_new_rows || !self.gone.is_empty()
    }
}
