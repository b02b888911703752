use kb_sol_engine::store::Storage;
use kb_sol_engine::{
    CoreExtractionSelectionFilter as Filter, Decoded, EXTRACTOR_VERSION, PruneAction, Replay, Stage,
    StageRunner, StoreErrorKind, forget_decoder, read, run_core_extraction,
};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::LEDGER;
use serde_json::json;

use crate::decoders::{Probe, decode, probe, pubkey, runner};
use crate::stores::lines;
use crate::{AnyStore, attempt, extract, prune, put, sig};

on_every_store!(
    each_instruction_is_decoded_once_from_core_rows,
    a_new_version_redoes_only_its_own_instructions,
    a_failure_or_a_panic_costs_one_instruction_and_keeps_its_events,
    nonsense_that_the_program_refused_is_no_failure,
    extracting_again_makes_instructions_pending_and_leaves_no_orphan,
    runners_leave_each_others_work_in_the_queue,
    a_version_that_drops_a_program_takes_its_events_away,
    a_forgotten_decoder_leaves_nothing,
    racing_runners_count_one_attempt,
    a_name_that_could_end_a_string_in_sql_is_refused,
);

pub(crate) const EVENTS: &str = "kb_sol_decode_decoded_events";
pub(crate) const QUEUE: &str = "kb_sol_ops_work_queue";

/// `count` transactions in which the key at 5 calls the key at 6.
fn fill(store: &AnyStore, count: u32) {
    put(store, &(1..=count).map(Tx::full).collect::<Vec<_>>());
    extract(store);
}

/// Each decoding row as `name version status attempts`.
pub(crate) fn decodings(store: &dyn Storage) -> Vec<String> {
    type Step = (String, String, String, u32, Vec<Option<String>>);
    let mut rows =
        lines(store, LEDGER, "input_key stage processor_name processor_version status attempt_count");
    for listed in lines(store, LEDGER, "signature later_steps_json") {
        let (signature, steps) = listed.split_once(' ').unwrap();
        let steps: Vec<Step> = if steps == "-" { Vec::new() } else { serde_json::from_str(steps).unwrap() };
        for (stage, name, version, attempts, paths) in steps {
            let row = |path| format!("{signature}:{path} {stage} {name} {version} succeeded {attempts}");
            rows.extend(paths.into_iter().flatten().map(row));
        }
    }
    rows.sort();
    rows.iter().filter_map(|row| row.split_once(' ')?.1.strip_prefix("decode ")).map(String::from).collect()
}

fn each_instruction_is_decoded_once_from_core_rows(store: &AnyStore) {
    fill(store, 1);
    assert_eq!(prune(store, &[1], PruneAction::Purge), 1);
    let report = decode(store, &[probe("inner", "1", 6)]);
    assert_eq!((report.transactions, report.succeeded, report.without_decoder, report.rows), (1, 1, 1, 2));
    let events = read::events(store, &sig(1)).unwrap();
    let events: Vec<_> =
        events.iter().map(|event| (event.instruction_path.as_str(), &*event.name, &event.payload)).collect();
    assert_eq!(events, [("0.0", "tag0", &json!({"logs": 3})), ("0.0", "second", &json!("a\u{fffd}b"))]);

    assert_eq!(decode(store, &[probe("inner", "1", 6)]).transactions, 0);
    assert_eq!(decodings(store), ["inner 1 succeeded 1"]);
    assert!(!read::has_pending_work(store, Stage::Decode).unwrap());
}

fn a_new_version_redoes_only_its_own_instructions(store: &AnyStore) {
    fill(store, 1);
    put(store, &[Tx::new(2).call(5)]);
    extract(store);
    decode(store, &[probe("outer", "1", 5), probe("inner", "1", 6)]);
    let untouched = || {
        let outer = store.lines(EVENTS, "surface id").into_iter().filter(|row| row.starts_with("outer"));
        (store.lines("kb_sol_core_instructions", "id"), Vec::from_iter(outer))
    };
    let before = untouched();

    let report = decode(store, &[probe("outer", "1", 5), probe("inner", "2", 6)]);
    assert_eq!((report.transactions, report.succeeded), (1, 1));
    assert_eq!(untouched(), before);
    assert_eq!(decodings(store), ["outer 1 succeeded 1", "inner 2 succeeded 1", "outer 1 succeeded 1"]);
    assert_eq!(store.lines(EVENTS, "surface decoder_version")[..2], ["inner 2"; 2]);

    put(store, &[Tx::full(3)]);
    extract(store);
    assert_eq!(
        decode(store, &[probe("inner", "1", 6)]).succeeded,
        0,
        "an older version leaves the work alone"
    );
    assert_eq!(decode(store, &[probe("inner", "2", 6)]).succeeded, 1);
}

fn a_failure_or_a_panic_costs_one_instruction_and_keeps_its_events(store: &AnyStore) {
    fill(store, 3);
    decode(store, &[probe("outer", "1", 5)]);
    let fragile = Probe {
        decode: |call| match call.bundle().signature {
            signature if signature == sig(1) => Decoded::Malformed("too short".into()),
            signature if signature == sig(2) => panic!("out of bounds"),
            _ => Decoded::Events(Vec::new()),
        },
        ..probe("outer", "2", 5)
    };
    let failures = decode(store, std::slice::from_ref(&fragile)).failures;
    let causes: Vec<_> =
        failures.iter().map(|failure| (&*failure.diagnostic.code, &*failure.diagnostic.message)).collect();
    assert_eq!(causes, [("malformed_data", "too short"), ("panic", "out of bounds")]);
    assert_eq!(decodings(store), ["outer 2 failed 1", "outer 2 failed 1", "outer 2 succeeded 1"]);
    assert_eq!(store.lines(EVENTS, "decoder_version"), ["1"; 4]);
    assert_eq!(read::status(store).unwrap().stage_failures["decode"]["panic"], 1);
    assert_eq!(decode(store, &[fragile]).transactions, 0, "a failure is tried again only on request");

    let mut replay = Replay::of(Stage::Decode, Filter::default());
    replay.status = Some("failed".parse().unwrap());
    replay.request(store).unwrap();
    assert_eq!(decode(store, &[probe("outer", "2", 5)]).succeeded, 2);
    assert_eq!(decodings(store), ["outer 2 succeeded 2", "outer 2 succeeded 2", "outer 2 succeeded 1"]);
    assert_eq!(store.lines(EVENTS, "decoder_version"), ["2"; 4]);
}

fn nonsense_that_the_program_refused_is_no_failure(store: &AnyStore) {
    put(store, &[Tx::new(1).call(5).call(5).failing_at(0)]);
    extract(store);
    let report =
        decode(store, &[Probe { decode: |_| Decoded::Malformed("no".into()), ..probe("outer", "1", 5) }]);
    assert_eq!((report.unknown, report.failures.len()), (2, 0));
    assert_eq!(store.lines(LEDGER, "status error_code")[1..], ["succeeded malformed_data"; 2]);
}

fn extracting_again_makes_instructions_pending_and_leaves_no_orphan(store: &AnyStore) {
    fill(store, 2);
    let probes = [probe("outer", "1", 5), probe("inner", "1", 6)];
    decode(store, &probes);
    run_core_extraction(store, Filter::of_signatures([sig(1)]), attempt(EXTRACTOR_VERSION, true)).unwrap();
    assert_eq!(
        (store.count(EVENTS), decodings(store).len(), read::status(store).unwrap().queued["decode"]),
        (8, 4, 1)
    );
    assert_eq!(decode(store, &probes).succeeded, 2);
    assert_eq!((store.count(EVENTS), decodings(store).len()), (8, 4));
}

fn runners_leave_each_others_work_in_the_queue(store: &AnyStore) {
    let [outer, inner] =
        [probe("outer", "1", 5), probe("inner", "1", 6)].map(|probe| runner(store, &[probe]));
    fill(store, 3);
    assert_eq!(outer.run(store, Filter::default()).unwrap().succeeded, 3);
    assert_eq!(outer.run(store, Filter::default()).unwrap().transactions, 0);
    assert_eq!(inner.run(store, Filter::of_signatures([sig(2)])).unwrap().succeeded, 1);
    assert_eq!(inner.run(store, Filter::default()).unwrap().succeeded, 2);
    assert_eq!(store.count(QUEUE), 0);
}

fn a_version_that_drops_a_program_takes_its_events_away(store: &AnyStore) {
    fill(store, 1);
    put(store, &[Tx::new(2).call(6)]);
    extract(store);
    decode(store, &[Probe { programs: vec![pubkey(6), pubkey(7)], ..probe("both", "1", 5) }]);
    decode(store, &[probe("both", "2", 5)]);
    assert_eq!(decodings(store), ["both 2 succeeded 1"]);
    assert_eq!(store.lines(EVENTS, "instruction_path"), ["0", "0"]);
}

fn a_forgotten_decoder_leaves_nothing(store: &AnyStore) {
    fill(store, 1);
    decode(store, &[probe("outer", "1", 5), probe("inner", "1", 6)]);
    runner(store, &[probe("inner", "2", 6)]);
    assert!(forget_decoder(store, "inner", None).unwrap() && !forget_decoder(store, "inner", None).unwrap());
    assert_eq!(
        (decodings(store), store.count(EVENTS), store.count(QUEUE)),
        (vec!["outer 1 succeeded 1".into()], 2, 0)
    );
}

fn racing_runners_count_one_attempt(store: &AnyStore) {
    fill(store, 600);
    let race = || decode(store, &[probe("outer", "1", 5), probe("inner", "1", 6)]).succeeded;
    let done: u64 =
        std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()))
            .iter()
            .sum();
    assert_eq!(
        (done, store.count(EVENTS), store.lines(LEDGER, "attempt_count")),
        (1200, 2400, vec!["1".into(); 600])
    );
    assert!(
        decodings(store).iter().all(|row| row.ends_with(" succeeded 1")) && decodings(store).len() == 1200
    );
    assert_eq!(store.lines("kb_sol_obs_program_observations", "decoded_count"), ["600", "600"]);
}

fn a_name_that_could_end_a_string_in_sql_is_refused(store: &AnyStore) {
    let error = StageRunner::for_decoders(store, vec![Box::new(probe("it's", "1", 5))]).unwrap_err();
    assert_eq!(error.kind(), StoreErrorKind::Rejected);
}
