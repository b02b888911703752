//! Reads pages of each kind of record.

use kb_sol_engine::StoreError;
use kb_sol_engine::materialize::{Candle, FailedSwap, Graduation, Launch, LiquidityEvent, Resolution};
use kb_sol_engine::read::{self, Listed, MarketFilter, Page, Ranked, Ranking};
use kb_sol_engine::store::Storage;

use crate::{
    CandleView, LaunchView, ReadStore, Record, TopPool, TopToken, TopTrader, Valued, require_migrated,
};

type Result<T> = std::result::Result<T, StoreError>;

/// A record that is made from one row of a dataset.
pub trait Listing: Record + Sized {
    /// That row.
    type Row: Listed;

    /// Adds what the store knows of each.
    fn of_rows(storage: &dyn Storage, rows: Vec<Self::Row>) -> Result<Vec<Self>>;

    /// The row that it was made from.
    fn row(&self) -> &Self::Row;
}

/// A page of the records whose rows meet `filter`.
pub fn list<L: Listing>(storage: &dyn Storage, filter: &MarketFilter, page: Page<'_, L>) -> Result<Vec<L>> {
    L::of_rows(storage, read::list(storage, filter, page.map(L::row))?)
}

impl<R: Listed + Record> Listing for Valued<R> {
    type Row = R;

    fn of_rows(storage: &dyn Storage, rows: Vec<R>) -> Result<Vec<Self>> {
        let values = read::usd_values(storage, &rows)?;
        Ok(rows.into_iter().zip(values).map(|(row, usd)| Self { row, usd }).collect())
    }

    fn row(&self) -> &R {
        &self.row
    }
}

impl Listing for LaunchView {
    type Row = Launch;

    fn of_rows(storage: &dyn Storage, launches: Vec<Launch>) -> Result<Vec<Self>> {
        let graduations = read::graduations(storage, &launches.iter().map(|launch| launch.pool).collect())?;
        let view = |launch: Launch| Self { graduation: graduations.get(&launch.pool).cloned(), launch };
        Ok(launches.into_iter().map(view).collect())
    }

    fn row(&self) -> &Launch {
        &self.launch
    }
}

macro_rules! listed_as_they_are {
    ($($row:ty),*) => {$(
        impl Listing for $row {
            type Row = Self;

            fn of_rows(_: &dyn Storage, rows: Vec<Self>) -> Result<Vec<Self>> {
                Ok(rows)
            }

            fn row(&self) -> &Self {
                self
            }
        }
    )*};
}

listed_as_they_are!(FailedSwap, Graduation, LiquidityEvent);

/// A page of candles.
pub fn candles(
    store: &dyn ReadStore,
    filter: &MarketFilter,
    resolution: Resolution,
    page: Page<'_, CandleView>,
) -> Result<Vec<CandleView>> {
    if filter.pool.is_some() {
        require_migrated(store, "a pool's candles")?;
    }
    let candles = read::candles_with_usd(store, filter, resolution, page.map(|view| &view.candle))?;
    let mints = candles.iter().flat_map(|(candle, _)| candle.pair().mints());
    let decimals = read::decimals(store, &mints.collect())?;
    let view = |(candle, usd): (Candle, _)| CandleView {
        base_decimals: decimals.get(&candle.base_mint).copied(),
        quote_decimals: decimals.get(&candle.quote_mint).copied(),
        pool: filter.pool,
        candle,
        usd,
    };
    Ok(candles.into_iter().map(view).collect())
}

/// A record of a ranking.
pub trait Ranks: Record + Sized {
    /// Which.
    const RANKING: Ranking;

    /// Adds what the store knows of each.
    fn of_ranked(storage: &dyn Storage, ranked: Vec<Ranked>) -> Result<Vec<Self>>;
}

/// The first `limit` of a ranking.
pub fn top<R: Ranks>(store: &dyn ReadStore, filter: &MarketFilter, limit: usize) -> Result<Vec<R>> {
    require_migrated(store, "rankings")?;
    R::of_ranked(store, read::top(store, R::RANKING, filter, limit)?)
}

impl Ranks for TopToken {
    const RANKING: Ranking = Ranking::Tokens;

    fn of_ranked(storage: &dyn Storage, ranked: Vec<Ranked>) -> Result<Vec<Self>> {
        let decimals = read::decimals(storage, &ranked.iter().map(|row| row.address).collect())?;
        Ok(ranked
            .into_iter()
            .map(|row| Self { decimals: decimals.get(&row.address).copied(), row })
            .collect())
    }
}

impl Ranks for TopPool {
    const RANKING: Ranking = Ranking::Pools;

    fn of_ranked(_: &dyn Storage, ranked: Vec<Ranked>) -> Result<Vec<Self>> {
        Ok(ranked.into_iter().map(Self).collect())
    }
}

impl Ranks for TopTrader {
    const RANKING: Ranking = Ranking::Traders;

    fn of_ranked(_: &dyn Storage, ranked: Vec<Ranked>) -> Result<Vec<Self>> {
        Ok(ranked.into_iter().map(Self).collect())
    }
}
