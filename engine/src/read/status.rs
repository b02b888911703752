//! Counts of what is stored, and of what is left to do.

use std::collections::BTreeMap;

use crate::acquisition::coverage::SpanState;
use crate::aggregates::markets::StaleMarket;
use crate::aggregates::names::StaleName;
use crate::aggregates::usage::StaleSlot;
use crate::store::coverage::SpanRow;
use crate::store::tables::{LedgerRow, ObservationRow, QuarantineRow, QueueRow, RawRow};
use crate::store::{self, Column, Query, Result, Session, Storage, forks, next, settings};
use crate::{Gap, LedgerStatus, Stage, StoreStatus};

/// Counts what is stored. This reads every raw row and observation.
pub fn status(storage: &dyn Storage) -> Result<StoreStatus> {
    store::read(storage, |session| {
        let (raw, mut status) = (Query::of::<RawRow>(), StoreStatus::default());
        let kinds = [RawRow::processing_state, RawRow::retention_state, RawRow::error_code];
        for mut row in session.count(&raw.clone().select(&kinds), None)?.into_iter().map(Vec::into_iter) {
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
        let end = raw.order(&[Column::SLOT]).limit(1);
        status.first_slot = session.column(end.clone(), Column::SLOT)?.pop();
        status.last_slot = session.column(end.descending(), Column::SLOT)?.pop();
        status.observations = counts(session, Query::of::<ObservationRow>(), ObservationRow::status, None)?;
        status.quarantine = counts(session, Query::of::<QuarantineRow>(), QuarantineRow::reason, None)?;
        status.queued = counts(session, Query::of::<QueueRow>(), QueueRow::stage, Some(Column::SIGNATURE))?;
        for stage in [Stage::Decode, Stage::Materialization] {
            let codes = counts(session, failed(stage), LedgerRow::error_code, None)?;
            status.stage_failures.extend((!codes.is_empty()).then(|| (stage.to_string(), codes)));
        }
        status.genesis_hash = settings::get(session, settings::GENESIS_HASH)?;
        for span in
            session.fetch::<SpanRow>(&Query::of::<SpanRow>().order(&[SpanRow::scope, SpanRow::last_slot]))?
        {
            let SpanRow { scope, first_slot, last_slot, state, reason, .. } = span;
            *status.coverage.entry(scope.clone()).or_default().entry(state.to_string()).or_default() +=
                last_slot - first_slot + 1;
            status.gaps.extend(reason.filter(|_| state == SpanState::Missing).map(|reason| Gap {
                scope,
                first_slot,
                last_slot,
                reason,
            }));
        }
        Ok(status)
    })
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
