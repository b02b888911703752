//! Random executions, each rendered as a validator would record it, with the rows that are true of it.

mod dice;
mod keys;
mod ledger;
mod run;
mod wire;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::builder::base58;
use dice::Dice;
pub use wire::encoded;

/// One transaction and the truth about it.
#[derive(Debug, Clone)]
pub struct Execution {
    /// A `getTransaction` result in the json encoding.
    pub reply: Value,
    /// The bundle's JSON, without its hash and version, as it is if the logs hold every line.
    /// Its `logs` are those that the reply has, each linked to the call that really wrote it.
    pub truth: Value,
    /// The position of `Log truncated`.
    pub truncated_at: Option<usize>,
}

/// Any execution. It shrinks towards fewer calls, keys and lines.
pub fn any_execution() -> impl Strategy<Value = Execution> {
    prop::collection::vec(any::<u8>(), 0..1500).prop_map(|rolls| Execution::from_rolls(&rolls))
}

impl Execution {
    /// The execution that these bytes choose. Any bytes give a valid one.
    pub fn from_rolls(rolls: &[u8]) -> Self {
        let dice = &mut Dice::new(rolls);
        let keys = keys::Keys::roll(dice);
        let run = run::Run::roll(dice, &keys);
        let ledger = ledger::Ledger::roll(dice, &keys, &run);
        let signatures: Vec<_> = (0..keys.signers).map(|_| base58(dice.spread::<64>())).collect();
        let slot = dice.below(256) * 1_000_003;

        let mut message = keys.message.clone();
        message["instructions"] = run.instructions.clone().into();
        let mut meta = ledger.meta;
        meta["err"] = run.error.clone();
        meta["innerInstructions"] = run.inner_groups.clone().into();
        meta["logMessages"] = run.lines.clone().into();
        meta["loadedAddresses"] = keys.loaded.clone();
        meta["computeUnitsConsumed"] = run.units.into();

        let mut transaction = ledger.summary;
        let failed = run.calls.iter().rfind(|call| call["outcome"] == "failed");
        for (name, value) in [
            ("version", json!(keys.version_name)),
            ("status", json!(if run.error.is_null() { "succeeded" } else { "failed" })),
            ("error", run.error.clone()),
            ("failed_path", json!(failed.map(|call| &call["instruction_path"]))),
            ("failed_program_id", json!(failed.map(|call| &call["program_id"]))),
            ("fee_payer", keys.rows[0]["pubkey"].clone()),
            ("compute_units", json!(run.units)),
            ("is_vote", json!(false)),
            (
                "logs_match_calls",
                json!(run.log_rows.iter().any(|log| log["kind"] == "invoke").then_some(true)),
            ),
            ("token_changes_known", json!(true)),
            ("logs_complete", json!(run.truncated_at.is_none())),
        ] {
            transaction[name] = value;
        }
        Self {
            truth: json!({
                "signature": signatures[0], "slot": slot, "transaction": transaction, "account_keys": keys.rows,
                "instructions": run.calls, "logs": run.log_rows, "balance_changes": ledger.changes,
            }),
            reply: json!({
                "slot": slot, "version": keys.version, "meta": meta,
                "transaction": {"signatures": signatures, "message": message},
            }),
            truncated_at: run.truncated_at,
        }
    }

    /// The reply of a node that records less. Each bit of `mask` withholds one thing.
    pub fn withholding(&self, mask: u16) -> Value {
        let mut reply = self.reply.clone();
        let meta = &mut reply["meta"];
        let is_set = |bit: u16| mask & (1 << bit) != 0;
        if is_set(Self::HEIGHTS) {
            for group in items(&mut meta["innerInstructions"]) {
                items(&mut group["instructions"]).for_each(|call| call["stackHeight"] = Value::Null);
            }
        }
        for side in ["preTokenBalances", "postTokenBalances"] {
            for (bit, field) in [(2, "owner"), (3, "programId")] {
                items(&mut meta[side])
                    .filter(|_| is_set(bit))
                    .for_each(|balance| balance[field] = Value::Null);
            }
        }
        if is_set(4) {
            let lines = meta["logMessages"].as_array_mut().expect("logs are a list");
            let kept = usize::from(mask >> 12);
            if kept < self.truncated_at.unwrap_or(lines.len()) {
                lines.truncate(kept);
                lines.push("Log truncated".into());
            }
        }
        let fields = [
            (Self::LOGS, "logMessages"),
            (5, "innerInstructions"),
            (6, "preTokenBalances"),
            (7, "postTokenBalances"),
        ];
        for (bit, field) in fields.into_iter().chain([(8, "computeUnitsConsumed"), (9, "loadedAddresses")]) {
            if is_set(bit) {
                meta[field] = Value::Null;
            }
        }
        if is_set(10) && is_set(11) {
            *meta = Value::Null;
        }
        reply
    }

    /// The bit of a mask that withholds stack heights.
    pub const HEIGHTS: u16 = 0;
    /// The bit that withholds logs.
    pub const LOGS: u16 = 1;
}

fn items(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten()
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes)
}

pub(crate) fn from_base58(text: &Value) -> Vec<u8> {
    bs58::decode(text.as_str().expect("it is text")).into_vec().expect("it is base58")
}
