//! A row of JSON or CSV, with what its tokens call themselves.

use kb_sol_engine::store::Storage;
use kb_sol_engine::{Pubkey, StoreError};
use serde_json::Value;

use super::{MarketRow, Tokens};

/// A column that holds a mint, and the columns that are added for it.
type Addition = (&'static str, [&'static str; 3]);

const ADDITIONS: [Addition; 5] = [
    ("mint", ["token_name", "token_symbol", "token_multiplier"]),
    ("base_mint", ["base_name", "base_symbol", "base_multiplier"]),
    ("quote_mint", ["quote_name", "quote_symbol", "quote_multiplier"]),
    ("input_mint", ["input_name", "input_symbol", "input_multiplier"]),
    ("output_mint", ["output_name", "output_symbol", "output_multiplier"]),
];

pub(crate) struct Named<R> {
    pub(crate) row: R,
    values: Vec<Value>,
}

impl<R: MarketRow> Named<R> {
    pub(crate) fn read(storage: &dyn Storage, rows: Vec<R>) -> Result<Vec<Self>, StoreError> {
        let positions = Vec::from_iter(Self::additions().map(|(position, _)| position));
        let mint = |value: &Value| value.as_str()?.parse::<Pubkey>().ok();
        let mints_of =
            |values: &[Value]| Vec::from_iter(positions.iter().map(|position| mint(&values[*position])));
        let mut rows = Vec::from_iter(rows.into_iter().map(|row| Self { values: row.values(), row }));
        let tokens = Tokens::read(storage, rows.iter().flat_map(|row| mints_of(&row.values)).flatten())?;
        for Self { values, .. } in &mut rows {
            for mint in mints_of(values) {
                let token = mint.and_then(|mint| tokens.get(&mint)).cloned().unwrap_or_default();
                values.extend([token.name.into(), token.symbol.into(), token.multiplier.into()]);
            }
        }
        Ok(rows)
    }

    /// Those that apply, each with the position of its mint's column.
    fn additions() -> impl Iterator<Item = (usize, [&'static str; 3])> {
        ADDITIONS
            .into_iter()
            .filter_map(|(mint, added)| Some((R::columns().position(|name| name == mint)?, added)))
    }
}

impl<R: MarketRow> MarketRow for Named<R> {
    const HEADINGS: &[&str] = R::HEADINGS;

    fn headings() -> Vec<&'static str> {
        R::headings()
    }

    fn columns() -> impl Iterator<Item = &'static str> {
        R::columns().chain(Self::additions().flat_map(|(_, added)| added))
    }

    fn values(&self) -> Vec<Value> {
        self.values.clone()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.row.mints()
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        self.row.cells(tokens)
    }
}
