//! Streams at `processed` through seeded forks, breaks, kills and repeats, against a backfill of the finalized chain.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use kb_sol_testkit::feed::forks::{FIRST_SLOT, History, LAST_SLOT};

use super::*;

kb_sol_testkit::on_both_backends!(
    statuses_alone_settle_forks_and_other_versions_of_a_slot,
    a_replay_brings_the_statuses_that_a_break_or_a_kill_lost,
    a_node_settles_what_yellowstone_did_not_send,
    a_node_settles_helius,
);

/// The gRPC code for a replay that reaches too far back.
const OUT_OF_RANGE: i64 = 11;

#[derive(Clone, Copy)]
struct Setup {
    kind: Kind,
    has_reruns: bool,
    has_breaks: bool,
    has_node: bool,
}

fn statuses_alone_settle_forks_and_other_versions_of_a_slot(db: &TestDatabase) {
    simulate(db, Setup { kind: Yellowstone, has_reruns: true, has_breaks: false, has_node: false });
}

fn a_replay_brings_the_statuses_that_a_break_or_a_kill_lost(db: &TestDatabase) {
    simulate(db, Setup { kind: Yellowstone, has_reruns: false, has_breaks: true, has_node: false });
}

fn a_node_settles_what_yellowstone_did_not_send(db: &TestDatabase) {
    simulate(db, Setup { kind: Yellowstone, has_reruns: true, has_breaks: true, has_node: true });
}

fn a_node_settles_helius(db: &TestDatabase) {
    simulate(db, Setup { kind: Helius, has_reruns: true, has_breaks: true, has_node: true });
}

/// Each backend takes a seed of its own. `KB_SOL_SEEDS` asks for so many.
fn simulate(like: &TestDatabase, setup: Setup) {
    let count = std::env::var("KB_SOL_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in (0..count).map(|round| 2 * round + u64::from(like.is_postgres())) {
        println!("seed {seed}");
        let (history, db) = (Arc::new(History::generate(seed, setup.has_reruns)), like.another());
        let node = Node::serving(history.finalized());
        run(&db, &["migrate"]).exits(0);
        let has_ended = AtomicBool::new(false);
        let heard = std::thread::scope(|scope| {
            let reader = scope.spawn(|| read_feed(&db, &has_ended));
            let stream =
                scope.spawn(|| stream_through(&db, &history, setup, setup.has_node.then_some(&node))).join();
            has_ended.store(true, Ordering::SeqCst);
            stream.and(reader.join()).unwrap()
        });

        let (backfilled, slots) = (like.another(), format!("{FIRST_SLOT}..{LAST_SLOT}"));
        run(&backfilled, &["backfill", "--slots", &slots, "--rate", "500", "--rpc", &node.url]).exits(0);
        let [rows, expected] = [&db, &backfilled].map(derived_rows);
        let only_in = |a: &[String], b: &[String]| a.iter().find(|row| !b.contains(row)).cloned();
        assert_eq!(
            (only_in(&rows, &expected), only_in(&expected, &rows), rows.len()),
            (None, None, expected.len())
        );
        assert_eq!(heard, crate::tail::listed(&backfilled, &[]));
        assert_eq!(db.count("kb_sol_mat_trade_events"), history.finalized().len());
        assert!(db.count("kb_sol_agg_pair_candles") > 4 && db.count("kb_sol_ops_fork_landings") > 4);
    }
}

/// The second connection ends with a kill of the process, and the others break.
fn stream_through(db: &TestDatabase, history: &Arc<History>, setup: Setup, node: Option<&Node>) {
    let Setup { kind, has_breaks, has_node, .. } = setup;
    let (history, connections, steps_sent) =
        (history.clone(), Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let (connected, planned) = (connections.clone(), steps_sent.clone());
    let feed = Feed::start(kind, move |asked| {
        assert_eq!(asked.commitment, "processed");
        let number = connected.load(Ordering::SeqCst);
        // Only a node makes up for a replay that is refused, or for the start of the block that is under way.
        if has_node && number == 3 && asked.from_slot.is_some() {
            return vec![Step::Fail(OUT_OF_RANGE)];
        }
        let breaks = if has_breaks { &history.breaks[..] } else { &[] };
        let resumed = |place: usize| if has_node { place + 7 } else { history.next_bank(place + 7) };
        let start = number.checked_sub(1).map_or(0, |last| resumed(breaks[last]));
        let mut steps = history.connection(kind, asked.from_slot, start, breaks.get(number).copied());
        steps.retain(|step| number != 1 || matches!(step, Step::Send(_)));
        planned
            .fetch_add(steps.iter().filter(|step| matches!(step, Step::Send(_))).count(), Ordering::SeqCst);
        connected.fetch_add(1, Ordering::SeqCst);
        steps
    });

    let (first, last) = (FIRST_SLOT.to_string(), LAST_SLOT.to_string());
    let args = ["--commitment", "processed", "--until", &last, "--json", "--from", &first];
    if has_breaks {
        let mut child = streaming(db, &[&feed], node, &args).spawn().unwrap();
        wait_until(|| {
            connections.load(Ordering::SeqCst) == 2 && feed.sent() == steps_sent.load(Ordering::SeqCst)
        });
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    let ran = stream(db, &[&feed], node, if has_breaks { &args[..5] } else { &args });
    // Without a node, the block that may have been under way at a reconnection stays a gap.
    let gaps = ran.json()["gaps"].as_array().unwrap().clone();
    assert!(gaps.iter().all(|gap| has_breaks && !has_node && gap["reason"] == "disconnected"), "{gaps:?}");
    ran.exits(i32::from(!gaps.is_empty()));
}

/// The state of a bot that polls the feed beside the stream, and once more after it.
fn read_feed(db: &TestDatabase, has_ended: &AtomicBool) -> BTreeMap<String, Vec<Value>> {
    let (mut state, mut cursor, mut is_last) = (BTreeMap::new(), None::<String>, false);
    while !is_last {
        is_last = has_ended.load(Ordering::SeqCst);
        let after = cursor.iter().flat_map(|cursor| ["--after", cursor]);
        let lines = run(db, &Vec::from_iter(["tail", "--json"].into_iter().chain(after))).exits(0).out;
        for line in lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            cursor = line["cursor"].as_str().map(String::from);
            state.insert(line["signature"].as_str().unwrap().to_owned(), line);
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert!(state.values().all(|line| line["provisional"] == false));
    let rows =
        state.into_iter().map(|(signature, line)| (signature, line["rows"].as_array().unwrap().clone()));
    rows.filter(|(_, rows)| !rows.is_empty()).collect()
}

/// Every table but those that record how the rows came.
fn derived_rows(db: &TestDatabase) -> Vec<String> {
    let mut tables = db.column(match db.is_postgres() {
        true => "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()",
        false => "SELECT name FROM sqlite_master WHERE type = 'table'",
    });
    let records = ["kb_sol_ops_", "kb_sol_obs_transaction_observations"];
    tables.retain(|table| {
        table.starts_with("kb_sol_") && !records.iter().any(|record| table.starts_with(record))
    });
    // These name a transaction by its id, so their views stand in.
    tables.iter_mut().for_each(|table| *table = table.replace("_rows", "s"));
    db.dump(
        &Vec::from_iter(tables.iter().map(String::as_str)),
        &["id", "raw_transaction_id", "created_at", "updated_at"],
    )
}
