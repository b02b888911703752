//! Dollar values.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::Usd;
use serde_json::Value;

use super::{MarketRow, Tokens};

/// A row and what it is worth. The table has that before the row's last cell, which is its long signature.
pub(crate) struct Valued<R> {
    pub(crate) row: R,
    pub(crate) usd: Option<Usd>,
}

impl<R: MarketRow> MarketRow for Valued<R> {
    const HEADINGS: &[&str] = R::HEADINGS;

    fn headings() -> Vec<&'static str> {
        before_last(R::headings(), "usd")
    }

    fn columns() -> impl Iterator<Item = &'static str> {
        R::columns().chain(["value_usd"])
    }

    fn values(&self) -> Vec<Value> {
        self.row.values().into_iter().chain([number(self.usd)]).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.row.mints()
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        before_last(self.row.cells(tokens), dollars(self.usd))
    }
}

fn before_last<T>(mut cells: Vec<T>, cell: T) -> Vec<T> {
    cells.insert(cells.len().saturating_sub(1), cell);
    cells
}

pub(crate) fn number(usd: Option<Usd>) -> Value {
    usd.map(Usd::to_f64).into()
}

/// To the cent.
pub(crate) fn dollars(usd: Option<Usd>) -> String {
    usd.map_or("-".into(), |usd| format!("{:.2}", usd.to_f64()))
}
