//! `lake write`: beside the release's `ingest`, at ten times the input, and its size.

use std::path::Path;

use crate::binary::{Run, run, text};
use crate::figures::{median, report};
use crate::release::Costs;
use crate::setup::{Layout, Setup};

const ROUNDS: usize = 3;

/// The release's time on its faster backend, over the lake's.
pub(crate) fn against_release(setup: &Setup, costs: &Costs) -> f64 {
    let file = setup.input_file(setup.size, Layout::Lines);
    setup.cluster.database().execute("CHECKPOINT");
    let lake = [(); ROUNDS].map(|()| write(setup, &file, setup.size).0.seconds);
    let release = costs.0.iter().map(|sides| sides.release.seconds).fold(f64::INFINITY, f64::min);
    release / report("lake write", &lake, setup.size)
}

/// Its peak memory on ten times the input, over that on the usual one.
pub(crate) fn memory(setup: &Setup) -> f64 {
    let [small, large] = [setup.size, setup.size * 10].map(|size| {
        let file = setup.input_file(size, Layout::Lines);
        let runs: Vec<_> = (0..ROUNDS).map(|_| write(setup, &file, size).0).collect();
        report(&format!("lake write of {size}"), &Vec::from_iter(runs.iter().map(|run| run.seconds)), size);
        let peak = median(runs.iter().map(|run| run.peak_bytes.map_or(f64::NAN, |bytes| bytes as f64)));
        eprintln!("lake write of {size}: {:.0} MB at most", peak / 1e6);
        peak
    });
    large / small
}

/// The bytes of all files for each transaction. None is repeated here, which would compress too well.
pub(crate) fn bytes_each(setup: &Setup) -> f64 {
    let replies = setup.workload.replies();
    write(setup, &setup.write("once.json", &replies.join("\n")), replies.len()).1 as f64
        / replies.len() as f64
}

/// Writes a new lake, and gives its size too.
fn write(setup: &Setup, file: &Path, count: usize) -> (Run, u64) {
    let lake = setup.path("lake");
    let run = run("KB_SOL_BINARY", &["lake", "write", "--to", text(&lake), text(file)]).having("/new", count);
    let size = size_of(&lake);
    std::fs::remove_dir_all(lake).expect("the lake was just written");
    (run, size)
}

fn size_of(path: &Path) -> u64 {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| size_of(&entry.expect("the lake is readable").path())).sum(),
        Err(_) => path.metadata().expect("the lake is readable").len(),
    }
}
