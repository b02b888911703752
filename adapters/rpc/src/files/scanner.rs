//! Cuts a stream into JSON objects and strings that hold them, and finds the next one after a broken one.
//!
//! A JSON parser cannot go on after an error, nor stop at a size. This looks only at strings and brackets, and
//! leaves the rest of the grammar to the parser.

use std::io::Read;

use kb_sol_engine::scan::words;

use super::formats::{self, HEAD_BYTES};
use super::window::Window;
use crate::fault::{Fault, MAX_BLOCK_BYTES};

const MAX_DEPTH: usize = 100;
/// Files that were joined with `cat` have one before each part.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy)]
pub(super) struct Limits {
    record: usize,
    /// How much is held while the next record is looked for.
    search: usize,
    /// So much text with no record in it is a bomb, or not JSON.
    skipped: usize,
}

impl Limits {
    pub(super) const DEFAULT: Self = Self { record: MAX_BLOCK_BYTES, search: 1 << 20, skipped: 1 << 30 };
}

/// A record, or the fault of the text that stands in its place. That text is dropped, since it could be anything.
pub(super) struct Piece {
    pub(super) line: u64,
    pub(super) column: u64,
    pub(super) bytes: Result<Vec<u8>, Fault>,
}

pub(super) struct Scanner<'r> {
    window: Window<'r>,
    limits: Limits,
    /// How many arrays are open around the records.
    arrays: usize,
    /// How far the current line is indented.
    indent: usize,
    /// How much of the current record was dropped for its size.
    dropped: usize,
    /// Whether text was passed over that may have closed an array.
    has_lost_count: bool,
}

impl<'r> Scanner<'r> {
    pub(super) fn new(input: Box<dyn Read + Send + 'r>, limits: Limits) -> Self {
        Self { window: Window::new(input), limits, arrays: 0, indent: 0, dropped: 0, has_lost_count: false }
    }

    pub(super) fn next(&mut self) -> Option<Piece> {
        let first = self.skip_separators();
        let (line, column) = (self.window.line, self.window.column);
        let (end, fault) = match first {
            None => return self.fault_at_end().map(|fault| Piece { line, column, bytes: Err(fault) }),
            Some(first) if first == b'{' || self.is_at_quoted_json() => match self.record_end() {
                Ok(end) => (end, (self.dropped > 0 || end > self.limits.record).then(Fault::block_too_large)),
                Err(_) if self.dropped > 0 => (self.next_record_line(), Some(Fault::block_too_large())),
                Err(fault) => (self.next_record_line(), Some(fault)),
            },
            Some(b'[') => {
                self.arrays = 0;
                (self.next_record_line(), Some(Fault::invalid_json(TOO_DEEP)))
            }
            Some(_) => {
                if (line, column) == (1, 1)
                    && let Some(fault) = formats::identify(self.window.at_least(HEAD_BYTES))
                {
                    self.window.abandon(None);
                    return Some(Piece { line, column, bytes: Err(fault) });
                }
                let fault = if self.window.starts_with(b"null") {
                    Fault::null_result()
                } else {
                    Fault::not_an_object()
                };
                (if self.arrays > 0 { self.next_item() } else { self.next_record_line() }, Some(fault))
            }
        };
        self.dropped = 0;
        let bytes = match fault {
            None => Ok(self.window.take(end)),
            Some(fault) => {
                self.window.skip(end);
                Err(fault)
            }
        };
        Some(Piece { line, column, bytes })
    }

    fn is_at_quoted_json(&mut self) -> bool {
        self.window.starts_with(b"\"{") || self.window.starts_with(b"\"[")
    }

    pub(super) fn is_at_end(&mut self) -> bool {
        self.skip_separators().is_none()
    }

    /// The line and the column of what is next.
    pub(super) fn position(&self) -> (u64, u64) {
        (self.window.line, self.window.column)
    }

    /// Drops the rest of the stream. A reason becomes its last fault.
    pub(super) fn give_up(&mut self, reason: Option<String>) {
        self.has_lost_count = true;
        self.window.abandon(reason);
    }

    fn fault_at_end(&mut self) -> Option<Fault> {
        let is_open = std::mem::take(&mut self.arrays) > 0 && !self.has_lost_count;
        let cut_off = || is_open.then(|| Fault::cut_off("the file ends before its array does"));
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
            if skipped > self.limits.skipped {
                self.give_up(Some(NO_RECORD.into()));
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

    /// The length of the object or string that the window starts with, or why it has no end.
    fn record_end(&mut self) -> Result<usize, Fault> {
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
                        Some(b'"') if depth == 0 => return Ok(at + 1),
                        Some(b'"') => (in_string, previous, at) = (false, b'"', at + 1),
                        Some(b'\\') => (is_escaped, at) = (true, at + 1),
                        Some(_) => return Err(Fault::cut_off("a line ends inside a string")),
                        None => {}
                    }
                    continue;
                }
                // A string that is the record ends it, so its quotes cannot be passed.
                let (passed, has_odd_quotes) = if depth > 0 { before_mark(&bytes[at..]) } else { (0, false) };
                previous =
                    bytes[at..at + passed].iter().copied().rfind(|byte| !is_space(*byte)).unwrap_or(previous);
                (at, in_string) = (at + passed, has_odd_quotes);
                let Some(&byte) = bytes.get(at).filter(|_| !in_string) else { continue };
                at += 1;
                match byte {
                    b'\n' => continue,
                    b'"' => in_string = true,
                    b'{' if !matches!(previous, b':' | b',' | b'[') => {
                        return Err(Fault::cut_off("the record is cut off"));
                    }
                    b'{' | b'[' if depth == MAX_DEPTH => return Err(Fault::invalid_json(TOO_DEEP)),
                    b'{' | b'[' => depth += 1,
                    b'}' | b']' if depth == 1 => return Ok(at),
                    b'}' | b']' => depth -= 1,
                    _ => {}
                }
                previous = byte;
            }
            if !self.read_on(&mut at, self.limits.record) {
                return Err(Fault::cut_off("the record is cut off"));
            }
        }
    }

    /// Where the next line starts that opens a record no deeper than the broken one.
    fn next_record_line(&mut self) -> usize {
        let (indent, is_top_level) = (self.indent, self.arrays == 0);
        self.has_lost_count = true;
        let (mut leading, mut is_quoted) = (None, false);
        let opener = self.find(|bytes| {
            let mut at = 0;
            loop {
                if leading.is_none() {
                    at += memchr::memchr(b'\n', &bytes[at..])?;
                }
                let byte = *bytes.get(at)?;
                leading = match (byte, leading) {
                    (b'\n', _) => Some(0),
                    (b'{', _) => return Some(at),
                    _ if is_quoted => None,
                    (b'"', Some(width)) => Some(width + 1),
                    (b' ' | b'\t', Some(width)) if width < indent => Some(width + 1),
                    (b'[', Some(0)) if is_top_level => return Some(at),
                    _ => None,
                };
                (is_quoted, at) = (byte == b'"', at + 1);
            }
        });
        // The line's indent and its quote stay in the window, to be read again.
        opener.saturating_sub(leading.unwrap_or(0))
    }

    /// Where the next object starts, or the string that holds it.
    fn next_item(&mut self) -> usize {
        self.has_lost_count = true;
        let at = self.find(|bytes| memchr::memchr(b'{', bytes));
        at - usize::from(at > 1 && self.window.bytes()[at - 1..].starts_with(b"\"{"))
    }

    /// The first position that `search` finds, piece by piece, after the window's first byte; else its end.
    fn find(&mut self, mut search: impl FnMut(&[u8]) -> Option<usize>) -> usize {
        let mut at = self.window.bytes().len().min(1);
        loop {
            if let Some(found) = search(&self.window.bytes()[at..]) {
                return at + found;
            }
            at = self.window.bytes().len();
            if !self.read_on(&mut at, self.limits.search) {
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
        if self.dropped > self.limits.skipped {
            self.give_up(Some(NO_RECORD.into()));
        }
        self.window.fill()
    }
}

/// How many bytes come before the first bracket, backslash, bar or line end, and whether they hold an odd number of quotes.
fn before_mark(bytes: &[u8]) -> (usize, bool) {
    let (mut at, mut quotes) = (0, 0);
    while at < bytes.len() {
        let word = words::load(bytes, at);
        // With this bit set, `[`, `\` and `]` become `{`, `|` and `}`.
        let folded = word | words::repeated(0x20);
        let marks = (words::below(folded, b'}' + 1) ^ words::below(folded, b'{')) | words::equal(word, b'\n');
        let before = marks.wrapping_sub(1) & !marks;
        quotes ^= words::equal(word, b'"') & before;
        if marks != 0 {
            at += words::first(marks);
            break;
        }
        at += 8;
    }
    (at.min(bytes.len()), quotes.count_ones() % 2 == 1)
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

const TOO_DEEP: &str = "the JSON is nested more than 100 levels deep";
const NO_RECORD: &str = "1 GiB passed without a record";

#[cfg(test)]
mod tests {
    use std::io::{Read, repeat};

    use kb_sol_engine::Source;

    use super::*;

    const LIMITS: Limits = Limits { record: 100_000, search: 1000, skipped: 1 << 20 };

    /// The cause of each fault, or the length of each record.
    fn scan(input: impl Read + Send) -> Vec<String> {
        let mut scanner = Scanner::new(Box::new(input), LIMITS);
        let describe = |piece: Piece| match piece.bytes {
            Ok(bytes) => bytes.len().to_string(),
            Err(fault) => fault.refuse(&[], Source::new("")).cause,
        };
        std::iter::from_fn(|| scanner.next()).map(describe).collect()
    }

    #[test]
    fn endless_text_of_any_kind_is_given_up_at_the_limit() {
        for head in ["", "[", "{", "{\"a\": \"", "\"{", "x\n", "[x"] {
            for filler in *b"\0x \n[]{,\"\\" {
                let mut endless = head.as_bytes().chain(repeat(filler)).take(2 << 20);
                // Some fillers make a run of short faults, which the reader counts.
                let mut scanner = Scanner::new(Box::new(&mut endless), LIMITS);
                let mut faults = 0;
                while faults < 1000 && scanner.next().is_some() {
                    assert!(scanner.window.bytes().len() < 2 * LIMITS.record);
                    faults += 1;
                }
                drop(scanner);
                assert!(endless.limit() > 0 && faults > 0, "{head:?} and then {:?}", filler as char);
            }
        }
        assert!(scan(repeat(b' '))[0].ends_with(NO_RECORD));
    }

    #[test]
    fn a_record_over_the_limit_costs_only_itself() {
        let record = |len: usize| format!("{{\"a\":\"{}\"}}\n", "x".repeat(len - 8));
        let text = [100_000, 100_001, 9, 500_000, 10].map(record).concat();
        let too_large = Fault::block_too_large().refuse(&[], Source::new("")).cause;
        assert_eq!(scan(text.as_bytes()), ["100000", &too_large, "9", &too_large, "10"]);
    }
}
