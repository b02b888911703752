//! Swaps, failed swaps and transfers.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{FailedSwap, Swap, Transfer};
use kb_sol_engine::store::{Column, ColumnType};
use serde_json::Value;

use super::{Record, TIME, columns_of, for_people, optional, values_of, whole_tokens};
use crate::text::time;

impl Record for Swap {
    fn columns() -> impl Iterator<Item = Column> {
        let whole = ["input_tokens", "output_tokens"].map(|name| optional(name, ColumnType::Text));
        columns_of::<Self>().chain([TIME]).chain(whole)
    }

    fn values(&self) -> Vec<Value> {
        let sides = [
            (Some(self.input_amount), self.input_decimals),
            (Some(self.output_amount), self.output_decimals),
        ];
        values_of(self).chain(for_people(self.block_time, sides)).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        vec![self.input_mint, self.output_mint]
    }
}

impl Record for FailedSwap {
    fn columns() -> impl Iterator<Item = Column> {
        columns_of::<Self>().chain([TIME])
    }

    fn values(&self) -> Vec<Value> {
        values_of(self).chain([self.block_time.map(time).into()]).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.input_mint.into_iter().chain(self.output_mint).collect()
    }
}

impl Record for Transfer {
    fn columns() -> impl Iterator<Item = Column> {
        columns_of::<Self>().chain([TIME, optional("tokens", ColumnType::Text)])
    }

    fn values(&self) -> Vec<Value> {
        values_of(self)
            .chain([self.block_time.map(time).into(), whole_tokens(self.amount, self.decimals)])
            .collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.mint.into_iter().collect()
    }
}
