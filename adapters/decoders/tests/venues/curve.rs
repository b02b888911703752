//! Pump.fun.

use kb_sol_engine::materialize::{Evidence, WRAPPED_SOL};
use kb_sol_testkit::script::numbers;

use crate::*;

pub(crate) const ACCOUNTS: &str = "_ treasury coin curve curve_coins my_coins user _ _ _ _ _";
const ACCOUNTS_V2: &str = "_ coin usd _ _ _ _ _ _ _ curve curve_coins curve_usd user my_coins my_usd _ _ _";
pub(crate) const DELIVERY: [&str; 3] = ["curve_coins", "my_coins", "curve"];
pub(crate) const SURRENDER: [&str; 3] = ["my_coins", "curve_coins", "user"];

/// The first layout of the event, which has no fees.
pub(crate) fn early_event(lamports: u64, coins: u64, is_buy: bool) -> Vec<u8> {
    anchor(
        "event:TradeEvent",
        &[&address_bytes("coin"), &numbers(&[lamports, coins]), &[is_buy.into()], &[0; 72]],
    )
}

/// With a fee of 10, a creator's fee of 3, a cashback of 2 and one shareholder.
pub(crate) fn event(lamports: u64, coins: u64, is_buy: bool, quote_mint: [u8; 32], quote: u64) -> Vec<u8> {
    let fees = [&[0; 32][..], &numbers(&[95, 10]), &[0; 32], &numbers(&[30, 3])].concat();
    let name = [&[0; 33][..], &[4, 0, 0, 0], b"b\0uy", &[0]].concat();
    let shareholders = [&[1, 0, 0, 0][..], &[7; 34]].concat();
    let later = [fees, name, numbers(&[20, 2, 5000, 5]), shareholders, quote_mint.into(), numbers(&[quote])];
    [early_event(lamports, coins, is_buy), later.concat()].concat()
}

fn buy(name: &str) -> Script {
    calling(PUMP_FUN, name, ACCOUNTS)
        .transfer(DELIVERY, COIN, 70)
        .pay("user", "curve", 1000)
        .pay("user", "treasury", 15)
}

fn sell(script: Script) -> Script {
    let sale = script.call(PUMP_FUN, ACCOUNTS, &instruction("sell")).transfer(SURRENDER, COIN, 70);
    sale.shift("curve", "user", 985).shift("curve", "treasury", 15)
}

#[test]
fn a_buy_is_booked_under_wrapped_sol_and_rent_is_no_fee() {
    for name in ["buy", "buy_exact_sol_in"] {
        let swap = buy(name)
            .pay("user", "creator_vault", 890_880)
            .emit_by_call(&event(1000, 70, true, [0; 32], 1000));
        let trade = only_trade(&swap.finish(1));
        assert_eq!(amounts(&trade), (Some(1015), 1000, 70, Some(70)));
        assert_eq!(
            (trade.pool, trade.input.mint, trade.input.decimals),
            (key("curve"), WRAPPED_SOL, Some(9))
        );
        assert_eq!((trade.output.mint, trade.output.decimals), (key("coin"), Some(4)));
        assert_eq!(trade.quote_mint, Some(WRAPPED_SOL));
        assert_eq!((trade.evidence, trade.disagreement), (Evidence::Both, None));
    }
}

#[test]
fn a_sale_receives_the_events_amount_less_its_fees_if_the_event_gives_them() {
    let with = |event: Vec<u8>| only_trade(&sell(Script::new("user")).emit(&event).finish(1));
    let trade = with(event(1000, 70, false, address_bytes(SOL.name), 1000));
    assert_eq!((amounts(&trade), trade.output.mint), ((Some(70), 70, 1000, Some(985)), WRAPPED_SOL));
    assert_eq!(amounts(&with(early_event(1000, 70, false))), (Some(70), 70, 1000, None));
}

#[test]
fn an_event_that_names_a_quote_mint_is_booked_under_it() {
    for name in ["buy_v2", "buy_exact_quote_in_v2"] {
        let swap = calling(PUMP_FUN, name, ACCOUNTS_V2)
            .transfer_checked(DELIVERY, COIN, 70, 0)
            .transfer_checked(["my_usd", "curve_usd", "user"], USD, 1000, 0)
            .transfer_checked(["my_usd", "treasury", "user"], USD, 15, 0);
        let trade = only_trade(&swap.emit_by_call(&event(0, 70, true, address_bytes("usd"), 1000)).finish(1));
        assert_eq!((amounts(&trade), trade.input.mint), ((Some(1015), 1000, 70, Some(70)), key("usd")));
        assert_eq!((trade.quote_mint, trade.disagreement), (Some(key("usd")), None));
    }
    let sale = calling(PUMP_FUN, "sell_v2", ACCOUNTS_V2)
        .transfer_checked(SURRENDER, COIN, 70, 0)
        .transfer_checked(["curve_usd", "my_usd", "curve"], USD, 985, 0)
        .transfer_checked(["curve_usd", "treasury", "curve"], USD, 15, 0);
    let trade = only_trade(&sale.emit_by_call(&event(0, 70, false, address_bytes("usd"), 1000)).finish(1));
    assert_eq!((amounts(&trade), trade.output.mint), ((Some(70), 70, 1000, Some(985)), key("usd")));
    assert_eq!(trade.quote_mint, Some(key("usd")));
}

#[test]
fn the_event_wins_over_the_transfers_and_the_difference_is_kept() {
    let trade = only_trade(&buy("buy").emit_by_call(&early_event(999, 70, true)).finish(1));
    assert_eq!(trade.input_amount, 999);
    assert_eq!(trade.disagreement.unwrap(), "quote: the event says 999, the transfers 1000");
}

#[test]
fn when_its_logged_event_is_cut_off_a_buy_has_its_transfers_and_a_lone_sale_its_balance() {
    let bought = only_trade(&truncated(buy("buy").emit(&early_event(1000, 70, true)).finish(1), 2));
    assert_eq!((amounts(&bought), bought.evidence), ((Some(1015), 1000, 70, Some(70)), Evidence::Transfers));
    let sold = only_trade(&sell(Script::new("user").call("bot", ACCOUNTS, &[1])).finish(1));
    assert_eq!(amounts(&sold), (Some(70), 70, 1000, None));
}

#[test]
fn two_sales_on_one_curve_without_events_are_a_failure() {
    let tx = sell(sell(Script::new("user")).end()).finish(1);
    assert_eq!(results(&tx).unwrap_err().code, "unresolved_swap");
}

#[test]
fn a_sale_for_a_token_without_its_event_counts_the_fees_that_leave_the_curve() {
    let sale = calling(PUMP_FUN, "sell_v2", ACCOUNTS_V2)
        .transfer_checked(SURRENDER, COIN, 70, 0)
        .transfer_checked(["curve_usd", "my_usd", "curve"], USD, 985, 0)
        .transfer_checked(["curve_usd", "treasury", "curve"], USD, 15, 0);
    assert_eq!(amounts(&only_trade(&sale.finish(1))), (Some(70), 70, 1000, Some(985)));
}
