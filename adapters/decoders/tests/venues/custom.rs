//! What a user's venue is built from.

use kb_sol_decoders::{PoolSwap, anchor_events, token_held_by, token_transfers};
use kb_sol_testkit::builder::TOKEN;
use kb_sol_testkit::swaps::JUPITER;

use crate::*;

const SWAP: PoolSwap = PoolSwap { pool: 0, user: 1, user_accounts: [2, 3], vaults: [4, 5] };
const ACCOUNTS: &str = "pool user source destination in_vault out_vault";

/// Calls `read` on the one instruction of the program `mine`.
fn with_call<T>(script: Script, read: impl FnOnce(Call<'_>, &[TokenAccount]) -> T) -> T {
    let (bundle, token_accounts) = rows(&script.finish(1));
    read(bundle.calls().find(|call| *call.program_id() == key("mine")).unwrap(), &token_accounts)
}

#[test]
fn a_pool_swap_finds_its_direction_and_its_fees() {
    for user_accounts in [[2, 3], [3, 2]] {
        for vaults in [[4, 5], [5, 4]] {
            let swap = calling("mine", "swap", ACCOUNTS)
                .transfer(["source", "treasury", "user"], USD, 3)
                .transfer(PAY_IN, USD, 100)
                .transfer_checked(PAY_OUT, TAXED, 50, 2);
            let leg =
                with_call(swap, |call, listed| PoolSwap { user_accounts, vaults, ..SWAP }.leg(call, listed))
                    .unwrap();
            assert_eq!(amounts(&leg), (Some(103), 100, 50, Some(48)));
            assert_eq!((leg.pool, leg.trader), (key("pool"), Some(key("user"))));
            assert_eq!((leg.input.mint, leg.output.mint), (key("usd"), key("taxed")));
        }
    }
}

#[test]
fn a_pool_swap_under_a_route_belongs_to_the_routes_user() {
    let route = calling(JUPITER, "route", "_ user source destination");
    let swap = route.call("mine", &ACCOUNTS.replace("user", "router"), &[1]);
    let swap = swap.transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7);
    let leg = with_call(swap, |call, listed| SWAP.leg(call, listed)).unwrap();
    assert_eq!((leg.trader, leg.user_account), (Some(key("user")), key("router")));
    assert_eq!(leg.route_path.unwrap().as_str(), "0");
}

#[test]
fn a_pool_swap_fails_with_the_built_in_codes() {
    let code = |script| with_call(script, |call, listed| SWAP.leg(call, listed)).unwrap_err().code;
    assert_eq!(code(calling("mine", "swap", "pool user source")), "missing_account");
    assert_eq!(code(calling("mine", "swap", ACCOUNTS).transfer(PAY_IN, USD, 100)), "unresolved_swap");
}

#[test]
fn transfers_are_those_under_the_call_each_with_its_token() {
    let burn = [8, 1, 0, 0, 0, 0, 0, 0, 0];
    let script = calling("mine", "swap", ACCOUNTS)
        .transfer(PAY_IN, USD, 100)
        .call(TOKEN, "source usd user", &burn)
        .end();
    let script =
        script.call("lender", "", &[1]).transfer(PAY_OUT, COIN, 7).end().end().transfer(PAY_IN, USD, 5);
    let found = with_call(script, token_transfers).into_iter().map(|transfer| {
        (
            [transfer.source, transfer.destination, transfer.authority],
            transfer.amount,
            transfer.token.unwrap().mint,
        )
    });
    assert_eq!(
        found.collect::<Vec<_>>(),
        [(PAY_IN.map(key), 100, key("usd")), (PAY_OUT.map(key), 7, key("coin"))]
    );
}

#[test]
fn an_account_has_its_token_even_if_it_does_not_change() {
    let script = calling("mine", "swap", ACCOUNTS).credit("in_vault", COIN, 0);
    let held = |name| with_call(script.clone(), |call, listed| token_held_by(call, &key(name), listed));
    assert_eq!(held("in_vault").map(|token| (token.mint, token.decimals)), Some((key("coin"), Some(4))));
    assert_eq!([held("pool"), held("absent")], [None; 2]);
}

#[test]
fn anchor_events_are_found_by_name_once_each() {
    let event = |n: u8| anchor("event:Filled", &[&[n]]);
    let script = calling("mine", "swap", "").emit(&event(1)).emit_by_call(&event(1)).emit(&event(2));
    let script = script.emit(&anchor("event:Other", &[&[9]])).log("Program log: ", &event(3));
    assert_eq!(with_call(script, |call, _| anchor_events(call, "Filled")), [[1], [2], [3]]);
}
