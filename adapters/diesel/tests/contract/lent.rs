use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use diesel::result::Error;
use kb_sol_diesel::Store;
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};

use crate::{extract, put};

fn assert_nests<C: Connection>(
    db: &TestDatabase,
    mut connection: C,
    lend: for<'c> fn(&'c mut C) -> Store<'c>,
) {
    assert!(!lend(&mut connection).migrate().unwrap().is_empty());
    for commits in [false, true] {
        let result = connection.transaction(|connection| {
            let store = lend(connection);
            put(&store, &[Tx::full(1)]);
            assert_eq!((extract(&store).extracted, db.count(RAW)), (1, 0));
            if commits { Ok(()) } else { Err(Error::RollbackTransaction) }
        });
        assert_eq!((result.is_ok(), db.count("kb_sol_core_transactions")), (commits, usize::from(commits)));
    }
}

#[test]
fn writes_nest_in_the_users_postgres_transaction() {
    let db = TestDatabase::postgres();
    assert_nests(&db, db.postgres_connection(), |connection| Store::on_postgres(connection).unwrap());
}

#[test]
fn writes_nest_in_the_users_sqlite_transaction() {
    let db = TestDatabase::sqlite();
    assert_nests(&db, db.sqlite_connection(), |connection| Store::on_sqlite(connection).unwrap());
}

#[test]
fn a_sqlite_connection_without_foreign_keys_is_refused() {
    let mut connection = SqliteConnection::establish(":memory:").unwrap();
    connection.batch_execute("PRAGMA foreign_keys = OFF").unwrap();
    assert!(Store::on_sqlite(&mut connection).unwrap_err().to_string().contains("PRAGMA foreign_keys = ON"));
}
