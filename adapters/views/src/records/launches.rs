//! Launches, graduations and liquidity events.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Graduation, Launch, LiquidityEvent};
use kb_sol_engine::store::{Column, ColumnType};
use serde_json::Value;

use super::{FOR_PEOPLE, Record, TIME, columns_of, for_people, optional, values_of};
use crate::text::time;

impl Record for Launch {
    fn columns() -> impl Iterator<Item = Column> {
        columns_of::<Self>().chain([TIME])
    }

    fn values(&self) -> Vec<Value> {
        values_of(self).chain([self.block_time.map(time).into()]).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        vec![self.mint, self.quote_mint]
    }
}

/// A launch, with what became of it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LaunchView {
    /// The launch.
    pub launch: Launch,
    /// Its move to a pool, if that is stored.
    pub graduation: Option<Graduation>,
}

impl Record for LaunchView {
    fn columns() -> impl Iterator<Item = Column> {
        Launch::columns().chain([optional("graduated_pool", ColumnType::Text)])
    }

    fn values(&self) -> Vec<Value> {
        let pool = self.graduation.as_ref().map(|graduation| graduation.pool.as_str());
        self.launch.values().into_iter().chain([pool.into()]).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.launch.mints()
    }
}

impl Record for Graduation {
    fn columns() -> impl Iterator<Item = Column> {
        columns_of::<Self>().chain(FOR_PEOPLE)
    }

    fn values(&self) -> Vec<Value> {
        let sides = [(self.amount, self.decimals), (self.quote_amount, self.quote_decimals)];
        values_of(self).chain(for_people(self.block_time, sides)).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        vec![self.mint, self.quote_mint]
    }
}

impl Record for LiquidityEvent {
    fn columns() -> impl Iterator<Item = Column> {
        columns_of::<Self>().chain(FOR_PEOPLE)
    }

    fn values(&self) -> Vec<Value> {
        let sides = [(self.base_amount, self.base_decimals), (self.quote_amount, self.quote_decimals)];
        values_of(self).chain(for_people(self.block_time, sides)).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.base_mint.into_iter().chain(self.quote_mint).collect()
    }
}
