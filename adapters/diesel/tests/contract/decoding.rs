use kb_sol_engine::{
    CoreExtractionSelectionFilter as Filter, Decoded, EXTRACTOR_VERSION, PruneAction, Replay, Stage,
    StageRunner, StatusReader, StoreErrorKind, forget_decoder, read, run_core_extraction,
};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, TestDatabase};
use serde_json::json;

use crate::atomicity::with_fault;
use crate::decoders::{Probe, decode, probe, pubkey, runner};
use crate::{attempt, extract, open, prune, put, sig};

kb_sol_testkit::on_both_backends!(
    each_instruction_is_decoded_once_from_core_rows,
    a_new_version_redoes_only_its_own_instructions,
    a_failure_or_a_panic_costs_one_instruction_and_keeps_its_events,
    nonsense_that_the_program_refused_is_no_failure,
    extracting_again_makes_instructions_pending_and_leaves_no_orphan,
    runners_leave_each_others_work_in_the_queue,
    a_version_that_drops_a_program_takes_its_events_away,
    an_error_at_any_step_leaves_events_ledger_and_queue_as_they_were,
    a_forgotten_decoder_leaves_nothing,
    racing_runners_count_one_attempt,
    a_name_that_could_end_a_string_in_sql_is_refused,
);

const EVENTS: &str = "kb_sol_decode_decoded_events";
const QUEUE: &str = "kb_sol_ops_work_queue";

/// `count` transactions in which the key at 5 calls the key at 6.
fn stored(db: &TestDatabase, count: u32) -> kb_sol_diesel::Store<'static> {
    let store = open(db);
    put(&store, &(1..=count).map(Tx::full).collect::<Vec<_>>());
    extract(&store);
    store
}

/// Each decoding row as `name version status attempts`.
fn ledger(db: &TestDatabase) -> Vec<String> {
    let row = "processor_name || ' ' || processor_version || ' ' || status || ' ' || attempt_count";
    db.column(&format!("SELECT {row} FROM {LEDGER} WHERE stage = 'decode' ORDER BY input_key"))
}

fn each_instruction_is_decoded_once_from_core_rows(db: &TestDatabase) {
    let store = stored(db, 1);
    assert_eq!(prune(&store, &[1], PruneAction::Purge), 1);
    let report = decode(&store, &[probe("inner", "1", 6)]);
    assert_eq!((report.transactions, report.succeeded, report.without_decoder, report.rows), (1, 1, 1, 2));
    let events = read::events(&store, &sig(1)).unwrap();
    let events: Vec<_> =
        events.iter().map(|event| (event.instruction_path.as_str(), &*event.name, &event.payload)).collect();
    assert_eq!(events, [("0.0", "tag0", &json!({"logs": 3})), ("0.0", "second", &json!("a\u{fffd}b"))]);

    assert_eq!(decode(&store, &[probe("inner", "1", 6)]).transactions, 0);
    assert_eq!((ledger(db), db.count(QUEUE)), (vec!["inner 1 succeeded 1".into()], 0));
}

fn a_new_version_redoes_only_its_own_instructions(db: &TestDatabase) {
    let store = stored(db, 1);
    put(&store, &[Tx::new(2).call(5)]);
    extract(&store);
    decode(&store, &[probe("outer", "1", 5), probe("inner", "1", 6)]);
    let untouched = || {
        (
            db.dump(&CORE_TABLES, &[]),
            db.rows(&format!("SELECT * FROM {EVENTS} WHERE surface = 'outer' ORDER BY id")),
        )
    };
    let before = untouched();

    let report = decode(&store, &[probe("outer", "1", 5), probe("inner", "2", 6)]);
    assert_eq!((report.transactions, report.succeeded), (1, 1));
    assert_eq!(untouched(), before);
    assert_eq!(ledger(db), ["outer 1 succeeded 1", "inner 2 succeeded 1", "outer 1 succeeded 1"]);
    assert_eq!(
        db.column(&format!("SELECT decoder_version FROM {EVENTS} WHERE surface = 'inner'")),
        ["2", "2"]
    );

    put(&store, &[Tx::full(3)]);
    extract(&store);
    assert_eq!(
        decode(&store, &[probe("inner", "1", 6)]).succeeded,
        0,
        "an older version leaves the work alone"
    );
    assert_eq!(decode(&store, &[probe("inner", "2", 6)]).succeeded, 1);
}

fn a_failure_or_a_panic_costs_one_instruction_and_keeps_its_events(db: &TestDatabase) {
    let store = stored(db, 3);
    decode(&store, &[probe("outer", "1", 5)]);
    let fragile = Probe {
        decode: |call| match call.bundle().signature {
            signature if signature == sig(1) => Decoded::Malformed("too short".into()),
            signature if signature == sig(2) => panic!("out of bounds"),
            _ => Decoded::Events(Vec::new()),
        },
        ..probe("outer", "2", 5)
    };
    let failures = decode(&store, std::slice::from_ref(&fragile)).failures;
    let causes: Vec<_> =
        failures.iter().map(|failure| (&*failure.diagnostic.code, &*failure.diagnostic.message)).collect();
    assert_eq!(causes, [("malformed_data", "too short"), ("panic", "out of bounds")]);
    assert_eq!(ledger(db), ["outer 2 failed 1", "outer 2 failed 1", "outer 2 succeeded 1"]);
    assert_eq!(db.column(&format!("SELECT decoder_version FROM {EVENTS}")), ["1"; 4]);
    assert_eq!(store.status().unwrap().stage_failures["decode"]["panic"], 1);
    assert_eq!(decode(&store, &[fragile]).transactions, 0, "a failure is tried again only on request");

    let mut replay = Replay::of(Stage::Decode, Filter::default());
    replay.status = Some("failed".parse().unwrap());
    replay.request(&store).unwrap();
    assert_eq!(decode(&store, &[probe("outer", "2", 5)]).succeeded, 2);
    assert_eq!(ledger(db), ["outer 2 succeeded 2", "outer 2 succeeded 2", "outer 2 succeeded 1"]);
    assert_eq!(db.column(&format!("SELECT decoder_version FROM {EVENTS}")), ["2"; 4]);
}

fn nonsense_that_the_program_refused_is_no_failure(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::new(1).call(5).call(5).failing_at(0)]);
    extract(&store);
    let report =
        decode(&store, &[Probe { decode: |_| Decoded::Malformed("no".into()), ..probe("outer", "1", 5) }]);
    assert_eq!((report.unknown, report.failures.len()), (2, 0));
    assert_eq!(
        db.count(&format!("{LEDGER} WHERE status = 'succeeded' AND error_code = 'malformed_data'")),
        2
    );
}

fn extracting_again_makes_instructions_pending_and_leaves_no_orphan(db: &TestDatabase) {
    let (store, probes) = (stored(db, 2), [probe("outer", "1", 5), probe("inner", "1", 6)]);
    decode(&store, &probes);
    run_core_extraction(&store, Filter::of_signatures([sig(1)]), attempt(EXTRACTOR_VERSION, true)).unwrap();
    assert_eq!((db.count(EVENTS), ledger(db).len(), store.status().unwrap().queued["decode"]), (4, 2, 1));
    assert_eq!(decode(&store, &probes).succeeded, 2);
    assert_eq!((db.count(EVENTS), ledger(db).len()), (8, 4));
}

fn runners_leave_each_others_work_in_the_queue(db: &TestDatabase) {
    let store = open(db);
    let [outer, inner] =
        [probe("outer", "1", 5), probe("inner", "1", 6)].map(|probe| runner(&store, &[probe]));
    stored(db, 3);
    assert_eq!(outer.run(&store, Filter::default()).unwrap().succeeded, 3);
    assert_eq!(outer.run(&store, Filter::default()).unwrap().transactions, 0);
    assert_eq!(inner.run(&store, Filter::of_signatures([sig(2)])).unwrap().succeeded, 1);
    assert_eq!(inner.run(&store, Filter::default()).unwrap().succeeded, 2);
    assert_eq!(db.count(QUEUE), 0);
}

fn a_version_that_drops_a_program_takes_its_events_away(db: &TestDatabase) {
    let store = stored(db, 1);
    put(&store, &[Tx::new(2).call(6)]);
    extract(&store);
    decode(&store, &[Probe { programs: vec![pubkey(6), pubkey(7)], ..probe("both", "1", 5) }]);
    decode(&store, &[probe("both", "2", 5)]);
    assert_eq!(ledger(db), ["both 2 succeeded 1"]);
    assert_eq!(db.column(&format!("SELECT instruction_path FROM {EVENTS}")), ["0", "0"]);
}

fn an_error_at_any_step_leaves_events_ledger_and_queue_as_they_were(db: &TestDatabase) {
    let store = stored(db, 1);
    decode(&store, &[probe("outer", "1", 5)]);
    let newer = runner(&store, &[probe("outer", "2", 5)]);
    let everything = || db.dump(&[EVENTS, LEDGER, QUEUE], &[]);
    let before = everything();
    for step in
        [("INSERT", "kb_sol_ops_stale_slots"), ("DELETE", LEDGER), ("INSERT", LEDGER), ("DELETE", QUEUE)]
    {
        with_fault(db, step, "1 = 1", || {
            assert_eq!(
                newer.run(&store, Filter::default()).unwrap_err().kind(),
                StoreErrorKind::Rejected,
                "{step:?}"
            );
        });
        assert_eq!(everything(), before, "{step:?}");
    }
    let events = db.dump(&[EVENTS], &[]);
    with_fault(db, ("INSERT", EVENTS), "1 = 1", || {
        assert_eq!(
            newer.run(&store, Filter::default()).unwrap().failures[0].diagnostic.code,
            "store_rejected"
        );
    });
    assert_eq!((db.dump(&[EVENTS], &[]), ledger(db)), (events, vec!["outer 2 failed 1".into()]));
}

fn a_forgotten_decoder_leaves_nothing(db: &TestDatabase) {
    let store = stored(db, 1);
    decode(&store, &[probe("outer", "1", 5), probe("inner", "1", 6)]);
    runner(&store, &[probe("inner", "2", 6)]);
    assert!(
        forget_decoder(&store, "inner", None).unwrap() && !forget_decoder(&store, "inner", None).unwrap()
    );
    assert_eq!((ledger(db), db.count(EVENTS), db.count(QUEUE)), (vec!["outer 1 succeeded 1".into()], 2, 0));
}

fn racing_runners_count_one_attempt(db: &TestDatabase) {
    stored(db, 600);
    let race = || decode(&open(db), &[probe("outer", "1", 5), probe("inner", "1", 6)]).succeeded;
    let done: u64 =
        std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()))
            .iter()
            .sum();
    assert_eq!(
        (done, db.count(EVENTS), db.count(&format!("{LEDGER} WHERE attempt_count > 1"))),
        (1200, 2400, 0)
    );
    assert_eq!(db.column("SELECT decoded_count FROM kb_sol_obs_program_observations"), ["600", "600"]);
}

fn a_name_that_could_end_a_string_in_sql_is_refused(db: &TestDatabase) {
    let error = StageRunner::for_decoders(&open(db), vec![Box::new(probe("it's", "1", 5))]).unwrap_err();
    assert_eq!(error.kind(), StoreErrorKind::Rejected);
}
