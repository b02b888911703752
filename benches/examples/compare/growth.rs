//! `kb-sol ingest`, with every stage, into an empty database: ten times the input beside the usual size.

use crate::binary::{Run, ingest};
use crate::figures::{median, report};
use crate::setup::{Backend, Layout, Setup};

const POSTGRES_BYTES: &str = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class \
                              WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace";
const SQLITE_BYTES: &str = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";

/// The worst ratio of the large run to the small one.
#[derive(Default)]
pub(crate) struct Ratios {
    pub(crate) time: f64,
    pub(crate) memory: f64,
}

pub(crate) fn measure(setup: &Setup, with_memory: bool) -> Ratios {
    let mut worst = Ratios::default();
    for backend in Backend::BOTH {
        let run = |count, layout| ingest_all(setup, backend, count, layout);
        let (small, large) = (setup.size, setup.size * 10);

        // The small runs stand on both sides of the large one, so that a drift in the machine's speed shows.
        let (before, large_run) = (run(small, Layout::Lines), run(large, Layout::Lines));
        let small_runs = [before, run(small, Layout::Lines), run(small, Layout::Lines)];
        let what = format!("ingest, {backend:?}");
        let small_time = report(&what, &small_runs.each_ref().map(|run| run.seconds), small);
        worst.time = worst.time.max(report(&what, &[large_run.seconds], large) / small_time);

        if with_memory {
            let lines = megabytes(&large_run) / median(small_runs.iter().map(megabytes));
            let array = megabytes(&run(large, Layout::Array)) / megabytes(&run(small, Layout::Array));
            worst.memory = worst.memory.max(lines).max(array);
        }
    }
    worst
}

fn ingest_all(setup: &Setup, backend: Backend, count: usize, layout: Layout) -> Run {
    let file = setup.input_file(count, layout);
    let database = setup.database(backend);
    let size_query = if database.is_postgres() { POSTGRES_BYTES } else { SQLITE_BYTES };
    let run = ingest(&database, &file, &[]).having("/extraction/extracted", count);
    let bytes: f64 = database.column(size_query)[0].parse().expect("a size is a number");
    eprintln!(
        "  {backend:?}, {count} as {layout:?}: {:.1} s, {:.1} KB stored a transaction, peak memory {}",
        run.seconds,
        bytes / count as f64 / 1e3,
        run.peak_bytes.map_or("unknown".into(), |_| format!("{:.0} MB", megabytes(&run))),
    );
    run
}

fn megabytes(run: &Run) -> f64 {
    run.peak_bytes.expect("peak memory is read from /proc, which this system lacks") as f64 / 1e6
}
