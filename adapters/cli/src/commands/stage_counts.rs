//! What the stages after extraction did in a run.

use std::fmt;

use kb_sol_engine::{Stage, StageReport};
use serde::Serialize;

use super::tally;
use crate::output::{Problems, plural};

#[derive(Default, Serialize)]
pub(super) struct StageCounts {
    #[serde(skip_serializing_if = "Option::is_none")]
    decode: Option<Counts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    materialization: Option<Counts>,
}

impl StageCounts {
    /// For a run of the stages up to `last`.
    pub(super) fn through(last: Option<Stage>) -> Self {
        let of = |stage, gave| (Some(stage) <= last).then(|| Counts::of(gave));
        Self {
            decode: of(Stage::Decode, Yield::Events { unknown: 0, without_decoder: 0, events: 0 }),
            materialization: of(Stage::Materialization, Yield::Trades { trades: 0, routes: 0 }),
        }
    }

    /// A transaction that is extracted again goes as far as it had come, so a later stage may report too.
    pub(super) fn add(&mut self, decode: StageReport, materialization: StageReport, problems: &Problems) {
        let all = Self::through(Some(Stage::Materialization));
        let stages = [
            (&mut self.decode, all.decode, decode),
            (&mut self.materialization, all.materialization, materialization),
        ];
        for (counts, empty, report) in stages {
            if report != StageReport::default() {
                *counts = counts.take().or(empty);
            }
            if let Some(counts) = counts {
                counts.add(report, problems);
            }
        }
    }

    pub(super) fn failures(&self) -> u64 {
        self.decode.iter().chain(&self.materialization).map(|counts| counts.failed).sum()
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = String> {
        self.decode.iter().chain(&self.materialization).map(ToString::to_string)
    }
}

#[derive(Serialize)]
struct Counts {
    transactions: u64,
    succeeded: u64,
    failed: u64,
    #[serde(flatten)]
    gave: Yield,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Yield {
    Events { unknown: u64, without_decoder: u64, events: u64 },
    Trades { trades: u64, routes: u64 },
}

impl Counts {
    fn of(gave: Yield) -> Self {
        Self { transactions: 0, succeeded: 0, failed: 0, gave }
    }

    fn add(&mut self, report: StageReport, problems: &Problems) {
        self.transactions += report.transactions;
        self.succeeded += report.succeeded;
        self.failed += report.failures.len() as u64;
        match &mut self.gave {
            Yield::Events { unknown, without_decoder, events } => {
                *unknown += report.unknown;
                *without_decoder += report.without_decoder;
                *events += report.rows;
            }
            Yield::Trades { trades, routes } => {
                *trades += report.rows;
                *routes += report.routes;
            }
        }
        for failure in report.failures {
            let place =
                failure.instruction.map(|(path, name)| format!(" at {path}, {name}")).unwrap_or_default();
            let (signature, why) = (failure.signature, failure.diagnostic);
            problems.report("failed", format_args!("{signature}{place}: {} ({})", why.message, why.code));
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (transactions, failed) =
            ((self.transactions, &*plural(self.transactions, "transaction")), (self.failed, "failed"));
        let (stage, text) = match self.gave {
            Yield::Events { unknown, without_decoder, events } => {
                let decoded =
                    (self.succeeded, &*format!("{} decoded", plural(self.succeeded, "instruction")));
                let (unknown, lacking) = ((unknown, "not recognised"), (without_decoder, "with no decoder"));
                (
                    "Decoding",
                    tally(&[
                        transactions,
                        decoded,
                        unknown,
                        lacking,
                        failed,
                        (events, &plural(events, "event")),
                    ]),
                )
            }
            Yield::Trades { trades, routes } => {
                let (trades, routes) =
                    ((trades, &*plural(trades, "trade")), (routes, &*plural(routes, "route")));
                ("Materialization", tally(&[transactions, trades, routes, failed]))
            }
        };
        write!(f, "{stage}: {text}.")
    }
}
