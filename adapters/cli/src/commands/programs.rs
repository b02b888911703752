//! `programs`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{DecodeCatalog, ProgramQuery, ProgramUsage, Stage, Usage};

use super::stages::note_if_behind;
use crate::args::{Global, Programs};
use crate::render::{names, table};
use crate::{Exit, output};

const HEADINGS: [&str; 6] =
    ["program and discriminator", "name", "instructions", "not decoded", "first slot", "last slot"];

pub(super) fn run(global: &Global, args: &Programs) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let programs = store.programs(ProgramQuery {
        program_id: args.program,
        only_undecoded: args.undecoded,
        programs: args.limit,
        discriminators_each: args.discriminators.unwrap_or(if args.program.is_some() { 100 } else { 5 }),
    })?;
    output::result(global.json, &programs, table(&HEADINGS, programs.iter().flat_map(rows)))?;
    note_if_behind(&store, Stage::Decode)?;
    Ok(Exit::Done)
}

fn rows(program: &ProgramUsage) -> Vec<Vec<String>> {
    let row = |what: String, name: Option<&str>, usage: &Usage| {
        let undecoded = usage.instruction_count.saturating_sub(usage.decoded_count);
        let numbers =
            [usage.instruction_count, undecoded, usage.first_slot, usage.last_slot].map(|n| n.to_string());
        [what, name.unwrap_or("-").into()].into_iter().chain(numbers).collect()
    };
    let name = program.candidate_surface.as_deref().or(names::of(&program.program_id));
    let parts = program.discriminators.iter().map(|part| {
        let hex = if part.discriminator.is_empty() { "(none)" } else { &part.discriminator };
        row(format!("  {hex}"), part.name.as_deref(), &part.usage)
    });
    std::iter::once(row(program.program_id.to_string(), name, &program.usage)).chain(parts).collect()
}
