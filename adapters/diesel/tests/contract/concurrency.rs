use std::sync::Barrier;

use diesel::connection::SimpleConnection;
use kb_sol_diesel::Store;
use kb_sol_engine::ObservationStatus;
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{LEDGER, RAW, TestDatabase};
use kb_sol_testkit::wait_until;

use crate::{extract, open, put, sig, with_lookup};

kb_sol_testkit::on_both_backends!(writers_that_race_store_each_transaction_once_and_count_one_attempt);

fn writers_that_race_store_each_transaction_once_and_count_one_attempt(db: &TestDatabase) {
    let (txs, start) = ((0..200).map(|n| with_lookup(n, n % 10 != 0)).collect::<Vec<Tx>>(), Barrier::new(4));
    let race = |shift: usize| {
        let mut txs = txs.clone();
        txs.rotate_left(shift * 7);
        start.wait();
        let store = open(db);
        let new = put(&store, &txs).iter().filter(|status| **status == ObservationStatus::New).count();
        start.wait();
        let report = extract(&store);
        [new, report.extracted as usize, report.failures.len()]
    };
    let counts = std::thread::scope(|scope| {
        [0, 1, 2, 3].map(|shift| scope.spawn(move || race(shift))).map(|t| t.join().unwrap())
    });
    assert_eq!([0, 1, 2].map(|i| counts.iter().map(|count| count[i]).sum::<usize>()), [200, 180, 20]);
    assert_eq!(db.count(&format!("{LEDGER} WHERE attempt_count = 1")), 200);
}

#[test]
fn a_row_that_is_stored_while_a_writer_waits_for_its_locks_is_not_overwritten() {
    let db = TestDatabase::postgres();
    let (store, tx) = (open(&db), |n, time: Option<i64>| Tx::new(n).with("/blockTime", time));
    let fail = |n| {
        db.holding(&format!("UPDATE {RAW} SET processing_state = 'failed' WHERE signature = '{}'", sig(n)))
    };
    put(&store, &[tx(1, None)]);
    let first = fail(1);
    std::thread::scope(|scope| {
        scope.spawn(|| put(&store, &[tx(1, Some(5)), tx(2, Some(5))]));
        wait_until(|| db.count(&first.1) == 1);
        put(&store, &[tx(2, None)]);
        for (mut connection, waiting) in [first, fail(2)] {
            wait_until(|| db.count(&waiting) == 1);
            connection.batch_execute("COMMIT").unwrap();
        }
    });
    assert_eq!(db.count(&format!("{RAW} WHERE processing_state = 'failed' AND block_time = 5")), 2);
}

const _: () = {
    const fn can_be_shared<T: Send + Sync + Clone>() {}
    can_be_shared::<Store<'static>>();
};
