//! Trades.

use super::filter::{Condition, MarketFilter};
use super::listing::{Listed, Page, TokenAmount, list};
use super::usd::values_in;
use crate::materialize::{Place, Trade};
use crate::store::{self, Column, Query, Result, Session, Storage, next};

impl Listed for Trade {
    const REFUSED: &[Condition] = &[];

    fn place(&self) -> Place {
        self.order()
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
        let query =
            filter.trader.iter().fold(filter.market_walk(), |query, key| query.equal(Self::trader, key));
        filter.mint_walks(query, [Self::base_mint, Self::quote_mint])
    }

    fn matches(&self, filter: &MarketFilter, _: &[Trade]) -> bool {
        filter.has_market_of(self)
            && filter.has_mints(self.pair().mints())
            && filter.trader.is_none_or(|trader| self.trader == Some(trader))
            && filter.has_side(self.output_mint, self.base_mint)
    }

    fn oriented(self, filter: &MarketFilter) -> Self {
        match filter.pair {
            Some(pair) if pair != self.pair() => self.priced_in(pair.quote_mint),
            _ => self,
        }
    }
}

/// Trades in the order in which they happened: by slot, by position in the block (unknown last), and in call order.
pub fn trades(storage: &dyn Storage, filter: &MarketFilter, page: Page<'_, Trade>) -> Result<Vec<Trade>> {
    list(storage, filter, page)
}

/// How many trades meet the other conditions and have no block time, so that no time condition or candle has them.
pub fn undated_trades(storage: &dyn Storage, filter: &MarketFilter) -> Result<u64> {
    let filter = &MarketFilter { since: None, until: None, ..filter.clone() };
    let reads_rows =
        [Condition::Side, Condition::Amount, Condition::Usd].into_iter().any(|own| filter.has(own));
    store::read(storage, |session| {
        let Some(slots) = filter.undated_slots(session)? else { return Ok(0) };
        let mut count = 0;
        for walk in Trade::walks(filter) {
            let walk = walk.equal(Trade::block_time, &None::<i64>).within(Column::SLOT, &slots);
            count += match reads_rows {
                true => count_selected(session, filter, walk)?,
                false => next(&mut session.count(&walk.select(&[]), None)?.into_iter().flatten())?,
            };
        }
        Ok(count)
    })
}

fn count_selected(session: &mut dyn Session, filter: &MarketFilter, walk: Query) -> Result<u64> {
    let (mut pages, mut count) = (walk.order(&[Column::SLOT, Column::ID]), 0);
    while let Some(trades) = session.next_page::<Trade>(&mut pages)? {
        let valued = trades.iter().zip(values_in(session, &trades)?);
        count += valued
            .filter(|(trade, value)| trade.is_selected(filter, &[]) && filter.has_value(*value))
            .count() as u64;
    }
    Ok(count)
}
