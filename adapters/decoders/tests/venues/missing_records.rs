//! Truncated logs, unlisted accounts, and history from before stack heights.

use kb_sol_engine::materialize::{Evidence, UNKNOWN_MINT};
use kb_sol_testkit::builder::TOKEN;
use kb_sol_testkit::script::numbers;
use serde_json::Value;

use crate::variants::*;
use crate::*;

fn swap(script: Script, input: u64, output: u64) -> Script {
    let log = [vec![3], numbers(&[input, 0, 2, 0, 0, 0, output])].concat();
    let swap = script.call(AMM_V4, AMM_V4_ACCOUNTS, &[9; 17]).log("Program log: ray_log: ", &log);
    swap.transfer(PAY_IN, USD, input).transfer(PAY_OUT, COIN, output).end()
}

#[test]
fn logs_cut_at_any_line_lose_no_trade() {
    let tx = swap(swap(Script::new("user").call("router", "", &[1]), 100, 7), 200, 13).finish(1);
    for kept in 0..tx.0["meta"]["logMessages"].as_array().unwrap().len() {
        let found = trades(&truncated(tx.clone(), kept));
        let expected = [(Some(100), 100, 7, Some(7)), (Some(200), 200, 13, Some(13))];
        assert_eq!(found.iter().map(amounts).collect::<Vec<_>>(), expected);
        assert_eq!(found[0].evidence, if kept > 2 { Evidence::Both } else { Evidence::Transfers });
    }
}

#[test]
fn without_heights_or_logs_the_calls_that_follow_give_the_pools_amounts_only() {
    let router = swap(swap(Script::new("user").call("router", "", &[1]), 100, 7), 200, 13);
    let mut tx = truncated(router.transfer(["source", "treasury", "user"], USD, 5).finish(1), 0);
    for call in tx.0["meta"]["innerInstructions"][0]["instructions"].as_array_mut().unwrap() {
        call["stackHeight"] = Value::Null;
    }
    assert_eq!(
        trades(&tx).iter().map(amounts).collect::<Vec<_>>(),
        [(None, 100, 7, None), (None, 200, 13, None)]
    );
}

#[test]
fn without_inner_instructions_the_event_gives_the_trade_and_its_direction() {
    let log = [vec![4], numbers(&[999, 100, 1, 0, 0, 0, 7])].concat();
    let swap =
        Script::new("user").call(AMM_V4, AMM_V4_ACCOUNTS, &[11; 17]).log("Program log: ray_log: ", &log);
    let tx = swap.credit("out_vault", COIN, 7).credit("in_vault", USD, -100).finish(1);
    let trade = only_trade(&tx.with("/meta/innerInstructions", Value::Null));
    assert_eq!((amounts(&trade), trade.evidence), ((None, 7, 100, None), Evidence::Event));
    assert_eq!((trade.input.mint, trade.output.mint), (key("coin"), key("usd")));
}

#[test]
fn accounts_that_are_opened_and_closed_within_the_transaction_lose_no_trade() {
    let tx = swap(Script::new("user"), 100, 7).unlisted("source").unlisted("destination").finish(1);
    let trade = only_trade(&tx);
    assert_eq!((amounts(&trade), trade.input.mint), ((Some(100), 100, 7, Some(7)), key("usd")));
}

#[test]
fn vaults_that_end_as_they_began_are_found_in_the_documents_lists() {
    let there_and_back = swap(Script::new("user"), 100, 7).credit("in_vault", USD, -100).unlisted("source");
    let tx = there_and_back.finish(1);
    let (bundle, _) = rows(&tx);
    assert_eq!(materialize(bundle.calls().next().unwrap(), &[]).unwrap().unwrap_err().code, UNKNOWN_MINT);
    assert_eq!((only_trade(&tx).input.mint, only_trade(&tx).input.decimals), (key("usd"), Some(6)));
}

#[test]
fn without_token_lists_an_accounts_latest_opening_names_its_mint() {
    let open = |script: Script, account: &str, mint: &str| {
        script.call(TOKEN, &format!("{account} {mint}"), &[18; 33]).end()
    };
    let opened =
        open(open(open(Script::new("user"), "source", "earlier"), "source", SOL.name), "destination", "coin");
    let tx =
        open(swap(opened, 100, 7), "source", "later").finish(1).with("/meta/preTokenBalances", Value::Null);
    let trade = only_trade(&tx.with("/meta/postTokenBalances", Value::Null));
    assert_eq!((trade.input.mint, trade.input.decimals), (key(SOL.name), Some(9)));
    assert_eq!((trade.output.mint, trade.output.decimals), (key("coin"), None));
}
