//! The feed's changes, as lines of JSON or of a table.

use kb_sol_engine::Signature;
use kb_sol_engine::feed::{Change, Cursor};
use serde::{Serialize, Serializer};

use super::{MarketRow, PROVISIONAL, Tokens};
use crate::output::escaped;

#[derive(Serialize)]
#[serde(bound = "R: MarketRow")]
pub(crate) struct ChangeLine<'a, R> {
    cursor: Cursor,
    signature: Signature,
    rows: Vec<Members<'a, R>>,
    provisional: bool,
}

/// A row as its listing prints it, and whether it is provisional.
struct Members<'a, R>(&'a R, bool);

impl<R: MarketRow> Serialize for Members<'_, R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(R::columns().zip(self.0.values()).chain([(PROVISIONAL, self.1.into())]))
    }
}

impl<'a, R> ChangeLine<'a, R> {
    pub(crate) fn new(change: &'a Change<R>) -> Self {
        let rows = change.rows.iter().map(|row| Members(row, change.is_provisional)).collect();
        Self { cursor: change.cursor, signature: change.signature, rows, provisional: change.is_provisional }
    }
}

/// A table that is printed as it grows. Each column is as wide as its widest cell so far.
#[derive(Default)]
pub(crate) struct ChangeTable {
    widths: Vec<usize>,
}

impl ChangeTable {
    pub(crate) fn lines<R: MarketRow>(&mut self, change: &Change<R>, tokens: &Tokens) -> String {
        if change.rows.is_empty() {
            return format!("retracted    {}\n", change.signature);
        }
        let state = if change.is_provisional { "provisional" } else { "finalized" };
        let cells =
            |row: &R| Vec::from_iter([state.into()].into_iter().chain(row.cells(tokens).iter().map(escaped)));
        let mut rows = Vec::from_iter(change.rows.iter().map(cells));
        if self.widths.is_empty() {
            rows.insert(0, ["state"].into_iter().chain(R::headings()).map(String::from).collect());
            self.widths = vec![0; rows[0].len()];
            self.widths[0] = "provisional".len();
        }
        for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
            self.widths[column] = self.widths[column].max(cell.chars().count());
        }
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&self.widths).map(|(cell, width)| format!("{cell:width$}  "));
            String::from_iter(cells).trim_end().to_owned() + "\n"
        };
        rows.iter().map(line).collect()
    }
}
