//! A reader's place in one store's change log.

use std::fmt;
use std::str::FromStr;

use super::log::{Entry, Head};
use super::reader::FeedError;
use crate::Digest;
use crate::codec::{ParseError, from_text};

const EXPECTING: &str = "a cursor that the feed gave, whole";
const FORMAT: u8 = 1;
/// The format, the four fields and a checksum.
const BYTES: usize = 1 + 8 + 8 + 8 + 4 + 4;

/// A place in one store's change log. Keep its text, and parse that to go on. The text means nothing else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cursor {
    store: [u8; 8],
    pub(super) position: u64,
    /// The log's last removal when the reader began, if that is further on. The reader never saw the rows that had gone
    /// by then, so it loses nothing when they expire.
    floor: u64,
    /// A hash of the signature at `position`, or zeros. A copy of the store that has gone its own way has another there.
    witness: [u8; 4],
}

fn hash<const N: usize>(bytes: impl AsRef<[u8]>) -> [u8; N] {
    let digest = Digest::of(bytes);
    std::array::from_fn(|index| digest.as_bytes()[index])
}

fn store_of(head: &Head) -> [u8; 8] {
    hash(head.store_key.clone().unwrap_or_else(|| head.created_at.to_string()))
}

impl Cursor {
    pub(super) fn at_start(head: &Head) -> Self {
        Self {
            store: store_of(head),
            position: 0,
            floor: head.last_removal.max(head.expired_through),
            witness: [0; 4],
        }
    }

    /// Whether the reader may have seen the entry's transaction as it was before the entry changed it in place.
    pub(super) fn may_have_seen(&self, entry: &Entry) -> bool {
        entry.is_in_place && entry.position > self.floor
    }

    pub(super) fn moved_to(self, position: u64) -> Self {
        if position == self.position {
            return self;
        }
        Self { position, floor: if self.floor > position { self.floor } else { 0 }, witness: [0; 4], ..self }
    }

    pub(super) fn at(self, entry: &Entry) -> Self {
        Self { witness: hash(entry.signature.as_bytes()), ..self.moved_to(entry.position) }
    }

    /// Whether the log has all that followed it. `own` is the entry at its position, if there is one.
    pub(super) fn check(&self, head: &Head, own: Option<&Entry>) -> Result<(), FeedError> {
        let is_contradicted = |entry| self.witness != [0; 4] && self.at(entry).witness != self.witness;
        let reach = self.position.max(self.floor);
        if self.store != store_of(head) {
            Err(FeedError::OtherStore)
        } else if reach > head.last_position || own.is_some_and(is_contradicted) {
            Err(FeedError::Diverged)
        } else if reach < head.expired_through {
            Err(FeedError::Expired)
        } else {
            Ok(())
        }
    }

    fn to_bytes(self) -> Vec<u8> {
        let [position, floor] = [self.position, self.floor].map(u64::to_be_bytes);
        let fields = [&[FORMAT][..], &self.store, &position, &floor, &self.witness].concat();
        [&fields[..], &hash::<4>(&fields)].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (store, rest) = bytes.get(1..)?.split_first_chunk()?;
        let (position, rest) = rest.split_first_chunk()?;
        let (floor, rest) = rest.split_first_chunk()?;
        let [position, floor] = [*position, *floor].map(u64::from_be_bytes);
        let cursor = Self { store: *store, position, floor, witness: *rest.first_chunk()? };
        (cursor.to_bytes() == bytes && position <= i64::MAX.cast_unsigned()).then_some(cursor)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&bs58::encode(self.to_bytes()).into_string())
    }
}

impl fmt::Debug for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Cursor {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut bytes = [0; BYTES];
        let length = bs58::decode(text).onto(&mut bytes).ok();
        length.and_then(|length| Self::from_bytes(&bytes[..length])).ok_or(ParseError::expected(EXPECTING))
    }
}

impl serde::Serialize for Cursor {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Cursor {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        from_text(deserializer, EXPECTING, str::parse)
    }
}
