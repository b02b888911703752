//! Ctrl-C: the first lets the batch under way finish, and the second stops at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::{Exit, output};

static IS_REQUESTED: AtomicBool = AtomicBool::new(false);

pub(crate) fn install() -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(|| {
        if IS_REQUESTED.swap(true, Ordering::Relaxed) {
            std::process::exit(Exit::Interrupted as i32);
        }
        output::message("note", "finishing the batch; Ctrl-C again stops at once, which is safe too");
    })?)
}

/// Winds the run down as Ctrl-C does, because one of its threads has an error to report.
pub(crate) fn request() {
    IS_REQUESTED.store(true, Ordering::Relaxed);
}

pub(crate) fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::Relaxed)
}

/// Sleeps, and says whether it did so to the end.
pub(crate) fn sleep(pause: Duration) -> bool {
    let start = Instant::now();
    while !is_requested() && start.elapsed() < pause {
        std::thread::sleep(pause.saturating_sub(start.elapsed()).min(Duration::from_millis(50)));
    }
    !is_requested()
}

/// After an interruption, tells the user what to do next.
pub(crate) fn say_how_to_go_on(how: &str) {
    if is_requested() {
        output::message(
            "note",
            format_args!("interrupted, and all that was counted is stored; to go on, {how}"),
        );
    }
}
