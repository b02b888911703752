//! Rows with all of their members: their own, their tokens' names on request, and whether a fork may take them back.

use kb_sol_engine::store::{Column, ColumnType, Storage};
use kb_sol_engine::{Position, Pubkey, StoreError, read};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::records::{optional, required};
use crate::{Record, Tokens};

/// The last member of every row that belongs to a transaction.
const PROVISIONAL: Column = required("provisional", ColumnType::Bool);

/// Each has a column that holds a mint, and the columns that are added for it.
const NAMES: [(&str, [&str; 3]); 5] = [
    ("mint", ["token_name", "token_symbol", "token_multiplier"]),
    ("base_mint", ["base_name", "base_symbol", "base_multiplier"]),
    ("quote_mint", ["quote_name", "quote_symbol", "quote_multiplier"]),
    ("input_mint", ["input_name", "input_symbol", "input_multiplier"]),
    ("output_mint", ["output_name", "output_symbol", "output_multiplier"]),
];

/// Rows of one kind. Its JSON is an array of objects.
#[derive(Debug)]
pub struct Sheet {
    columns: Vec<Column>,
    rows: Vec<Vec<Value>>,
}

impl Sheet {
    /// The members that rows of `R` have.
    pub fn columns<R: Record>(with_names: bool) -> Vec<Column> {
        let names = named::<R>().filter(|_| with_names).flat_map(|(_, [name, symbol, multiplier])| {
            [
                optional(name, ColumnType::Text),
                optional(symbol, ColumnType::Text),
                optional(multiplier, ColumnType::Float),
            ]
        });
        R::columns().chain(names).chain(position_columns::<R>().map(|_| PROVISIONAL)).collect()
    }

    /// Gives `records` the members that only the store knows.
    pub fn read<R: Record>(
        storage: &dyn Storage,
        records: &[R],
        with_names: bool,
    ) -> Result<Self, StoreError> {
        let mut rows = Vec::from_iter(records.iter().map(R::values));
        if with_names {
            add_names::<R>(storage, &mut rows)?;
        }
        if let Some((slot, signature)) = position_columns::<R>() {
            let position = |row: &Vec<Value>| {
                Some(Position {
                    slot: row[slot].as_u64()?,
                    signature: row[signature].as_str()?.parse().ok()?,
                })
            };
            let positions = Vec::from_iter(rows.iter().map(position));
            let provisional = read::provisional(storage, &positions.iter().flatten().copied().collect())?;
            for (row, position) in rows.iter_mut().zip(positions) {
                row.push(position.is_none_or(|position| provisional.contains(&position)).into());
            }
        }
        Ok(Self { columns: Self::columns::<R>(with_names), rows })
    }

    /// The rows of one transaction, of which that is known.
    pub(crate) fn of_transaction<R: Record>(records: &[R], is_provisional: bool) -> Self {
        let values = |record: &R| record.values().into_iter().chain([is_provisional.into()]).collect();
        Self { columns: Self::columns::<R>(false), rows: records.iter().map(values).collect() }
    }

    /// Each row's values, in the order of the columns.
    pub fn rows(&self) -> &[Vec<Value>] {
        &self.rows
    }

    /// Each row as an object of JSON.
    pub fn objects(&self) -> impl Iterator<Item = impl Serialize> {
        self.rows.iter().map(|values| Object(&self.columns, values))
    }
}

impl Serialize for Sheet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.objects())
    }
}

struct Object<'a>(&'a [Column], &'a [Value]);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|column| column.name).zip(self.1))
    }
}

fn index_of<R: Record>(name: &str) -> Option<usize> {
    R::columns().position(|column| column.name == name)
}

/// Where `R` has its slot and its signature. A candle has neither.
fn position_columns<R: Record>() -> Option<(usize, usize)> {
    index_of::<R>("slot").zip(index_of::<R>("signature"))
}

/// Where `R` has mints, each with the columns that are added for it.
fn named<R: Record>() -> impl Iterator<Item = (usize, [&'static str; 3])> {
    NAMES.into_iter().filter_map(|(mint, added)| Some((index_of::<R>(mint)?, added)))
}

fn add_names<R: Record>(storage: &dyn Storage, rows: &mut [Vec<Value>]) -> Result<(), StoreError> {
    let indexes = Vec::from_iter(named::<R>().map(|(index, _)| index));
    let mint = |value: &Value| value.as_str()?.parse::<Pubkey>().ok();
    let mints_of = |row: &[Value]| Vec::from_iter(indexes.iter().map(|index| mint(&row[*index])));
    let tokens = Tokens::read(storage, rows.iter().flat_map(|row| mints_of(row)).flatten())?;
    for row in rows {
        for mint in mints_of(row) {
            let token = mint.and_then(|mint| tokens.get(&mint)).cloned().unwrap_or_default();
            row.extend([token.name.into(), token.symbol.into(), token.multiplier.into()]);
        }
    }
    Ok(())
}
