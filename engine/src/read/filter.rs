//! The conditions that listings and the feed share.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::listing::TokenAmount;
use crate::Pubkey;
use crate::materialize::{Pair, Side, Trade, Usd, WholeAmount};
use crate::store::{Column, Comparison, Query, Result, Session, StoreError};

/// Conditions that must all hold. The default selects everything.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct MarketFilter {
    /// It is between these two mints. Rows are given with this base and this quote, whichever way they are stored.
    pub pair: Option<Pair>,
    /// It is in this pool.
    pub pool: Option<Pubkey>,
    /// It has this mint on either side.
    pub mint: Option<Pubkey>,
    /// It is by this trader. For candles, the trader stands for the pairs that it traded.
    pub trader: Option<Pubkey>,
    /// At this second since 1970 or later.
    pub since: Option<i64>,
    /// Before this second.
    pub until: Option<i64>,
    /// In these slots.
    pub slots: Option<RangeInclusive<u64>>,
    /// On the venue of this name.
    pub venue: Option<String>,
    /// It buys or sells the base of `pair`, else `mint`, else its own base.
    pub side: Option<Side>,
    /// It moves at least so many whole tokens of `mint`, or else of the base of `pair`. One of the two must be given.
    pub min_amount: Option<WholeAmount>,
    /// It moves at most so many.
    pub max_amount: Option<WholeAmount>,
    /// Amounts are compared with those two as wallets show them with this [multiplier](super::TokenDisplay::multiplier).
    pub amount_multiplier: Option<f64>,
    /// It has a [dollar value](super::usd_values), which is at least this.
    pub min_usd: Option<Usd>,
    /// It has one, which is at most this.
    pub max_usd: Option<Usd>,
}

text_enum! {
    /// A kind of condition of a [`MarketFilter`]. A read refuses a filter that has one that it cannot honour.
    pub enum Condition {
        /// `pair`
        Pair = "pair",
        /// `pool`
        Pool = "pool",
        /// `mint`
        Mint = "mint",
        /// `trader`
        Trader = "trader",
        /// `since` and `until`
        Time = "time",
        /// `slots`
        Slots = "slots",
        /// `venue`
        Venue = "venue",
        /// `side`
        Side = "side",
        /// `min_amount` and `max_amount`
        Amount = "amount",
        /// `min_usd` and `max_usd`
        Usd = "dollar value",
    }
}

impl MarketFilter {
    fn conditions(&self) -> impl Iterator<Item = Condition> {
        let conditions = [
            (Condition::Pair, self.pair.is_some()),
            (Condition::Pool, self.pool.is_some()),
            (Condition::Mint, self.mint.is_some()),
            (Condition::Trader, self.trader.is_some()),
            (Condition::Time, self.since.or(self.until).is_some()),
            (Condition::Slots, self.slots.is_some()),
            (Condition::Venue, self.venue.is_some()),
            (Condition::Side, self.side.is_some()),
            (Condition::Amount, self.min_amount.or(self.max_amount).is_some()),
            (Condition::Usd, self.min_usd.or(self.max_usd).is_some()),
        ];
        conditions.into_iter().filter_map(|(condition, is_given)| is_given.then_some(condition))
    }

    pub(crate) fn has(&self, condition: Condition) -> bool {
        self.conditions().any(|own| own == condition)
    }

    /// Fails if it has a condition that is not one of `allowed`.
    pub(crate) fn allow(&self, allowed: &[Condition]) -> Result<()> {
        self.refuse(&Vec::from_iter(self.conditions().filter(|own| !allowed.contains(own))))
    }

    /// Fails if it has one of the conditions `refused`, or an amount with no token.
    pub fn refuse(&self, refused: &[Condition]) -> Result<()> {
        if let Some(condition) = self.conditions().find(|own| refused.contains(own)) {
            return Err(StoreError::rejected(format_args!("these rows cannot be filtered by {condition}")));
        }
        match self.has(Condition::Amount) && self.measured_mint().is_none() {
            true => Err(StoreError::rejected("a filter by amount needs a mint or a pair")),
            false => Ok(()),
        }
    }

    /// The token that the conditions on amounts are about.
    pub fn measured_mint(&self) -> Option<Pubkey> {
        self.mint.or(self.pair.map(|pair| pair.base_mint))
    }

    /// Whether a row that moves `amounts` meets the conditions on amounts. It does not if the decimals are unknown.
    pub(super) fn has_amount(&self, amounts: Option<[TokenAmount; 2]>) -> bool {
        let measured = amounts.into_iter().flatten().find(|own| Some(own.mint) == self.measured_mint());
        let shown = |own: TokenAmount| match self.amount_multiplier {
            Some(by) => Some(WholeAmount::new((own.base_units as f64 * by).round() as u128, own.decimals?)),
            None => own.whole(),
        };
        is_between(measured.and_then(shown), self.min_amount, self.max_amount)
    }

    /// Whether a row that gives `output` for another mint, and whose own base is `base`, meets the condition on the side.
    pub(super) fn has_side(&self, output: Pubkey, base: Pubkey) -> bool {
        let subject = self.pair.map(|pair| pair.base_mint).or(self.mint).unwrap_or(base);
        self.side.is_none_or(|side| (side == Side::Buy) == (output == subject))
    }

    /// Whether a row that is worth `value` meets the conditions on dollars.
    pub fn has_value(&self, value: Option<Usd>) -> bool {
        is_between(value, self.min_usd, self.max_usd)
    }

    pub(crate) fn is_in_range(&self, slot: u64, block_time: Option<i64>) -> bool {
        self.slots.as_ref().is_none_or(|slots| slots.contains(&slot))
            && self.since.is_none_or(|since| block_time.is_some_and(|time| time >= since))
            && self.until.is_none_or(|until| block_time.is_some_and(|time| time < until))
    }

    /// Whether a row between these two mints, in either order, meets the conditions on the pair and the mint.
    pub(crate) fn has_mints(&self, [a, b]: [Pubkey; 2]) -> bool {
        self.pair.is_none_or(|pair| [[a, b], [b, a]].contains(&pair.mints()))
            && self.mint.is_none_or(|mint| mint == a || mint == b)
    }

    /// The slots that can have rows which meet the conditions on slots and times.
    pub(super) fn slots_to_read(&self, session: &mut dyn Session) -> Result<Option<RangeInclusive<u64>>> {
        let last = self.until.map_or(Some(i64::MAX), |until| until.checked_sub(1));
        Ok(self.own_part_of(match last {
            _ if !self.has(Condition::Time) => Some(0..=u64::MAX),
            Some(last) => session.slots_at(Some(self.since.unwrap_or(i64::MIN)..=last))?,
            None => None,
        }))
    }

    /// The slots that can have rows with no block time which meet the condition on slots.
    pub(super) fn undated_slots(&self, session: &mut dyn Session) -> Result<Option<RangeInclusive<u64>>> {
        Ok(self.own_part_of(session.slots_at(None)?))
    }

    fn own_part_of(&self, slots: Option<RangeInclusive<u64>>) -> Option<RangeInclusive<u64>> {
        let ((first, last), own) = (slots?.into_inner(), self.slots.clone().unwrap_or(0..=u64::MAX));
        Some(first.max(*own.start())..=last.min(*own.end())).filter(|part| !part.is_empty())
    }

    /// Adds the conditions on times to a query whose rows have theirs in `time`.
    pub(crate) fn in_times(&self, query: Query, time: Column) -> Query {
        let bounds = [(self.since, Comparison::AtLeast), (self.until, Comparison::Less)];
        let bounds = bounds.into_iter().filter_map(|(bound, comparison)| Some((bound?, comparison)));
        bounds.fold(query, |query, (bound, comparison)| query.filter(time, comparison, &bound))
    }

    /// The queries whose rows together meet the conditions on the mints in two columns. Each can walk one index.
    pub(crate) fn mint_walks(&self, query: Query, [first, second]: [Column; 2]) -> Vec<Query> {
        let of_pair =
            |pair: Pair| query.clone().equal(first, &pair.base_mint).equal(second, &pair.quote_mint);
        match (self.pair, self.mint) {
            (Some(pair), Some(mint)) if !pair.mints().contains(&mint) => Vec::new(),
            (Some(pair), _) => BTreeSet::from([pair, pair.inverted()]).into_iter().map(of_pair).collect(),
            (None, Some(mint)) => vec![
                query.clone().equal(first, &mint),
                query.equal(second, &mint).filter(first, Comparison::NotEqual, &mint),
            ],
            (None, None) => vec![query],
        }
    }

    /// Whether `trade` meets the conditions on the pool and the venue.
    pub(crate) fn has_market_of(&self, trade: &Trade) -> bool {
        self.pool.is_none_or(|pool| pool == trade.pool)
            && self.venue.as_ref().is_none_or(|venue| *venue == trade.surface)
    }

    /// The trades that meet those two conditions.
    pub(crate) fn market_walk(&self) -> Query {
        let query = self.pool.iter().fold(Query::of::<Trade>(), |query, pool| query.equal(Trade::pool, pool));
        self.venue.iter().fold(query, |query, venue| query.equal(Trade::surface, venue))
    }
}

/// What is unknown passes only where there is no bound.
fn is_between<T: Ord + Copy>(value: Option<T>, min: Option<T>, max: Option<T>) -> bool {
    value.map_or(min.or(max).is_none(), |value| {
        min.is_none_or(|min| min <= value) && max.is_none_or(|max| value <= max)
    })
}
