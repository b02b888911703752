//! Answers `GET /metrics`, one request at a time.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;

/// A client that stalls holds up the others for this long.
const TIMEOUT: Duration = Duration::from_secs(2);
const MAX_REQUEST_BYTES: u64 = 16 << 10;
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Gives the address that it is bound to.
pub(super) fn start(address: SocketAddr, registry: Registry) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind(address)?;
    let bound = listener.local_addr()?;
    std::thread::spawn(move || {
        for client in listener.incoming() {
            if let Err(error) = client.and_then(|client| answer(&client, &registry)) {
                tracing::debug!("a request for metrics failed: {error}");
            }
        }
    });
    Ok(bound)
}

fn answer(mut client: &TcpStream, registry: &Registry) -> io::Result<()> {
    client.set_read_timeout(Some(TIMEOUT))?;
    client.set_write_timeout(Some(TIMEOUT))?;
    let lines = BufReader::new(client.take(MAX_REQUEST_BYTES)).lines();
    let head = lines
        .take_while(|line| !line.as_ref().is_ok_and(String::is_empty))
        .collect::<io::Result<Vec<_>>>()?;

    let mut body = String::new();
    let status = if head.first().is_some_and(|line| line.split([' ', '?']).take(2).eq(["GET", "/metrics"])) {
        encode(&mut body, registry).map_err(io::Error::other)?;
        "200 OK"
    } else {
        "404 Not Found"
    };
    let headers =
        format!("Content-Type: {OPEN_METRICS}\r\nContent-Length: {}\r\nConnection: close", body.len());
    client.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes())
}
