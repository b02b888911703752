use base64::prelude::{BASE64_STANDARD, Engine};
use kb_sol_engine::{Decoded, Decoder, Digest};
use kb_sol_testkit::builder::{Tx, base58};
use serde_json::{Value, json};

use super::{current, hashed, load, record};
use crate::{bundle, events, malformed, only_event};

fn idl() -> Value {
    let mut idl =
        current(json!([]), json!([]), json!([record("Paid", &[("n", json!("u8")), ("tip", json!("u16"))])]));
    idl["events"] = json!([{"name": "Paid", "discriminator": hashed("event:Paid", &[])}]);
    idl
}

fn paid(n: u8) -> Vec<u8> {
    hashed("event:Paid", &[n, 0, 0])
}

fn line(event: &[u8]) -> String {
    format!("Program data: {}", BASE64_STANDARD.encode(event))
}

fn text_line(event: &[u8]) -> String {
    format!("Program log: {}", BASE64_STANDARD.encode(event))
}

fn self_cpi(event: &[u8]) -> Vec<u8> {
    Digest::of("anchor:event").as_bytes()[..8].iter().rev().chain(event).copied().collect()
}

fn decode_all(idl: &Value, tx: &Tx) -> Vec<Decoded> {
    let (decoder, bundle) = (load(idl), bundle(tx));
    let calls = bundle.calls().filter(|call| decoder.programs().contains(call.program_id()));
    calls.map(|call| decoder.decode(call)).collect()
}

/// One `run` that logs some events and then sends others to itself.
fn run(idl: &Value, logged: &[Vec<u8>], sent: &[Vec<u8>]) -> Vec<Decoded> {
    run_with_lines(idl, &logged.iter().map(|event| line(event)).collect::<Vec<_>>(), sent)
}

fn run_with_lines(idl: &Value, lines: &[String], sent: &[Vec<u8>]) -> Vec<Decoded> {
    let mut tx = Tx::new(1).call_with(5, &[9]);
    let mut logs: Vec<_> = ["5 invoke [1]"].into_iter().chain(lines.iter().map(String::as_str)).collect();
    for (position, event) in sent.iter().enumerate() {
        let data = format!("/meta/innerInstructions/0/instructions/{position}/data");
        tx = tx.inner(5, Some(2)).with(&data, base58(self_cpi(event)));
        logs.extend(["5 invoke [2]", "5 success"]);
    }
    logs.push("5 success");
    decode_all(idl, &tx.logs(&logs))
}

/// Each instruction's events, as `run` or the `n` that was paid.
fn outline(decoded: Vec<Decoded>) -> Value {
    let brief =
        |(name, payload): (String, Value)| payload.pointer("/fields/n").cloned().unwrap_or(name.into());
    decoded.into_iter().map(|decoded| events(decoded).into_iter().map(brief).collect::<Value>()).collect()
}

#[test]
fn logged_events_follow_their_instruction_and_other_data_is_passed_over() {
    assert_eq!(outline(run(&idl(), &[paid(1), vec![7; 12], paid(2)], &[])), json!([["run", 1, 2]]));
}

#[test]
fn an_event_that_is_logged_and_sent_is_stored_once() {
    assert_eq!(outline(run(&idl(), &[paid(1)], &[paid(1)])), json!([["run"], [1]]));
    let decoded = run(&idl(), &[paid(1), paid(2), paid(1)], &[paid(1), paid(3)]);
    assert_eq!(outline(decoded), json!([["run", 2, 1], [1], [3]]));
}

#[test]
fn an_event_may_be_shorter_or_longer_than_the_idl_says() {
    let sent = [
        hashed("event:Paid", &[1]),
        hashed("event:Paid", &[1, 2, 0, 255]),
        hashed("event:Paid", &[1, 2]),
        hashed("event:Lost", &[]),
    ];
    let [_, short, long, cut, lost] = run(&idl(), &[], &sent).try_into().unwrap();
    assert_eq!(only_event(short), ("Paid".into(), json!({"fields": {"n": 1}, "partial": true})));
    assert_eq!(only_event(long).1, json!({"fields": {"n": 1, "tip": 2}, "trailing": "/w=="}));
    assert_eq!((cut, lost), (malformed("Paid.tip: the data ends too soon"), Decoded::Unknown));
}

#[test]
fn a_logged_event_that_does_not_fit_makes_its_instruction_malformed() {
    let decoded = run(&idl(), &[hashed("event:Paid", &[1, 2])], &[]);
    assert_eq!(decoded, [malformed("Paid.tip: the data ends too soon")]);
}

#[test]
fn a_legacy_event_lists_its_own_fields() {
    let event = json!({"name": "Paid", "fields": [{"name": "n", "type": "u8", "index": false}]});
    let idl =
        json!({"name": "demo", "instructions": [{"name": "run", "discriminator": [9]}], "events": [event]});
    assert_eq!(outline(run(&idl, &[paid(1)], &[paid(2)])), json!([["run", 1], [2]]));
}

#[test]
fn nobody_else_can_emit_a_programs_event() {
    let logs = ["5 invoke [1]", "6 invoke [2]", &line(&paid(1)), "6 success", "5 success"];
    let from_a_callee = Tx::new(1).call_with(5, &[9]).inner(6, Some(2)).logs(&logs);
    assert_eq!(outline(decode_all(&idl(), &from_a_callee)), json!([["run"]]));

    let forged = self_cpi(&paid(1));
    let from_outside = Tx::new(1).call(6).inner(5, Some(2)).call_with(5, &forged);
    let from_outside = from_outside.with("/meta/innerInstructions/0/instructions/0/data", base58(&forged));
    assert_eq!(decode_all(&idl(), &from_outside), [Decoded::Unknown, Decoded::Unknown]);
}

#[test]
fn events_on_text_lines_are_read_in_order_with_the_others() {
    let lines =
        [text_line(&paid(1)), "Program log: Instruction: Run".into(), line(&paid(2)), text_line(&paid(1))];
    assert_eq!(outline(run_with_lines(&idl(), &lines, &[])), json!([["run", 1, 2, 1]]));
}

#[test]
fn an_event_that_is_emitted_in_all_three_ways_is_stored_once() {
    let lines = [text_line(&paid(1)), line(&paid(1)), line(&paid(2)), text_line(&paid(2))];
    assert_eq!(outline(run_with_lines(&idl(), &lines, &[paid(1)])), json!([["run", 2], [1]]));
}

#[test]
fn ordinary_text_is_no_event() {
    let event = BASE64_STANDARD.encode(paid(1));
    let lines = [format!("memo: {event}"), format!("{event} is paid"), "Done".into(), String::new()];
    let lines = lines.map(|text| format!("Program log: {text}"));
    assert_eq!(outline(run_with_lines(&idl(), &lines, &[])), json!([["run"]]));

    // `Done` is the base64 of 14, 137, 222.
    let mut short = idl();
    short["events"][0]["discriminator"] = json!([14]);
    let lines = ["Program log: Done".into(), line(&[14, 3, 0, 0])];
    assert_eq!(outline(run_with_lines(&short, &lines, &[])), json!([["run", 3]]));
}
