use std::sync::Barrier;

use kb_sol_diesel::Store;
use kb_sol_engine::ObservationStatus;
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{LEDGER, TestDatabase};

use crate::{extract, open, put, with_lookup};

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

const _: () = {
    const fn can_be_shared<T: Send + Sync + Clone>() {}
    can_be_shared::<Store<'static>>();
};
