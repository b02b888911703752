//! What a wallet's swaps and fees were worth.

use std::collections::{BTreeMap, BTreeSet};

use super::lots::Value;
use super::steps::Step;
use crate::Pubkey;
use crate::materialize::{Candle, Resolution, Swap, WRAPPED_SOL, is_quote};
use crate::read::usd::{UsdPrices, leading};
use crate::store::{Comparison, Field, Query, Result, Session};

/// In seconds. A token that is no quote moves fast, so only the minutes around a swap price it.
const NEAR: i64 = 120;

#[derive(Default)]
pub(super) struct Values {
    dollars: UsdPrices,
    /// The minutes in which tokens that were swapped for no quote traded against one, by token and start.
    minutes: BTreeMap<(Pubkey, i64), Vec<Candle>>,
}

impl Values {
    pub(super) fn fetch(session: &mut dyn Session, steps: &[Step]) -> Result<Self> {
        let dated = || steps.iter().filter_map(|step| Some((step, step.block_time?)));
        let sides = || {
            dated().flat_map(|(step, time)| step.swaps.iter().map(move |swap| (swap.pair().mints(), time)))
        };
        let unquoted = sides().filter(|([_, quote], _)| !is_quote(*quote));
        let unquoted = BTreeSet::from_iter(unquoted.flat_map(|(mints, time)| mints.map(|mint| (mint, time))));
        let ranges = Vec::from_iter(unquoted.iter().flat_map(|(mint, time)| {
            crate::materialize::QUOTES.iter().map(move |(_, quote)| (mint, quote, time - NEAR, time + NEAR))
        }));
        let filters = [
            (Candle::base_mint, Comparison::Equal),
            (Candle::quote_mint, Comparison::Equal),
            (Candle::start_time, Comparison::AtLeast),
            (Candle::start_time, Comparison::AtMost),
        ];
        let keys = ranges.iter().map(|(base, quote, first, last)| {
            [base.to_value(), quote.to_value(), first.to_value(), last.to_value()]
        });
        let query =
            Query::of::<Candle>().equal(Candle::resolution, &Resolution::Minute).for_each(&filters, keys);
        let mut minutes = BTreeMap::<_, Vec<_>>::new();
        for candle in session.fetch::<Candle>(&query)?.into_iter().filter(|candle| candle.close.is_some()) {
            minutes.entry((candle.base_mint, candle.start_time)).or_default().push(candle);
        }

        let of_minutes = minutes.values().flatten().map(|candle| (candle.quote_mint, candle.start_time));
        let of_swaps = sides().flat_map(|(mints, time)| mints.map(|mint| (mint, time)));
        let wanted = dated().map(|(_, time)| (WRAPPED_SOL, time)).chain(of_swaps).chain(of_minutes);
        Ok(Self { dollars: UsdPrices::fetch(session, wanted)?, minutes })
    }

    /// By its amount of SOL or of another quote, else by the candles of what was sold, else of what was bought.
    pub(super) fn of_swap(&self, swap: &Swap) -> Value {
        let sides = [(swap.input_mint, swap.input_amount), (swap.output_mint, swap.output_amount)];
        let (quote, amount) = leading(sides);
        let [in_sol, in_usd] = match is_quote(quote) {
            true => self.of_quote(quote, amount.into(), swap.block_time),
            false => {
                sides.into_iter().find_map(|side| self.by_candles(side, swap.block_time?)).unwrap_or_default()
            }
        };
        let lamports =
            sides.into_iter().find(|(mint, _)| *mint == WRAPPED_SOL).map(|(_, lamports)| lamports.into());
        [lamports.or(in_sol), in_usd]
    }

    /// At the ratio of the volumes in the nearest minute, which has the swap's own legs if they passed through a quote.
    fn by_candles(&self, (mint, amount): (Pubkey, u64), time: i64) -> Option<Value> {
        let near =
            self.minutes.range((mint, time - NEAR)..=(mint, time + NEAR)).flat_map(|(_, candles)| candles);
        let candle =
            near.min_by_key(|candle| ((candle.start_time - (time - time % 60)).abs(), -candle.base_volume))?;
        let worth = i128::from(amount).checked_mul(candle.quote_volume)?.checked_div(candle.base_volume)?;
        Some(self.of_quote(candle.quote_mint, worth, Some(candle.start_time)))
    }

    /// What so much of a quote is worth at `time`.
    pub(super) fn of_quote(&self, mint: Pubkey, amount: i128, time: Option<i64>) -> Value {
        const MANY_LAMPORTS: i128 = 1_000_000_000_000_000_000;
        let usd = self.dollars.at(mint, time).and_then(|price| price.value_of(amount)).map(|usd| usd.0);
        let converted = || {
            let of_many = self.dollars.at(WRAPPED_SOL, time)?.value_of(MANY_LAMPORTS)?.0;
            usd?.checked_mul(MANY_LAMPORTS)?.checked_div(of_many)
        };
        let sol = if mint == WRAPPED_SOL { Some(amount) } else { converted() };
        // No real swap is worth more, and the shares of such a value cannot overflow.
        [sol, usd].map(|value| value.filter(|value| value.unsigned_abs() <= u64::MAX.into()))
    }
}
