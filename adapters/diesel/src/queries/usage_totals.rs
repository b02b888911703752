//! The observations of each discriminator and each program, over all slots.

use std::collections::BTreeMap;

use diesel::prelude::*;
use kb_sol_engine::Pubkey;
use kb_sol_engine::internal::Profiles;

use super::super::NOW;
use super::{Conn, quoted, with_keys};
use crate::entities::parse;
use crate::error::{Result, corrupt};

const BY_SLOT: &str = "kb_sol_obs_slot_observations";
const BY_DISCRIMINATOR: &str = "kb_sol_obs_instruction_observations";
const BY_PROGRAM: &str = "kb_sol_obs_program_observations";

/// For a program and a discriminator, by how much its instructions and its decoded ones have changed.
type Changes<'a> = BTreeMap<(&'a str, &'a str), (i64, i64)>;

pub(super) fn apply(conn: &mut Conn, changes: &Changes<'_>, profiles: &Profiles<'_>) -> Result<()> {
    let row = |program: &Pubkey, discriminator: &str, (instructions, decoded): (i64, i64)| {
        let surface = profiles.surface(program.as_str()).map_or("NULL".into(), |surface| quoted([surface]));
        format!("'{program}', '{discriminator}', {surface}, {instructions}, {decoded}")
    };
    let (mut discriminators, mut programs, mut shrunk) =
        (Vec::new(), BTreeMap::<_, (i64, i64)>::new(), Vec::new());
    for (&(program, discriminator), &change) in changes {
        let program: Pubkey = parse(program)?;
        if !discriminator.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(corrupt("a discriminator is not hex").into());
        }
        discriminators.push(row(&program, discriminator, change));
        let sum = programs.entry(program).or_default();
        *sum = (sum.0 + change.0, sum.1 + change.1);
        shrunk.extend((change.0 < 0).then_some(program));
    }
    if changes.is_empty() {
        return Ok(());
    }
    shrunk.dedup();
    let programs = programs.iter().map(|(program, change)| row(program, "", *change)).collect();
    for (table, rows, upsert) in
        [(BY_DISCRIMINATOR, discriminators, of_discriminators()), (BY_PROGRAM, programs, of_programs())]
    {
        let keys = with_keys("program_id, discriminator, surface, instruction_count, decoded_count", rows);
        diesel::sql_query(format!("{keys} {upsert}")).execute(conn)?;
        if !shrunk.is_empty() {
            let unused = format!("program_id IN ({}) AND instruction_count = 0", quoted(&shrunk));
            diesel::sql_query(format!("DELETE FROM {table} WHERE {unused}")).execute(conn)?;
        }
    }
    Ok(())
}

fn of_discriminators() -> String {
    let slots = |row: &str| {
        format!("{BY_SLOT} WHERE program_id = {row}.program_id AND discriminator = {row}.discriminator")
    };
    // Where nothing is decoded, the search for a name would read every slot.
    let name = |row: &str, decoded: &str| {
        format!(
            "CASE WHEN {decoded} > 0 THEN (SELECT name FROM {} AND name IS NOT NULL ORDER BY slot DESC LIMIT 1) END",
            slots(row)
        )
    };
    format!(
        "INSERT INTO {BY_DISCRIMINATOR} AS t (discriminator, name, {COLUMNS})
         SELECT discriminator, {}, {} FROM k WHERE true
         ON CONFLICT (program_id, discriminator) DO UPDATE SET name = {}, {}",
        name("k", "k.decoded_count"),
        values(&slots("k"), "slot", "slot"),
        name("excluded", "t.decoded_count + excluded.decoded_count"),
        updates(),
    )
}

fn of_programs() -> String {
    format!(
        "INSERT INTO {BY_PROGRAM} AS t ({COLUMNS}) SELECT {} FROM k WHERE true ON CONFLICT (program_id) DO UPDATE SET {}",
        values(&format!("{BY_DISCRIMINATOR} WHERE program_id = k.program_id"), "first_slot", "last_slot"),
        updates(),
    )
}

const COLUMNS: &str = "program_id, candidate_surface, instruction_count, decoded_count, first_slot, last_slot, sample_signature";

/// The ends and the sample come from the finer `rows`. Where there are none, the total is about to go.
fn values(rows: &str, first: &str, last: &str) -> String {
    format!(
        "program_id, surface, instruction_count, decoded_count,
         COALESCE((SELECT min({first}) FROM {rows}), 0), COALESCE((SELECT max({last}) FROM {rows}), 0),
         COALESCE((SELECT sample_signature FROM {rows} ORDER BY {first}, sample_signature LIMIT 1), '')"
    )
}

fn updates() -> String {
    format!(
        "instruction_count = t.instruction_count + excluded.instruction_count,
         decoded_count = t.decoded_count + excluded.decoded_count, first_slot = excluded.first_slot,
         last_slot = excluded.last_slot, sample_signature = excluded.sample_signature, updated_at = {NOW}"
    )
}
