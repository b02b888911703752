//! The programs that swap tokens and have no venue.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::usd::values_in;
use crate::Tables;
use crate::materialize::{INFERRED_SURFACE, Trade, Usd};
use crate::store::choice;
use crate::store::{self, Column, Query, Result, Storage};
use crate::{Pubkey, Signature};

/// What a program's stored, inferred trades come to.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct UndeclaredProgram {
    /// The program.
    pub program_id: Pubkey,
    /// The worth of those of its trades that have a dollar value, unless none has.
    pub volume_usd: Option<Usd>,
    /// How many trades it has.
    pub trade_count: u64,
    /// How many of those have no dollar value.
    pub unvalued_count: u64,
    /// The last slot that has one.
    pub last_slot: u64,
    /// A transaction in that slot.
    pub sample_signature: Signature,
}

/// The programs that have inferred trades, by dollar volume and then by trades. This reads each such trade once.
pub fn undeclared_programs(storage: &dyn Storage) -> Result<Vec<UndeclaredProgram>> {
    let mut programs = store::read(storage, |session| {
        choice::require(session, Tables::TRADES)?;
        let mut query =
            Query::of::<Trade>().equal(Trade::surface, &INFERRED_SURFACE.to_owned()).order(&[Column::ID]);
        let mut programs = BTreeMap::new();
        while let Some(trades) = session.next_page::<Trade>(&mut query)? {
            for (trade, value) in trades.iter().zip(values_in(session, &trades)?) {
                programs
                    .entry(trade.program_id)
                    .or_insert_with(|| UndeclaredProgram::of(trade))
                    .add(trade, value);
            }
        }
        Ok(Vec::from_iter(programs.into_values()))
    })?;
    programs.sort_by_key(|program| Reverse((program.volume_usd, program.trade_count)));
    Ok(programs)
}

impl UndeclaredProgram {
    /// With nothing counted yet.
    fn of(trade: &Trade) -> Self {
        let (program_id, last_slot, sample_signature) = (trade.program_id, trade.slot, trade.signature);
        Self { program_id, volume_usd: None, trade_count: 0, unvalued_count: 0, last_slot, sample_signature }
    }

    fn add(&mut self, trade: &Trade, value: Option<Usd>) {
        self.volume_usd = self.volume_usd.into_iter().chain(value).reduce(Usd::saturating_add);
        self.trade_count += 1;
        self.unvalued_count += u64::from(value.is_none());
        (self.last_slot, self.sample_signature) =
            (self.last_slot, self.sample_signature).max((trade.slot, trade.signature));
    }
}
