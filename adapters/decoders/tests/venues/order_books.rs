//! Orders that match on Phoenix, Manifest and OpenBook.

use kb_sol_engine::materialize::Evidence;
use kb_sol_testkit::script::numbers;

use crate::exchanges::accounts;
use crate::*;

/// A buy of 7 lots of 10 for 50 lots of 2, of which 1 is the fee.
fn phoenix_buy(tag: u8, deposit: u64, rests: bool) -> Vec<Leg> {
    let program = program_of("phoenix");
    let placed = if rests { [&[3][..], &[0; 42]].concat() } else { Vec::new() };
    let log =
        [&[15, 1][..], &[0; 91], &[2], &[0; 66], &[6], &[0; 18], &numbers(&[7, 50, 1]), &placed].concat();
    let order =
        Script::new("user").call(&program, "_ _ pool user destination source out_vault in_vault _", &[tag]);
    let order = order.transfer(PAY_OUT, COIN, 70).transfer(PAY_IN, USD, deposit);
    trades(&order.call(&program, "_", &log).finish(1))
}

#[test]
fn a_phoenix_order_is_a_trade_only_if_its_transfers_are_its_fill() {
    for tag in [0, 2] {
        let [trade] = phoenix_buy(tag, 100, false).try_into().unwrap();
        assert_eq!((trade.priced_amounts, trade.protocol_fee), (Some((98, 70)), Some(2)));
        assert_eq!((trade.quote_mint, trade.input_reserve), (Some(key("usd")), None));
    }
    assert_eq!(phoenix_buy(0, 64, false), [], "deposits paid a part");
    assert_eq!(phoenix_buy(2, 200, true), [], "a part rests on the book");
}

#[test]
fn an_order_that_finds_no_match_gives_nothing() {
    let order = Script::new("user").call(&program_of("manifest"), &accounts(1, 0), &[4; 19]);
    assert_eq!(trades(&order.transfer(PAY_IN, USD, 0).transfer(PAY_OUT, COIN, 0).finish(1)), []);
}

#[test]
fn manifest_sums_the_matches_of_each_side() {
    let fill = |base, quote, is_buy: bool| {
        let keys = ["pool", "maker", "user", "coin", "usd"].map(address_bytes).concat();
        [
            &[58, 230, 242, 3, 75, 113, 4, 169][..],
            &keys,
            &numbers(&[0, 0, base, quote, 0, 0]),
            &[is_buy.into()],
        ]
        .concat()
    };
    let orders = Script::new("user").call(&program_of("manifest"), &accounts(1, 0), &[6]);
    assert_eq!(trades(&orders.clone().finish(1)), []);
    let orders = orders.emit(&fill(3, 30, true)).emit(&fill(1, 12, false)).emit(&fill(4, 44, true));
    let [buy, sale] = trades(&orders.finish(1)).try_into().unwrap();
    assert_eq!((amounts(&buy), buy.input.mint), ((None, 74, 7, None), key("usd")));
    assert_eq!((amounts(&sale), sale.input.mint), ((None, 1, 12, None), key("coin")));
    assert_eq!((buy.evidence, buy.pool), (Evidence::Event, key("pool")));
}

#[test]
fn an_openbook_order_takes_its_mints_from_the_settlement() {
    let program = program_of("openbook_v2");
    let sold = anchor("event:TotalOrderFillEvent", &[&[1], &[0; 32], &numbers(&[7, 98, 2])]);
    let order =
        calling(&program, "place_order", &accounts(4, 0)).emit(&sold).transfer(PAY_IN, COIN, 20).end();
    let settled = |market: &str| {
        let accounts = format!("user user _ {market} _ in_vault out_vault source destination");
        trades(
            &order
                .clone()
                .call(&program, &accounts, &instruction("settle_funds"))
                .transfer(PAY_OUT, USD, 98)
                .finish(1),
        )
    };
    let [trade] = settled("pool").try_into().unwrap();
    assert_eq!((amounts(&trade), trade.priced_amounts), ((None, 7, 98, None), Some((7, 100))));
    assert_eq!((trade.input.mint, trade.fee_mint), (key("coin"), Some(key("usd"))));
    assert_eq!(settled("another"), []);
}
