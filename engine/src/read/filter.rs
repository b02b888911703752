//! The conditions that listings and the feed share.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use crate::Pubkey;
use crate::materialize::{Pair, Side, Trade};
use crate::store::{Column, Comparison, Query};

/// Conditions that must all hold. The default selects everything.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct MarketFilter {
    /// It is between these two mints. Rows are given with this base and this quote, whichever way they are stored.
    pub pair: Option<Pair>,
    /// It is in this pool. For candles, the pool stands for its pair.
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
    /// It buys or sells the base, which is that of `pair` if there is one.
    pub side: Option<Side>,
}

impl MarketFilter {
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
