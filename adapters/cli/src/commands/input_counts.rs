//! What became of the input of a run, whether it came from files or from a node.

use std::fmt;

use kb_sol_engine::internal::Event;
use kb_sol_engine::{Input, ObservationStatus};
use serde::Serialize;

use super::stage_counts::StageCounts;
use super::{extract, tally};
use crate::output::Problems;

#[derive(Default, Serialize)]
pub(super) struct InputCounts {
    new: u64,
    duplicate: u64,
    enriched: u64,
    replaced: u64,
    conflict: u64,
    rejected: u64,
    pub(super) filtered: u64,
    /// Files that could not be opened, or requests that gave nothing.
    pub(super) unobtained: u64,
    pub(super) extraction: Option<extract::Counts>,
    #[serde(flatten)]
    pub(super) stages: StageCounts,
}

impl InputCounts {
    pub(super) fn problems() -> Problems {
        Problems::new("`kb-sol status` counts them, and kb_sol_ops_quarantine has what was refused")
    }

    pub(super) fn add(&mut self, input: &Input, status: ObservationStatus, problems: &Problems) {
        *match status {
            ObservationStatus::New => &mut self.new,
            ObservationStatus::Duplicate => &mut self.duplicate,
            ObservationStatus::Enriched => &mut self.enriched,
            ObservationStatus::Replaced => &mut self.replaced,
            ObservationStatus::Conflict => &mut self.conflict,
            _ => &mut self.rejected,
        } += 1;
        match input {
            Err(refusal) => problems.report("refused", refusal),
            Ok(seen) if status == ObservationStatus::Conflict => {
                let (origin, signature) =
                    (seen.source.origin.as_deref().unwrap_or(""), seen.transaction.signature());
                let advice = "it is in quarantine with the cause, and `ingest --replace` lets it take over";
                problems.report(
                    "conflict",
                    format_args!("{origin}: {signature} disagrees with the stored copy; {advice}"),
                );
            }
            Ok(_) => {}
        }
    }

    pub(super) fn see(&mut self, event: Event<'_>, problems: &Problems) {
        match event {
            Event::Stored(input, status) => self.add(input, status, problems),
            Event::Filtered(count) => self.filtered += count,
            Event::Extracted(report) => self.extraction.get_or_insert_default().add(report, problems),
            Event::Failed(error) => {
                problems.report("missing", error);
                self.unobtained += 1;
            }
            Event::Undated(error) => problems.report("no block time", error),
            Event::Planned(_) | Event::Advanced(_) | Event::Tip(_) | Event::Covered(_) => {}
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
            (self.rejected, "rejected"),
            (self.filtered, "filtered out"),
            (self.unobtained, "not obtained"),
        ]);
        write!(f, "Input: {input}.")?;
        self.extraction.iter().try_for_each(|extraction| write!(f, "\nExtraction: {extraction}."))?;
        self.stages.lines().try_for_each(|line| write!(f, "\n{line}"))
    }
}
