//! Listings by time, where block times do not rise with slots.

use kb_sol_engine::materialize::Trade;
use kb_sol_engine::read::{self, MarketFilter, Page};

use crate::decoders::{MIDNIGHT, with_venue};
use crate::markets::{sale, trades};
use crate::{AnyStore, ingest};

on_every_store!(a_time_filter_gives_exactly_the_rows_in_its_span);

fn a_time_filter_gives_exactly_the_rows_in_its_span(store: &AnyStore) {
    // They lie on both sides of the edges of each index's units.
    let start = (MIDNIGHT | 0xffff) + 1 - MIDNIGHT;
    let times = [65_536, 0, 255, -1, 200_000, 256, 65_535, -70_000, 1, 511, 256].map(|time| start + time);
    let mut txs =
        Vec::from_iter(times.iter().zip(0..).map(|(time, n)| sale(n, (n / 2 * 2).into(), Some(*time), 9)));
    txs.extend([sale(50, 3, None, 9), sale(51, 7, None, 9), sale(52, 20, None, 9)]);
    ingest(store, &with_venue(), &txs);
    ingest(store, &with_venue(), &[sale(52, 20, Some(start), 9)]);

    let (all, mut filter) = (trades(store), MarketFilter::default());
    let edges = [-70_000, -1, 0, 1, 256, 257, 65_536, 200_001].map(|time| Some(MIDNIGHT + start + time));
    let edges = [&edges[..], &[None, Some(i64::MIN), Some(i64::MAX)]].concat();
    for (since, until) in edges.iter().flat_map(|since| edges.iter().map(move |until| (*since, *until))) {
        (filter.since, filter.until) = (since, until);
        let is_in_span = |trade: &&Trade| match trade.block_time {
            Some(time) => since.is_none_or(|since| since <= time) && until.is_none_or(|until| time < until),
            None => since.or(until).is_none(),
        };
        let listed = read::trades(store, &filter, Page::After(None, 99)).unwrap();
        assert_eq!(listed, Vec::from_iter(all.iter().filter(is_in_span).cloned()), "{since:?} to {until:?}");
    }
    for (slots, undated) in [(0..=99, 2), (4..=99, 1), (4..=6, 0), (8..=99, 0)] {
        filter.slots = Some(slots);
        assert_eq!(read::undated_trades(store, &filter).unwrap(), undated);
        assert_eq!(read::has_undated::<Trade>(store, &filter).unwrap(), undated > 0);
    }
}
