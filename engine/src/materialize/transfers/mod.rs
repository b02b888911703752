//! Transfers: one row for each movement of SOL or tokens.

mod effects;
mod holdings;
mod ledger;
mod remainders;

pub(crate) use ledger::Ledger;

use super::dataset::Dataset;
use super::derived::Derived;
use crate::{Diagnostic, InstructionPath, Pubkey, Signature};

crate::row! {
    /// One movement of SOL or tokens in a successful transaction. Amounts are in base units.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Transfer in "kb_sol_mat_transfer_events" {
        /// Its transaction.
        pub signature: Signature,
        /// The slot in which it landed.
        pub slot: u64,
        /// The block's time, in seconds since 1970.
        pub block_time: Option<i64>,
        /// The transaction's position in its block.
        pub transaction_index: Option<u32>,
        /// Its position among the transaction's transfers. Those with no instruction come last.
        pub transfer_index: u32,
        /// Its instruction's place in call order.
        pub execution_index: Option<u32>,
        /// That instruction's place in the call tree. The transfers of a batch share it.
        pub instruction_path: Option<InstructionPath>,
        /// What sort of movement it is.
        pub kind: TransferKind,
        /// The token, or `None` for SOL.
        pub mint: Option<Pubkey>,
        /// The account that it left.
        pub source: Option<Pubkey>,
        /// The account that it entered.
        pub destination: Option<Pubkey>,
        /// The source's owner at that moment. An account that is no token account is its own owner.
        pub source_owner: Option<Pubkey>,
        /// The destination's owner.
        pub destination_owner: Option<Pubkey>,
        /// What left the source.
        pub amount: u64 as Amount,
        /// How many digits of the amount are fractional.
        pub decimals: Option<u8>,
        /// The part of the amount that Token-2022 withheld from the destination, unless nothing tells.
        pub fee: Option<u64> as Amount,
    }
}

text_enum! {
    /// What sort of movement a [`Transfer`] is.
    pub enum TransferKind {
        /// From one account to another. Wrapped SOL takes its lamports along.
        Transfer = "transfer",
        /// New tokens. It has no source.
        Mint = "mint",
        /// Tokens that are destroyed. It has no destination.
        Burn = "burn",
        /// The lamports with which an account is created.
        Create = "create",
        /// The lamports of a token account that is closed, wrapped SOL included.
        Close = "close",
        /// Lamports in an account that became wrapped SOL, net over the transaction.
        Wrap = "wrap",
        /// Wrapped SOL that became lamports again, net over the transaction.
        Unwrap = "unwrap",
        /// What a program moved with no instruction, net over the transaction. It has both ends only where one
        /// account paid, or one received, all of it.
        Direct = "direct",
        /// Token-2022 fees that no single transfer can be charged with, or that their authority withdrew.
        Fee = "fee",
        /// Tokens that entered or left an account's confidential balance.
        Confidential = "confidential",
        /// A token transfer whose mint the transaction does not name, as in the oldest history. It is not SOL.
        UnknownMint = "unknown_mint",
    }
}

/// The dataset of [`Transfer`]s.
#[derive(Debug, Clone, Copy)]
pub struct Transfers;

impl Dataset for Transfers {
    type Row = Transfer;

    fn version(&self) -> &str {
        "1"
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<Transfer>, Diagnostic> {
        Ok(transaction.ledger().transfers.clone())
    }
}

impl Transfer {
    /// Its mint, with SOL as wrapped SOL.
    pub fn asset(&self) -> Option<Pubkey> {
        self.mint.or((self.kind != TransferKind::UnknownMint).then_some(super::WRAPPED_SOL))
    }
}
