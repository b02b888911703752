use kb_sol_engine::CoreExtractionSelectionFilter as Filter;
use kb_sol_engine::{LedgerStatus, PruneAction, Replay, Stage};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::LEDGER;

use crate::decoders::{decode, probe, pubkey};
use crate::{AnyStore, extract, prune, put, sig};

on_every_store!(
    each_condition_works_alone_and_with_the_others,
    extraction_is_replayed_by_what_it_holds,
    a_misspelt_name_is_refused,
);

/// Transaction `n` is in slot `n`, calls `outer` with the tag `n % 2 + 1`, and unless it is the third, `inner` too.
fn fill(store: &AnyStore) {
    let tx = |n: u8| Tx::new(n.into()).with("/slot", n).call_with(5, &[n % 2 + 1, 9]);
    put(store, &[tx(1).inner(6, Some(2)), tx(2).inner(6, Some(2)), tx(3)]);
    extract(store);
    decode(store, &[probe("outer", "1", 5), probe("inner", "7", 6)]);
}

/// The replay-requested rows, as `slot processor`.
fn requested(store: &AnyStore) -> Vec<String> {
    let rows = store.lines(LEDGER, "status slot processor_name");
    rows.iter().filter_map(|row| row.strip_prefix("replay_requested ")).map(String::from).collect()
}

fn each_condition_works_alone_and_with_the_others(store: &AnyStore) {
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
    fill(store);
    for (choose, expected) in cases {
        let mut replay = Replay::of(Stage::Decode, Filter::default());
        choose(&mut replay);
        let count = expected.len() as u64;
        let mut dry = replay.clone();
        dry.dry_run = true;
        assert_eq!(dry.request(store).unwrap().requested, count);
        assert_eq!(requested(store), [""; 0]);
        assert_eq!(replay.request(store).unwrap().requested, count);
        assert_eq!(requested(store), expected);
        assert_eq!(decode(store, &[probe("outer", "1", 5), probe("inner", "7", 6)]).succeeded, count);
    }
}

fn extraction_is_replayed_by_what_it_holds(store: &AnyStore) {
    fill(store);
    prune(store, &[1], PruneAction::Purge);
    let mut replay = Replay::of(Stage::CoreExtraction, Filter::default());
    replay.surface = Some("inner".into());
    let report = replay.request(store).unwrap();
    assert_eq!((report.requested, report.unavailable), (1, 1));
    assert_eq!(requested(store), ["2 kb_sol_core_extractor"]);
    assert_eq!(replay.request(store).unwrap().already_requested, 1);
    assert_eq!(extract(store).extracted, 1);
}

fn a_misspelt_name_is_refused(store: &AnyStore) {
    fill(store);
    let mut replay = Replay::of(Stage::Decode, Filter::default());
    replay.module = Some("it's nobody".into());
    assert!(replay.request(store).unwrap_err().to_string().ends_with("the database has inner, outer"));
}
