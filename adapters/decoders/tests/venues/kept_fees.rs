//! The swaps of Pump.fun and PumpSwap that leave their fees in the pool, multi-hop ones among them.

use kb_sol_engine::materialize::{Evidence, WRAPPED_SOL};
use kb_sol_testkit::script::numbers;

use crate::curve::{DELIVERY, SURRENDER, event};
use crate::*;

const V3: &str = "_ coin sol _ _ curve curve_coins curve_sol user my_coins my_sol _ _ buyback _ _ _";
const V2: &str = "pool user _ coin usd my_coins my_usd pool_coins pool_usd _ _ _ _ _ buyback _ _";
const MULTI_HOP: &str = "user _ _ _ _ _ buyback _ _ _ _ _ _ _ _ _";
const CURVE_HOPS: &str = "_ _ _ user _ _ _ buyback _ _ _ _ _";
/// The pool trades `middle` for `usd`, and the curve `coin` for `middle`.
const POOL_ROW: &str = "middle usd pool pool_middle pool_usd";
const CURVE_ROW: &str = "coin middle curve curve_coins curve_middle";
const MIDDLE: Mint<'_> = Mint::new("middle", 6);

/// With a protocol fee of 4 and a creator's fee of 1.
fn pool_event(name: &str, base: u64, quote: u64) -> Vec<u8> {
    let amounts = numbers(&[0, base, 0, 0, 0, 0, 0, quote, 0, 0, 0, 4, quote, quote]);
    anchor(&format!("event:{name}"), &[&amounts, &address_bytes("pool"), &[0; 192], &numbers(&[0, 1])])
}

fn whole(tx: &Tx) -> Vec<(Pubkey, Amounts)> {
    let trades = trades(tx);
    for trade in &trades {
        assert_eq!(
            (trade.evidence, &trade.disagreement, trade.trader),
            (Evidence::Both, &None, Some(key("user")))
        );
    }
    trades.iter().map(|trade| (trade.pool, amounts(trade))).collect()
}

fn curve_buy(name: &str) -> Script {
    calling(PUMP_FUN, name, V3)
        .pay("user", "curve", 1010)
        .transfer(DELIVERY, COIN, 70)
        .pay("user", "buyback", 5)
}

#[test]
fn a_curve_that_keeps_its_fees_is_booked_at_the_events_price() {
    for name in ["buy_v3", "buy_exact_quote_in_v3"] {
        let tx = curve_buy(name).emit_by_call(&event(1000, 70, true, [0; 32], 1000)).finish(1);
        assert_eq!(whole(&tx), [(key("curve"), (Some(1015), 1000, 70, Some(70)))]);
    }
    let sale = calling(PUMP_FUN, "sell_v3", V3).transfer(SURRENDER, COIN, 70).shift("curve", "user", 985);
    let tx = sale.emit_by_call(&event(1000, 70, false, [0; 32], 1000)).finish(1);
    assert_eq!(whole(&tx), [(key("curve"), (Some(70), 70, 1000, Some(985)))]);
    assert_eq!(only_trade(&tx).output.mint, WRAPPED_SOL);
}

#[test]
fn its_transfers_are_no_price_but_can_fall_short_of_one() {
    assert_eq!(results(&curve_buy("buy_v3").finish(1)).unwrap_err().code, "unresolved_swap");
    let tx = curve_buy("buy_v3").emit_by_call(&event(2000, 70, true, [0; 32], 2000)).finish(1);
    assert_eq!(only_trade(&tx).disagreement.unwrap(), "quote: the event says 2000, the transfers 1010");
}

#[test]
fn a_buy_past_the_curves_end_is_the_sum_of_its_two_events() {
    let beyond = anchor("event:PostCompleteBuyEvent", &[&[0; 136], &numbers(&[30, 600, 0, 6, 0, 2])]);
    let buy = curve_buy("buy_v3").pay("user", "curve", 608).transfer(DELIVERY, COIN, 30);
    let tx = buy.emit_by_call(&event(1000, 70, true, [0; 32], 1000)).emit_by_call(&beyond).finish(1);
    assert_eq!(whole(&tx), [(key("curve"), (Some(1623), 1600, 100, Some(100)))]);
}

#[test]
fn the_fees_that_a_pool_keeps_are_part_of_its_input() {
    for name in ["buy_v2", "buy_exact_quote_in_v2"] {
        let buy = calling(PUMP_SWAP, name, V2)
            .transfer_checked(["my_usd", "pool_usd", "user"], USD, 103, 0)
            .transfer_checked(["my_usd", "buyback", "user"], USD, 2, 0)
            .transfer_checked(["pool_coins", "my_coins", "pool"], COIN, 7, 0);
        let tx = buy.emit_by_call(&pool_event("BuyEvent", 7, 100)).finish(1);
        assert_eq!(whole(&tx), [(key("pool"), (Some(105), 103, 7, Some(7)))]);
    }
    let sale = calling(PUMP_SWAP, "sell_v2", V2)
        .transfer_checked(["my_coins", "pool_coins", "user"], COIN, 7, 0)
        .transfer_checked(["pool_usd", "buyback", "pool"], USD, 2, 0)
        .transfer_checked(["pool_usd", "my_usd", "pool"], USD, 95, 0);
    let tx = sale.emit_by_call(&pool_event("SellEvent", 7, 95)).finish(1);
    assert_eq!(whole(&tx), [(key("pool"), (Some(7), 7, 95, Some(95)))]);
}

fn multi_hop(rows: [&str; 2]) -> Script {
    calling(PUMP_SWAP, "multi_hop_swap", &format!("{MULTI_HOP} {}", rows.join(" ")))
}

fn on_curves(script: Script, rows: &str) -> Script {
    script.call(PUMP_FUN, &format!("{CURVE_HOPS} {rows}"), &instruction("multi_hop_curve_swap"))
}

fn first_hop() -> Script {
    multi_hop([POOL_ROW, CURVE_ROW])
        .transfer_checked(["my_usd", "pool_usd", "user"], USD, 103, 0)
        .transfer_checked(["my_usd", "buyback", "user"], USD, 2, 0)
        .emit_by_call(&pool_event("BuyEvent", 1015, 100))
}

#[test]
fn a_multi_hop_swap_gives_a_trade_for_each_pool_and_curve_in_either_direction() {
    let buy = on_curves(first_hop(), CURVE_ROW)
        .transfer_checked(["pool_middle", "curve_middle", "pool"], MIDDLE, 1015, 0)
        .transfer_checked(DELIVERY, COIN, 70, 0)
        .emit_by_call(&event(0, 70, true, address_bytes("middle"), 1000));
    assert_eq!(
        whole(&buy.finish(1)),
        [(key("pool"), (Some(105), 103, 1015, Some(1015))), (key("curve"), (Some(1015), 1000, 70, Some(70)))]
    );

    let sale = on_curves(multi_hop([CURVE_ROW, POOL_ROW]), CURVE_ROW)
        .transfer_checked(SURRENDER, COIN, 70, 0)
        .transfer_checked(["curve_middle", "pool_middle", "curve"], MIDDLE, 985, 0)
        .emit_by_call(&event(0, 70, false, address_bytes("middle"), 1000))
        .end()
        .transfer_checked(["pool_usd", "buyback", "pool"], USD, 2, 0)
        .transfer_checked(["pool_usd", "my_usd", "pool"], USD, 95, 0)
        .emit_by_call(&pool_event("SellEvent", 985, 95));
    assert_eq!(
        whole(&sale.finish(1)),
        [(key("pool"), (Some(985), 985, 95, Some(95))), (key("curve"), (Some(70), 70, 1000, Some(985)))]
    );
}

#[test]
fn two_curves_in_one_call_give_two_trades() {
    let rows = ["middle sol first first_middle first_sol", CURVE_ROW];
    let mut first = event(1000, 1015, true, [0; 32], 1000);
    first[8..40].copy_from_slice(&address_bytes("middle"));
    let buy = on_curves(multi_hop(rows), &rows.join(" "))
        .pay("user", "first", 1015)
        .emit_by_call(&first)
        .transfer_checked(["first_middle", "curve_middle", "first"], MIDDLE, 1015, 0)
        .transfer_checked(DELIVERY, COIN, 70, 0)
        .emit_by_call(&event(0, 70, true, address_bytes("middle"), 1000));
    assert_eq!(
        whole(&buy.finish(1)),
        [
            (key("first"), (Some(1015), 1000, 1015, Some(1015))),
            (key("curve"), (Some(1015), 1000, 70, Some(70)))
        ]
    );
}

#[test]
fn a_hop_that_nothing_reports_is_a_failure() {
    for script in [first_hop(), on_curves(first_hop(), CURVE_ROW)] {
        let tx = script.credit("pool_middle", MIDDLE, -1015).finish(1);
        assert_eq!(results(&tx).unwrap_err().code, "unresolved_swap");
    }
}
