//! From a transaction's calls to trades, routes and candles.

pub(crate) mod candles;
pub(crate) mod pair;
pub(crate) mod stored;
mod venue;

pub use venue::*;
