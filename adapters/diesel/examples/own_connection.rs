//! Stores transactions on the application's own connection, so that kb-sol's rows and its own commit together.
//!
//! `cargo run -p kb-sol-diesel --features bundled-sqlite,bundled-postgres --example own_connection`
//!
//! With a `PgConnection`, only `Store::on_sqlite` changes, to `Store::on_postgres`.

use std::error::Error;

use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use diesel::sql_types::BigInt;
use kb_sol_diesel::Store;
use kb_sol_engine::{
    Attempt, CoreExtractionSelectionFilter, IngestOptions, Input, StatusReader, ingest, run_core_extraction,
};
use kb_sol_rpc::{ReadOptions, Reader};

fn main() -> Result<(), Box<dyn Error>> {
    let mut connection = SqliteConnection::establish(":memory:")?;
    connection.batch_execute(
        "PRAGMA foreign_keys = ON; CREATE TABLE imports (id INTEGER PRIMARY KEY, extracted INTEGER)",
    )?;
    Store::on_sqlite(&mut connection)?.migrate()?;

    let inputs: Vec<Input> = Reader::open("docs/sample.jsonl", ReadOptions::default())?.collect();
    connection.transaction(|connection| {
        let store = Store::on_sqlite(connection)?;
        ingest(&store, &inputs, IngestOptions::default())?;
        let report =
            run_core_extraction(&store, CoreExtractionSelectionFilter::outstanding(), Attempt::default())?;
        drop(store);

        // If this fails, the transactions above are rolled back with it.
        let record = diesel::sql_query("INSERT INTO imports (extracted) VALUES (?)");
        record.bind::<BigInt, _>(i64::try_from(report.extracted)?).execute(connection)?;
        Ok::<_, Box<dyn Error>>(())
    })?;

    println!("{} transactions stored", Store::on_sqlite(&mut connection)?.status()?.transactions);
    Ok(())
}
