//! A server that pushes transactions as they land.

use super::Reply;
use crate::Input;

/// What a feed sends. Slots come in rising order, apart from repeats.
#[derive(Debug)]
#[allow(missing_docs, clippy::large_enum_variant, reason = "most updates are transactions")]
pub enum Update {
    /// The server has taken the request.
    Subscribed,
    /// A transaction, or a message that cannot be read.
    Input(Input),
    /// A block, after its transactions. The slots between it and its parent were skipped.
    Block { slot: u64, parent_slot: u64, block_time: Option<i64> },
    /// The slot that the node is working on, and the last that it has finalized.
    Tip { slot: u64, root: u64 },
}

/// One subscription, which can be made again and again.
pub trait Feed {
    /// The provider that its sightings name.
    fn provider(&self) -> &str;

    /// Whether it can replay recent slots, and ends each block with [`Update::Block`].
    fn has_blocks(&self) -> bool;

    /// Connects, and gives each update to `take` until that says `false` or the connection fails. It reads
    /// nothing while `take` runs.
    ///
    /// An error of kind `Gone` means that the server will not replay from `from_slot`.
    fn read(&self, from_slot: Option<u64>, take: &mut dyn FnMut(Update) -> bool) -> Reply<()>;
}
