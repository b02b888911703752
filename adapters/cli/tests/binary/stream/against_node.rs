//! What a feed says is held against the node.

use std::time::Duration;

use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::feed::Kind::{self, Helius, Yellowstone};
use kb_sol_testkit::feed::{Feed, Step};
use kb_sol_testkit::node::{Fault, Node};
use kb_sol_testkit::sample;

use super::{TO_THE_END, assert_equals_files, blocks, start, stream, streaming, whole_sample};
use crate::acquisition::ask;
use crate::{finish, run, wait_until};

const SETTLED: &str = "kb_sol_ops_slot_coverage WHERE state <> 'missing'";

/// A block in `slot` whose transaction is not in the sample.
fn foreign(kind: Kind, slot: u64) -> Feed {
    let block = kind.block(&[Tx::new(9999).with("/slot", slot).0], slot - 1);
    Feed::start(kind, move |_| [kind.start_after(slot - 1), block.clone(), kind.end_of(slot)].concat())
}

#[test]
fn a_feed_of_another_cluster_is_refused_before_anything_of_it_is_stored() {
    // The node has a block in the first slot, has skipped the second, and is far from the last two.
    for (kind, slot, tip) in
        [(Helius, 1003, 1016), (Yellowstone, 1005, 1016), (Yellowstone, 5_000_000, 1016), (Helius, 500, 9000)]
    {
        let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
        node.state().chain.tip = tip;
        stream(&db, &[&foreign(kind, slot)], Some(&node), &[]).exits(2).says("is on another cluster");
        assert_eq!((db.count(RAW), db.count(SETTLED)), (0, 0), "slot {slot}");
    }
}

#[test]
fn a_node_that_trails_the_feed_is_waited_for() {
    let feeds = [
        (Feed::start(Yellowstone, |_| whole_sample(Yellowstone)), 0, 36),
        (foreign(Yellowstone, 1003), 2, 0),
    ];
    for (feed, status, stored) in feeds {
        let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
        node.state().chain.tip = 990;
        run(&db, &["migrate"]).exits(0);
        let child = streaming(&db, &[&feed], Some(&node), &TO_THE_END).spawn().unwrap();
        // That is more than one check's retries.
        wait_until(|| {
            node.state().requests.iter().filter(|request| request.method == "getTransaction").count() > 3
        });
        assert_eq!(db.count(RAW), 0);
        node.state().chain.tip = 1016;
        finish(child).exits(status);
        assert_eq!(db.count(RAW), stored);
    }
}

#[test]
fn a_null_that_the_block_contradicts_refuses_no_feed() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
    node.misbehave(|request| (request.method == "getTransaction").then_some(Fault::Result(().into())));
    stream(&db, &[&Feed::start(Helius, |_| whole_sample(Helius))], Some(&node), &TO_THE_END).exits(0);
    assert_equals_files(&db, &[]);
}

#[test]
fn a_node_of_another_cluster_than_the_store_stops_the_run_before_the_feed_is_read() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
    ask(&db, &node, &["backfill", "--slots", "1005..1005"]).exits(0);
    node.state().chain.genesis_hash = kb_sol_testkit::builder::key(201);
    let feed = Feed::start(Helius, |_| whole_sample(Helius));
    stream(&db, &[&feed], Some(&node), &TO_THE_END).exits(2).says("its genesis hash is");
    assert_eq!((db.count(RAW), feed.subscriptions().len()), (0, 0));
}

#[test]
fn slots_far_above_the_nodes_tip_cover_nothing_even_if_they_form_a_chain() {
    const FAR: u64 = 900_000;
    for kind in [Helius, Yellowstone] {
        // The false block claims the last true one as its parent, and so that all between them were skipped.
        let false_chain =
            [kind.block(&[Tx::new(9999).with("/slot", FAR).0], 1003), kind.end_of(FAR)].concat();
        let refusal = Step::Fail(if kind == Helius { -32403 } else { 7 });
        let steps = [start(kind), blocks(kind, 1001..=1003), false_chain, vec![refusal]].concat();
        let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
        stream(&db, &[&Feed::start(kind, move |_| steps.clone())], Some(&node), &[])
            .exits(2)
            .says("too far from the node's tip");
        assert_eq!(db.count("kb_sol_ops_slot_coverage WHERE last_slot > 1003"), 0);
        ask(&db, &node, &["backfill", "--slots", "1001..1016"]).exits(0);
        assert_eq!(db.count(&format!("{RAW} WHERE slot <= 1016")), 36);
    }
}

#[test]
fn the_feed_is_covered_again_after_a_false_slot() {
    let feed = Feed::start(Helius, |_| {
        let far = vec![Step::tip(900_000, 899_999, 899_968)];
        [start(Helius), blocks(Helius, 1001..=1003), far, blocks(Helius, 1004..=1016), Helius.end_of(1016)]
            .concat()
    });
    let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
    stream(&db, &[&feed], Some(&node), &TO_THE_END).exits(0);
    assert_eq!(
        (node.take_asked("getBlock").len(), db.count(&format!("{SETTLED} AND last_slot > 1016"))),
        (0, 0)
    );
    assert_equals_files(&db, &[]);
}

#[test]
fn no_failure_of_the_node_stops_a_stream() {
    let after_start =
        |request: &kb_sol_testkit::node::Request| (request.number > 0).then_some(Fault::Error(-32602));
    let rules: [fn(&_) -> _; 3] =
        [|_| Some(Fault::Status(401, None)), |_| Some(Fault::Status(503, None)), after_start];
    for rule in rules {
        // The second half comes only after the node has failed.
        let feed = Feed::start(Helius, |_| {
            let pause = vec![Step::Until(std::time::Instant::now() + Duration::from_millis(1500))];
            [
                start(Helius),
                blocks(Helius, 1001..=1003),
                pause,
                blocks(Helius, 1004..=1016),
                Helius.end_of(1016),
            ]
            .concat()
        });
        let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
        node.misbehave(rule);
        let ran = stream(&db, &[&feed], Some(&node), &["--until", "1016", "--retries", "0"]);
        ran.exits(1).says("trying again later").says("block times are missing from slot 1001 on");
        assert_eq!(db.count(RAW), 36);
    }
}
