use kb_sol_engine::{CanonicalTransaction, CoreReader, RawReader};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW};
use kb_sol_testkit::execution::any_execution;
use kb_sol_testkit::seeded;
use proptest::prelude::*;

use crate::{AnyStore, extract, put_with, seen};

on_every_store!(documents_and_bundles_come_back_unchanged,);

fn documents_and_bundles_come_back_unchanged(store: &AnyStore) {
    proptest!(seeded(100), |(execution in any_execution(), mask in 0..512u16)| {
        let sighting = seen(&Tx(execution.withholding(mask & mask >> 1)));
        let transaction = sighting.transaction.clone();
        [CORE_TABLES[0], LEDGER, RAW].into_iter().for_each(|table| store.clear(table));
        put_with(store, [sighting], false);
        prop_assert_eq!(extract(store).extracted, 1);

        let json = store.canonical_documents(&[*transaction.signature()]).unwrap().remove(0).unwrap();
        prop_assert_eq!(&CanonicalTransaction::from_json(&json).unwrap(), &transaction);
        prop_assert_eq!(store.graph(transaction.signature()).unwrap().unwrap().bundle, transaction.extract().unwrap());
    });
}
