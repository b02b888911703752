//! `kb-sol extract` on PostgreSQL: beside a bare COPY, with two jobs, and with nothing to do.

use crate::binary::{ingest, kb_sol};
use crate::copy::Recording;
use crate::figures::report;
use crate::setup::{Layout, Setup};

const ROUNDS: usize = 3;

/// Which of the slow sides to run.
#[derive(Clone, Copy)]
pub(crate) struct Sides {
    pub(crate) copy: bool,
    pub(crate) two_jobs: bool,
}

/// Seconds per transaction.
pub(crate) struct Times {
    pub(crate) one_job: f64,
    pub(crate) skip: f64,
    pub(crate) copy: f64,
    pub(crate) two_jobs: f64,
}

pub(crate) fn measure(setup: &Setup, sides: Sides) -> Times {
    let (size, file) = (setup.size, setup.input_file(setup.size, Layout::Lines));
    let with_raw_rows = || {
        let database = setup.cluster.database();
        ingest(&database, &file, &["--no-extract"]).having("/new", size);
        // No side pays for the writes that came before it.
        database.execute("CHECKPOINT");
        database
    };
    let every_slot = format!("0..{}", i64::MAX);

    let (mut one_job, mut skip, mut copy, mut two_jobs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut recording = None;
    for _ in 0..ROUNDS {
        let database = with_raw_rows();
        one_job.push(kb_sol(&database, &["extract", "--jobs", "1"]).having("/extracted", size).seconds);
        let again = ["extract", "--jobs", "1", "--slots", &every_slot];
        skip.push(kb_sol(&database, &again).having("/current", size).seconds);
        if sides.copy {
            recording.get_or_insert_with(|| Recording::of(setup, &database));
        }
        drop(database);

        copy.extend(recording.as_ref().map(|recording| recording.play(&with_raw_rows())));
        if sides.two_jobs {
            two_jobs.push(
                kb_sol(&with_raw_rows(), &["extract", "--jobs", "2"]).having("/extracted", size).seconds,
            );
        }
    }
    Times {
        one_job: report("extract --jobs 1", &one_job, size),
        skip: report("extract, all current", &skip, size),
        copy: report("bare COPY", &copy, size),
        two_jobs: report("extract --jobs 2", &two_jobs, size),
    }
}
