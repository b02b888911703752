//! The client of Helius's `transactionSubscribe`. It makes one connection at a time; trying again is its caller's.

mod deadline;
mod notification;
mod socket;

use std::time::{Duration, SystemTime};

use http::Uri;
use kb_sol_engine::sources::{self, DEFAULT_TIMEOUT, Delivery, Endpoint, ReadRequest, Reply, Update};
use kb_sol_engine::{ParseError, Source};
use serde_json::{Value, json};

use crate::failure::ClientFailure;
use notification::Notice;
use socket::Socket;

const METHOD: &str = "transactionSubscribe";
/// The ids of the two requests.
const TRANSACTIONS: u64 = 1;
const SLOTS: u64 = 2;

/// Helius's `transactionSubscribe`, with `slotSubscribe` beside it, over WebSocket.
///
/// It trusts the system's CA certificates, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR` if either is set. Errors and
/// observations name only the URL's scheme, host and port, so the rest may hold the key.
///
/// ```no_run
/// use kb_sol_engine::sources::{ReadRequest, Source, Update};
/// use kb_sol_rpc::HeliusFeed;
///
/// let url = "wss://mainnet.helius-rpc.com/?api-key=KEY";
/// HeliusFeed::new(url)?.read(&ReadRequest::default(), &mut |update| {
///     if let Update::Input(Ok(sighting)) = update {
///         println!("{}", sighting.transaction.signature());
///     }
///     true
/// })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct HeliusFeed {
    uri: Uri,
    endpoint: Endpoint,
    timeout: Duration,
}

impl HeliusFeed {
    /// A feed of a `ws://` or `wss://` URL. It connects when it is read.
    pub fn new(url: &str) -> Result<Self, ParseError> {
        let invalid = || ParseError::expected("a ws:// or wss:// URL");
        let endpoint = Endpoint::parse(url.trim(), ["ws", "wss"]).ok_or_else(invalid)?;
        Ok(Self {
            // Printing puts a slash before a query that has no path, which tungstenite does not.
            uri: url.trim().parse().and_then(|uri: Uri| uri.to_string().parse()).map_err(|_| invalid())?,
            endpoint: endpoint.of_feed("helius", METHOD),
            timeout: DEFAULT_TIMEOUT,
        })
    }

    /// Bounds the handshake, and the wait for each whole message. The default is 60 seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    fn listen(
        &self,
        request: &ReadRequest,
        emit: &mut dyn FnMut(Update) -> bool,
    ) -> Result<(), ClientFailure> {
        let mut socket = Socket::connect(&self.uri, self.timeout)?;
        socket.send(&subscription(request))?;
        loop {
            let (message, source) = (socket.receive()?, self.source_now());
            let update = match notification::read(&message, request.commitment) {
                // Asking only now means that every slot that it names is one that transactions are sent for.
                Notice::Answer { id: TRANSACTIONS, error: None } => {
                    socket.send(&json!({"jsonrpc": "2.0", "id": SLOTS, "method": "slotSubscribe"}))?;
                    Update::Subscribed
                }
                // Without slots a quiet feed sends nothing, and only its pongs show that it is there.
                Notice::Answer { id: SLOTS, error: Some(_) } => {
                    socket.accept_pongs();
                    continue;
                }
                Notice::Answer { error: Some(error), .. } => {
                    return Err(ClientFailure::of_subscription(error));
                }
                Notice::Answer { .. } => continue,
                Notice::Tip { slot, parent_slot, root } => Update::Tip { slot, parent_slot, root },
                Notice::Input(mut input) => {
                    self.endpoint.attribute(&mut input, source);
                    Update::Input(input)
                }
            };
            if !emit(update) {
                return Ok(());
            }
        }
    }

    fn source_now(&self) -> Source {
        let mut source = self.endpoint.source().clone();
        source.received_at = Some(SystemTime::now());
        source
    }
}

impl std::fmt::Debug for HeliusFeed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HeliusFeed").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}

fn subscription(ReadRequest { filter: wanted, commitment, .. }: &ReadRequest) -> Value {
    // A flag that is set selects one kind, so `failed` is left out to get both.
    let mut filter = json!({});
    if !wanted.votes {
        filter["vote"] = false.into();
    }
    if !wanted.any_of_keys().is_empty() {
        filter["accountInclude"] = json!(wanted.any_of_keys());
    }
    let options = json!({
        "commitment": commitment, "encoding": "base64", "transactionDetails": "full", "showRewards": false,
        "maxSupportedTransactionVersion": 1,
    });
    json!({"jsonrpc": "2.0", "id": TRANSACTIONS, "method": METHOD, "params": [filter, options]})
}

impl sources::Source for HeliusFeed {
    fn name(&self) -> &str {
        &self.endpoint.source().provider
    }

    fn delivery(&self) -> Delivery {
        Delivery::BySlot
    }

    fn read(&mut self, request: &ReadRequest, emit: &mut dyn FnMut(Update) -> bool) -> Reply<()> {
        self.listen(request, emit).map_err(|failure| failure.at(&self.endpoint, self.source_now()))
    }
}
