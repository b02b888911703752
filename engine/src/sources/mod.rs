//! Where transactions come from: nodes that are asked, and feeds that push.

mod chain_source;
mod endpoint;
mod feed;

pub use chain_source::*;
pub use endpoint::*;
pub use feed::*;
