//! Pools' creation, deposits and withdrawals.

use kb_sol_engine::materialize::LiquidityEvent;

use crate::*;

/// Each event as `kind base amount quote amount`.
fn events(tx: &Tx) -> Vec<String> {
    let side = |mint: Option<Pubkey>, amount: Option<u64>| {
        let known = [("coin", COIN), ("taxed", TAXED), ("sol", SOL)]
            .into_iter()
            .find(|known| Some(key(known.1.name)) == mint);
        format!(
            "{} {}",
            known.map_or("-", |known| known.0),
            amount.map_or("-".into(), |amount| amount.to_string())
        )
    };
    let line = |event: LiquidityEvent| {
        assert_eq!([event.pool, event.provider], [key("pool"), key("user")]);
        format!(
            "{} {} {}",
            event.kind,
            side(event.base_mint, event.base_amount),
            side(event.quote_mint, event.quote_amount)
        )
    };
    rows_of(tx).into_iter().map(line).collect()
}

#[test]
fn a_deposit_is_what_reached_the_vaults_with_the_quote_second() {
    let accounts = format!("pool _ _ _ user position _ {} taxed _ _ sol_vault vault", SOL.name);
    let tx = calling(WHIRLPOOL, "increase_liquidity_by_token_amounts_v2", &accounts)
        .transfer_checked(["sols", "sol_vault", "user"], SOL, 5, 0)
        .transfer_checked(["source", "vault", "user"], TAXED, 100, 3)
        .finish(1);
    assert_eq!(events(&tx), ["add taxed 97 sol 5"]);
    assert_eq!(rows_of::<LiquidityEvent>(&tx)[0].position, Some(key("position")));
    assert_eq!(events(&without_calls(tx.clone())), ["add taxed - sol -"]);
    assert_eq!(events(&tx.failing_at(0)), [""; 0]);
}

#[test]
fn amm_v4_is_read_in_each_of_its_shapes_and_settled_orders_do_not_count() {
    let blanks = |count| "_ ".repeat(count);
    let withdrawals = [
        format!("_ pool {} vault sol_vault {} user", blanks(3), blanks(3)),
        format!("_ pool {} vault sol_vault {} user _ _ _", blanks(4), blanks(8)),
        format!("_ pool {} vault sol_vault {} user _ _ _", blanks(4), blanks(10)),
    ];
    for accounts in withdrawals {
        let tx = Script::new("user")
            .call(AMM_V4, &accounts, &[4; 9])
            .call("order book", "", &[])
            .transfer(["book_vault", "vault", "book"], COIN, 1000)
            .end()
            .transfer(["vault", "coins", "authority"], COIN, 70)
            .transfer(["sol_vault", "sols", "authority"], SOL, 9);
        assert_eq!(events(&tx.finish(1)), ["remove coin 70 sol 9"]);
    }
    let deposits = [
        (3, "add", format!("_ pool {} vault sol_vault {} user", blanks(3), blanks(3))),
        (3, "add", format!("_ pool {} vault sol_vault {} user _", blanks(4), blanks(4))),
        (
            1,
            "create",
            format!("{} pool _ _ coin {} vault sol_vault {} user _ _ _", blanks(4), SOL.name, blanks(4)),
        ),
        (
            1,
            "create",
            format!("{} pool _ _ _ coin {} vault sol_vault {} user _ _ _", blanks(4), SOL.name, blanks(5)),
        ),
    ];
    for (tag, kind, accounts) in deposits {
        let tx = Script::new("user")
            .call(AMM_V4, &accounts, &[tag; 26])
            .transfer(["sols", "creation_fee", "user"], SOL, 4)
            .transfer(["coins", "vault", "user"], COIN, 70)
            .transfer(["sols", "sol_vault", "user"], SOL, 9);
        assert_eq!(events(&tx.finish(1)), [format!("{kind} coin 70 sol 9")]);
    }
}

#[test]
fn a_one_sided_deposit_names_one_mint() {
    let deposit = |mint: Mint<'_>| {
        let script =
            calling(DLMM, "add_liquidity_one_side_precise2", &format!("_ pool _ _ vault {} user", mint.name));
        events(&script.transfer_checked(["source", "vault", "user"], mint, 8, 0).finish(1))
    };
    assert_eq!([deposit(COIN), deposit(SOL)], [["add coin 8 - 0"], ["add - 0 sol 8"]]);
}

#[test]
fn moving_a_position_gives_what_each_vault_gained_or_lost() {
    let tx =
        calling(DLMM, "rebalance_liquidity", &format!("_ pool _ _ _ vault sol_vault coin {} user", SOL.name))
            .transfer_checked(["vault", "coins", "pool"], COIN, 50, 0)
            .transfer_checked(["coins", "vault", "user"], COIN, 20, 0)
            .transfer_checked(["sols", "sol_vault", "user"], SOL, 6, 0);
    assert_eq!(events(&tx.finish(1)), ["remove coin 30 sol 0", "add coin 0 sol 6"]);
}

#[test]
fn claiming_fees_and_opening_an_empty_position_move_no_liquidity() {
    let decrease = |liquidity: u128| {
        let data = anchor("global:decrease_liquidity", &[&liquidity.to_le_bytes(), &[0; 16]]);
        let script = Script::new("user").call(CLMM, "user _ _ pool _ vault sol_vault", &data);
        events(&script.transfer(["vault", "coins", "pool"], COIN, 2).credit("sol_vault", SOL, 0).finish(1))
    };
    assert_eq!((decrease(0), decrease(1)), (vec![], vec!["remove coin 2 sol 0".into()]));
    let open = calling(CLMM, "open_position", "_ user _ _ _ pool _ _ _ _ _ _ vault sol_vault")
        .pay("user", "position", 1);
    assert_eq!(events(&open.finish(1)), [""; 0]);
}
