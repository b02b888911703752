//! The processors that a database knows, and the IDLs that it keeps.

use diesel::prelude::*;
use kb_sol_engine::internal::{Processor, Stage};

use super::super::take;
use super::{Conn, Lock, now, queue, usage};
use crate::entities::processor::ProcessorRow;
use crate::error::Result;
use crate::schema::{decoded_events, idls, ledger, processors, work_queue};

pub(crate) fn all(conn: &mut Conn) -> Result<Vec<Processor>> {
    let rows = processors::table.order(processors::id).select(ProcessorRow::as_select()).load(conn)?;
    Ok(rows.into_iter().map(ProcessorRow::load).collect::<std::result::Result<_, _>>()?)
}

/// The processors, which stay as they are until the transaction ends.
pub(crate) fn hold(conn: &mut Conn) -> Result<Vec<Processor>> {
    take(conn, Lock::Registry, true)?;
    all(conn)
}

pub(crate) fn register(conn: &mut Conn, offered: &[Processor]) -> Result<()> {
    take(conn, Lock::Registry, false)?;
    let before = all(conn)?;
    for processor in offered.iter().filter(|processor| processor.is_news_to(&before)) {
        let row = ProcessorRow::new(processor)?;
        diesel::insert_into(processors::table)
            .values(&row)
            .on_conflict((processors::stage, processors::name))
            .do_update()
            .set((&row, processors::updated_at.eq(now())))
            .execute(conn)?;
        // What the version before made of a program that this one drops must go too.
        let dropped = processor.namesake(&before).into_iter().flat_map(|stored| &stored.programs);
        queue::add_callers(conn, processor, &processor.programs.iter().chain(dropped).copied().collect())?;
    }
    let after = all(conn)?;
    usage::follow_registry(conn, &before, &after)
}

/// Says whether there was such a decoder.
pub(crate) fn forget(conn: &mut Conn, name: &str) -> Result<bool> {
    take(conn, Lock::Registry, false)?;
    let (before, stage) = (all(conn)?, Stage::Decode.as_str());
    let own = processors::table.filter(processors::stage.eq(stage).and(processors::name.eq(name)));
    if diesel::delete(own).execute(conn)? == 0 {
        return Ok(false);
    }
    diesel::delete(decoded_events::table.filter(decoded_events::decoder_name.eq(name))).execute(conn)?;
    diesel::delete(ledger::table.filter(ledger::stage.eq(stage).and(ledger::processor_name.eq(name))))
        .execute(conn)?;
    let queued = work_queue::stage.eq(stage).and(work_queue::processor_name.eq(name));
    diesel::delete(work_queue::table.filter(queued)).execute(conn)?;

    let after = all(conn)?;
    usage::follow_registry(conn, &before, &after)?;
    let gone = before.iter().filter(|processor| !after.contains(processor));
    gone.flat_map(|decoder| &decoder.programs)
        .try_for_each(|program| usage::mark_program_stale(conn, program))?;
    Ok(true)
}

pub(crate) fn keep_idl(conn: &mut Conn, program: &str, idl: &str) -> QueryResult<usize> {
    diesel::insert_into(idls::table)
        .values((idls::program_id.eq(program), idls::idl.eq(idl)))
        .on_conflict(idls::program_id)
        .do_update()
        .set((idls::idl.eq(idl), idls::updated_at.eq(now())))
        .execute(conn)
}

pub(crate) fn drop_idl(conn: &mut Conn, program: &str) -> QueryResult<usize> {
    diesel::delete(idls::table.filter(idls::program_id.eq(program))).execute(conn)
}

pub(crate) fn idls(conn: &mut Conn) -> QueryResult<Vec<(String, String)>> {
    idls::table.order(idls::program_id).select((idls::program_id, idls::idl)).load(conn)
}
