//! Every swap instruction, with its accounts where its program expects them.

use kb_sol_engine::materialize::Token;
use kb_sol_testkit::builder::TOKEN;
use kb_sol_testkit::script::{address_bytes, anchor, numbers};
use kb_sol_testkit::swaps::RAYDIUM_CPMM;

use crate::*;

pub(crate) const CPMM_ACCOUNTS: &str = "user _ _ pool source destination in_vault out_vault _ _ _ _ _";
pub(crate) const DLMM_ACCOUNTS: &str =
    "pool _ in_vault out_vault source destination _ _ _ host user _ _ _ _ _";
pub(crate) const DAMM_V2_ACCOUNTS: &str =
    "_ pool source destination in_vault out_vault _ _ user _ _ referrer _ _";
pub(crate) const LAUNCHLAB_BUY: &str = "user _ _ _ pool destination source out_vault in_vault _ _ _ _ _ _";
pub(crate) const PUMP_SWAP_BUY: &str =
    "pool user _ _ _ destination source out_vault in_vault _ _ _ _ _ _ _ _";
pub(crate) const WHIRLPOOL_ACCOUNTS: &str = "_ user pool source in_vault destination out_vault _ _ _ _";
pub(crate) const AMM_V4_ACCOUNTS: &str =
    "_ pool _ _ _ in_vault out_vault _ _ _ _ _ _ _ _ source destination user";

fn assert_is_found(program: &str, data: &[u8], accounts: &str) {
    let swap = Script::new("user").call(program, accounts, data);
    let trade = only_trade(&swap.transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7).finish(1));
    let token = |mint: Mint<'_>| Token {
        mint: key(mint.name),
        decimals: Some(mint.decimals),
        program: Some(key(TOKEN)),
    };
    let mut expected = Leg::new(key("pool"), key("user"), (token(USD), 100), (token(COIN), 7));
    (expected.trader, expected.quote_mint) = (Some(key("user")), trade.quote_mint);
    (expected.paid_amount, expected.received_amount) = (Some(100), Some(7));
    (expected.input_reserve, expected.output_reserve) =
        if program == DAMM_V1 { (None, None) } else { (Some(100), Some(0)) };
    assert_eq!(trade.quote_mint.is_some(), [PUMP_SWAP, LAUNCHLAB].contains(&program), "{program}");
    assert_eq!(trade, expected, "{program} {accounts}");
}

/// Exchanges two names.
fn exchanged(accounts: &str, [a, b]: [&str; 2]) -> String {
    accounts.replace(a, "\0").replace(b, a).replace('\0', b)
}

fn vaults_exchanged(accounts: &str) -> String {
    exchanged(accounts, ["in_vault", "out_vault"])
}

pub(crate) fn backwards(accounts: &str) -> String {
    exchanged(&vaults_exchanged(accounts), ["source", "destination"])
}

#[test]
fn every_anchor_variant_gives_its_trade_in_each_direction() {
    let whirlpool_v2 = "_ _ _ user pool _ _ source in_vault destination out_vault _ _ _ _";
    let damm_v1 = "pool source destination _ _ in_vault out_vault _ _ _ _ _ user _ _";
    let dlmm = "swap swap2 swap_exact_out swap_exact_out2 swap_with_price_impact swap_with_price_impact2";
    let either_vault = |accounts: &str| vec![accounts.to_owned(), vaults_exchanged(accounts)];
    for (program, names, layouts) in [
        (PUMP_SWAP, "buy buy_exact_quote_in", vec![PUMP_SWAP_BUY.into()]),
        (PUMP_SWAP, "sell", vec![backwards(PUMP_SWAP_BUY)]),
        (RAYDIUM_CPMM, "swap_base_input swap_base_output", vec![CPMM_ACCOUNTS.into()]),
        (CLMM, "swap swap_v2", vec!["user _ pool source destination in_vault out_vault _ _ _ _ _ _".into()]),
        (LAUNCHLAB, "buy_exact_in buy_exact_out", vec![LAUNCHLAB_BUY.into()]),
        (LAUNCHLAB, "sell_exact_in sell_exact_out", vec![backwards(LAUNCHLAB_BUY)]),
        (WHIRLPOOL, "swap", vec![WHIRLPOOL_ACCOUNTS.into(), backwards(WHIRLPOOL_ACCOUNTS)]),
        (WHIRLPOOL, "swap_v2", vec![whirlpool_v2.into(), backwards(whirlpool_v2)]),
        (DLMM, dlmm, either_vault(DLMM_ACCOUNTS)),
        (DAMM_V1, "swap", either_vault(damm_v1)),
        (DAMM_V2, "swap swap2", either_vault(DAMM_V2_ACCOUNTS)),
    ] {
        for name in names.split(' ') {
            layouts.iter().for_each(|accounts| assert_is_found(program, &instruction(name), accounts));
        }
    }
}

#[test]
fn amm_v4_swaps_with_eighteen_seventeen_or_eight_accounts() {
    let with_17 = AMM_V4_ACCOUNTS.replacen("_ in_vault", "in_vault", 1);
    let with_8 = "_ pool _ in_vault out_vault source destination user";
    for (tags, accounts) in [([9, 11], AMM_V4_ACCOUNTS), ([9, 11], &with_17), ([16, 17], with_8)] {
        for data in tags.map(|tag| [vec![tag], numbers(&[100, 7])].concat()) {
            assert_is_found(AMM_V4, &data, accounts);
            assert_is_found(AMM_V4, &data, &vaults_exchanged(accounts));
        }
    }
}

#[test]
fn what_an_order_book_settles_into_the_vaults_is_no_part_of_the_swap() {
    let swap = Script::new("user").call(AMM_V4, AMM_V4_ACCOUNTS, &[9; 17]).call("serum", "", &[5]);
    let settled = swap.transfer(["market_a", "in_vault", "market"], USD, 900).end();
    let tx = settled.transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7).finish(1);
    assert_eq!(amounts(&only_trade(&tx)), (Some(100), 100, 7, Some(7)));
}

#[test]
fn a_boost_buys_what_it_burns_and_receives_nothing() {
    let event = [&[0; 8 + 4 * 32][..], &numbers(&[120, 100, 7])].concat();
    let tx =
        calling(PUMP_SWAP, "boost_buy_and_burn", "pool user _ coin usd out_vault in_vault _ source _ _ _ _")
            .transfer_checked(PAY_IN, USD, 100, 0)
            .call(TOKEN, "out_vault coin pool", &[vec![8], numbers(&[7])].concat())
            .end()
            .credit("out_vault", COIN, -7)
            .emit_by_call(&anchor("event:BoostBuyAndBurnEvent", &[&event]))
            .finish(1);
    let trade = only_trade(&tx);
    assert_eq!(amounts(&trade), (Some(100), 100, 7, Some(0)));
    assert_eq!((trade.output.mint, trade.output.decimals, trade.disagreement), (key("coin"), Some(4), None));
}

#[test]
fn transfers_in_a_batch_of_the_token_program_are_found() {
    let batch = [&[255, 3, 9, 3][..], &numbers(&[100]), &[3, 9, 3], &numbers(&[7])].concat();
    let swap = calling(WHIRLPOOL, "swap", WHIRLPOOL_ACCOUNTS).call(
        TOKEN,
        &[PAY_IN, PAY_OUT].concat().join(" "),
        &batch,
    );
    let tx = swap.credit("in_vault", USD, 100).credit("out_vault", COIN, -7).finish(1);
    assert_eq!(amounts(&only_trade(&tx)), (Some(100), 100, 7, Some(7)));
}

/// Whirlpool's event, with the input, the output and their transfer fees.
pub(crate) fn traded(pool: &str, a_to_b: bool, amounts: [u64; 4]) -> Vec<u8> {
    anchor("event:Traded", &[&address_bytes(pool), &[a_to_b.into()], &[0; 32], &numbers(&amounts), &[0; 16]])
}

/// DLMM's event for a swap of X for Y.
pub(crate) fn dlmm_event(input: u64, output: u64) -> Vec<u8> {
    anchor("event:Swap", &[&[0; 72], &numbers(&[input, output]), &[1], &[0; 40]])
}
