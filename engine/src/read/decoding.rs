//! Events, the use of programs, and who decodes them.

use std::cmp::Reverse;

use serde::Serialize;

use crate::Tables;
use crate::aggregates::usage_totals::{DiscriminatorUsage, ProgramUsage};
use crate::pipeline::registry;
use crate::store::choice;
use crate::store::tables::{IdlRow, Processor};
use crate::store::{self, Column, Query, Result, Row, Session, Storage};
use crate::{EventRow, Pubkey, Signature};

/// Which programs to rank.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct ProgramFilter {
    /// Only this one.
    pub program_id: Option<Pubkey>,
    /// Only what has instructions that are not decoded, ranked by how many.
    pub only_undecoded: bool,
    /// The most programs.
    pub programs: usize,
    /// The most discriminators of each.
    pub discriminators: usize,
}

impl Default for ProgramFilter {
    fn default() -> Self {
        Self { program_id: None, only_undecoded: false, programs: 20, discriminators: 5 }
    }
}

/// A program, and its discriminators with the most used first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RankedProgram {
    /// How much it is used.
    #[serde(flatten)]
    pub usage: ProgramUsage,
    /// How much each is used.
    pub discriminators: Vec<DiscriminatorUsage>,
}

/// Programs, the most used first.
pub fn programs(storage: &dyn Storage, filter: ProgramFilter) -> Result<Vec<RankedProgram>> {
    let rank = |all: u64, decoded: u64| all.saturating_sub(if filter.only_undecoded { decoded } else { 0 });
    store::read(storage, |session| {
        choice::require(session, Tables::INSTRUCTIONS | Tables::EVENTS)?;
        let query = filter
            .program_id
            .iter()
            .fold(Query::of::<ProgramUsage>(), |query, id| query.equal(ProgramUsage::program_id, id));
        let programs =
            top(session, query.order(&[ProgramUsage::program_id]), filter.programs, |row: &ProgramUsage| {
                rank(row.instruction_count, row.decoded_count)
            })?;
        let ranked = |usage: ProgramUsage| {
            let query = Query::of::<DiscriminatorUsage>()
                .equal(ProgramUsage::program_id, &usage.program_id)
                .order(&[DiscriminatorUsage::discriminator]);
            let discriminators = top(session, query, filter.discriminators, |row: &DiscriminatorUsage| {
                rank(row.instruction_count, row.decoded_count)
            })?;
            Ok(RankedProgram { usage, discriminators })
        };
        programs.into_iter().map(ranked).collect()
    })
}

/// The rows of the highest rank above 0. Equal ones stay in the order of `query`.
fn top<R: Row>(
    session: &mut dyn Session,
    mut query: Query,
    count: usize,
    rank: impl Fn(&R) -> u64,
) -> Result<Vec<R>> {
    let mut best = Vec::new();
    while let Some(page) = session.next_page(&mut query)? {
        best.extend(page.into_iter().filter(|row| rank(row) > 0));
        best.sort_by_key(|row| Reverse(rank(row)));
        best.truncate(count);
    }
    Ok(best)
}

/// A transaction's stored events, in call order.
pub fn events(storage: &dyn Storage, signature: &Signature) -> Result<Vec<EventRow>> {
    let order = [EventRow::execution_index, EventRow::decoder_name, EventRow::event_index];
    store::read(storage, |session| {
        session.fetch(&Query::of::<EventRow>().equal(Column::SIGNATURE, signature).order(&order))
    })
}

/// The decoders, venues and datasets that are registered.
pub fn processors(storage: &dyn Storage) -> Result<Vec<Processor>> {
    store::read(storage, registry::processors)
}

/// The text of each program's IDL that the store keeps.
pub fn idls(storage: &dyn Storage) -> Result<Vec<(Pubkey, String)>> {
    let rows = store::read(storage, |session| {
        session.fetch::<IdlRow>(&Query::of::<IdlRow>().order(&[IdlRow::program_id]))
    })?;
    Ok(rows.into_iter().map(|row| (row.program_id, row.idl)).collect())
}
