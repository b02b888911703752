//! Runs an indexer on the command line's store, and shows what it does.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::Stage;
use kb_sol_runtime::{IndexerBuilder, RunEvent, Summary};
use serde::Serialize;

use super::input_counts::{self, InputCounts};
use super::stages;
use crate::args::{Global, TableChoice};
use crate::monitor::Monitor;
use crate::output::Problems;
use crate::{Exit, interrupt, output};

const GAPS_SHOWN: usize = 10;
/// A longer wait is announced, or the run would seem to hang.
const LONG_WAIT: Duration = Duration::from_secs(10);

/// How a run is shown while it lasts.
pub(super) enum Watch {
    /// A count of transactions.
    Files,
    /// A bar of requests.
    Requests,
    /// Logs and metrics.
    Endless(Arc<Monitor>),
}

pub(super) struct Finished {
    pub(super) store: Store<'static>,
    pub(super) counts: InputCounts,
    pub(super) summary: Summary,
}

/// `last` is the last stage to run, and with none only documents are stored.
pub(super) fn run(
    global: &Global,
    indexer: IndexerBuilder,
    (last, tables): (Option<Stage>, TableChoice),
    watch: Watch,
) -> Result<Finished> {
    let store = Store::open(&global.database)?;
    stages::choose_tables(&store, tables)?;
    let load = {
        let store = store.clone();
        move || stages::pipeline(&store, last)
    };
    let (progress, problems) = match watch {
        Watch::Files => (output::progress("ingesting"), input_counts::problems()),
        Watch::Requests => (output::progress_to_goal(), input_counts::problems()),
        Watch::Endless(_) => (output::progress_to_goal(), Problems::logged()),
    };
    let counts = Arc::new(Mutex::new(InputCounts::through(last)));
    let shared = counts.clone();
    let observer = move |event: RunEvent<'_>| {
        if let Watch::Endless(monitor) = &watch {
            monitor.see(&event);
        }
        match event {
            RunEvent::Planned(count) => progress.inc_length(count),
            RunEvent::Advanced(count) => progress.inc(count),
            RunEvent::Retrying(error, pause) if pause >= LONG_WAIT => {
                output::message("note", format_args!("{error}; trying again in {} s", pause.as_secs()));
            }
            event => shared.lock().expect("counting does not panic").see(event, &problems),
        }
    };

    let indexer = indexer.store(store.clone()).pipeline(load()?).reload_pipeline(load);
    let summary = indexer.on_event(observer).cancel_with(interrupt::install()?).build()?.run()?;
    let counts = std::mem::take(&mut *counts.lock().expect("counting does not panic")).with_inputs(&summary);
    counts.note_forks();
    if tables.list.is_some() {
        stages::note_if_unfilled(&store)?;
    }
    Ok(Finished { store, counts, summary })
}

impl Finished {
    pub(super) fn print_with_gaps(&self, global: &Global) -> Result<Exit> {
        let gaps = self.summary.gaps.iter().map(|span| Gap {
            first_slot: *span.slots.start(),
            last_slot: *span.slots.end(),
            reason: span.reason.as_deref(),
        });
        let result = CountsAndGaps { counts: &self.counts, gaps: gaps.collect() };
        output::result(global.json, &result, &result)?;
        interrupt::say_how_to_go_on("run the same command again");
        Ok(Exit::after(self.counts.failures() + result.gaps.len() as u64))
    }
}

#[derive(Serialize)]
struct CountsAndGaps<'a> {
    #[serde(flatten)]
    counts: &'a InputCounts,
    gaps: Vec<Gap<'a>>,
}

#[derive(Serialize)]
struct Gap<'a> {
    first_slot: u64,
    last_slot: u64,
    reason: Option<&'a str>,
}

impl fmt::Display for CountsAndGaps<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.counts)?;
        for Gap { first_slot, last_slot, reason } in self.gaps.iter().take(GAPS_SHOWN) {
            write!(f, "\nGap: slots {first_slot}..{last_slot} ({}).", reason.unwrap_or_default())?;
        }
        if self.gaps.iter().any(|gap| gap.reason == Some("not_indexed")) {
            f.write_str("\nNodes keep no long history of a native program or a sysvar. Read the blocks instead, with --slots and --account.")
        } else if !self.gaps.is_empty() {
            f.write_str("\n`kb-sol status` lists the gaps. To fill them, run this again with an --rpc endpoint that has them.")
        } else {
            Ok(())
        }
    }
}
