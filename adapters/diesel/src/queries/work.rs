//! What a stage reads and writes for a batch of transactions.

use std::collections::HashMap;

use kb_sol_engine::internal::{Done, Processor, Stage, Work, WorkBatch};
use kb_sol_engine::{Signature, WriteOutcome};

use super::{Conn, events, graph, ledger, queue, raw, registry, trades, usage};
use crate::error::Result;

pub(crate) fn load(
    conn: &mut Conn,
    stage: Stage,
    signatures: &[Signature],
    with_graphs: bool,
) -> Result<WorkBatch> {
    let names: Vec<_> = signatures.iter().map(Signature::as_str).collect();
    let mut graphs = graph::load(conn, if with_graphs { &names } else { &[] })?.into_graphs(None);
    let mut queued = queue::entries(conn, stage, &names)?;
    let mut entries = HashMap::<_, Vec<_>>::new();
    for mut row in ledger::entries(conn, &names)? {
        entries.entry(std::mem::take(&mut row.signature)).or_default().push(row.load()?);
    }
    let work = |signature: &Signature| Work {
        signature: *signature,
        graph: graphs.remove(signature.as_str()).map(|graph| graph.map(|graph| graph.bundle)),
        queued: queued.remove(signature.as_str()).unwrap_or_default(),
        ledger: entries.remove(signature.as_str()).unwrap_or_default(),
    };
    Ok(WorkBatch { transactions: signatures.iter().map(work).collect(), processors: registry::all(conn)? })
}

pub(crate) fn persist(
    conn: &mut Conn,
    stage: Stage,
    processors: &[Processor],
    batch: &[Done<'_>],
) -> Result<Vec<WriteOutcome>> {
    if registry::hold(conn)? != processors {
        return Ok(vec![WriteOutcome::Stale; batch.len()]);
    }
    let signatures: Vec<_> = batch.iter().map(|done| done.work.signature.as_str()).collect();
    raw::hold(conn, &signatures)?;
    let queued = queue::entries(conn, stage, &signatures)?;
    let is_fresh = |done: &Done<'_>| queued.get(done.work.signature.as_str()) == Some(&done.work.queued);
    let mut fresh: Vec<_> = batch.iter().filter(|done| is_fresh(done)).collect();
    fresh.sort_by_key(|done| &done.work.signature);

    if stage == Stage::Decode {
        events::replace(conn, &fresh)?;
        usage::mark_slots_stale(conn, fresh.iter().map(|done| done.bundle.slot))?;
    } else {
        trades::replace(conn, &fresh)?;
    }
    ledger::record_work(conn, &fresh)?;
    queue::advance(conn, &fresh)?;
    Ok(batch
        .iter()
        .map(|done| if is_fresh(done) { WriteOutcome::Written } else { WriteOutcome::Stale })
        .collect())
}

pub(crate) fn request_replay(conn: &mut Conn, rows: &[(Signature, i64)]) -> Result<()> {
    let (signatures, ids): (Vec<_>, Vec<_>) =
        rows.iter().map(|(signature, id)| (signature.as_str(), *id)).unzip();
    registry::hold(conn)?;
    raw::hold(conn, &signatures)?;
    ledger::request_replay(conn, &ids)?;
    Ok(queue::add_replays(conn, &ids)?)
}
