//! Feeds that misbehave, and a database that does not keep up.

use std::time::Duration;

use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::feed::Kind::{self, Helius, Yellowstone};
use kb_sol_testkit::feed::{Feed, Step};
use kb_sol_testkit::node::{API_KEY, Fault, Node};
use kb_sol_testkit::sample;

use super::{TO_THE_END, assert_equals_files, blocks, start, stream, streaming, whole_sample};
use crate::{feed, finish, press_ctrl_c, run, wait_until};

kb_sol_testkit::on_both_backends!(
    through_every_fault_helius_stores_what_the_files_do,
    through_every_fault_yellowstone_stores_what_the_files_do,
);

/// It is no JSON and no protobuf.
const UNREADABLE: &[u8] = b"{\xff s3cr3t-k3y";

/// Gives the slot that each connection asked to replay from.
fn assert_survives_faults(db: &TestDatabase, kind: Kind) -> Vec<Option<u64>> {
    let feed = Feed::start(kind, move |asked| {
        let until = |last| blocks(kind, asked.from_slot.unwrap_or(last - 1)..=last);
        match asked.number {
            // It breaks off within slot 1003.
            0 => [
                start(kind),
                blocks(kind, 1001..=1002),
                blocks(kind, 1003..=1003)[..1].into(),
                vec![Step::Drop],
            ]
            .concat(),
            // It repeats itself, and then stalls.
            1 => [until(1007), until(1007)].concat(),
            2 => vec![Step::Fail(14)],
            // A transaction of slot 1014 is garbled.
            _ => {
                let mut garbled = blocks(kind, 1014..=1016);
                garbled[0] = Step::Send(UNREADABLE.into());
                [until(1013), garbled, kind.end_of(1016)].concat()
            }
        }
    });
    let node = Node::serving(sample());
    let ran = stream(
        db,
        &[&feed],
        Some(&node),
        &["--until", "1016", "--timeout", "2s", "--json", "--log", "debug"],
    );
    let ran = ran.exits(1).says("nothing came for 2s").says("no luck with ***").says("may have missed slots");
    assert_eq!((&ran.json()["rejected"], &ran.json()["gaps"]), (&1.into(), &serde_json::json!([])));

    assert_equals_files(db, &[]);
    assert_eq!(db.column("SELECT payload FROM kb_sol_ops_quarantine"), ["null"]);
    assert!(db.count("kb_sol_obs_transaction_observations WHERE status = 'duplicate'") >= 6);
    assert!(db.count("kb_sol_obs_transaction_observations WHERE status = 'failed'") >= 3);
    let tables = db
        .dump(&["kb_sol_obs_transaction_observations", "kb_sol_ops_quarantine", "kb_sol_ops_settings"], &[]);
    assert!(![ran.out, ran.err, tables.concat()].concat().contains(API_KEY));
    feed.subscriptions().iter().map(|asked| asked.from_slot).collect()
}

fn through_every_fault_helius_stores_what_the_files_do(db: &TestDatabase) {
    assert_survives_faults(db, Helius);
}

fn through_every_fault_yellowstone_stores_what_the_files_do(db: &TestDatabase) {
    assert_eq!(assert_survives_faults(db, Yellowstone), [None, Some(1000), Some(1000), Some(1000)]);
}

#[test]
fn a_refused_key_stops_the_run_and_is_not_shown() {
    for (kind, advice) in [(Helius, "check the API key"), (Yellowstone, "the token was refused")] {
        let mut refusing = Feed::start(kind, move |_| whole_sample(kind));
        refusing.url = refusing.url.replace(API_KEY, "wr0ng-k3y");
        let db = TestDatabase::sqlite();
        let mut command = streaming(&db, &[&refusing], Some(&Node::serving(sample())), &["--log", "trace"]);
        command.env("KB_SOL_YELLOWSTONE_TOKEN", "wr0ng-k3y");
        assert!(!feed(command, "").exits(2).says(advice).err.contains("wr0ng-k3y"));
        assert_eq!(db.count("kb_sol_obs_transaction_observations WHERE status = 'failed'"), 1);
    }
}

#[test]
fn a_refusal_during_a_run_stops_both_feeds_and_keeps_what_came() {
    for (kind, other, code) in [(Helius, Yellowstone, -32403), (Yellowstone, Helius, 7)] {
        let refusing = Feed::start(kind, move |_| [whole_sample(kind), vec![Step::Fail(code)]].concat());
        let db = TestDatabase::sqlite();
        stream(&db, &[&refusing, &Feed::start(other, |_| Vec::new())], None, &[]).exits(2).says("the plan");
        assert_eq!(db.count("kb_sol_core_transactions"), 36);
    }
}

#[test]
fn a_feed_that_never_answers_stops_the_run_after_the_retries() {
    for kind in [Helius, Yellowstone] {
        // Each server hangs up on the other's protocol.
        let mut wrong = Feed::start(if kind == Helius { Yellowstone } else { Helius }, |_| Vec::new());
        wrong.kind = kind;
        wrong.url = if kind == Helius {
            wrong.url.replace("http:", "ws:")
        } else {
            wrong.url.replace("ws:", "http:")
        };
        let db = TestDatabase::sqlite();
        stream(&db, &[&wrong], None, &["--retries", "2", "--timeout", "2s"]).exits(2);
        assert_eq!(db.count("kb_sol_obs_transaction_observations WHERE status = 'failed'"), 3);
    }
}

#[test]
fn a_message_over_the_limit_becomes_a_gap() {
    for kind in [Helius, Yellowstone] {
        let feed = Feed::start(kind, move |asked| match asked.from_slot.is_some() || asked.number == 0 {
            true => [start(kind), blocks(kind, 1001..=1001), vec![Step::Send(vec![b' '; 9 << 20])]].concat(),
            false => [blocks(kind, 1004..=1016), kind.end_of(1016)].concat(),
        });
        stream(&TestDatabase::sqlite(), &[&feed], None, &TO_THE_END)
            .exits(1)
            .says("..1004 reason=\"disconnected\"");
    }
}

#[test]
fn a_locked_database_holds_the_server_back_and_nothing_is_lost() {
    const COUNT: u32 = 800;
    let results: Vec<_> = (0..COUNT).map(|n| Tx::new(n).with("/slot", 1001).0).collect();
    for kind in [Helius, Yellowstone] {
        // Together they are several times what the queues and the sockets hold. The padding is not stored, which
        // saves time: it is white space in JSON, and an unknown field of 2^17 bytes in protobuf.
        let header: &[u8] = if kind == Helius { b"" } else { &[0xfa, 0x7f, 0x80, 0x80, 0x08] };
        let pad = |step| match step {
            Step::Send(bytes) => Step::Send([&bytes, header, &[b' '; 1 << 17]].concat()),
            step => step,
        };
        let block = kind.block(&results, 1000).into_iter().map(pad).collect();
        let (db, steps) = (TestDatabase::sqlite(), [start(kind), block, kind.end_of(1001)].concat());
        let (go, waiting) = std::sync::mpsc::channel();
        let waiting = std::sync::Mutex::new(waiting);
        let feed =
            Feed::start(kind, move |_| waiting.lock().unwrap().recv().map(|()| steps.clone()).unwrap());
        run(&db, &["migrate"]).exits(0);
        let child = streaming(&db, &[&feed], None, &["--until", "1001"]).spawn().unwrap();
        wait_until(|| !feed.subscriptions().is_empty());
        let lock = db.locked_sqlite();
        go.send(()).unwrap();
        wait_until(|| {
            let before = feed.sent();
            std::thread::sleep(Duration::from_millis(500));
            before > 50 && feed.sent() == before
        });
        assert!(feed.sent() < COUNT as usize * 2 / 3, "{} were read", feed.sent());
        drop(lock);
        finish(child).exits(0);
        assert_eq!(db.count("kb_sol_core_transactions"), COUNT as usize);
    }
}

#[test]
fn a_url_that_has_served_is_tried_again_when_a_proxy_does_not_know_it() {
    const UNIMPLEMENTED: i64 = 12;
    let feed = Feed::start(Yellowstone, |asked| match asked.number {
        0 => [start(Yellowstone), blocks(Yellowstone, 1001..=1003), vec![Step::Fail(UNIMPLEMENTED)]].concat(),
        _ => [blocks(Yellowstone, asked.from_slot.unwrap()..=1016), Yellowstone.end_of(1016)].concat(),
    });
    stream(&TestDatabase::sqlite(), &[&feed], None, &TO_THE_END).exits(0).says("connecting again");
}

#[test]
fn a_lost_database_connection_is_logged_and_made_again() {
    let (db, feed) = (TestDatabase::postgres(), Feed::start(Yellowstone, |_| whole_sample(Yellowstone)));
    run(&db, &["migrate"]).exits(0);
    let (lock, waiting) = db.holding(&format!("LOCK TABLE {RAW}"));
    let child = streaming(&db, &[&feed], None, &TO_THE_END).spawn().unwrap();
    wait_until(|| db.count(&waiting) > 0);
    db.execute(&format!("SELECT pg_terminate_backend(pid) FROM {waiting}"));
    drop(lock);
    finish(child).exits(0).says("lost the database; trying again");
    assert_equals_files(&db, &[]);
}

#[test]
fn ctrl_c_while_the_node_is_first_asked_is_no_error() {
    let (feed, node) = (Feed::start(Helius, |_| Vec::new()), Node::serving(sample()));
    node.misbehave(|_| Some(Fault::Status(503, None)));
    let db = TestDatabase::sqlite();
    let child = streaming(&db, &[&feed], Some(&node), &[]).spawn().unwrap();
    wait_until(|| !node.take_asked("getGenesisHash").is_empty());
    press_ctrl_c(&child);
    finish(child).exits(130);
}

#[test]
fn a_feed_that_limits_its_rate_does_not_blame_the_flag_for_the_node() {
    let feed = Feed::start(Helius, |asked| match asked.number {
        0 => vec![Step::Fail(429)],
        _ => whole_sample(Helius),
    });
    let ran = stream(&TestDatabase::sqlite(), &[&feed], None, &TO_THE_END).exits(0).says("error 429");
    assert!(!ran.err.contains("--rate"), "{}", ran.err);
}
