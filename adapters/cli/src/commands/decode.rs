//! `decode` and `materialize`.

use anyhow::{Result, ensure};
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{Backlog, DecodeCatalog, LedgerStatus, Replay, Stage};
use kb_sol_engine::{CoreExtractionSelectionFilter, Pubkey, StageStore};

use super::note_if_any;
use super::stages::{Stages, command_of, note_if_unextracted};
use crate::args::{Decode, Global, Work};
use crate::idls::IdlSet;
use crate::output::Problems;
use crate::{Exit, interrupt, output};

pub(super) fn decode(global: &Global, args: &Decode) -> Result<Exit> {
    match &args.forget {
        Some(name) => forget(global, name),
        None => run(global, Stage::Decode, IdlSet::read(&args.idls)?, &args.work),
    }
}

pub(super) fn materialize(global: &Global, args: &Work) -> Result<Exit> {
    run(global, Stage::Materialization, IdlSet::default(), args)
}

fn run(global: &Global, stage: Stage, idls: IdlSet, args: &Work) -> Result<Exit> {
    let store = Store::open(&global.database)?;
    interrupt::install()?;
    let problems = Problems::of_stages();
    let (mut stages, mut filter) = (Stages::open(&store, stage, idls, &problems)?, args.scope.filter());
    if args.force || args.state.is_some() {
        Replay { status: args.state, ..Replay::of(stage, filter.clone()) }.request(&store)?;
        // The limit is spent. Applied again, it could go to other pending work and leave out what was asked for.
        filter.limit = None;
    }
    stages.run(&filter, |stage| {
        output::progress(if stage == Stage::Decode { "decoding" } else { "materializing" })
    })?;

    let (counts, command) = (stages.counts, command_of(stage));
    if counts.failures() == 0 {
        let mut failed = CoreExtractionSelectionFilter::default();
        failed.backlog = Some(Backlog::InState(stage, LedgerStatus::Failed));
        let advice =
            format!("some instructions failed earlier; `kb-sol {command} --state failed` tries them again");
        note_if_any(&store, failed, advice)?;
    }
    note_if_unextracted(&store)?;
    output::result(global.json, &counts, counts.lines().collect::<Vec<_>>().join("\n"))?;
    interrupt::say_how_to_go_on(&format!("run `kb-sol {command}`"));
    Ok(Exit::after(counts.failures()))
}

fn forget(global: &Global, name: &str) -> Result<Exit> {
    let is_built_in = kb_sol_decoders::built_in().iter().any(|decoder| decoder.name() == name);
    ensure!(!is_built_in, "{name} is built in, so the next run would bring it back");
    let store = Store::open_existing(&global.database)?;
    store.migrate()?;
    let program: Option<Pubkey> = name.strip_prefix("idl:").unwrap_or(name).parse().ok();
    let name = &program.map_or_else(|| name.into(), |program| format!("idl:{program}"));
    let existed = store.forget_decoder(name, program.as_ref())?;
    ensure!(existed, "the database has no decoder named {name}; kb_sol_ops_processors lists them");
    while store.refresh_aggregates(Stage::Decode)? {}
    output::result(global.json, &serde_json::json!({ "forgotten": name }), format_args!("Removed {name}."))?;
    Ok(Exit::Done)
}
