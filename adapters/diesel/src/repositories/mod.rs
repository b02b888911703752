//! The engine's ports, on [`Store`](crate::Store).

mod earlier_schema;
mod schema;
mod session;
mod storage;
