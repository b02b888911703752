//! What holds for every payload of a core program's or an IDL's decoder.

use base64::prelude::{BASE64_STANDARD, Engine};
use kb_sol_engine::{Call, Decoded, Decoder, ExtractionBundle};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use serde_json::Value;

use crate::invariants::is_portable;

pub(crate) fn bundle(tx: &Tx) -> ExtractionBundle {
    let sighting = read_json(&tx.json(), &ReadOptions::default()).remove(0).expect("it is valid");
    sighting.transaction.extract().expect("it is consistent")
}

pub(crate) fn decode(decoder: &dyn Decoder, call: Call<'_>) -> Decoded {
    let decoded = decoder.decode(call);
    match &decoded {
        Decoded::Events(events) => {
            for event in events {
                assert!(!event.name.is_empty() && !event.name.contains('\0'));
                assert!(is_portable(&event.payload, |_| true), "JSONB or JavaScript would change {event:?}");
                let reread = serde_json::from_str::<Value>(&event.payload.to_string());
                assert_eq!(reread.ok().as_ref(), Some(&event.payload), "it does not read back");
            }
            if let Some(trailing) = events[0].payload["trailing"].as_str() {
                assert!(call.data().ends_with(&BASE64_STANDARD.decode(trailing).expect("it is base64")));
            }
            let kept: usize = events.iter().map(|event| account_count(&event.payload)).sum();
            let is_emitted = events[0].payload.get("fields").is_some();
            assert!(is_emitted || kept == call.accounts().count(), "an account is lost");
        }
        Decoded::Malformed(reason) => assert!(!reason.is_empty() && !reason.contains('\0')),
        _ => {}
    }
    decoded
}

fn account_count(payload: &Value) -> usize {
    let named = payload["accounts"].as_object().map_or(0, |accounts| accounts.len());
    named + payload["extra_accounts"].as_array().map_or(0, Vec::len)
}
