//! A stream of JSON records.

use encoding_rs_io::DecodeReaderBytesBuilder;
use kb_sol_engine::sources::Update;

use super::scanner::{Limits, Piece, Scanner};
use super::uninterrupted::Uninterrupted;
use super::{Stream, source_at};
use crate::fault::{Fault, is_foreign};
use crate::options::ReadOptions;
use crate::record::{Inputs, Record};
use crate::slot_hint::SlotHint;

/// After this many records in a row that are about no transaction, the file is taken to be something else.
const MAX_FOREIGN_RUN: usize = 1000;

pub(super) struct Records<'r> {
    scanner: Scanner<'r>,
    name: String,
    hint: SlotHint,
    options: ReadOptions,
    /// What is left of the current record.
    pending: Option<Inputs<'static>>,
    is_first: bool,
    foreign_run: usize,
}

impl<'r> Records<'r> {
    pub(super) fn new(text: Stream<'r>, name: String, options: ReadOptions, hint: SlotHint) -> Self {
        let utf8 =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(Uninterrupted(text));
        let scanner = Scanner::new(Box::new(utf8), Limits::DEFAULT);
        Self { scanner, name, hint, options, pending: None, is_first: true, foreign_run: 0 }
    }

    fn read(&mut self) -> Option<Update> {
        loop {
            if let Some(update) = self.pending.as_mut().and_then(Iterator::next) {
                return Some(update);
            }
            // A record may be large, so it goes before the next is read.
            self.pending = None;
            let Piece { line, column, bytes } = self.scanner.next()?;
            let source = source_at(format!("{}:{line}:{column}", self.name));
            let text = match bytes.and_then(|bytes| String::from_utf8(bytes).map_err(Fault::invalid_json)) {
                Ok(text) => text,
                Err(fault) => return Some(Update::Input(Err(fault.refuse(&[], source)))),
            };
            let is_first = std::mem::take(&mut self.is_first);
            self.hint.is_only_record = is_first && !self.hint.is_empty() && self.scanner.is_at_end();
            self.pending =
                Some(Record::new(text.into(), source, self.options.clone(), self.hint.clone()).inputs());
        }
    }
}

impl Iterator for Records<'_> {
    type Item = Update;

    fn next(&mut self) -> Option<Update> {
        if self.foreign_run == MAX_FOREIGN_RUN {
            self.pending = None;
            self.scanner.give_up(format!("{MAX_FOREIGN_RUN} records in a row were not transactions"));
        }
        let update = self.read()?;
        let is_foreign = matches!(&update, Update::Input(Err(refusal)) if is_foreign(refusal.code));
        self.foreign_run = if is_foreign { self.foreign_run + 1 } else { 0 };
        Some(update)
    }
}
