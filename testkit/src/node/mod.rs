//! A JSON-RPC node on loopback, which misbehaves on request.

mod chain;
mod limit;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub use chain::Chain;
pub use limit::Limit;

/// The key in every node's URL.
pub const API_KEY: &str = "s3cr3t-k3y";

/// A request as it arrived.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Request {
    pub method: String,
    pub params: Value,
    pub arrived: Instant,
    /// How many came before it.
    pub number: usize,
}

/// A way to answer badly.
#[derive(Debug, Clone)]
pub enum Fault {
    /// This HTTP status, with `Retry-After` in seconds if given.
    Status(u16, Option<u32>),
    /// This JSON-RPC error code.
    Error(i64),
    /// This result.
    Result(Value),
    /// Half of the body, and then the connection closes.
    CutBody,
    /// Nothing, until the client gives up.
    Silence,
}

impl Fault {
    fn result_bytes(&self) -> usize {
        if let Self::Result(result) = self { result.to_string().len() } else { 0 }
    }
}

type Rule = Box<dyn Fn(&Request) -> Option<Fault> + Send>;

/// What a node serves and has been asked. A test may change it at any time.
pub struct State {
    /// The history.
    pub chain: Chain,
    /// How long each reply takes.
    pub latency: Duration,
    /// Every request so far.
    pub requests: Vec<Request>,
    /// What it serves at most.
    pub limit: Option<Limit>,
    rule: Rule,
}

/// A running node. It lasts as long as the process.
pub struct Node {
    /// Its URL, with [`API_KEY`] in the path and in the query.
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Node {
    /// Serves `transactions`, which are `getTransaction` results in order of slot.
    pub fn serving(transactions: Vec<Value>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        let url =
            format!("http://{}/{API_KEY}?api-key={API_KEY}", listener.local_addr().expect("it is bound"));
        let state = State {
            chain: Chain::of(transactions),
            latency: Duration::ZERO,
            requests: Vec::new(),
            limit: None,
            rule: Box::new(|_| None),
        };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        std::thread::spawn(move || {
            for (stream, state) in listener.incoming().flatten().zip(std::iter::repeat(shared)) {
                // An error means that the client has gone.
                std::thread::spawn(move || serve(&stream, &state).ok());
            }
        });
        Self { url, state }
    }

    /// Its state.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("the node has not panicked")
    }

    /// Answers badly wherever `rule` says so, from now on.
    pub fn misbehave(&self, rule: impl Fn(&Request) -> Option<Fault> + Send + 'static) {
        self.state().rule = Box::new(rule);
    }

    /// The first parameter of each request for `method` since the last call, and forgets all requests.
    pub fn take_asked(&self, method: &str) -> Vec<Value> {
        let requests = std::mem::take(&mut self.state().requests);
        requests
            .into_iter()
            .filter(|request| request.method == method)
            .map(|request| request.params[0].clone())
            .collect()
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    loop {
        let body = read_body(&mut reader)?;
        let (answer, latency) = {
            let mut state = state.lock().expect("the node has not panicked");
            let (method, params) =
                (body["method"].as_str().unwrap_or_default().into(), body["params"].clone());
            let request = Request { method, params, arrived: Instant::now(), number: state.requests.len() };
            state.chain.tip = state.chain.tip_now();
            let mut answer = (state.rule)(&request)
                .unwrap_or_else(|| state.chain.answer(&request).map_or_else(Fault::Error, Fault::Result));
            if let Some(status) = state.limit.as_mut().and_then(|limit| limit.refuse(answer.result_bytes())) {
                answer = Fault::Status(status, None);
            }
            state.requests.push(request);
            (answer, state.latency)
        };
        std::thread::sleep(latency);

        // Real providers quote the key in their errors too.
        let excuse = format!("no luck with /{API_KEY}?api-key={API_KEY}");
        let (status, header, text) = match answer {
            Fault::Result(result) => {
                (200, None, json!({"jsonrpc": "2.0", "id": body["id"], "result": result}).to_string())
            }
            Fault::Error(code) => {
                (200, None, json!({"id": body["id"], "error": {"code": code, "message": excuse}}).to_string())
            }
            Fault::Status(status, wait) => {
                (status, wait.map(|seconds| format!("Retry-After: {seconds}\r\n")), excuse)
            }
            Fault::CutBody => {
                return stream
                    .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{\"result\": {\"slot\"");
            }
            Fault::Silence => return reader.read(&mut [0]).map(drop),
        };
        let head = format!(
            "HTTP/1.1 {status} Status\r\n{}Content-Length: {}\r\n\r\n",
            header.unwrap_or_default(),
            text.len()
        );
        stream.write_all((head + &text).as_bytes())?;
    }
}

fn read_body(reader: &mut impl BufRead) -> io::Result<Value> {
    let mut length = 0;
    for line in reader.by_ref().lines() {
        match line?.to_ascii_lowercase().as_str() {
            "" => break,
            line => {
                length =
                    line.strip_prefix("content-length: ").and_then(|text| text.parse().ok()).unwrap_or(length)
            }
        }
    }
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}
