//! Prices before fees, the fees, and the reserves.

use kb_sol_engine::materialize::{Trade, WRAPPED_SOL};
use kb_sol_testkit::builder::TOKEN;
use kb_sol_testkit::script::numbers;
use kb_sol_testkit::swaps::{RAYDIUM_CPMM, Swap};

use crate::variants::*;
use crate::*;

fn row(script: Script) -> Trade {
    let derived = derive(&kb_sol_decoders::pipeline(), &script.finish(1));
    let [trade] = derived.rows::<Trade>() else { panic!("{:?}", derived.failures) };
    trade.clone()
}

fn fees(trade: &Trade) -> [Option<u64>; 3] {
    [trade.lp_fee, trade.protocol_fee, trade.creator_fee]
}

#[test]
fn a_sale_has_the_same_price_before_and_after_graduation() {
    let sale = calling(PUMP_FUN, "sell", curve::ACCOUNTS).transfer(curve::SURRENDER, COIN, 70);
    let on_curve = row(sale.emit_by_call(&curve::event(1000, 70, false, [0; 32], 1000)));

    let amounts = numbers(&[0, 70, 0, 0, 0, 0, 0, 1000, 20, 2, 50, 5, 998, 990]);
    let sold = anchor("event:SellEvent", &[&amounts, &[1; 7 * 32], &numbers(&[30, 3])]);
    let sale = calling(PUMP_SWAP, "sell", &backwards(PUMP_SWAP_BUY)).transfer(PAY_IN, COIN, 70);
    let in_pool = row(sale.transfer(PAY_OUT, SOL, 990).emit_by_call(&sold));

    assert_eq!((on_curve.priced_amounts(), in_pool.priced_amounts()), ((70, 1000), (70, 1000)));
    assert_eq!(on_curve.price.unwrap(), in_pool.price.unwrap());
    assert_eq!((fees(&on_curve), on_curve.received_amount), ([0, 10, 5].map(Some), Some(985)));
    assert_eq!((fees(&in_pool), in_pool.received_amount), ([2, 5, 3].map(Some), Some(990)));
    assert_eq!([on_curve.fee_mint, in_pool.creator_fee_mint], [Some(WRAPPED_SOL); 2]);
}

#[test]
fn a_creators_fee_may_be_on_the_other_side() {
    let fields = [&[0; 32][..], &numbers(&[0, 0, 1000, 70, 0, 0]), &[1], &[0; 64], &numbers(&[3, 2]), &[0]];
    let swap =
        calling(RAYDIUM_CPMM, "swap_base_input", CPMM_ACCOUNTS).emit(&anchor("event:SwapEvent", &fields));
    let trade = row(swap.transfer(PAY_IN, USD, 1000).transfer(PAY_OUT, COIN, 70));
    assert_eq!((trade.priced_amounts(), fees(&trade)), ((997, 72), [Some(3), None, Some(2)]));
    assert_eq!((trade.fee_mint, trade.creator_fee_mint), (Some(key("usd")), Some(key("coin"))));
}

#[test]
fn a_fee_that_is_not_reported_counts_only_if_the_curve_confirms_it() {
    let swap = |output| {
        let log = [&[3][..], &numbers(&[1_000_000, 0, 2, 0, 9_002_500, 50_000_000, output])].concat();
        let swap =
            Script::new("user").call(AMM_V4, AMM_V4_ACCOUNTS, &[9; 17]).log("Program log: ray_log: ", &log);
        row(swap.transfer(PAY_IN, USD, 1_000_000).transfer(PAY_OUT, COIN, output))
    };
    // 997,500 * 50,000,000 / (9,002,500 + 997,500)
    let (usual, other) = (swap(4_987_500), swap(4_980_000));
    assert_eq!((usual.priced_amounts(), usual.lp_fee), ((997_500, 4_987_500), Some(2500)));
    assert_eq!((other.priced_amounts(), other.lp_fee), ((1_000_000, 4_980_000), None));
}

#[test]
fn a_concentrated_pools_fee_is_worked_out_within_one_range_of_ticks() {
    let fee = |input: u64, liquidity: u128| {
        // The root of the price falls from 2.5 to 2, so 100,000,000 buy 500,000,000.
        let amounts = numbers(&[input, 0, 500_000_000, 0]);
        let fields =
            [&[0; 128][..], &amounts, &[1], &(2_u128 << 64).to_le_bytes(), &liquidity.to_le_bytes(), &[0; 4]];
        let swap = calling(CLMM, "swap", "user _ pool source destination in_vault out_vault _ _ _");
        let swap = swap.emit(&anchor("event:SwapEvent", &fields)).transfer(PAY_IN, USD, input);
        row(swap.transfer(PAY_OUT, COIN, 500_000_000)).lp_fee
    };
    assert_eq!(fee(100_250_627, 1_000_000_000), Some(250_627));
    assert_eq!([fee(100_250_627, 990_000_000), fee(100_250_627, 0)], [None; 2]);
}

#[test]
fn fees_beyond_the_amounts_are_not_believed() {
    let fields = [&[0; 32][..], &[1], &[0; 32], &numbers(&[100, 7, 0, 0, u64::MAX, u64::MAX])];
    let swap = calling(WHIRLPOOL, "swap", WHIRLPOOL_ACCOUNTS).emit(&anchor("event:Traded", &fields));
    let trade = row(swap.transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7));
    assert_eq!((trade.priced_amounts(), fees(&trade)), ((100, 7), [None; 3]));
}

#[test]
fn each_trade_has_the_reserves_that_it_left() {
    let swap = |paid, got| Swap { pool: "pool", trader: "user", input: (SOL, paid), output: (COIN, got) };
    let script = swap(50, 3).add_to(swap(100, 7).add_to(Script::new("user")));
    let reserves = |script: Script| {
        Vec::from_iter(trades(&script.finish(1)).iter().map(|leg| (leg.input_reserve, leg.output_reserve)))
    };
    assert_eq!(reserves(script.clone()), [(Some(100), Some(3)), (Some(150), Some(0))]);

    let vault = kb_sol_testkit::swaps::holding("pool", SOL);
    let synced = script.call(TOKEN, &vault, &[17]).credit(&vault, SOL, 9);
    assert_eq!(reserves(synced), [(None, Some(3)), (None, Some(0))]);
}
