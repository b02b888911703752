//! Dollar values. They are worked out when rows are read, so a price that arrives late rewrites nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::listing::Listed;
use crate::Pubkey;
use crate::aggregates::usd_prices::PriceRow;
use crate::materialize::{Candle, Pair, Resolution, Usd, UsdPrice, is_quote};
use crate::store::Comparison::{AtLeast, AtMost, Equal};
use crate::store::{self, Field, Query, Result, Session, Storage};

/// A minute's price serves the minutes that start up to so many seconds before or after it. The SQL views have it too.
const MAX_DISTANCE: i64 = 15 * 60;

/// The dollar prices of the [quotes](crate::materialize::QUOTES) near some times, from the store's own trades.
#[derive(Debug, Clone, Default)]
pub struct UsdPrices(BTreeMap<(Pubkey, i64), UsdPrice>);

impl UsdPrices {
    /// Reads what [`at`](Self::at) needs for each mint and block time, in one query.
    pub fn load(storage: &dyn Storage, wanted: impl IntoIterator<Item = (Pubkey, i64)>) -> Result<Self> {
        let wanted = Vec::from_iter(wanted);
        store::read(storage, |session| Self::fetch(session, wanted.iter().copied()))
    }

    pub(crate) fn fetch(
        session: &mut dyn Session,
        wanted: impl IntoIterator<Item = (Pubkey, i64)>,
    ) -> Result<Self> {
        let quotes = wanted.into_iter().filter(|(mint, _)| is_quote(*mint));
        let mut ranges = Vec::<(Pubkey, i64, i64)>::new();
        for (mint, (first, last)) in
            BTreeSet::from_iter(quotes.map(|(mint, time)| (mint, near(time).into_inner())))
        {
            match ranges.last_mut() {
                Some((same, _, end)) if *same == mint && first <= *end => *end = last,
                _ => ranges.push((mint, first, last)),
            }
        }
        let keys =
            ranges.iter().map(|(mint, first, last)| [mint.to_value(), first.to_value(), last.to_value()]);
        let filters =
            [(PriceRow::mint, Equal), (PriceRow::start_time, AtLeast), (PriceRow::start_time, AtMost)];
        let rows: Vec<PriceRow> = session.fetch(&Query::of::<PriceRow>().for_each(&filters, keys))?;
        let entry =
            |row: PriceRow| Some(((row.mint, row.start_time), UsdPrice::from_f64(row.mint, row.price)?));
        Ok(Self(rows.into_iter().filter_map(entry).collect()))
    }

    /// What `candles` need, which last a minute or less.
    pub(super) fn for_candles<'a>(
        session: &mut dyn Session,
        candles: impl Iterator<Item = &'a Candle>,
    ) -> Result<Self> {
        Self::fetch(
            session,
            candles.flat_map(|candle| candle.pair().mints().map(|mint| (mint, candle.start_time))),
        )
    }

    /// The price of the minute that has `time`, else the latest of the 15 before it, else the earliest of the 15
    /// after it. A stablecoin that has none of these is worth a dollar.
    pub fn at(&self, mint: Pubkey, time: Option<i64>) -> Option<UsdPrice> {
        let traded = time.and_then(|time| {
            let (first, last) = near(time).into_inner();
            let earlier = self.0.range((mint, first)..=(mint, time)).next_back();
            earlier.or_else(|| self.0.range((mint, time)..=(mint, last)).next())
        });
        traded.map(|(_, price)| *price).or_else(|| UsdPrice::at_par(mint))
    }

    /// The volume of a candle that lasts a minute or less.
    pub(super) fn volume_of(&self, candle: &Candle) -> Option<Usd> {
        let (mint, amount) =
            leading([(candle.quote_mint, candle.quote_volume), (candle.base_mint, candle.base_volume)]);
        self.at(mint, Some(candle.start_time))?.value_of(amount)
    }
}

/// The starts of the minutes whose price can serve at `time`.
fn near(time: i64) -> RangeInclusive<i64> {
    let start = Resolution::Minute.span_at(time).start;
    start.saturating_sub(MAX_DISTANCE)..=start.saturating_add(MAX_DISTANCE)
}

/// The side whose mint ranks as the quote.
pub(super) fn leading<T>([first, second]: [(Pubkey, T); 2]) -> (Pubkey, T) {
    if Pair::of([first.0, second.0], None).quote_mint == first.0 { first } else { second }
}

/// What each of `rows` is worth: its amount of the higher-ranked of its two mints, if that is one of the quotes and
/// has a price near its time.
pub fn usd_values<R: Listed>(storage: &dyn Storage, rows: &[R]) -> Result<Vec<Option<Usd>>> {
    store::read(storage, |session| values_in(session, rows))
}

pub(crate) fn values_in<R: Listed>(session: &mut dyn Session, rows: &[R]) -> Result<Vec<Option<Usd>>> {
    let valued_by =
        |row: &R| Some((leading(row.amounts()?.map(|own| (own.mint, own.base_units))), row.block_time()));
    let sides = Vec::from_iter(rows.iter().map(valued_by));
    let wanted = sides.iter().flatten().filter_map(|((mint, _), time)| Some((*mint, (*time)?)));
    let prices = UsdPrices::fetch(session, wanted)?;
    let value = |((mint, amount), time): ((Pubkey, u64), _)| prices.at(mint, time)?.value_of(amount.into());
    Ok(sides.into_iter().map(|side| side.and_then(value)).collect())
}
