//! Venue fees and Token-2022 fees.

use kb_sol_engine::materialize::Evidence;
use kb_sol_testkit::script::numbers;
use kb_sol_testkit::swaps::RAYDIUM_CPMM;

use crate::variants::*;
use crate::*;

const TAXED_OUT: Mint<'_> = Mint { name: "taxed_too", ..TAXED };

/// The trader sends 1000, of which 30 are withheld. The pool sends 500, of which 5 are.
fn taxed(swap: Script) -> Script {
    swap.transfer_checked(PAY_IN, TAXED, 1000, 30).transfer_checked(PAY_OUT, TAXED_OUT, 500, 5)
}

/// Another taxed transfer to each recipient, after which their balances no longer tell the swap's fees.
fn with_other_receipts(swap: Script) -> Script {
    let gift = |to| ["donor", to, "user"];
    swap.end().transfer_checked(gift("in_vault"), TAXED, 100, 3).transfer_checked(
        gift("destination"),
        TAXED_OUT,
        100,
        1,
    )
}

#[test]
fn each_event_that_gives_transfer_fees_is_read_in_its_own_way() {
    let cpmm = anchor("event:SwapEvent", &[&[0; 48], &numbers(&[970, 500, 30, 5]), &[1]]);
    let clmm = anchor("event:SwapEvent", &[&[0; 128], &numbers(&[495, 5, 970, 30]), &[0], &[0; 36]]);
    let damm = anchor(
        "event:EvtSwap2",
        &[&[0; 52], &numbers(&[970, 0, 0, 500]), &[0; 48], &numbers(&[1000, 500, 495, 0])],
    );
    for swap in [
        calling(RAYDIUM_CPMM, "swap_base_input", CPMM_ACCOUNTS).emit(&cpmm),
        calling(CLMM, "swap_v2", "user _ pool source destination in_vault out_vault").emit(&clmm),
        calling(WHIRLPOOL, "swap", WHIRLPOOL_ACCOUNTS).emit(&traded("pool", true, [1000, 500, 30, 5])),
        calling(DAMM_V2, "swap2", DAMM_V2_ACCOUNTS).emit_by_call(&damm),
    ] {
        let trade = only_trade(&with_other_receipts(taxed(swap)).finish(1));
        assert_eq!(amounts(&trade), (Some(1000), 970, 500, Some(495)));
        assert_eq!((trade.evidence, trade.disagreement), (Evidence::Both, None));
        assert_eq!(trade.input.program, Some(key(TOKEN_2022)));
    }
}

#[test]
fn without_such_an_event_the_balances_give_the_transfer_fees() {
    let swap = taxed(calling(DLMM, "swap2", DLMM_ACCOUNTS).emit_by_call(&dlmm_event(970, 500))).end();
    // The destination is emptied and closed afterwards, so it has no balance at all.
    let tx =
        swap.transfer_checked(["destination", "savings", "user"], TAXED_OUT, 495, 5).unlisted("destination");
    let trade = only_trade(&tx.finish(1));
    assert_eq!((amounts(&trade), trade.disagreement), ((Some(1000), 970, 500, Some(495)), None));
}

#[test]
fn a_transfer_fee_that_nothing_settles_keeps_the_trade_and_says_so() {
    let trade = only_trade(&with_other_receipts(taxed(calling(DLMM, "swap2", DLMM_ACCOUNTS))).finish(1));
    assert_eq!(amounts(&trade), (Some(1000), 1000, 500, None));
    assert!(trade.disagreement.unwrap().contains("Token-2022 fee is not known"));
}

#[test]
fn a_token_2022_mint_without_fees_is_exact_however_often_it_moves() {
    let swap = |script: Script| {
        let swap = script.call(DLMM, DLMM_ACCOUNTS, &instruction("swap2"));
        swap.transfer_checked(PAY_IN, TAXED, 1000, 0).transfer_checked(PAY_OUT, TAXED_OUT, 500, 0).end()
    };
    let found = trades(&swap(swap(Script::new("user"))).finish(1));
    assert_eq!(found.iter().map(amounts).collect::<Vec<_>>(), [(Some(1000), 1000, 500, Some(500)); 2]);
}

#[test]
fn a_fee_that_the_transfer_states_needs_no_balance() {
    let with_fee = [&[26, 1][..], &numbers(&[1000]), &[2], &numbers(&[30])].concat();
    let swap =
        calling(DLMM, "swap2", DLMM_ACCOUNTS).call(TOKEN_2022, "source taxed in_vault user", &with_fee).end();
    assert_eq!(
        amounts(&only_trade(&swap.transfer(PAY_OUT, COIN, 7).finish(1))),
        (Some(1000), 970, 7, Some(7))
    );
}

#[test]
fn what_a_transfer_hook_moves_is_no_part_of_the_swap() {
    let transfer = [&[12][..], &numbers(&[500]), &[2]].concat();
    let swap = calling(DLMM, "swap2", DLMM_ACCOUNTS).transfer(PAY_IN, USD, 100);
    let hook = swap.call(TOKEN_2022, "out_vault taxed destination pool", &transfer).call("hook", "", &[1]);
    let tx =
        hook.transfer(["source", "in_vault", "delegate"], USD, 9).credit("destination", TAXED, 500).finish(1);
    assert_eq!(amounts(&only_trade(&tx)), (Some(100), 100, 500, Some(500)));
}

#[test]
fn a_host_fee_is_paid_but_does_not_enter_the_pool() {
    let swap = calling(DLMM, "swap", DLMM_ACCOUNTS).transfer(["source", "host", "user"], USD, 2);
    let tx = swap.transfer(PAY_IN, USD, 98).transfer(PAY_OUT, COIN, 7).emit_by_call(&dlmm_event(100, 7));
    let trade = only_trade(&tx.finish(1));
    assert_eq!((amounts(&trade), trade.disagreement), ((Some(100), 98, 7, Some(7)), None));
}

#[test]
fn a_trader_who_is_their_own_referrer_receives_more_than_the_output() {
    let event = anchor("event:EvtSwap", &[&[0; 34], &numbers(&[100, 0, 7]), &[0; 64]]);
    let swap = calling(DAMM_V2, "swap", DAMM_V2_ACCOUNTS).transfer(PAY_IN, USD, 100);
    let trade = only_trade(
        &swap.transfer(PAY_OUT, COIN, 9).transfer(PAY_OUT, COIN, 7).emit_by_call(&event).finish(1),
    );
    assert_eq!((amounts(&trade), trade.disagreement), ((Some(100), 100, 7, Some(16)), None));
}

#[test]
fn damm_v1_takes_its_fee_aside_and_trades_through_its_vault_program() {
    let tx =
        calling(DAMM_V1, "swap", "pool source destination _ _ out_vault in_vault _ _ _ _ treasury user _ _")
            .transfer(["source", "treasury", "user"], USD, 1)
            .call("vault program", "", &[1])
            .transfer(PAY_IN, USD, 99)
            .end()
            .call("vault program", "", &[2])
            .transfer(PAY_OUT, COIN, 7)
            .end()
            .emit(&anchor("event:Swap", &[&numbers(&[99, 7, 0, 1, 0])]));
    let trade = only_trade(&tx.finish(1));
    assert_eq!((amounts(&trade), trade.evidence), ((Some(100), 99, 7, Some(7)), Evidence::Both));
}

#[test]
fn launchlab_fees_that_leave_its_vault_change_no_amount_in_either_layout_of_its_event() {
    for fee_count in [3, 4] {
        let event = anchor(
            "event:TradeEvent",
            &[&[0; 88], &numbers(&[1000, 70]), &numbers(&vec![5; fee_count]), &[0, 0]],
        );
        let swap = calling(LAUNCHLAB, "buy_exact_in", LAUNCHLAB_BUY).emit_by_call(&event);
        let swap = swap.transfer_checked(PAY_IN, SOL, 1000, 0).transfer_checked(PAY_OUT, COIN, 70, 0);
        let trade = only_trade(&swap.transfer_checked(["in_vault", "platform", "pool"], SOL, 5, 0).finish(1));
        assert_eq!(amounts(&trade), (Some(1000), 1000, 70, Some(70)));
        assert_eq!((trade.evidence, trade.disagreement), (Evidence::Both, None));
    }
}
