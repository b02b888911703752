//! Jupiter's routes, and who a trade's trader is.

use kb_sol_engine::materialize::RouteSummary;
use kb_sol_testkit::builder::TOKEN;
use kb_sol_testkit::script::numbers;
use kb_sol_testkit::swaps::{JUPITER, RAYDIUM_CPMM, Swap, holding};

use crate::*;

const SWAP: Swap<'_> = Swap { pool: "pool", trader: "user", input: (USD, 100), output: (COIN, 7) };

fn only_route(tx: &Tx) -> RouteSummary {
    let routes: Vec<_> = results(tx).unwrap().into_iter().filter_map(|result| result.route).collect();
    let [route] = routes.try_into().unwrap();
    route
}

fn ends(route: &RouteSummary) -> (Pubkey, u64, Pubkey, u64) {
    (route.input.mint, route.input_amount, route.output.mint, route.output_amount)
}

/// Opens a `route_v2` between two of the user's accounts.
fn route(input: Mint<'_>, offered: u64, output: Mint<'_>) -> Script {
    let [source, destination] = [input, output].map(|mint| holding("user", mint));
    let accounts = format!("user {source} {destination} {} {} _ _ {JUPITER} _ _", input.name, output.name);
    Script::new("user").call(
        JUPITER,
        &accounts,
        &anchor("global:route_v2", &[&numbers(&[offered, 0]), &[0; 10]]),
    )
}

fn announcing(script: Script, legs: &[Swap<'_>], amm: &[u8]) -> Script {
    let fields: Vec<_> = legs.iter().flat_map(|leg| [&leg.as_leg(), amm].concat()).collect();
    script.emit_by_call(&anchor("event:SwapsEvent", &[&(legs.len() as u32).to_le_bytes(), &fields]))
}

fn through(script: Script, legs: &[Swap<'_>]) -> Script {
    announcing(legs.iter().fold(script, |script, leg| leg.add_to(script)), legs, &address_bytes(RAYDIUM_CPMM))
}

#[test]
fn a_leg_points_to_its_route_and_a_direct_swap_to_none() {
    let tx = SWAP.routed(1);
    let route = only_route(&tx);
    assert_eq!(ends(&route), (key("usd"), 100, key("coin"), 7));
    assert_eq!(
        (route.trader, route.is_fully_covered, route.output.decimals),
        (Some(key("user")), true, Some(4))
    );
    let mut expected = only_trade(&SWAP.direct(1));
    expected.route_path = "0".parse().ok();
    assert_eq!(only_trade(&tx), expected);
    assert_eq!(only_trade(&SWAP.direct(1)).route_path, None);
}

#[test]
fn every_route_on_the_users_accounts_counts_its_platform_fees() {
    let (v1, v2) = ("_ user user/usd user/coin JUP", "user user/usd user/coin usd coin _ _ JUP");
    for (names, accounts) in
        [("route route_with_token_ledger exact_out_route", v1), ("route_v2 exact_out_route_v2", v2)]
    {
        for name in names.split(' ') {
            let route = calling(JUPITER, name, &accounts.replace("JUP", JUPITER));
            let route = through(route.transfer(["user/usd", "platform_usd", "user"], USD, 2), &[SWAP]);
            let tx = route.transfer(["user/coin", "platform_coin", "user"], COIN, 1).finish(1);
            assert_eq!(ends(&only_route(&tx)), (key("usd"), 102, key("coin"), 6), "{name}");
        }
    }
}

#[test]
fn on_shared_accounts_the_trader_is_the_routes_user_and_a_refund_is_not_paid() {
    let accounts = "shared user source shared/usd shared/coin destination usd coin";
    let v1 = "shared_accounts_route shared_accounts_route_with_token_ledger shared_accounts_exact_out_route";
    for (names, first) in [(v1, "_"), ("shared_accounts_route_v2 shared_accounts_exact_out_route_v2", "")] {
        for name in names.split(' ') {
            let route = calling(JUPITER, name, &format!("{first} {accounts}")).transfer(
                ["source", "shared/usd", "user"],
                USD,
                110,
            );
            let tx = through(route, &[Swap { trader: "shared", ..SWAP }])
                .transfer(["shared/usd", "source", "shared"], USD, 10)
                .transfer(["shared/coin", "destination", "shared"], COIN, 7)
                .finish(1);
            assert_eq!(ends(&only_route(&tx)), (key("usd"), 100, key("coin"), 7), "{name}");
            assert_eq!(
                (only_trade(&tx).trader, only_trade(&tx).user_account),
                (Some(key("user")), key("shared"))
            );
        }
    }
}

#[test]
fn under_an_unknown_router_an_account_that_did_not_sign_is_no_trader() {
    let trade = only_trade(
        &Swap { trader: "vault", ..SWAP }.add_to(Script::new("user").call("router", "", &[1])).finish(1),
    );
    assert_eq!((trade.trader, trade.user_account, trade.route_path), (None, key("vault"), None));
}

#[test]
fn a_route_may_pay_another_account_than_the_users() {
    let route = through(calling(JUPITER, "route", "_ user user/usd user/coin merchant coin"), &[SWAP]);
    let tx = route.transfer(["user/coin", "merchant", "user"], COIN, 7).finish(1);
    assert_eq!(ends(&only_route(&tx)), (key("usd"), 100, key("coin"), 7));
}

#[test]
fn a_circular_route_pays_its_stake_once_however_it_is_split() {
    let back = Swap { pool: "other", input: (COIN, 7), output: (USD, 103), ..SWAP };
    let onward = Swap { input: (USD, 103), ..SWAP };
    let circle =
        |offered, legs: &[Swap<'_>]| ends(&only_route(&through(route(USD, offered, USD), legs).finish(1)));
    assert_eq!(circle(100, &[SWAP, back]), (key("usd"), 100, key("usd"), 103));
    assert_eq!(circle(100, &[SWAP, back, onward, back]), (key("usd"), 100, key("usd"), 103));
    assert_eq!(circle(200, &[SWAP, back, SWAP, back]), (key("usd"), 200, key("usd"), 206));
}

#[test]
fn a_leg_elsewhere_makes_a_route_not_fully_covered_in_each_form_of_the_events() {
    let elsewhere = Swap { input: (COIN, 7), output: (SOL, 5), ..SWAP };
    let legs = SWAP.add_to(route(USD, 100, SOL)).call("another venue", "", &[1]);
    let legs = legs
        .transfer(["user/coin", "its_coin", "user"], COIN, 7)
        .transfer(["its_sol", &holding("user", SOL), "it"], SOL, 5)
        .end();
    for script in [
        announcing(legs.clone(), &[SWAP, elsewhere], &[9; 32]),
        announcing(legs.clone(), &[SWAP, elsewhere], &[]),
        legs,
    ] {
        let tx = script.finish(1);
        assert_eq!(ends(&only_route(&tx)), (key("usd"), 100, key(SOL.name), 5));
        assert!(!only_route(&tx).is_fully_covered);
        assert_eq!(only_trade(&tx).input_amount, 100);
    }
}

#[test]
fn a_callee_that_only_quotes_is_no_leg() {
    let quoted = route(USD, 100, COIN).call("another venue", "", &[1]).end();
    assert!(only_route(&SWAP.add_to(quoted.clone()).finish(1)).is_fully_covered);
    assert!(only_route(&through(quoted, &[SWAP]).finish(1)).is_fully_covered);
}

#[test]
fn native_sol_that_is_wrapped_within_the_route_is_read_from_its_events() {
    let wrapped = holding("user", SOL);
    let sale = route(COIN, 70, SOL)
        .call(PUMP_FUN, curve::ACCOUNTS, &instruction("sell"))
        .transfer(curve::SURRENDER, COIN, 70)
        .emit_by_call(&curve::event(1000, 70, false, [0; 32], 0))
        .end();
    let synced = sale.pay("user", &wrapped, 985).call(TOKEN, &wrapped, &[17]).end();
    let announced = announcing(synced, &[Swap { input: (COIN, 70), output: (SOL, 985), ..SWAP }], &[]);
    let route = only_route(&announced.transfer([&wrapped, "platform", "user"], SOL, 5).finish(1));
    assert_eq!((ends(&route), route.is_fully_covered), ((key("coin"), 70, key(SOL.name), 980), true));
}

#[test]
fn a_routes_output_is_net_of_transfer_fees_over_all_its_branches() {
    let branch = |script: Script| {
        let leg = script.call("another venue", "", &[1]).transfer(["user/usd", "its_usd", "user"], USD, 50);
        leg.transfer_checked(["its_taxed", "user/taxed", "it"], TAXED, 500, 5).end()
    };
    let tx = branch(branch(route(USD, 100, TAXED))).finish(1);
    assert_eq!(ends(&only_route(&tx)), (key("usd"), 100, key("taxed"), 990));
}

#[test]
fn a_route_that_shows_no_output_fails() {
    assert_eq!(results(&route(USD, 100, COIN).finish(1)).unwrap_err().code, "unresolved_route");
}
