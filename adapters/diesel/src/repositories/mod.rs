//! The engine's ports, on [`Store`](crate::Store).

mod schema;
mod storage;
