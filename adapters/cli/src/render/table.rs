//! Rows in aligned columns.

use super::DIM;
use crate::output::escaped;

/// Cells are escaped. A column of numbers is aligned on the right.
pub(crate) fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<_>> = rows.into_iter().map(|row| row.iter().map(escaped).collect()).collect();
    let layout = |(position, heading): (usize, &&str)| {
        let mut cells = rows.iter().map(|row| &row[position]);
        let width = cells.clone().map(|cell| cell.chars().count()).fold(heading.len(), usize::max);
        (width, cells.all(|cell| cell.bytes().all(|byte| b"0123456789+-.e".contains(&byte))))
    };
    let columns: Vec<_> = headings.iter().enumerate().map(layout).collect();
    let line = |cells: &mut dyn Iterator<Item = &str>| {
        let padded = cells.zip(&columns).map(|(cell, &(width, is_numeric))| {
            if is_numeric { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    let head = format!("{DIM}{}{DIM:#}", line(&mut headings.iter().copied()));
    rows.iter().fold(head, |text, row| text + "\n" + &line(&mut row.iter().map(String::as_str)))
}
