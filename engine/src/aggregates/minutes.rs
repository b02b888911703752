//! What the store knows of a pair's minute: its trades, stored and pruned, and any candle that stands for lost ones.

use std::collections::{BTreeMap, BTreeSet};

use super::pool_candles::PoolCandle;
use super::pruned_minutes::{PRUNED_CANDLES, PrunedMinute};
use crate::Pubkey;
use crate::materialize::{Candle, Pair, Resolution, Tick, Trade};
use crate::store::Comparison::{AtLeast, Equal, Less};
use crate::store::{Column, Field, Query, Result, Session};

/// A pair, and the start of one of its candles.
pub(crate) type PairTime = (Pair, i64);

pub(super) fn minute_of(pair: Pair, time: i64) -> PairTime {
    (pair, Resolution::Minute.span_at(time).start)
}

/// The rows of `query` whose pair and `time` lie in one of `spans`.
pub(crate) fn within<'a>(
    query: Query,
    time: Column,
    spans: impl IntoIterator<Item = &'a PairTime>,
    resolution: Resolution,
) -> Query {
    let key = |(pair, start): &PairTime| {
        let end = resolution.span_at(*start).end;
        [pair.base_mint.to_value(), pair.quote_mint.to_value(), start.to_value(), end.to_value()]
            .map(|value| value.into_owned())
    };
    let filters = [(Candle::base_mint, Equal), (Candle::quote_mint, Equal), (time, AtLeast), (time, Less)];
    query.for_each(&filters, spans.into_iter().map(key))
}

/// The candles of `query` that have the pair and the start of one of `spans`.
pub(crate) fn starting<'a>(query: Query, spans: impl IntoIterator<Item = &'a PairTime>) -> Query {
    let keys = (spans.into_iter())
        .map(|(pair, start)| [pair.base_mint.to_value(), pair.quote_mint.to_value(), start.to_value()]);
    query.for_each(&[Candle::base_mint, Candle::quote_mint, Candle::start_time].map(|key| (key, Equal)), keys)
}

/// The trades of these minutes, stored and pruned, in order.
pub(crate) fn ticks(session: &mut dyn Session, spans: &BTreeSet<PairTime>) -> Result<Vec<Tick>> {
    /// A trade's row takes ten times the memory of its tick.
    const SPANS_AT_ONCE: usize = 16;
    let pruned: Vec<Tick> =
        session.fetch(&within(Query::of::<Tick>(), Tick::block_time, spans, Resolution::Minute))?;
    let mut ticks = Vec::new();
    for part in Vec::from_iter(spans).chunks(SPANS_AT_ONCE) {
        let trades =
            within(Query::of::<Trade>(), Trade::block_time, part.iter().copied(), Resolution::Minute);
        ticks.extend(session.fetch::<Trade>(&trades)?.iter().filter_map(Tick::of));
    }
    let mut ticks = Tick::not_yet_pruned(ticks, &pruned);
    ticks.extend(pruned);
    ticks.sort_by_cached_key(Tick::order);
    Ok(ticks)
}

#[derive(Default)]
pub(super) struct Minute {
    /// In order.
    pub(super) ticks: Vec<Tick>,
    /// Rows of [`PRUNED_CANDLES`], with their ids.
    pub(super) pruned: Vec<(i64, PoolCandle)>,
}

impl Minute {
    /// Reads the minutes of `spans`. Where a pruned candle has one either way round, it reads both ways.
    pub(super) fn load(
        session: &mut dyn Session,
        spans: &BTreeSet<PairTime>,
    ) -> Result<BTreeMap<PairTime, Self>> {
        let both_ways = |(pair, start): PairTime| [(pair, start), (pair.inverted(), start)];
        let pruned = within(
            Query::on(PRUNED_CANDLES),
            Candle::start_time,
            &BTreeSet::from_iter(spans.iter().copied().flat_map(both_ways)),
            Resolution::Minute,
        );
        let (mut minutes, mut spans) = (BTreeMap::<_, Self>::new(), spans.clone());
        for (id, row) in session.fetch_with_ids::<PoolCandle>(pruned.order(&[Column::ID]))? {
            let span = minute_of(row.candle.pair(), row.candle.start_time);
            minutes.entry(span).or_default().pruned.push((id, row));
            spans.extend(both_ways(span));
        }
        for tick in ticks(session, &spans)? {
            minutes.entry(minute_of(tick.pair(), tick.block_time)).or_default().ticks.push(tick);
        }
        Ok(minutes)
    }

    /// Its candle, or that of one of its pools.
    pub(super) fn candle(&self, pool: Option<Pubkey>) -> Option<Candle> {
        let is_chosen = |own: Option<Pubkey>| pool.is_none() || own == pool;
        let sum = |ticks: Vec<&Tick>| Tick::roll_up(ticks, Resolution::Minute).pop();
        let ticks: Vec<_> = self.ticks.iter().filter(|tick| is_chosen(tick.pool)).collect();
        let rows = self.pruned.iter().map(|(_, row)| *row).filter(|row| is_chosen(row.pool));
        let Some(mut pruned) = PrunedMinute::new(rows.clone().collect()) else { return sum(ticks) };

        let late = Vec::from_iter(ticks.iter().copied().filter(|tick| !pruned.absorb(tick)));
        // Once all its trades are back, it is a minute like any other.
        if pruned.is_whole() {
            return sum(ticks);
        }
        let others = Vec::from_iter(rows.map(|row| (row.pool, row.candle.without_dust_prices())));
        let late = Tick::roll_up_beside(late, &others, Resolution::Minute);
        Some(late.into_iter().fold(pruned.candle.without_dust_prices(), Candle::including))
    }
}
