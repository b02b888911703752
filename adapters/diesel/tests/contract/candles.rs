//! Candles of every resolution, for pairs and for pools.

use kb_sol_engine::PruneAction;
use kb_sol_engine::materialize::{Candle, Pair, Resolution, Side, Trade};
use kb_sol_engine::read::{self, MarketFilter, Page};

use crate::decoders::{DUST_POOL, MIDNIGHT, pubkey, swap, with_venue};
use crate::markets::trades;
use crate::{AnyStore, ingest, prune};

on_every_store!(
    every_listing_is_what_its_trades_add_up_to_even_once_they_are_pruned,
    vwap_leaves_dust_out_and_sides_change_places_when_the_pair_is_turned,
    a_trade_that_moves_leaves_its_pools_candle,
    a_condition_that_candles_cannot_honour_is_refused,
);

pub(crate) const RESOLUTIONS: [Resolution; 6] = [
    Resolution::Second,
    Resolution::Minute,
    Resolution::FiveMinutes,
    Resolution::FifteenMinutes,
    Resolution::Hour,
    Resolution::Day,
];

pub(crate) fn only(choose: impl FnOnce(&mut MarketFilter)) -> MarketFilter {
    let mut filter = MarketFilter::default();
    choose(&mut filter);
    filter
}

fn all(store: &AnyStore, filter: &MarketFilter, resolution: Resolution) -> Vec<Candle> {
    read::candles(store, filter, resolution, Page::Last(999)).unwrap()
}

/// Its start and pair; its prices, with the mean last; and its count, base volume, bought base and quote that sales gave.
type Summary = ((i64, Pair), String, [i128; 4]);

fn summary(candle: &Candle) -> Summary {
    let prices = [candle.open, candle.high, candle.low, candle.close, candle.vwap].map(Option::unwrap);
    let sides = [candle.buy_base_volume, candle.sell_quote_volume].map(Option::unwrap);
    let totals = [candle.trade_count.into(), candle.base_volume, sides[0], sides[1]];
    ((candle.start_time, candle.pair()), format!("{prices:.7?}"), totals)
}

fn added_up(trades: &[Trade], filter: &MarketFilter, resolution: Resolution) -> Vec<Summary> {
    let place = |trade: &Trade| (resolution.span_at(trade.block_time.unwrap()).start, trade.pair());
    let starts = filter.since.unwrap_or(0)..filter.until.unwrap_or(i64::MAX);
    let is_chosen = |trade: &&Trade| {
        starts.contains(&place(trade).0) && filter.pool.is_none_or(|pool| pool == trade.pool)
    };
    let mut trades: Vec<_> = trades.iter().filter(is_chosen).collect();
    trades.sort_by_key(|trade| place(trade));
    let base = |trade: &&Trade| i128::from(trade.side.arrange(trade.input_amount, trade.output_amount).0);
    let sum = |own: &[&Trade]| {
        let (prices, volume) =
            (own.iter().map(|trade| trade.price.unwrap()), own.iter().map(base).sum::<i128>());
        let mean =
            own.iter().map(|trade| trade.price.unwrap() * base(trade) as f64).sum::<f64>() / volume as f64;
        let [high, low] = [f64::max, f64::min].map(|pick| prices.clone().reduce(pick).unwrap());
        let prices = [own[0].price.unwrap(), high, low, own[own.len() - 1].price.unwrap(), mean];
        let [bought, received] = [Side::Buy, Side::Sell].map(|side| {
            own.iter().filter(|trade| trade.side == side).map(|trade| i128::from(trade.output_amount)).sum()
        });
        (place(own[0]), format!("{prices:.7?}"), [own.len() as i128, volume, bought, received])
    };
    trades.chunk_by(|a, b| place(a) == place(b)).map(sum).collect()
}

fn every_listing_is_what_its_trades_add_up_to_even_once_they_are_pruned(store: &AnyStore) {
    let times = [0, 0, 0, 1, 59, 60, 61, 299, 300, 899, 900, 900, 1500, 3599, 3600, 86_399, 86_400, 86_401];
    let trade = |(time, n): (i64, u8)| {
        // Pools 30 and 31 share a pair.
        let mints = [21 + n % 3 / 2, 25];
        let [input, output] = if n % 4 < 2 { mints } else { [mints[1], mints[0]] };
        swap(n.into(), n.into(), Some(time), [30 + n % 3, input, output, 1 + n % 7, 1 + n % 5])
    };
    let txs: Vec<_> = times.into_iter().zip(1..).map(trade).collect();
    ingest(store, &with_venue(), &txs[9..]);
    ingest(store, &with_venue(), &txs[..9]);
    let trades = trades(store);
    assert_eq!(prune(store, &[1, 2, 5, 11, 16], PruneAction::Delete), 5);

    let filters = [
        MarketFilter::default(),
        only(|filter| filter.pool = Some(pubkey(31))),
        only(|filter| (filter.since, filter.until) = (Some(MIDNIGHT + 1), Some(MIDNIGHT + 86_401))),
        only(|filter| (filter.pool, filter.until) = (Some(pubkey(30)), Some(MIDNIGHT + 1))),
    ];
    for (filter, resolution) in filters.iter().flat_map(|filter| RESOLUTIONS.map(|each| (filter, each))) {
        let (expected, listed) = (added_up(&trades, filter, resolution), all(store, filter, resolution));
        assert!(!expected.is_empty());
        assert_eq!(Vec::from_iter(listed.iter().map(summary)), expected, "{resolution} {filter:?}");
        assert!(listed.iter().all(|candle| candle.resolution == resolution));
        let next = |after: Option<&Candle>| {
            read::candles(store, filter, resolution, Page::After(after, 1)).unwrap().pop()
        };
        assert_eq!(Vec::from_iter(std::iter::successors(next(None), |last| next(Some(last)))), listed);
        let latest = read::candles(store, filter, resolution, Page::Last(2)).unwrap();
        assert_eq!(latest, listed[listed.len().saturating_sub(2)..]);
    }
}

fn vwap_leaves_dust_out_and_sides_change_places_when_the_pair_is_turned(store: &AnyStore) {
    let swaps = [[30, 21, 24, 1, 2], [30, 24, 21, 18, 3], [DUST_POOL, 21, 24, 1, 200]];
    let txs: Vec<_> = swaps.into_iter().zip(1..).map(|(data, n)| swap(n, n.into(), Some(0), data)).collect();
    ingest(store, &with_venue(), &txs);
    let unit = i128::from(u64::MAX / 255);
    let sides = |candle: Candle| {
        [candle.buy_base_volume, candle.buy_quote_volume, candle.sell_base_volume, candle.sell_quote_volume]
            .map(Option::unwrap)
    };
    let candle = all(store, &MarketFilter::default(), Resolution::Day)[0];
    assert_eq!(
        (format!("{:.9}", candle.vwap.unwrap()), candle.priced_base_volume),
        ("50.000000000".into(), Some(4 * unit))
    );
    assert_eq!(sides(candle), [3 * unit, 18 * unit, unit + 1, 2 * unit + 200]);
    let turned = all(store, &only(|filter| filter.pair = Some(candle.pair().inverted())), Resolution::Day)[0];
    assert_eq!(format!("{:.9}", turned.vwap.unwrap()), "0.020000000");
    assert_eq!(sides(turned), [2 * unit + 200, unit + 1, 18 * unit, 3 * unit]);
}

fn a_trade_that_moves_leaves_its_pools_candle(store: &AnyStore) {
    let count = |pool| all(store, &only(|filter| filter.pool = Some(pubkey(pool))), Resolution::Hour).len();
    ingest(store, &with_venue(), &[swap(1, 7, Some(0), [30, 21, 24, 1, 2])]);
    assert_eq!([30, 31].map(count), [1, 0]);
    ingest(store, &with_venue(), &[swap(1, 8, Some(0), [31, 21, 24, 1, 2])]);
    assert_eq!([30, 31].map(count), [0, 1]);
}

fn a_condition_that_candles_cannot_honour_is_refused(store: &AnyStore) {
    let filter = only(|filter| filter.side = Some(Side::Buy));
    let error = read::candles(store, &filter, Resolution::Minute, Page::Last(1)).unwrap_err();
    assert_eq!(error.to_string(), "these rows cannot be filtered by side");
}
