//! Swaps and failed swaps as listings.

use super::filter::{Condition, MarketFilter};
use super::listing::{Listed, TokenAmount};
use crate::materialize::{FailedSwap, Pair, Place, Swap, Trade};
use crate::store::Query;

/// Whether a swap of these mints, in and then out, meets the conditions on mints and on the side.
fn has_direction(filter: &MarketFilter, mints @ [input, output]: [crate::Pubkey; 2]) -> bool {
    filter.has_mints(mints)
        && (filter.side.is_none() || input != output)
        && filter.has_side(output, Pair::of(mints, None).base_mint)
}

/// A swap is in a pool, or on a venue, if one of its legs is.
impl Listed for Swap {
    const REFUSED: &[Condition] = &[];

    fn place(&self) -> Place {
        Place::new(self.slot, self.transaction_index, self.signature, (self.swap_index, 0))
    }

    fn block_time(&self) -> Option<i64> {
        self.block_time
    }

    fn amounts(&self) -> Option<[TokenAmount; 2]> {
        Some([
            TokenAmount {
                mint: self.input_mint,
                base_units: self.input_amount,
                decimals: self.input_decimals,
            },
            TokenAmount {
                mint: self.output_mint,
                base_units: self.output_amount,
                decimals: self.output_decimals,
            },
        ])
    }

    fn walks(filter: &MarketFilter) -> Vec<Query> {
        match filter.trader {
            Some(trader) => vec![Query::of::<Self>().equal(Self::trader, &trader)],
            None if filter.pool.is_some() => vec![filter.market_walk()],
            None => filter.mint_walks(Query::of::<Self>(), [Self::input_mint, Self::output_mint]),
        }
    }

    fn matches(&self, filter: &MarketFilter, trades: &[Trade]) -> bool {
        let is_leg = |trade: &Trade| trade.swap_index == Some(self.swap_index) && filter.has_market_of(trade);
        has_direction(filter, [self.input_mint, self.output_mint])
            && filter.trader.is_none_or(|trader| self.trader == Some(trader))
            && (!Self::needs_trades(filter) || trades.iter().any(is_leg))
    }

    fn needs_trades(filter: &MarketFilter) -> bool {
        filter.pool.is_some() || filter.venue.is_some()
    }
}

/// Its amounts are those that were asked for.
impl Listed for FailedSwap {
    const REFUSED: &[Condition] = &[Condition::Usd];

    fn place(&self) -> Place {
        Place::new(self.slot, self.transaction_index, self.signature, (self.execution_index, 0))
    }

    fn block_time(&self) -> Option<i64> {
        self.block_time
    }

    fn amounts(&self) -> Option<[TokenAmount; 2]> {
        Some([
            TokenAmount {
                mint: self.input_mint?,
                base_units: self.amount_in?,
                decimals: self.input_decimals,
            },
            TokenAmount {
                mint: self.output_mint?,
                base_units: self.min_amount_out?,
                decimals: self.output_decimals,
            },
        ])
    }

    fn walks(filter: &MarketFilter) -> Vec<Query> {
        let keys = [(Self::trader, filter.trader), (Self::pool, filter.pool)];
        let keys = keys.into_iter().filter(|(_, key)| key.is_some());
        vec![keys.fold(Query::of::<Self>(), |query, (column, key)| query.equal(column, &key))]
    }

    fn matches(&self, filter: &MarketFilter, _: &[Trade]) -> bool {
        let has_mints = match (self.input_mint, self.output_mint) {
            (Some(input), Some(output)) => has_direction(filter, [input, output]),
            (input, output) => {
                (filter.pair, filter.side) == (None, None)
                    && filter.mint.is_none_or(|mint| input.or(output) == Some(mint))
            }
        };
        has_mints
            && filter.trader.is_none_or(|trader| self.trader == Some(trader))
            && filter.pool.is_none_or(|pool| self.pool == Some(pool))
            && filter.venue.as_ref().is_none_or(|venue| *venue == self.surface)
    }
}
