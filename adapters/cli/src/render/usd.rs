//! Dollar values.

use kb_sol_engine::materialize::Usd;
use kb_sol_views::{Tokens, Valued};

use super::MarketRow;

pub(crate) const DOLLARS_ADVICE: &str = "For dollar values, run `kb-sol backfill --address POOL --slots FIRST..LAST` on a SOL/USDC pool, over the same time.";

/// The value stands before the row's last cell, which is its long signature.
impl<R: MarketRow> MarketRow for Valued<R> {
    const HEADINGS: &[&str] = R::HEADINGS;

    fn headings() -> Vec<&'static str> {
        before_last(R::headings(), "usd")
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        before_last(self.row.cells(tokens), dollars(self.usd))
    }

    fn lacks_value(&self) -> bool {
        self.usd.is_none()
    }
}

fn before_last<T>(mut cells: Vec<T>, cell: T) -> Vec<T> {
    cells.insert(cells.len().saturating_sub(1), cell);
    cells
}

/// To the cent.
pub(crate) fn dollars(usd: Option<Usd>) -> String {
    usd.map_or("-".into(), |usd| format!("{:.2}", usd.to_f64()))
}
