//! A WebSocket that keeps itself alive, and notices silence.

use std::io::{self, ErrorKind};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use http::Uri;
use kb_sol_engine::internal::SourceErrorKind::Transient;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::stream::MaybeTlsStream;
use tungstenite::{Bytes, Error, HandshakeError, Message, WebSocket};

use crate::failure::Failure;
use crate::fault::MAX_TRANSACTION_BYTES;

/// Helius asks for a ping each minute.
const LONGEST_BETWEEN_PINGS: Duration = Duration::from_secs(20);

pub(super) struct Socket {
    socket: WebSocket<MaybeTlsStream<TcpStream>>,
    timeout: Duration,
    between_pings: Duration,
    last_ping: Instant,
    is_pong_enough: bool,
}

impl Socket {
    /// A redirect is not followed, because it would carry the key to another host.
    pub(super) fn connect(uri: &Uri, timeout: Duration) -> Result<Self, Failure> {
        let between_pings = LONGEST_BETWEEN_PINGS.min(timeout / 3);
        let stream = open(uri, timeout).map_err(Failure::of_io)?;
        let options = stream.try_clone().map_err(Failure::of_io)?;
        let limit = Some(MAX_TRANSACTION_BYTES);
        let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
        let (socket, _) = tungstenite::client_tls_with_config(uri, stream, Some(config), None).map_err(
            |error| match error {
                HandshakeError::Failure(error) => failure(error),
                HandshakeError::Interrupted(_) => silence(timeout),
            },
        )?;
        options.set_read_timeout(Some(between_pings)).map_err(Failure::of_io)?;
        Ok(Self { socket, timeout, between_pings, last_ping: Instant::now(), is_pong_enough: false })
    }

    pub(super) fn send(&mut self, request: &serde_json::Value) -> Result<(), Failure> {
        self.socket.send(Message::text(request.to_string())).map_err(failure)
    }

    /// From now on a pong ends a silence. Until then it does not, because a proxy answers for a node that has hung.
    pub(super) fn settle_for_pongs(&mut self) {
        self.is_pong_enough = true;
    }

    pub(super) fn receive(&mut self) -> Result<Bytes, Failure> {
        let mut heard = Instant::now();
        while heard.elapsed() < self.timeout {
            if self.last_ping.elapsed() >= self.between_pings {
                self.last_ping = Instant::now();
                // If the server has gone, what it sent before is still to be read, and then the read fails.
                self.socket.send(Message::Ping(Bytes::new())).ok();
            }
            match self.socket.read() {
                Ok(message @ (Message::Text(_) | Message::Binary(_))) => return Ok(message.into_data()),
                Ok(Message::Pong(_)) if self.is_pong_enough => heard = Instant::now(),
                Ok(Message::Close(frame)) => {
                    let reason = frame.map(|frame| format!(": {frame}")).unwrap_or_default();
                    return Err(Failure::new(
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
}

fn open(uri: &Uri, timeout: Duration) -> io::Result<TcpStream> {
    let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("ws") { 80 } else { 443 });
    let mut stream = Err(ErrorKind::AddrNotAvailable.into());
    for address in (uri.host().unwrap_or_default().trim_matches(['[', ']']), port).to_socket_addrs()? {
        stream = stream.or_else(|_| TcpStream::connect_timeout(&address, timeout));
    }
    let stream = stream?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(timeout))?;
    stream.set_write_timeout(Some(timeout))?;
    Ok(stream)
}

fn silence(timeout: Duration) -> Failure {
    Failure::new(Transient, "timeout", format_args!("nothing came for {timeout:?}"))
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Http(response) => Failure::of_status(&response.into_parts().0),
        Error::Io(error) => Failure::of_io(error),
        Error::Tls(_) => Failure::tls(error),
        Error::Capacity(_) => Failure::new(Transient, "too_large", error),
        _ => Failure::new(Transient, "connection", error),
    }
}
