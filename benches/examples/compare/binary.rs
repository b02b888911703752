//! Runs `kb-sol` as a user does.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use kb_sol_testkit::databases::TestDatabase;
use serde_json::Value;

use crate::setup::program;

const MEMORY_POLL: Duration = Duration::from_millis(20);
const POSTGRES_BYTES: &str = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class \
                              WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace";
const SQLITE_BYTES: &str = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";

pub(crate) struct Run {
    pub(crate) seconds: f64,
    /// The most resident memory that it had, if the system has `/proc`.
    pub(crate) peak_bytes: Option<u64>,
    summary: Value,
}

impl Run {
    /// A run that did less than the whole job must not pass for a fast one.
    pub(crate) fn having(self, pointer: &str, count: usize) -> Self {
        assert_eq!(self.summary.pointer(pointer), Some(&count.into()), "{pointer} in {}", self.summary);
        self
    }
}

pub(crate) fn ingest(database: &TestDatabase, file: &Path, flags: &[&str]) -> Run {
    kb_sol(database, &[&["ingest", text(file)], flags].concat())
}

pub(crate) fn text(path: &Path) -> &str {
    path.to_str().expect("the path is UTF-8")
}

/// Its size on disk, with indexes.
pub(crate) fn bytes_of(database: &TestDatabase) -> f64 {
    let query = if database.is_postgres() { POSTGRES_BYTES } else { SQLITE_BYTES };
    database.column(query)[0].parse().expect("a size is a number")
}

pub(crate) fn kb_sol(database: &TestDatabase, arguments: &[&str]) -> Run {
    run("KB_SOL_BINARY", &[&["--database", &database.url], arguments].concat())
}

/// Runs the binary that `variable` names: `KB_SOL_BINARY` or `KB_SOL_RELEASE_BINARY`.
pub(crate) fn run(variable: &str, arguments: &[&str]) -> Run {
    let mut command = Command::new(program(variable));
    command.env("KB_SOL_CONFIG", "").arg("--json").args(arguments);
    let start = Instant::now();
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("kb-sol was built");
    let process = child.id();
    let watcher = std::thread::spawn(move || {
        std::iter::from_fn(|| peak_so_far(process)).inspect(|_| std::thread::sleep(MEMORY_POLL)).last()
    });
    let output = child.wait_with_output().expect("kb-sol was started");
    let seconds = start.elapsed().as_secs_f64();
    assert!(output.status.success(), "kb-sol {arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    Run {
        seconds,
        peak_bytes: watcher.join().expect("the watcher does not panic"),
        summary: serde_json::from_slice(&output.stdout).expect("the summary is JSON"),
    }
}

/// The kernel keeps the high-water mark, so a spike between two polls is not missed.
fn peak_so_far(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"))?;
    Some(kibibytes.trim().parse::<u64>().ok()? * 1024)
}
