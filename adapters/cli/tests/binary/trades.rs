//! `materialize`, `trades` and `candles`.

use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::script::{Mint, address};
use kb_sol_testkit::swaps::Swap;
use serde_json::{Value, json};

use crate::{run, run_on};

kb_sol_testkit::on_both_backends!(
    a_dollar_is_the_quote_and_a_pair_can_be_turned_round,
    time_filters_count_the_trades_that_have_no_time,
    swaps_become_trades_and_candles_in_every_format,
    pruning_completes_candles_before_it_deletes_their_trades,
    pruning_counts_swaps_that_were_never_decoded,
    trades_are_filtered_and_a_filter_that_cannot_hold_is_refused,
    top_ranks_in_every_format,
);

const USDC: &str = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v";
/// 2026-01-15T12:00:00Z.
const NOON: i64 = 1_768_478_400;

/// Alice buys 2 coins for 3 USDC, and a minute later Bob sells 1 for 2 through Jupiter.
fn swaps() -> String {
    let (usdc, coin) = (Mint::new(USDC, 6), Mint::new("coin", 9));
    let buy = Swap { pool: "pool", trader: "alice", input: (usdc, 3_000_000), output: (coin, 2_000_000_000) };
    let sell = Swap { pool: "pool", trader: "bob", input: (coin, 1_000_000_000), output: (usdc, 2_000_000) };
    let later = sell.routed(2).with("/slot", 250).with("/blockTime", NOON + 60);
    [buy.direct(1).with("/blockTime", NOON).json(), later.json()].join("\n")
}

fn lines(db: &TestDatabase, args: &[&str]) -> Vec<Value> {
    let out = run(db, &[args, &["--json"]].concat()).exits(0).out;
    out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn swaps_become_trades_and_candles_in_every_format(db: &TestDatabase) {
    run_on(db, &["ingest", "--no-extract", "-"], &swaps()).exits(0);
    for command in [&["trades"][..], &["decode"], &["wallet", "show", &address("bob")]] {
        run(db, command).exits(0).says("`kb-sol extract`");
    }
    run(db, &["extract"]).exits(0);
    run(db, &["trades"]).exits(0).says("`kb-sol materialize`");
    run(db, &["wallet", "add", &address("bob"), "--label", "bob"]).exits(0);
    assert!(
        run(db, &["materialize"])
            .exits(0)
            .out
            .ends_with("Materialization: 2 transactions, 2 trades, 1 route.\n")
    );

    let trades = lines(db, &["trades", "--pair", &format!("{}/usdc", address("coin"))]);
    let summary =
        |trade: &Value| json!([trade["side"], trade["price"], trade["input_amount"], trade["route_path"]]);
    assert_eq!(
        trades.iter().map(summary).collect::<Value>(),
        json!([["buy", 1.5, "3000000", null], ["sell", 2.0, "1000000000", "0"]])
    );
    for filter in [
        ["--trader", &address("bob")],
        ["--trader", "bob"],
        ["--since", "2026-01-15T13:00:01+01:00"],
        ["--limit", "1"],
    ] {
        assert_eq!(lines(db, &[&["trades"], &filter[..]].concat()), trades[1..]);
    }
    assert_eq!(
        lines(db, &["trades", "--since", "2026-01-15", "--until", &(NOON + 60).to_string()]),
        trades[..1]
    );

    assert_eq!(lines(db, &["trades", "--since", "20260116"]).len(), 0);
    run(db, &["trades", "--since", &format!("{NOON}000")]).exits(2).says("seconds since 1970");
    run(db, &["trades", "--since", "2026-01-15", "--until", "2025-01-15"]).exits(2).says("before --until");

    let table = run(db, &["trades"]).exits(0).out;
    assert!(
        table.contains("2026-01-15T12:00:00Z  raydium_cpmm  buy ") && table.contains("USDC   1.50000"),
        "{table}"
    );
    let csv = run(db, &["candles", "--resolution", "1h", "--csv"]).exits(0).out;
    let candle = [
        &format!("{NOON},1h,{},{USDC},1.5,2.0,1.5,2.0,3000000000,5000000,2,9,6", address("coin")),
        "1.6666666666666667,2000000000,3000000,1000000000,2000000,3000000000,5000000,",
        "1.5,2.0,1.5,2.0,5.0,2026-01-15T12:00:00Z,3,5",
    ]
    .join(",");
    assert_eq!(csv.lines().skip(1).collect::<Vec<_>>(), [candle]);

    for listing in ["trades", "candles"] {
        let header = run(db, &[listing, "--csv", "--mint", "SOL"]).exits(0).out;
        let mut columns: Vec<_> = header.trim_end().split(',').collect();
        columns.sort_unstable();
        assert_eq!(columns, lines(db, &[listing])[0].as_object().unwrap().keys().collect::<Vec<_>>());
    }
}

fn pruning_completes_candles_before_it_deletes_their_trades(db: &TestDatabase) {
    run_on(db, &["ingest", "-"], &swaps()).exits(0);
    let candles = lines(db, &["candles"]);
    assert_eq!(candles.len(), 2);
    run(db, &["extract", "--force"]).exits(0);
    run(db, &["prune", "--slots", "0..", "--delete"]).exits(0);
    run(db, &["materialize"]).exits(0);
    assert_eq!((lines(db, &["trades"]), lines(db, &["candles"])), (Vec::new(), candles));
    assert_eq!(db.count("kb_sol_obs_program_observations"), 0);
}

fn pruning_counts_swaps_that_were_never_decoded(db: &TestDatabase) {
    run_on(db, &["ingest", "--no-extract", "-"], &swaps()).exits(0);
    run(db, &["prune", "--slots", "0..", "--delete"]).exits(0);
    assert_eq!((lines(db, &["trades"]).len(), lines(db, &["candles"]).len()), (0, 2));
}

#[test]
fn the_manuals_swaps_are_these() {
    assert_eq!(
        std::fs::read_to_string(kb_sol_testkit::repository("docs/swaps.jsonl")).unwrap(),
        swaps() + "\n"
    );
}

fn a_dollar_is_the_quote_and_a_pair_can_be_turned_round(db: &TestDatabase) {
    // The coin's address sorts after the dollar's.
    let (usd1, coin) =
        ("USD1ttGY1N17NEEHLmELoaybftRBUSErhqYiQzvEmuB", "ZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZZ");
    let (input, output) = ((Mint::new(usd1, 6), 100_000_000), (Mint::new(coin, 6), 50_000_000_000));
    let buy = Swap { pool: "pool", trader: "alice", input, output }.direct(1).with("/blockTime", NOON);
    run_on(db, &["ingest", "-"], &buy.json()).exits(0);
    let seen = |pair: &[&str]| {
        let [trade, candle] =
            ["trades", "candles"].map(|listing| lines(db, &[&[listing], pair].concat()).remove(0));
        json!([trade["side"], trade["base_mint"], trade["price"], candle["close"], candle["base_volume"]])
    };
    assert_eq!(seen(&[]), json!(["buy", coin, 0.002, 0.002, "50000000000"]));
    assert_eq!(seen(&["--pair", &format!("USD1/{coin}")]), json!(["sell", usd1, 500.0, 500.0, "100000000"]));
}

fn time_filters_count_the_trades_that_have_no_time(db: &TestDatabase) {
    run_on(db, &["ingest", "-"], &swaps().replace(&format!("\"blockTime\":{NOON},"), "")).exits(0);
    let since = run(db, &["trades", "--json", "--since", "2026-01-01"])
        .exits(0)
        .says("leave out 1 trade with no block time");
    assert_eq!(since.out.lines().count(), 1);
    run(db, &["top", "tokens"]).exits(0).says("leaves out 1 trade");
    run(db, &["trades", "--since", "2026-01-01", "--min-usd", "3"]).exits(0).says("leave out 1 trade");
    assert_eq!(run(db, &["trades", "--since", "2026-01-01", "--side", "sell"]).exits(0).err, "");
    assert_eq!(run(db, &["trades", "--since", "2026-01-01", "--trader", &address("bob")]).exits(0).err, "");
}

fn trades_are_filtered_and_a_filter_that_cannot_hold_is_refused(db: &TestDatabase) {
    run_on(db, &["ingest", "-"], &swaps()).exits(0);
    let words = |line: &'static str| Vec::from_iter(line.split(' '));
    for (filter, dollars) in [
        ("trades --slots 250..", json!([2.0])),
        ("trades --side buy --venue raydium_cpmm", json!([3.0])),
        ("trades --venue pump_fun", json!([])),
        ("trades --min-usd 2.01", json!([3.0])),
        ("trades --mint USDC --max-amount 2", json!([2.0])),
    ] {
        let found: Value = lines(db, &words(filter)).iter().map(|trade| trade["value_usd"].clone()).collect();
        assert_eq!(found, dollars, "{filter}");
    }
    let csv = run(db, &["trades", "--csv"]).exits(0).out;
    assert!(
        csv.contains(",time,base_tokens,quote_tokens,value_usd")
            && csv.contains(",2026-01-15T12:00:00Z,2,3,3.0"),
        "{csv}"
    );
    for (line, message) in [
        ("candles --csv --venue raydium_cpmm", "cannot be filtered by venue"),
        ("candles --min-usd 5", "cannot be filtered by dollar value"),
        ("trades --csv --min-amount 5", "needs a mint or a pair"),
        ("trades --min-usd 5 --max-usd 4", "above --max-usd"),
        ("trades --venue pumpfun", "pump_fun, pump_swap"),
        ("launches --side buy", "cannot be filtered by side"),
        ("trades --min-usd 1e3", "dollars, such as"),
    ] {
        assert_eq!(run(db, &words(line)).exits(2).says(message).out, "");
    }
}

fn top_ranks_in_every_format(db: &TestDatabase) {
    run_on(db, &["ingest", "-"], &swaps()).exits(0);
    let [coin, pool, alice, bob] = ["coin", "pool", "alice", "bob"].map(address);
    assert_eq!(
        run(db, &["top", "traders", "--csv"]).exits(0).out,
        format!("trader,volume_usd,trade_count,unvalued_trade_count\n{alice},3.0,1,0\n{bob},2.0,1,0\n")
    );
    assert_eq!(
        lines(db, &["top", "pools", "--since", "2026-01-15T12:01:00Z"]),
        [json!({"pool": pool, "volume_usd": 2.0, "trade_count": 1, "unvalued_trade_count": 0,
            "surface": "raydium_cpmm", "base_mint": coin, "quote_mint": USDC})]
    );
    let table = run(db, &["top", "tokens"]).exits(0).out;
    let row = table.lines().find(|line| line.starts_with(&coin)).unwrap();
    assert_eq!(Vec::from_iter(row.split_whitespace().skip(1)), ["3", "5.00", "2", "0"]);
    assert_eq!(lines(db, &["top", "tokens", "--limit", "1"]).len(), 1);
}
