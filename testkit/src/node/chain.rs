//! What an honest node answers.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use base64::Engine;
use serde_json::{Value, json};

use super::Request;
use crate::builder::{base58, key};

/// A history in which every slot without a transaction was skipped.
pub struct Chain {
    /// The cluster's name.
    pub genesis_hash: String,
    /// The oldest slot that the node has.
    pub first_block: u64,
    /// The newest.
    pub tip: u64,
    /// How far the finalized tip trails it.
    pub finality_lag: u64,
    /// At first pages are short, so that a small history has several.
    pub page_size: usize,
    /// The tip, the time at which it was that, and the length of a slot.
    clock: Option<(u64, Instant, Duration)>,
    landed: Vec<Landed>,
}

struct Landed {
    slot: u64,
    signature: String,
    keys: Vec<String>,
    result: Value,
}

impl Landed {
    fn new(result: Value) -> Self {
        let texts = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).unwrap_or_default();
        let (transaction, loaded) = (&result["transaction"], &result["meta"]["loadedAddresses"]);
        let (signature, static_keys) = match transaction[0].as_str() {
            Some(base64) => {
                signature_and_keys(&base64::prelude::BASE64_STANDARD.decode(base64).expect("it is base64"))
            }
            None => {
                (texts(&transaction["signatures"]).remove(0), texts(&transaction["message"]["accountKeys"]))
            }
        };
        let keys = [static_keys, texts(&loaded["writable"]), texts(&loaded["readonly"])].concat();
        Self { slot: result["slot"].as_u64().expect("it has a slot"), signature, keys, result }
    }

    fn has_key(&self, address: &str) -> bool {
        self.keys.iter().any(|key| key == address)
    }
}

/// Of a legacy or v0 transaction with fewer than 128 keys.
fn signature_and_keys(wire: &[u8]) -> (String, Vec<String>) {
    let message = &wire[1 + 64 * usize::from(wire[0])..];
    let keys = &message.strip_prefix(&[0x80]).unwrap_or(message)[3..];
    (base58(&wire[1..65]), keys[1..].chunks(32).take(keys[0].into()).map(base58).collect())
}

impl Chain {
    pub(super) fn of(transactions: Vec<Value>) -> Self {
        let landed: Vec<_> = transactions.into_iter().map(Landed::new).collect();
        Self {
            genesis_hash: key(200),
            first_block: 0,
            finality_lag: 0,
            page_size: 4,
            tip: landed.last().map_or(0, |last| last.slot),
            clock: None,
            landed,
        }
    }

    /// Puts the tip at `slot` at the time `start`, and one further after each `slot_time`, up to the last block.
    pub fn grow(&mut self, slot: u64, start: Instant, slot_time: Duration) {
        self.clock = Some((slot, start, slot_time));
    }

    /// Switches to another fork, which has these `getTransaction` results, and goes to its tip.
    pub fn switch_to(&mut self, transactions: Vec<Value>) {
        Self { tip: self.tip, landed: self.landed, .. } = Self::of(transactions);
    }

    /// The tip, whether or not a request has come to move it.
    pub fn tip_now(&self) -> u64 {
        let Some((slot, start, slot_time)) = self.clock else { return self.tip };
        let last = self.landed.last().map_or(slot, |last| last.slot);
        last.min(slot + start.elapsed().div_duration_f64(slot_time) as u64)
    }

    /// A result, or an error code.
    pub(super) fn answer(&self, Request { method, params, .. }: &Request) -> Result<Value, i64> {
        let (subject, config) = (&params[0], &params[1]);
        let commitment = [subject, config].into_iter().find_map(|part| part["commitment"].as_str());
        let tip = match commitment {
            Some("processed") if method != "getSlot" => return Err(-32602),
            Some("finalized") => self.tip.saturating_sub(self.finality_lag),
            _ => self.tip,
        };
        let mut held = self.landed.iter().filter(|landed| (self.first_block..=tip).contains(&landed.slot));
        match method.as_str() {
            "getGenesisHash" => Ok(json!(self.genesis_hash)),
            "getSlot" => Ok(json!(tip)),
            "getFirstAvailableBlock" => Ok(json!(self.first_block)),
            "getBlock" | "getTransaction" if config["maxSupportedTransactionVersion"] != 1 => Err(-32015),
            "getBlock" | "getTransaction" if config["encoding"] != "base64" => Err(-32602),
            "getBlock" => {
                self.block(subject.as_u64().ok_or(-32602)?, tip, config["transactionDetails"].as_str())
            }
            "getBlockTime" => Ok(self.block(subject.as_u64().ok_or(-32602)?, tip, None)?["blockTime"].take()),
            "getTransaction" => {
                Ok(json!(held.find(|landed| *subject == landed.signature).map(|landed| &landed.result)))
            }
            "getSignaturesForAddress" if config["minContextSlot"].as_u64() > Some(tip) => Err(-32016),
            "getSignaturesForAddress" => {
                let mut newest_first = held.rev();
                if config["before"].is_string()
                    && !newest_first.any(|landed| config["before"] == landed.signature)
                {
                    return Err(-32020);
                }
                let address = subject.as_str().ok_or(-32602)?;
                let page = newest_first.filter(|landed| landed.has_key(address)).take(self.page_size);
                Ok(page.map(|landed| json!({"signature": landed.signature, "slot": landed.slot})).collect())
            }
            "getTokenAccountsByOwner" => {
                let mut open = BTreeMap::new();
                for landed in held {
                    for side in ["preTokenBalances", "postTokenBalances"] {
                        for balance in landed.result["meta"][side].as_array().into_iter().flatten() {
                            let account =
                                &landed.keys[balance["accountIndex"].as_u64().ok_or(-32603)? as usize];
                            let is_asked =
                                balance["owner"] == *subject && balance["programId"] == config["programId"];
                            open.insert(account, is_asked && side == "postTokenBalances");
                        }
                    }
                }
                let owned = open.into_iter().filter(|(_, is_owned)| *is_owned);
                let value: Vec<_> =
                    owned.map(|(account, _)| json!({"pubkey": account, "account": {}})).collect();
                Ok(json!({"context": {"slot": self.tip}, "value": value}))
            }
            _ => Err(-32601),
        }
    }

    fn block(&self, slot: u64, tip: u64, details: Option<&str>) -> Result<Value, i64> {
        let landed: Vec<_> =
            self.landed.iter().filter(|landed| landed.slot == slot).map(|landed| &landed.result).collect();
        let first = match landed.first() {
            _ if slot < self.first_block => return Err(-32001),
            _ if slot > tip => return Err(-32004),
            first => first.ok_or(-32007)?,
        };
        let parent =
            self.landed.iter().map(|landed| landed.slot).filter(|earlier| *earlier < slot).max().unwrap_or(0);
        let mut block = json!({"parentSlot": parent, "blockTime": first["blockTime"]});
        if details == Some("signatures") {
            let in_slot = self.landed.iter().filter(|landed| landed.slot == slot);
            block["signatures"] = in_slot.map(|landed| landed.signature.clone()).collect();
        } else if details == Some("full") {
            let entry = |result: &&Value| json!({"transaction": result["transaction"], "meta": result["meta"], "version": result["version"]});
            block["transactions"] = landed.iter().map(entry).collect();
        }
        Ok(block)
    }
}
