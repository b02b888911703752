//! Says of each listed row of a transaction whether a fork may still take it back.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::{Position, read};
use serde_json::Value;

use crate::render::{MarketRow, PROVISIONAL};

/// Where `R` has its slot and its signature. A candle has neither.
fn position_columns<R: MarketRow>() -> Option<(usize, usize)> {
    let find = |name| R::columns().position(|column| column == name);
    find("slot").zip(find("signature"))
}

/// `R`'s columns, and last `provisional` if its rows belong to transactions.
pub(super) fn columns<R: MarketRow>() -> Vec<&'static str> {
    R::columns().chain(position_columns::<R>().map(|_| PROVISIONAL)).collect()
}

/// Each row's values for those columns.
pub(super) fn values<R: MarketRow>(store: &Store<'_>, rows: &[R]) -> Result<Vec<Vec<Value>>> {
    let mut rows = Vec::from_iter(rows.iter().map(R::values));
    let Some((slot, signature)) = position_columns::<R>() else { return Ok(rows) };
    let position = |row: &Vec<Value>| {
        Some(Position { slot: row[slot].as_u64()?, signature: row[signature].as_str()?.parse().ok()? })
    };
    let positions = Vec::from_iter(rows.iter().map(position));
    let provisional = read::provisional(store, &positions.iter().flatten().copied().collect())?;
    for (row, position) in rows.iter_mut().zip(positions) {
        row.push(position.map(|position| provisional.contains(&position)).into());
    }
    Ok(rows)
}
