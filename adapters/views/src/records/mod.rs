//! The members of each row's JSON, which are also the columns of its CSV.

mod launches;
mod markets;
mod swaps;
mod top;

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::Usd;
use kb_sol_engine::store::{Column, ColumnType, Row};
use serde_json::Value;

pub use launches::LaunchView;
pub use markets::CandleView;
pub use top::{TopPool, TopToken, TopTrader};

use crate::text;

/// A row as programs get it. A [`Sheet`](crate::Sheet) adds the members that many rows have.
pub trait Record {
    /// Its members, in the order of the CSV. Scripts rely on that, so a new one goes last.
    fn columns() -> impl Iterator<Item = Column>;

    /// One for each of the columns.
    fn values(&self) -> Vec<Value>;

    /// The tokens that it is shown with.
    fn mints(&self) -> Vec<Pubkey>;
}

/// A row and what it is worth.
#[derive(Debug, Clone)]
pub struct Valued<R> {
    /// The row.
    pub row: R,
    /// Its value, if the store has a price for it.
    pub usd: Option<Usd>,
}

impl<R: Record> Record for Valued<R> {
    fn columns() -> impl Iterator<Item = Column> {
        R::columns().chain([optional("value_usd", ColumnType::Float)])
    }

    fn values(&self) -> Vec<Value> {
        self.row.values().into_iter().chain([dollars(self.usd)]).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.row.mints()
    }
}

/// These are kept for the token catalog, and say nothing of a trade.
const NOT_PRINTED: [&str; 2] = ["input_program_id", "output_program_id"];

/// In ISO 8601.
const TIME: Column = optional("time", ColumnType::Text);

/// The time, and the two amounts in whole tokens.
const FOR_PEOPLE: [Column; 3] =
    [TIME, optional("base_tokens", ColumnType::Text), optional("quote_tokens", ColumnType::Text)];

pub(crate) const fn optional(name: &'static str, kind: ColumnType) -> Column {
    Column::new(name, kind, true)
}

pub(crate) const fn required(name: &'static str, kind: ColumnType) -> Column {
    Column::new(name, kind, false)
}

fn columns_of<R: Row>() -> impl Iterator<Item = Column> {
    R::TABLE.columns.iter().copied().filter(|column| !NOT_PRINTED.contains(&column.name))
}

fn values_of(row: &impl Row) -> impl Iterator<Item = Value> {
    row.to_json_members().into_iter().filter(|(name, _)| !NOT_PRINTED.contains(name)).map(|(_, value)| value)
}

/// The values of [`FOR_PEOPLE`], from the base units and the decimals of each side.
fn for_people<T: Into<i128>>(time: Option<i64>, sides: [(Option<T>, Option<u8>); 2]) -> [Value; 3] {
    let [base, quote] =
        sides.map(|(units, decimals)| units.map_or(Value::Null, |units| whole_tokens(units, decimals)));
    [time.map(text::time).into(), base, quote]
}

/// Exact decimal text, or null if the decimals are unknown.
fn whole_tokens(units: impl Into<i128>, decimals: Option<u8>) -> Value {
    decimals.map(|decimals| text::with_decimals(units, decimals)).into()
}

fn dollars(usd: Option<Usd>) -> Value {
    usd.map(Usd::to_f64).into()
}
