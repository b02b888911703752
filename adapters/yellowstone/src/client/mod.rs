//! The gRPC client. It makes one connection at a time; trying again is its caller's.

mod codec;
mod failure;
mod request;

use std::time::{Duration, Instant, SystemTime};

use kb_sol_engine::sources::{self, Delivery, Endpoint, ReadRequest, Reply, Update};
use kb_sol_engine::{ParseError, Source};
use tokio::sync::mpsc;
use tokio::time::timeout;
use tokio_stream::wrappers::ReceiverStream;
use tonic::metadata::AsciiMetadataValue;
use tonic::transport::{self, ClientTlsConfig};
use tonic::{Request, Streaming};
use yellowstone_grpc_proto::prelude::subscribe_update::UpdateOneof;
use yellowstone_grpc_proto::prelude::{SubscribeRequest, SubscribeUpdate, SubscribeUpdateBlockMeta};
use yellowstone_grpc_proto::prost::Message;
use yellowstone_grpc_proto::prost::bytes::Bytes;

use crate::fault::{self, Fault, narrow};
use crate::messages::{block_time, of_transaction, refuse};
use failure::Failure;

const MAX_MESSAGE_BYTES: usize = 8 << 20;
/// How much the server may send ahead of the reader. HTTP/2's 64 KiB would throttle a distant one.
const WINDOW_BYTES: u32 = 8 << 20;

/// A subscription over gRPC.
pub struct Yellowstone {
    server: transport::Endpoint,
    endpoint: Endpoint,
    token: Option<AsciiMetadataValue>,
    timeout: Duration,
}

impl Yellowstone {
    /// A connection that brings no transaction or block for `timeout` has failed.
    pub fn new((url, token): (&str, Option<&str>), timeout: Duration) -> Result<Self, ParseError> {
        let invalid = || ParseError::expected("an http:// or https:// URL");
        let token = token.map(str::trim).filter(|token| !token.is_empty());
        let endpoint = Endpoint::parse(url.trim(), ["http", "https"], token).ok_or_else(invalid)?;
        let origin = endpoint.source.endpoint.clone().unwrap_or_default();
        let server = transport::Endpoint::from_shared(origin)
            .and_then(|server| server.user_agent(concat!("kb-sol/", env!("CARGO_PKG_VERSION"))))
            .and_then(|server| server.tls_config(ClientTlsConfig::new().with_webpki_roots()))
            .map_err(|_| invalid())?;
        let mut token = token
            .map(AsciiMetadataValue::try_from)
            .transpose()
            .map_err(|_| ParseError::expected("a token without control characters"))?;
        token.iter_mut().for_each(|token| token.set_sensitive(true));
        Ok(Self {
            server: server
                .initial_stream_window_size(WINDOW_BYTES)
                .initial_connection_window_size(WINDOW_BYTES),
            endpoint: endpoint.of_feed("yellowstone", "Subscribe"),
            token,
            timeout,
        })
    }

    async fn subscribe(
        &self,
        requests: mpsc::Receiver<SubscribeRequest>,
    ) -> Result<Streaming<Bytes>, Failure> {
        let channel = self.server.connect().await?;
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
        take: &mut dyn FnMut(Update) -> bool,
    ) -> Result<(), Failure> {
        let (requests, queued) = mpsc::channel(2);
        requests.try_send(request::subscription(request)).expect("the queue is empty");
        let silence = |_| Failure::Silence(self.timeout);
        let mut messages = timeout(self.timeout, self.subscribe(queued)).await.map_err(silence)??;
        let mut next = Some(Update::Subscribed);
        // A server whose node has hung goes on pinging, so pings do not count as news.
        let mut heard = Instant::now();
        loop {
            if let Some(update) = next.take() {
                if !take(update) {
                    return Ok(());
                }
                heard = Instant::now();
            }
            let message = timeout(self.timeout.saturating_sub(heard.elapsed()), messages.message());
            let bytes = message.await.map_err(silence)??.ok_or(Failure::Closed)?;
            let (source, content) = (self.source_now(), SubscribeUpdate::decode(&bytes[..]));
            next = match content.map(|update| update.update_oneof) {
                Ok(Some(UpdateOneof::Transaction(update))) => {
                    Some(Update::Input(of_transaction(update, &bytes, request.commitment)))
                }
                Ok(Some(UpdateOneof::BlockMeta(meta))) => {
                    Some(block(&meta).unwrap_or_else(|fault| Update::Input(refuse(fault, &bytes))))
                }
                // Proxies drop a client that sends nothing. If the queue is full, an answer is on its way.
                Ok(Some(UpdateOneof::Ping(_))) => requests.try_send(request::ping()).ok().and(None),
                Ok(_) => None,
                Err(error) => Some(Update::Input(refuse(error.into(), &bytes))),
            };
            if let Some(Update::Input(input)) = &mut next {
                self.endpoint.attribute(input, source);
            }
        }
    }

    fn source_now(&self) -> Source {
        let mut source = self.endpoint.source.clone();
        source.received_at = Some(SystemTime::now());
        source
    }
}

fn block(meta: &SubscribeUpdateBlockMeta) -> fault::Result<Update> {
    if meta.parent_slot >= meta.slot.max(1) {
        return Err(Fault::at("parent_slot", "it is not before the block"));
    }
    let (slot, block_time) = (narrow("slot", meta.slot)?, block_time(meta.block_time)?);
    Ok(Update::Block { slot, parent_slot: meta.parent_slot, block_time })
}

impl sources::Source for Yellowstone {
    fn name(&self) -> &str {
        &self.endpoint.source.provider
    }

    fn delivery(&self) -> Delivery {
        Delivery::ByBlock
    }

    fn read(&mut self, request: &ReadRequest, take: &mut dyn FnMut(Update) -> bool) -> Reply<()> {
        let mut awaits_replay = request.from_slot.is_some();
        let mut take = |update: Update| {
            awaits_replay &= matches!(update, Update::Subscribed);
            take(update)
        };
        // The runtime has only this thread, so nothing is read from the socket while `take` waits.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let ended = runtime
            .map_err(Failure::from)
            .and_then(|runtime| runtime.block_on(self.listen(request, &mut take)));
        ended.map_err(|failure| failure.at(&self.endpoint, self.source_now(), awaits_replay))
    }
}
