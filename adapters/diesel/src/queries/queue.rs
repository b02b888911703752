//! The queue of the stages after extraction.

use std::collections::{BTreeSet, HashMap};

use diesel::dsl::{count, exists};
use diesel::prelude::*;
use diesel::result::{DatabaseErrorKind, Error};
use kb_sol_engine::internal::{Done, Processor, Stage};
use kb_sol_engine::{Pubkey, RawTransaction, StoreError, StoreErrorKind};

use super::{Conn, each_part, in_parts, quoted};
use crate::entities::processor::QueueRow;
use crate::error::{Failure, Result};
use crate::schema::{stale_markets, stale_slots, work_queue as queue};

/// Each signature's entries, by id, with the processor that they name.
pub(crate) type Queued = HashMap<String, Vec<(i64, Option<String>)>>;

pub(crate) fn entries(conn: &mut Conn, stage: Stage, signatures: &[&str]) -> QueryResult<Queued> {
    let mut rows: Vec<(i64, String, String, Option<String>)> = in_parts(signatures, |part| {
        let columns = (queue::id, queue::stage, queue::signature, queue::processor_name);
        queue::table.filter(queue::signature.eq_any(part)).select(columns).load(conn)
    })?;
    rows.sort_unstable();
    let mut queued = Queued::new();
    for (id, _, signature, name) in rows.into_iter().filter(|row| row.1 == stage.as_str()) {
        queued.entry(signature).or_default().push((id, name));
    }
    Ok(queued)
}

/// Queues graphs that no stage has seen.
pub(crate) fn add_new<'a>(conn: &mut Conn, graphs: impl Iterator<Item = &'a RawTransaction>) -> Result<()> {
    let rows = graphs.map(|raw| QueueRow::new(&raw.signature, raw.slot, None));
    let rows = rows.collect::<std::result::Result<Vec<_>, _>>()?;
    bulk_insert!(conn, queue::table, rows)?;
    Ok(())
}

pub(crate) fn advance(conn: &mut Conn, batch: &[&Done<'_>]) -> Result<()> {
    let ids: Vec<_> = batch.iter().flat_map(|done| &done.dequeued).copied().collect();
    each_part(&ids, |part| diesel::delete(queue::table.filter(queue::id.eq_any(part))).execute(conn))?;
    let mut rows = Vec::new();
    for done in batch {
        for processor in &done.handed_on {
            rows.push(QueueRow::new(&done.bundle.signature, done.bundle.slot, Some(processor))?);
        }
    }
    bulk_insert!(conn, queue::table, rows)?;
    Ok(())
}

/// Queues the transactions of these ledger rows. Extraction's queue is an index on the ledger itself.
pub(crate) fn add_replays(conn: &mut Conn, ids: &[i64]) -> QueryResult<()> {
    each_part(ids, |part| {
        let ids: Vec<_> = part.iter().map(i64::to_string).collect();
        diesel::sql_query(format!(
            "INSERT INTO kb_sol_ops_work_queue (stage, processor_name, signature, slot)
             SELECT DISTINCT stage, processor_name, signature, slot FROM kb_sol_ops_processing_ledger
             WHERE id IN ({}) AND stage <> '{}'",
            ids.join(", "),
            Stage::CoreExtraction
        ))
        .execute(conn)
    })
}

/// Queues for `processor` what calls one of `programs`, unless it is new and will be handed on anyway.
pub(crate) fn add_callers(conn: &mut Conn, processor: &Processor, programs: &BTreeSet<Pubkey>) -> Result<()> {
    if programs.is_empty() {
        return Ok(());
    }
    let (Processor { stage, name, .. }, programs) = (processor, quoted(programs));
    let statement = format!(
        "INSERT INTO kb_sol_ops_work_queue (stage, processor_name, signature, slot)
         SELECT '{stage}', '{name}', signature, slot FROM (
             SELECT signature, slot FROM kb_sol_core_instructions WHERE program_id IN ({programs})
             UNION SELECT signature, slot FROM kb_sol_core_inner_instructions WHERE program_id IN ({programs})
         ) caller
         WHERE NOT EXISTS (
             SELECT 1 FROM kb_sol_ops_work_queue WHERE signature = caller.signature AND processor_name IS NULL
             LIMIT 1 OFFSET 0
         )"
    );
    diesel::sql_query(statement).execute(conn).map(drop).map_err(|error| match error {
        Error::DatabaseError(DatabaseErrorKind::ForeignKeyViolation, _) => {
            StoreError::new(StoreErrorKind::Contention, "a graph was replaced while it was being queued")
                .into()
        }
        error => Failure::from(error),
    })
}

pub(crate) fn counts(conn: &mut Conn) -> QueryResult<Vec<(String, i64)>> {
    queue::table
        .group_by(queue::stage)
        .select((queue::stage, count(queue::signature).aggregate_distinct()))
        .load(conn)
}

pub(crate) fn is_behind(conn: &mut Conn, stage: Stage) -> QueryResult<bool> {
    let is_queued = exists(queue::table.filter(queue::stage.eq(stage.as_str())));
    if stage == Stage::Decode {
        diesel::select(is_queued.or(exists(stale_slots::table.select(stale_slots::id)))).get_result(conn)
    } else {
        diesel::select(is_queued.or(exists(stale_markets::table.select(stale_markets::id)))).get_result(conn)
    }
}
