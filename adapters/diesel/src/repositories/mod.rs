//! The engine's ports, on [`Store`](crate::Store).

mod earlier_schema;
mod kept_counts;
mod narrow_rows;
mod schema;
mod session;
mod storage;
