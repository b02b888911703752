//! What instructions say of how a token is shown: its name, its symbol and its multiplier.

use super::place::Place;
use crate::{BlockContext, Call, InstructionPath, Pubkey, Signature};

crate::row! {
    /// A change to how a token is shown. What it leaves as it was is `None`. Anyone can give a token any name.
    #[derive(Debug, Clone, PartialEq)]
    #[non_exhaustive]
    pub struct MetadataEvent in "kb_sol_mat_metadata_events" {
        /// Its transaction.
        pub signature: Signature,
        /// The slot in which it landed.
        pub slot: u64,
        /// The block's time, in seconds since 1970.
        pub block_time: Option<i64>,
        /// The transaction's position in its block.
        pub transaction_index: Option<u32>,
        /// Its instruction's place in call order.
        pub execution_index: u32,
        /// That instruction's place in the call tree.
        pub instruction_path: InstructionPath,
        /// Its position among that instruction's changes.
        pub event_index: u32,
        /// The instruction's program.
        pub program_id: Pubkey,
        /// The token. Most of Metaplex's updates name only the metadata account.
        pub mint: Option<Pubkey>,
        /// Metaplex's account for the token, if that is what changed.
        pub metadata_account: Option<Pubkey>,
        /// Its new name.
        pub name: Option<String>,
        /// Its new symbol.
        pub symbol: Option<String>,
        /// What wallets will multiply its amounts by.
        pub multiplier: Option<f64>,
        /// The second since 1970 from which they do, unless that is at once.
        pub effective_time: Option<i64>,
    }
}

impl MetadataEvent {
    /// The first change by `call`. Its optional fields are `None`.
    pub fn new(call: Call<'_>, context: BlockContext) -> Self {
        Self {
            signature: call.bundle().signature,
            slot: call.bundle().slot,
            block_time: context.block_time,
            transaction_index: context.transaction_index,
            execution_index: call.instruction().execution_index,
            instruction_path: call.path().clone(),
            event_index: 0,
            program_id: *call.program_id(),
            mint: None,
            metadata_account: None,
            name: None,
            symbol: None,
            multiplier: None,
            effective_time: None,
        }
    }

    pub(crate) fn order(&self) -> Place {
        Place::new(
            self.slot,
            self.transaction_index,
            self.signature,
            (self.execution_index, self.event_index),
        )
    }
}
