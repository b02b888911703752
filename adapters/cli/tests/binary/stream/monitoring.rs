//! The logs and metrics of `stream` and `follow`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;

use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::feed::Kind::Yellowstone;
use kb_sol_testkit::feed::{Feed, Step};
use kb_sol_testkit::node::{API_KEY, Fault, Node};
use kb_sol_testkit::sample;

use super::{TO_THE_END, blocks, start, stream, streaming, whole_sample};
use crate::{command, press_ctrl_c, wait_until};

fn get(address: &str, path: &str) -> String {
    let (mut server, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
    write!(server, "GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").unwrap();
    server.read_to_string(&mut reply).unwrap();
    reply
}

/// Runs `command` until its metrics have all these lines.
fn assert_comes_to_show(mut command: Command, expected: &[&str]) {
    let mut child = command.args(["--metrics", "127.0.0.1:0"]).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = log.next().unwrap();
    let address =
        first.split_once(" INFO serving metrics at http://").unwrap().1.strip_suffix("/metrics").unwrap();
    let log = std::thread::spawn(|| log.collect::<String>());

    wait_until(|| {
        let metrics = get(address, "/metrics");
        assert!(
            metrics.starts_with("HTTP/1.1 200") && metrics.ends_with("# EOF\n") && !metrics.contains(API_KEY)
        );
        expected.iter().all(|expected| metrics.lines().any(|line| line == *expected))
    });
    assert!(get(address, "/").starts_with("HTTP/1.1 404"));
    press_ctrl_c(&child);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    let log = log.join().unwrap();
    assert!(log.contains(" WARN ") && !log.contains(API_KEY), "{log}");
}

#[test]
fn a_stream_shows_its_rates_lag_backlog_failures_and_reconnections() {
    let feed = Feed::start(Yellowstone, |asked| match asked.number {
        0 => [start(Yellowstone), blocks(Yellowstone, 1001..=1002), vec![Step::Fail(14)]].concat(),
        _ => [blocks(Yellowstone, 1000..=1010), Yellowstone.end_of(1010)].concat(),
    });
    let (db, provider) =
        (TestDatabase::sqlite(), feed.url.replace("http://", "provider=\"yellowstone ") + "\"");
    assert_comes_to_show(
        streaming(&db, &[&feed], Some(&Node::serving(sample())), &[]),
        &[
            &format!("kb_sol_inputs_total{{{provider},status=\"new\"}} 26"),
            &format!("kb_sol_inputs_total{{{provider},status=\"duplicate\"}} 5"),
            &format!("kb_sol_source_failures_total{{{provider},code=\"grpc_14\"}} 1"),
            &format!("kb_sol_reconnections_total{{{provider}}} 1"),
            "kb_sol_extracted_total 26",
            "kb_sol_backlog 0",
            "kb_sol_covered_slot 1010",
            "kb_sol_lag_slots 8",
        ],
    );
}

#[test]
fn follow_shows_them_too() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
    node.misbehave(|request| (request.params[0] == 1016).then_some(Fault::Error(-32001)));
    let args = ["follow", "--from", "1001", "--rate", "500", "--interval", "1h", "--rpc", &node.url];
    let host = node.url.split('/').nth(2).unwrap();
    assert_comes_to_show(
        command(&db.url, &args),
        &[
            &format!("kb_sol_source_failures_total{{provider=\"{host}\",code=\"rpc_32001\"}} 1"),
            "kb_sol_extracted_total 34",
            "kb_sol_backlog 0",
            "kb_sol_lag_slots 1",
        ],
    );
}

#[test]
fn the_lag_of_a_follow_that_is_behind_is_against_the_tip_as_it_is_now() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
    // The first poll never ends, and meanwhile the chain moves on.
    node.misbehave(|request| match &*request.method {
        "getBlock" if request.params[0] == 1002 => Some(Fault::Error(-32001)),
        "getBlock" if request.params[0] == 1004 => Some(Fault::Silence),
        "getSlot" if request.number > 3 => Some(Fault::Result(2003.into())),
        _ => None,
    });
    let args = ["follow", "--from", "1001", "--rpc", &node.url];
    assert_comes_to_show(command(&db.url, &args), &["kb_sol_tip_slot 2003", "kb_sol_lag_slots 1000"]);
}

#[test]
fn the_log_level_chooses_the_lines() {
    let feed = Feed::start(Yellowstone, |_| whole_sample(Yellowstone));
    let log = |level| {
        stream(&TestDatabase::sqlite(), &[&feed], None, &[&TO_THE_END[..], &["--log", level]].concat())
            .exits(0)
            .err
    };
    assert_eq!(log("warn"), "");
    assert!(log("info").contains("subscribed") && !log("info").contains("DEBUG"));
    assert!(log("debug").contains("DEBUG committed to core"));
}

#[test]
fn an_address_that_is_taken_stops_the_run() {
    let feed = Feed::start(Yellowstone, |_| Vec::new());
    let taken = ["--metrics", feed.url.strip_prefix("http://").unwrap()];
    stream(&TestDatabase::sqlite(), &[&feed], None, &taken).exits(2).says("--metrics 127.0.0.1:");
}
