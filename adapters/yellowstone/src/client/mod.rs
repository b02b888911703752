//! The gRPC client. It makes one connection at a time; trying again is its caller's.

mod codec;
mod failure;
mod request;
mod status;

use std::time::{Duration, Instant, SystemTime};

use kb_sol_engine::sources::{self, DEFAULT_TIMEOUT, Delivery, Endpoint, ReadRequest, Reply, Update};
use kb_sol_engine::{ParseError, Source};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{self, ClientTlsConfig};
use tonic::{Request, Streaming};
use yellowstone_grpc_proto::prelude::subscribe_update::UpdateOneof;
use yellowstone_grpc_proto::prelude::{SubscribeRequest, SubscribeUpdate, SubscribeUpdateBlockMeta};
use yellowstone_grpc_proto::prost::Message;
use yellowstone_grpc_proto::prost::bytes::Bytes;

use crate::fault::{self, InvalidMessage, MAX_MESSAGE_BYTES, narrow};
use crate::messages::{block_time, of_transaction, refuse};
use crate::outline;
use failure::GrpcFailure;

/// How much the server may send ahead of the reader. HTTP/2's 64 KiB would throttle a distant one.
const WINDOW_BYTES: u32 = 8 << 20;
/// A server replays 150 slots by default, or about 32 s. A dead connection is noticed within twice this.
const KEEPALIVE: Duration = Duration::from_secs(5);

/// Yellowstone's `Subscribe`, for transactions, the metadata of blocks and, below `finalized`, slot statuses, over gRPC.
///
/// It trusts the system's CA certificates, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR` if either is set. The token
/// is kept out of errors and observations. [`read`](sources::Source::read) blocks, so async code must call it on a thread that may.
///
/// ```no_run
/// use kb_sol_engine::sources::{ReadRequest, Source, Update};
/// use kb_sol_yellowstone::YellowstoneFeed;
///
/// let feed = YellowstoneFeed::new("https://example.com:443")?;
/// feed.with_token("TOKEN")?.read(&ReadRequest::default(), &mut |update| {
///     if let Update::Input(Ok(sighting)) = update {
///         println!("{}", sighting.transaction.signature());
///     }
///     true
/// })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct YellowstoneFeed {
    server: transport::Endpoint,
    endpoint: Endpoint,
    token: Option<AsciiMetadataValue>,
    timeout: Duration,
}

impl YellowstoneFeed {
    /// A feed of an `http://` or `https://` URL. It connects when it is read.
    pub fn new(url: &str) -> Result<Self, ParseError> {
        let invalid = || ParseError::expected("an http:// or https:// URL");
        let endpoint = Endpoint::parse(url.trim(), ["http", "https"]).ok_or_else(invalid)?;
        let server = transport::Endpoint::from_shared(endpoint.source().endpoint.clone().unwrap_or_default())
            .and_then(|server| server.user_agent(concat!("kb-sol/", env!("CARGO_PKG_VERSION"))))
            .map_err(|_| invalid())?
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .http2_keep_alive_interval(KEEPALIVE)
            .keep_alive_timeout(KEEPALIVE)
            .keep_alive_while_idle(true);
        Ok(Self {
            server,
            endpoint: endpoint.of_feed("yellowstone", "Subscribe"),
            token: None,
            timeout: DEFAULT_TIMEOUT,
        })
    }

    /// Sends `token` as `x-token`. An empty one is not sent.
    pub fn with_token(mut self, token: &str) -> Result<Self, ParseError> {
        let mut value = AsciiMetadataValue::try_from(token.trim())
            .map_err(|_| ParseError::expected("a token without control characters"))?;
        value.set_sensitive(true);
        self.endpoint.hide(token.trim());
        Ok(Self { token: Some(value).filter(|value| !value.is_empty()), ..self })
    }

    /// Bounds the handshake, and the wait for each whole transaction or block. The default is 60 seconds. A server
    /// that stops answering HTTP/2 pings is given up after 10 seconds in any case.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    async fn subscribe(
        &self,
        requests: mpsc::Receiver<SubscribeRequest>,
    ) -> Result<Streaming<Bytes>, GrpcFailure> {
        let mut server = self.server.clone();
        if server.uri().scheme_str() == Some("https") {
            server = server.tls_config(ClientTlsConfig::new().with_native_roots())?;
        }
        let channel = server.connect().await?;
        let mut grpc = tonic::client::Grpc::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
        grpc.ready().await?;
        let mut request = Request::new(ReceiverStream::new(requests));
        if let Some(token) = &self.token {
            request.metadata_mut().insert("x-token", token.clone());
        }
        let path = "/geyser.Geyser/Subscribe".parse().expect("it is a path");
        Ok(grpc.streaming(request, path, codec::Undecoded).await?.into_inner())
    }

    async fn listen(
        &self,
        request: &ReadRequest,
        emit: &mut dyn FnMut(Update) -> bool,
    ) -> Result<(), GrpcFailure> {
        let (requests, queued) = mpsc::channel(2);
        requests.try_send(request::subscription(request)).expect("the queue is empty");
        let silence = |_| GrpcFailure::Silence(self.timeout);
        let mut messages = timeout(self.timeout, self.subscribe(queued)).await.map_err(silence)??;
        let mut next = Some(Update::Subscribed);
        // A server whose node has hung goes on pinging, so pings do not count as news.
        let mut heard = Instant::now();
        loop {
            if let Some(update) = next.take() {
                if !emit(update) {
                    return Ok(());
                }
                heard = Instant::now();
            }
            let message = timeout(self.timeout.saturating_sub(heard.elapsed()), messages.message());
            let bytes = message.await.map_err(silence)??.ok_or(GrpcFailure::Closed)?;
            let (source, content) = (self.source_now(), SubscribeUpdate::decode(&bytes[..]));
            next = match content.map(|update| update.update_oneof) {
                Ok(Some(UpdateOneof::Transaction(update))) => {
                    Some(Update::Input(of_transaction(update, &bytes, request.commitment)))
                }
                Ok(Some(UpdateOneof::BlockMeta(meta))) => {
                    Some(block(&meta).unwrap_or_else(|fault| Update::Input(refuse(fault, None, &bytes))))
                }
                Ok(Some(UpdateOneof::Slot(update))) => status::read(&update),
                // Proxies drop a client that sends nothing. If the queue is full, an answer is on its way.
                Ok(Some(UpdateOneof::Ping(_))) => requests.try_send(request::ping()).ok().and(None),
                Ok(_) => None,
                Err(error) => {
                    Some(Update::Input(refuse(error.into(), outline::signature_in_update(&bytes), &bytes)))
                }
            };
            if let Some(Update::Input(input)) = &mut next {
                self.endpoint.attribute(input, source);
            }
        }
    }

    fn source_now(&self) -> Source {
        let mut source = self.endpoint.source().clone();
        source.received_at = Some(SystemTime::now());
        source
    }
}

/// Runs `work` here and its connection on another thread, so that pings are answered while a slow caller holds `work`
/// up. The flow-control window bounds what piles up meanwhile.
fn block_on(work: impl Future<Output = Result<(), GrpcFailure>>) -> Result<(), GrpcFailure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let ended = std::thread::scope(|scope| {
        let (_running, stopped) = oneshot::channel::<()>();
        scope.spawn(|| runtime.block_on(stopped));
        runtime.handle().block_on(work)
    });
    // Dropping it would wait for a DNS query that has outlasted the timeout.
    runtime.shutdown_background();
    ended
}

fn block(meta: &SubscribeUpdateBlockMeta) -> fault::Result<Update> {
    if meta.parent_slot >= meta.slot.max(1) {
        return Err(InvalidMessage::at("parent_slot", "it is not before the block"));
    }
    let (slot, block_time) = (narrow("slot", meta.slot)?, block_time(meta.block_time));
    Ok(Update::Block { slot, parent_slot: meta.parent_slot, block_time })
}

impl std::fmt::Debug for YellowstoneFeed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("YellowstoneFeed").field("endpoint", &self.endpoint).finish_non_exhaustive()
    }
}

impl sources::Source for YellowstoneFeed {
    fn name(&self) -> &str {
        &self.endpoint.source().provider
    }

    fn delivery(&self) -> Delivery {
        Delivery::ByBlock
    }

    fn read(&mut self, request: &ReadRequest, emit: &mut dyn FnMut(Update) -> bool) -> Reply<()> {
        let mut awaits_replay = request.from_slot.is_some();
        let mut emit = |update: Update| {
            awaits_replay &= matches!(update, Update::Subscribed);
            emit(update)
        };
        let ended = block_on(self.listen(request, &mut emit));
        ended.map_err(|failure| failure.at(&self.endpoint, self.source_now(), awaits_replay))
    }
}
