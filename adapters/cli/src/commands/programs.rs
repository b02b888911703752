//! `programs`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::Stage;
use kb_sol_engine::read::{self, ProgramFilter, RankedProgram, UndeclaredProgram};
use kb_sol_views::{DISCRIMINATORS_OF_ONE, names, undeclared_json};

use super::stages::note_if_behind;
use crate::args::{Global, Programs};
use crate::render::{table, usd};
use crate::{Exit, output};

const HEADINGS: [&str; 6] =
    ["program and discriminator", "name", "instructions", "not decoded", "first slot", "last slot"];
const UNDECLARED_HEADINGS: [&str; 6] = ["program", "usd", "trades", "without a value", "last slot", "sample"];

pub(super) fn run(global: &Global, args: &Programs) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    if args.undeclared {
        return undeclared(global, &store, args);
    }
    let mut filter = ProgramFilter::default();
    (filter.program_id, filter.only_undecoded, filter.programs) = (args.program, args.undecoded, args.limit);
    filter.discriminators =
        args.discriminators.or(args.program.map(|_| DISCRIMINATORS_OF_ONE)).unwrap_or(filter.discriminators);
    let programs = read::programs(&store, filter)?;
    output::result(global.json, &programs, table(&HEADINGS, programs.iter().flat_map(rows)))?;
    note_if_behind(&store, Stage::Decode)?;
    Ok(Exit::Done)
}

fn undeclared(global: &Global, store: &Store<'_>, args: &Programs) -> Result<Exit> {
    let mut programs = read::undeclared_programs(store)?;
    programs.retain(|program| args.program.is_none_or(|wanted| wanted == program.program_id));
    programs.truncate(args.limit);
    let row = |program: &UndeclaredProgram| {
        let numbers = [program.trade_count, program.unvalued_count, program.last_slot].map(|n| n.to_string());
        let first = [program.program_id.to_string(), usd::dollars(program.volume_usd)];
        Vec::from_iter(first.into_iter().chain(numbers).chain([program.sample_signature.to_string()]))
    };
    let rows = table(&UNDECLARED_HEADINGS, programs.iter().map(row));
    output::result(global.json, &Vec::from_iter(programs.iter().map(undeclared_json)), rows)?;
    note_if_behind(store, Stage::Materialization)?;
    Ok(Exit::Done)
}

fn rows(RankedProgram { usage, discriminators, .. }: &RankedProgram) -> Vec<Vec<String>> {
    let row = |what: String, name: Option<&str>, [all, decoded, first_slot, last_slot]: [u64; 4]| {
        let numbers = [all, all.saturating_sub(decoded), first_slot, last_slot].map(|n| n.to_string());
        [what, name.unwrap_or("-").into()].into_iter().chain(numbers).collect()
    };
    let parts = discriminators.iter().map(|part| {
        let hex = if part.discriminator.is_empty() { "(none)" } else { &part.discriminator };
        let numbers = [part.instruction_count, part.decoded_count, part.first_slot, part.last_slot];
        row(format!("  {hex}"), part.name.as_deref(), numbers)
    });
    let name = usage.candidate_surface.as_deref().or(names::of(&usage.program_id));
    let numbers = [usage.instruction_count, usage.decoded_count, usage.first_slot, usage.last_slot];
    std::iter::once(row(usage.program_id.to_string(), name, numbers)).chain(parts).collect()
}
