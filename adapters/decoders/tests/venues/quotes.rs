//! The mint in which a launchpad prices its coin.

use crate::variants::*;
use crate::*;

#[test]
fn a_launchpads_quote_is_the_input_of_a_buy_and_the_output_of_a_sale() {
    for (program, buy, sell, accounts) in [
        (PUMP_SWAP, "buy", "sell", PUMP_SWAP_BUY),
        (LAUNCHLAB, "buy_exact_in", "sell_exact_out", LAUNCHLAB_BUY),
    ] {
        let quote = |name, accounts: &str| {
            let swap = calling(program, name, accounts).transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7);
            only_trade(&swap.finish(1)).quote_mint
        };
        assert_eq!(quote(buy, accounts), Some(key("usd")), "{program}");
        assert_eq!(quote(sell, &backwards(accounts)), Some(key("coin")), "{program}");
    }
}
