//! What kb-sol's command line and its HTTP API share, so that they cannot differ: each row's JSON, the reports, the
//! spelling of filters, and how amounts and tokens are shown.

mod call_tree;
mod changes;
pub mod filters;
mod listings;
pub mod names;
mod records;
mod sheet;
mod status;
pub mod text;
mod tokens;
mod transaction;
mod undeclared;
pub mod wallets;

use kb_sol_engine::store::Storage;
use kb_sol_engine::{StatusReader, StoreError, StoreErrorKind};

pub use call_tree::{CallTree, Step};
pub use changes::{ChangeLine, Followed};
pub use listings::{Listing, Ranks, candles, list, top};
pub use records::{CandleView, LaunchView, Record, TopPool, TopToken, TopTrader, Valued};
pub use sheet::Sheet;
pub use status::StatusReport;
pub use tokens::Tokens;
pub use transaction::{Absent, TransactionReport};
pub use undeclared::undeclared_json;

/// So many of a program's discriminators are given when it is asked for alone.
pub const DISCRIMINATORS_OF_ONE: usize = 100;

/// A store that can also describe its schema.
pub trait ReadStore: Storage + StatusReader {}

impl<S: Storage + StatusReader> ReadStore for S {}

/// An earlier release's store lacks later datasets and dollar prices, which must not pass for no trading.
pub fn require_migrated(store: &dyn ReadStore, what: &str) -> Result<(), StoreError> {
    match store.schema_health()?.pending_migrations.is_empty() {
        true => Ok(()),
        false => Err(StoreError::new(StoreErrorKind::Schema, format!("{what} need `kb-sol migrate` first"))),
    }
}
