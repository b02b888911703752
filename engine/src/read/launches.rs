//! Launches, graduations and liquidity events as listings. None of them has a side.

use std::collections::{BTreeMap, BTreeSet};

use super::filter::{Condition, MarketFilter};
use super::listing::Listed;
use crate::Pubkey;
use crate::materialize::{Graduation, Launch, LiquidityEvent, Place, Trade};
use crate::store::{self, Column, Query, Result, Row, Storage};

impl Listed for Launch {
    const REFUSED: &[Condition] = &[Condition::Side, Condition::Amount, Condition::Usd];

    fn place(&self) -> Place {
        Place::new(self.slot, self.transaction_index, self.signature, (self.execution_index, 0))
    }

    fn block_time(&self) -> Option<i64> {
        self.block_time
    }

    fn walks(filter: &MarketFilter) -> Vec<Query> {
        walks::<Self>(filter, &[Self::pool], &[Self::creator, Self::payer], [Self::mint, Self::quote_mint])
    }

    fn matches(&self, filter: &MarketFilter, _: &[Trade]) -> bool {
        filter.has_mints([self.mint, self.quote_mint])
            && has_parties(filter, &[&self.surface], &[self.pool], &[self.creator, self.payer])
    }
}

impl Listed for Graduation {
    const REFUSED: &[Condition] = &[Condition::Trader, Condition::Side, Condition::Amount, Condition::Usd];

    fn place(&self) -> Place {
        Place::new(self.slot, self.transaction_index, self.signature, (self.execution_index, 0))
    }

    fn block_time(&self) -> Option<i64> {
        self.block_time
    }

    fn walks(filter: &MarketFilter) -> Vec<Query> {
        walks::<Self>(filter, &[Self::curve, Self::pool], &[], [Self::mint, Self::quote_mint])
    }

    fn matches(&self, filter: &MarketFilter, _: &[Trade]) -> bool {
        filter.has_mints([self.mint, self.quote_mint])
            && has_parties(filter, &[&self.surface, &self.pool_surface], &[self.curve, self.pool], &[])
    }
}

impl Listed for LiquidityEvent {
    const REFUSED: &[Condition] = &[Condition::Side, Condition::Amount, Condition::Usd];

    fn place(&self) -> Place {
        Place::new(
            self.slot,
            self.transaction_index,
            self.signature,
            (self.execution_index, self.kind as u32),
        )
    }

    fn block_time(&self) -> Option<i64> {
        self.block_time
    }

    fn walks(filter: &MarketFilter) -> Vec<Query> {
        walks::<Self>(filter, &[Self::pool], &[Self::provider], [Self::base_mint, Self::quote_mint])
    }

    fn matches(&self, filter: &MarketFilter, _: &[Trade]) -> bool {
        let has_mints = match (self.base_mint, self.quote_mint) {
            (Some(base), Some(quote)) => filter.has_mints([base, quote]),
            (base, quote) => {
                filter.pair.is_none() && filter.mint.is_none_or(|mint| base.or(quote) == Some(mint))
            }
        };
        has_mints && has_parties(filter, &[&self.surface], &[self.pool], &[self.provider])
    }
}

/// A query for each column that may hold the filter's pool, else its trader, else one of its mints.
fn walks<R: Row>(
    filter: &MarketFilter,
    pools: &[Column],
    traders: &[Column],
    mints: [Column; 2],
) -> Vec<Query> {
    let each = |columns: &[Column], key: Pubkey| {
        columns.iter().map(|column| Query::of::<R>().equal(*column, &key)).collect()
    };
    match (filter.pool, filter.trader, filter.pair, filter.mint) {
        (Some(pool), ..) => each(pools, pool),
        (_, Some(trader), ..) => each(traders, trader),
        (.., None, Some(mint)) => each(&mints, mint),
        _ => filter.mint_walks(Query::of::<R>(), mints),
    }
}

fn has_parties(filter: &MarketFilter, venues: &[&String], pools: &[Pubkey], traders: &[Pubkey]) -> bool {
    filter.venue.as_ref().is_none_or(|venue| venues.contains(&venue))
        && filter.pool.is_none_or(|pool| pools.contains(&pool))
        && filter.trader.is_none_or(|trader| traders.contains(&trader))
}

/// The graduation from each of these bonding curves that has a stored one.
pub fn graduations(storage: &dyn Storage, curves: &BTreeSet<Pubkey>) -> Result<BTreeMap<Pubkey, Graduation>> {
    let query = Query::of::<Graduation>().any_of(Graduation::curve, curves);
    let found = store::read(storage, |session| session.fetch::<Graduation>(&query))?;
    Ok(found.into_iter().map(|graduation| (graduation.curve, graduation)).collect())
}
