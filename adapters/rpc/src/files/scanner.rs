//! Cuts a stream into JSON objects, and finds the next one after a broken one.
//!
//! A JSON parser cannot go on after an error, nor stop at a size. This looks only at strings and brackets, and
//! leaves the rest of the grammar to the parser.

use std::io::Read;

use super::window::Window;
use crate::fault::{Fault, MAX_BLOCK_BYTES, MAX_KEPT_BYTES};
use crate::record::block_too_large;

const MAX_DEPTH: usize = 100;
/// So much text with no record in it is a bomb, or not JSON.
const MAX_SKIPPED_BYTES: usize = 1 << 30;
/// Files that were joined with `cat` have one before each part.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Record {
    pub(super) line: u64,
    pub(super) column: u64,
    /// Empty where they were too many to keep.
    pub(super) bytes: Vec<u8>,
    pub(super) fault: Option<Fault>,
}

pub(super) struct Scanner<'r> {
    window: Window<'r>,
    /// How many arrays are open around the records.
    arrays: usize,
    /// How far the current line is indented.
    indent: usize,
    /// How much of the current record was dropped for its size.
    dropped: usize,
    has_lost_count: bool,
}

impl<'r> Scanner<'r> {
    pub(super) fn new(input: Box<dyn Read + Send + 'r>) -> Self {
        Self { window: Window::new(input), arrays: 0, indent: 0, dropped: 0, has_lost_count: false }
    }

    pub(super) fn next(&mut self) -> Option<Record> {
        let first = self.skip_separators();
        let (line, column) = (self.window.line, self.window.column);
        let (end, fault) = match first {
            None => {
                return self.fault_at_end().map(|fault| Record {
                    line,
                    column,
                    bytes: Vec::new(),
                    fault: Some(fault),
                });
            }
            Some(b'{') => match self.object_end() {
                Ok(end) => (end, (self.dropped > 0 || end > MAX_BLOCK_BYTES).then(block_too_large)),
                Err(_) if self.dropped > 0 => (self.next_record_line(), Some(block_too_large())),
                Err(cause) => (self.next_record_line(), Some(Fault::invalid_json(cause))),
            },
            Some(b'[') => {
                self.arrays = 0;
                (self.next_record_line(), Some(Fault::invalid_json(TOO_DEEP)))
            }
            Some(_) => {
                let is_null = self.window.starts_with(b"null");
                let end = if self.arrays > 0 {
                    self.find(|bytes| memchr::memchr(b'{', bytes))
                } else {
                    self.next_record_line()
                };
                self.has_lost_count = true;
                (
                    end,
                    Some(if is_null {
                        Fault::null_result()
                    } else {
                        Fault::invalid_json("this is not a JSON object")
                    }),
                )
            }
        };
        let is_kept = std::mem::take(&mut self.dropped) == 0 && (fault.is_none() || end <= MAX_KEPT_BYTES);
        let bytes = if is_kept { self.window.take(end) } else { Vec::new() };
        self.window.skip(end - bytes.len());
        Some(Record { line, column, bytes, fault })
    }

    pub(super) fn is_at_end(&mut self) -> bool {
        self.skip_separators().is_none()
    }

    pub(super) fn give_up(&mut self, reason: String) {
        self.window.abandon(reason);
    }

    fn fault_at_end(&mut self) -> Option<Fault> {
        let is_open = std::mem::take(&mut self.arrays) > 0 && !self.has_lost_count;
        let cut_off = || is_open.then(|| Fault::invalid_json("the file ends before its array does"));
        self.window.error.take().map(Fault::unreadable).or_else(cut_off)
    }

    /// Passes what may stand between records, and gives the first byte of the next.
    fn skip_separators(&mut self) -> Option<u8> {
        let (mut is_indenting, mut skipped) = (self.window.column == 1, 0);
        if is_indenting {
            self.indent = 0;
        }
        loop {
            let bytes = self.window.bytes();
            let count = bytes.iter().position(|byte| {
                match byte {
                    b'\n' => (is_indenting, self.indent) = (true, 0),
                    b' ' | b'\t' | b'\r' => self.indent += usize::from(is_indenting),
                    b',' => is_indenting = false,
                    b'[' if self.arrays < MAX_DEPTH => (is_indenting, self.arrays) = (false, self.arrays + 1),
                    b']' => (is_indenting, self.arrays) = (false, self.arrays.saturating_sub(1)),
                    _ => return true,
                }
                false
            });
            let (first, count) = (count.map(|count| bytes[count]), count.unwrap_or(bytes.len()));
            self.window.skip(count);
            skipped += count + 1;
            if skipped > MAX_SKIPPED_BYTES {
                self.give_up(NO_RECORD.into());
                return None;
            }
            match first {
                Some(_) if self.window.starts_with(BYTE_ORDER_MARK) => {
                    self.window.skip(BYTE_ORDER_MARK.len())
                }
                None if self.window.fill() => {}
                _ => return first,
            }
        }
    }

    /// The length of the object that the window starts with, or why it has no end.
    fn object_end(&mut self) -> Result<usize, &'static str> {
        let (mut at, mut depth, mut previous) = (0, 0, b',');
        let (mut in_string, mut is_escaped) = (false, false);
        loop {
            let bytes = self.window.bytes();
            while at < bytes.len() {
                if in_string {
                    // What follows a backslash is passed over, unless the line was cut there.
                    if std::mem::take(&mut is_escaped) && bytes[at] != b'\n' {
                        at += 1;
                    }
                    at += memchr::memchr3(b'"', b'\\', b'\n', &bytes[at..]).unwrap_or(bytes.len() - at);
                    match bytes.get(at) {
                        Some(b'"') => (in_string, at) = (false, at + 1),
                        Some(b'\\') => (is_escaped, at) = (true, at + 1),
                        Some(_) => return Err("a line ends inside a string"),
                        None => {}
                    }
                    continue;
                }
                let byte = bytes[at];
                at += 1;
                match byte {
                    b' ' | b'\t' | b'\r' | b'\n' => continue,
                    b'"' => in_string = true,
                    b'{' if !matches!(previous, b':' | b',' | b'[') => return Err("the record is cut off"),
                    b'{' | b'[' if depth == MAX_DEPTH => return Err(TOO_DEEP),
                    b'{' | b'[' => depth += 1,
                    b'}' | b']' if depth == 1 => return Ok(at),
                    b'}' | b']' => depth -= 1,
                    _ => {}
                }
                previous = byte;
            }
            if !self.read_on(&mut at, MAX_BLOCK_BYTES) {
                return Err("the record is cut off");
            }
        }
    }

    /// Where the next line starts that opens a record no deeper than the broken one.
    fn next_record_line(&mut self) -> usize {
        let (indent, is_top_level) = (self.indent, self.arrays == 0);
        self.has_lost_count = true;
        let mut leading = None;
        let opener = self.find(|bytes| {
            let mut at = 0;
            loop {
                if leading.is_none() {
                    at += memchr::memchr(b'\n', &bytes[at..])?;
                }
                leading = match (*bytes.get(at)?, leading) {
                    (b'\n', _) => Some(0),
                    (b' ' | b'\t', Some(width)) if width < indent => Some(width + 1),
                    (b'{', _) => return Some(at),
                    (b'[', Some(0)) if is_top_level => return Some(at),
                    _ => None,
                };
                at += 1;
            }
        });
        // The line's indent stays in the window, to be measured again.
        opener.saturating_sub(leading.unwrap_or(0))
    }

    /// The first position that `search` finds, piece by piece, after the window's first byte; else its end.
    fn find(&mut self, mut search: impl FnMut(&[u8]) -> Option<usize>) -> usize {
        let mut at = self.window.bytes().len().min(1);
        loop {
            if let Some(found) = search(&self.window.bytes()[at..]) {
                return at + found;
            }
            at = self.window.bytes().len();
            if !self.read_on(&mut at, MAX_KEPT_BYTES) {
                return self.window.bytes().len();
            }
        }
    }

    /// Reads more, once the window is scanned up to `at`. Past `limit`, what was scanned is dropped.
    fn read_on(&mut self, at: &mut usize, limit: usize) -> bool {
        let scanned = self.window.bytes().len();
        if self.dropped > 0 || scanned > limit {
            self.window.skip(scanned);
            (*at, self.dropped) = (*at - scanned, self.dropped + scanned);
        }
        if self.dropped > MAX_SKIPPED_BYTES {
            self.give_up(NO_RECORD.into());
        }
        self.window.fill()
    }
}

const TOO_DEEP: &str = "the JSON is nested more than 100 levels deep";
const NO_RECORD: &str = "1 GiB passed without a record";
