//! Cuts a CAR stream into sections, checks each against its hash, and finds the next sound one after damage.
//!
//! The stream is a header and then sections. Each has its length as a varint before it, and a section is a CID and a node.

use kb_sol_engine::Digest;
use memchr::memmem;

use super::cursor::Cursor;
use super::nodes::is_one_item;
use crate::fault::Fault;
use crate::files::Stream;
use crate::files::window::Window;

/// The SHA-256 of a node, by which others link to it.
pub(super) type Cid = [u8; 32];

/// CID version 1, DAG-CBOR, SHA-256, 32 bytes.
pub(super) const CID_PREFIX: &[u8] = &[0x01, 0x71, 0x12, 0x20];
const CID_BYTES: usize = CID_PREFIX.len() + size_of::<Cid>();
/// The largest real node lists an epoch's blocks, in 18 MB.
const MAX_SECTION_BYTES: u64 = 32 << 20;
const MAX_HEADER_BYTES: u64 = 1 << 20;
const MAX_LENGTH_BYTES: usize = 4;
/// So many bytes with no sound section among them are a bomb, or no archive.
const MAX_SKIPPED_BYTES: u64 = 1 << 30;
/// How much may be hashed in vain beyond the bytes that were passed. False starts may overlap, and each be long.
const SPARE_HASHED_BYTES: u64 = 4 * MAX_SECTION_BYTES;

pub(super) struct Section {
    pub(super) cid: Cid,
    pub(super) node: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Flaw {
    Cut,
    TooLarge,
    NoCid,
    /// With where its node starts and ends, if its length is right.
    WrongHash(usize, usize),
}

pub(super) struct Sections<'r> {
    window: Window<'r>,
    /// How many bytes are consumed, after decompression.
    pub(super) offset: u64,
    hashed_in_vain: u64,
}

/// Whether `bytes` start with a header: a map with `roots` and `version`.
pub(super) fn is_header(bytes: &[u8]) -> bool {
    let mut cursor = Cursor(bytes);
    cursor.varint().is_some()
        && [&b"\xa2\x65roots"[..], b"\xa2\x67version"].iter().any(|start| cursor.0.starts_with(start))
}

/// Whether they start with a section, as a range of an archive does, or with one after an empty header.
pub(super) fn is_section(bytes: &[u8]) -> bool {
    let mut cursor = Cursor(bytes.strip_prefix(&[0]).unwrap_or(bytes));
    cursor.varint().is_some() && cursor.0.starts_with(CID_PREFIX)
}

impl<'r> Sections<'r> {
    pub(super) fn new(stream: Stream<'r>) -> Self {
        Self { window: Window::new(stream), offset: 0, hashed_in_vain: 0 }
    }

    /// Passes a header, if one is next, and gives its first root. Archives that were joined have one each.
    pub(super) fn header(&mut self) -> Option<Cid> {
        let head = self.window.at_least(16);
        let mut cursor = Cursor(head);
        let is_next = is_header(head) || (self.offset == 0 && head.first() == Some(&0));
        let length = cursor.varint().filter(|length| is_next && *length <= MAX_HEADER_BYTES)?;
        let start = head.len() - cursor.0.len();
        let end = start + length as usize;
        let header =
            self.window.at_least(end).get(start..end).filter(|header| length == 0 || is_one_item(header))?;
        let root =
            memmem::find(header, CID_PREFIX).and_then(|at| Cursor(&header[at + CID_PREFIX.len()..]).array());
        self.skip(end);
        root
    }

    /// The next section, or what is wrong with the bytes before the next sound one.
    pub(super) fn next(&mut self) -> Option<Result<Section, Fault>> {
        if self.window.at_least(1).is_empty() {
            return self.window.error.take().map(|error| Err(Fault::unreadable(error)));
        }
        let flaw = match self.check(0) {
            Ok((cid, start, end)) => {
                self.skip(start);
                self.offset += (end - start) as u64;
                return Some(Ok(Section { cid, node: self.window.take(end - start) }));
            }
            Err(flaw) => flaw,
        };
        let first = self.offset;
        // A transaction may hold bytes that look like a section, so a damaged one is searched only as a last resort.
        let goes_on = match flaw {
            Flaw::WrongHash(start, end) if is_one_item(&self.window.bytes()[start..end]) => {
                self.skip(end);
                true
            }
            _ => self.skip_to_section(),
        };
        let lost = if goes_on {
            format!("{} bytes were passed over", self.offset - first)
        } else {
            "nothing after it could be read".into()
        };
        Some(Err(match flaw {
            Flaw::TooLarge => {
                Fault::too_large(format_args!("a section is over the limit of 32 MiB, and {lost}"))
            }
            Flaw::Cut if !goes_on => Fault::damaged_archive("the archive is cut off inside a section"),
            Flaw::WrongHash(..) => {
                Fault::damaged_archive(format_args!("a section does not have its hash, and {lost}"))
            }
            Flaw::Cut | Flaw::NoCid => {
                Fault::damaged_archive(format_args!("no section starts here, and {lost}"))
            }
        }))
    }

    /// The CID of a sound section at `at`, and where its node starts and ends.
    fn check(&mut self, at: usize) -> Result<(Cid, usize, usize), Flaw> {
        let head = self.window.at_least(at + 10 + CID_BYTES);
        let mut cursor = Cursor(&head[at..]);
        let length = cursor.varint().ok_or(if cursor.0.is_empty() { Flaw::Cut } else { Flaw::NoCid })?;
        if length > MAX_SECTION_BYTES {
            return Err(Flaw::TooLarge);
        }
        let start = head.len() - cursor.0.len();
        if length <= CID_BYTES as u64 || !cursor.0.iter().zip(CID_PREFIX).all(|(a, b)| a == b) {
            return Err(Flaw::NoCid);
        }
        let end = start + length as usize;
        let (cid, node) = self.window.at_least(end).get(start..end).ok_or(Flaw::Cut)?.split_at(CID_BYTES);
        let digest = Digest::of(node);
        if cid.ends_with(digest.as_bytes()) {
            return Ok((*digest.as_bytes(), start + CID_BYTES, end));
        }
        self.hashed_in_vain += length;
        Err(Flaw::WrongHash(start + CID_BYTES, end))
    }

    /// Passes at least one byte, and says whether it came to a sound section.
    fn skip_to_section(&mut self) -> bool {
        let (first, finder) = (self.offset, memmem::Finder::new(CID_PREFIX));
        self.skip(1);
        // Where the search goes on. The bytes before a CID stay in the window, since its length is among them.
        let mut from = 0;
        while self.offset - first < MAX_SKIPPED_BYTES
            && self.hashed_in_vain < self.offset + SPARE_HASHED_BYTES
        {
            let bytes = self.window.bytes();
            if let Some(cid) = finder.find(&bytes[from..]).map(|at| from + at) {
                let start = (cid.saturating_sub(MAX_LENGTH_BYTES)..cid).find(|at| self.check(*at).is_ok());
                if let Some(start) = start {
                    self.skip(start);
                    return true;
                }
                from = cid + 1;
            } else {
                from = from.max(bytes.len().saturating_sub(CID_PREFIX.len() - 1));
                if !self.window.fill() {
                    break;
                }
            }
            let passed = from.saturating_sub(MAX_LENGTH_BYTES);
            self.skip(passed);
            from -= passed;
        }
        let error = self.window.error.take();
        self.window.abandon(error);
        false
    }

    fn skip(&mut self, count: usize) {
        self.window.skip(count);
        self.offset += count as u64;
    }
}
