//! What is held of one token, in the order in which it came.

use std::collections::VecDeque;

use super::{PnlFigures, TokenPnl};
use crate::Pubkey;
use crate::materialize::WRAPPED_SOL;

/// In lamports and in millionths of a dollar, where each is known. Its size fits a `u64`.
pub(super) type Value = [Option<i128>; 2];

const UNKNOWN: Value = [None; 2];

/// So many tokens, and what they cost or brought together.
#[derive(Clone, Copy)]
struct Lot {
    amount: u64,
    value: Value,
}

impl Lot {
    /// Takes off `amount` with its share of the value, rounded down. The last share has the rest, so nothing is lost.
    fn split_off(&mut self, amount: u64) -> Value {
        let share =
            |whole: i128| (whole.unsigned_abs() * u128::from(amount) / u128::from(self.amount)) as i128;
        let shares = self.value.map(|whole| whole.map(share));
        self.value = [0, 1].map(|currency| Some(self.value[currency]? - shares[currency]?));
        self.amount -= amount;
        shares
    }
}

pub(super) struct Lots {
    totals: TokenPnl,
    queue: VecDeque<Lot>,
}

impl Lots {
    pub(super) fn new(mint: Pubkey) -> Self {
        let (bought, sold, received, sent, held, sol, usd) = Default::default();
        let totals = TokenPnl { mint, decimals: None, bought, sold, received, sent, held, sol, usd };
        Self { totals, queue: VecDeque::new() }
    }

    pub(super) fn with_decimals(&mut self, decimals: Option<u8>) -> &mut Self {
        self.totals.decimals = self.totals.decimals.or(decimals);
        self
    }

    fn figures(&mut self) -> [&mut PnlFigures; 2] {
        [&mut self.totals.sol, &mut self.totals.usd]
    }

    /// Adds `value` to one of the sums.
    pub(super) fn add(&mut self, value: Value, sum: fn(&mut PnlFigures) -> &mut i128) {
        for (figures, value) in self.figures().into_iter().zip(value) {
            figures.unpriced += u64::from(value.is_none());
            *sum(figures) += value.unwrap_or(0);
        }
    }

    /// What an account had when it is first seen is older than all the rest.
    pub(super) fn had_before(&mut self, amount: u64) {
        self.totals.received += i128::from(amount);
        self.queue.push_front(Lot { amount, value: UNKNOWN });
    }

    pub(super) fn transfer(&mut self, change: i128) {
        let amount = u64::try_from(change.unsigned_abs()).unwrap_or(u64::MAX);
        if change > 0 {
            self.totals.received += i128::from(amount);
            self.queue.push_back(Lot { amount, value: UNKNOWN });
        } else {
            self.totals.sent += i128::from(amount);
            self.take(amount);
        }
    }

    /// What is delivered to another wallet leaves with its own cost, and never joins the queue.
    pub(super) fn buy(&mut self, amount: u64, cost: Value, is_delivered: bool) {
        self.totals.bought += i128::from(amount);
        self.add(cost, |figures| &mut figures.spent);
        match is_delivered {
            true => self.totals.sent += i128::from(amount),
            false => self.queue.push_back(Lot { amount, value: cost }),
        }
    }

    pub(super) fn sell(&mut self, amount: u64, proceeds: Value) {
        self.totals.sold += i128::from(amount);
        self.add(proceeds, |figures| &mut figures.proceeds);
        let mut sale = Lot { amount, value: proceeds };
        for part in self.take(amount) {
            let brought = sale.split_off(part.amount);
            for (currency, figures) in self.figures().into_iter().enumerate() {
                match brought[currency].zip(part.value[currency]) {
                    Some((proceeds, cost)) => figures.realized += proceeds - cost,
                    None => figures.sold_at_unknown_profit += i128::from(part.amount),
                }
            }
        }
    }

    /// A circular swap's gain is realized at once where it has a value, and otherwise costs nothing. A loss of tokens
    /// is a sale for nothing.
    pub(super) fn arbitrage(&mut self, gain: i128, value: Value) {
        let amount = u64::try_from(gain.unsigned_abs()).unwrap_or(u64::MAX);
        if self.totals.mint == WRAPPED_SOL {
            self.add(value, |figures| &mut figures.realized);
        } else if gain < 0 {
            self.sell(amount, [Some(0); 2]);
        } else {
            let value = value.map(|value| value.or(Some(0)));
            self.add(value, |figures| &mut figures.realized);
            self.totals.bought += gain;
            self.queue.push_back(Lot { amount, value });
        }
    }

    /// The oldest `amount` of tokens. What is not there must have come unseen.
    fn take(&mut self, mut amount: u64) -> Vec<Lot> {
        let mut parts = Vec::new();
        while amount > 0 {
            let mut oldest = self.queue.pop_front().unwrap_or_else(|| {
                self.totals.received += i128::from(amount);
                Lot { amount, value: UNKNOWN }
            });
            let part = amount.min(oldest.amount);
            if part > 0 {
                parts.push(Lot { amount: part, value: oldest.split_off(part) });
            }
            if oldest.amount > 0 {
                self.queue.push_front(oldest);
            }
            amount -= part;
        }
        parts
    }

    pub(super) fn finish(mut self) -> TokenPnl {
        for lot in std::mem::take(&mut self.queue) {
            self.totals.held += i128::from(lot.amount);
            for (figures, cost) in self.figures().into_iter().zip(lot.value) {
                figures.cost += cost.unwrap_or(0);
                figures.held_at_unknown_cost += i128::from(cost.is_none()) * i128::from(lot.amount);
            }
        }
        self.totals
    }
}
