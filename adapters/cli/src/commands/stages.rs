//! Runs the stages after extraction: alone, or beside a command that stores transactions.

use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{DecodeCatalog, Processor, Stage};
use kb_sol_engine::{
    CoreExtractionSelectionFilter as Filter, ProcessingState, Signature, StageRunner, StageStore, StoreError,
};

use super::note_if_any;
use super::stage_counts::StageCounts;
use crate::idls::IdlSet;
use crate::interrupt;
use crate::output::{self, Problems};

/// How long stages that run beside another command wait before they look for work again.
const PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Stages<'a> {
    store: &'a Store<'static>,
    runners: Vec<(Stage, StageRunner)>,
    /// What the store had when the decoders were chosen.
    registered: Vec<Processor>,
    /// Transactions whose rows are damaged stay queued, and are reported once.
    damaged: HashSet<Signature>,
    problems: &'a Problems,
    pub(super) counts: StageCounts,
}

impl<'a> Stages<'a> {
    /// Registers the decoders, those of `idls` among them, and the venues if `last` calls for them.
    pub(super) fn open(
        store: &'a Store<'static>,
        last: Stage,
        idls: IdlSet,
        problems: &'a Problems,
    ) -> Result<Self> {
        idls.keep_in(store)?;
        let idls = idls.with_kept(store.idls()?);
        let counts = StageCounts::refusing(idls.refused);
        let mut runners = vec![(Stage::Decode, StageRunner::for_decoders(store, idls.into_decoders())?)];
        if last == Stage::Materialization {
            runners.push((last, StageRunner::for_venues(store, kb_sol_decoders::venues())?));
        }
        for (stage, runner) in &runners {
            for name in runner.superseded(store)? {
                output::message(
                    "note",
                    format_args!("the {stage} work of {name} is left to a newer version"),
                );
            }
        }
        Ok(Self {
            store,
            runners,
            registered: store.processors()?,
            damaged: HashSet::new(),
            problems,
            counts,
        })
    }

    /// Takes up the IDLs that another command has added, changed or removed.
    fn follow_registry(&mut self) -> Result<(), StoreError> {
        let registered = self.store.processors()?;
        if registered != self.registered {
            let decoders = IdlSet::default().with_kept(self.store.idls()?).into_decoders();
            (self.runners[0].1, self.registered) =
                (StageRunner::for_decoders(self.store, decoders)?, registered);
        }
        Ok(())
    }

    /// Does the work that `filter` selects, stage by stage, until none is left or Ctrl-C is pressed.
    pub(super) fn run(
        &mut self,
        filter: &Filter,
        progress: impl Fn(Stage) -> ProgressBar,
    ) -> Result<(), StoreError> {
        for (stage, runner) in &self.runners {
            let (counts, progress) = (self.counts.of(*stage), progress(*stage));
            if interrupt::is_requested() || !self.store.is_behind(*stage)? {
                continue;
            }
            runner.work_through(self.store, filter.clone(), &mut |mut report| {
                report.failures.retain(|failure| {
                    failure.instruction.is_some() || self.damaged.insert(failure.signature)
                });
                progress.inc(report.transactions);
                counts.add(report, self.problems);
                !interrupt::is_requested()
            })?;
            while !interrupt::is_requested() && self.store.refresh_aggregates(*stage)? {}
        }
        Ok(())
    }
}

/// Runs `work`, and beside it the stages up to `last`, which go on until they have caught up with it.
pub(super) fn beside<T>(
    store: &Store<'static>,
    (last, problems): (Stage, &Problems),
    work: impl FnOnce() -> Result<T>,
) -> Result<(T, StageCounts)> {
    if last == Stage::CoreExtraction {
        return Ok((work()?, StageCounts::default()));
    }
    let mut stages = Stages::open(store, last, IdlSet::default(), problems)?;
    let (is_working, has_ended) = mpsc::channel::<()>();
    let trail = move || loop {
        let is_last_round = has_ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Disconnected);
        let round =
            stages.follow_registry().and_then(|()| stages.run(&Filter::default(), |_| ProgressBar::hidden()));
        round.inspect_err(|_| interrupt::request())?;
        if is_last_round {
            return Ok::<_, StoreError>(stages.counts);
        }
    };
    std::thread::scope(|scope| {
        let trailer = scope.spawn(trail);
        let result = work();
        drop(is_working);
        let counts = trailer.join().expect("a stage panicked")?;
        Ok((result?, counts))
    })
}

/// A listing that is out of date must say so.
pub(super) fn note_if_behind(store: &Store<'_>, last: Stage) -> Result<()> {
    note_if_unextracted(store)?;
    if store.is_behind(Stage::Decode)? || store.is_behind(last)? {
        output::message(
            "note",
            format_args!("there is pending work, which `kb-sol {}` does", command_of(last)),
        );
    }
    Ok(())
}

pub(super) fn note_if_unextracted(store: &Store<'_>) -> Result<()> {
    let mut pending = Filter::default();
    pending.state = Some(ProcessingState::Pending);
    note_if_any(store, pending, "some transactions are left out until `kb-sol extract` has run")
}

pub(super) fn command_of(stage: Stage) -> &'static str {
    match stage {
        Stage::CoreExtraction => "extract",
        Stage::Decode => "decode",
        _ => "materialize",
    }
}
