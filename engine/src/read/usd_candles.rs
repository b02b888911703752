//! Candles in dollars. Each minute is valued at its own price, so a day does not pass for having had one.

use std::collections::{BTreeMap, BTreeSet};

use super::candles::{PARTS_AT_ONCE, candles_in, stored};
use super::filter::MarketFilter;
use super::listing::Page;
use super::usd::UsdPrices;
use crate::Pubkey;
use crate::aggregates::minutes::within;
use crate::materialize::{Candle, Pair, Resolution, Usd, is_quote};
use crate::store::{self, Result, Session, Storage};

/// What a [`Candle`] comes to in dollars. It is all `None` if any of its minutes has no dollar price.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[non_exhaustive]
pub struct UsdCandle {
    /// The first price of one whole base token. The four prices need the candle's quote to be one of the usual ones.
    pub open: Option<f64>,
    /// The highest.
    pub high: Option<f64>,
    /// The lowest.
    pub low: Option<f64>,
    /// The last.
    pub close: Option<f64>,
    /// What was traded.
    pub volume: Option<Usd>,
}

impl UsdCandle {
    /// From parts that are in order and last a minute or less.
    fn of(parts: &[Candle], prices: &UsdPrices) -> Option<Self> {
        let volumes = parts.iter().map(|part| prices.volume_of(part)).collect::<Option<Vec<_>>>()?;
        let in_dollars = |part: &Candle| {
            let rate = prices.at(part.quote_mint, Some(part.start_time))?.to_f64();
            Some([part.open, part.high, part.low, part.close].map(|price| price.map(|price| price * rate)))
        };
        let parts = parts.iter().map(in_dollars).collect::<Option<Vec<_>>>().unwrap_or_default();
        let all = |position: usize| parts.iter().filter_map(move |prices| prices[position]);
        Some(Self {
            open: all(0).next(),
            high: all(1).reduce(f64::max),
            low: all(2).reduce(f64::min),
            close: all(3).next_back(),
            volume: volumes.into_iter().reduce(Usd::saturating_add),
        })
    }
}

/// The same as [`candles`](super::candles()), each with what it comes to in dollars.
pub fn candles_with_usd(
    storage: &dyn Storage,
    filter: &MarketFilter,
    resolution: Resolution,
    page: Page<'_, Candle>,
) -> Result<Vec<(Candle, UsdCandle)>> {
    let minutes_of_each = (resolution.seconds() / 60).max(1).cast_unsigned();
    store::read(storage, |session| {
        let mut valued = Vec::new();
        for candles in
            candles_in(session, filter, resolution, &page)?.chunks((PARTS_AT_ONCE / minutes_of_each) as usize)
        {
            let parts = parts_of(session, filter.pool, candles, resolution)?;
            let prices = UsdPrices::for_candles(session, parts.iter().flatten())?;
            let values = parts.iter().map(|parts| UsdCandle::of(parts, &prices).unwrap_or_default());
            valued.extend(candles.iter().copied().zip(values));
        }
        Ok(valued)
    })
}

/// For each of `candles`, itself if it lasts a minute or less, and else its minutes if they can have a dollar price.
fn parts_of(
    session: &mut dyn Session,
    pool: Option<Pubkey>,
    candles: &[Candle],
    resolution: Resolution,
) -> Result<Vec<Vec<Candle>>> {
    if resolution <= Resolution::Minute {
        return Ok(candles.iter().map(|candle| vec![*candle]).collect());
    }
    // A pair that has one of the usual quotes is stored one way round only.
    let span_of = |candle: &Candle| {
        (Pair::of(candle.pair().mints(), None), resolution.span_at(candle.start_time).start)
    };
    let spans: BTreeSet<_> =
        candles.iter().map(span_of).filter(|(pair, _)| is_quote(pair.quote_mint)).collect();
    let query = within(stored(pool, Resolution::Minute), Candle::start_time, &spans, resolution);
    let mut minutes = BTreeMap::<_, Vec<_>>::new();
    for minute in session.fetch::<Candle>(&query.order(&[Candle::start_time]))? {
        minutes.entry(span_of(&minute)).or_default().push(minute);
    }
    let parts = |candle: &Candle| {
        let turned = |minute: Candle| if minute.pair() == candle.pair() { minute } else { minute.inverted() };
        minutes.remove(&span_of(candle)).into_iter().flatten().map(turned).collect()
    };
    Ok(candles.iter().map(parts).collect())
}
