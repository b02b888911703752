//! What must fail visibly, and what must not.

use crate::variants::*;
use crate::*;

fn code(script: Script) -> String {
    results(&script.finish(1)).unwrap_err().code
}

fn gives_nothing(script: Script) -> bool {
    results(&script.finish(1)).unwrap().iter().all(|result| *result == Swaps::default())
}

#[test]
fn an_unknown_instruction_that_moves_tokens_both_ways_fails() {
    let swap = calling(DLMM, "swap9", DLMM_ACCOUNTS).transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7);
    let failure = results(&swap.finish(1)).unwrap_err();
    let tag: String = instruction("swap9")[..8].iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(failure.code, "unknown_swap");
    assert!(failure.message.starts_with(&format!("meteora_dlmm instruction {tag}:")), "{}", failure.message);
}

#[test]
fn an_unknown_instruction_that_announces_a_trade_fails() {
    let sale = calling(PUMP_FUN, "sell_v9", curve::ACCOUNTS).transfer(curve::SURRENDER, COIN, 70);
    assert_eq!(code(sale.emit_by_call(&curve::early_event(1000, 70, false))), "unknown_swap");
}

#[test]
fn liquidity_instructions_give_nothing_whether_known_or_not() {
    let unknown = || calling(DLMM, "liquidity9", DLMM_ACCOUNTS);
    assert!(gives_nothing(unknown().transfer(PAY_IN, USD, 100).transfer(
        ["destination", "out_vault", "user"],
        COIN,
        7
    )));
    assert!(gives_nothing(unknown().transfer(PAY_OUT, COIN, 7).transfer(
        ["in_vault", "source", "pool"],
        USD,
        100
    )));
    let known = calling(DLMM, "rebalance_liquidity", DLMM_ACCOUNTS);
    assert!(gives_nothing(known.transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7)));
    assert!(gives_nothing(Script::new("user").call(AMM_V4, "", &[])));
}

#[test]
fn a_swap_with_one_transfer_and_no_event_fails() {
    let swap = || calling(WHIRLPOOL, "swap", WHIRLPOOL_ACCOUNTS);
    assert_eq!(code(swap().transfer(PAY_IN, USD, 100)), "unresolved_swap");
    assert_eq!(code(swap().transfer(PAY_OUT, COIN, 7)), "unresolved_swap");
}

#[test]
fn transfers_beside_a_swap_are_never_taken_for_its_own() {
    let router = Script::new("user").call("router", "", &[1]).call(
        WHIRLPOOL,
        WHIRLPOOL_ACCOUNTS,
        &instruction("swap"),
    );
    assert_eq!(code(router.end().transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7)), "unresolved_swap");
}

#[test]
fn an_event_that_gives_no_direction_is_not_enough() {
    let swap = calling(DAMM_V1, "swap", "pool source destination _ _ in_vault out_vault _ _ _ _ _ user _ _");
    let swap = swap.emit(&anchor("event:Swap", &[&[1; 40]])).credit("in_vault", USD, 1).credit(
        "out_vault",
        COIN,
        -1,
    );
    assert_eq!(code(swap), "unresolved_swap");
}

#[test]
fn a_swap_with_too_few_accounts_fails() {
    assert_eq!(code(calling(WHIRLPOOL, "swap", "_ user pool")), "missing_account");
}

#[test]
fn a_side_of_nothing_is_a_trade_if_the_event_says_so() {
    let swap = calling(DLMM, "swap", DLMM_ACCOUNTS).transfer(PAY_IN, USD, 1).credit("out_vault", COIN, 0);
    let trade = only_trade(&swap.emit_by_call(&dlmm_event(1, 0)).finish(1));
    assert_eq!(amounts(&trade), (Some(1), 1, 0, Some(0)));
    assert_eq!((trade.output.mint, trade.disagreement), (key("coin"), None));
}

#[test]
fn the_transfers_win_over_the_event_and_the_difference_is_kept() {
    let swap = calling(DLMM, "swap", DLMM_ACCOUNTS).transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7);
    let trade = only_trade(&swap.emit_by_call(&dlmm_event(100, 8)).finish(1));
    assert_eq!(
        (trade.output_amount, trade.disagreement.unwrap().as_str()),
        (7, "output: the event says 8, the transfers 7")
    );
}

#[test]
fn another_programs_event_is_no_evidence() {
    let swap = calling(DLMM, "swap", DLMM_ACCOUNTS).transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7);
    let forged = swap.call("hook", "", &[1]).emit(&dlmm_event(1, 1)).emit_by_call(&dlmm_event(1, 1));
    assert_eq!(only_trade(&forged.finish(1)).evidence, kb_sol_engine::materialize::Evidence::Transfers);
}
