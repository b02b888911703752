//! The part of a stream that has been read and not yet consumed, and where it lies in the file.

use std::io::Read;

const CHUNK: usize = 64 * 1024;
/// Unlike `resize`, copying these is fast in a build that is not optimized.
static ZEROS: [u8; CHUNK] = [0; CHUNK];

pub(super) struct Window<'r> {
    input: Box<dyn Read + Send + 'r>,
    buffer: Vec<u8>,
    start: usize,
    has_ended: bool,
    /// Why the stream ended early.
    pub(super) error: Option<String>,
    /// The position of the first unconsumed byte, counted from 1.
    pub(super) line: u64,
    pub(super) column: u64,
}

impl<'r> Window<'r> {
    pub(super) fn new(input: Box<dyn Read + Send + 'r>) -> Self {
        Self { input, buffer: Vec::new(), start: 0, has_ended: false, error: None, line: 1, column: 1 }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Reads more, and says whether there was more.
    pub(super) fn fill(&mut self) -> bool {
        if self.start >= self.buffer.len() / 2 {
            self.buffer.drain(..std::mem::take(&mut self.start));
        }
        let len = self.buffer.len();
        if self.buffer.capacity() < len + CHUNK {
            // Doubling could reserve twice the limit of a record.
            self.buffer.reserve_exact(CHUNK.max(len / 4));
        }
        self.buffer.extend_from_slice(&ZEROS);
        let mut count = 0;
        if !self.has_ended {
            match self.input.read(&mut self.buffer[len..]) {
                Ok(read) => (count, self.has_ended) = (read, read == 0),
                Err(error) => (self.error, self.has_ended) = (Some(error.to_string()), true),
            }
        }
        self.buffer.truncate(len + count);
        count > 0
    }

    /// Whether the unconsumed bytes go on with `prefix`.
    pub(super) fn starts_with(&mut self, prefix: &[u8]) -> bool {
        while self.bytes().len() < prefix.len() && prefix.starts_with(self.bytes()) && self.fill() {}
        self.bytes().starts_with(prefix)
    }

    /// The unconsumed bytes, of which there are at least `count` unless the stream ends first.
    pub(super) fn at_least(&mut self, count: usize) -> &[u8] {
        while self.bytes().len() < count && self.fill() {}
        self.bytes()
    }

    pub(super) fn skip(&mut self, count: usize) {
        let skipped = &self.buffer[self.start..self.start + count];
        self.line += memchr::memchr_iter(b'\n', skipped).count() as u64;
        self.column =
            memchr::memrchr(b'\n', skipped).map_or(self.column + count as u64, |last| (count - last) as u64);
        self.start += count;
    }

    pub(super) fn take(&mut self, count: usize) -> Vec<u8> {
        let start = self.start;
        self.skip(count);
        if count < self.buffer.len() / 2 || count < 16 * CHUNK {
            return self.buffer[start..start + count].to_vec();
        }
        // A large record keeps the buffer, so that it is never in memory twice.
        let rest = self.buffer.split_off(std::mem::take(&mut self.start));
        let mut record = std::mem::replace(&mut self.buffer, rest);
        record.drain(..start);
        record
    }

    /// Drops the rest of the stream.
    pub(super) fn abandon(&mut self, reason: Option<String>) {
        (self.buffer, self.start, self.has_ended, self.error) = (Vec::new(), 0, true, reason);
    }
}
