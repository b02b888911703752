//! Transfers as a listing.

use super::filter::{Condition, MarketFilter};
use super::listing::{Listed, TokenAmount};
use crate::Pubkey;
use crate::materialize::{Place, Trade, Transfer, WRAPPED_SOL};
use crate::store::Query;

/// The trader is the owner at either end, and the mint of wrapped SOL stands for SOL too. The conditions on a pair, a
/// pool, a venue and a side choose the transfers under the instructions of such trades.
impl Listed for Transfer {
    const REFUSED: &[Condition] = &[];

    fn place(&self) -> Place {
        Place::new(self.slot, self.transaction_index, self.signature, (self.transfer_index, 0))
    }

    fn block_time(&self) -> Option<i64> {
        self.block_time
    }

    fn amounts(&self) -> Option<[TokenAmount; 2]> {
        Some([TokenAmount { mint: self.asset()?, base_units: self.amount, decimals: self.decimals }; 2])
    }

    fn walks(filter: &MarketFilter) -> Vec<Query> {
        let with = |column, key: Option<Pubkey>| Query::of::<Self>().equal(column, &key);
        match (filter.trader, filter.mint) {
            (owner @ Some(_), _) => {
                vec![with(Self::source_owner, owner), with(Self::destination_owner, owner)]
            }
            _ if Self::needs_trades(filter) => Trade::walks(&of_trades(filter)),
            (_, mint @ Some(WRAPPED_SOL)) => vec![with(Self::mint, mint), with(Self::mint, None)],
            (_, mint @ Some(_)) => vec![with(Self::mint, mint)],
            (None, None) => vec![Query::of::<Self>()],
        }
    }

    fn matches(&self, filter: &MarketFilter, trades: &[Trade]) -> bool {
        let is_under = |trade: &Trade| {
            self.instruction_path.as_ref().is_some_and(|own| own.is_under(&trade.instruction_path))
                && trade.matches(&of_trades(filter), &[])
        };
        filter.mint.is_none_or(|mint| self.asset() == Some(mint))
            && (filter.trader.is_none()
                || [self.source_owner, self.destination_owner].contains(&filter.trader))
            && (!Self::needs_trades(filter) || trades.iter().any(is_under))
    }

    fn needs_trades(filter: &MarketFilter) -> bool {
        filter.pair.is_some() || filter.pool.is_some() || filter.venue.is_some() || filter.side.is_some()
    }
}

fn of_trades(filter: &MarketFilter) -> MarketFilter {
    // The mint says what is bought or sold, unless a pair does.
    let mint = filter.mint.filter(|_| filter.side.is_some() && filter.pair.is_none());
    MarketFilter { trader: None, mint, ..filter.clone() }
}
