//! Walks the logs beside the list of calls, and links each line to the call that wrote it.

use super::InstructionPath;
use super::bundle::{Log, LogKind, Outcome};
use super::calls::{Call, FrameState};
use super::log_line::{self, FrameLine, Line};
use crate::canonical::LogText;
use crate::codec::{decode_base64, has_nul};
use crate::scan::words;
use crate::sha256::{self, Series};
use crate::{Pubkey, programs};

pub(super) struct Trace {
    /// Each line's kind, and the call that it belongs to.
    lines: Vec<(LogKind, Option<usize>)>,
    /// There are lines, none was dropped, and all matched the list.
    pub(super) is_whole: bool,
    /// A frame line before any truncation did not match the list.
    has_mismatch: bool,
}

impl Trace {
    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Whether the logs and the list tell of the same calls. The oldest logs have no frame lines, and so cannot say.
    pub(super) fn matches(&self, calls: &[Call<'_>], outcomes: &[Outcome]) -> Option<bool> {
        let is_under_precompile =
            |[caller, call]: &[Call<'_>; 2]| !call.is_top_level() && programs::is_precompile(caller.program);
        if self.has_mismatch || calls.array_windows().any(is_under_precompile) {
            return Some(false);
        }
        // A call that the runtime refuses is listed, and fails before its invoke line.
        let is_unlogged = |(call, outcome): (&Call<'_>, &Outcome)| {
            !call.is_top_level() && call.frame.state == FrameState::NotLogged && *outcome != Outcome::Failed
        };
        let has_frames = self.lines.iter().any(|(kind, _)| *kind == LogKind::Invoke);
        has_frames.then(|| !(self.is_whole && calls.iter().zip(outcomes).any(is_unlogged)))
    }
}

/// Fills in each call's frame, and its height where the list has none.
pub(super) fn follow(lines: &[LogText], calls: &mut [Call<'_>]) -> Trace {
    let mut walk =
        Walk { calls, next: 0, open: Vec::with_capacity(8), is_matching: true, has_mismatch: false };
    let lines: Vec<_> = lines.iter().map(|line| walk.step(&line.0)).collect();
    Trace { is_whole: walk.is_matching && !lines.is_empty(), has_mismatch: walk.has_mismatch, lines }
}

struct Walk<'w, 'k> {
    calls: &'w mut [Call<'k>],
    /// The first call whose invoke line has not been seen.
    next: usize,
    open: Vec<usize>,
    is_matching: bool,
    has_mismatch: bool,
}

impl Walk<'_, '_> {
    #[inline(always)]
    fn step(&mut self, line: &str) -> (LogKind, Option<usize>) {
        let kind = match log_line::parse(line) {
            Line::Text(kind) => kind,
            Line::Frame { program, event } => {
                if self.is_matching
                    && let Some(call) = self.apply(program, event)
                {
                    return (event.kind(), Some(call));
                }
                if program.parse::<Pubkey>().is_ok() { event.kind() } else { LogKind::Other }
            }
        };
        // Shorter lines are still kept after the marker, so frames there have unmarked holes.
        // A return line opens and closes nothing, so one that names another program does no harm.
        let is_frame =
            matches!(kind, LogKind::Invoke | LogKind::Consumed | LogKind::Success | LogKind::Failed);
        self.has_mismatch |= self.is_matching && is_frame;
        self.is_matching &= !is_frame && kind != LogKind::Truncated;
        (kind, self.open.last().copied().filter(|_| self.is_matching))
    }

    /// Gives the call that a frame line is about, or `None` if the line does not match the list.
    fn apply(&mut self, program: &str, event: FrameLine<'_>) -> Option<usize> {
        if let FrameLine::Invoke { height } = event {
            return self.invoke(program, height);
        }
        let index = *self.open.last()?;
        let call = Some(&mut self.calls[index]).filter(|call| is_named(call, program))?;
        match event {
            FrameLine::Consumed { units } => call.frame.compute_units = Some(units),
            FrameLine::Return { base64 } => {
                call.frame.return_data = decode_base64(base64).ok().filter(|data| !data.is_empty())
            }
            _ => {
                call.frame.state = if matches!(event, FrameLine::Success) {
                    FrameState::Succeeded
                } else {
                    FrameState::Failed
                };
                self.open.pop();
            }
        }
        Some(index)
    }

    fn invoke(&mut self, program: &str, height: u8) -> Option<usize> {
        if usize::from(height) != self.open.len() + 1 {
            return None;
        }
        let is_silent = |call: &Call<'_>| {
            call.is_top_level() && !is_named(call, program) && programs::is_precompile(call.program)
        };
        while height == 1 && self.calls.get(self.next).is_some_and(is_silent) {
            self.next += 1;
        }
        let index = self.next;
        let call = self.calls.get_mut(index)?;
        if !is_named(call, program) || call.height.map_or(height == 1, |listed| listed != height) {
            return None;
        }
        call.height = Some(height);
        call.frame.state = FrameState::Open;
        self.open.push(index);
        self.next += 1;
        Some(index)
    }
}

fn is_named(call: &Call<'_>, program: &str) -> bool {
    call.program.text_bytes() == program.as_bytes()
}

pub(super) fn rows(
    lines: Vec<LogText>,
    trace: &Trace,
    paths: &[InstructionPath],
    hashes: &mut Series,
) -> Vec<Log> {
    let mut rows = Vec::<Log>::with_capacity(lines.len());
    // A third of the lines repeat an earlier one, and take its hash. A document has fewer than 2^16.
    let (mut latest, mut repeats) = ([u16::MAX; 1 << BUCKET_BITS], Vec::with_capacity(lines.len()));
    let mut any_has_nul = false;
    for (LogText(text), &(kind, call)) in lines.into_iter().zip(&trace.lines) {
        let (index, like) = (rows.len() as u16, &mut latest[bucket_of(text.as_bytes())]);
        if rows.get(usize::from(*like)).is_some_and(|earlier| earlier.text == text) {
            repeats.push([index, *like]);
        } else {
            if let Some((row, hash)) = hashes.add(index.into(), |out| out.extend_from_slice(text.as_bytes()))
            {
                rows[row].text_hash = hash;
            }
            any_has_nul |= has_nul(&text);
            *like = index;
        }
        let instruction_path = call.map(|call| paths[call].clone());
        rows.push(Log { log_index: index.into(), kind, text, text_hash: sha256::PENDING, instruction_path });
    }
    if let Some((row, hash)) = hashes.finish() {
        rows[row].text_hash = hash;
    }
    for [row, earlier] in repeats {
        rows[usize::from(row)].text_hash = rows[usize::from(earlier)].text_hash;
    }
    if any_has_nul {
        rows.iter_mut().for_each(|row| row.text = crate::store::without_nul(&row.text).into());
    }
    rows
}

const BUCKET_BITS: u32 = 7;

/// Lines differ in what follows `Program `, and in how they end.
fn bucket_of(line: &[u8]) -> usize {
    let sample = words::load(line, 8) ^ words::load(line, line.len().saturating_sub(8)).rotate_left(29);
    ((sample ^ line.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - BUCKET_BITS)) as usize
}
