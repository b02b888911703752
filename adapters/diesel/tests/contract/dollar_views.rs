//! SQL gets the same dollar values as the library.

use kb_sol_engine::materialize::{QUOTES, Resolution, Swap, Usd};
use kb_sol_engine::read::{self, MarketFilter, Page};
use kb_sol_testkit::databases::TestDatabase;

use crate::candles::only;
use crate::dollars::{key, store_all, trade, trades};
use crate::open;

kb_sol_testkit::on_both_backends!(the_views_give_the_librarys_values);

fn the_views_give_the_librarys_values(db: &TestDatabase) {
    let (store, mut txs) = (open(db), Vec::new());
    for ((symbol, _), n) in QUOTES.iter().zip(1..) {
        let quote = if symbol.contains("USD") || *symbol == "SOL" { "USDC" } else { "SOL" };
        txs.extend(
            (*symbol != "USDC").then(|| trade(n, 3630, (symbol, 2e4), (quote, 19_000.0 + f64::from(n)))),
        );
        txs.push(trade(20 + n, 3700, ("coin", 3.0), (symbol, 7.0)));
        txs.push(trade(40 + n, 0, (symbol, 7.0), ("coin", 3.0)));
    }
    let times = [2699, 2700, 4199, 4200, 5159, 5160];
    txs.extend(times.into_iter().zip(60..).map(|(time, n)| trade(n, time, ("SOL", 0.5), ("coin", 7.0))));
    txs.extend([
        trade(70, 4259, ("SOL", 1.0), ("USDC", 120.0)),
        trade(71, 3600, ("coin", 1.0), ("other", 1.0)),
    ]);
    txs.push(trade(72, 0, ("USDT", 5.0), ("coin", 1.0)).with("/blockTime", None::<i64>));
    store_all(&store, &txs);

    let assert_gives = |column: &str, rest: &str, expected: Vec<Option<f64>>| {
        let rows = db.rows(&format!("SELECT {column} FROM {rest}"));
        assert!(rows.len() == expected.len() && expected.iter().any(Option::is_some), "{column} of {rest}");
        for (row, expected) in rows.iter().zip(expected) {
            let found = row[column].as_f64();
            let is_close = found.zip(expected).map_or(found == expected, |(a, b)| (a - b).abs() < 1e-6);
            assert!(is_close, "{column} of {rest}: {found:?} is not {expected:?}");
        }
    };
    let dollars =
        |values: Vec<Option<Usd>>| Vec::from_iter(values.into_iter().map(|value| value.map(Usd::to_f64)));
    let values = read::usd_values(&store, &trades(&store, &MarketFilter::default())).unwrap();
    assert_gives("value_usd", "kb_sol_mat_trade_values ORDER BY slot", dollars(values));
    let swaps = read::list::<Swap>(&store, &MarketFilter::default(), Page::Last(999)).unwrap();
    assert_eq!(swaps.len(), txs.len());
    let values = read::usd_values(&store, &swaps).unwrap();
    assert_gives("value_usd", "kb_sol_mat_swap_values ORDER BY slot", dollars(values));

    let of_pool = format!("kb_sol_agg_pool_minute_values WHERE pool = '{}'", key("SOL-coin"));
    for (view, pool) in [("kb_sol_agg_pair_minute_values", None), (&*of_pool, Some(key("SOL-coin")))] {
        let filter = only(|filter| filter.pool = pool);
        let minutes = read::candles_with_usd(&store, &filter, Resolution::Minute, Page::Last(999)).unwrap();
        let values =
            |usd: &read::UsdCandle| [usd.open, usd.high, usd.low, usd.close, usd.volume.map(Usd::to_f64)];
        for (position, column) in
            ["open_usd", "high_usd", "low_usd", "close_usd", "volume_usd"].into_iter().enumerate()
        {
            let expected = minutes.iter().map(|(_, usd)| values(usd)[position]).collect();
            assert_gives(column, &format!("{view} ORDER BY start_time, base_mint, quote_mint"), expected);
        }
    }
    let quotes = db.column("SELECT symbol || ' ' || mint FROM kb_sol_catalog_quotes ORDER BY rank");
    assert_eq!(quotes, Vec::from_iter(QUOTES.iter().map(|(symbol, mint)| format!("{symbol} {mint}"))));
}
