//! Dollar prices and values, and what is filtered and ranked by them.

use kb_sol_engine::materialize::{self, Pair, QUOTES, Resolution, Side, Trade, Usd, WRAPPED_SOL};
use kb_sol_engine::read::{self, MarketFilter, Page, Ranking, UsdPrices};
use kb_sol_engine::store::Storage;
use kb_sol_engine::{PruneAction, Pubkey};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::script::{Mint, Script, address};
use kb_sol_testkit::swaps::Swap;

use crate::candles::only;
use crate::decoders::MIDNIGHT;
use crate::{AnyStore, ingest, listed, sig};

on_every_store!(
    a_price_serves_a_quarter_of_an_hour_each_way_in_any_order_of_arrival,
    a_price_outlives_a_pruned_trade_and_goes_with_a_replaced_one,
    dust_and_a_thin_pool_set_no_price,
    a_stray_minute_takes_its_neighbours_price_in_any_order_of_arrival,
    an_absurd_price_costs_weight_and_has_bounds,
    a_thin_pools_stray_trade_is_not_in_its_pairs_prices_even_once_it_is_pruned,
    a_side_is_that_of_the_mint_that_is_asked_for,
    a_pool_of_several_pairs_is_ranked_under_none,
    an_inferred_trade_adds_volume_and_sets_no_price_even_once_it_is_pruned,
    a_stablecoin_is_a_dollar_unless_its_market_says_otherwise,
    a_long_candle_values_each_minute_at_its_own_price,
    trades_are_selected_by_size,
    rankings_go_by_dollars_and_count_what_has_none,
);

/// A symbol of the quotes or any other name, and whole tokens.
type Amount = (&'static str, f64);

fn mint(name: &'static str) -> Mint<'static> {
    let address = QUOTES.iter().find(|(symbol, _)| *symbol == name).map_or(name, |(_, mint)| mint.as_str());
    Mint::new(address, if ["USDC", "USDT", "USD1", "PYUSD", "USDG", "USDS"].contains(&name) { 6 } else { 9 })
}

pub(crate) fn key(name: &'static str) -> Pubkey {
    address(mint(name).name).parse().unwrap()
}

fn trade_by(trader: &str, n: u32, time: i64, pool: &str, input: Amount, output: Amount) -> Tx {
    let units =
        |(name, whole): Amount| (mint(name), (whole * 10f64.powi(mint(name).decimals.into())).round() as u64);
    let swap = Swap { pool, trader, input: units(input), output: units(output) };
    swap.direct(n).with("/slot", n).with("/blockTime", MIDNIGHT + time)
}

/// By Alice, in the only pool of its two mints.
pub(crate) fn trade(n: u32, time: i64, input: Amount, output: Amount) -> Tx {
    trade_by("alice", n, time, &format!("{}-{}", input.0.min(output.0), input.0.max(output.0)), input, output)
}

pub(crate) fn store_all(store: &dyn Storage, txs: &[Tx]) {
    assert_eq!(ingest(store, &kb_sol_decoders::pipeline(), txs).materialization.failures, []);
}

fn delete(store: &AnyStore, n: u32) {
    let batch = [(sig(n), listed(store, n).canonical_hash)];
    assert_eq!(kb_sol_decoders::pipeline().prune(store, &batch, PruneAction::Delete).unwrap().count, 1);
}

fn price(store: &dyn Storage, name: &'static str, time: i64) -> Option<f64> {
    let prices = UsdPrices::load(store, [(key(name), MIDNIGHT + time)]).unwrap();
    prices.at(key(name), Some(MIDNIGHT + time)).map(|price| price.to_f64())
}

pub(crate) fn trades(store: &dyn Storage, filter: &MarketFilter) -> Vec<Trade> {
    read::trades(store, filter, Page::Last(999)).unwrap()
}

fn shown(value: Option<Usd>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

fn a_price_serves_a_quarter_of_an_hour_each_way_in_any_order_of_arrival(store: &AnyStore) {
    let times = [2699, 2700, 3600, 4199, 4200, 5159, 5160];
    let mut txs: Vec<_> =
        times.into_iter().zip(1..).map(|(time, n)| trade(n, time, ("SOL", 0.5), ("coin", 7.0))).collect();
    txs.extend([
        trade(8, 3659, ("SOL", 1.0), ("USDC", 100.0)),
        trade(9, 4230, ("USDT", 240.5), ("SOL", 2.0)),
    ]);
    txs.extend([
        trade(10, 3600, ("coin", 1.0), ("other", 1.0)),
        trade(11, 0, ("coin", 1.0), ("USDC", 3.0)).with("/blockTime", None::<i64>),
    ]);
    let backwards = store.another();
    store_all(store, &txs);
    txs.chunks(1).rev().for_each(|one| store_all(&backwards, one));
    for store in [store, &backwards] {
        let values = read::usd_values(store, &trades(store, &MarketFilter::default())).unwrap();
        assert_eq!(
            Vec::from_iter(values.into_iter().map(shown)).join(" "),
            "- 50 50 50 60.125 60.125 - 100 240.5 - 3"
        );
    }
    let price = UsdPrices::load(store, [(WRAPPED_SOL, MIDNIGHT + 4200)])
        .unwrap()
        .at(WRAPPED_SOL, Some(MIDNIGHT + 4200));
    let values =
        [-1_000_000_000, 4, 5, u64::MAX.into(), i128::MAX].map(|units| shown(price.unwrap().value_of(units)));
    assert_eq!(values, ["-120.25", "0", "0.000001", "2218220974863.573582", "-"]);
}

fn a_price_outlives_a_pruned_trade_and_goes_with_a_replaced_one(store: &AnyStore) {
    store_all(
        store,
        &[trade(1, 0, ("SOL", 1.0), ("USDC", 100.0)), trade(2, 60, ("SOL", 1.0), ("USDC", 200.0))],
    );
    delete(store, 1);
    assert_eq!([0, 60].map(|time| price(store, "SOL", time)), [Some(100.0), Some(200.0)]);
    store_all(
        store,
        &[trade(2, 60, ("SOL", 1.0), ("coin", 1.0)), trade(3, 1, ("SOL", 3.0), ("USDC", 340.0))],
    );
    assert_eq!([0, 60].map(|time| price(store, "SOL", time)), [Some(110.0); 2]);
}

fn dust_and_a_thin_pool_set_no_price(store: &AnyStore) {
    store_all(
        store,
        &[trade(1, 0, ("USDC", 50.0), ("SOL", 9e-7)), trade(2, 60, ("USDC", 0.99), ("SOL", 0.001))],
    );
    assert_eq!(price(store, "SOL", 0), None);
    let thin = trade_by("bob", 4, 2, "thin", ("USDC", 900.0), ("SOL", 0.1));
    store_all(store, &[trade(3, 1, ("SOL", 10.0), ("USDC", 1500.0)), thin]);
    assert_eq!([0, 60].map(|time| price(store, "SOL", time)), [Some(150.0); 2]);
}

fn a_stray_minute_takes_its_neighbours_price_in_any_order_of_arrival(store: &AnyStore) {
    let txs = [
        trade(1, 0, ("USDC", 50_000.0), ("SOL", 500.0)),
        trade_by("bob", 2, 60, "thin", ("USDC", 1.0), ("SOL", 2e-6)),
        trade_by("bob", 3, 120, "thin", ("USDC", 1.0), ("SOL", 0.008)),
        trade(4, 121, ("JitoSOL", 1000.0), ("SOL", 1250.0)),
        // A small trade near the market stands, and so does a real move.
        trade(5, 180, ("USDC", 1.005), ("SOL", 0.01)),
        trade(6, 240, ("USDC", 18_000.0), ("SOL", 200.0)),
        trade_by("bob", 7, 1800, "thin", ("USDC", 1.0), ("SOL", 0.001)),
        trade(8, 3660, ("USDC", 2.0), ("SOL", 0.01)),
    ];
    let (forwards, backwards) = (store.another(), store.another());
    store_all(store, &txs);
    txs.chunks(1).for_each(|one| store_all(&forwards, one));
    txs.chunks(1).rev().for_each(|one| store_all(&backwards, one));
    for store in [store, &forwards, &backwards] {
        let prices = [0, 60, 120, 180, 240, 1800, 3660].map(|time| price(store, "SOL", time).unwrap());
        assert_eq!(prices, [100.0, 100.0, 100.0, 100.5, 90.0, 100.0, 200.0]);
        assert_eq!(price(store, "JitoSOL", 120), Some(125.0));
    }
    store_all(store, &[trade(1, 0, ("SOL", 1.0), ("coin", 1.0))]);
    assert_eq!([120, 1800].map(|time| price(store, "SOL", time)), [Some(90.0); 2]);
}

fn an_absurd_price_costs_weight_and_has_bounds(store: &AnyStore) {
    store_all(
        store,
        &[
            trade(1, 0, ("USDC", 50_000.0), ("SOL", 500.0)),
            trade_by("bob", 2, 1, "own", ("USDC", 50_001.0), ("SOL", 1.0)),
            trade(3, 2, ("USDC", 1e6), ("USDT", 1e9)),
            trade(4, 3, ("USDC", 1000.0), ("PYUSD", 1250.0)),
            trade(5, 4, ("SOL", 1000.0), ("mSOL", 10.0)),
        ],
    );
    let prices = ["SOL", "USDT", "PYUSD", "mSOL"].map(|name| price(store, name, 0));
    assert_eq!(prices, [Some(100.0), Some(1.0), Some(1.0), None]);
}

fn a_thin_pools_stray_trade_is_not_in_its_pairs_prices_even_once_it_is_pruned(store: &AnyStore) {
    let txs = [
        trade(1, 0, ("USDC", 50_000.0), ("SOL", 500.0)),
        trade_by("bob", 2, 1, "thin", ("USDC", 1.005), ("SOL", 0.01)),
        trade_by("bob", 3, 2, "thin", ("USDC", 0.002), ("SOL", 2e-6)),
        trade_by("bob", 4, 3, "own", ("USDC", 50_001.0), ("SOL", 0.1)),
        trade_by("bob", 5, 4, "low", ("USDC", 0.01), ("SOL", 600.0)),
    ];
    let backwards = store.another();
    store_all(store, &txs[..3]);
    [1, 3].into_iter().for_each(|n| delete(store, n));
    store_all(store, &txs[3..]);
    txs.chunks(1).rev().for_each(|one| store_all(&backwards, one));
    for store in [store, &backwards] {
        let lines = |pool: Option<&'static str>, resolution| {
            let filter = only(|filter| filter.pool = pool.map(key));
            let candles = read::candles(store, &filter, resolution, Page::Last(9)).unwrap();
            let shown = |price: Option<f64>| price.map_or("-".into(), |price| format!("{price:.1}"));
            Vec::from_iter(candles.iter().map(|c| {
                format!("{} {}", [c.high, c.low, c.close, c.vwap].map(shown).join(" "), c.trade_count)
            }))
        };
        for resolution in [Resolution::Minute, Resolution::Day] {
            assert_eq!(lines(None, resolution), ["100.5 100.0 100.5 100.0 5"]);
        }
        assert_eq!(lines(None, Resolution::Second)[2..], ["- - - - 1"; 3]);
        assert_eq!(lines(Some("thin"), Resolution::Minute), ["1000.0 100.5 1000.0 100.7 2"]);
    }
}

fn a_side_is_that_of_the_mint_that_is_asked_for(store: &AnyStore) {
    store_all(store, &market());
    for (side, expected) in [(Side::Buy, &[3][..]), (Side::Sell, &[1, 2, 5])] {
        let filter = only(|filter| (filter.mint, filter.side) = (Some(WRAPPED_SOL), Some(side)));
        let swaps = read::list::<materialize::Swap>(store, &filter, Page::Last(9)).unwrap();
        let transfers = read::list::<materialize::Transfer>(store, &filter, Page::Last(9)).unwrap();
        assert_eq!(Vec::from_iter(trades(store, &filter).iter().map(|row| row.slot)), expected);
        assert_eq!(Vec::from_iter(swaps.iter().map(|row| row.slot)), expected);
        assert_eq!(Vec::from_iter(transfers.iter().map(|row| row.slot)), expected);
    }
}

fn a_pool_of_several_pairs_is_ranked_under_none(store: &AnyStore) {
    let sale = |n, name| trade_by("bob", n, 0, "shared", (name, 1.0), ("USDC", 5.0));
    store_all(store, &[sale(1, "coin"), sale(2, "other")]);
    let pair = |filter| read::top(store, Ranking::Pools, &filter, 1).unwrap().remove(0).market.unwrap().1;
    assert_eq!(pair(MarketFilter::default()), None);
    let of_coin = Pair { base_mint: key("coin"), quote_mint: key("USDC") };
    assert_eq!(pair(only(|filter| filter.mint = Some(key("coin")))), Some(of_coin));
}

fn an_inferred_trade_adds_volume_and_sets_no_price_even_once_it_is_pruned(store: &AnyStore) {
    let unknown = Script::new("bob")
        .call("unknown", "bob pool source destination in_vault out_vault", &[1])
        .transfer(["source", "in_vault", "bob"], mint("USDC"), 9_000_000_000)
        .transfer(["out_vault", "destination", "pool"], mint("SOL"), 10_000_000_000);
    let owners = [("source", "bob"), ("destination", "bob"), ("in_vault", "pool"), ("out_vault", "pool")];
    let unknown =
        owners.into_iter().fold(unknown, |script, (account, owner)| script.owned_by(account, owner));
    store_all(store, &[unknown.finish(2).with("/slot", 2).with("/blockTime", MIDNIGHT)]);
    assert!(trades(store, &MarketFilter::default())[0].is_inferred());
    assert_eq!(price(store, "SOL", 0), None);
    delete(store, 2);
    store_all(store, &[trade(1, 0, ("SOL", 1.0), ("USDC", 100.0))]);
    let (candle, usd) =
        read::candles_with_usd(store, &MarketFilter::default(), Resolution::Hour, Page::Last(1)).unwrap()[0];
    assert_eq!([candle.high, candle.close, candle.vwap, price(store, "SOL", 0)], [Some(100.0); 4]);
    assert_eq!((candle.buy_base_volume, usd.volume), (Some(10_000_000_000), Some(Usd::whole(9100))));
}

fn a_stablecoin_is_a_dollar_unless_its_market_says_otherwise(store: &AnyStore) {
    store_all(
        store,
        &[
            trade(1, 0, ("USDe", 20_000.0), ("USDC", 18_000.0)),
            trade(2, 1, ("USDe", 200.0), ("SOL", 1.0)),
            trade(3, 2, ("JitoSOL", 1.0), ("SOL", 1.25)),
            trade(4, 3, ("USDT", 10.0), ("USDC", 5000.0)),
        ],
    );
    let prices = ["USDC", "USDT", "USDe", "SOL", "JitoSOL", "mSOL"].map(|name| price(store, name, 0));
    assert_eq!(prices, [Some(1.0), Some(1.0), Some(0.9), Some(180.0), Some(225.0), None]);
    assert_eq!(price(store, "USDe", 3600), Some(1.0));
}

fn a_long_candle_values_each_minute_at_its_own_price(store: &AnyStore) {
    store_all(
        store,
        &[
            trade(1, 0, ("SOL", 1.0), ("USDC", 100.0)),
            trade(2, 1, ("SOL", 3.0), ("coin", 1.0)),
            trade(3, 600, ("SOL", 1.0), ("USDC", 200.0)),
            trade_by("bob", 4, 601, "second", ("coin", 1.0), ("SOL", 2.0)),
            trade(5, 7200, ("SOL", 1.0), ("coin", 1.0)),
        ],
    );
    let pair = Pair { base_mint: key("coin"), quote_mint: WRAPPED_SOL };
    let lines = |pair, pool: Option<&'static str>, resolution| {
        let filter = only(|filter| (filter.pair, filter.pool) = (Some(pair), pool.map(key)));
        let candles = read::candles_with_usd(store, &filter, resolution, Page::Last(9)).unwrap();
        Vec::from_iter(candles.into_iter().map(|(_, usd)| {
            let prices = [usd.open, usd.high, usd.low, usd.close]
                .map(|price| price.map_or("-".into(), |price| price.to_string()));
            format!("{} {}", prices.join(" "), shown(usd.volume))
        }))
    };
    assert_eq!(lines(pair, None, Resolution::Hour), ["300 400 300 400 700", "- - - - -"]);
    assert_eq!(lines(pair, None, Resolution::Day), ["- - - - -"]);
    assert_eq!(lines(pair, None, Resolution::Second)[0], "300 300 300 300 300");
    assert_eq!(lines(pair, Some("second"), Resolution::Day), ["400 400 400 400 400"]);
    assert_eq!(lines(pair.inverted(), None, Resolution::Hour)[0], "- - - - 700");
}

fn market() -> [Tx; 5] {
    [
        trade(1, 0, ("SOL", 1.0), ("USDC", 100.0)),
        trade(2, 1, ("SOL", 3.0), ("coin", 1.5)),
        trade_by("bob", 3, 60, "second", ("coin", 20.0), ("SOL", 5.0)),
        trade(4, 61, ("coin", 2.0), ("other", 9.0)),
        trade(5, 7200, ("SOL", 8.0), ("coin", 4.0)),
    ]
}

fn trades_are_selected_by_size(store: &AnyStore) {
    store_all(store, &market());
    let slots = |filter| Vec::from_iter(trades(store, &filter).iter().map(|trade| trade.slot));
    assert_eq!(slots(only(|filter| filter.min_usd = Some(Usd::whole(300)))), [2, 3]);
    assert_eq!(slots(only(|filter| filter.max_usd = "299.999999".parse().ok())), [1]);
    let sized = |min: &str, max: &str| {
        only(|filter| (filter.min_amount, filter.max_amount) = (min.parse().ok(), max.parse().ok()))
    };
    let of = |name, mut filter: MarketFilter| {
        filter.mint = Some(key(name));
        filter
    };
    assert_eq!(slots(of("coin", sized("1.5", "4.00"))), [2, 4, 5]);
    assert_eq!(slots(of("coin", sized("1.500000000001", ""))), [3, 4, 5]);
    assert_eq!(slots(of("SOL", sized("", "3"))), [1, 2]);
    let mut sales = sized("4", "");
    assert!(
        read::trades(store, &sales, Page::Last(1))
            .unwrap_err()
            .to_string()
            .contains("needs a mint or a pair")
    );
    (sales.pair, sales.side) =
        (Some(Pair { base_mint: WRAPPED_SOL, quote_mint: key("coin") }), Some(Side::Sell));
    assert_eq!(slots(sales), [5]);
}

fn rankings_go_by_dollars_and_count_what_has_none(store: &AnyStore) {
    store_all(store, &market());
    let names =
        ["SOL", "USDC", "coin", "other", "alice", "bob", "second", "SOL-coin", "SOL-USDC", "coin-other"];
    let top = |ranking, filter: &MarketFilter| {
        Vec::from_iter(read::top(store, ranking, filter, 4).unwrap().into_iter().map(|row| {
            let name = names.iter().find(|name| key(name) == row.address).unwrap();
            format!("{name} {} {} {}", shown(row.volume_usd), row.trade_count, row.unvalued_trade_count)
        }))
    };
    let (all, from_trades) = (MarketFilter::default(), only(|filter| filter.slots = Some(0..=9)));
    let tokens = ["SOL 900 4 1", "coin 800 4 2", "USDC 100 1 0", "other - 1 1"];
    let pools = ["second 500 1 0", "SOL-coin 300 2 1", "SOL-USDC 100 1 0", "coin-other - 1 1"];
    for filter in [&all, &from_trades] {
        assert_eq!(top(Ranking::Tokens, filter), tokens);
        assert_eq!(top(Ranking::Pools, filter), pools);
        assert_eq!(read::top(store, Ranking::Tokens, filter, 1).unwrap()[0].volume, Some(17_000_000_000));
    }
    assert_eq!(top(Ranking::Traders, &all), ["bob 500 1 0", "alice 400 4 2"]);
    let early = only(|filter| (filter.mint, filter.until) = (Some(key("coin")), Some(MIDNIGHT + 60)));
    assert_eq!(top(Ranking::Pools, &early), ["SOL-coin 300 1 0"]);
    assert_eq!(top(Ranking::Traders, &early), ["alice 300 1 0"]);
    delete(store, 3);
    assert_eq!(top(Ranking::Tokens, &all), tokens);
    assert_eq!(top(Ranking::Pools, &all), pools);
}
