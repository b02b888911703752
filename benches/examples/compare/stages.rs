//! `decode` and `materialize`: beside `extract`, and on a few new transactions in a small and a large store.

use kb_sol_testkit::databases::TestDatabase;

use crate::binary::{ingest, kb_sol};
use crate::figures::report;
use crate::growth::Grown;
use crate::setup::{Backend, Layout, Setup};

const ROUNDS: usize = 3;
const LATE_ROUNDS: usize = 5;
const LATE_COUNT: usize = 100;
/// The stores have, or get from `serve`'s writer, so many times the usual size of the workload.
const UNUSED_FROM: usize = 14;

/// Ratios of times, each on the worse backend.
pub(crate) struct Ratios {
    pub(crate) decode: f64,
    pub(crate) materialize: f64,
}

/// Each stage's time over that of the extraction before it.
pub(crate) fn beside_extraction(setup: &Setup) -> Ratios {
    worst(|backend| {
        let runs: Vec<_> = (0..ROUNDS)
            .map(|_| {
                let database = setup.database(backend);
                ingest(&database, &setup.input_file(setup.size, Layout::Lines), &["--no-extract"]);
                let extract =
                    kb_sol(&database, &["extract", "--jobs", "1"]).having("/extracted", setup.size).seconds;
                let [decode, materialize] = later_stages(&database, setup.size);
                [extract, decode, materialize]
            })
            .collect();
        let [extract, decode, materialize] =
            medians(["extract", "decode", "materialize"], backend, &runs, setup.size);
        [decode / extract, materialize / extract]
    })
}

/// Each stage's time on the same new transactions in a store ten times as large, over that in the usual one.
pub(crate) fn growth(setup: &Setup, grown: &[Grown; 2]) -> Ratios {
    worst(|backend| {
        let (sizes, databases) = ([setup.size, setup.size * 10], &grown[backend as usize].stores);
        setup.cluster.database().execute("CHECKPOINT");
        // Every twentieth, so that each round has swaps whichever part of a block it falls in.
        let mut late = setup.workload.endless().skip(UNUSED_FROM * setup.size + setup.size / 2).step_by(20);
        let mut runs = [Vec::new(), Vec::new()];
        for _ in 0..LATE_ROUNDS {
            let file =
                setup.write("late.json", &late.by_ref().take(LATE_COUNT).collect::<Vec<_>>().join("\n"));
            for (database, runs) in databases.iter().zip(&mut runs) {
                ingest(database, &file, &["--through", "extract"]);
                runs.push(later_stages(database, LATE_COUNT));
            }
        }
        let [small, large] = [0, 1].map(|side| {
            let names = ["decode", "materialize"].map(|stage| format!("{stage} in {}", sizes[side]));
            medians(names.each_ref().map(String::as_str), backend, &runs[side], LATE_COUNT)
        });
        [large[0] / small[0], large[1] / small[1]]
    })
}

fn later_stages(database: &TestDatabase, count: usize) -> [f64; 2] {
    let decode = kb_sol(database, &["decode"]).having("/decode/transactions", count);
    [decode.seconds, kb_sol(database, &["materialize"]).having("/decode/transactions", 0).seconds]
}

fn medians<const N: usize>(names: [&str; N], backend: Backend, runs: &[[f64; N]], count: usize) -> [f64; N] {
    std::array::from_fn(|n| {
        report(
            &format!("{}, {backend:?}", names[n]),
            &runs.iter().map(|run| run[n]).collect::<Vec<_>>(),
            count,
        )
    })
}

fn worst(measure: impl Fn(Backend) -> [f64; 2]) -> Ratios {
    let [postgres, sqlite] = Backend::BOTH.map(measure);
    Ratios { decode: postgres[0].max(sqlite[0]), materialize: postgres[1].max(sqlite[1]) }
}
