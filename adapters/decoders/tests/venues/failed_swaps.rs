//! What swaps ask for, and the names of errors.

use std::collections::BTreeMap;

use kb_sol_decoders::IdlDecoder;
use kb_sol_engine::materialize::{FailedSwap, Trade};
use kb_sol_engine::{BlockContext, Decoder};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::script::{Script, address, anchor, numbers};
use serde_json::json;

use crate::swaps::{derive, derive_corpus};
use crate::{COIN, PUMP_FUN, USD, WHIRLPOOL, key, rows, truncated};

/// The open calls fail with `code`, after the deepest has logged `line`.
fn failing(script: Script, code: u32, line: &str) -> Tx {
    let mut tx = script.finish(1).with("/meta/err", json!({"InstructionError": [0, {"Custom": code}]}));
    let logs = tx.0["meta"]["logMessages"].as_array_mut().unwrap();
    let calls = logs.len() / 2;
    for log in &mut logs[calls..] {
        *log = log
            .as_str()
            .unwrap()
            .replace("success", &format!("failed: custom program error: {code:#x}"))
            .into();
    }
    logs.insert(calls, format!("Program log: {line}").into());
    tx
}

#[test]
fn a_bots_failed_purchase_has_its_limits() {
    let buy = anchor("global:buy", &[&numbers(&[500, 70])]);
    let script = Script::new("user").call("bot", "", &[1]).call(
        PUMP_FUN,
        "global fees coin curve vault coins user",
        &buy,
    );
    let [row] = derive(&failing(script, 6002, "")).rows::<FailedSwap>().to_vec().try_into().unwrap();
    assert_eq!(
        [row.trader, row.router, row.pool, row.output_mint],
        ["user", "bot", "curve", "coin"].map(|name| Some(key(name)))
    );
    assert_eq!((row.amount_in, row.min_amount_out, row.is_exact_out), (Some(70), Some(500), true));
    assert_eq!(row.error_name.as_deref(), Some("TooMuchSolRequired"));
}

#[test]
fn a_flag_turns_a_request_round() {
    let swap = anchor("global:swap", &[&numbers(&[9, 4, 0, 0]), &[1, 0]]);
    let script = Script::new("user").call(
        WHIRLPOOL,
        "token user pool own_a vault_a own_b vault_b t t t oracle",
        &swap,
    );
    let script = script.credit("vault_a", USD, 0).credit("vault_b", COIN, 0);
    let [row] = derive(&failing(script, 6036, "")).rows::<FailedSwap>().to_vec().try_into().unwrap();
    assert_eq!([row.input_mint, row.output_mint], [Some(key("coin")), Some(key("usd"))]);
    assert_eq!((row.amount_in, row.min_amount_out, row.is_exact_out), (Some(9), Some(4), false));
}

#[test]
fn an_errors_name_comes_from_the_logs_or_an_idl_and_is_never_another_programs() {
    let idl = json!({"name": "own", "instructions": [], "errors": [{"code": 6001, "name": "FromTheIdl"}]});
    let name = |tx: &Tx| {
        let decoder: Box<dyn Decoder> =
            Box::new(IdlDecoder::from_json(&idl.to_string(), Some(key("own"))).unwrap());
        kb_sol_decoders::pipeline()
            .with_decoders([decoder])
            .derive_from_bundle(rows(tx).0, BlockContext::default())
            .error_name
    };
    let own = || Script::new("user").call(&address("own"), "", &[1]);
    let logged = "AnchorError occurred. Error Code: FromTheLog. Error Number: 6001. Error Message: No.";
    assert_eq!(name(&failing(own(), 6001, logged)).unwrap(), "FromTheLog");
    assert_eq!(name(&failing(own(), 6001, "")).unwrap(), "FromTheIdl");
    assert_eq!(name(&failing(own(), 7, "Error: too late")).unwrap(), "too late");
    assert_eq!(name(&failing(own(), 7, logged)), None);
    assert_eq!(name(&truncated(failing(own().call("callee", "", &[1]), 6001, ""), 1)), None);
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn on_the_corpus_what_swaps_asked_for_agrees_with_what_they_did() {
    let (venues, mut counts) = (kb_sol_decoders::venues(), BTreeMap::<_, usize>::new());
    let mut count = |what, is_so: bool| *counts.entry(what).or_default() += usize::from(is_so);
    for derived in derive_corpus() {
        for row in derived.rows::<FailedSwap>() {
            assert!(![row.input_mint, row.output_mint].contains(&Some(key(kb_sol_testkit::swaps::JUPITER))));
            count("failed", true);
            count("failed with a name", row.error_name.is_some());
            count("failed with both amounts", row.amount_in.and(row.min_amount_out).is_some());
        }
        for legs in derived.rows::<Trade>().chunk_by(|a, b| a.execution_index == b.execution_index) {
            let ([trade], call) = (legs, derived.bundle.call(legs[0].execution_index).unwrap()) else {
                continue;
            };
            let venue = venues.iter().find(|venue| venue.name() == trade.surface);
            let Some(request) = venue.and_then(|venue| venue.request(call, &derived.token_accounts)) else {
                continue;
            };
            assert!(request.input.is_none_or(|token| token.mint == trade.input_mint), "{trade:?}");
            assert!(request.output.is_none_or(|token| token.mint == trade.output_mint), "{trade:?}");
            assert!(request.amount_in.is_none_or(|most| trade.input_amount <= most), "{trade:?}");
            assert!(request.min_amount_out.is_none_or(|least| trade.output_amount >= least), "{trade:?}");
            count("trades with both amounts", request.amount_in.and(request.min_amount_out).is_some());
        }
    }
    println!("{counts:?}");
    assert!(counts["trades with both amounts"] > 200 && counts["failed with a name"] > 200);
}
