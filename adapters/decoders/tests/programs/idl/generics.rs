//! Generics in the legacy format.

use borsh::{BorshSerialize, to_vec};
use kb_sol_engine::Decoded;
use serde_json::{Value, json};

use super::{hashed, load, record};
use crate::{decode, key, malformed, only_event};

fn text(rust: &str) -> Value {
    json!({"defined": rust})
}

fn read(kind: Value, written: impl BorshSerialize) -> Decoded {
    let mut listed = record("Listed", &[("b", text("B")), ("a", json!({"generic": "A"}))]);
    listed["generics"] = json!(["A", "B"]);
    let variants = json!([{"name": "Left", "fields": [text("L")]}, {"name": "Right", "fields": [text("R")]}]);
    let types = json!([
        record("Point", &[("x", json!("u8"))]),
        record("Wrapper", &[("inner", text("T")), ("more", json!({"vec": text("T")}))]),
        record("Entry", &[("key", text("K")), ("value", text("Wrapper<V>"))]),
        record("Swapped", &[("b", text("B")), ("a", text("A"))]),
        {"name": "Either", "type": {"kind": "enum", "variants": variants}},
        listed,
    ]);
    let run = json!({"name": "run", "accounts": [], "args": [{"name": "x", "type": kind}]});
    let idl = json!({"name": "demo", "instructions": [run], "types": types});
    decode(&load(&idl), &[], &hashed("global:run", &to_vec(&written).unwrap()))
}

#[track_caller]
fn value(kind: Value, written: impl BorshSerialize) -> Value {
    let (_, payload) = only_event(read(kind, written));
    assert_eq!(payload, json!({"accounts": {}, "args": {"x": payload["args"]["x"]}}));
    payload["args"]["x"].clone()
}

#[test]
fn arguments_in_rusts_text_reach_parameters_that_are_not_listed() {
    assert_eq!(value(text("Wrapper<u64>"), (7_u64, vec![8_u64])), json!({"inner": "7", "more": ["8"]}));
    assert_eq!(
        value(text("Entry<Pubkey,Option<Point>>"), ([3_u8; 32], Some(4_u8), 0_u32)),
        json!({"key": key(3), "value": {"inner": {"x": 4}, "more": []}})
    );
    assert_eq!(value(text("Either<u8, [i16; 2]>"), (1_u8, [-1_i16, 2])), json!({"Right": [[-1, 2]]}));
    assert_eq!(value(text("state::Wrapper<'info,bool>"), (true, 0_u32)), json!({"inner": true, "more": []}));
}

#[test]
fn rusts_own_containers_are_read_from_their_text() {
    assert_eq!(
        value(text("BTreeMap<String,(u8,Box<Point>)>"), vec![("a", 1_u8, 2_u8)]),
        json!([["a", [1, {"x": 2}]]])
    );
    assert_eq!(value(text("std::collections::BTreeSet<Vec<u8>>"), vec![vec![1_u8, 2, 3]]), json!(["AQID"]));
}

#[test]
fn the_order_of_parameters_is_the_listed_one_and_is_not_guessed_against_the_alphabet() {
    let expected = json!({"a": 1, "b": 300});
    assert_eq!(value(text("Listed<u8,u16>"), (300_u16, 1_u8)), expected);
    let built = json!({"definedWithTypeArgs": {"name": "Listed", "args": [{"type": "u8"}, {"type": "u16"}]}});
    assert_eq!(value(built, (300_u16, 1_u8)), expected);
    assert_eq!(
        read(text("Swapped<u8,u16>"), (300_u16, 1_u8)),
        malformed("run.x.b: the IDL does not define \"B\"")
    );
}

#[test]
fn text_that_names_no_type_costs_only_the_data_that_has_it() {
    for rust in ["other::Point", "Lost<u8>", "Wrapper<u8", "<>", "[u8;]", "[u8;N]", &"Box<".repeat(10_000)] {
        assert_eq!(value(json!({"option": text(rust)}), 0_u8), Value::Null, "{rust}");
        assert!(matches!(read(text(rust), [1_u8; 9]), Decoded::Malformed(_)), "{rust}");
    }
}
