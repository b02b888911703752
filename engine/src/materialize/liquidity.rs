//! Pools that are created, and the liquidity that enters and leaves them.

use crate::{BlockContext, Call, InstructionPath, Pubkey, Signature};

text_enum! {
    /// What happened to a pool.
    pub enum LiquidityKind {
        /// It was created, with any first deposit.
        Create = "create",
        /// Tokens were taken out.
        Remove = "remove",
        /// Tokens were put in.
        Add = "add",
    }
}

crate::row! {
    /// A pool's creation, a deposit or a withdrawal. Amounts are in base units, and are what entered or left the pool's
    /// vaults. They are `None` where the transaction does not show that.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct LiquidityEvent in "kb_sol_mat_liquidity_events" {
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
        /// What happened. An instruction that moves a position can give a removal of one token and an addition of the other.
        pub kind: LiquidityKind,
        /// The venue's name.
        pub surface: String,
        /// The venue's program.
        pub program_id: Pubkey,
        /// The pool.
        pub pool: Pubkey,
        /// The pool's creator, or the account that deposits or withdraws.
        pub provider: Pubkey,
        /// The position, on a venue that has them.
        pub position: Option<Pubkey>,
        /// The base, as in the pool's trades. A one-sided deposit names only one of the two mints.
        pub base_mint: Option<Pubkey>,
        /// Its decimals.
        pub base_decimals: Option<u8>,
        /// How much of it moved.
        pub base_amount: Option<u64> as Amount,
        /// The quote.
        pub quote_mint: Option<Pubkey>,
        /// Its decimals.
        pub quote_decimals: Option<u8>,
        /// How much of it moved.
        pub quote_amount: Option<u64> as Amount,
    }
}

impl LiquidityEvent {
    /// What `call` did to `pool`. Its optional fields are `None`.
    pub fn new(
        call: Call<'_>,
        context: BlockContext,
        kind: LiquidityKind,
        surface: &str,
        pool: Pubkey,
        provider: Pubkey,
    ) -> Self {
        Self {
            signature: call.bundle().signature,
            slot: call.bundle().slot,
            block_time: context.block_time,
            transaction_index: context.transaction_index,
            execution_index: call.instruction().execution_index,
            instruction_path: call.path().clone(),
            kind,
            surface: surface.into(),
            program_id: *call.program_id(),
            pool,
            provider,
            position: None,
            base_mint: None,
            base_decimals: None,
            base_amount: None,
            quote_mint: None,
            quote_decimals: None,
            quote_amount: None,
        }
    }
}
