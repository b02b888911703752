//! Rows in aligned columns.

use comfy_table::{CellAlignment, Table, presets};

use super::DIM;
use crate::output::escaped;

/// Cells are escaped. A column of numbers is aligned on the right.
pub(crate) fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<_>> = rows.into_iter().map(|row| row.iter().map(escaped).collect()).collect();
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(headings).add_rows(&rows);
    for (position, column) in table.column_iter_mut().enumerate() {
        let is_numeric =
            rows.iter().all(|row| row[position].bytes().all(|byte| b"0123456789+-.e".contains(&byte)));
        column.set_padding((0, 2)).set_cell_alignment(if is_numeric {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    let text = table.trim_fmt();
    let (head, body) = text.split_at(text.find('\n').unwrap_or(text.len()));
    format!("{DIM}{head}{DIM:#}{body}")
}
