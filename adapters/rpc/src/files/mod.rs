//! Files and streams of records.

mod formats;
mod scanner;
mod uninterrupted;
mod window;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use encoding_rs_io::DecodeReaderBytesBuilder;
use kb_sol_engine::{Input, Source};

use crate::fault::{Fault, is_foreign};
use crate::options::ReadOptions;
use crate::record::{Inputs, Record};
use crate::slot_hint::SlotHint;
use scanner::{Limits, Piece, Scanner};
use uninterrupted::Uninterrupted;

/// After this many records in a row that are about no transaction, the file is taken to be something else.
const MAX_FOREIGN_RUN: usize = 1000;

/// The transactions of a file or a stream, each a sighting or a refusal.
///
/// Records may stand alone, in an array, one per line or concatenated. Only one is in memory at a time, and a
/// broken one costs only itself.
///
/// ```
/// use kb_sol_rpc::{ReadOptions, Reader};
///
/// let lines = "{\"result\": null}\n{\"cut\": [1, 2\n";
/// let reader = Reader::new(lines.as_bytes(), "replies", ReadOptions::default());
/// let codes: Vec<_> = reader.filter_map(Result::err).map(|refusal| refusal.code).collect();
/// assert_eq!(codes, ["null_result", "invalid_json"]);
/// ```
pub struct Reader<'r> {
    scanner: Scanner<'r>,
    name: String,
    hint: SlotHint,
    options: ReadOptions,
    /// What is left of the current record.
    pending: Option<Inputs<'static>>,
    is_first: bool,
    foreign_run: usize,
}

impl<'r> Reader<'r> {
    /// Reads uncompressed text. `name` stands for it in messages and observations.
    pub fn new(text: impl Read + Send + 'r, name: impl Into<String>, options: ReadOptions) -> Self {
        let utf8 =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(Uninterrupted(text));
        let (scanner, hint) = (Scanner::new(Box::new(utf8), Limits::DEFAULT), SlotHint::default());
        Self { scanner, name: name.into(), hint, options, pending: None, is_first: true, foreign_run: 0 }
    }

    /// Reads a file, which is compressed if its name ends in `.gz` or `.zst`.
    ///
    /// A block that has no slot takes the one number in the file's name that lies just above its parent slot,
    /// unless that number could be a date or a counter.
    pub fn open(path: impl AsRef<Path>, options: ReadOptions) -> io::Result<Self> {
        let path = path.as_ref();
        let (file, name) = (File::open(path)?, path.display().to_string());
        let mut reader = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("gz") => Self::new(flate2::read::MultiGzDecoder::new(file), name, options),
            Some("zst") => Self::new(zstd::Decoder::new(file)?, name, options),
            _ => Self::new(file, name, options),
        };
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        reader.hint = SlotHint::new(&file_name);
        Ok(reader)
    }

    fn source(&self, origin: String) -> Source {
        let mut source = Source::new("file");
        source.protocol = Some("file".into());
        source.origin = Some(origin);
        source.received_at = Some(SystemTime::now());
        source
    }

    fn read(&mut self) -> Option<Input> {
        loop {
            if let Some(input) = self.pending.as_mut().and_then(Iterator::next) {
                return Some(input);
            }
            // A record may be large, so it goes before the next is read.
            self.pending = None;
            let Piece { line, column, bytes } = self.scanner.next()?;
            let source = self.source(format!("{}:{line}:{column}", self.name));
            let text = match bytes.and_then(|bytes| String::from_utf8(bytes).map_err(Fault::invalid_json)) {
                Ok(text) => text,
                Err(fault) => return Some(Err(fault.refuse(&[], source))),
            };
            let is_first = std::mem::take(&mut self.is_first);
            self.hint.is_only_record = is_first && !self.hint.is_empty() && self.scanner.is_at_end();
            self.pending =
                Some(Record::new(text.into(), source, self.options.clone(), self.hint.clone()).inputs());
        }
    }
}

impl Iterator for Reader<'_> {
    type Item = Input;

    fn next(&mut self) -> Option<Input> {
        if self.foreign_run == MAX_FOREIGN_RUN {
            self.pending = None;
            self.scanner.give_up(format!("{MAX_FOREIGN_RUN} records in a row were not transactions"));
        }
        let input = self.read()?;
        self.foreign_run = if input.as_ref().is_err_and(|refusal| is_foreign(refusal.code)) {
            self.foreign_run + 1
        } else {
            0
        };
        Some(input)
    }
}

impl std::fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").field("name", &self.name).finish_non_exhaustive()
    }
}
