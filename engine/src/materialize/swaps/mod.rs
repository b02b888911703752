//! Swaps as their traders see them, from end to end. docs/activity.md gives the rules.
//!
//! A transaction's transfers become `payments` between owners, and its legs become `hops`. `trails` follow the money back
//! from each hop, which puts hops in `groups` by payer. A group falls into `chains`, one for each swap. Each gets its
//! `parties`, its amounts in `settlement`, and its `costs`.

mod chains;
mod costs;
mod groups;
mod hops;
mod parties;
mod payments;
mod settlement;
mod shares;
mod tips;
mod trails;

use std::collections::BTreeMap;

use self::settlement::Draft;
pub(crate) use self::tips::is_tip_account;
use self::trails::Flows;
use super::dataset::Dataset;
use super::derived::Derived;
use super::pair::Pair;
use crate::{Diagnostic, InstructionPath, Pubkey, Signature};

crate::row! {
    /// One swap of one trader, through any number of pools. Amounts are in base units, and SOL is wrapped SOL.
    ///
    /// The five costs in lamports are outside the amounts. They are what the trader itself paid in the whole
    /// transaction, and are recorded on its first swap there.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Swap in "kb_sol_mat_swap_events" {
        /// Its transaction.
        pub signature: Signature,
        /// The slot in which it landed.
        pub slot: u64,
        /// The block's time, in seconds since 1970.
        pub block_time: Option<i64>,
        /// The transaction's position in its block.
        pub transaction_index: Option<u32>,
        /// Its position among the transaction's swaps, by which its trades point to it.
        pub swap_index: u32,
        /// The top-level instruction in which it starts.
        pub instruction_path: InstructionPath,
        /// Whose swap it is, unless that cannot be settled.
        pub trader: Option<Pubkey>,
        /// How that is known.
        pub attribution: Attribution,
        /// Who got the output, unless several shared it.
        pub recipient: Option<Pubkey>,
        /// Who paid for the transaction.
        pub fee_payer: Pubkey,
        /// The program of that top-level instruction, unless it is the venue itself.
        pub router: Option<Pubkey>,
        /// How many trades point to it.
        pub leg_count: u32,
        /// What went in.
        pub input_mint: Pubkey,
        /// Its decimals.
        pub input_decimals: Option<u8>,
        /// What left the trader.
        pub input_amount: u64 as Amount,
        /// What came out.
        pub output_mint: Pubkey,
        /// Its decimals.
        pub output_decimals: Option<u8>,
        /// What reached the recipient.
        pub output_amount: u64 as Amount,
        /// The part of the input that a platform took before the first pool.
        pub input_fee: u64 as Amount,
        /// What a platform took from the output after the last pool.
        pub output_fee: u64 as Amount,
        /// The fee for the transaction's signatures.
        pub network_fee: u64 as Amount,
        /// The fee for priority.
        pub priority_fee: u64 as Amount,
        /// What went to the tip accounts of Jito and of other services that land transactions.
        pub tip: u64 as Amount,
        /// Other small payments of SOL beside the swap: a bot's fee, or a tip to a service that is not known.
        pub platform_fee: u64 as Amount,
        /// What was paid to open accounts, less what came back from closing some.
        pub rent: i128 as Amount,
        /// False where the transaction does not show all that left or reached the trader, or too much went to others to be a fee.
        pub is_exact: bool,
    }
}

text_enum! {
    /// How a swap's trader is known.
    pub enum Attribution {
        /// It signed, and paid the input.
        Signer = "signer",
        /// It paid the input without signing, as a program's account or through a delegate.
        Owner = "owner",
        /// An escrow paid the input, and it got the output: a keeper filled its order.
        Order = "order",
        /// It signed as the counterparty of another swap, to which the trade points.
        Maker = "maker",
        /// It is not known: the swap may be a signer's own position or someone's order, or it may be any of several's.
        Unsettled = "unsettled",
    }
}

impl Swap {
    /// Its base and its quote.
    pub fn pair(&self) -> Pair {
        Pair::of([self.input_mint, self.output_mint], None)
    }
}

/// The dataset of [`Swap`]s.
#[derive(Debug, Clone, Copy)]
pub struct TraderSwaps;

impl Dataset for TraderSwaps {
    type Row = Swap;

    fn version(&self) -> &str {
        "1"
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<Swap>, Diagnostic> {
        Ok(transaction.attributed().swaps.clone())
    }
}

/// A transaction's swaps, and which of them each call with legs belongs to.
#[derive(Default)]
pub(crate) struct Attributed {
    swaps: Vec<Swap>,
    by_call: BTreeMap<u32, usize>,
}

impl Attributed {
    pub(crate) fn of(transaction: &Derived) -> Self {
        let mut found = Self::default();
        if transaction.swaps.is_empty() {
            return found;
        }
        let mut flows = Flows::new(transaction);
        let drafts = settlement::drafts(&mut flows);
        for (position, draft) in drafts.iter().enumerate() {
            let legs = draft.hops.iter().flat_map(|hop| &flows.hops[*hop].legs);
            found.by_call.extend(legs.map(|call| (*call, position)));
            let mut swap = row(&flows, draft, position as u32);
            if let Some(trader) =
                swap.trader.filter(|_| found.swaps.iter().all(|one| one.trader != swap.trader))
            {
                costs::fill_in(&mut swap, &flows, trader);
            }
            found.swaps.push(swap);
        }
        found
    }

    /// The swap that the legs of the call at this place in call order are part of.
    pub(crate) fn swap_of(&self, execution_index: u32) -> Option<&Swap> {
        self.swaps.get(*self.by_call.get(&execution_index)?)
    }
}

fn row(flows: &Flows<'_>, draft: &Draft, swap_index: u32) -> Swap {
    let (Derived { bundle, context, .. }, first) = (flows.transaction, &flows.hops[draft.hops[0]]);
    let top = &bundle.instructions[first.top as usize];
    let amount = |amount: i128| amount.clamp(0, u64::MAX.into()) as u64;
    Swap {
        signature: bundle.signature,
        slot: bundle.slot,
        block_time: context.block_time,
        transaction_index: context.transaction_index,
        swap_index,
        instruction_path: top.path.clone(),
        trader: draft.trader,
        attribution: draft.attribution,
        recipient: draft.recipient,
        fee_payer: bundle.transaction.fee_payer,
        router: (first.calls.start != first.top || first.is_route).then_some(top.program_id),
        leg_count: draft.hops.iter().map(|hop| flows.hops[*hop].legs.len() as u32).sum(),
        input_mint: draft.input.token.mint,
        input_decimals: draft.input.token.decimals,
        input_amount: amount(draft.input.amount),
        output_mint: draft.output.token.mint,
        output_decimals: draft.output.token.decimals,
        output_amount: amount(draft.output.amount),
        input_fee: amount(draft.input.fee),
        output_fee: amount(draft.output.fee),
        network_fee: 0,
        priority_fee: 0,
        tip: 0,
        platform_fee: amount(draft.sol_fee),
        rent: 0,
        is_exact: draft.is_exact && draft.hops.iter().all(|hop| flows.hops[*hop].is_exact),
    }
}
