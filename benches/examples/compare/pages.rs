//! A page of one wallet's swaps and transfers, in a store of the usual size and in one ten times as large.

use kb_sol_diesel::Store;
use kb_sol_engine::materialize::{Swap, Transfer};
use kb_sol_engine::read::{self, Listed, MarketFilter, Page};

use crate::figures::{median, seconds};
use crate::growth::Grown;

const PAGE_ROWS: u32 = 50;
const TURNS: usize = 201;

/// The worst ratio of the large store to the small one.
pub(crate) fn growth(grown: &[Grown; 2]) -> f64 {
    let mut worst = 0_f64;
    for Grown { backend, stores: databases, .. } in grown {
        let busiest = "SELECT trader FROM kb_sol_mat_swap_events WHERE trader IS NOT NULL \
                       GROUP BY trader ORDER BY count(*) DESC, trader LIMIT 1";
        let mut filter = MarketFilter::default();
        filter.trader = Some(databases[0].column(busiest)[0].parse().expect("a trader is an address"));
        let stores =
            databases.each_ref().map(|database| Store::open(&database.url).expect("it was just filled"));
        worst = worst.max(ratio::<Swap>(&stores, &filter, &format!("swaps, {backend:?}")));
        worst = worst.max(ratio::<Transfer>(&stores, &filter, &format!("transfers, {backend:?}")));
    }
    worst
}

fn ratio<R: Listed>(stores: &[Store<'_>; 2], filter: &MarketFilter, what: &str) -> f64 {
    let page = |store: &Store<'_>, rows| {
        read::list::<R>(store, filter, Page::Last(rows)).expect("it can be read").len()
    };
    // Both pages must be full, or the larger store would be charged for giving more.
    let rows = page(&stores[0], PAGE_ROWS);
    let turn = |_| stores.each_ref().map(|store| seconds(|| assert_eq!(page(store, rows as u32), rows)));
    let turns = Vec::from_iter((0..TURNS).map(turn));
    let [small, large] = [0, 1].map(|side| median(turns.iter().map(|turn| turn[side])));
    eprintln!("the last {rows} {what}: {:.0} µs, and {:.0} µs in the large store", small * 1e6, large * 1e6);
    large / small
}
