//! `decode` and `materialize`.

use anyhow::{Result, ensure};
use kb_sol_diesel::Store;
use kb_sol_engine::{Pipeline, Pubkey, Replay, Stage, Tables, forget_decoder, read};

use super::stage_counts::StageCounts;
use super::stages::{self, command_of, note_if_unextracted};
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
    idls.keep_in(&store)?;
    let refused_idls = idls.with_kept(read::idls(&store)?).refused;
    let (pipeline, mut filter) = (stages::pipeline(&store, Some(stage))?, args.scope.filter());
    if args.force || args.state.is_some() {
        let mut replay = Replay::of(stage, filter.clone());
        replay.status = args.state;
        replay.request(&store)?;
        // The limit is spent. Applied again, it could go to other pending work and leave out what was asked for.
        filter.limit = None;
    }
    let (mut counts, problems) = (StageCounts::through(Some(stage)), Problems::of_stages());
    let progress = output::progress(if stage == Stage::Decode { "decoding" } else { "materializing" });
    pipeline.catch_up(&store, filter, &mut |report| {
        progress.inc(report.decode.transactions.max(report.materialization.transactions));
        counts.add(report.decode, report.materialization, &problems);
        !interrupt::is_requested()
    })?;
    stages::refresh(&store, &pipeline)?;
    drop(progress);

    let command = command_of(stage);
    if counts.failures() == 0 && read::has_failures(&store, stage)? {
        let advice = format_args!(
            "some instructions failed earlier; `kb-sol {command} --state failed` tries them again"
        );
        output::message("note", advice);
    }
    if stage == Stage::Decode && !read::tables(&store)?.contains(Tables::EVENTS) {
        output::message("note", "the store does not keep events, so new transactions get none");
    }
    note_if_unextracted(&store)?;
    output::result(global.json, &counts, counts.lines().collect::<Vec<_>>().join("\n"))?;
    interrupt::say_how_to_go_on(&format!("run `kb-sol {command}`"));
    Ok(Exit::after(counts.failures() + refused_idls))
}

fn forget(global: &Global, name: &str) -> Result<Exit> {
    let is_built_in = kb_sol_decoders::built_in().iter().any(|decoder| decoder.name() == name);
    ensure!(!is_built_in, "{name} is built in, so the next run would bring it back");
    let store = Store::open_existing(&global.database)?;
    store.migrate()?;
    let program: Option<Pubkey> = name.strip_prefix("idl:").unwrap_or(name).parse().ok();
    let name = &program.map_or_else(|| name.into(), |program| format!("idl:{program}"));
    let existed = forget_decoder(&store, name, program)?;
    ensure!(existed, "the database has no decoder named {name}; kb_sol_ops_processors lists them");
    stages::refresh(&store, &Pipeline::new())?;
    output::result(global.json, &serde_json::json!({ "forgotten": name }), format_args!("Removed {name}."))?;
    Ok(Exit::Done)
}
