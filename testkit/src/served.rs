//! A running `kb-sol serve`, and a client that sends just what it is told to.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

/// It is killed when this is dropped.
#[derive(Debug)]
pub struct Served {
    /// The process.
    pub child: Child,
    /// Its IP address and port.
    pub address: String,
}

impl Served {
    /// Starts `command`, which is a `kb-sol serve`, on a free port of loopback.
    pub fn start(mut command: Command) -> Self {
        command.args(["--listen", "127.0.0.1:0"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, mut line) = (command.spawn().expect("kb-sol was built"), String::new());
        // Its warnings and errors are passed on, without the note that it starts with.
        let messages =
            BufReader::new(child.stderr.take().expect("it is piped")).lines().map_while(Result::ok);
        std::thread::spawn(|| {
            messages.filter(|line| !line.starts_with("note:")).for_each(|line| eprintln!("{line}"))
        });
        BufReader::new(child.stdout.take().expect("it is piped"))
            .read_line(&mut line)
            .expect("it prints text");
        let mut served = Self { child, address: String::new() };
        served.address = line.trim().strip_prefix("http://").expect("the first line is the URL").into();
        served
    }

    /// A new connection.
    pub fn connect(&self) -> Connection {
        let stream = TcpStream::connect(&self.address).expect("it listens");
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .and(stream.set_nodelay(true))
            .expect("it is open");
        Connection { stream: BufReader::new(stream), host: self.address.clone() }
    }

    /// Asks on a new connection.
    pub fn get(&self, path: &str) -> Reply {
        self.connect().send("GET", path, &[])
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// A connection that is kept open.
#[derive(Debug)]
pub struct Connection {
    stream: BufReader<TcpStream>,
    host: String,
}

/// A response. The body of a feed is left on its connection.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Reply {
    pub status: u16,
    /// By their names in small letters.
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Reply {
    /// Panics unless it has this status.
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    /// Its body.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect("the body is JSON")
    }
}

impl Connection {
    /// It adds a `Host` unless `headers` has one.
    pub fn send(&mut self, method: &str, path: &str, headers: &[(&str, &str)]) -> Reply {
        let host = [("Host", self.host.as_str())]
            .into_iter()
            .filter(|_| headers.iter().all(|(name, _)| *name != "Host"));
        let headers = String::from_iter(
            host.chain(headers.iter().copied()).map(|(name, value)| format!("{name}: {value}\r\n")),
        );
        self.stream
            .get_mut()
            .write_all(format!("{method} {path} HTTP/1.1\r\n{headers}\r\n").as_bytes())
            .expect("it is open");

        let status =
            self.line().split(' ').nth(1).and_then(|status| status.parse().ok()).expect("it answers");
        let header =
            |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let headers: HashMap<_, _> = std::iter::from_fn(|| header(self.line())).collect();
        let length = headers.get("content-length").filter(|_| method != "HEAD");
        Reply {
            status,
            body: self.text(length.map_or(0, |length| length.parse().expect("it is a number"))),
            headers,
        }
    }

    /// The next chunk of a feed, which is whole events. It is empty at the end.
    pub fn chunk(&mut self) -> String {
        let length = usize::from_str_radix(&self.line(), 16).expect("the body is in chunks");
        let chunk = self.text(length);
        self.line();
        chunk
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.stream.read_line(&mut line).expect("it answers in time");
        line.trim_end().into()
    }

    fn text(&mut self, length: usize) -> String {
        let mut bytes = vec![0; length];
        self.stream.read_exact(&mut bytes).expect("it answers in time");
        String::from_utf8(bytes).expect("the body is text")
    }
}
