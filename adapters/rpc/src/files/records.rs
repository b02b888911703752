//! A stream of JSON records.

use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use kb_sol_engine::sources::Update;
use kb_sol_engine::{Refusal, Source};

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
    name: Arc<str>,
    hint: SlotHint,
    options: ReadOptions,
    /// What is left of the current record.
    pending: Option<Inputs<'static>>,
    is_first: bool,
    foreign_run: ForeignRun,
}

/// A part of a stream that any thread can read.
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation for each transaction")]
pub(super) enum Cut {
    /// With where it ends.
    Record(Result<Record<'static>, Box<Refusal>>, Position),
    /// What had to be read in order.
    Read(Update),
}

impl Cut {
    pub(super) fn text_bytes(&self) -> usize {
        match self {
            Self::Record(Ok(record), _) => record.json().len(),
            Self::Read(Update::Input(Ok(sighting))) => sighting.source.size.unwrap_or(0) as usize,
            Self::Read(Update::Input(Err(refusal))) => refusal.payload.as_ref().map_or(0, Vec::len),
            _ => 0,
        }
    }

    pub(super) fn parse(self) -> (Inputs<'static>, Option<Position>) {
        match self {
            Self::Record(record, end) => (inputs_of(record), Some(end)),
            Self::Read(update) => (Box::new(std::iter::once(update)), None),
        }
    }
}

fn inputs_of(record: Result<Record<'static>, Box<Refusal>>) -> Inputs<'static> {
    record.map_or_else(|refusal| Box::new(std::iter::once(Update::Input(Err(refusal)))) as _, Record::inputs)
}

/// A stream's name, a line and a column.
#[derive(Clone)]
pub(super) struct Position(Arc<str>, u64, u64);

impl Position {
    fn source(&self) -> Source {
        source_at(format!("{}:{}:{}", self.0, self.1, self.2))
    }
}

/// How many of the latest updates were about no transaction.
#[derive(Default)]
pub(super) struct ForeignRun(usize);

impl ForeignRun {
    /// Counts an update, which may be a refusal.
    pub(super) fn add(&mut self, refusal: Option<&Refusal>) {
        self.0 = if refusal.is_some_and(|refusal| is_foreign(refusal.code)) { self.0 + 1 } else { 0 };
    }

    pub(super) fn has_begun(&self) -> bool {
        self.0 > 0
    }

    pub(super) fn is_too_long(&self) -> bool {
        self.0 == MAX_FOREIGN_RUN
    }

    /// Says that nothing was read from `end` on.
    pub(super) fn refusal(end: &Position) -> Box<Refusal> {
        Fault::unreadable(format_args!("{MAX_FOREIGN_RUN} records in a row were not transactions"))
            .refuse(&[], end.source())
    }
}

impl<'r> Records<'r> {
    pub(super) fn new(text: Stream<'r>, name: String, options: ReadOptions, hint: SlotHint) -> Self {
        let utf8 =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(Uninterrupted(text));
        let (scanner, foreign_run) = (Scanner::new(Box::new(utf8), Limits::DEFAULT), ForeignRun::default());
        Self { scanner, name: name.into(), hint, options, pending: None, is_first: true, foreign_run }
    }

    pub(super) fn cut(&mut self) -> Option<Cut> {
        // An assumed slot goes to the first block that has none, so those records are parsed in order.
        if self.options.slot.is_some() || self.pending.is_some() {
            return self.next().map(Cut::Read);
        }
        self.next_record().map(|record| Cut::Record(record, self.here()))
    }

    fn here(&self) -> Position {
        let (line, column) = self.scanner.position();
        Position(Arc::clone(&self.name), line, column)
    }

    fn next_record(&mut self) -> Option<Result<Record<'static>, Box<Refusal>>> {
        let Piece { line, column, bytes } = self.scanner.next()?;
        let source = Position(Arc::clone(&self.name), line, column).source();
        let text = match bytes.and_then(|bytes| String::from_utf8(bytes).map_err(Fault::invalid_json)) {
            Ok(text) => text,
            Err(fault) => return Some(Err(fault.refuse(&[], source))),
        };
        let is_first = std::mem::take(&mut self.is_first);
        self.hint.is_only_record = is_first && !self.hint.is_empty() && self.scanner.is_at_end();
        Some(Ok(Record::new(text.into(), source, self.options.clone(), self.hint.clone())))
    }

    fn read(&mut self) -> Option<Update> {
        if self.foreign_run.is_too_long() {
            self.pending = None;
            self.scanner.give_up(None);
            return Some(Update::Input(Err(ForeignRun::refusal(&self.here()))));
        }
        loop {
            if let Some(update) = self.pending.as_mut().and_then(Iterator::next) {
                return Some(update);
            }
            // A record may be large, so it goes before the next is read.
            self.pending = None;
            self.pending = Some(inputs_of(self.next_record()?));
        }
    }
}

impl Iterator for Records<'_> {
    type Item = Update;

    fn next(&mut self) -> Option<Update> {
        let update = self.read()?;
        self.foreign_run.add(if let Update::Input(Err(refusal)) = &update { Some(refusal) } else { None });
        Some(update)
    }
}
