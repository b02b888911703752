//! Results go to standard output; messages and progress go to standard error.

use std::fmt::{Display, Write as _};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use anstyle::AnsiColor;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use kb_sol_views::text::is_control;
pub(crate) use kb_sol_views::text::{counted, escaped, plural};

/// So many problems of a run are printed. The rest are counted.
const MAX_PROBLEMS: u64 = 50;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);
static IS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Text made safe for a cell of CSV. A spreadsheet would run some text as a formula, and does not after an apostrophe.
/// In many locales it starts a new cell at each semicolon, whatever the quotes.
pub(crate) fn csv_text(text: &str) -> String {
    let is_negative_number = text
        .strip_prefix('-')
        .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'));
    let guarded = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula =
            start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_negative_number;
        format!("{}{part}", if is_formula { "'" } else { "" })
    };
    escaped(Vec::from_iter(text.split(';').map(guarded)).join(";"))
}

pub(crate) fn message(label: &str, text: impl Display) {
    let style = if label == "note" { AnsiColor::Cyan } else { AnsiColor::Red }.on_default().bold();
    // With standard error closed there is nobody to tell.
    BARS.suspend(|| writeln!(anstream::stderr(), "{style}{label}{style:#}: {}", escaped(text)).ok());
}

/// Standard error, for whole lines that must not tear a progress bar.
pub(crate) struct LogLines;

impl Write for LogLines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stderr().write_all(line)).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Prints a run's first problems, so that one bad block does not bury the summary.
pub(crate) struct Problems {
    count: AtomicU64,
    /// `None` for a run without an end, which logs every problem.
    where_to_look: Option<&'static str>,
}

impl Problems {
    pub(crate) fn new(where_to_look: &'static str) -> Self {
        Self { where_to_look: Some(where_to_look), ..Self::logged() }
    }

    pub(crate) fn of_stages() -> Self {
        Self::new("`kb-sol status` counts failures by code")
    }

    pub(crate) fn logged() -> Self {
        Self { count: AtomicU64::new(0), where_to_look: None }
    }

    pub(crate) fn report(&self, label: &str, text: impl Display) {
        let Some(where_to_look) = self.where_to_look else {
            return tracing::warn!("{label}: {}", escaped(text));
        };
        match self.count.fetch_add(1, Ordering::Relaxed) {
            ..MAX_PROBLEMS => message(label, text),
            MAX_PROBLEMS => {
                message("note", format_args!("further problems are not printed; {where_to_look}"))
            }
            _ => {}
        }
    }
}

/// A counter that shows on a terminal only, and leaves nothing behind.
pub(crate) fn progress(doing: &str) -> ProgressBar {
    bar(&format!("{{spinner}} {doing}: {{human_pos}} transactions, {{per_sec:.0}}"))
}

/// The same for work whose size is known, or grows as it is found.
pub(crate) fn progress_to_goal() -> ProgressBar {
    let bar = bar("{spinner} {wide_bar} {human_pos} of {human_len}, {per_sec:.1}, {eta} left");
    bar.set_length(0);
    bar
}

fn bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = BARS.add(ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear));
    bar.enable_steady_tick(Duration::from_millis(120));
    bar
}

/// Standard output, which drops what is written once its reader has gone, as `head` does.
///
/// That is no failure, and must not hide one: the command goes on to the status that it would have had.
pub(crate) fn stdout() -> StandardOutput {
    StandardOutput
}

pub(crate) struct StandardOutput;

impl Write for StandardOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(io::stdout().write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(io::stdout().flush(), ())
    }
}

/// Whether nobody reads standard output any more, so that a plain listing can stop.
pub(crate) fn is_closed() -> bool {
    IS_CLOSED.load(Ordering::Relaxed)
}

fn unless_closed<T>(written: io::Result<T>, dropped: T) -> io::Result<T> {
    if !written.as_ref().is_err_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return written;
    }
    IS_CLOSED.store(true, Ordering::Relaxed);
    Ok(dropped)
}

/// Standard output, for lines of JSON.
pub(crate) struct JsonLines {
    out: BufWriter<StandardOutput>,
    is_terminal: bool,
}

impl JsonLines {
    pub(crate) fn new() -> Self {
        Self { out: BufWriter::new(stdout()), is_terminal: io::stdout().is_terminal() }
    }

    pub(crate) fn value(&mut self, value: &impl serde::Serialize) -> io::Result<()> {
        self.line(&serde_json::to_string(value)?)
    }

    pub(crate) fn line(&mut self, json: &str) -> io::Result<()> {
        if !self.is_terminal {
            return writeln!(self.out, "{json}");
        }
        // JSON escapes only the controls below U+0020. Escaping the others keeps its meaning.
        let mut safe = String::with_capacity(json.len());
        for c in json.chars() {
            if is_control(c) {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    write!(safe, "\\u{unit:04x}").map_err(io::Error::other)?;
                }
            } else {
                safe.push(c)
            }
        }
        BARS.suspend(|| writeln!(self.out, "{safe}").and_then(|()| self.out.flush()))
    }

    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.flush()
    }
}

/// Prints a command's result: `value` with `--json`, else `text`.
pub(crate) fn result(as_json: bool, value: &impl serde::Serialize, text: impl Display) -> io::Result<()> {
    if !as_json {
        return BARS.suspend(|| unless_closed(writeln!(anstream::stdout(), "{text}"), ()));
    }
    let mut lines = JsonLines::new();
    lines.value(value)?;
    lines.finish()
}
