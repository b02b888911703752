//! Files and streams of records, and archives.

mod car;
mod formats;
mod parallel;
mod records;
mod scanner;
mod sniff;
mod uninterrupted;
mod window;

use std::cell::LazyCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use kb_sol_engine::sources::Update;
use kb_sol_engine::{Input, Source};

use crate::fault::Fault;
use crate::options::ReadOptions;
use crate::record::input_of;
use crate::slot_hint::SlotHint;
use car::Archive;
pub use parallel::{Reading, read_in_parallel};
use records::{Cut, Records};

type Stream<'r> = Box<dyn Read + Send + 'r>;
type Updates<'r> = Box<dyn Iterator<Item = Update> + Send + 'r>;

/// The transactions of a file or a stream, each a sighting or a refusal.
///
/// Records may stand alone, in an array, one per line or concatenated. Only one is in memory at a time, and a
/// broken one costs only itself.
///
/// An Old Faithful archive is known by its first bytes. One of its blocks is in memory at a time, and its transactions
/// are `finalized`.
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
    name: String,
    /// Nothing is read before the first input is asked for.
    contents: LazyCell<Contents<'r>, Box<dyn FnOnce() -> Contents<'r> + Send + 'r>>,
    /// Whether a read may wait for a writer, as one of a pipe does.
    may_wait: bool,
}

enum Contents<'r> {
    Records(Box<Records<'r>>),
    Other(Updates<'r>),
}

impl<'r> Reader<'r> {
    /// Reads text or an archive, plain or in zstd. `name` stands for it in messages and observations.
    pub fn new(text: impl Read + Send + 'r, name: impl Into<String>, options: ReadOptions) -> Self {
        Self::with_hint(Box::new(text), name.into(), options, SlotHint::default())
    }

    /// Reads a file, which is compressed if its name ends in `.gz` or `.zst`.
    ///
    /// A block that has no slot takes the one number in the file's name that lies just above its parent slot,
    /// unless that number could be a date or a counter.
    pub fn open(path: impl AsRef<Path>, options: ReadOptions) -> io::Result<Self> {
        let path = path.as_ref();
        let file = File::open(path)?;
        let may_wait = !file.metadata()?.is_file();
        let stream: Stream<'r> = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Some("zst") => Box::new(zstd::Decoder::new(file)?),
            _ => Box::new(file),
        };
        let hint = SlotHint::new(&path.file_name().unwrap_or_default().to_string_lossy());
        Ok(Self { may_wait, ..Self::with_hint(stream, path.display().to_string(), options, hint) })
    }

    /// The same inputs, with an [`Update::Block`] after those of each block that was read whole: one of an archive, or
    /// a `getBlock` reply.
    pub fn with_blocks(mut self) -> impl Iterator<Item = Update> + Send + 'r {
        std::iter::from_fn(move || self.update())
    }

    fn update(&mut self) -> Option<Update> {
        match LazyCell::force_mut(&mut self.contents) {
            Contents::Records(records) => records.next(),
            Contents::Other(updates) => updates.next(),
        }
    }

    fn cut(&mut self) -> Option<Cut> {
        match LazyCell::force_mut(&mut self.contents) {
            Contents::Records(records) => records.cut(),
            Contents::Other(updates) => updates.next().map(Cut::Read),
        }
    }

    fn with_hint(stream: Stream<'r>, name: String, options: ReadOptions, hint: SlotHint) -> Self {
        let origin = name.clone();
        let open = move || {
            let (head, stream) = sniff::decompressed(stream);
            if car::is_version_2(&head) {
                let fault =
                    Fault::other_format("a CAR archive of version 2", "give the archive that it wraps");
                let refusal = fault.refuse(&[], source_at(origin));
                Contents::Other(Box::new(std::iter::once(Update::Input(Err(refusal)))))
            } else if car::is_archive(&head, &origin) {
                Contents::Other(Box::new(Archive::new(stream, origin)))
            } else {
                Contents::Records(Box::new(Records::new(stream, origin, options, hint)))
            }
        };
        Self { name, contents: LazyCell::new(Box::new(open)), may_wait: true }
    }
}

fn source_at(origin: String) -> Source {
    let mut source = Source::new("file");
    source.protocol = Some(Source::FILE.into());
    source.origin = Some(origin);
    source.received_at = Some(SystemTime::now());
    source
}

impl Iterator for Reader<'_> {
    type Item = Input;

    fn next(&mut self) -> Option<Input> {
        std::iter::from_fn(|| self.update()).find_map(input_of)
    }
}

impl std::fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reader").field("name", &self.name).finish_non_exhaustive()
    }
}
