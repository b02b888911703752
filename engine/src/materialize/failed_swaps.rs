//! Swaps that were asked for in transactions that failed.

use super::dataset::Dataset;
use super::derived::Derived;
use super::venue::Token;
use crate::{Call, Diagnostic, InstructionPath, Pubkey, Signature};

/// What a swap's instruction asks for. What it does not say is `None`.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct SwapRequest {
    /// The authority over the input.
    pub user_account: Option<Pubkey>,
    /// The first pool.
    pub pool: Option<Pubkey>,
    /// What is to go in.
    pub input: Option<Token>,
    /// What is to come out.
    pub output: Option<Token>,
    /// How much is to go in, or the most if the output is fixed.
    pub amount_in: Option<u64>,
    /// The least that is to come out.
    pub min_amount_out: Option<u64>,
    /// Whether exactly `min_amount_out` is to come out.
    pub is_exact_out: bool,
}

crate::row! {
    /// A swap or a route in a transaction that failed, whether or not it was the cause. Amounts are in base units.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct FailedSwap in "kb_sol_mat_failed_swap_events" {
        /// Its transaction.
        pub signature: Signature,
        /// The slot in which it landed.
        pub slot: u64,
        /// The block's time, in seconds since 1970.
        pub block_time: Option<i64>,
        /// The transaction's position in its block.
        pub transaction_index: Option<u32>,
        /// The venue's instruction's place in call order.
        pub execution_index: u32,
        /// That instruction's place in the call tree.
        pub instruction_path: InstructionPath,
        /// The venue's name, or the aggregator's.
        pub surface: String,
        /// The first pool.
        pub pool: Option<Pubkey>,
        /// The authority over the input, if it signed.
        pub trader: Option<Pubkey>,
        /// Who paid for the transaction.
        pub fee_payer: Pubkey,
        /// The program of the top-level instruction, unless that is the venue's.
        pub router: Option<Pubkey>,
        /// What was to go in.
        pub input_mint: Option<Pubkey>,
        /// Its decimals.
        pub input_decimals: Option<u8>,
        /// How much, or the most if the output was fixed.
        pub amount_in: Option<u64> as Amount,
        /// What was to come out.
        pub output_mint: Option<Pubkey>,
        /// Its decimals.
        pub output_decimals: Option<u8>,
        /// The least.
        pub min_amount_out: Option<u64> as Amount,
        /// Whether exactly that was to come out.
        pub is_exact_out: bool,
        /// The name of the transaction's error, if an IDL or the logs give one.
        pub error_name: Option<String>,
        /// The failed program's own code for it.
        pub error_code: Option<u32>,
        /// The program of the deepest call known to have failed.
        pub failed_program_id: Option<Pubkey>,
        /// The transaction's fee in lamports, on its first row. Later ones have 0.
        pub fee: u64 as Amount,
    }
}

/// The dataset of [`FailedSwap`]s.
#[derive(Debug, Clone, Copy)]
pub struct FailedSwaps;

impl Dataset for FailedSwaps {
    type Row = FailedSwap;

    fn version(&self) -> &str {
        "1"
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<FailedSwap>, Diagnostic> {
        let Derived { bundle, context, .. } = transaction;
        let (summary, mut rows) = (&bundle.transaction, Vec::new());
        for (surface, execution_index, request) in &transaction.requests {
            let Some(call) = bundle.call(*execution_index) else { continue };
            let callers = Vec::from_iter(std::iter::successors(call.parent(), |caller| caller.parent()));
            let is_listed = |caller: &Call<'_>| {
                rows.iter().any(|row: &FailedSwap| row.instruction_path == *caller.path())
            };
            if callers.iter().any(is_listed) {
                continue;
            }
            let signs =
                |user: &Pubkey| bundle.account_keys.iter().any(|key| key.is_signer && key.pubkey == *user);
            rows.push(FailedSwap {
                signature: bundle.signature,
                slot: bundle.slot,
                block_time: context.block_time,
                transaction_index: context.transaction_index,
                execution_index: *execution_index,
                instruction_path: call.path().clone(),
                surface: surface.clone(),
                pool: request.pool,
                trader: request.user_account.filter(signs),
                fee_payer: summary.fee_payer,
                router: callers.last().map(|top| *top.program_id()),
                input_mint: request.input.map(|token| token.mint),
                input_decimals: request.input.and_then(|token| token.decimals),
                amount_in: request.amount_in,
                output_mint: request.output.map(|token| token.mint),
                output_decimals: request.output.and_then(|token| token.decimals),
                min_amount_out: request.min_amount_out,
                is_exact_out: request.is_exact_out,
                error_name: transaction.error_name.clone(),
                error_code: summary.error.as_ref().and_then(|error| error.custom_code()),
                failed_program_id: summary.failed_program_id,
                fee: summary.fee.filter(|_| rows.is_empty()).unwrap_or(0),
            });
        }
        Ok(rows)
    }
}
