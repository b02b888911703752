//! A TCP stream with one time limit for many reads. A socket's own timeout starts again with each byte.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use http::Uri;

pub(super) struct DeadlineStream {
    stream: TcpStream,
    since: Instant,
    limit: Duration,
}

impl DeadlineStream {
    /// `limit` covers connecting, and all reads until the next [`allow`](Self::allow).
    pub(super) fn connect(uri: &Uri, limit: Duration) -> io::Result<Self> {
        let since = Instant::now();
        let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("ws") { 80 } else { 443 });
        let addresses = (uri.host().unwrap_or_default().trim_matches(['[', ']']), port).to_socket_addrs()?;
        // An address that does not answer must leave time for the others.
        let share = limit / addresses.len().max(1) as u32;
        let mut stream = Err(ErrorKind::AddrNotAvailable.into());
        for address in addresses {
            stream = stream.or_else(|_| TcpStream::connect_timeout(&address, share));
        }
        let stream = stream?;
        stream.set_nodelay(true)?;
        stream.set_write_timeout(Some(limit))?;
        Ok(Self { stream, since, limit })
    }

    /// Reads fail with `WouldBlock` once `limit` has passed from now. TLS and WebSocket can both go on after that.
    pub(super) fn allow(&mut self, limit: Duration) {
        (self.since, self.limit) = (Instant::now(), limit);
    }
}

impl Read for DeadlineStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.limit.saturating_sub(self.since.elapsed());
        if left.is_zero() {
            return Err(ErrorKind::WouldBlock.into());
        }
        self.stream.set_read_timeout(Some(left))?;
        self.stream.read(buffer)
    }
}

impl Write for DeadlineStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
