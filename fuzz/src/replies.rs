//! Input: a letter that says what the rest is, and a server's reply. The real clients read it from a loopback socket.
//!
//! | Letter | The rest |
//! |---|---|
//! | `H` | A whole HTTP response, to a request and to a WebSocket's handshake |
//! | `F` | WebSocket frames, after a good handshake |
//! | `W` | WebSocket messages, one on each line |
//! | Any other | The body of a `200 OK`, to the JSON-RPC method that the letter stands for |

use std::io::{self, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{LazyLock, Mutex};

use kb_sol_engine::acquisition::CoverageTracker;
use kb_sol_engine::sources::{NodeApi, ReadRequest, Reply, Source, Update};
use kb_sol_engine::{Commitment, Input, Pubkey, Signature};
use kb_sol_rpc::{HeliusFeed, RpcClient};
use kb_sol_testkit::node::API_KEY;
use tungstenite::Message;

use crate::invariants;

/// The input that the server answers with.
static INPUT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

static SERVER: LazyLock<SocketAddr> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
    let address = listener.local_addr().expect("it is bound");
    // An error means that the client has gone.
    std::thread::spawn(move || listener.incoming().flatten().for_each(|client| drop(serve(&client))));
    address
});

static NODE: LazyLock<RpcClient> = LazyLock::new(|| {
    RpcClient::new(&format!("http://{}/?api-key={API_KEY}", *SERVER), Commitment::Confirmed)
        .expect("it is a URL")
});

pub fn check(input: &[u8]) {
    let Some(letter) = input.first() else { return };
    *INPUT.lock().expect("the server has not panicked") = input.into();
    match letter {
        b'H' => {
            check_transaction();
            check_feed();
        }
        b'F' | b'W' => check_feed(),
        _ => check_method(*letter),
    }
}

fn serve(mut client: &TcpStream) -> io::Result<()> {
    client.set_nodelay(true)?;
    client.peek(&mut [0])?;
    let input = INPUT.lock().expect("the check has not panicked").clone();
    let (letter, rest) = (input[0], &input[1..]);
    match letter {
        b'H' => client.write_all(rest)?,
        b'F' | b'W' => {
            let mut socket = tungstenite::accept(client).map_err(|_| io::ErrorKind::BrokenPipe)?;
            if letter == b'F' {
                client.write_all(rest)?;
            } else {
                for line in rest.split(|byte| *byte == b'\n') {
                    socket.send(Message::binary(line.to_vec())).map_err(io::Error::other)?;
                }
            }
        }
        _ => {
            let head =
                format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", rest.len());
            client.write_all(&[head.as_bytes(), rest].concat())?;
        }
    }
    // Closing with the request unread would reset the connection, and lose the reply. A client may keep its end open.
    client.shutdown(Shutdown::Write)?;
    client.set_read_timeout(Some(std::time::Duration::from_millis(20)))?;
    io::copy(&mut client, &mut io::sink()).map(drop)
}

fn check_method(letter: u8) {
    const SLOT: u64 = 100;
    let (key, is_safe) = (Pubkey::from([1; 32]), |slot: u64| slot < 1 << 53);
    match letter {
        b'A' => {
            assert!(answer(NODE.history(&key, None, SLOT)).iter().flatten().all(|entry| is_safe(entry.slot)))
        }
        b'B' => answer(NODE.block(SLOT)).into_iter().for_each(|block| {
            assert!(block.parent_slot < SLOT);
            block.inputs.iter().for_each(check_input);
        }),
        b'D' => assert!(answer(NODE.block_time(SLOT)).is_none_or(|time| is_safe(time.cast_unsigned()))),
        b'G' => drop(answer(NODE.genesis_hash())),
        b'O' => drop(answer(NODE.token_accounts(&key, &key))),
        b'S' => assert!(answer(NODE.tip()).is_none_or(is_safe)),
        _ => check_transaction(),
    }
}

fn check_transaction() {
    let signature: Signature = kb_sol_testkit::builder::signature(1).parse().expect("it is a signature");
    if let Some(input) = answer(NODE.transaction(&signature)) {
        assert!(
            input.iter().all(|seen| *seen.transaction.signature() == signature),
            "it is another transaction"
        );
        check_input(&input);
    }
}

fn check_feed() {
    let mut feed = HeliusFeed::new(&format!("ws://{}/?api-key={API_KEY}", *SERVER)).expect("it is a URL");
    let mut tracker = CoverageTracker::new(None, false);
    tracker.connect();
    let ended = feed.read(&ReadRequest::default(), &mut |update| {
        if let Update::Input(input) = &update {
            check_input(input);
        }
        let mut next = tracker.next_slot();
        for span in tracker.see(&update) {
            assert!(!span.slots.is_empty() && Some(*span.slots.start()) == next, "a slot is passed over");
            next = Some(span.slots.end() + 1);
        }
        true
    });
    assert!(answer(ended).is_none(), "a feed that breaks off must say so");
}

fn answer<T>(reply: Reply<T>) -> Option<T> {
    reply.inspect_err(|error| check_text(&error.message)).ok()
}

fn check_input(input: &Input) {
    match input {
        Ok(sighting) => invariants::check(&sighting.transaction),
        Err(refusal) => {
            check_text(&refusal.cause);
            assert!(
                !String::from_utf8_lossy(refusal.payload.as_deref().unwrap_or_default()).contains(API_KEY)
            );
        }
    }
}

fn check_text(text: &str) {
    assert!(text.chars().count() < 1000 && !text.contains('\0') && !text.contains(API_KEY), "{text}");
}
