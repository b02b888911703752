//! Launches and graduations.

use kb_sol_engine::materialize::{Graduation, Launch, MetadataEvent, Trade};
use kb_sol_testkit::launches::{DBC, pump_create, texts};
use serde_json::Value;

use crate::*;

fn description() -> Vec<u8> {
    texts(&["Coin", "COIN", "https://example.com/coin"])
}

fn summary(launch: &Launch) -> (&str, [Pubkey; 5], [&str; 3]) {
    let keys = [launch.mint, launch.quote_mint, launch.pool, launch.creator, launch.payer];
    (&launch.surface, keys, [&launch.name, &launch.symbol, &launch.uri])
}

#[test]
fn every_creation_is_a_launch_also_under_another_program_and_without_logs() {
    let [creator, decimals] = [&address_bytes("creator")[..], &[6]];
    let pump_v2 = "coin _ curve _ _ user _ _ _ _ _ _ _ _ _ _ usd _ _";
    let launchlab = "user creator _ config _ curve coin usd";
    let dbc = |rest| format!("config _ creator coin usd curve _ _ {rest}");
    let cases = [
        ("pump_fun", PUMP_FUN, "create_v2", pump_v2.into(), [&[], creator]),
        ("raydium_launchlab", LAUNCHLAB, "initialize", launchlab.into(), [decimals, &[]]),
        ("raydium_launchlab", LAUNCHLAB, "initialize_v2", launchlab.into(), [decimals, &[]]),
        ("raydium_launchlab", LAUNCHLAB, "initialize_with_token_2022", launchlab.into(), [decimals, &[]]),
        ("meteora_dbc", DBC, "initialize_virtual_pool_with_spl_token", dbc("_ _ user"), [&[]; 2]),
        ("meteora_dbc", DBC, "initialize_virtual_pool_with_token2022", dbc("user"), [&[]; 2]),
        ("meteora_dbc", DBC, "initialize_virtual_pool_with_token2022_transfer_hook", dbc("_ user"), [&[]; 2]),
    ];
    for (surface, program, name, accounts, [before, after]) in cases {
        let data = anchor(&format!("global:{name}"), &[before, &description(), after]);
        let tx = Script::new("user")
            .call("bot", "", &[])
            .call(program, &accounts, &data)
            .credit("vault", COIN, 1)
            .finish(1);
        let [launch] = rows_of::<Launch>(&truncated(tx.clone(), 0)).try_into().unwrap();
        let keys = ["coin", "usd", "curve", "creator", "user"].map(key);
        assert_eq!(summary(&launch), (surface, keys, ["Coin", "COIN", "https://example.com/coin"]), "{name}");
        assert_eq!(launch.instruction_path.as_str(), "0.0");
        assert_eq!(launch.decimals, Some(if program == LAUNCHLAB { 6 } else { COIN.decimals }));
        assert_eq!(launch.config, (program != PUMP_FUN).then(|| key("config")));
        assert_eq!(rows_of::<Launch>(&tx.failing_at(0)), []);
    }
}

#[test]
fn an_old_coin_of_pump_fun_is_its_payers_and_is_sold_for_sol() {
    let [launch] = rows_of::<Launch>(&pump_create("coin", "Coin", "COIN").finish(1)).try_into().unwrap();
    assert_eq!(summary(&launch).1, ["coin", SOL.name, "coin/curve", "user", "user"].map(key));
}

#[test]
fn a_launch_names_its_coin_where_the_calls_under_it_are_not_recorded() {
    let tx = pump_create("coin", "Coin", "COIN").finish(1);
    let named = |tx: &Tx| {
        let [event] = rows_of::<MetadataEvent>(tx).try_into().unwrap();
        assert_eq!((event.mint, event.symbol.as_deref()), (Some(key("coin")), Some("COIN")));
        event.instruction_path.to_string()
    };
    assert_eq!([named(&tx), named(&tx.clone().with("/meta/innerInstructions", Value::Null))], ["0.0", "0"]);
}

#[test]
fn text_loses_its_padding_and_what_a_database_would_refuse() {
    let data = anchor("global:create", &[&texts(&["a\0b\0\0"]), &[2, 0, 0, 0, 0xff, b'x'], &texts(&[""])]);
    let tx = Script::new("user").call(PUMP_FUN, "coin _ curve _ _ _ _ user", &data).finish(1);
    assert_eq!(summary(&rows_of::<Launch>(&tx)[0]).2, ["a\u{fffd}b", "\u{fffd}x", ""]);
}

#[test]
fn a_creation_that_is_cut_short_is_a_failure() {
    let data = anchor("global:create", &[&u32::MAX.to_le_bytes()]);
    let derived = derived(&Script::new("user").call(PUMP_FUN, "coin _ curve _ _ _ _ user", &data).finish(1));
    assert_eq!(derived.rows::<Launch>(), []);
    assert!(derived.failures.iter().any(|failure| failure.diagnostic.code == "malformed_data"));
}

const MIGRATE: &str = "_ _ coin curve _ user _ _ _ pool _ _ _ _ So11111111111111111111111111111111111111112";

fn pump_migration() -> Script {
    let create = format!("pool _ authority coin {} _ _ _ _ coin_vault sol_vault", SOL.name);
    calling(PUMP_FUN, "migrate", MIGRATE)
        .call(PUMP_SWAP, &create, &instruction("create_pool"))
        .pay("user", "pool", 9)
        .transfer_checked(["coins", "coin_vault", "authority"], COIN, 700, 0)
        .transfer_checked(["sols", "sol_vault", "authority"], SOL, 85, 0)
}

#[test]
fn a_migration_is_a_graduation_with_what_entered_the_pool_and_no_trade() {
    let tx = truncated(pump_migration().finish(1), 1);
    let [row] = rows_of::<Graduation>(&tx).try_into().unwrap();
    assert_eq!([row.mint, row.quote_mint, row.curve, row.pool], ["coin", SOL.name, "curve", "pool"].map(key));
    assert_eq!((row.amount, row.quote_amount, &*row.pool_surface), (Some(700), Some(85), "pump_swap"));
    assert_eq!(rows_of::<Trade>(&tx), []);
    assert_eq!(rows_of::<Graduation>(&tx.clone().failing_at(0)), []);

    let [poorer] = rows_of::<Graduation>(&without_calls(tx)).try_into().unwrap();
    assert_eq!((poorer.pool, poorer.amount), (row.pool, None));
}

#[test]
fn migrating_a_coin_again_is_no_graduation() {
    let tx = calling(PUMP_FUN, "migrate", MIGRATE).finish(1);
    assert_eq!(rows_of::<Graduation>(&tx), []);
    assert_eq!(rows_of::<Graduation>(&without_calls(tx)), []);
}

#[test]
fn a_graduation_counts_both_positions_that_meteora_opens() {
    let tx = calling(DBC, "migration_damm_v2", "curve _ _ _ pool _ _ _ _ _ _ _ _ coin usd")
        .call(
            DAMM_V2,
            "authority _ _ _ _ _ pool first coin usd coin_vault usd_vault",
            &instruction("initialize_pool"),
        )
        .transfer_checked(["coins", "coin_vault", "authority"], COIN, 700, 0)
        .transfer_checked(["usds", "usd_vault", "authority"], USD, 70, 0)
        .end()
        .call(
            DAMM_V2,
            "pool second _ _ coin_vault usd_vault coin usd _ authority",
            &instruction("add_liquidity"),
        )
        .transfer_checked(["coins", "coin_vault", "authority"], COIN, 300, 0)
        .transfer_checked(["usds", "usd_vault", "authority"], USD, 30, 0)
        .finish(1);
    let [row] = rows_of::<Graduation>(&tx).try_into().unwrap();
    assert_eq!((row.curve, row.amount, row.quote_amount), (key("curve"), Some(1000), Some(100)));
}

#[test]
fn graduations_to_the_older_pools_are_found() {
    let blanks = |count| "_ ".repeat(count);
    let launchlab = |before, between| {
        format!("_ coin usd {} pool {} curve {}", blanks(before), blanks(between), blanks(8))
    };
    let cases = [
        (DBC, "migrate_meteora_damm", "curve _ _ _ pool _ _ coin usd".into(), "meteora_damm_v1"),
        (LAUNCHLAB, "migrate_to_amm", launchlab(10, 9), "raydium_amm_v4"),
        (LAUNCHLAB, "migrate_to_amm", launchlab(2, 8), "raydium_amm_v4"),
    ];
    for (program, name, accounts, surface) in cases {
        let tx = calling(program, name, &accounts).call("amm", "pool", &[]).finish(1);
        let [row] = rows_of::<Graduation>(&tx).try_into().unwrap();
        assert_eq!(
            [row.mint, row.quote_mint, row.curve, row.pool],
            ["coin", "usd", "curve", "pool"].map(key)
        );
        assert_eq!(row.pool_surface, surface);
    }
}
