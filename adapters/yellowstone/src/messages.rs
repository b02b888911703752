//! The messages that hold transactions, and what each says of their place.

use kb_sol_engine::{BlockContext, Commitment, Input, Sighting, Signature, Source};
use yellowstone_grpc_proto::prelude::subscribe_update::UpdateOneof;
use yellowstone_grpc_proto::prelude::{
    ConfirmedBlock, SubscribeUpdate, SubscribeUpdateTransaction, SubscribeUpdateTransactionInfo,
    UnixTimestamp,
};
use yellowstone_grpc_proto::prost::Message;

use crate::fault::{InvalidMessage, Result, narrow, sized};
use crate::{document, outline};

/// Reads a `geyser.SubscribeUpdate`. One that is neither a transaction nor a block gives nothing.
pub fn read_update(bytes: &[u8], commitment: Commitment) -> Vec<Input> {
    match SubscribeUpdate::decode(bytes).map(|update| update.update_oneof) {
        Ok(Some(UpdateOneof::Transaction(update))) => vec![of_transaction(update, bytes, commitment)],
        Ok(Some(UpdateOneof::Block(block))) => {
            of_block(block.transactions.into_iter(), block.slot, block.block_time, commitment)
        }
        Ok(_) => Vec::new(),
        Err(error) => vec![refuse(error.into(), outline::signature_in_update(bytes), bytes)],
    }
}

/// Reads a `geyser.SubscribeUpdateTransaction`.
pub fn read_transaction(bytes: &[u8], commitment: Commitment) -> Input {
    SubscribeUpdateTransaction::decode(bytes).map_or_else(
        |error| refuse(error.into(), outline::signature_in_transaction(bytes), bytes),
        |update| of_transaction(update, bytes, commitment),
    )
}

/// Reads a `ConfirmedBlock`, as the ledger and Bigtable store it. It does not state its slot.
pub fn read_block(bytes: &[u8], slot: u64, commitment: Commitment) -> Vec<Input> {
    let block = match ConfirmedBlock::decode(bytes) {
        Ok(block) => block,
        Err(error) => return vec![refuse(error.into(), None, bytes)],
    };
    let entries =
        block.transactions.into_iter().zip(0..).map(|(entry, index)| SubscribeUpdateTransactionInfo {
            transaction: entry.transaction,
            meta: entry.meta,
            index,
            ..Default::default()
        });
    of_block(entries, slot, block.block_time, commitment)
}

pub(crate) fn of_transaction(
    update: SubscribeUpdateTransaction,
    bytes: &[u8],
    commitment: Commitment,
) -> Input {
    let entry = update.transaction.unwrap_or_default();
    sighting(&entry, update.slot, None, commitment, source(bytes.len()))
        .map(|mut seen| {
            seen.bank = bank(update.bank_id);
            seen
        })
        .map_err(|fault| fault.refuse(signature(&entry), bytes, source(bytes.len())))
}

/// A server that does not number banks leaves the field at 0.
pub(crate) fn bank(id: u64) -> Option<u64> {
    (id != 0).then_some(id)
}

fn of_block(
    entries: impl Iterator<Item = SubscribeUpdateTransactionInfo>,
    slot: u64,
    time: Option<UnixTimestamp>,
    commitment: Commitment,
) -> Vec<Input> {
    let read = |entry: SubscribeUpdateTransactionInfo| {
        let size = entry.encoded_len();
        sighting(&entry, slot, time, commitment, source(size))
            .map_err(|fault| fault.refuse(signature(&entry), &entry.encode_to_vec(), source(size)))
    };
    entries.map(read).collect()
}

fn sighting(
    entry: &SubscribeUpdateTransactionInfo,
    slot: u64,
    time: Option<UnixTimestamp>,
    commitment: Commitment,
    source: Source,
) -> Result<Sighting> {
    let transaction = document::convert(slot, entry.transaction.as_ref(), entry.meta.as_ref())?;
    let cost_units = entry.meta.as_ref().and_then(|meta| meta.cost_units);
    let mut sighting = Sighting::new(transaction, commitment, source);
    // A bad fact beside the document does not cost the transaction.
    sighting.context = BlockContext::new(
        block_time(time),
        narrow("index", entry.index).ok(),
        cost_units.and_then(|units| narrow("meta.cost_units", units).ok()),
    );
    sighting.multipliers = document::multipliers(&sighting.transaction, entry.meta.as_ref());
    Ok(sighting)
}

pub(crate) fn block_time(time: Option<UnixTimestamp>) -> Option<i64> {
    narrow("block_time", time?.timestamp).ok()
}

pub(crate) fn refuse(fault: InvalidMessage, signature: Option<Signature>, bytes: &[u8]) -> Input {
    Err(fault.refuse(signature, bytes, source(bytes.len())))
}

fn signature(entry: &SubscribeUpdateTransactionInfo) -> Option<Signature> {
    let signed = entry.transaction.as_ref().and_then(|transaction| transaction.signatures.first());
    sized("signature", signed.unwrap_or(&entry.signature)).ok()
}

fn source(size: usize) -> Source {
    let mut source = Source::new("yellowstone");
    source.size = Some(size as u64);
    source
}
