use kb_sol_engine::CoreExtractionSelectionFilter as Filter;
use kb_sol_engine::{LedgerStatus, PruneAction, Replay, Stage};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{LEDGER, TestDatabase};

use crate::decoders::{decode, probe, pubkey};
use crate::{extract, open, prune, put, sig};

kb_sol_testkit::on_both_backends!(
    each_condition_works_alone_and_with_the_others,
    extraction_is_replayed_by_what_it_holds
);

/// Transaction `n` is in slot `n`, calls `outer` with the tag `n % 2 + 1`, and unless it is the third, `inner` too.
fn stored(db: &TestDatabase) -> kb_sol_diesel::Store<'static> {
    let tx = |n: u8| Tx::new(n.into()).with("/slot", n).call_with(5, &[n % 2 + 1, 9]);
    let store = open(db);
    put(&store, &[tx(1).inner(6, Some(2)), tx(2).inner(6, Some(2)), tx(3)]);
    extract(&store);
    decode(&store, &[probe("outer", "1", 5), probe("inner", "7", 6)]);
    store
}

/// The replay-requested rows, as `slot processor`.
fn requested(db: &TestDatabase) -> Vec<String> {
    db.column(&format!(
        "SELECT slot || ' ' || processor_name FROM {LEDGER} WHERE status = 'replay_requested' ORDER BY 1"
    ))
}

fn each_condition_works_alone_and_with_the_others(db: &TestDatabase) {
    type Case = (fn(&mut Replay), &'static [&'static str]);
    let cases: [Case; 10] = [
        (|_| {}, &["1 inner", "1 outer", "2 inner", "2 outer", "3 outer"]),
        (|replay| replay.module = Some("inner".into()), &["1 inner", "2 inner"]),
        (|replay| replay.version = Some("7".into()), &["1 inner", "2 inner"]),
        (|replay| (replay.module, replay.version) = (Some("inner".into()), Some("1".into())), &[]),
        (|replay| replay.filter = Filter::of_signatures([sig(2)]), &["2 inner", "2 outer"]),
        (|replay| replay.filter.program_id = Some(pubkey(7)), &["1 inner", "2 inner"]),
        (|replay| replay.discriminator = Some(vec![2]), &["1 outer", "3 outer"]),
        (|replay| replay.status = Some(LedgerStatus::Failed), &[]),
        (
            |replay| (replay.surface, replay.filter.limit) = (Some("outer".into()), Some(2)),
            &["1 outer", "2 outer"],
        ),
        (
            |replay| {
                (replay.surface, replay.discriminator) = (Some("outer".into()), Some(vec![2, 9]));
                (replay.filter.slots, replay.status) = (Some(2..=3), Some(LedgerStatus::Succeeded));
            },
            &["3 outer"],
        ),
    ];
    let store = stored(db);
    for (choose, expected) in cases {
        let mut replay = Replay::of(Stage::Decode, Filter::default());
        choose(&mut replay);
        let count = expected.len() as u64;
        let mut dry = replay.clone();
        dry.dry_run = true;
        assert_eq!(dry.request(&store).unwrap().requested, count);
        assert_eq!(requested(db), [""; 0]);
        assert_eq!(replay.request(&store).unwrap().requested, count);
        assert_eq!(requested(db), expected);
        assert_eq!(decode(&store, &[probe("outer", "1", 5), probe("inner", "7", 6)]).succeeded, count);
    }
}

fn extraction_is_replayed_by_what_it_holds(db: &TestDatabase) {
    let store = stored(db);
    prune(&store, &[1], PruneAction::Purge);
    let mut replay = Replay::of(Stage::CoreExtraction, Filter::default());
    replay.surface = Some("inner".into());
    let report = replay.request(&store).unwrap();
    assert_eq!((report.requested, report.unavailable), (1, 1));
    assert_eq!(requested(db), ["2 kb_sol_core_extractor"]);
    assert_eq!(replay.request(&store).unwrap().already_requested, 1);
    assert_eq!(extract(&store).extracted, 1);
}
