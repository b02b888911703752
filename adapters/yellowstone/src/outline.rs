//! Finds the signature in a message that cannot be decoded in full, such as one with a log that is not UTF-8.

use kb_sol_engine::Signature;
use yellowstone_grpc_proto::prost::{self, Message};

use crate::fault::sized;

/// `SubscribeUpdate`, down to its transaction.
#[derive(Message)]
#[prost(prost_path = "prost")]
struct UpdateOutline {
    #[prost(bytes = "vec", tag = "4")]
    transaction: Vec<u8>,
}

/// `SubscribeUpdateTransaction`, down to its entry, or that entry down to its signature.
#[derive(Message)]
#[prost(prost_path = "prost")]
struct FirstField {
    #[prost(bytes = "vec", tag = "1")]
    bytes: Vec<u8>,
}

pub(crate) fn signature_in_update(update: &[u8]) -> Option<Signature> {
    signature_in_transaction(&UpdateOutline::decode(update).ok()?.transaction)
}

pub(crate) fn signature_in_transaction(transaction: &[u8]) -> Option<Signature> {
    let entry = FirstField::decode(transaction).ok()?.bytes;
    sized("signature", &FirstField::decode(&entry[..]).ok()?.bytes).ok()
}
