//! The results of queries that are not a table's rows.

use std::collections::HashMap;

use diesel::prelude::*;
use diesel::sql_types::{BigInt, Text};
use kb_sol_engine::internal::ExtractionState;
use kb_sol_engine::{Signature, StoreError};

use super::ledger::LedgerRow;
use super::raw::RawRow;
use super::{Result, load, stamp_hash};

#[derive(QueryableByName)]
pub(crate) struct Name {
    #[diesel(sql_type = Text)]
    pub(crate) name: String,
}

#[derive(QueryableByName)]
pub(crate) struct NamedCount {
    #[diesel(sql_type = Text)]
    pub(crate) name: String,
    #[diesel(sql_type = BigInt)]
    pub(crate) count: i64,
}

/// A signature's state, with the id that its core row refers to.
pub(crate) struct StateRow {
    pub(crate) raw_id: i64,
    pub(crate) state: ExtractionState,
}

pub(crate) type States = HashMap<Signature, StateRow>;

/// `graphs` has the signature, processor version and input hash of each core transaction.
pub(crate) fn join_states(
    raw: Vec<RawRow>,
    ledger: &[LedgerRow],
    graphs: &[(String, i32, String)],
) -> Result<States> {
    let ledger: HashMap<_, _> = ledger.iter().map(|row| (&row.signature, row)).collect();
    let graphs: HashMap<_, _> =
        graphs.iter().map(|(signature, version, hash)| (signature, (*version, hash))).collect();
    let state = |row: &RawRow| {
        let (entry, graph) = (ledger.get(&row.signature), graphs.get(&row.signature));
        let state = ExtractionState {
            raw: row.load(entry.map_or(0, |entry| entry.attempt_count))?,
            ledger: entry.map(|entry| entry.load()).transpose()?,
            graph: graph.map(|(version, hash)| (load(*version).unwrap_or(0), stamp_hash(hash))),
        };
        Ok((state.raw.signature, StateRow { raw_id: row.id, state }))
    };
    let named = |row: &RawRow| {
        state(row)
            .map_err(|error: StoreError| StoreError::new(error.kind(), format!("{}: {error}", row.signature)))
    };
    raw.iter().map(named).collect()
}
