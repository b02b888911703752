//! The candles of single pools. Only minutes are stored, and a read adds them up.

use crate::Pubkey;
use crate::materialize::{Candle, Resolution};
use crate::store::{Column, ColumnType, Field, Query, Result, Row, Table, Value, next};

/// A minute of one pool. Only a [pruned one](super::pruned_minutes) can lack the pool.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PoolCandle {
    pub(crate) pool: Option<Pubkey>,
    pub(crate) candle: Candle,
}

impl PoolCandle {
    pub(crate) const POOL: Column = Column::new("pool", ColumnType::Text, true);

    const COLUMNS: [Column; 1 + Candle::TABLE.columns.len()] = {
        let (mut columns, mut position) = ([Self::POOL; 1 + Candle::TABLE.columns.len()], 1);
        while position < columns.len() {
            columns[position] = Candle::TABLE.columns[position - 1];
            position += 1;
        }
        columns
    };

    /// Every pool's minutes.
    pub(crate) fn minutes() -> Query {
        Query::of::<Self>().equal(Candle::resolution, &Resolution::Minute)
    }
}

impl Row for PoolCandle {
    const TABLE: Table<'static> = Table::new("kb_sol_agg_pool_candles", &Self::COLUMNS).standalone();

    fn to_values(&self) -> Vec<Value<'_>> {
        std::iter::once(self.pool.to_value()).chain(self.candle.to_values()).collect()
    }

    fn from_values<'a>(values: &mut impl Iterator<Item = Value<'a>>) -> Result<Self> {
        Ok(Self { pool: next(values)?, candle: Candle::from_values(values)? })
    }
}
