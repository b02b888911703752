//! Tells a subscription's messages apart.

use kb_sol_engine::canonical::{U64, UNSAFE_INTEGER};
use kb_sol_engine::{Commitment, Input, Refusal, Source};
use serde::Deserialize;

use crate::failure::RpcError;
use crate::{ReadOptions, read_json};

/// The remedies for a file do not apply to a message.
const REMEDY: &str = "get the transaction over JSON-RPC";

#[expect(clippy::large_enum_variant, reason = "it is matched as soon as it is returned")]
pub(super) enum Notice {
    /// The answer to a request. An error that is about none has the id 0.
    Answer {
        id: u64,
        error: Option<RpcError>,
    },
    Tip {
        slot: u64,
        parent_slot: u64,
        root: u64,
    },
    Input(Input),
}

#[derive(Deserialize, Default)]
struct Head {
    id: Option<u64>,
    method: Option<String>,
    error: Option<RpcError>,
}

/// Whatever is not known to be something else is taken for a transaction, so that no loss goes unnoticed.
pub(super) fn read(message: &[u8], commitment: Commitment) -> Notice {
    let Head { id, method, error } = serde_json::from_slice(message).unwrap_or_default();
    if error.is_some() || (id.is_some() && method.is_none()) {
        return Notice::Answer { id: id.unwrap_or(0), error };
    }
    let tip = method.filter(|method| method == "slotNotification").and_then(|_| tip(message));
    tip.unwrap_or_else(|| Notice::Input(transaction(message, commitment)))
}

fn tip(message: &[u8]) -> Option<Notice> {
    let notification: serde_json::Value = serde_json::from_slice(message).ok()?;
    let number = |name| {
        U64::deserialize(&notification["params"]["result"][name]).ok().filter(|n| n.0 < UNSAFE_INTEGER)
    };
    Some(Notice::Tip { slot: number("slot")?.0, parent_slot: number("parent")?.0, root: number("root")?.0 })
}

fn transaction(message: &[u8], commitment: Commitment) -> Input {
    let refuse = |code, cause: String| {
        let mut source = Source::new("");
        source.size = Some(message.len() as u64);
        Box::new(Refusal::new(code, cause, REMEDY, source))
    };
    let json = str::from_utf8(message).map_err(|error| refuse("invalid_json", error.to_string()))?;
    let read = <[Input; 1]>::try_from(read_json(json, &ReadOptions::default().with_commitment(commitment)));
    let [input] =
        read.map_err(|_| refuse("not_a_transaction", "the message is not one transaction".into()))?;
    // Where the reader keeps a transaction's bytes, quarantine gets the whole message, which has the slot.
    input.map_err(|mut refusal| {
        (refusal.payload, refusal.remedy) = (refusal.payload.as_ref().map(|_| message.into()), REMEDY);
        refusal
    })
}
