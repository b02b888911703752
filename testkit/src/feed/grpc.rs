//! Yellowstone's side of one connection. It speaks HTTP/2 itself, so that it can send any bytes and break off.

use std::future::poll_fn;
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use h2::server::SendResponse;
use h2::{RecvStream, SendStream};
use http::{HeaderMap, Request, Response};
use yellowstone_grpc_proto::prelude::SubscribeRequest;
use yellowstone_grpc_proto::prost::Message;
use yellowstone_grpc_proto::prost::bytes::Bytes;

use super::{API_KEY, Shared, Step, Subscription, excuse};

const UNAUTHENTICATED: i64 = 16;

pub(super) fn serve(stream: TcpStream, shared: &Arc<Shared>) -> Option<()> {
    let socket = stream.try_clone().ok()?;
    stream.set_nonblocking(true).ok()?;
    tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?.block_on(async {
        let mut connection =
            h2::server::handshake(tokio::net::TcpStream::from_std(stream).ok()?).await.ok()?;
        let (request, respond) = connection.accept().await?.ok()?;
        tokio::spawn(subscribe(request, respond, socket, shared.clone()));
        // This drives the connection until it ends.
        connection.accept().await.map(drop)
    })
}

async fn subscribe(
    request: Request<RecvStream>,
    mut respond: SendResponse<Bytes>,
    socket: TcpStream,
    shared: Arc<Shared>,
) -> Option<()> {
    assert_eq!(request.uri().path(), "/geyser.Geyser/Subscribe");
    let mut head = Response::builder().header("content-type", "application/grpc").body(()).ok()?;
    let token = request.headers().get("x-token");
    if token.is_none_or(|token| token != API_KEY) {
        head.headers_mut().extend(status(UNAUTHENTICATED, &format!("{token:?} is not valid")));
        return respond.send_response(head, true).ok().map(drop);
    }
    let mut out = respond.send_response(head, false).ok()?;
    let mut requests = Requests { body: request.into_body(), buffer: Vec::new() };
    let request = requests.next().await?;
    assert!(request.ping.is_none() && request.blocks_meta.len() == 1);
    // A real server sends dead slots, and statuses above the commitment, only to a client that asks in this way.
    let has_all_statuses =
        request.slots.values().any(|slots| slots.interslot_updates() && !slots.filter_by_commitment());
    assert!(has_all_statuses || request.commitment().as_str_name() == "FINALIZED");
    let filter = request.transactions.values().next()?;
    let steps = shared.subscribe(Subscription {
        number: 0,
        from_slot: request.from_slot,
        commitment: request.commitment().as_str_name().to_lowercase(),
        vote: filter.vote,
        failed: filter.failed,
        account_include: filter.account_include.clone(),
    });

    let counter = shared.clone();
    tokio::spawn(async move {
        while let Some(request) = requests.next().await {
            counter.pings.fetch_add(request.ping.is_some().into(), Ordering::Relaxed);
        }
    });
    for step in steps {
        match step {
            Step::Send(message) => {
                send(&mut out, &message).await?;
                shared.sent.fetch_add(1, Ordering::Relaxed);
            }
            Step::Until(time) => tokio::time::sleep_until(time.into()).await,
            Step::Fail(code) => out.send_trailers(status(code, &excuse())).ok()?,
            Step::Drop => {
                // The connection's task first writes what is queued.
                tokio::time::sleep(Duration::from_millis(100)).await;
                socket.shutdown(Shutdown::Write).ok()?;
            }
        }
    }
    std::future::pending().await
}

/// Waits for the client's window, as a real server does.
async fn send(out: &mut SendStream<Bytes>, message: &[u8]) -> Option<()> {
    let mut rest =
        Bytes::from([&[0][..], &u32::try_from(message.len()).ok()?.to_be_bytes(), message].concat());
    while !rest.is_empty() {
        out.reserve_capacity(rest.len());
        while out.capacity() == 0 {
            poll_fn(|context| out.poll_capacity(context)).await?.ok()?;
        }
        out.send_data(rest.split_to(out.capacity().min(rest.len())), false).ok()?;
    }
    Some(())
}

fn status(code: i64, message: &str) -> HeaderMap {
    let mut headers = HeaderMap::new();
    headers.insert("grpc-status", code.into());
    headers.insert("grpc-message", message.parse().expect("it is plain text"));
    headers
}

struct Requests {
    body: RecvStream,
    buffer: Vec<u8>,
}

impl Requests {
    /// Each has a flag for compression, and then its length in four bytes.
    async fn next(&mut self) -> Option<SubscribeRequest> {
        loop {
            if let Some(([_, length @ ..], rest)) = self.buffer.split_first_chunk::<5>()
                && let Some((message, rest)) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)
            {
                let request = SubscribeRequest::decode(message).expect("it is a request");
                self.buffer = rest.to_vec();
                return Some(request);
            }
            let data = self.body.data().await?.ok()?;
            self.body.flow_control().release_capacity(data.len()).ok()?;
            self.buffer.extend(data);
        }
    }
}
