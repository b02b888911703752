//! `extract`.

use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Mutex;

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::{
    CoreExtractionSelectionFilter, EXTRACTOR_VERSION, ExtractionReport, Pager, ProcessingState, Stage,
};
use serde::Serialize;

use super::stage_counts::StageCounts;
use super::{note_if_any, stages, tally};
use crate::args::{Extract, Global};
use crate::output::{self, Problems};
use crate::{Exit, interrupt};

#[derive(Default, Serialize)]
struct Summary {
    #[serde(flatten)]
    extraction: Counts,
    #[serde(flatten)]
    later: StageCounts,
}

pub(super) fn run(global: &Global, args: &Extract) -> Result<Exit> {
    let store = Store::open(&global.database)?;
    interrupt::install()?;
    stages::choose_tables(&store, args.tables)?;
    let pipeline = stages::pipeline(&store, Some(Stage::CoreExtraction))?;
    let mut filter = args.selection.filter();
    let is_for_outstanding = !args.force && !args.selection.has_condition();
    filter.outstanding_for = is_for_outstanding.then_some(EXTRACTOR_VERSION);

    let (problems, progress) = (Problems::of_stages(), output::progress("extracting"));
    let (mut pager, summary) = (Pager::new(filter), Mutex::new(Summary::default()));
    let jobs = NonZeroUsize::new(args.jobs.into()).unwrap_or(NonZeroUsize::MIN);
    kb_sol_runtime::extract(&pipeline, &store, &mut pager, args.force, jobs, &|size, report| {
        let mut summary = summary.lock().expect("counting does not panic");
        summary.extraction.add(report.extraction, &problems);
        summary.later.add(report.decode, report.materialization, &problems);
        progress.inc(size as u64);
        !interrupt::is_requested()
    })?;
    stages::refresh(&store, &pipeline)?;
    drop(progress);

    let summary = summary.into_inner().expect("counting does not panic");
    if is_for_outstanding {
        note_earlier_failures(&store, summary.extraction.failed)?;
    }
    let text = summary
        .later
        .lines()
        .fold(format!("Extraction: {}.", summary.extraction), |text, line| text + "\n" + &line);
    output::result(global.json, &summary, text)?;
    match pager.last_slot().filter(|_| args.force) {
        Some(slot) => interrupt::say_how_to_go_on(&format!("run it again from that slot: --slots {slot}..")),
        None => interrupt::say_how_to_go_on("run the same command again"),
    }
    Ok(Exit::after(summary.extraction.failed + summary.later.failures()))
}

/// A failure is not outstanding work, and "nothing to do" must not hide it.
pub(super) fn note_earlier_failures(store: &Store<'_>, just_failed: u64) -> Result<()> {
    if just_failed > 0 {
        return Ok(());
    }
    let mut failed = CoreExtractionSelectionFilter::default();
    failed.state = Some(ProcessingState::Failed);
    note_if_any(
        store,
        failed,
        "some transactions failed earlier; `kb-sol extract --state failed` tries them again",
    )
}

#[derive(Default, Serialize)]
pub(super) struct Counts {
    extracted: u64,
    current: u64,
    superseded: u64,
    unavailable: u64,
    archives: BTreeSet<String>,
    pub(super) failed: u64,
}

impl Counts {
    pub(super) fn add(&mut self, report: ExtractionReport, problems: &Problems) {
        self.extracted += report.extracted;
        self.current += report.current;
        self.superseded += report.superseded;
        self.unavailable += report.unavailable;
        self.archives.extend(report.archives);
        self.failed += report.failures.len() as u64;
        for (signature, failure) in report.failures {
            problems.report("failed", format_args!("{signature}: {} ({})", failure.message, failure.code));
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&tally(&[
            (self.extracted, "extracted"),
            (self.current, "already current"),
            (self.superseded, "left to a newer version"),
            (self.unavailable, "skipped for an archived or purged document"),
            (self.failed, "failed"),
        ]))?;
        self.archives.iter().try_for_each(|file| {
            write!(f, "; `kb-sol ingest {}` restores those archived there", output::escaped(file))
        })
    }
}
