//! A wallet's profit and loss, first in, first out. docs/activity.md gives the rules.

mod lots;
mod order;
mod steps;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use self::lots::Lots;
use self::steps::Step;
use self::values::Values;
use super::history::{History, history_in};
use crate::Pubkey;
use crate::codec::decimal;
use crate::materialize::{Swap, WRAPPED_SOL};
use crate::store::tables::{Processor, QueueRow};
use crate::store::{self, Column, Query, Result, Row, Session, Storage};
use crate::token::SOL_DECIMALS;

/// What a wallet made on its swaps.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Pnl {
    /// Each token that it swapped or held, in the order of the mints. SOL is the unit of account, so its own
    /// entry has only arbitrages, tips that were sent alone, and the fees of failed transactions.
    pub tokens: Vec<TokenPnl>,
    /// How many swaps it made.
    pub swaps: u64,
    /// How many of them are not exact.
    pub inexact_swaps: u64,
    /// How many failed transactions it paid for.
    pub failed_transactions: u64,
    /// Whether the store has all of its transactions.
    pub history: History,
}

/// What a wallet did with one token. Amounts are in its base units.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TokenPnl {
    /// The token.
    pub mint: Pubkey,
    /// Its decimals.
    pub decimals: Option<u8>,
    /// What swaps gave.
    #[serde(serialize_with = "decimal")]
    pub bought: i128,
    /// What swaps took.
    #[serde(serialize_with = "decimal")]
    pub sold: i128,
    /// What came by transfer, or before or between the stored transactions. Its cost is unknown.
    #[serde(serialize_with = "decimal")]
    pub received: i128,
    /// What left in those ways. It takes its cost along, and realizes nothing.
    #[serde(serialize_with = "decimal")]
    pub sent: i128,
    /// What is left.
    #[serde(serialize_with = "decimal")]
    pub held: i128,
    /// In lamports.
    pub sol: PnlFigures,
    /// In millionths of a dollar.
    pub usd: PnlFigures,
}

/// A token's results in one currency. What has no known value in it is left out of the sums, and counted apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
#[non_exhaustive]
pub struct PnlFigures {
    /// What was paid for all that was bought.
    #[serde(serialize_with = "decimal")]
    pub spent: i128,
    /// What all that was sold brought.
    #[serde(serialize_with = "decimal")]
    pub proceeds: i128,
    /// The cost of what is held.
    #[serde(serialize_with = "decimal")]
    pub cost: i128,
    /// Proceeds less cost, over the sales for which both are known. Fees are not taken off.
    #[serde(serialize_with = "decimal")]
    pub realized: i128,
    /// The network fees, priority fees, tips and platform fees beside its swaps.
    #[serde(serialize_with = "decimal")]
    pub fees: i128,
    /// The fees of failed transactions. Only SOL has them.
    #[serde(serialize_with = "decimal")]
    pub failed_fees: i128,
    /// How much of the token is held at an unknown cost, in its base units.
    #[serde(serialize_with = "decimal")]
    pub held_at_unknown_cost: i128,
    /// How much was sold with an unknown cost or unknown proceeds, in its base units.
    #[serde(serialize_with = "decimal")]
    pub sold_at_unknown_profit: i128,
    /// How many swaps and fees have no price in this currency.
    pub unpriced: u64,
}

/// The profit and loss of any address, over all of its stored transactions. It does not depend on their order of arrival.
pub fn pnl(storage: &dyn Storage, wallet: &Pubkey) -> Result<Pnl> {
    store::read(storage, |session| {
        let mut book = Book { values: Values::default(), tokens: BTreeMap::new(), balances: HashMap::new() };
        let (mut pages, mut underived) = (steps::Pages::of(wallet), BTreeSet::new());
        let (mut swaps, mut inexact_swaps, mut failed_transactions) = (0, 0, 0);
        while let Some(steps) = pages.next(session)? {
            book.values = Values::fetch(session, &steps)?;
            for step in &steps {
                book.enter(step);
                swaps += step.swaps.len() as u64;
                inexact_swaps += step.swaps.iter().filter(|swap| !swap.is_exact).count() as u64;
                failed_transactions += u64::from(step.failed_fee.is_some());
            }
            underived.extend(underived_slots(session, &steps)?);
            underived = underived.first().into_iter().chain(underived.last()).copied().collect();
        }
        let mut history = history_in(session, wallet, &(0..=u64::MAX))?;
        history.add_gap(underived, "not_materialized");
        let tokens = book.tokens.into_values().map(Lots::finish).collect();
        Ok(Pnl { tokens, swaps, inexact_swaps, failed_transactions, history })
    })
}

/// Until its swaps are derived, a transaction's purchases would pass for transfers.
fn underived_slots(session: &mut dyn Session, steps: &[Step]) -> Result<Vec<u64>> {
    let name = Some(Swap::TABLE.name.to_owned());
    if !session.exists(Query::of::<Processor>().equal(Processor::name, &name))? {
        return Ok(steps.iter().map(|step| step.place.slot).collect());
    }
    let signatures = Vec::from_iter(steps.iter().map(|step| step.place.signature));
    let queued =
        session.fetch::<QueueRow>(&Query::of::<QueueRow>().any_of(Column::SIGNATURE, &signatures))?;
    let lacks_swaps = |row: &&QueueRow| row.processor_name.is_none() || row.processor_name == name;
    Ok(queued.iter().filter(lacks_swaps).map(|row| row.slot).collect())
}

/// Whether its output went straight to another wallet.
fn is_delivered(swap: &Swap) -> bool {
    swap.recipient.is_some() && swap.recipient != swap.trader
}

struct Book {
    /// For the steps that are being entered.
    values: Values,
    tokens: BTreeMap<Pubkey, Lots>,
    /// What each token account last held of its mint.
    balances: HashMap<(Pubkey, Pubkey), u64>,
}

impl Book {
    fn token(&mut self, mint: Pubkey, decimals: Option<u8>) -> &mut Lots {
        self.tokens.entry(mint).or_insert_with(|| Lots::new(mint)).with_decimals(decimals)
    }

    fn enter(&mut self, step: &Step) {
        // What the swaps do not explain of each mint's change came or went by transfer.
        let mut transferred = BTreeMap::<_, i128>::new();
        for change in &step.changes {
            let last = self.balances.insert((change.account, change.mint), change.after);
            let token = self.token(change.mint, Some(change.decimals));
            match last {
                None => token.had_before(change.before),
                Some(last) => token.transfer(i128::from(change.before) - i128::from(last)),
            }
            *transferred.entry(change.mint).or_default() +=
                i128::from(change.after) - i128::from(change.before);
        }
        for swap in &step.swaps {
            *transferred.entry(swap.input_mint).or_default() += i128::from(swap.input_amount);
            *transferred.entry(swap.output_mint).or_default() -=
                i128::from(swap.output_amount) * i128::from(!is_delivered(swap));
        }
        transferred.remove(&WRAPPED_SOL);
        let (inward, outward): (Vec<_>, Vec<_>) =
            transferred.into_iter().partition(|(_, change)| *change > 0);
        inward.into_iter().for_each(|(mint, change)| self.token(mint, None).transfer(change));
        step.swaps.iter().for_each(|swap| self.swap(swap));
        outward.into_iter().for_each(|(mint, change)| self.token(mint, None).transfer(change));
        if step.tip > 0 && step.swaps.is_empty() {
            let value = self.values.of_quote(WRAPPED_SOL, step.tip, step.block_time);
            self.token(WRAPPED_SOL, Some(SOL_DECIMALS)).add(value, |figures| &mut figures.fees);
        }
        if let Some(fee) = step.failed_fee {
            let value = self.values.of_quote(WRAPPED_SOL, fee.into(), step.block_time);
            self.token(WRAPPED_SOL, Some(SOL_DECIMALS)).add(value, |figures| &mut figures.failed_fees);
        }
    }

    fn swap(&mut self, swap: &Swap) {
        let (input, output) = ((swap.input_mint, swap.input_amount), (swap.output_mint, swap.output_amount));
        let (time, pair) = (swap.block_time, swap.pair());
        if input.0 == output.0 {
            let gain = i128::from(output.1) - i128::from(input.1);
            let value = self.values.of_quote(input.0, gain, time);
            self.token(input.0, swap.input_decimals).arbitrage(gain, value);
        } else {
            let value = self.values.of_swap(swap);
            if input.0 != WRAPPED_SOL {
                self.token(input.0, swap.input_decimals).sell(input.1, value);
            }
            if output.0 != WRAPPED_SOL {
                self.token(output.0, swap.output_decimals).buy(output.1, value, is_delivered(swap));
            }
        }
        let fees: i128 =
            [swap.network_fee, swap.priority_fee, swap.tip, swap.platform_fee].map(i128::from).iter().sum();
        if fees > 0 {
            let value = self.values.of_quote(WRAPPED_SOL, fees, time);
            let mint = if pair.base_mint == WRAPPED_SOL { pair.quote_mint } else { pair.base_mint };
            self.token(mint, None).add(value, |figures| &mut figures.fees);
        }
    }
}
