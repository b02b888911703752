//! From a transaction's node to its canonical form.

use std::borrow::Cow;
use std::collections::HashMap;

use kb_sol_engine::canonical::{decode_wire, model};
use kb_sol_engine::{BlockContext, CanonicalTransaction, Commitment, Multiplier, Pubkey, Sighting, Source};

use super::nodes::{Frame, Transaction};
use super::sections::Cid;
use super::{bincode, protobuf};
use crate::fault::{Fault, MAX_TRANSACTION_BYTES};
use crate::files::sniff::is_zstd;

/// No list of a document is longer, nor are the frames of one transaction more.
pub(super) const MAX_ITEMS: usize = u16::MAX as usize;

/// What a validator recorded of a transaction.
pub(super) struct Recorded {
    pub(super) meta: model::Meta,
    pub(super) cost_units: Option<u64>,
    pub(super) multipliers: Vec<Multiplier>,
}

/// Old nodes leave a token account's owner and program empty.
pub(super) fn key_or_empty(text: &str) -> Option<Option<Pubkey>> {
    if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) }
}

#[derive(Default)]
pub(super) struct Converter {
    decompressor: zstd::bulk::Decompressor<'static>,
    /// Its capacity is the limit of a decompressed meta.
    plain: Vec<u8>,
}

impl Converter {
    /// `frames` has the pieces of whatever was split.
    pub(super) fn convert(
        &mut self,
        node: &Transaction,
        frames: &HashMap<Cid, Frame>,
        block_time: Option<i64>,
        mut source: Source,
    ) -> Result<Sighting, Fault> {
        let wire = joined(&node.wire, frames)?;
        let (signatures, message) = decode_wire(&wire)?;
        let signature = signatures.first().copied();
        let rest = || {
            let stored = joined(&node.meta, frames)?;
            let bytes = self.decompressed(&stored)?;
            let (meta, cost_units, multipliers) = match recorded(bytes)? {
                Some(Recorded { meta, cost_units, multipliers }) => (Some(meta), cost_units, multipliers),
                None => Default::default(),
            };
            source.size = Some((wire.len() + bytes.len()) as u64);
            let document =
                model::Document { format: model::FORMAT, message, meta, signatures, slot: node.slot };
            let transaction = CanonicalTransaction::from_document(document)?;
            let mut sighting = Sighting::new(transaction, Commitment::Finalized, source);
            sighting.context = BlockContext::new(block_time, node.index, cost_units);
            sighting.multipliers = multipliers;
            Ok(sighting)
        };
        rest().map_err(|fault: Fault| fault.about(signature))
    }

    fn decompressed<'a>(&'a mut self, stored: &'a [u8]) -> Result<&'a [u8], Fault> {
        if !is_zstd(stored) {
            return Ok(stored);
        }
        self.plain.clear();
        self.plain.reserve_exact(MAX_TRANSACTION_BYTES);
        match self.decompressor.decompress_to_buffer(stored, &mut self.plain) {
            Ok(_) => Ok(&self.plain),
            // The crate gives zstd's errors only as text.
            Err(error) if error.to_string().contains("too small") => Err(too_large()),
            Err(error) => {
                Err(Fault::damaged_archive(format_args!("its meta cannot be decompressed: {error}")))
            }
        }
    }
}

/// The first transactions of the chain have no meta.
fn recorded(bytes: &[u8]) -> Result<Option<Recorded>, Fault> {
    let (form, read) = match bytes {
        [] => return Ok(None),
        _ if bincode::is_bincode(bytes) => ("bincode", bincode::read(bytes)),
        _ => ("protobuf", protobuf::read(bytes)),
    };
    read.map(Some).ok_or_else(|| Fault::damaged_archive(format_args!("its meta cannot be read as {form}")))
}

/// The bytes of `first` and of the frames that it leads to, in the order of their indexes.
fn joined<'a>(first: &'a Frame, frames: &'a HashMap<Cid, Frame>) -> Result<Cow<'a, [u8]>, Fault> {
    let (mut pieces, mut visited, mut size) = (vec![first], 0, 0);
    while let Some(piece) = pieces.get(visited).copied() {
        (visited, size) = (visited + 1, size + piece.bytes.len());
        if size > MAX_TRANSACTION_BYTES || pieces.len() + piece.next.len() > MAX_ITEMS {
            return Err(too_large());
        }
        for cid in &piece.next {
            pieces
                .push(frames.get(cid).ok_or_else(|| Fault::damaged_archive("one of its frames is missing"))?);
        }
    }
    pieces.sort_by_key(|piece| piece.index);
    let is_numbered = pieces.iter().zip(0..).all(|(piece, index)| piece.index.is_none_or(|own| own == index));
    if !is_numbered || first.total.is_some_and(|total| total.max(1) != pieces.len() as u64) {
        return Err(Fault::damaged_archive("its frames do not add up"));
    }
    Ok(match pieces[..] {
        [only] => Cow::Borrowed(&only.bytes),
        _ => Cow::Owned(pieces.iter().map(|piece| &piece.bytes[..]).collect::<Vec<_>>().concat()),
    })
}

fn too_large() -> Fault {
    Fault::too_large("the transaction's frames are over the limit of 8 MiB")
}
