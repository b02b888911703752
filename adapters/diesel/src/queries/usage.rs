//! The observations of programs.
//!
//! A stale slot is counted again from its core rows and events. The totals then move by the difference from
//! its last count, so they are exact after any replay, at a cost that does not grow with the store.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Binary, Nullable};
use kb_sol_engine::Pubkey;
use kb_sol_engine::internal::{Processor, Profiles, ProgramQuery, ProgramUsage, WIDEST_DISCRIMINATOR};

use super::super::take;
use super::selection::bigint;
use super::{Conn, Lock, each_part, events, in_parts, now, registry, usage_totals};
use crate::entities::usage::{CallRow, DiscriminatorRow, ProgramRow, SlotUsageRow};
use crate::error::Result;
use crate::schema::{
    inner_instructions, instruction_observations as by_discriminator, instructions,
    program_observations as by_program, slot_observations as by_slot, stale_slots as stale, transactions,
};

const MARKS_AT_ONCE: i64 = 1000;
/// One round ends with the slot that takes it past this.
const TRANSACTIONS_AT_ONCE: i64 = 2000;

pub(super) fn mark_slots_stale(conn: &mut Conn, slots: impl Iterator<Item = u64>) -> QueryResult<()> {
    let rows: Vec<_> =
        slots.collect::<BTreeSet<_>>().into_iter().map(|slot| stale::slot.eq(bigint(slot))).collect();
    each_part(&rows, |part| diesel::insert_into(stale::table).values(part).execute(conn))
}

/// Marks the slots of these transactions.
pub(super) fn mark_stale(conn: &mut Conn, signatures: &[&str]) -> QueryResult<()> {
    each_part(signatures, |part| {
        let slots =
            transactions::table.filter(transactions::signature.eq_any(part)).select(transactions::slot);
        diesel::insert_into(stale::table).values(slots.distinct()).into_columns(stale::slot).execute(conn)
    })
}

pub(super) fn mark_program_stale(conn: &mut Conn, program: &Pubkey) -> QueryResult<()> {
    let slots = by_slot::table.filter(by_slot::program_id.eq(program.as_str())).select(by_slot::slot);
    diesel::insert_into(stale::table)
        .values(slots.distinct())
        .into_columns(stale::slot)
        .execute(conn)
        .map(drop)
}

/// Applies a change of decoders to the surfaces and discriminator widths of their programs.
pub(super) fn follow_registry(conn: &mut Conn, before: &[Processor], after: &[Processor]) -> Result<()> {
    let (old, new) = (Profiles::of(before), Profiles::of(after));
    for program in
        before.iter().chain(after).flat_map(|processor| &processor.programs).collect::<BTreeSet<_>>()
    {
        let id = program.as_str();
        if old.width(id) != new.width(id) {
            mark_program_stale(conn, program)?;
        }
        macro_rules! rename_in {
            ($table:ident) => {
                diesel::update($table::table.filter($table::program_id.eq(id)))
                    .set(($table::candidate_surface.eq(new.surface(id)), $table::updated_at.eq(now())))
                    .execute(conn)?
            };
        }
        if old.surface(id) != new.surface(id) {
            rename_in!(by_program);
            rename_in!(by_discriminator);
        }
    }
    Ok(())
}

/// Counts the lowest of the stale slots again, and says whether there were any.
pub(crate) fn refresh(conn: &mut Conn) -> Result<bool> {
    let processors = registry::hold(conn)?;
    take(conn, Lock::Usage, false)?;
    let mut marks: Vec<(i64, i64)> =
        stale::table.order(stale::slot).limit(MARKS_AT_ONCE).select((stale::id, stale::slot)).load(conn)?;
    let in_slots = |marks: &[(i64, i64)]| {
        transactions::table
            .filter(transactions::slot.eq_any(marks.iter().map(|mark| mark.1).collect::<BTreeSet<_>>()))
    };
    if marks.is_empty() {
        return Ok(false);
    }
    let last_slot =
        in_slots(&marks).order(transactions::slot).offset(TRANSACTIONS_AT_ONCE).select(transactions::slot);
    let last_slot = last_slot.first(conn).optional()?.unwrap_or(i64::MAX);
    marks.retain(|(_, slot)| *slot <= last_slot);

    let signatures: Vec<String> = in_slots(&marks).select(transactions::signature).load(conn)?;
    let signatures: Vec<_> = signatures.iter().map(String::as_str).collect();
    let profiles = Profiles::of(&processors);
    let counted =
        SlotUsageRow::tally(calls(conn, &signatures)?, events::firsts(conn, &signatures)?, &profiles);
    let (ids, slots): (Vec<_>, BTreeSet<_>) = marks.into_iter().unzip();
    let stored =
        by_slot::table.filter(by_slot::slot.eq_any(slots)).select((by_slot::id, SlotUsageRow::as_select()));
    let stored = stored.load(conn)?;
    replace(conn, stored, counted, &profiles)?;
    diesel::delete(stale::table.filter(stale::id.eq_any(ids))).execute(conn)?;
    Ok(true)
}

fn calls(conn: &mut Conn, signatures: &[&str]) -> QueryResult<Vec<CallRow>> {
    let start = format!("substr(data, 1, {WIDEST_DISCRIMINATOR})");
    macro_rules! from {
        ($table:ident) => {
            in_parts(signatures, |part| {
                // SQLite gives NULL for part of no bytes.
                let start = sql::<Nullable<Binary>>(&start);
                let columns =
                    ($table::signature, $table::instruction_path, $table::slot, $table::program_id, start);
                $table::table.filter($table::signature.eq_any(part)).select(columns).load(conn)
            })?
        };
    }
    let mut calls = from!(instructions);
    calls.extend(from!(inner_instructions));
    Ok(calls)
}

/// Writes the rows that differ, and carries the difference to the totals.
fn replace(
    conn: &mut Conn,
    mut stored: Vec<(i64, SlotUsageRow)>,
    mut counted: Vec<SlotUsageRow>,
    profiles: &Profiles<'_>,
) -> Result<()> {
    let mut new: HashSet<_> = counted.iter().cloned().collect();
    stored.retain(|(_, row)| !new.remove(row));
    counted.retain(|row| new.contains(row));

    let gone: Vec<_> = stored.iter().map(|(id, _)| *id).collect();
    each_part(&gone, |part| diesel::delete(by_slot::table.filter(by_slot::id.eq_any(part))).execute(conn))?;
    bulk_insert!(conn, by_slot::table, counted)?;

    let mut changes = BTreeMap::<_, (i64, i64)>::new();
    for (sign, row) in stored.iter().map(|(_, row)| (-1, row)).chain(counted.iter().map(|row| (1, row))) {
        let change = changes.entry((&*row.program_id, &*row.discriminator)).or_default();
        *change = (change.0 + sign * row.instruction_count, change.1 + sign * row.decoded_count);
    }
    usage_totals::apply(conn, &changes, profiles)
}

pub(crate) fn programs(conn: &mut Conn, query: ProgramQuery) -> Result<Vec<ProgramUsage>> {
    let rank = || {
        sql::<BigInt>(if query.only_undecoded {
            "(instruction_count - decoded_count)"
        } else {
            "instruction_count"
        })
    };
    let mut programs = by_program::table.filter(rank().gt(0)).select(ProgramRow::as_select()).into_boxed();
    if let Some(program) = query.program_id {
        programs = programs.filter(by_program::program_id.eq(program.to_string()));
    }
    let mut ranked = Vec::new();
    for program in
        programs.order((rank().desc(), by_program::program_id)).limit(query.programs.into()).load(conn)?
    {
        let discriminators = by_discriminator::table
            .filter(by_discriminator::program_id.eq(&program.program_id).and(rank().gt(0)))
            .order((rank().desc(), by_discriminator::discriminator))
            .limit(query.discriminators_each.into())
            .select(DiscriminatorRow::as_select())
            .load(conn)?;
        ranked.push(program.load(discriminators)?);
    }
    Ok(ranked)
}
