//! `kb-sol ingest`, with every stage, into an empty database: ten times the input beside the usual size.

use kb_sol_testkit::databases::TestDatabase;

use crate::binary::{Run, bytes_of, ingest};
use crate::figures::{median, report};
use crate::setup::{Backend, Layout, Setup};

/// A small and a large store on one backend. Filling them is most of a run, so other measurements go on to use them.
pub(crate) struct Grown {
    pub(crate) backend: Backend,
    pub(crate) stores: [TestDatabase; 2],
    /// The large run's time for each transaction, and its memory, over the small one's.
    pub(crate) time: f64,
    pub(crate) memory: f64,
}

pub(crate) fn measure(setup: &Setup) -> [Grown; 2] {
    Backend::BOTH.map(|backend| {
        let run = |count| ingest_all(setup, backend, count, Layout::Lines, &[]);
        let (small, large) = (setup.size, setup.size * 10);

        // The small runs stand on both sides of the large one, so that a drift in the machine's speed shows.
        let ((before, small_store), (large_run, large_store)) = (run(small), run(large));
        let small_runs = [before, run(small).0, run(small).0];
        let what = format!("ingest, {backend:?}");
        let small_time = report(&what, &small_runs.each_ref().map(|run| run.seconds), small);
        Grown {
            backend,
            stores: [small_store, large_store],
            time: report(&what, &[large_run.seconds], large) / small_time,
            memory: megabytes(&large_run) / median(small_runs.iter().map(megabytes)),
        }
    })
}

/// The same ratio of memory where the input is one array. That concerns only the reader, so few tables will do.
pub(crate) fn memory_for_an_array(setup: &Setup) -> f64 {
    let run = |count| ingest_all(setup, Backend::Postgres, count, Layout::Array, &["--tables", "markets"]).0;
    megabytes(&run(setup.size * 10)) / megabytes(&run(setup.size))
}

fn ingest_all(
    setup: &Setup,
    backend: Backend,
    count: usize,
    layout: Layout,
    flags: &[&str],
) -> (Run, TestDatabase) {
    let file = setup.input_file(count, layout);
    let database = setup.database(backend);
    let run = ingest(&database, &file, flags).having("/extraction/extracted", count);
    eprintln!(
        "  {backend:?}, {count} as {layout:?}: {:.1} s, {:.1} KB stored a transaction, peak memory {:.0} MB",
        run.seconds,
        bytes_of(&database) / count as f64 / 1e3,
        megabytes(&run),
    );
    (run, database)
}

fn megabytes(run: &Run) -> f64 {
    run.peak_bytes.expect("peak memory is read from /proc, which this system lacks") as f64 / 1e6
}
