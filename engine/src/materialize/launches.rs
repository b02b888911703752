//! Coins that start on a launchpad's bonding curve, and move from there to a pool.

use super::pair::Pair;
use crate::{BlockContext, Call, InstructionPath, Pubkey, Signature};

crate::row! {
    /// A new coin on a bonding curve. Its name, symbol and URI are whatever its creator wrote.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Launch in "kb_sol_mat_launch_events" {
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
        /// The launchpad's name.
        pub surface: String,
        /// The launchpad's program.
        pub program_id: Pubkey,
        /// The coin.
        pub mint: Pubkey,
        /// Its decimals.
        pub decimals: Option<u8>,
        /// The name that it was launched with.
        pub name: String,
        /// The symbol that it was launched with.
        pub symbol: String,
        /// Where its description is said to be.
        pub uri: String,
        /// Whom the instruction names as its creator. That account need not have signed.
        pub creator: Pubkey,
        /// Who signed the instruction and paid for its accounts.
        pub payer: Pubkey,
        /// The bonding curve, which is the `pool` of the coin's first trades.
        pub pool: Pubkey,
        /// What the curve sells the coin for.
        pub quote_mint: Pubkey,
        /// The settings of the site that it was launched through, on a launchpad that serves several.
        pub config: Option<Pubkey>,
    }
}

impl Launch {
    /// The launch of `pair`'s base by `call`, with no text. Its creator is its payer, and its optional fields are `None`.
    pub fn new(
        call: Call<'_>,
        context: BlockContext,
        surface: &str,
        pair: Pair,
        pool: Pubkey,
        payer: Pubkey,
    ) -> Self {
        Self {
            signature: call.bundle().signature,
            slot: call.bundle().slot,
            block_time: context.block_time,
            transaction_index: context.transaction_index,
            execution_index: call.instruction().execution_index,
            instruction_path: call.path().clone(),
            surface: surface.into(),
            program_id: *call.program_id(),
            mint: pair.base_mint,
            decimals: None,
            name: String::new(),
            symbol: String::new(),
            uri: String::new(),
            creator: payer,
            payer,
            pool,
            quote_mint: pair.quote_mint,
            config: None,
        }
    }
}

crate::row! {
    /// A coin's move from its bonding curve to a pool. Amounts are in base units.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Graduation in "kb_sol_mat_graduation_events" {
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
        /// The launchpad's name.
        pub surface: String,
        /// The launchpad's program.
        pub program_id: Pubkey,
        /// The coin.
        pub mint: Pubkey,
        /// Its decimals.
        pub decimals: Option<u8>,
        /// How much of it entered the pool.
        pub amount: Option<u64> as Amount,
        /// What the curve sold it for.
        pub quote_mint: Pubkey,
        /// Its decimals.
        pub quote_decimals: Option<u8>,
        /// How much of that entered the pool.
        pub quote_amount: Option<u64> as Amount,
        /// The bonding curve, which is the `pool` of the coin's [`Launch`].
        pub curve: Pubkey,
        /// The new pool.
        pub pool: Pubkey,
        /// The name of that pool's venue.
        pub pool_surface: String,
    }
}

impl Graduation {
    /// The move of `pair`'s base by `call`. `from` and `to` are each a venue's name and an account. Its optional fields
    /// are `None`.
    pub fn new(
        call: Call<'_>,
        context: BlockContext,
        pair: Pair,
        from: (&str, Pubkey),
        to: (&str, Pubkey),
    ) -> Self {
        Self {
            signature: call.bundle().signature,
            slot: call.bundle().slot,
            block_time: context.block_time,
            transaction_index: context.transaction_index,
            execution_index: call.instruction().execution_index,
            instruction_path: call.path().clone(),
            surface: from.0.into(),
            program_id: *call.program_id(),
            mint: pair.base_mint,
            decimals: None,
            amount: None,
            quote_mint: pair.quote_mint,
            quote_decimals: None,
            quote_amount: None,
            curve: from.1,
            pool: to.1,
            pool_surface: to.0.into(),
        }
    }
}
