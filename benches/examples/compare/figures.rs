//! Timing, and what is made of repeated timings.

use std::time::Instant;

pub(crate) fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

pub(crate) fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<_> = samples.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

/// Prints the median of runs over `count` transactions each, and gives it in seconds per transaction.
/// A side that was not run gives NaN.
pub(crate) fn report(what: &str, runs: &[f64], count: usize) -> f64 {
    if runs.is_empty() {
        return f64::NAN;
    }
    let each = || runs.iter().map(|seconds| seconds / count as f64);
    let (least, most) = (each().fold(f64::INFINITY, f64::min), each().fold(0.0, f64::max));
    let middle = median(each());
    eprintln!(
        "{what}: {:.1} µs a transaction, {:.0} a second ({:.1} to {:.1} µs in {} × {count})",
        middle * 1e6,
        middle.recip(),
        least * 1e6,
        most * 1e6,
        runs.len(),
    );
    middle
}
