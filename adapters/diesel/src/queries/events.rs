//! Decoded events.

use std::collections::HashSet;

use diesel::prelude::*;
use kb_sol_engine::internal::{Done, Output};

use super::{Conn, each_part, in_parts};
use crate::entities::event::{EventRow, NewEventRow};
use crate::error::Result;
use crate::schema::decoded_events as events;

pub(super) fn replace(conn: &mut Conn, batch: &[&Done<'_>]) -> Result<()> {
    let replaced: HashSet<_> = batch.iter().flat_map(|done| done.replaced()).collect();
    let signatures: HashSet<_> = replaced.iter().map(|[signature, ..]| *signature).collect();
    let stored: Vec<(i64, String, String, String)> = in_parts(&Vec::from_iter(signatures), |part| {
        let place = (events::id, events::signature, events::instruction_path, events::decoder_name);
        events::table.filter(events::signature.eq_any(part)).select(place).load(conn)
    })?;
    let gone =
        stored.iter().filter(|(_, signature, path, name)| replaced.contains(&[&**signature, path, name]));
    let gone: Vec<_> = gone.map(|(id, ..)| *id).collect();
    each_part(&gone, |part| diesel::delete(events::table.filter(events::id.eq_any(part))).execute(conn))?;

    let mut rows = Vec::new();
    for attempt in batch.iter().flat_map(|done| &done.attempts) {
        let Ok(Output::Events(decoded)) = &attempt.result else { continue };
        for (index, event) in decoded.iter().enumerate() {
            rows.push(NewEventRow::new(attempt, index, event)?);
        }
    }
    bulk_insert!(conn, events::table, rows)?;
    Ok(())
}

pub(crate) fn of_transaction(conn: &mut Conn, signature: &str) -> QueryResult<Vec<EventRow>> {
    let rows = events::table.filter(events::signature.eq(signature)).select(EventRow::as_select());
    rows.order((events::execution_index, events::decoder_name, events::event_index)).load(conn)
}

/// The signature, the path and the name of each first event.
pub(super) fn firsts(conn: &mut Conn, signatures: &[&str]) -> QueryResult<Vec<(String, String, String)>> {
    in_parts(signatures, |part| {
        let rows = events::table.filter(events::signature.eq_any(part).and(events::event_index.eq(0)));
        rows.select((events::signature, events::instruction_path, events::name)).load(conn)
    })
}
