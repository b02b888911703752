//! The events of the decode stage.

use kb_sol_engine::{Decoded, DecodedEvent};
use kb_sol_testkit::script::{address, numbers};
use kb_sol_testkit::swaps::JUPITER;
use serde_json::json;

use crate::variants::*;
use crate::*;

pub(crate) fn decoded(tx: &Tx) -> Vec<Decoded> {
    let decode = |call: Call<'_>| {
        Some(venue_decoders().iter().find(|venue| venue.programs().contains(call.program_id()))?.decode(call))
    };
    rows(tx).0.calls().filter_map(decode).collect()
}

pub(crate) fn events(script: Script) -> Vec<DecodedEvent> {
    match decoded(&script.finish(1)).remove(0) {
        Decoded::Events(events) => events,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_swap_has_named_accounts_and_typed_arguments_and_then_its_event() {
    let data = anchor("global:swap", &[&numbers(&[u64::MAX, 5]), &u128::MAX.to_le_bytes(), &[1, 0]]);
    let swap = Script::new("user").call(WHIRLPOOL, WHIRLPOOL_ACCOUNTS, &data);
    let [swap, event] = events(swap.emit(&traded("pool", false, [100, 7, 0, 0]))).try_into().unwrap();
    assert_eq!((swap.name.as_str(), event.name.as_str()), ("swap", "Traded"));
    assert_eq!(swap.payload["accounts"]["token_vault_b"], address("out_vault"));
    let args = json!({
        "amount": u64::MAX.to_string(), "other_amount_threshold": "5", "sqrt_price_limit": u128::MAX.to_string(),
        "amount_specified_is_input": true, "a_to_b": false,
    });
    assert_eq!(swap.payload["args"], args);
    assert_eq!(event.payload["fields"]["whirlpool"], address("pool"));
    assert_eq!(event.payload["fields"]["output_amount"], "7");
}

#[test]
fn an_event_that_is_emitted_both_ways_counts_once_and_its_call_is_known() {
    let event = curve::event(1000, 70, true, [0; 32], 1000);
    let swap = calling(PUMP_FUN, "buy", curve::ACCOUNTS).emit(&event).emit_by_call(&event);
    let carrier = DecodedEvent::new("anchor_event", json!({"accounts": {}, "args": {}}));
    assert_eq!(decoded(&swap.clone().finish(1))[1], Decoded::Events(vec![carrier]));
    let [_, event] = events(swap).try_into().unwrap();
    let fields = &event.payload["fields"];
    assert_eq!(fields["ix_name"], "b\u{fffd}uy");
    assert_eq!(
        fields["shareholders"],
        json!([{"address": kb_sol_testkit::builder::key(7), "share_bps": 0x0707}])
    );
    assert_eq!((&fields["quote_amount"], fields.get("holder_rewards")), (&json!("1000"), None));
}

#[test]
fn a_routes_amounts_are_read_after_a_plan_of_any_venues() {
    let plan = [1, 0, 0, 0, 250, 9, 9, 100, 0, 1];
    let data = anchor("global:shared_accounts_route", &[&[3], &plan, &numbers(&[100, 7]), &[50, 0, 2]]);
    let args = json!({
        "id": 3, "route_plan": "AQAAAPoJCWQAAQ==", "in_amount": "100", "quoted_out_amount": "7",
        "slippage_bps": 50, "platform_fee_bps": 2,
    });
    assert_eq!(events(Script::new("user").call(JUPITER, "", &data))[0].payload["args"], args);
}

#[test]
fn other_instructions_are_named_and_unknown_or_short_ones_are_told_apart() {
    assert_eq!(events(calling(DLMM, "claim_fee2", ""))[0].name, "claim_fee2");
    assert_eq!(events(Script::new("user").call(AMM_V4, "", &[3]))[0].name, "deposit");
    let result =
        |program, data: &[u8]| decoded(&Script::new("user").call(program, "", data).finish(1)).remove(0);
    assert_eq!(
        [result(DLMM, &instruction("swap9")), result(DLMM, &[1]), result(AMM_V4, &[18])],
        [const { Decoded::Unknown }; 3]
    );
    assert_eq!(
        result(AMM_V4, &[9; 16]),
        Decoded::Malformed("swap_base_in.minimum_amount_out: the data ends too soon".into())
    );
}

/// The name of each call's own event, and whether it counts as decoded.
fn has_fields(tx: &Tx) -> Vec<(String, bool)> {
    let own = |decoded| match decoded {
        Decoded::Events(events) => (events[0].name.clone(), events[0].has_fields),
        other => panic!("{other:?}"),
    };
    decoded(tx).into_iter().map(own).collect()
}

/// As old history has it, with no logs either.
fn without_heights(mut tx: Tx) -> Tx {
    for group in tx.0["meta"]["innerInstructions"].as_array_mut().unwrap() {
        for call in group["instructions"].as_array_mut().unwrap() {
            call["stackHeight"].take();
        }
    }
    truncated(tx, 0)
}

#[test]
fn only_what_has_fields_counts_as_decoded() {
    let (trade, unknown) = (curve::early_event(1000, 70, true), anchor("event:CreateEvent", &[&[0; 200]]));
    let script = calling(PUMP_FUN, "create", "").emit_by_call(&unknown).emit_by_call(&trade).end();
    let script = script.call(PUMP_FUN, curve::ACCOUNTS, &instruction("buy"));
    let tx = script.emit_by_call(&trade).emit_by_call(&unknown).emit_by_call(&trade[..20]).finish(1);
    let expected = [
        ("create", false),
        ("anchor_event", false),
        ("anchor_event", false),
        ("buy", true),
        ("anchor_event", true),
        ("anchor_event", false),
        ("anchor_event", false),
    ];
    let expected = expected.map(|(name, has_fields)| (name.to_owned(), has_fields));
    assert_eq!(has_fields(&tx), expected);

    assert_eq!(has_fields(&without_heights(tx)), expected, "without heights");
}

#[test]
fn an_event_on_a_text_line_is_decoded_once_and_is_evidence() {
    let event = traded("pool", true, [100, 7, 0, 0]);
    let swap =
        calling(WHIRLPOOL, "swap", WHIRLPOOL_ACCOUNTS).transfer(PAY_IN, USD, 100).transfer(PAY_OUT, COIN, 7);
    let names = |script| events(script).into_iter().map(|event| event.name).collect::<Vec<_>>();
    assert_eq!(names(swap.clone().log("Program log: memo: ", &event)), ["swap"]);
    let swap = swap.log("Program log: ", &event);
    assert_eq!(names(swap.clone()), ["swap", "Traded"]);
    assert_eq!(names(swap.clone().emit(&event)), ["swap", "Traded"]);
    assert_eq!(only_trade(&swap.finish(1)).evidence, kb_sol_engine::materialize::Evidence::Both);
}

#[test]
fn the_venues_and_no_other_built_in_decoder_give_way_to_an_idl() {
    let fallbacks = kb_sol_decoders::built_in().into_iter().filter(|decoder| decoder.is_fallback());
    let fallbacks: Vec<_> =
        fallbacks.map(|decoder| (decoder.name().to_owned(), decoder.version().to_owned())).collect();
    let venues: Vec<_> =
        venues().iter().map(|venue| (venue.name().to_owned(), venue.version().to_owned())).collect();
    assert_eq!(fallbacks, venues);
}

#[test]
fn with_an_idl_loaded_one_event_is_one_row() {
    let event = json!({"name": "TradeEvent", "fields": [{"name": "mint", "type": "publicKey"}]});
    let idl = json!({"name": "pump", "instructions": [{"name": "buy"}], "events": [event]});
    let idl = kb_sol_decoders::IdlDecoder::from_json(&idl.to_string(), Some(key(PUMP_FUN))).unwrap();
    let pipeline = kb_sol_decoders::pipeline().with_decoders([Box::new(idl) as Box<dyn Decoder>]);

    let (buy, event) = (calling(PUMP_FUN, "buy", curve::ACCOUNTS), curve::early_event(1000, 70, true));
    let sent = buy.clone().emit_by_call(&event).finish(1);
    let logged = buy.clone().log("Program log: ", &event).finish(1);
    let both = buy.emit(&event).emit_by_call(&event).finish(1);
    for tx in [sent.clone(), without_heights(sent), logged, both] {
        let sighting = read_json(&tx.json(), &ReadOptions::default()).remove(0).unwrap();
        let derived = pipeline.derive(sighting.transaction, sighting.context).unwrap();
        let rows: Vec<_> = derived.events.iter().map(|event| [&event.surface, &event.name]).collect();
        assert_eq!(rows, [["pump", "buy"], ["pump", "TradeEvent"]]);
    }
}
