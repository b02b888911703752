//! A WebSocket that keeps itself alive, and notices silence.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use http::Uri;
use kb_sol_engine::sources::SourceErrorKind::Transient;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::stream::MaybeTlsStream;
use tungstenite::{Bytes, Error, HandshakeError, Message, WebSocket};

use super::deadline::DeadlineStream;
use crate::failure::ClientFailure;
use crate::fault::MAX_TRANSACTION_BYTES;

/// Helius asks for a ping each minute.
const LONGEST_BETWEEN_PINGS: Duration = Duration::from_secs(20);

pub(super) struct Socket {
    socket: WebSocket<MaybeTlsStream<DeadlineStream>>,
    timeout: Duration,
    between_pings: Duration,
    last_ping: Instant,
    is_pong_enough: bool,
}

impl Socket {
    /// A redirect is not followed, because it would carry the key to another host.
    pub(super) fn connect(uri: &Uri, timeout: Duration) -> Result<Self, ClientFailure> {
        let between_pings = LONGEST_BETWEEN_PINGS.min(timeout / 3);
        let stream = DeadlineStream::connect(uri, timeout).map_err(ClientFailure::of_io)?;
        let limit = Some(MAX_TRANSACTION_BYTES);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let (socket, _) = tungstenite::client_tls_with_config(uri, stream, Some(config), None).map_err(
            |error| match error {
                HandshakeError::Failure(error) => failure(error),
                HandshakeError::Interrupted(_) => silence(timeout),
            },
        )?;
        Ok(Self { socket, timeout, between_pings, last_ping: Instant::now(), is_pong_enough: false })
    }

    pub(super) fn send(&mut self, request: &serde_json::Value) -> Result<(), ClientFailure> {
        self.socket.send(Message::text(request.to_string())).map_err(failure)
    }

    /// From now on a pong ends a silence. Until then it does not, because a proxy answers for a node that has hung.
    pub(super) fn accept_pongs(&mut self) {
        self.is_pong_enough = true;
    }

    pub(super) fn receive(&mut self) -> Result<Bytes, ClientFailure> {
        let mut heard = Instant::now();
        while heard.elapsed() < self.timeout {
            if self.last_ping.elapsed() >= self.between_pings {
                self.last_ping = Instant::now();
                // If the server has gone, what it sent before is still to be read, and then the read fails.
                self.socket.send(Message::Ping(Bytes::new())).ok();
            }
            let until_ping = self.between_pings.saturating_sub(self.last_ping.elapsed());
            let limit = until_ping.min(self.timeout.saturating_sub(heard.elapsed()));
            self.stream().allow(limit);
            match self.socket.read() {
                Ok(message @ (Message::Text(_) | Message::Binary(_))) => return Ok(message.into_data()),
                Ok(Message::Pong(_)) if self.is_pong_enough => heard = Instant::now(),
                Ok(Message::Close(frame)) => {
                    let reason = frame.map(|frame| format!(": {frame}")).unwrap_or_default();
                    return Err(ClientFailure::new(
                        Transient,
                        "closed",
                        format_args!("the server closed the connection{reason}"),
                    ));
                }
                Ok(_) => {}
                Err(Error::Io(io))
                    if matches!(
                        io.kind(),
                        ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
                    ) => {}
                Err(error) => return Err(failure(error)),
            }
        }
        Err(silence(self.timeout))
    }

    fn stream(&mut self) -> &mut DeadlineStream {
        match self.socket.get_mut() {
            MaybeTlsStream::Plain(stream) => stream,
            MaybeTlsStream::Rustls(tls) => &mut tls.sock,
            _ => unreachable!("the connector is rustls"),
        }
    }
}

fn silence(timeout: Duration) -> ClientFailure {
    ClientFailure::new(Transient, "timeout", format_args!("nothing came for {timeout:?}"))
}

fn failure(error: Error) -> ClientFailure {
    match error {
        Error::Http(response) => ClientFailure::of_status(&response.into_parts().0),
        Error::Io(error) => ClientFailure::of_io(error),
        Error::Tls(_) => ClientFailure::tls(error),
        Error::Capacity(_) => ClientFailure::new(Transient, "too_large", error),
        _ => ClientFailure::new(Transient, "connection", error),
    }
}
