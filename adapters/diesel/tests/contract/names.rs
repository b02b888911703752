//! Tokens' names and multipliers, through any order of arrival, replacement and pruning.

use kb_sol_engine::programs::metadata_account;
use kb_sol_engine::{CoreExtractionSelectionFilter as Filter, PruneAction, Pubkey, read};
use kb_sol_testkit::builder::{TOKEN_2022, Tx};
use kb_sol_testkit::launches::{pump_create, rename, set_field, set_multiplier};
use kb_sol_testkit::script::{Mint, Script, address};
use kb_sol_testkit::swaps::Swap;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::{AnyStore, listed, sig};

on_every_store!(
    the_latest_name_wins_in_any_order_and_through_pruning,
    a_retracted_name_is_undone,
    an_update_that_names_no_mint_reaches_a_traded_token,
    a_position_that_becomes_known_reorders_the_names_of_a_slot,
    a_pruned_name_goes_if_its_transaction_turns_out_to_have_failed,
    a_multiplier_counts_from_its_time,
    a_revealed_multiplier_is_exported_retracted_and_kept_through_pruning,
);

const COIN: Mint<'_> = Mint { name: "coin", decimals: 6, program: TOKEN_2022 };

fn coin() -> Pubkey {
    address(COIN.name).parse().unwrap()
}

fn ingest(store: &AnyStore, txs: &[Tx]) {
    assert_eq!(crate::ingest(store, &kb_sol_decoders::pipeline(), txs).materialization.failures, []);
}

fn prune(store: &AnyStore, n: u32) {
    let batch = [(sig(n), listed(store, n).canonical_hash)];
    assert_eq!(kb_sol_decoders::pipeline().prune(store, &batch, PruneAction::Delete).unwrap().count, 1);
}

/// Transaction `n`, in slot `n`.
fn at(n: u32, script: Script) -> Tx {
    script.finish(n).with("/slot", n).with("/blockTime", n * 100)
}

fn user() -> Script {
    Script::new("user")
}

fn renaming(n: u32, name: &str, symbol: &str) -> Tx {
    at(n, rename(user(), metadata_account(&coin()).unwrap().as_str(), name, symbol))
}

fn trade(n: u32) -> Tx {
    at(
        n,
        Swap { pool: "pool", trader: "user", input: (Mint::new("usd", 6), 5), output: (COIN, 2_000_000) }
            .add_to(user()),
    )
}

/// The coin's decimals, name and symbol, if it is in the catalog.
fn catalog(store: &AnyStore) -> Option<String> {
    let lines = store.lines("kb_sol_catalog_tokens", "mint decimals name symbol");
    lines.iter().find_map(|line| Some(line.strip_prefix(coin().as_str())?.trim().into()))
}

fn the_latest_name_wins_in_any_order_and_through_pruning(store: &AnyStore) {
    let history = [
        at(1, pump_create("coin", "First", "ONE")),
        renaming(2, "Second", "TWO"),
        at(3, set_field(user(), "coin", 0, "Third\0!")),
        at(4, set_field(user(), "coin", 1, "FAILED")).failing_at(0),
        trade(5),
    ];
    let arrivals = (Just(Vec::from_iter(1..=5_u32)).prop_shuffle(), any::<[bool; 5]>());
    let cases = if store.is_in_memory() { 40 } else { 3 };
    let result = TestRunner::new(kb_sol_testkit::seeded(cases)).run(&arrivals, |(order, pruned)| {
        let store = store.another();
        for (n, is_pruned) in order.into_iter().zip(pruned) {
            ingest(&store, &history[n as usize - 1..][..1]);
            if is_pruned {
                prune(&store, n);
            }
        }
        prop_assert_eq!(catalog(&store).unwrap(), "6 Third\u{fffd}! TWO");
        ingest(&store, &history);
        prop_assert_eq!(catalog(&store).unwrap(), "6 Third\u{fffd}! TWO");
        prop_assert_eq!(store.count("kb_sol_agg_pruned_metadata"), 0);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

fn a_retracted_name_is_undone(store: &AnyStore) {
    let history = [at(1, pump_create("coin", "First", "ONE")), renaming(2, "Second", "TWO"), trade(3)];
    ingest(store, &history);
    assert_eq!(catalog(store).unwrap(), "6 Second TWO");
    for (tx, left) in history.into_iter().rev().zip([Some("- Second TWO"), Some("- First ONE"), None]) {
        ingest(store, &[tx.failing_at(0)]);
        assert_eq!(catalog(store).as_deref(), left);
    }
}

fn an_update_that_names_no_mint_reaches_a_traded_token(store: &AnyStore) {
    ingest(store, &[renaming(2, "Second", "TWO")]);
    assert_eq!(store.count("kb_sol_catalog_tokens"), 0);
    ingest(store, &[trade(1)]);
    assert_eq!(catalog(store).unwrap(), "6 Second TWO");
    ingest(store, &[renaming(3, "Third", "THREE")]);
    assert_eq!(catalog(store).unwrap(), "6 Third THREE");
}

fn a_position_that_becomes_known_reorders_the_names_of_a_slot(store: &AnyStore) {
    let [first, second] = [(1, "First"), (2, "Second")]
        .map(|(n, name)| set_field(user(), "coin", 0, name).finish(n).with("/slot", 9));
    ingest(store, &[first.clone(), second.with("/transactionIndex", 5)]);
    assert_eq!(catalog(store).unwrap(), "- First -");
    ingest(store, &[first.with("/transactionIndex", 4)]);
    assert_eq!(catalog(store).unwrap(), "- Second -");
}

fn a_pruned_name_goes_if_its_transaction_turns_out_to_have_failed(store: &AnyStore) {
    let tx = at(1, set_field(user().call("bot", "", &[]), "coin", 0, "Name"));
    let poorer = tx.clone().with("/meta/innerInstructions", serde_json::Value::Null);
    for copy in [&tx, &poorer] {
        ingest(store, std::slice::from_ref(copy));
        prune(store, 1);
        assert_eq!(catalog(store).unwrap(), "- Name -");
    }
    ingest(store, &[tx.failing_at(0)]);
    assert_eq!(catalog(store), None);
}

fn multiplier(store: &AnyStore, now: i64) -> Option<f64> {
    read::token_displays(store, &[coin()].into(), now).unwrap().get(&coin())?.multiplier
}

/// A transaction whose source shows 2 of the coin as `shown`.
fn showing(n: u32, shown: &str) -> Tx {
    at(n, user().call("bot", "", &[]).credit("account", COIN, 2_000_000))
        .with("/meta/postTokenBalances/0/uiTokenAmount/uiAmountString", shown)
}

fn a_multiplier_counts_from_its_time(store: &AnyStore) {
    let update = |n, multiplier, time| at(n, set_multiplier(user(), "coin", multiplier, time));
    // The third comes at the second 300, before the second is due. A source still shows the first after that.
    ingest(store, &[update(1, 2.0, 0), update(2, 3.0, 350), update(3, 4.0, 500), showing(4, "4")]);
    prune(store, 3);
    assert_eq!([400, 499, 500].map(|now| multiplier(store, now)), [Some(2.0), Some(2.0), Some(4.0)]);
    ingest(store, &[showing(6, "10")]);
    assert_eq!(multiplier(store, 900), Some(5.0));
    ingest(store, &[update(7, 1.0, 0)]);
    assert_eq!(multiplier(store, 900), None);
}

fn a_revealed_multiplier_is_exported_retracted_and_kept_through_pruning(store: &AnyStore) {
    ingest(store, &[showing(3, "6"), showing(1, "3"), showing(2, "5"), showing(4, "2")]);
    assert_eq!(multiplier(store, 0), Some(3.0));

    let (copy, mut lines) = (store.another(), Vec::new());
    let mut take = |_: &_, line: Result<String, _>| {
        lines.extend(kb_sol_rpc::read_json(&line.unwrap(), &Default::default()));
        true
    };
    kb_sol_engine::export(store, &Filter::default(), &mut take).unwrap();
    kb_sol_engine::ingest(&copy, &lines, Default::default()).unwrap();
    assert_eq!(multiplier(&copy, 0), Some(3.0));

    ingest(store, &[showing(3, "6").failing_at(0)]);
    assert_eq!(multiplier(store, 0), Some(2.5));
    (1..=4).for_each(|n| prune(store, n));
    assert_eq!((multiplier(store, 0), store.count("kb_sol_obs_multipliers")), (Some(2.5), 1));
}
