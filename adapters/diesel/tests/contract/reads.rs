use kb_sol_engine::{CanonicalTransaction, CoreReader, CoreRow, CoreRowWriter, RawReader, StoreErrorKind};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::execution::any_execution;
use kb_sol_testkit::seeded;
use proptest::prelude::*;

use crate::{bundle, extract, open, put, put_with, seen, sig};

kb_sol_testkit::on_both_backends!(
    documents_and_bundles_come_back_unchanged,
    a_graph_can_be_inserted_row_by_row
);

fn documents_and_bundles_come_back_unchanged(db: &TestDatabase) {
    let store = open(db);
    proptest!(seeded(100), |(execution in any_execution(), mask in 0..512u16)| {
        let sighting = seen(&Tx(execution.withholding(mask & mask >> 1)));
        let transaction = sighting.transaction.clone();
        db.execute("DELETE FROM kb_sol_raw_transactions");
        put_with(&store, [sighting], false);
        prop_assert_eq!(extract(&store).extracted, 1);

        let json = store.canonical_documents(&[*transaction.signature()]).unwrap().remove(0).unwrap();
        prop_assert_eq!(&CanonicalTransaction::from_json(&json).unwrap(), &transaction);
        prop_assert_eq!(store.graph(transaction.signature()).unwrap().unwrap().bundle, transaction.extract().unwrap());
    });
}

fn a_graph_can_be_inserted_row_by_row(db: &TestDatabase) {
    let (store, bundle) = (open(db), bundle(&Tx::full(1)));
    let refusal = |row| store.insert_core_row(&bundle, row).unwrap_err().kind();
    assert_eq!(refusal(CoreRow::Transaction), StoreErrorKind::Rejected);
    put(&store, &[Tx::full(1)]);
    assert_eq!(refusal(CoreRow::Log(&bundle.logs[0])), StoreErrorKind::Rejected);

    let rows = std::iter::once(CoreRow::Transaction)
        .chain(bundle.account_keys.iter().rev().map(CoreRow::AccountKey))
        .chain(bundle.instructions.iter().map(CoreRow::Instruction))
        .chain(bundle.logs.iter().rev().map(CoreRow::Log))
        .chain(bundle.balance_changes.iter().map(CoreRow::BalanceChange));
    for row in rows {
        store.insert_core_row(&bundle, row).unwrap();
        assert_eq!(refusal(row), StoreErrorKind::Rejected);
    }
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle, bundle);
    assert_eq!(extract(&store).extracted, 1);
}
