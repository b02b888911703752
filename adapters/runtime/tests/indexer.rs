//! The indexer as a library user has it, with sources of their own.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use kb_sol_diesel::Store;
use kb_sol_engine::materialize::{Derived, Trade};
use kb_sol_engine::sources::{Delivery, ReadRequest, Reply, Source, SourceError, SourceErrorKind, Update};
use kb_sol_engine::{Commitment, Input, ObservationStatus};
use kb_sol_rpc::{ReadOptions, RpcClient, read_json};
use kb_sol_runtime::{AcquisitionError, BuildError, CancelHandle, Indexer, IndexerBuilder, Target};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::node::Node;
use kb_sol_testkit::script::Mint;
use kb_sol_testkit::swaps::Swap;
use kb_sol_testkit::{sample, wait_until};

kb_sol_testkit::on_both_backends!(
    old_transactions_are_purged_or_deleted_and_keep_their_candles,
    trades_and_candles_appear_while_the_input_is_still_open,
    a_source_of_ones_own_is_reconnected_replayed_and_covered,
    jobs_keep_the_order_of_one_signatures_sightings,
);

fn builder(db: &TestDatabase) -> IndexerBuilder {
    Indexer::builder().store(Store::open(&db.url).unwrap()).pipeline(kb_sol_decoders::pipeline())
}

fn input(json: &str) -> Input {
    read_json(json, &ReadOptions::default()).remove(0)
}

fn trades_and_candles_appear_while_the_input_is_still_open(db: &TestDatabase) {
    let (sender, receiver) = mpsc::channel();
    let indexer = builder(db).source(receiver.into_iter()).build().unwrap();
    let (cancel, run) = (indexer.cancel_handle(), std::thread::spawn(|| indexer.run()));
    let (input_side, output) = ((Mint::new("usdc", 6), 3_000_000), (Mint::new("coin", 9), 2_000_000_000));
    let swap = Swap { pool: "pool", trader: "alice", input: input_side, output };
    sender.send(input(&swap.direct(1).with("/blockTime", 60).json())).unwrap();
    wait_until(|| db.count("kb_sol_mat_trade_events") == 1 && db.count("kb_sol_agg_pair_candles") > 0);

    // The source is still blocked, and the run does not wait for it.
    cancel.cancel();
    assert_eq!(run.join().unwrap().unwrap().count(ObservationStatus::New), 1);
}

fn old_transactions_are_purged_or_deleted_and_keep_their_candles(db: &TestDatabase) {
    const DAY: u64 = 86_400;
    let (now, output) =
        (std::time::UNIX_EPOCH.elapsed().unwrap().as_secs(), (Mint::new("coin", 9), 2_000_000));
    let swap = Swap { pool: "pool", trader: "alice", input: (Mint::new("usdc", 6), 3_000_000), output };
    let aged = |days: u32| input(&swap.direct(days).with("/blockTime", now - u64::from(days) * DAY).json());
    let indexer = builder(db).source([0, 2, 4].map(aged).into_iter());
    let indexer = indexer.purge_after(Duration::from_secs(DAY)).delete_after(Duration::from_secs(3 * DAY));
    indexer.build().unwrap().run().unwrap();
    assert_eq!(
        db.column(&format!("SELECT retention_state FROM {RAW} ORDER BY block_time")),
        ["purged", "full"]
    );
    assert_eq!(db.count("kb_sol_agg_pair_candles WHERE resolution = '1d'"), 3);
}

/// One transaction in each slot from 100 on. The first connection breaks within slot 120.
struct Archive(Arc<Mutex<Vec<Option<u64>>>>);

impl Source for Archive {
    fn name(&self) -> &str {
        "archive"
    }

    fn delivery(&self) -> Delivery {
        Delivery::ByBlock
    }

    fn read(&mut self, request: &ReadRequest, emit: &mut dyn FnMut(Update) -> bool) -> Reply<()> {
        self.0.lock().unwrap().push(request.from_slot);
        for slot in request.from_slot.unwrap().. {
            if slot == 120 && request.from_slot == Some(100) {
                return Err(SourceError::new(
                    "archive",
                    SourceErrorKind::Transient,
                    "cut",
                    "the file is cut",
                ));
            }
            let transaction = Update::Input(input(&Tx::new(slot as u32).with("/slot", slot).json()));
            if !(emit(transaction)
                && emit(Update::Block { slot, parent_slot: slot - 1, block_time: Some(7) }))
            {
                break;
            }
        }
        Ok(())
    }
}

fn a_source_of_ones_own_is_reconnected_replayed_and_covered(db: &TestDatabase) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let indexer = builder(db).source(Archive(asked.clone())).start_slot(100).end_slot(130);
    assert_eq!(indexer.build().unwrap().run().unwrap().gaps, []);

    assert!(matches!(asked.lock().unwrap()[..], [Some(100), Some(101..120)]));
    assert_eq!(db.count(&format!("{RAW} WHERE slot <= 130 AND block_time = 7")), 31);
    let spans = "SELECT first_slot || '..' || last_slot || ' ' || state FROM kb_sol_ops_slot_coverage";
    assert_eq!(db.column(spans), ["100..130 covered"]);
    assert_eq!(db.count("kb_sol_obs_transaction_observations WHERE error_code = 'cut'"), 1);
}

fn jobs_keep_the_order_of_one_signatures_sightings(db: &TestDatabase) {
    // Of two sightings that disagree, the first is kept.
    let in_slot = |slot: u64| (0..100).map(move |n| input(&Tx::new(n).with("/slot", slot).json()));
    let inputs: Vec<_> = in_slot(5).chain(in_slot(6).rev()).collect();
    let summary = builder(db).source(inputs.into_iter()).jobs(3).build().unwrap().run().unwrap();
    assert_eq!(
        [ObservationStatus::New, ObservationStatus::Conflict].map(|status| summary.count(status)),
        [100, 100]
    );
    assert_eq!(db.count(&format!("{RAW} WHERE slot = 5")), 100);
}

#[test]
fn coverage_is_not_committed_when_a_part_of_its_rows_fails() {
    let db = TestDatabase::postgres();
    let node = Node::serving((0..100).map(|n| Tx::new(n).with("/slot", 5).0).collect());
    let indexer = builder(&db).source(RpcClient::new(&node.url, Commitment::Finalized).unwrap());
    let doomed = kb_sol_testkit::builder::signature(50);
    db.execute(&format!("ALTER TABLE {RAW} ADD CHECK (signature <> '{doomed}')"));
    let result = indexer.backfill(Target::Blocks, 5..=5).build().unwrap().run();
    assert!(matches!(result, Err(AcquisitionError::Store(_))), "{result:?}");
    assert!((1..100).contains(&db.count(RAW)));
    assert_eq!(db.column("SELECT reason FROM kb_sol_ops_slot_coverage"), ["not_fetched"]);
}

#[test]
fn a_slow_store_holds_a_source_back_by_bytes() {
    let (db, read, cancel) = (TestDatabase::sqlite(), Arc::new(AtomicUsize::new(0)), CancelHandle::new());
    let ((go, may_go), counter) = (mpsc::channel(), read.clone());
    let large = (0..60).map(move |_| {
        if counter.fetch_add(1, Ordering::Relaxed) == 0 {
            may_go.recv().unwrap()
        }
        let mut refusal = input("null").unwrap_err();
        refusal.payload = Some(vec![0; 17 << 20]);
        Err(refusal)
    });
    let indexer = builder(&db).source(large).cancel_with(cancel.clone()).build().unwrap();
    let run = std::thread::spawn(|| indexer.run());
    wait_until(|| read.load(Ordering::Relaxed) > 0);
    let lock = db.locked_sqlite();
    go.send(()).unwrap();

    // One is in the batch, one in the queue, and one waits for room.
    wait_until(|| read.load(Ordering::Relaxed) >= 3);
    std::thread::sleep(Duration::from_millis(500));
    assert_eq!(read.load(Ordering::Relaxed), 3);
    cancel.cancel();
    drop(lock);
    assert_eq!(run.join().unwrap().unwrap().count(ObservationStatus::Rejected), 1);
}

#[test]
fn a_source_that_panics_is_an_error_and_not_the_end_of_its_input() {
    let db = TestDatabase::sqlite();
    let source = (0..2).map(|n| if n == 0 { input(&Tx::new(n).json()) } else { panic!("a bug in a source") });
    let error = builder(&db).source(source).build().unwrap().run().unwrap_err();
    assert_eq!((error.to_string(), db.count(RAW)), ("input: the source panicked".into(), 1));
}

#[test]
fn cancelling_one_indexer_leaves_another_running() {
    let node = Node::serving(sample());
    let start = |db: &TestDatabase| {
        let client = RpcClient::new(&node.url, Commitment::Finalized).unwrap();
        let indexer = builder(db).source(client).follow(Target::Blocks).start_slot(1001).max_rate(500.0);
        let indexer = indexer.poll_interval(Duration::from_millis(20)).build().unwrap();
        (indexer.cancel_handle(), std::thread::spawn(|| indexer.run().unwrap()))
    };
    node.state().chain.tip = 1001;
    let (first, second) = (TestDatabase::sqlite(), TestDatabase::sqlite());
    let ((cancel_first, first_run), (cancel_second, second_run)) = (start(&first), start(&second));
    wait_until(|| first.count(RAW) > 0);
    cancel_first.cancel();
    assert!(first_run.join().unwrap().count(ObservationStatus::New) < 36);

    node.state().chain.tip = 1016;
    wait_until(|| second.count(RAW) == 36);
    cancel_second.cancel();
    assert_eq!(second_run.join().unwrap().count(ObservationStatus::New), 36);
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(Vec::new()));
    let client = RpcClient::new(&node.url, Commitment::Finalized).unwrap();
    let with_node = || builder(&db).source(client.clone());
    let (asked, node) = (Commitment::Confirmed, Commitment::Finalized);
    for (builder, error) in [
        (Indexer::builder(), BuildError::Missing("store")),
        (builder(&db), BuildError::Missing("source")),
        (builder(&db).source(std::iter::empty()).follow(Target::Blocks), BuildError::NoNode),
        (with_node().source(client.clone()), BuildError::SeveralNodes),
        (with_node().commitment(asked), BuildError::OtherCommitment { asked, node }),
        (with_node().max_rate(f64::NAN), BuildError::InvalidRate),
    ] {
        assert_eq!(builder.build().err(), Some(error));
    }
}

#[test]
fn rows_reach_the_callback_once_and_while_the_store_is_busy() {
    let (db, (sender, receiver), (seen, arrivals)) =
        (TestDatabase::sqlite(), mpsc::channel(), mpsc::channel());
    let on_rows =
        move |derived: &Derived| seen.send((derived.bundle.slot, derived.rows::<Trade>().len())).unwrap();
    let indexer = builder(&db).source(receiver.into_iter()).on_rows(on_rows).build().unwrap();
    let run = std::thread::spawn(|| indexer.run());
    let (input_side, output) = ((Mint::new("usdc", 6), 3_000_000), (Mint::new("coin", 9), 2_000_000_000));
    let swap = Swap { pool: "pool", trader: "alice", input: input_side, output };
    let send = |n, slot: u64| sender.send(input(&swap.direct(n).with("/slot", slot).json())).unwrap();
    let next = || arrivals.recv_timeout(Duration::from_secs(60)).ok();
    send(1, 7);
    assert_eq!(next(), Some((7, 1)));
    wait_until(|| db.count(RAW) == 1);

    let lock = db.locked_sqlite();
    [(1, 7), (2, 8), (2, 8), (2, 9)].into_iter().for_each(|(n, slot)| send(n, slot));
    assert_eq!((next(), next(), db.count(RAW)), (Some((8, 1)), Some((9, 1)), 1));
    drop((lock, sender));
    run.join().unwrap().unwrap();
    assert_eq!((next(), db.count(RAW)), (None, 2));
}

#[test]
fn what_a_node_gives_reaches_the_callback_before_it_is_stored() {
    let (db, node, (seen, arrivals)) =
        (Arc::new(TestDatabase::sqlite()), Node::serving(sample()), mpsc::channel());
    let shared = db.clone();
    let on_rows = move |derived: &Derived| {
        seen.send(shared.count(&format!("{RAW} WHERE signature = '{}'", derived.bundle.signature))).unwrap();
    };
    let indexer = builder(&db).source(RpcClient::new(&node.url, Commitment::Finalized).unwrap());
    indexer.backfill(Target::Blocks, 1000..=1004).on_rows(on_rows).build().unwrap().run().unwrap();
    assert!(db.count(RAW) > 0);
    assert_eq!(Vec::from_iter(arrivals), vec![0; db.count(RAW)]);
}
