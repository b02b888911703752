//! The tokens, pools and traders that traded the most.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::candles::{PARTS_AT_ONCE, stored, walks};
use super::filter::{Condition, MarketFilter};
use super::listing::{Page, list_in};
use super::usd::{UsdPrices, values_in};
use crate::Pubkey;
use crate::Tables;
use crate::aggregates::catalogs::PoolRow;
use crate::aggregates::pool_candles::PoolCandle;
use crate::materialize::{Candle, Pair, Resolution, Trade, Usd};
use crate::store::choice;
use crate::store::{self, Column, Query, Result, Session, Storage};

text_enum! {
    /// What [`top`] ranks.
    pub enum Ranking {
        /// Mints. A trade counts for both of its own.
        Tokens = "tokens",
        /// Pools.
        Pools = "pools",
        /// Traders. Each pool that a swap crosses counts.
        Traders = "traders",
    }
}

impl Ranking {
    /// Whether it adds up one-minute candles. Those outlive pruned trades, count at their start, and lack trades
    /// with no block time. Candles cannot tell traders, slots, venues, sides or sizes, so those take the stored trades.
    pub fn reads_candles(self, filter: &MarketFilter) -> bool {
        let conditions = [Condition::Pair, Condition::Pool, Condition::Mint, Condition::Time];
        self != Self::Traders && filter.allow(&conditions).is_ok()
    }
}

/// A token, a pool or a trader, and what it traded.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ranked {
    /// Which it is.
    pub address: Pubkey,
    /// What those of its trades that have a dollar value are worth, if any has.
    pub volume_usd: Option<Usd>,
    /// How many trades it has.
    pub trade_count: u64,
    /// How many of them have no dollar value.
    pub unvalued_trade_count: u64,
    /// For a token, how much of it was traded, in base units.
    pub volume: Option<i128>,
    /// For a pool, its venue, and its pair unless the trades that count are of several.
    pub market: Option<(String, Option<Pair>)>,
}

/// The first `limit` by dollar volume, then by trades, then by address. Those with no dollar volume come last.
pub fn top(
    storage: &dyn Storage,
    ranking: Ranking,
    filter: &MarketFilter,
    limit: usize,
) -> Result<Vec<Ranked>> {
    store::read(storage, |session| {
        choice::require(session, Tables::TRADES)?;
        let mut totals = Totals { ranking, by_address: HashMap::new(), pairs: HashMap::new() };
        match ranking.reads_candles(filter) {
            true => totals.add_candles(session, filter)?,
            false => totals.add_trades(session, filter)?,
        }
        let mut ranked = Vec::from_iter(totals.by_address.into_values());
        ranked.sort_unstable_by_key(|row| (Reverse((row.volume_usd, row.trade_count)), row.address));
        ranked.truncate(limit);
        if ranking == Ranking::Pools {
            let pools = Query::of::<PoolRow>().any_of(PoolRow::pool, ranked.iter().map(|row| &row.address));
            let market =
                |row: PoolRow| (row.pool, (row.surface, totals.pairs.get(&row.pool).copied().flatten()));
            let mut markets: BTreeMap<_, _> = session.fetch(&pools)?.into_iter().map(market).collect();
            ranked.iter_mut().for_each(|row| row.market = markets.remove(&row.address));
        }
        Ok(ranked)
    })
}

struct Totals {
    ranking: Ranking,
    by_address: HashMap<Pubkey, Ranked>,
    /// Each ranked pool's pair, if it has only one.
    pairs: HashMap<Pubkey, Option<Pair>>,
}

/// One trade, or a minute of them.
struct Traded {
    pool: Option<Pubkey>,
    trader: Option<Pubkey>,
    pair: Pair,
    amounts: [(Pubkey, i128); 2],
    count: u64,
    value: Option<Usd>,
}

impl Totals {
    fn add_candles(&mut self, session: &mut dyn Session, filter: &MarketFilter) -> Result<()> {
        let of_pools = self.ranking == Ranking::Pools;
        let query = match of_pools {
            true => filter
                .pool
                .iter()
                .fold(PoolCandle::minutes(), |query, pool| query.equal(PoolCandle::POOL, pool)),
            false => stored(filter.pool, Resolution::Minute),
        };
        let query = filter.in_times(query, Candle::start_time).order(&[Candle::start_time, Column::ID]);
        for mut walk in walks(session, filter, query)? {
            while let Some(page) = next_minutes(session, &mut walk, of_pools)? {
                let prices = UsdPrices::for_candles(session, page.iter().map(|row| &row.candle))?;
                for PoolCandle { pool, candle } in page {
                    let amounts =
                        [(candle.base_mint, candle.base_volume), (candle.quote_mint, candle.quote_volume)];
                    let (count, value) = (candle.trade_count, prices.volume_of(&candle));
                    self.add(&Traded { pool, trader: None, pair: candle.pair(), amounts, count, value });
                }
            }
        }
        Ok(())
    }

    fn add_trades(&mut self, session: &mut dyn Session, filter: &MarketFilter) -> Result<()> {
        let mut last = None::<Trade>;
        loop {
            let mut trades = list_in(session, filter, &Page::After(last.as_ref(), PARTS_AT_ONCE as u32))?;
            for (trade, value) in trades.iter().zip(values_in(session, &trades)?) {
                let amounts = [
                    (trade.input_mint, trade.input_amount.into()),
                    (trade.output_mint, trade.output_amount.into()),
                ];
                self.add(&Traded {
                    pool: Some(trade.pool),
                    trader: trade.trader,
                    pair: trade.pair(),
                    amounts,
                    count: 1,
                    value,
                });
            }
            if trades.len() < PARTS_AT_ONCE as usize {
                return Ok(());
            }
            last = trades.pop();
        }
    }

    fn add(&mut self, traded: &Traded) {
        if let Some(pool) = traded.pool.filter(|_| self.ranking == Ranking::Pools) {
            let only = self.pairs.entry(pool).or_insert(Some(traded.pair));
            *only = only.filter(|pair| *pair == traded.pair);
        }
        let [first, second] = traded.amounts.map(|(mint, amount)| (mint, Some(amount)));
        let shares = match self.ranking {
            Ranking::Tokens => [Some(first), Some(second).filter(|_| second.0 != first.0)],
            Ranking::Pools => [traded.pool.map(|pool| (pool, None)), None],
            Ranking::Traders => [traded.trader.map(|trader| (trader, None)), None],
        };
        for (address, amount) in shares.into_iter().flatten() {
            let row = self.by_address.entry(address).or_insert(Ranked {
                address,
                volume_usd: None,
                trade_count: 0,
                unvalued_trade_count: 0,
                volume: None,
                market: None,
            });
            row.volume_usd = row.volume_usd.into_iter().chain(traded.value).reduce(Usd::saturating_add);
            row.trade_count += traded.count;
            row.unvalued_trade_count += if traded.value.is_none() { traded.count } else { 0 };
            row.volume = amount.map(|amount| amount + row.volume.unwrap_or(0));
        }
    }
}

fn next_minutes(
    session: &mut dyn Session,
    walk: &mut Query,
    of_pools: bool,
) -> Result<Option<Vec<PoolCandle>>> {
    if of_pools {
        return session.next_page(walk);
    }
    let page = session.next_page::<Candle>(walk)?;
    Ok(page.map(|page| page.into_iter().map(|candle| PoolCandle { pool: None, candle }).collect()))
}
