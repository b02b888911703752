//! What became of the input of a run, whether it came from files or from a node.

use std::fmt;

use kb_sol_engine::{ObservationStatus, Stage};
use kb_sol_runtime::{RunEvent, Summary};
use serde::Serialize;

use super::stage_counts::StageCounts;
use super::{extract, tally};
use crate::output::{self, Problems};

pub(super) fn problems() -> Problems {
    Problems::new("`kb-sol status` counts them, and kb_sol_ops_quarantine has what was refused")
}

#[derive(Default, Serialize)]
pub(super) struct InputCounts {
    new: u64,
    duplicate: u64,
    enriched: u64,
    replaced: u64,
    conflict: u64,
    rejected: u64,
    filtered: u64,
    /// Files that could not be opened, or requests that gave nothing.
    pub(super) unobtained: u64,
    pub(super) extraction: Option<extract::Counts>,
    #[serde(flatten)]
    stages: StageCounts,
    forked: u64,
    finalized: u64,
    retracted: u64,
}

impl InputCounts {
    /// For a run of the stages up to `last`.
    pub(super) fn through(last: Option<Stage>) -> Self {
        Self {
            extraction: last.map(|_| extract::Counts::default()),
            stages: StageCounts::through(last),
            ..Self::default()
        }
    }

    /// Reports the problems among a run's events, and counts what its stages did.
    pub(super) fn see(&mut self, event: RunEvent<'_>, problems: &Problems) {
        match event {
            RunEvent::Stored(Err(refusal), _) => problems.report("refused", refusal),
            RunEvent::Stored(Ok(seen), ObservationStatus::Conflict) => {
                let (origin, signature) =
                    (seen.source.origin.as_deref().unwrap_or(""), seen.transaction.signature());
                let advice = "it is in quarantine with the cause, and `ingest --replace` lets it take over";
                problems.report(
                    "conflict",
                    format_args!("{origin}: {signature} disagrees with the stored copy; {advice}"),
                );
            }
            RunEvent::Derived(report) => {
                if let Some(extraction) = &mut self.extraction {
                    extraction.add(report.extraction, problems);
                }
                self.stages.add(report.decode, report.materialization, problems);
            }
            RunEvent::Missing(error) => problems.report("missing", error),
            RunEvent::NoBlockTime(error) => problems.report("no block time", error),
            _ => {}
        }
    }

    pub(super) fn with_inputs(self, summary: &Summary) -> Self {
        Self {
            new: summary.count(ObservationStatus::New),
            duplicate: summary.count(ObservationStatus::Duplicate),
            enriched: summary.count(ObservationStatus::Enriched),
            replaced: summary.count(ObservationStatus::Replaced),
            conflict: summary.count(ObservationStatus::Conflict),
            rejected: summary.count(ObservationStatus::Rejected),
            forked: summary.count(ObservationStatus::Forked),
            finalized: summary.finalized,
            retracted: summary.retracted,
            filtered: summary.filtered,
            unobtained: summary.missing,
            ..self
        }
    }

    /// Says how to get back what was taken for a fork's, since a node of another cluster looks the same.
    pub(super) fn note_forks(&self) {
        if self.retracted + self.forked > 0 {
            output::message(
                "note",
                format_args!(
                    "what is retracted or from another fork is kept in kb_sol_ops_quarantine; if the node was wrong \
                     or on another cluster, `ingest --replace` of its file or of its `payload` there restores it"
                ),
            );
        }
    }

    pub(super) fn failures(&self) -> u64 {
        self.conflict
            + self.rejected
            + self.unobtained
            + self.stages.failures()
            + self.extraction.as_ref().map_or(0, |counts| counts.failed)
    }
}

impl fmt::Display for InputCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let input = tally(&[
            (self.new, "new"),
            (self.duplicate, "duplicate"),
            (self.enriched, "enriched"),
            (self.replaced, "replaced"),
            (self.conflict, "in conflict"),
            (self.forked, "from another fork"),
            (self.rejected, "rejected"),
            (self.filtered, "filtered out"),
            (self.unobtained, "not obtained"),
        ]);
        write!(f, "Input: {input}.")?;
        self.extraction.iter().try_for_each(|extraction| write!(f, "\nExtraction: {extraction}."))?;
        self.stages.lines().try_for_each(|line| write!(f, "\n{line}"))?;
        if self.finalized + self.retracted > 0 {
            write!(
                f,
                "\nSettled: {}.",
                tally(&[(self.finalized, "finalized"), (self.retracted, "retracted")])
            )?;
        }
        Ok(())
    }
}
