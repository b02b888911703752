//! Instructions that cross several pools.

use kb_sol_engine::materialize::Evidence;

use crate::variants::traded;
use crate::*;

fn summary(tx: &Tx) -> Vec<(Pubkey, Pubkey, u64, Pubkey, u64)> {
    let line = |leg: Leg| (leg.pool, leg.input.mint, leg.input_amount, leg.output.mint, leg.output_amount);
    trades(tx).into_iter().map(line).collect()
}

fn leg(
    pool: &str,
    input: Mint<'_>,
    paid: u64,
    output: Mint<'_>,
    got: u64,
) -> (Pubkey, Pubkey, u64, Pubkey, u64) {
    (key(pool), key(input.name), paid, key(output.name), got)
}

#[test]
fn a_two_hop_swap_gives_two_legs_even_if_it_ends_where_it_began() {
    let tx = calling(
        WHIRLPOOL,
        "two_hop_swap",
        "_ user one two my_usd usd1 my_coin coin1 my_usd usd2 my_coin coin2",
    )
    .transfer(["my_usd", "usd1", "user"], USD, 100)
    .transfer(["coin1", "my_coin", "one"], COIN, 7)
    .transfer(["my_coin", "coin2", "user"], COIN, 7)
    .transfer(["usd2", "my_usd", "two"], USD, 103)
    .emit(&traded("one", true, [100, 7, 0, 0]))
    .emit(&traded("two", false, [7, 103, 0, 0]))
    .finish(1);
    assert_eq!(summary(&tx), [leg("one", USD, 100, COIN, 7), leg("two", COIN, 7, USD, 103)]);
    let legs = trades(&tx);
    assert_eq!(
        legs.iter().map(amounts).collect::<Vec<_>>(),
        [(Some(100), 100, 7, Some(7)), (Some(7), 7, 103, Some(103))]
    );
    assert!(legs.iter().all(|leg| leg.evidence == Evidence::Both && leg.disagreement.is_none()));

    let cut = trades(&truncated(tx, 10));
    assert_eq!(cut.iter().map(|leg| leg.evidence).collect::<Vec<_>>(), [Evidence::Both, Evidence::Transfers]);
}

#[test]
fn a_transfer_from_vault_to_vault_ends_one_leg_and_starts_the_next() {
    let tx = calling(
        WHIRLPOOL,
        "two_hop_swap_v2",
        "one two _ _ _ _ _ _ source usd1 taxed1 taxed2 coin2 destination user",
    )
    .transfer_checked(["source", "usd1", "user"], USD, 100, 0)
    .transfer_checked(["taxed1", "taxed2", "one"], TAXED, 50, 2)
    .transfer_checked(["coin2", "destination", "two"], COIN, 7, 0)
    .finish(1);
    assert_eq!(summary(&tx), [leg("one", USD, 100, TAXED, 50), leg("two", TAXED, 48, COIN, 7)]);
}

#[test]
fn clmms_router_gives_a_leg_for_each_listed_pool_even_one_that_it_crosses_twice() {
    let accounts = "user my_usd usd _ _ _ \
        config one my_coin usd1 coin1 coin _ tick tick \
        config one my_usd coin1 usd1 usd _ tick \
        config two my_sol usd2 sol2 _ _ tick";
    let tx = calling(CLMM, "swap_router_base_in", accounts)
        .transfer_checked(["my_usd", "usd1", "user"], USD, 100, 0)
        .transfer_checked(["coin1", "my_coin", "one"], COIN, 7, 0)
        .transfer_checked(["my_coin", "coin1", "user"], COIN, 7, 0)
        .transfer_checked(["usd1", "my_usd", "one"], USD, 98, 0)
        .transfer_checked(["my_usd", "usd2", "user"], USD, 98, 0)
        .transfer_checked(["sol2", "my_sol", "two"], SOL, 5, 0)
        .finish(1);
    assert_eq!(
        summary(&tx),
        [leg("one", USD, 100, COIN, 7), leg("one", COIN, 7, USD, 98), leg("two", USD, 98, SOL, 5)]
    );
}
