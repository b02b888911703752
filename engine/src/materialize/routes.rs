//! Routes: one row for each of an aggregator's swaps, from end to end.

use super::dataset::Dataset;
use super::derived::{Derived, VenueSwaps};
use super::venue::Evidence;
use crate::{Call, Diagnostic, InstructionPath, Pubkey, Signature};

crate::row! {
    /// An aggregator's route. Amounts are in base units. It adds no volume, because its legs are trades.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Route in "kb_sol_mat_route_events" {
        /// Its transaction.
        pub signature: Signature,
        /// The slot in which it landed.
        pub slot: u64,
        /// The block's time, in seconds since 1970.
        pub block_time: Option<i64>,
        /// The transaction's position in its block.
        pub transaction_index: Option<u32>,
        /// The aggregator's instruction's place in call order.
        pub execution_index: u32,
        /// That instruction's place in the call tree.
        pub instruction_path: InstructionPath,
        /// The aggregator's name.
        pub surface: String,
        /// The route's user.
        pub trader: Option<Pubkey>,
        /// Who paid for the transaction.
        pub fee_payer: Pubkey,
        /// What went in.
        pub input_mint: Pubkey,
        /// Its decimals.
        pub input_decimals: Option<u8>,
        /// What the trader paid.
        pub input_amount: u64 as Amount,
        /// What came out.
        pub output_mint: Pubkey,
        /// Its decimals.
        pub output_decimals: Option<u8>,
        /// What the trader got.
        pub output_amount: u64 as Amount,
        /// Whether every leg is on a covered venue, and so is a trade.
        pub is_fully_covered: bool,
    }
}

/// The dataset of [`Route`]s.
#[derive(Debug, Clone, Copy)]
pub struct Routes;

impl Dataset for Routes {
    type Row = Route;

    fn version(&self) -> &str {
        "2"
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<Route>, Diagnostic> {
        let Derived { bundle, context, .. } = transaction;
        let row = |(call, found): (Call<'_>, &VenueSwaps)| {
            let route = found.swaps.route.as_ref()?;
            Some(Route {
                signature: bundle.signature,
                slot: bundle.slot,
                block_time: context.block_time,
                transaction_index: context.transaction_index,
                execution_index: found.execution_index,
                instruction_path: call.path().clone(),
                surface: found.surface.clone(),
                trader: route.trader,
                fee_payer: bundle.transaction.fee_payer,
                input_mint: route.input.mint,
                input_decimals: route.input.decimals,
                input_amount: route.input_amount,
                output_mint: route.output.mint,
                output_decimals: route.output.decimals,
                output_amount: route.output_amount,
                is_fully_covered: route.is_fully_covered
                    || route.leg_count.is_some_and(|legs| covered_callees(transaction, call) >= legs),
            })
        };
        Ok(transaction.calls_with_swaps().filter_map(row).collect())
    }
}

/// How many of the calls that `route` makes are declared swaps, on whichever venues the pipeline has.
fn covered_callees(transaction: &Derived, route: Call<'_>) -> usize {
    let is_covered = |callee: &Call<'_>| {
        transaction.swaps.iter().any(|found| {
            found.execution_index == callee.instruction().execution_index
                && found.swaps.legs.iter().any(|leg| leg.evidence != Evidence::Inferred)
        })
    };
    route.children().filter(is_covered).count()
}
