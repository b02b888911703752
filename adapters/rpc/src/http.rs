//! The JSON-RPC client. It sends each request once; pacing and retries are its caller's.

use std::io::Read;
use std::time::{Duration, Instant, SystemTime};

use kb_sol_engine::canonical::{U64, UNSAFE_INTEGER};
use kb_sol_engine::sources::{
    self, Block, BlockSignatures, DEFAULT_TIMEOUT, Endpoint, HistoryEntry, NodeApi, ReadRequest, Reply,
    SourceErrorKind, Update,
};
use kb_sol_engine::{Commitment, Input, ParseError, Pubkey, Signature, Source};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use ureq::tls::{Certificate, TlsConfig};

use crate::failure::{ClientFailure, RpcError};
use crate::fault::MAX_BLOCK_BYTES;
use crate::{ReadOptions, block_time, read_json};

const PAGE_SIZE: usize = 1000;
const CONNECTIONS: usize = 64;

/// A Solana node's JSON-RPC API, over HTTP or HTTPS. Clones share their connections.
///
/// It sends each request once. It trusts the system's CA certificates, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`
/// if either is set. Errors and observations name only the URL's scheme, host and port, so the rest may hold a key.
///
/// ```
/// use std::time::Duration;
///
/// use kb_sol_engine::Commitment;
/// use kb_sol_engine::sources::NodeApi;
/// use kb_sol_rpc::RpcClient;
///
/// # let url = &kb_sol_testkit::node::Node::serving(kb_sol_testkit::sample()).url;
/// let node = RpcClient::new(url, Commitment::Finalized)?.with_timeout(Duration::from_secs(10));
/// println!("the newest slot is {}", node.tip()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct RpcClient {
    agent: ureq::Agent,
    uri: http::Uri,
    endpoint: Endpoint,
    commitment: Commitment,
}

impl RpcClient {
    /// A client of an `http://` or `https://` URL that asks at `commitment`. It connects at its first request.
    pub fn new(url: &str, commitment: Commitment) -> Result<Self, ParseError> {
        let parsed = url.trim().parse::<http::Uri>().ok().zip(Endpoint::parse(url.trim(), ["http", "https"]));
        let (uri, endpoint) = parsed.ok_or(ParseError::expected("an http:// or https:// URL"))?;
        // Reading the roots takes a while, and only TLS needs them, to the node or to a proxy.
        let needs_roots = uri.scheme_str() == Some("https") || ureq::Proxy::try_from_env().is_some();
        let roots = if needs_roots { rustls_native_certs::load_native_certs().certs } else { Vec::new() };
        let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
        let tls = TlsConfig::builder().root_certs(roots.into()).build();
        Ok(Self { agent: agent(tls, DEFAULT_TIMEOUT), uri, endpoint, commitment })
    }

    /// Bounds each request, from connecting to the last byte of its reply. The default is 60 seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { agent: agent(self.agent.config().tls_config().clone(), timeout), ..self }
    }

    /// Asks for `method` of `subject`, and gives the text of a result that is not null to `read`.
    fn call<T>(
        &self,
        (method, subject): (&str, String),
        params: Value,
        read: impl FnOnce(&str, &Source) -> Result<T, ClientFailure>,
    ) -> Reply<T> {
        let mut source = self.endpoint.source().clone();
        source.method = Some(method.into());
        source.origin = Some(format!("{} {method} {subject}", source.provider).trim_end().into());
        source.requested_at = Some(SystemTime::now());
        let body = self.post(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        source.received_at = Some(SystemTime::now());

        body.and_then(|body| read(result_of(&body)?, &source))
            .map_err(|failure| failure.at(&self.endpoint, source))
    }

    fn post(&self, request: &Value) -> Result<Vec<u8>, ClientFailure> {
        let post = self.agent.post(&self.uri).content_type("application/json");
        let (head, body) = post.send(request.to_string()).map_err(ClientFailure::of_transport)?.into_parts();
        let mut bytes = Vec::new();
        let read = body.into_reader().take(MAX_BLOCK_BYTES as u64 + 1).read_to_end(&mut bytes);
        if !head.status.is_success() {
            // Some providers give a node's own error a status of 400 or 500.
            let of_node = result_of(&bytes).err().filter(ClientFailure::is_of_node);
            let is_about_access = [401, 402, 403, 413, 429].contains(&head.status.as_u16())
                || head.headers.contains_key("retry-after");
            return Err(of_node
                .filter(|_| !is_about_access)
                .unwrap_or_else(|| ClientFailure::of_status(&head)));
        }
        read.map_err(|error| ClientFailure::of_transport(error.into()))?;
        if bytes.len() > MAX_BLOCK_BYTES { Err(ClientFailure::too_large()) } else { Ok(bytes) }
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

impl std::fmt::Debug for RpcClient {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("RpcClient").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}

impl sources::Source for RpcClient {
    fn name(&self) -> &str {
        &self.endpoint.source().provider
    }

    /// A node sends nothing until it is asked.
    fn read(&mut self, _: &ReadRequest, _: &mut dyn FnMut(Update) -> bool) -> Reply<()> {
        Ok(())
    }

    fn node(&self) -> Option<Box<dyn NodeApi>> {
        Some(Box::new(self.clone()))
    }
}

impl NodeApi for RpcClient {
    fn commitment(&self) -> Commitment {
        self.commitment
    }

    fn finalized(&self) -> Option<Box<dyn NodeApi>> {
        Some(Box::new(Self { commitment: Commitment::Finalized, ..self.clone() }))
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

    fn block_signatures(&self, slot: u64) -> Reply<BlockSignatures> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct List {
            signatures: Option<Vec<Signature>>,
            block_time: Option<Box<RawValue>>,
        }

        let params = self.block_params(slot, "signatures");
        let list = self.call(("getBlock", slot.to_string()), params, |result, _| {
            parent_of(result, slot).and_then(|_| parse::<List>(result))
        })?;
        let block_time = list.block_time.and_then(|time| block_time::read(time.get()));
        match list.signatures {
            Some(signatures) => Ok(BlockSignatures { signatures, is_whole: true, block_time }),
            // A missing list is not an empty one.
            None => self.block(slot).map(Into::into),
        }
    }

    fn parent_slot(&self, slot: u64) -> Reply<u64> {
        self.call(("getBlock", slot.to_string()), self.block_params(slot, "none"), |result, _| {
            parent_of(result, slot)
        })
    }

    fn block_time(&self, slot: u64) -> Reply<i64> {
        self.call(("getBlockTime", slot.to_string()), json!([slot]), |result, _| {
            block_time::read(result).ok_or_else(|| ClientFailure::bad_reply("it is no time"))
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
                _ => Err(ClientFailure::bad_reply("it is another transaction")),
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

fn agent(tls: TlsConfig, timeout: Duration) -> ureq::Agent {
    let config = ureq::Agent::config_builder()
        .tls_config(tls)
        // One that is too long for the clock never passes.
        .timeout_global(Instant::now().checked_add(timeout.saturating_mul(2)).map(|_| timeout))
        .http_status_as_error(false)
        // A redirect would carry the key to another host.
        .max_redirects(0)
        .max_idle_connections(CONNECTIONS)
        .max_idle_connections_per_host(CONNECTIONS)
        .user_agent(concat!("kb-sol/", env!("CARGO_PKG_VERSION")));
    config.build().into()
}

fn result_of(body: &[u8]) -> Result<&str, ClientFailure> {
    #[derive(Deserialize)]
    struct Envelope<'a> {
        #[serde(borrow)]
        result: Option<&'a RawValue>,
        error: Option<RpcError>,
    }

    match serde_json::from_slice(body).map_err(ClientFailure::bad_reply)? {
        Envelope { error: Some(error), .. } => Err(ClientFailure::of_rpc(error)),
        Envelope { result, .. } => result.map(RawValue::get).ok_or_else(ClientFailure::null),
    }
}

fn parent_of(block: &str, own_slot: u64) -> Result<u64, ClientFailure> {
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
        Err(ClientFailure::bad_reply("the block's parent is not before it"))
    }
}

fn slot(U64(slot): U64) -> Result<u64, ClientFailure> {
    if slot < UNSAFE_INTEGER { Ok(slot) } else { Err(ClientFailure::bad_reply("a slot is too large")) }
}

fn parse<'a, T: Deserialize<'a>>(result: &'a str) -> Result<T, ClientFailure> {
    serde_json::from_str(result).map_err(ClientFailure::bad_reply)
}
