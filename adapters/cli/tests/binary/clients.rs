//! The three clients against servers on loopback: TLS, slow and dead connections, secrets and false slots.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use kb_sol_engine::Commitment;
use kb_sol_engine::sources::{NodeApi, ReadRequest, Source, SourceError, SourceErrorKind, Update};
use kb_sol_rpc::{HeliusFeed, RpcClient};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::feed::Kind::{self, Helius, Yellowstone};
use kb_sol_testkit::feed::{Authority, Feed, Pace, Relay, Step};
use kb_sol_testkit::node::{API_KEY, Fault, Node};
use kb_sol_yellowstone::YellowstoneFeed;
use serde_json::{Value, json};

use crate::{command, feed, run};

/// Everything is sent well within this at full pace, and nothing at five bytes a second.
const TIMEOUT: Duration = Duration::from_secs(2);

fn result(slot: u64) -> Value {
    Tx::new(slot as u32).with("/slot", slot).with("/blockTime", 5).0
}

fn one_block(kind: Kind) -> Feed {
    Feed::start(kind, move |_| {
        [kind.start_after(99), kind.block(&[result(100)], 99), kind.end_of(100)].concat()
    })
}

fn client(kind: Kind, url: &str, timeout: Duration) -> Box<dyn Source> {
    match kind {
        Helius => Box::new(HeliusFeed::new(url).unwrap().with_timeout(timeout)),
        Yellowstone => {
            Box::new(YellowstoneFeed::new(url).unwrap().with_token(API_KEY).unwrap().with_timeout(timeout))
        }
    }
}

fn rpc(url: &str) -> RpcClient {
    RpcClient::new(url, Commitment::Finalized).unwrap().with_timeout(TIMEOUT)
}

fn acquiring(db: &TestDatabase, args: &[&str]) -> Command {
    let mut command = command(&db.url, args);
    command.env("KB_SOL_YELLOWSTONE_TOKEN", API_KEY);
    command
}

#[test]
fn each_client_speaks_tls_to_a_server_that_it_can_trust_and_to_no_other() {
    let (authority, stranger) = (Authority::create(), Authority::create());
    let certificates = [
        (authority.issue("127.0.0.1"), None),
        (stranger.issue("127.0.0.1"), Some("SSL_CERT_FILE")),
        (authority.issue("127.0.0.2"), Some("not valid for name")),
    ];
    for (url, args) in [
        (Node::serving(vec![result(100)]).url, ["backfill", "--slots", "100..100", "--rpc"]),
        (one_block(Helius).url, ["stream", "--until", "100", "--helius"]),
        (one_block(Yellowstone).url, ["stream", "--until", "100", "--yellowstone"]),
    ] {
        for (certificate, complaint) in &certificates {
            let (db, relay) = (TestDatabase::sqlite(), Relay::tls(&url, certificate));
            let mut command = acquiring(&db, &args);
            command.arg(&relay.url).env("SSL_CERT_FILE", authority.root()).env_remove("SSL_CERT_DIR");
            let ran = feed(command, "");
            let Some(complaint) = complaint else {
                ran.exits(0);
                assert_eq!(db.count(RAW), 1);
                continue;
            };
            assert!(!ran.exits(2).says("certificate").says(complaint).err.contains(API_KEY));
            // It is not tried again.
            assert_eq!(db.column("SELECT error_code FROM kb_sol_obs_transaction_observations"), ["tls"]);
        }
    }
}

#[test]
fn a_handshake_or_a_reply_that_trickles_in_times_out() {
    let certificate = Authority::create();
    let certificate = certificate.issue("127.0.0.1");
    // The second slows TLS's own handshake down.
    let trickling = |url: &str| {
        let relays = [Relay::plain(url), Relay::plain(&Relay::tls(url, &certificate).url)];
        relays.map(|relay| (relay.set_pace(Pace::Trickle), relay.url).1)
    };
    std::thread::scope(|scope| {
        for url in trickling(&Node::serving(vec![result(100)]).url) {
            scope.spawn(move || assert_eq!(rpc(&url).tip().unwrap_err().code, "timeout"));
        }
        for kind in [Helius, Yellowstone] {
            for url in trickling(&one_block(kind).url) {
                scope.spawn(move || {
                    let ended = client(kind, &url, TIMEOUT).read(&ReadRequest::default(), &mut |_| false);
                    assert_eq!(ended.unwrap_err().code, "timeout", "{kind:?}");
                });
            }
        }
    });
}

#[test]
fn a_body_that_trickles_in_after_its_headers_times_out() {
    let url = answering(|_, client| {
        client.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n").unwrap();
        while client.write_all(b" ").is_ok() {
            std::thread::sleep(Duration::from_millis(200));
        }
    });
    assert_eq!(rpc(&url).tip().unwrap_err().code, "timeout");
}

/// Reads a feed whose connection changes to `pace` once it has subscribed, and only then sends a transaction.
fn failure_at(pace: Pace, kind: Kind, timeout: Duration) -> Box<SourceError> {
    let (go, waiting) = mpsc::channel();
    let waiting = std::sync::Mutex::new(waiting);
    let server = Feed::start(kind, move |_| {
        // The gRPC server sends its headers only once this has returned.
        let start = match kind {
            Helius => waiting.lock().unwrap().recv().map(|()| Instant::now()).unwrap(),
            Yellowstone => Instant::now() + Duration::from_secs(1),
        };
        vec![Step::Until(start), kind.transaction(&result(100))]
    });
    let relay = Relay::plain(&server.url);
    let ended = client(kind, &relay.url, timeout).read(&ReadRequest::default(), &mut |update| {
        if kind == Helius {
            // The answer to `slotSubscribe` is not what is to be slow.
            kb_sol_testkit::wait_until(|| !server.subscriptions().is_empty());
            std::thread::sleep(Duration::from_millis(100));
        }
        relay.set_pace(pace);
        go.send(()).unwrap();
        matches!(update, Update::Subscribed)
    });
    ended.unwrap_err()
}

#[test]
fn a_message_that_trickles_in_times_out() {
    for kind in [Helius, Yellowstone] {
        assert_eq!(failure_at(Pace::Trickle, kind, TIMEOUT).code, "timeout");
    }
}

#[test]
fn a_dead_yellowstone_connection_is_noticed_without_the_timeout() {
    let failure = failure_at(Pace::Stopped, Yellowstone, Duration::from_secs(30));
    assert_eq!((failure.kind, &*failure.code), (SourceErrorKind::Transient, "connection"), "{failure}");
}

#[test]
fn status_and_code_413_are_rate_limits() {
    let node = Node::serving(vec![result(100)]);
    for (fault, wait) in
        [(Fault::Status(413, None), None), (Fault::Status(413, Some(9)), Some(9)), (Fault::Error(413), None)]
    {
        node.misbehave(move |_| Some(fault.clone()));
        let failure = rpc(&node.url).tip().unwrap_err();
        assert_eq!(failure.kind, SourceErrorKind::RateLimited(wait.map(Duration::from_secs)), "{failure}");
    }
}

/// The URL of a server that gives `answer` the head of each request.
fn answering(answer: fn(&str, &mut dyn Write)) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            answer(&lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("; "), &mut client);
            client.read_to_end(&mut Vec::new()).ok();
        }
    });
    url
}

#[test]
fn a_basic_header_that_the_server_echoes_is_in_no_message_and_no_table() {
    let url = answering(|head, client| {
        let header = head.split("; ").find(|line| line.starts_with("authorization")).unwrap();
        let body = json!({"id": 1, "error": {"code": -32602, "message": header}}).to_string();
        write!(
            client,
            "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
    });
    let (db, url) = (TestDatabase::sqlite(), url.replace("//", "//me:hunter2@"));
    let ran = run(&db, &["backfill", "--slots", "1..1", "--rpc", &url]).exits(2).says("Basic ***");
    let table = db.dump(&["kb_sol_obs_transaction_observations"], &[]).concat();
    assert!(table.contains("rpc_32602") && ![ran.err, table].concat().contains("bWU6aHVudGVyMg"));
}

#[test]
fn a_refused_message_is_kept_only_if_it_is_a_transaction() {
    let broken = Tx::new(1).with("/meta/fee", API_KEY).0;
    let foreign =
        [json!(vec![7; 64]), json!({"method": "notice", "params": {"token": "of another service"}})];
    let steps: Vec<_> = foreign.iter().map(|message| Step::Send(message.to_string().into())).collect();
    let steps = [steps, vec![Helius.transaction(&broken), Step::Drop]].concat();
    let (server, mut kept) = (Feed::start(Helius, move |_| steps.clone()), Vec::new());
    let ended = client(Helius, &server.url, TIMEOUT).read(&ReadRequest::default(), &mut |update| {
        if let Update::Input(input) = update {
            kept.push(
                input.unwrap_err().payload.map(|bytes| serde_json::from_slice::<Value>(&bytes).unwrap()),
            );
        }
        true
    });
    assert_eq!(ended.unwrap_err().kind, SourceErrorKind::Transient);
    let expected = kb_sol_testkit::helius_notification(&Tx(broken).with("/meta/fee", "***").0);
    assert_eq!(kept, [None, None, Some(expected)]);
}

#[test]
fn a_block_time_in_milliseconds_is_read_as_seconds() {
    let node = Node::serving(vec![result(100)]);
    node.misbehave(|_| Some(Fault::Result(json!(1_753_747_643_000_u64))));
    assert_eq!(rpc(&node.url).block_time(100), Ok(1_753_747_643));
}

#[test]
fn a_slot_far_above_the_tip_leaves_the_slots_below_it_to_a_backfill() {
    let server = Feed::start(Helius, |_| {
        let far = vec![Step::tip(900_000, 899_999, 899_968), Helius.transaction(&result(900_000))];
        [Helius.empty_blocks(99..=100), far, vec![Step::Fail(-32403)]].concat()
    });
    let (db, node) = (TestDatabase::sqlite(), Node::serving((100..=110).map(result).collect()));
    run(&db, &["stream", "--helius", &server.url]).exits(2);
    run(&db, &["backfill", "--slots", "100..110", "--rate", "500", "--rpc", &node.url]).exits(0);
    assert_eq!(db.count(&format!("{RAW} WHERE slot <= 110")), 11);
}

#[test]
fn a_slot_that_was_overtaken_before_a_break_is_fetched_from_the_node() {
    let server = Feed::start(Helius, |asked| match asked.number {
        0 => {
            let sent = [100, 101, 103, 102, 104, 106].map(|slot| Helius.transaction(&result(slot)));
            [Helius.start_after(99), sent.into(), vec![Step::Drop]].concat()
        }
        _ => Helius.empty_blocks(108..=110),
    });
    let (db, node) = (TestDatabase::sqlite(), Node::serving((100..=110).map(result).collect()));
    run(&db, &["stream", "--helius", &server.url, "--until", "106", "--rate", "500", "--rpc", &node.url])
        .exits(0);
    assert_eq!(db.count(&format!("{RAW} WHERE slot <= 106")), 7);
}
