//! `kb-sol ingest`, with every table and with `--tables markets`, beside the release's with every stage.

use crate::binary::{bytes_of, ingest, run, text};
use crate::figures::{median, report};
use crate::setup::{Backend, Layout, Setup};

const ROUNDS: usize = 3;

/// What one way to ingest takes for each transaction.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(crate) seconds: f64,
    pub(crate) bytes: f64,
}

/// The three sides on one backend.
pub(crate) struct Sides {
    pub(crate) release: Cost,
    pub(crate) default: Cost,
    pub(crate) markets: Cost,
}

pub(crate) struct Costs(pub(crate) [Sides; 2]);

impl Costs {
    /// The rate of a side over the release's, on the backend where that is lower.
    pub(crate) fn rate(&self, side: fn(&Sides) -> Cost) -> f64 {
        self.0.iter().map(|sides| sides.release.seconds / side(sides).seconds).fold(f64::INFINITY, f64::min)
    }

    /// Its size over the release's, on the backend where that is higher.
    pub(crate) fn size(&self, side: fn(&Sides) -> Cost) -> f64 {
        self.0.iter().map(|sides| side(sides).bytes / sides.release.bytes).fold(0.0, f64::max)
    }
}

pub(crate) fn measure(setup: &Setup) -> Costs {
    let (size, file) = (setup.size, setup.input_file(setup.size, Layout::Lines));
    Costs(Backend::BOTH.map(|backend| {
        let release = || {
            let database = setup.empty_database(backend);
            let kb_sol = |rest: &[&str]| {
                run("KB_SOL_RELEASE_BINARY", &[&["--database", &database.url], rest].concat())
            };
            kb_sol(&["migrate"]);
            let run = kb_sol(&["ingest", text(&file), "--through", "materialize"]);
            (run.having("/extraction/extracted", size).seconds, bytes_of(&database))
        };
        let own = |flags: &[&str]| {
            let database = setup.database(backend);
            (
                ingest(&database, &file, flags).having("/extraction/extracted", size).seconds,
                bytes_of(&database),
            )
        };
        let rounds = [(); ROUNDS].map(|()| [release(), own(&[]), own(&["--tables", "markets"])]);
        let [release, default, markets] =
            [(0, "the release's ingest"), (1, "ingest"), (2, "ingest --tables markets")].map(
                |(side, name)| {
                    let bytes = median(rounds.iter().map(|round| round[side].1)) / size as f64;
                    let what = format!("{name}, {backend:?}, {:.1} KB stored", bytes / 1e3);
                    Cost { seconds: report(&what, &rounds.map(|round| round[side].0), size), bytes }
                },
            );
        Sides { release, default, markets }
    }))
}
