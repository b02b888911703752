//! Venues whose swaps are read from their transfers, and JupiterZ.

use kb_sol_engine::materialize::{Evidence, WRAPPED_SOL};

use crate::*;

/// Twenty accounts, with the pool and the user at these positions.
pub(crate) fn accounts(pool: usize, user: usize) -> String {
    let name = |position| {
        if position == pool {
            "pool"
        } else if position == user {
            "user"
        } else {
            "_"
        }
    };
    Vec::from_iter((0..20).map(name)).join(" ")
}

fn solfi() -> Script {
    Script::new("user").call(&program_of("solfi"), &accounts(1, 0), &[7; 18])
}

/// The corpus has none of these.
#[test]
fn swaps_that_only_their_sources_describe_give_their_trade() {
    for (surface, data, pool, user) in [
        ("goonfi", vec![2; 19], 1, 0),
        ("zerofi", vec![16; 17], 0, 8),
        ("bisonfi", vec![19; 153], 1, 0),
        ("solfi_v2", vec![14; 25], 1, 0),
        ("scorch", vec![1; 34], 11, 1),
        ("obric", instruction("swap2"), 0, 10),
        ("byreal", instruction("swap_v3_dyn"), 2, 0),
        ("goosefx_gamma", instruction("swap_base_output"), 3, 0),
        ("openbook_v2", instruction("place_take_order"), 2, 0),
    ] {
        let swap = Script::new("user").call(&program_of(surface), &accounts(pool, user), &data);
        let trade = only_trade(&swap.transfer(PAY_OUT, COIN, 7).transfer(PAY_IN, USD, 100).finish(1));
        assert_eq!(amounts(&trade), (Some(100), 100, 7, Some(7)), "{surface}");
        assert_eq!(
            (trade.pool, trade.trader, trade.evidence),
            (key("pool"), Some(key("user")), Evidence::Transfers)
        );
    }
}

#[test]
fn what_goes_to_third_parties_is_the_protocols_fee() {
    let fee = |from, mint, authority| {
        let swap = solfi().transfer([from, "treasury", authority], mint, 2).transfer(PAY_IN, USD, 100);
        let trade = only_trade(&swap.transfer(PAY_OUT, COIN, 70).finish(1));
        assert_eq!((trade.fee_mint, trade.protocol_fee, trade.lp_fee), (Some(key(mint.name)), Some(2), None));
        (amounts(&trade), trade.priced_amounts.unwrap())
    };
    assert_eq!(fee("source", USD, "user"), ((Some(102), 100, 70, Some(70)), (100, 70)));
    assert_eq!(fee("in_vault", USD, "pool"), ((Some(100), 100, 70, Some(70)), (98, 70)));
    assert_eq!(fee("out_vault", COIN, "pool"), ((Some(100), 100, 70, Some(70)), (100, 72)));
}

#[test]
fn a_refund_and_what_fills_a_vault_are_no_part_of_the_trade() {
    let swap = Script::new("user").call(&program_of("manifest"), &accounts(1, 0), &[4; 19]);
    let swap = swap.transfer(PAY_IN, USD, 100).transfer(["in_vault", "source", "pool"], USD, 40);
    let swap = swap.transfer(PAY_OUT, COIN, 7).transfer(["global", "out_vault", "global"], COIN, 7);
    let trade = only_trade(&swap.finish(1));
    assert_eq!((amounts(&trade), trade.protocol_fee), ((Some(60), 60, 7, Some(7)), None));
}

#[test]
fn a_swap_with_one_side_fails_and_a_quote_update_gives_nothing() {
    assert_eq!(results(&solfi().transfer(PAY_IN, USD, 100).finish(1)).unwrap_err().code, "unresolved_swap");
    let update = Script::new("user").call(&program_of("humidifi"), "user pool", &[9; 65]);
    assert_eq!(trades(&update.clone().finish(1)), []);
    assert_eq!(trades(&update.transfer(PAY_OUT, COIN, 7).finish(1)), []);
}

#[test]
fn a_new_instruction_or_a_new_order_of_accounts_is_inferred() {
    for (tag, accounts) in [(99, "user pool"), (7, "pool user")] {
        let swap = Script::new("user").call(&program_of("solfi"), accounts, &[tag]);
        let trade = only_trade(&crate::inference::swapping(swap).finish(1));
        assert_eq!((trade.evidence, trade.pool, trade.input_amount), (Evidence::Inferred, key("pool"), 100));
    }
}

#[test]
fn a_quote_is_filled_in_tokens_or_in_native_sol() {
    let program = program_of("jupiter_z");
    let fill = |holdings: &str| calling(&program, "fill", &format!("user maker {holdings} _ _ _ _ _"));
    let buy = fill(&format!("{program} makers_sol my_usd makers_usd")).pay("user", "makers_sol", 900);
    let trade = only_trade(&buy.transfer(["makers_usd", "my_usd", "maker"], USD, 70).finish(1));
    assert_eq!((amounts(&trade), trade.input.mint), ((Some(900), 900, 70, Some(70)), WRAPPED_SOL));
    assert_eq!((trade.pool, trade.trader), (key("maker"), Some(key("user"))));

    // The maker's wrapped SOL goes through an account whose rent the maker pays and gets back.
    let sale = fill(&format!("my_usd makers_usd {program} makers_sol"));
    let sale = sale.transfer(["my_usd", "makers_usd", "user"], USD, 70).pay("maker", "temporary", 2_039_280);
    let sale = sale.transfer(["makers_sol", "temporary", "maker"], SOL, 900).pay("maker", "user", 900);
    let trade = only_trade(&sale.finish(1));
    assert_eq!((amounts(&trade), trade.output.mint), ((Some(70), 70, 900, Some(900)), WRAPPED_SOL));
}
