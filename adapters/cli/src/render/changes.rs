//! The feed's changes, as lines of a table.

use kb_sol_engine::feed::Change;
use kb_sol_views::Tokens;
use kb_sol_views::text::escaped;

use super::MarketRow;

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
