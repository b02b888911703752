//! `lake write` and `lake status`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use kb_sol_testkit::archive::{Archive, compressed};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::node::{Fault, Node};
use kb_sol_testkit::{corpus, wait_until};
use serde_json::{Value, json};

use crate::{Ran, command, feed, finish, run, text};

/// No lake command that is given files or a node may touch it.
const NO_DATABASE: &str = "/no/such/folder/kb-sol.db";

fn write(lake: &Path, args: &[&str]) -> Ran {
    feed(command(NO_DATABASE, &[&["--json", "lake", "write", "--to", text(lake)], args].concat()), "")
}

/// The covered slots, the partial ones and the gaps.
fn coverage(lake: &Path) -> [Vec<(u64, u64)>; 3] {
    let status = feed(command(NO_DATABASE, &["--json", "lake", "status", text(lake)]), "").exits(0).json();
    let ends = |range: &Value| (range["first_slot"].as_u64().unwrap(), range["last_slot"].as_u64().unwrap());
    ["covered", "partial", "gaps"]
        .map(|name| status["coverage"][0][name].as_array().unwrap().iter().map(ends).collect())
}

/// The files under `folder`. It may be changing.
fn files(folder: &Path) -> BTreeSet<PathBuf> {
    let entries =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    entries.map(|entry| entry.path().strip_prefix(folder).unwrap().into()).collect()
}

/// Two in each of the slots 100, 101, 104 and 107.
fn results() -> Vec<Value> {
    let result = |n: u32| {
        Tx::full(n).with("/slot", [100, 101, 104, 107][n as usize / 2]).with("/blockTime", 1_700_000_000)
    };
    (0..8).map(|n| result(n).0).collect()
}

#[test]
fn an_archive_covers_its_slots_and_a_cut_one_is_completed_by_the_whole() {
    let (folder, mut archive, results) = (tempfile::tempdir().unwrap(), Archive::default(), results());
    let [lake, cut] = ["lake", "cut.car"].map(|name| folder.path().join(name));
    archive.block(100, 99, 1, &results[..2]).block(104, 101, 2, &results[4..6]).block(
        107,
        104,
        3,
        &results[6..],
    );
    let file = archive.file();
    std::fs::write(&cut, &file[..file.len() - 5]).unwrap();
    assert_eq!(write(&lake, &[text(&cut)]).exits(1).says("slot 107 lacks its block's node").json()["new"], 6);
    assert_eq!(
        coverage(&lake),
        [vec![(100, 100), (102, 104)], vec![(107, 107)], vec![(101, 101), (105, 106)]]
    );

    let mut child = command(NO_DATABASE, &["lake", "write", "--to", text(&lake), "-"]).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&compressed(&file)).unwrap();
    assert!(finish(child).exits(0).out.starts_with("Input: 4 duplicate, 2 updated.\n"));
    let status = feed(command(NO_DATABASE, &["lake", "status", text(&lake)]), "").exits(0).out;
    assert!(status.starts_with("6 transactions in "), "{status}");
    assert!(
        status.ends_with("Covered: 7 slots (100, 102..107).\nPartial: none.\nGaps: 1 slot (101).\n"),
        "{status}"
    );
}

#[test]
fn a_block_reply_covers_its_slot_unless_some_of_it_is_refused() {
    let (lake, results) = (tempfile::tempdir().unwrap(), results());
    let blocks = [
        json!({"slot": 100, "parentSlot": 98, "transactions": results[..2]}),
        json!({"slot": 101, "parentSlot": 100, "transactions": [results[2], {"transaction": 1}]}),
    ];
    let input = blocks.map(|block| block.to_string()).join("\n");
    feed(command(NO_DATABASE, &["lake", "write", "--to", text(lake.path()), "-"]), &input).exits(1);
    assert_eq!(coverage(lake.path()), [vec![(99, 100)], vec![(101, 101)], vec![]]);
}

#[test]
fn a_killed_run_goes_on_to_the_same_files() {
    let folder = tempfile::tempdir().unwrap();
    let [lake, whole, input] = ["lake", "whole", "input.jsonl"].map(|name| folder.path().join(name));
    let lines: Vec<_> = (0..60).map(|n| Tx::full(n).with("/slot", 980 + n).json() + "\n").collect();
    std::fs::write(&input, lines.concat()).unwrap();
    write(&whole, &["--part-size", "8", text(&input)]).exits(0);

    let mut child = command(NO_DATABASE, &["lake", "write", "--to", text(&lake), "--part-size", "8", "-"])
        .spawn()
        .unwrap();
    child.stdin.as_mut().unwrap().write_all(lines[..50].concat().as_bytes()).unwrap();
    wait_until(|| !files(&lake.join("core_logs/slot_range=1000")).is_empty());
    child.kill().unwrap();
    child.wait().unwrap();
    let summary = write(&lake, &["--part-size", "8", text(&input)]).exits(0).json();
    assert!((20..=48).contains(&summary["duplicate"].as_u64().unwrap()), "{summary}");
    assert_eq!(files(&lake), files(&whole));
}

#[test]
fn a_node_is_asked_only_for_what_the_lake_lacks() {
    let (lake, node) = (tempfile::tempdir().unwrap(), Node::serving(results()));
    let args = ["--slots", "100..106", "--rpc", &node.url, "--retries", "0"];
    node.misbehave(|request| {
        (request.method == "getBlock" && request.params[0] == 101).then_some(Fault::Error(-32009))
    });
    let summary = write(lake.path(), &args).exits(1).json();
    assert_eq!(
        (&summary["new"], &summary["gaps"]),
        (&json!(4), &json!([{"first_slot": 101, "last_slot": 101}]))
    );

    node.misbehave(|_| None);
    node.take_asked("getBlock");
    assert_eq!(write(lake.path(), &args).exits(0).json()["new"], 2);
    assert_eq!(node.take_asked("getBlock"), [101]);
    assert_eq!(coverage(lake.path()), [vec![(100, 106)], vec![], vec![]]);

    node.state().chain.first_block = 100;
    node.state().chain.tip = 107;
    let beyond = write(lake.path(), &["--slots", "5..900", "--rpc", &node.url])
        .exits(1)
        .says("has the slots 100..107");
    assert_eq!(
        beyond.json()["gaps"],
        json!([{"first_slot": 5, "last_slot": 99}, {"first_slot": 108, "last_slot": 900}])
    );
    assert_eq!(node.take_asked("getBlock"), [107]);
}

#[test]
fn a_store_gives_the_files_of_its_source_and_the_coverage_of_what_it_still_has() {
    let (folder, node, db) = (tempfile::tempdir().unwrap(), Node::serving(results()), TestDatabase::sqlite());
    let [direct, copied, pruned] = ["direct", "copied", "pruned"].map(|name| folder.path().join(name));
    run(&db, &["backfill", "--slots", "100..107", "--rpc", &node.url]).exits(0);
    write(&direct, &["--slots", "100..104", "--no-votes", "--rpc", &node.url]).exits(0);
    let copy =
        |to: &Path| run(&db, &["lake", "write", "--to", text(to), "--slots", "100..104", "--no-votes"]);
    copy(&copied).exits(0);
    assert_eq!((files(&copied), coverage(&copied)), (files(&direct), [vec![(100, 104)], vec![], vec![]]));

    run(&db, &["prune", "--slots", "101", "--delete"]).exits(0);
    run(&db, &["prune", "--slots", "104", "--purge"]).exits(0);
    copy(&pruned).exits(1).says("its document was purged");
    assert_eq!(coverage(&pruned), [vec![(100, 100), (102, 103)], vec![], vec![(101, 101)]]);
}

#[test]
fn a_mistake_creates_no_lake() {
    let folder = tempfile::tempdir().unwrap();
    let lake = folder.path().join("lake");
    write(&lake, &["no-such-file.car"]).exits(2).says("cannot read no-such-file.car");
    write(&lake, &["--slots", "1..2"]).exits(2);
    write(&lake, &[]).exits(2);
    feed(command(NO_DATABASE, &["lake", "status", text(&lake)]), "").exits(2).says("is not a lake");
    assert!(!lake.exists());
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn the_whole_blocks_take_at_most_3000_bytes_for_each_transaction_that_is_no_vote() {
    let lake = tempfile::tempdir().unwrap();
    let [first, second] =
        [254_170_887, 361_774_429].map(|slot| corpus(&format!("rpc/blocks/base64/{slot}.json.gz")));
    let count = write(lake.path(), &["--no-votes", text(&first), text(&second)]).exits(0).json()["new"]
        .as_u64()
        .unwrap();
    let bytes: u64 =
        files(lake.path()).iter().map(|file| lake.path().join(file).metadata().unwrap().len()).sum();
    assert!(count > 500 && bytes <= 3000 * count, "{bytes} bytes for {count}");
}
