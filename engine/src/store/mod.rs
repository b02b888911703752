//! The storage port, and the tables that the engine keeps through it.
//!
//! A store implements [`Storage`] and [`Session`]: transactions, and seven statements on any table. Every rule of what
//! is written and read is the engine's, so all stores behave alike. [`row!`](crate::row) declares a table.

mod acquisition;
pub(crate) mod choice;
mod cluster;
pub(crate) mod coverage;
pub(crate) mod error;
pub(crate) mod forks;
pub(crate) mod graph;
pub(crate) mod later_steps;
pub(crate) mod ledger;
pub(crate) mod multipliers;
mod port;
mod query;
pub(crate) mod selection;
mod session;
pub(crate) mod settings;
pub(crate) mod state;
mod table;
pub(crate) mod tables;
mod unindexed;
mod value;
pub(crate) mod witnesses;

pub(crate) use error::StoreError;
pub use port::{Listener, Lock, OnConflict, Session, Storage, Work};
pub use query::{Comparison, Query};
pub(crate) use session::{PAGE_ROWS, next, read, write};
pub use table::{Column, Row, Table};
pub use value::{ColumnType, Field, Value};
pub(crate) use value::{parse, without_nul};

pub(crate) type Result<T> = std::result::Result<T, StoreError>;
