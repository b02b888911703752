//! The JSON-RPC client. It sends each request once; pacing and retries are its caller's.

use std::io::Read;
use std::time::{Duration, SystemTime};

use kb_sol_engine::internal::{
    Block, Endpoint, HistoryEntry, NodeApi, Reply, SourceErrorKind, U64, UNSAFE_INTEGER,
};
use kb_sol_engine::sources::{self, ReadRequest, Update};
use kb_sol_engine::{Commitment, Input, ParseError, Pubkey, Signature, Source};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::failure::{Failure, RpcError};
use crate::fault::MAX_BLOCK_BYTES;
use crate::{ReadOptions, read_json};

const PAGE_SIZE: usize = 1000;
const CONNECTIONS: usize = 64;

/// A node over HTTP. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    uri: http::Uri,
    endpoint: Endpoint,
    commitment: Commitment,
}

impl Client {
    /// `timeout` bounds a whole request, the reply's body included.
    pub fn new(url: &str, commitment: Commitment, timeout: Duration) -> Result<Self, ParseError> {
        let config = ureq::Agent::config_builder()
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            // A redirect would carry the key to another host.
            .max_redirects(0)
            .max_idle_connections(CONNECTIONS)
            .max_idle_connections_per_host(CONNECTIONS)
            .user_agent(concat!("kb-sol/", env!("CARGO_PKG_VERSION")));
        let parsed = url.trim().parse().ok().zip(Endpoint::parse(url.trim(), ["http", "https"], None));
        let (uri, endpoint) = parsed.ok_or(ParseError::expected("an http:// or https:// URL"))?;
        Ok(Self { agent: config.build().into(), uri, endpoint, commitment })
    }

    /// Asks for `method` of `subject`, and gives the text of a result that is not null to `read`.
    fn call<T>(
        &self,
        (method, subject): (&str, String),
        params: Value,
        read: impl FnOnce(&str, &Source) -> Result<T, Failure>,
    ) -> Reply<T> {
        let mut source = self.endpoint.source.clone();
        source.method = Some(method.into());
        source.origin = Some(format!("{} {method} {subject}", source.provider).trim_end().into());
        source.requested_at = Some(SystemTime::now());
        let body = self.post(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        source.received_at = Some(SystemTime::now());

        body.and_then(|body| read(result_of(&body)?, &source))
            .map_err(|failure| failure.at(&self.endpoint, source))
    }

    fn post(&self, request: &Value) -> Result<Vec<u8>, Failure> {
        let post = self.agent.post(&self.uri).content_type("application/json");
        let (head, body) = post.send(request.to_string()).map_err(Failure::of_transport)?.into_parts();
        let mut bytes = Vec::new();
        let read = body.into_reader().take(MAX_BLOCK_BYTES as u64 + 1).read_to_end(&mut bytes);
        if !head.status.is_success() {
            // Some providers give a node's own error a status of 400 or 500.
            let of_node = result_of(&bytes).err().filter(Failure::is_of_node);
            let is_about_access = [401, 402, 403, 429].contains(&head.status.as_u16())
                || head.headers.contains_key("retry-after");
            return Err(of_node.filter(|_| !is_about_access).unwrap_or_else(|| Failure::of_status(&head)));
        }
        read.map_err(|error| Failure::of_transport(error.into()))?;
        if bytes.len() > MAX_BLOCK_BYTES { Err(Failure::too_large()) } else { Ok(bytes) }
    }

    fn config(&self) -> Value {
        json!({"commitment": self.commitment, "encoding": "base64", "maxSupportedTransactionVersion": 1})
    }

    fn block_params(&self, slot: u64, details: &str) -> Value {
        let mut config = self.config();
        (config["transactionDetails"], config["rewards"]) = (details.into(), false.into());
        json!([slot, config])
    }

    fn inputs(&self, result: &str, options: ReadOptions, source: &Source) -> Vec<Input> {
        let mut inputs = read_json(result, &options.with_commitment(self.commitment));
        inputs.iter_mut().for_each(|input| self.endpoint.attribute(input, source.clone()));
        inputs
    }
}

impl sources::Source for Client {
    fn name(&self) -> &str {
        &self.endpoint.source.provider
    }

    /// A node sends nothing until it is asked.
    fn read(&mut self, _: &ReadRequest, _: &mut dyn FnMut(Update) -> bool) -> Reply<()> {
        Ok(())
    }

    fn node(&self) -> Option<Box<dyn NodeApi>> {
        Some(Box::new(self.clone()))
    }
}

impl NodeApi for Client {
    fn commitment(&self) -> Commitment {
        self.commitment
    }

    fn genesis_hash(&self) -> Reply<String> {
        self.call(("getGenesisHash", String::new()), json!([]), |result, _| {
            parse::<Pubkey>(result).map(|hash| hash.to_string())
        })
    }

    fn tip(&self) -> Reply<u64> {
        self.call(("getSlot", String::new()), json!([{"commitment": self.commitment}]), |result, _| {
            slot(parse(result)?)
        })
    }

    fn first_block(&self) -> Reply<Option<u64>> {
        match self
            .call(("getFirstAvailableBlock", String::new()), json!([]), |result, _| slot(parse(result)?))
        {
            Err(error) if error.kind == SourceErrorKind::Gone => Ok(None),
            reply => reply.map(Some),
        }
    }

    fn block(&self, slot: u64) -> Reply<Block> {
        self.call(("getBlock", slot.to_string()), self.block_params(slot, "full"), |result, source| {
            let parent_slot = parent_of(result, slot)?;
            Ok(Block {
                parent_slot,
                inputs: self.inputs(result, ReadOptions::default().with_slot(slot), source),
            })
        })
    }

    fn parent_slot(&self, slot: u64) -> Reply<u64> {
        self.call(("getBlock", slot.to_string()), self.block_params(slot, "none"), |result, _| {
            parent_of(result, slot)
        })
    }

    fn block_time(&self, slot: u64) -> Reply<i64> {
        self.call(("getBlockTime", slot.to_string()), json!([slot]), |result, _| {
            let U64(time) = parse(result)?;
            (time < UNSAFE_INTEGER)
                .then(|| time.cast_signed())
                .ok_or_else(|| Failure::bad_reply("the time is too large"))
        })
    }

    fn transaction(&self, signature: &Signature) -> Reply<Input> {
        self.call(
            ("getTransaction", signature.to_string()),
            json!([signature, self.config()]),
            |result, source| match self.inputs(result, ReadOptions::default(), source).pop() {
                Some(Ok(sighting)) if sighting.transaction.signature() == signature => Ok(Ok(sighting)),
                Some(Err(mut refusal)) => {
                    refusal.signature = Some(*signature);
                    Ok(Err(refusal))
                }
                _ => Err(Failure::bad_reply("it is another transaction")),
            },
        )
    }

    fn history(&self, address: &Pubkey, before: Option<&Signature>, tip: u64) -> Reply<Vec<HistoryEntry>> {
        #[derive(Deserialize)]
        struct Entry {
            signature: Signature,
            slot: U64,
        }

        // Behind a load balancer, the node that answers may lag the one that named the tip.
        let mut config = json!({"commitment": self.commitment, "limit": PAGE_SIZE, "minContextSlot": tip});
        before.into_iter().for_each(|before| config["before"] = before.as_str().into());
        self.call(("getSignaturesForAddress", address.to_string()), json!([address, config]), |result, _| {
            let listed =
                |entry: Entry| Ok(HistoryEntry { signature: entry.signature, slot: slot(entry.slot)? });
            parse::<Vec<Entry>>(result)?.into_iter().map(listed).collect()
        })
    }

    fn token_accounts(&self, owner: &Pubkey, program: &Pubkey) -> Reply<Vec<Pubkey>> {
        #[derive(Deserialize)]
        struct Accounts {
            value: Vec<Account>,
        }
        #[derive(Deserialize)]
        struct Account {
            pubkey: Pubkey,
        }

        let no_data = json!({"offset": 0, "length": 0});
        let config = json!({"commitment": self.commitment, "encoding": "base64", "dataSlice": no_data});
        let params = json!([owner, {"programId": program}, config]);
        self.call(("getTokenAccountsByOwner", owner.to_string()), params, |result, _| {
            Ok(parse::<Accounts>(result)?.value.into_iter().map(|account| account.pubkey).collect())
        })
    }
}

fn result_of(body: &[u8]) -> Result<&str, Failure> {
    #[derive(Deserialize)]
    struct Envelope<'a> {
        #[serde(borrow)]
        result: Option<&'a RawValue>,
        error: Option<RpcError>,
    }

    match serde_json::from_slice(body).map_err(Failure::bad_reply)? {
        Envelope { error: Some(error), .. } => Err(Failure::of_rpc(error)),
        Envelope { result, .. } => result.map(RawValue::get).ok_or_else(Failure::null),
    }
}

fn parent_of(block: &str, own_slot: u64) -> Result<u64, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Header {
        parent_slot: U64,
    }

    let U64(parent) = parse::<Header>(block)?.parent_slot;
    // The genesis block is its own parent.
    if parent < own_slot.max(1) {
        Ok(parent)
    } else {
        Err(Failure::bad_reply("the block's parent is not before it"))
    }
}

fn slot(U64(slot): U64) -> Result<u64, Failure> {
    if slot < UNSAFE_INTEGER { Ok(slot) } else { Err(Failure::bad_reply("a slot is too large")) }
}

fn parse<'a, T: Deserialize<'a>>(result: &'a str) -> Result<T, Failure> {
    serde_json::from_str(result).map_err(Failure::bad_reply)
}
