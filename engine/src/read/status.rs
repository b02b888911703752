//! Counts of what is stored, and of what is left to do.

use std::collections::BTreeMap;

use crate::acquisition::coverage::SpanState;
use crate::aggregates::markets::StaleMarket;
use crate::aggregates::names::StaleName;
use crate::aggregates::usage::StaleSlot;
use crate::store::coverage::SpanRow;
use crate::store::graph::TransactionRow;
use crate::store::tables::{LedgerRow, ObservationRow, QuarantineRow, QueueRow, RawRow};
use crate::store::{
    self, Column, Comparison, Query, Result, Session, Storage, choice, forks, next, settings,
};
use crate::{Gap, LedgerStatus, Stage, StoreStatus, Tables};

/// A stream gives a block's time after its transactions, so the newest slots may have none yet.
const UNDATED_SLOTS: u64 = 150;

/// Counts what is stored.
pub fn status(storage: &dyn Storage) -> Result<StoreStatus> {
    store::read(storage, |session| {
        let (raw, mut status) = (Query::of::<RawRow>(), StoreStatus::default());
        let kinds = [RawRow::processing_state, RawRow::retention_state, RawRow::error_code];
        for mut row in session.count(&raw.select(&kinds), None)?.into_iter().map(Vec::into_iter) {
            let (names, count): ([Option<String>; 3], u64) =
                ([next(&mut row)?, next(&mut row)?, next(&mut row)?], next(&mut row)?);
            for (counts, name) in
                [&mut status.processing_states, &mut status.retention_states, &mut status.failures]
                    .into_iter()
                    .zip(names)
            {
                name.into_iter().for_each(|name| *counts.entry(name).or_default() += count);
            }
            status.transactions += count;
        }
        let provisional = session.count(&forks::provisional().select(&[]), None)?;
        status.provisional = next(&mut provisional.into_iter().flatten())?;
        status.observations = counts(session, Query::of::<ObservationRow>(), ObservationRow::status, None)?;
        status.quarantine = counts(session, Query::of::<QuarantineRow>(), QuarantineRow::reason, None)?;
        status.queued = counts(session, Query::of::<QueueRow>(), QueueRow::stage, Some(Column::SIGNATURE))?;
        for stage in [Stage::Decode, Stage::Materialization] {
            let codes = counts(session, failed(stage), LedgerRow::error_code, None)?;
            status.stage_failures.extend((!codes.is_empty()).then(|| (stage.to_string(), codes)));
        }
        status.tables = choice::chosen(session)?;
        for unfilled in choice::unfilled(session, Tables::ALL)? {
            status.unfilled +=
                next::<u64>(&mut session.count(&unfilled.select(&[]), None)?.into_iter().flatten())?;
        }
        status.genesis_hash = settings::get(session, settings::GENESIS_HASH)?;
        Extent {
            first_slot: status.first_slot,
            last_slot: status.last_slot,
            coverage: status.coverage,
            gaps: status.gaps,
            ..
        } = extent_in(session)?;
        Ok(status)
    })
}

/// How far a store reaches. The members that [`StoreStatus`] has too mean the same.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Extent {
    /// The lowest slot stored.
    pub first_slot: Option<u64>,
    /// The highest.
    pub last_slot: Option<u64>,
    /// The time of the newest block that has one, among the latest transactions.
    pub last_block_time: Option<i64>,
    /// For each scope of acquisition, how many slots are covered, skipped and missing.
    pub coverage: BTreeMap<String, BTreeMap<String, u64>>,
    /// The missing slots.
    pub gaps: Vec<Gap>,
}

/// The part of [`status`] that counts no transactions.
pub fn extent(storage: &dyn Storage) -> Result<Extent> {
    store::read(storage, extent_in)
}

fn extent_in(session: &mut dyn Session) -> Result<Extent> {
    let end = Query::of::<RawRow>().order(&[Column::SLOT]).limit(1);
    let mut extent = Extent {
        first_slot: session.column(end.clone(), Column::SLOT)?.pop(),
        last_slot: session.column(end.descending(), Column::SLOT)?.pop(),
        ..Extent::default()
    };
    if let Some(last) = extent.last_slot {
        let latest =
            Query::of::<TransactionRow>().within(Column::SLOT, &(last.saturating_sub(UNDATED_SLOTS)..=last));
        let dated = latest.filter(TransactionRow::block_time, Comparison::NotEqual, &None::<i64>);
        let newest = dated.order(&[Column::SLOT]).descending().limit(1);
        extent.last_block_time = session.column(newest, TransactionRow::block_time)?.pop();
    }
    for span in
        session.fetch::<SpanRow>(&Query::of::<SpanRow>().order(&[SpanRow::scope, SpanRow::last_slot]))?
    {
        let SpanRow { scope, first_slot, last_slot, state, reason, .. } = span;
        *extent.coverage.entry(scope.clone()).or_default().entry(state.to_string()).or_default() +=
            last_slot - first_slot + 1;
        extent.gaps.extend(reason.filter(|_| state == SpanState::Missing).map(|reason| Gap {
            scope,
            first_slot,
            last_slot,
            reason,
        }));
    }
    Ok(extent)
}

fn counts(
    session: &mut dyn Session,
    query: Query,
    by: Column,
    distinct: Option<Column>,
) -> Result<BTreeMap<String, u64>> {
    let groups = session.count(&query.select(&[by]), distinct)?.into_iter().map(Vec::into_iter);
    groups.map(|mut row| Ok((next(&mut row)?, next(&mut row)?))).collect()
}

fn failed(stage: Stage) -> Query {
    Query::of::<LedgerRow>().equal(LedgerRow::stage, &stage).equal(LedgerRow::status, &LedgerStatus::Failed)
}

/// Whether the last attempt of `stage` failed for some input. That is tried again only on request.
pub fn has_failures(storage: &dyn Storage, stage: Stage) -> Result<bool> {
    store::read(storage, |session| session.exists(failed(stage)))
}

/// Whether the stages after extraction, up to `last`, have queued work or stale aggregates.
pub fn has_pending_work(storage: &dyn Storage, last: Stage) -> Result<bool> {
    let stale = [
        (Stage::Decode, Query::of::<StaleSlot>()),
        (Stage::Materialization, Query::of::<StaleMarket>()),
        (Stage::Materialization, Query::of::<StaleName>()),
    ];
    store::read(storage, |session| {
        for (stage, stale) in stale.iter().filter(|(stage, _)| *stage <= last) {
            if session.exists(Query::of::<QueueRow>().equal(QueueRow::stage, stage))?
                || session.exists(stale.clone())?
            {
                return Ok(true);
            }
        }
        Ok(false)
    })
}

/// Whether any stage after extraction has queued work. Unlike stale aggregates, a running stream leaves none.
pub fn has_queued_work(storage: &dyn Storage) -> Result<bool> {
    store::read(storage, |session| session.exists(Query::of::<QueueRow>()))
}

/// The tables that the store has [chosen](crate::choose_tables).
pub fn tables(storage: &dyn Storage) -> Result<Tables> {
    store::read(storage, choice::chosen)
}

/// Whether some transaction lacks one of those tables, until it is extracted again.
pub fn has_unfilled(storage: &dyn Storage) -> Result<bool> {
    store::read(storage, |session| Ok(!choice::unfilled(session, Tables::ALL)?.is_empty()))
}
