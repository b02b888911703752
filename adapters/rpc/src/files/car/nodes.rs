//! Old Faithful's nodes. Each is a CBOR array whose first item is its kind, and later items may be left out or null.

use super::cursor::Cursor;
use super::sections::{CID_PREFIX, Cid};

const UNSIGNED: u8 = 0;
const NEGATIVE: u8 = 1;
const BYTES: u8 = 2;
const TEXT: u8 = 3;
const ARRAY: u8 = 4;
const MAP: u8 = 5;
const TAG: u8 = 6;
const NULL: u8 = 0xf6;
const LINK_TAG: u64 = 42;

const FRAME_KIND: u64 = 6;

pub(super) enum Node {
    Transaction(Transaction),
    /// With its transactions.
    Entry(Vec<Cid>),
    Block(Block),
    Frame(Frame),
    /// A subset, an epoch or rewards.
    Other,
}

pub(super) struct Transaction {
    pub(super) wire: Frame,
    pub(super) meta: Frame,
    pub(super) slot: u64,
    /// Its position in the block, which early archives leave out.
    pub(super) index: Option<u32>,
}

pub(super) struct Block {
    pub(super) slot: u64,
    pub(super) entries: Vec<Cid>,
    pub(super) parent_slot: u64,
    pub(super) time: Option<i64>,
}

/// Some bytes, or one of the pieces that they were split into.
pub(super) struct Frame {
    pub(super) index: Option<u64>,
    pub(super) total: Option<u64>,
    pub(super) bytes: Vec<u8>,
    pub(super) next: Vec<Cid>,
}

pub(super) fn read(bytes: &[u8]) -> Option<Node> {
    let mut cbor = Cbor(Cursor(bytes));
    let mut node = cbor.tuple()?;
    Some(match node.item(Cbor::unsigned)? {
        0 => Node::Transaction(Transaction {
            wire: node.item(Cbor::frame)?,
            meta: node.item(Cbor::frame)?,
            slot: node.item(Cbor::unsigned)?,
            index: node.optional(|cbor| cbor.unsigned()?.try_into().ok())?,
        }),
        1 => {
            // The count of hashes, and the last of them.
            node.item(Cbor::skip)?;
            node.item(Cbor::skip)?;
            Node::Entry(node.optional(Cbor::links)?.unwrap_or_default())
        }
        2 => {
            let slot = node.item(Cbor::unsigned)?;
            // How it was cut into shreds.
            node.item(Cbor::skip)?;
            let entries = node.optional(Cbor::links)?.unwrap_or_default();
            let (parent_slot, time) = node.item(|cbor| {
                let mut meta = cbor.tuple()?;
                Some((meta.item(Cbor::unsigned)?, meta.optional(Cbor::time)?.flatten()))
            })?;
            Node::Block(Block { slot, entries, parent_slot, time })
        }
        FRAME_KIND => Node::Frame(Cbor(Cursor(bytes)).frame()?),
        3..=5 => Node::Other,
        _ => return None,
    })
}

/// Whether `bytes` are one CBOR item, to their end.
pub(super) fn is_one_item(bytes: &[u8]) -> bool {
    let mut cbor = Cbor(Cursor(bytes));
    cbor.skip().is_some() && cbor.0.0.is_empty()
}

struct Cbor<'a>(Cursor<'a>);

impl<'a> Cbor<'a> {
    /// An item's major type and its number. DAG-CBOR has no item of indefinite length.
    fn head(&mut self) -> Option<(u8, u64)> {
        let first = self.0.byte()?;
        let number = match first & 0x1f {
            small @ ..24 => small.into(),
            width @ 24..28 => {
                self.0.take(1 << (width - 24))?.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
            }
            _ => return None,
        };
        Some((first >> 5, number))
    }

    fn expect(&mut self, major: u8) -> Option<u64> {
        self.head().filter(|head| head.0 == major).map(|head| head.1)
    }

    fn unsigned(&mut self) -> Option<u64> {
        self.expect(UNSIGNED)
    }

    /// A block that has no time has 0.
    fn time(&mut self) -> Option<Option<i64>> {
        match self.head()? {
            (UNSIGNED, seconds @ 1..) => Some(Some(kb_sol_engine::BlockContext::in_seconds(seconds))),
            (UNSIGNED | NEGATIVE, _) => Some(None),
            _ => None,
        }
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let count = self.expect(BYTES)?;
        self.0.take(count)
    }

    fn links(&mut self) -> Option<Vec<Cid>> {
        let count = self.expect(ARRAY)?;
        let link = |_| {
            self.expect(TAG).filter(|tag| *tag == LINK_TAG)?;
            self.bytes()?.strip_prefix(&[0])?.strip_prefix(CID_PREFIX)?.try_into().ok()
        };
        (0..count).map(link).collect()
    }

    fn skip(&mut self) -> Option<()> {
        let mut left: u64 = 1;
        while left > 0 {
            let inside = match self.head()? {
                (BYTES | TEXT, count) => self.0.take(count).map(|_| 0)?,
                (ARRAY, count) => count,
                (MAP, count) => count.checked_mul(2)?,
                (TAG, _) => 1,
                _ => 0,
            };
            left = (left - 1).checked_add(inside)?;
        }
        Some(())
    }

    fn tuple(&mut self) -> Option<Tuple<'_, 'a>> {
        Some(Tuple { left: self.expect(ARRAY)?, cbor: self })
    }

    fn frame(&mut self) -> Option<Frame> {
        let mut tuple = self.tuple()?;
        tuple.item(Cbor::unsigned).filter(|kind| *kind == FRAME_KIND)?;
        // A checksum of all the pieces. Each is already checked against its CID.
        tuple.item(Cbor::skip)?;
        let frame = Frame {
            index: tuple.optional(Cbor::unsigned)?,
            total: tuple.optional(Cbor::unsigned)?,
            bytes: tuple.optional(Cbor::bytes)?.unwrap_or_default().to_vec(),
            next: tuple.optional(Cbor::links)?.unwrap_or_default(),
        };
        (0..tuple.left).try_for_each(|_| self.skip())?;
        Some(frame)
    }
}

struct Tuple<'c, 'a> {
    cbor: &'c mut Cbor<'a>,
    left: u64,
}

impl<'a> Tuple<'_, 'a> {
    fn item<T>(&mut self, read: impl FnOnce(&mut Cbor<'a>) -> Option<T>) -> Option<T> {
        self.left = self.left.checked_sub(1)?;
        read(self.cbor)
    }

    fn optional<T>(&mut self, read: impl FnOnce(&mut Cbor<'a>) -> Option<T>) -> Option<Option<T>> {
        match self.cbor.0.0.first() {
            _ if self.left == 0 => Some(None),
            Some(&NULL) => self.item(Cbor::skip).map(|()| None),
            _ => self.item(read).map(Some),
        }
    }
}
