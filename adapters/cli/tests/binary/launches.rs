//! `launches` and `liquidity`, and how every command shows a token.

use kb_sol_testkit::builder::{TOKEN_2022, Tx};
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::launches::{PUMP_FUN, pump_create};
use kb_sol_testkit::script::{Mint, Script, address, anchor};
use kb_sol_testkit::swaps::Swap;
use serde_json::Value;

use crate::{run, run_on};

kb_sol_testkit::on_both_backends!(
    launches_graduations_and_liquidity_are_listed_and_filtered,
    a_name_is_never_taken_for_a_mint_or_for_a_command,
    a_scaled_token_is_shown_as_wallets_show_it,
);

const SOL: Mint<'_> = Mint::new("So11111111111111111111111111111111111111112", 9);
const USDC: Mint<'_> = Mint::new("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", 6);
const COIN: Mint<'_> = Mint::new("coin", 6);

fn ingest(db: &TestDatabase, txs: &[Tx]) {
    let lines = txs
        .iter()
        .zip(1..)
        .map(|(tx, slot)| tx.clone().with("/slot", slot).with("/blockTime", 1_770_000_000).json());
    run_on(db, &["ingest", "--through", "materialize", "-"], &Vec::from_iter(lines).join("\n")).exits(0);
}

/// One member of each row.
fn listed(db: &TestDatabase, args: &[&str], member: &str) -> Vec<Value> {
    let out = run(db, &[args, &["--json"]].concat()).exits(0).out;
    out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()[member].take()).collect()
}

fn launches_graduations_and_liquidity_are_listed_and_filtered(db: &TestDatabase) {
    let migration = Script::new("keeper")
        .call(
            PUMP_FUN,
            &format!("_ _ coin coin/curve _ _ _ _ _ pool _ _ _ _ {}", SOL.name),
            &anchor("global:migrate", &[]),
        )
        .call(
            "pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA",
            &format!("pool _ authority coin {} _ _ _ _ vault sol_vault", SOL.name),
            &anchor("global:create_pool", &[]),
        )
        .transfer_checked(["coins", "vault", "authority"], COIN, u64::MAX, 0)
        .transfer_checked(["sols", "sol_vault", "authority"], SOL, 85_000_000_000, 0);
    ingest(
        db,
        &[
            pump_create("coin", "Coin", "COIN").finish(1),
            pump_create("other", "Other", "OTH").finish(2),
            migration.finish(3),
        ],
    );

    let [coin, curve, pool, user] = ["coin", "coin/curve", "pool", "user"].map(address);
    let symbols = |filter: &[&str]| listed(db, &[&["launches"], filter].concat(), "symbol");
    for filter in [&[][..], &["--trader", &user], &["--mint", "SOL"], &["--since", "2026-02-02"]] {
        assert_eq!(symbols(filter), ["COIN", "OTH"], "{filter:?}");
    }
    for filter in [["--mint", &coin], ["--pool", &curve], ["--pair", &format!("{coin}/SOL")]] {
        assert_eq!(symbols(&filter), ["COIN"], "{filter:?}");
    }
    assert_eq!((symbols(&["--limit", "1"]), symbols(&["--trader", &pool])), (vec!["OTH".into()], vec![]));
    assert_eq!(listed(db, &["launches"], "graduated_pool"), [pool.clone().into(), Value::Null]);

    for key in [&curve, &pool] {
        assert_eq!(
            listed(db, &["launches", "--graduations", "--pool", key], "amount"),
            [u64::MAX.to_string()]
        );
    }
    assert_eq!(listed(db, &["liquidity", "--mint", &coin], "kind"), ["create"]);
    assert_eq!(listed(db, &["liquidity"], "quote_tokens"), ["85"]);
    assert_eq!(listed(db, &["liquidity", "--mint", &address("other")], "kind"), [""; 0]);
    let table = run(db, &["liquidity"]).exits(0).out;
    assert!(table.contains("18446744073709.551615") && table.contains("\"COIN\"   85  SOL"), "{table}");
}

fn a_name_is_never_taken_for_a_mint_or_for_a_command(db: &TestDatabase) {
    let buy =
        Swap { pool: "pool", trader: "user", input: (SOL, 1_000_000), output: (COIN, 5_000_000) }.direct(3);
    let hostile = pump_create("other", "=1+1\u{1b}[2J\u{202e}\0\n", "\" SOL \"").finish(2);
    ingest(db, &[pump_create("coin", "USD Coin", "USDC").finish(1), hostile, buy]);

    let (coin, user, signature) = (address("coin"), address("user"), kb_sol_testkit::builder::signature(3));
    for args in [&["trades"][..], &["candles"], &["wallet", "show", &user], &["show", &signature]] {
        let out = run(db, args).exits(0).out;
        let beside_its_mint = format!("{} \"USDC\" (lookalike)", &coin[coin.len() - 4..]);
        assert!(out.contains("USDC") && !out.replace(&beside_its_mint, "").contains("USDC"), "{out}");
    }
    assert_eq!(listed(db, &["trades", "--mint", "USDC"], "side"), [""; 0]);
    assert_eq!(listed(db, &["trades"], "quote_mint"), [SOL.name]);

    assert_eq!(listed(db, &["trades"], "base_symbol"), [Value::Null]);
    for args in [["trades", "--names"], ["candles", "--names"]] {
        assert_eq!(listed(db, &args, "base_name"), ["USD Coin"]);
    }
    assert!(listed(db, &["top", "tokens", "--names"], "token_symbol").contains(&"USDC".into()));
    assert_eq!(listed(db, &["wallet", "show", &user], "tokens")[0][&coin]["symbol"], "USDC");

    let [table, csv] = [&["launches"][..], &["launches", "--csv"]].map(|args| run(db, args).exits(0).out);
    for out in [&table, &csv] {
        assert!(out.lines().count() == 3 && !out.contains(['\u{1b}', '\u{202e}', '\0']), "{out}");
    }
    assert!(table.contains(r#""\" SOL \"""#) && csv.contains(",'=1+1"), "{table}{csv}");
    assert_eq!(listed(db, &["launches"], "name")[1], "=1+1\u{1b}[2J\u{202e}\u{fffd}\n");
}

fn a_scaled_token_is_shown_as_wallets_show_it(db: &TestDatabase) {
    let stock = Mint { name: "stock", decimals: 8, program: TOKEN_2022 };
    let plain =
        Swap { pool: "pool", trader: "user", input: (USDC, 1_000_000_000), output: (stock, 100_000_000) }
            .direct(1);
    let balances = plain.0["meta"]["postTokenBalances"].as_array().unwrap();
    let bought =
        balances.iter().position(|balance| balance["uiTokenAmount"]["amount"] == "100000000").unwrap();
    let scaled =
        plain.clone().with(&format!("/meta/postTokenBalances/{bought}/uiTokenAmount/uiAmountString"), "10");
    let [first, second] =
        [&plain, &scaled].map(|tx| run_on(db, &["canonical", "-"], &tx.json()).exits(0).out);
    assert_eq!(first, second);

    // The copy that reveals the multiplier is a duplicate.
    ingest(db, &[plain]);
    ingest(db, std::slice::from_ref(&scaled));
    let gain = format!("+10 {} (×10)", address("stock"));
    let words = |args: &[&str]| {
        Vec::from_iter(run_on(db, args, &scaled.json()).exits(0).out.split_whitespace()).join(" ")
    };
    for args in [
        &["show", "-"][..],
        &["show", &kb_sol_testkit::builder::signature(1)],
        &["wallet", "show", &address("user")],
    ] {
        assert!(words(args).contains(&gain), "{}", words(args));
    }
    assert!(words(&["trades"]).contains("buy 10 ") && words(&["trades"]).contains("(×10) 1000 USDC 100.000"));
    assert!(words(&["candles"]).contains("100.000 100.000 10 1000"), "{}", words(&["candles"]));
    assert_eq!(listed(db, &["trades"], "output_amount"), ["100000000"]);
    assert_eq!(listed(db, &["trades", "--names"], "base_multiplier"), [10.0]);
    for command in ["trades", "swaps", "transfers"] {
        let count =
            |bound, tokens| listed(db, &[command, "--mint", &address("stock"), bound, tokens], "slot").len();
        assert_eq!([count("--min-amount", "10"), count("--max-amount", "9.99")], [1, 0], "{command}");
    }
}

#[test]
fn absurd_numbers_and_names_are_printed_plainly() {
    let db = TestDatabase::sqlite();
    let stock = Mint { name: "stock", decimals: 6, program: TOKEN_2022 };
    let update = [&[43, 1][..], &1e300_f64.to_le_bytes(), &[0; 8]].concat();
    ingest(
        &db,
        &[
            Swap { pool: "pool", trader: "user", input: (USDC, 2), output: (stock, 2_500_000_000) }.direct(1),
            Script::new("user").call(TOKEN_2022, "stock user", &update).finish(2),
            pump_create("coin", "a;=1+1;\"@b", "USDC\u{3164}").finish(3),
        ],
    );
    let out = |args: &[&str]| run(&db, args).exits(0).out;
    for (args, expected) in [
        (&["trades"][..], "2.50000e303"),
        (&["trades", "--csv"], ",0.000002,"),
        (&["launches"], r#""USDC\u{3164}" (lookalike)"#),
        (&["launches", "--csv"], r#""a;'=1+1;'""@b",USDC\u{3164},"#),
    ] {
        assert!(out(args).contains(expected), "{}", out(args));
    }
    run(&db, &["trades", "--pair", "SOL/SOL"]).exits(0).says("two different mints");
}

#[test]
fn a_listing_says_what_it_leaves_out() {
    let db = TestDatabase::sqlite();
    run(&db, &["migrate"]).exits(0);
    run(&db, &["launches"]).exits(0).says("until `kb-sol materialize` has run");
    let undated = pump_create("coin", "Coin", "COIN").finish(1).with("/blockTime", Value::Null);
    run_on(&db, &["ingest", "-"], &undated.json()).exits(0);
    assert_eq!(run(&db, &["launches"]).exits(0).err, "");
    run(&db, &["launches", "--since", "1h"]).exits(0).says("leave out rows with no block time");
}
