//! Trades: one row for each pool that a swap crosses.

use super::dataset::Dataset;
use super::derived::Derived;
use super::pair::{Pair, Side};
use super::place::Place;
use super::venue::Evidence;
use crate::{Diagnostic, InstructionPath, Pubkey, Signature};

crate::row! {
    /// One swap in one pool. Amounts are in base units.
    #[derive(Debug, Clone, PartialEq)]
    #[non_exhaustive]
    pub struct Trade in "kb_sol_mat_trade_events" {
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
        /// Its position among that instruction's trades.
        pub leg_index: u32,
        /// The route that it is a leg of.
        pub route_path: Option<InstructionPath>,
        /// The venue's name.
        pub surface: String,
        /// The venue's program.
        pub program_id: Pubkey,
        /// The pool, or the bonding curve.
        pub pool: Pubkey,
        /// Its swap's trader. Where that is unsettled, the venue's user account if it signed, else the route's user.
        pub trader: Option<Pubkey>,
        /// The venue's user account.
        pub user_account: Pubkey,
        /// Who paid for the transaction.
        pub fee_payer: Pubkey,
        /// What went in.
        pub input_mint: Pubkey,
        /// Its decimals.
        pub input_decimals: Option<u8>,
        /// What entered the pool.
        pub input_amount: u64 as Amount,
        /// What the trader paid, with venue and Token-2022 fees.
        pub paid_amount: Option<u64> as Amount,
        /// What came out.
        pub output_mint: Pubkey,
        /// Its decimals.
        pub output_decimals: Option<u8>,
        /// What left the pool for the trader.
        pub output_amount: u64 as Amount,
        /// What the trader got after those fees.
        pub received_amount: Option<u64> as Amount,
        /// What is bought or sold.
        pub base_mint: Pubkey,
        /// What it is priced in.
        pub quote_mint: Pubkey,
        /// What the trader did with the base.
        pub side: Side,
        /// Whole quote tokens for one whole base token, before known fees. There is none without both amounts and decimals.
        pub price: Option<f64>,
        /// Where the amounts come from.
        pub evidence: Evidence,
        /// How the event and the transfers differ, if they do.
        pub disagreement: Option<String>,
        /// The input's token program.
        pub input_program_id: Option<Pubkey>,
        /// The output's token program.
        pub output_program_id: Option<Pubkey>,
        /// The input that was exchanged, without known fees. A row of an earlier release has none.
        pub priced_input_amount: Option<u64> as Amount,
        /// The output that it bought, before any fee was taken from that.
        pub priced_output_amount: Option<u64> as Amount,
        /// The mint of `lp_fee` and `protocol_fee`.
        pub fee_mint: Option<Pubkey>,
        /// The fee for the pool's liquidity providers. A fee that is not known is `None`, and is part of the price.
        pub lp_fee: Option<u64> as Amount,
        /// The fee for the venue, its platforms and its referrers.
        pub protocol_fee: Option<u64> as Amount,
        /// The mint of `creator_fee`.
        pub creator_fee_mint: Option<Pubkey>,
        /// The fee for the creator of the token or of the pool.
        pub creator_fee: Option<u64> as Amount,
        /// What the pool holds of the input's token after the trade.
        pub input_reserve: Option<u64> as Amount,
        /// The same for the output's token.
        pub output_reserve: Option<u64> as Amount,
        /// The transaction's [`Swap`](super::Swap) that it is a leg of.
        pub swap_index: Option<u32>,
    }
}

/// The dataset of [`Trade`]s.
#[derive(Debug, Clone, Copy)]
pub struct Trades;

impl Dataset for Trades {
    type Row = Trade;

    fn version(&self) -> &str {
        "3"
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<Trade>, Diagnostic> {
        let (Derived { bundle, context, .. }, mut trades) = (transaction, Vec::new());
        for (call, found) in transaction.calls_with_swaps() {
            let swap = transaction.attributed().swap_of(found.execution_index);
            for (leg, leg_index) in found.swaps.legs.iter().zip(0..) {
                let priced = leg.priced_amounts.unwrap_or((leg.input_amount, leg.output_amount));
                let trade = Trade {
                    signature: bundle.signature,
                    slot: bundle.slot,
                    block_time: context.block_time,
                    transaction_index: context.transaction_index,
                    execution_index: found.execution_index,
                    instruction_path: call.path().clone(),
                    leg_index,
                    route_path: leg.route_path.clone(),
                    surface: found.surface.clone(),
                    program_id: *call.program_id(),
                    pool: leg.pool,
                    trader: swap.and_then(|swap| swap.trader).or(leg.trader),
                    user_account: leg.user_account,
                    fee_payer: bundle.transaction.fee_payer,
                    input_mint: leg.input.mint,
                    input_decimals: leg.input.decimals,
                    input_amount: leg.input_amount,
                    paid_amount: leg.paid_amount,
                    output_mint: leg.output.mint,
                    output_decimals: leg.output.decimals,
                    output_amount: leg.output_amount,
                    received_amount: leg.received_amount,
                    base_mint: leg.input.mint,
                    quote_mint: leg.output.mint,
                    side: Side::Sell,
                    price: None,
                    evidence: leg.evidence,
                    disagreement: leg.disagreement.clone(),
                    input_program_id: leg.input.known_program(),
                    output_program_id: leg.output.known_program(),
                    priced_input_amount: Some(priced.0),
                    priced_output_amount: Some(priced.1),
                    fee_mint: leg.fee_mint,
                    lp_fee: leg.lp_fee,
                    protocol_fee: leg.protocol_fee,
                    creator_fee_mint: leg.creator_fee_mint,
                    creator_fee: leg.creator_fee,
                    input_reserve: leg.input_reserve,
                    output_reserve: leg.output_reserve,
                    swap_index: swap.map(|swap| swap.swap_index),
                };
                trades.push(
                    trade.priced_in(Pair::of([leg.input.mint, leg.output.mint], leg.quote_mint).quote_mint),
                );
            }
        }
        Ok(trades)
    }
}

impl Trade {
    /// Its base and its quote.
    pub fn pair(&self) -> Pair {
        Pair { base_mint: self.base_mint, quote_mint: self.quote_mint }
    }

    /// Whether it was recognized by its transfers alone. Such a trade sets no candle's price.
    pub fn is_inferred(&self) -> bool {
        self.evidence == Evidence::Inferred
    }

    pub(crate) fn candle_price(&self) -> Option<f64> {
        self.price.filter(|_| !self.is_inferred())
    }

    /// The input and the output from which its price comes.
    pub fn priced_amounts(&self) -> (u64, u64) {
        let priced = self.priced_input_amount.zip(self.priced_output_amount);
        priced.unwrap_or((self.input_amount, self.output_amount))
    }

    /// The same trade with `quote`, which is one of its two mints, as the quote.
    pub fn priced_in(self, quote: Pubkey) -> Self {
        let side = if self.output_mint == quote { Side::Sell } else { Side::Buy };
        let (base_mint, quote_mint) = side.arrange(self.input_mint, self.output_mint);
        let price = || {
            let end = |decimals: Option<u8>, amount: u64| {
                Some((i32::from(decimals?), amount)).filter(|_| amount > 0)
            };
            let (input, output) = self.priced_amounts();
            let (input, output) = (end(self.input_decimals, input)?, end(self.output_decimals, output)?);
            let ((base_decimals, base), (quote_decimals, quote)) = side.arrange(input, output);
            // Powers of ten are exact and their reciprocals are not.
            let scale = |exponent: i32| 10f64.powi(exponent.max(0));
            let shift = base_decimals - quote_decimals;
            Some(quote as f64 * scale(shift) / (base as f64 * scale(-shift)))
        };
        Self { base_mint, quote_mint, side, price: price(), ..self }
    }

    pub(crate) fn order(&self) -> Place {
        Place::new(self.slot, self.transaction_index, self.signature, (self.execution_index, self.leg_index))
    }
}
