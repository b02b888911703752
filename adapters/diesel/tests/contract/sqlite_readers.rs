//! Reads and writes of one store on SQLite, each begun inside the other. On one connection they would wait forever.

use kb_sol_diesel::Store;
use kb_sol_engine::StatusReader;
use kb_sol_engine::store::{Query, Session, Storage, Table};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};

use crate::{open, put};

#[test]
fn a_read_does_not_wait_for_the_writer_and_sees_what_is_committed() {
    let db = TestDatabase::sqlite();
    let store = open(&db);
    put(&store, &[Tx::new(1)]);
    let before = store.revision().unwrap();
    let mut delete = |session: &mut dyn Session| {
        session.delete(&Query::on(Table::new(RAW, &[])))?;
        assert_eq!((store.status()?.transactions, store.revision()?), (1, before.clone()));
        assert_eq!(Store::open_existing(&db.url)?.status()?.transactions, 1);
        Ok(())
    };
    store.write(&mut delete).unwrap();
    assert_eq!(store.status().unwrap().transactions, 0);
    assert_ne!(store.revision().unwrap(), before);
}

#[test]
fn a_read_holds_up_neither_the_writer_nor_another_read_and_the_log_goes_with_the_store() {
    let db = TestDatabase::sqlite();
    let (store, raw) = (open(&db), Query::on(Table::new(RAW, &[])));
    store
        .read(&mut |session| {
            let before = session.count(&raw, None)?;
            put(&store, &[Tx::new(1)]);
            assert_eq!((store.status()?.transactions, session.count(&raw, None)?), (1, before));
            Ok(())
        })
        .unwrap();
    assert!(store.revision().unwrap().is_some());
    drop(store);
    assert!(!std::path::Path::new(&format!("{}-wal", db.url)).exists());
}

#[test]
fn a_database_in_memory_is_read_on_its_one_connection() {
    for name in [":memory:", "file::memory:", "file:own?mode=memory"] {
        let store = Store::open(name).unwrap();
        let before = store.revision().unwrap();
        put(&store, &[Tx::new(1)]);
        assert_eq!(store.status().unwrap().transactions, 1, "{name}");
        assert_ne!(store.revision().unwrap(), before);
    }
}
