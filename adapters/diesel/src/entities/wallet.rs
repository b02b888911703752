//! What an owner gained or lost in one account.

use diesel::prelude::*;
use diesel::sql_types::{BigInt, Integer, Nullable, Text};
use kb_sol_engine::internal::{Change, Movement};

use super::{Result, load, parse};

#[derive(QueryableByName)]
pub(crate) struct MovementRow {
    #[diesel(sql_type = Text)]
    signature: String,
    #[diesel(sql_type = BigInt)]
    slot: i64,
    #[diesel(sql_type = Nullable<BigInt>)]
    block_time: Option<i64>,
    #[diesel(sql_type = Nullable<BigInt>)]
    transaction_index: Option<i64>,
    #[diesel(sql_type = Nullable<Text>)]
    mint: Option<String>,
    #[diesel(sql_type = Integer)]
    decimals: i32,
    #[diesel(sql_type = Text)]
    delta: String,
}

impl MovementRow {
    pub(crate) fn load(self) -> Result<Movement> {
        let mint = self.mint.map(parse).transpose()?;
        Ok(Movement {
            signature: parse(self.signature)?,
            slot: load(self.slot)?,
            block_time: self.block_time,
            transaction_index: self.transaction_index.map(load).transpose()?,
            changes: vec![Change { mint, decimals: load(self.decimals)?, delta: parse(self.delta)? }],
        })
    }
}
