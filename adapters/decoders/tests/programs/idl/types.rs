use std::collections::BTreeMap;

use borsh::{BorshSerialize, to_vec};
use proptest::prelude::*;
use serde_json::{Value, json};

use super::{defined, hashed, load, read, record, value};
use crate::{decode, key, malformed, only_event};

#[track_caller]
fn plain(kind: impl Into<Value>, written: impl BorshSerialize) -> Value {
    value(kind.into(), &json!([]), &to_vec(&written).unwrap())
}

proptest! {
    #![proptest_config(kb_sol_testkit::seeded(64))]

    #[test]
    fn integers_are_numbers_below_64_bits_and_strings_from_there(n: i128) {
        let kinds = ["u8", "i8", "u16", "i16", "u32", "i32"];
        let small = (n as u8, n as i8, n as u16, n as i16, n as u32, n as i32);
        prop_assert_eq!(plain(json!({"tuple": kinds}), small), json!(small));
        prop_assert_eq!(plain("u64", n as u64), (n as u64).to_string());
        prop_assert_eq!(plain("i64", n as i64), (n as i64).to_string());
        prop_assert_eq!(plain("u128", n as u128), (n as u128).to_string());
        prop_assert_eq!(plain("i128", n), n.to_string());
        prop_assert_eq!(plain("u256", (n, 0_u128)), (n as u128).to_string());
        prop_assert_eq!(plain("i256", (n, n >> 127)), n.to_string());
    }
}

#[test]
fn integers_of_256_bits_are_exact_at_their_limits() {
    let greatest = "115792089237316195423570985008687907853269984665640564039457584007913129639935";
    let least = "-57896044618658097711785492504343953926634992332820282019728792003956564819968";
    assert_eq!(plain("u256", [0xff_u8; 32]), greatest);
    assert_eq!(plain("i256", (0_u128, i128::MIN)), least);
    assert_eq!(plain("i256", [0xff_u8; 32]), "-1");
    assert_eq!(plain("i256", [0_u8; 32]), "0");
}

#[test]
fn floats_and_text_are_safe_in_jsonb() {
    assert_eq!(plain("f32", 0.1_f32), "0.1");
    assert_eq!(plain("f64", -1e300), "-1e300");
    assert_eq!(plain("f64", f64::NAN.to_bits()), "NaN");
    assert_eq!(plain("f32", f32::NEG_INFINITY), "-inf");
    assert_eq!(plain("string", "é\0\n"), "é\u{fffd}\n");
}

#[test]
fn bytes_are_base64_however_they_are_declared() {
    assert_eq!(plain("bytes", vec![1_u8, 2, 3]), "AQID");
    assert_eq!(plain(json!({"vec": "u8"}), vec![1_u8, 2, 3]), "AQID");
    assert_eq!(plain(json!({"array": ["u8", 3]}), [1_u8, 2, 3]), "AQID");
}

#[test]
fn containers_read_what_borsh_writes() {
    assert_eq!(plain("pubkey", [3_u8; 32]), key(3).as_str());
    assert_eq!(plain(json!({"vec": {"option": "bool"}}), vec![Some(true), None]), json!([true, null]));
    assert_eq!(plain(json!({"array": [{"vec": "i16"}, 2]}), [vec![-1_i16], vec![]]), json!([[-1], []]));
    assert_eq!(
        plain(json!({"bTreeMap": ["string", "u8"]}), BTreeMap::from([("a", 1_u8)])),
        json!([["a", 1]])
    );
    assert_eq!(plain(json!({"hashSet": "u16"}), vec![4_u16]), json!([4]));
    assert_eq!(plain(json!({"nonzero": "u16"}), 4_u16), 4);
}

#[test]
fn an_enum_is_its_variants_name_with_any_fields_under_it() {
    let variants = json!([
        {"name": "Off"},
        {"name": "At", "fields": ["u8", "i8"]},
        {"name": "By", "fields": [{"name": "n", "type": "u8"}]},
    ]);
    let types = json!([{"name": "Mode", "type": {"kind": "enum", "variants": variants}}]);
    let modes = value(json!({"array": [defined("Mode"), 3]}), &types, &[0, 1, 4, 255, 2, 7]);
    assert_eq!(modes, json!(["Off", {"At": [4, -1]}, {"By": {"n": 7}}]));
    assert_eq!(read(defined("Mode"), &types, &[3]), malformed("run.x: there is no variant 3"));
    assert_eq!(read(defined("Mode"), &types, &[2]), malformed("run.x.By.n: the data ends too soon"));
}

#[test]
fn generic_arguments_pass_through_definitions_and_aliases() {
    let of = |name: &str, generics: Value| json!({"defined": {"name": name, "generics": generics}});
    let generic = |name: &str| json!({"kind": "type", "type": {"generic": name}});
    let (t, n) =
        (json!({"kind": "type", "name": "T"}), json!({"kind": "const", "name": "N", "type": "usize"}));
    let types = json!([
        {"name": "Row", "generics": [t, n], "type": {
            "kind": "type", "alias": {"array": [{"generic": "T"}, {"generic": "N"}]},
        }},
        {"name": "Pair", "generics": [n, t], "type": {
            "kind": "struct", "fields": [of("Row", json!([generic("T"), generic("N")])), {"generic": "T"}],
        }},
        {"name": "Unit", "type": {"kind": "struct"}},
    ]);
    let pair = of("Pair", json!([{"kind": "const", "value": "2"}, {"kind": "type", "type": "i8"}]));
    assert_eq!(value(pair, &types, &[1, 255, 3]), json!([[1, -1], 3]));
    assert_eq!(value(defined("Unit"), &types, &[]), json!({}));
    assert_eq!(read(defined("Row"), &types, &[1]), malformed("run.x: the IDL gives this array no length"));
}

#[test]
fn the_legacy_format_has_generics_aliases_and_account_types_too() {
    let args = json!([{"type": {"defined": "Owner"}}, {"value": "1"}]);
    let row = json!({"definedWithTypeArgs": {"name": "Row", "args": args}});
    let idl = json!({
        "name": "demo",
        "instructions": [{"name": "run", "accounts": [], "args": [{"name": "allOwners", "type": row}]}],
        "accounts": [record("Owner", &[("ownerKey", json!("publicKey"))])],
        "types": [{"name": "Row", "generics": ["T", "N"], "type": {
            "kind": "alias", "value": {"genericLenArray": [{"generic": "T"}, "N"]},
        }}],
    });
    let (_, payload) = only_event(decode(&load(&idl), &[], &hashed("global:run", &[3; 32])));
    assert_eq!(payload["args"], json!({"all_owners": [{"owner_key": key(3)}]}));
}

#[test]
fn a_value_that_borsh_refuses_is_malformed() {
    let read = |kind, data: &[u8]| read(kind, &json!([]), data);
    assert_eq!(read(json!("bool"), &[2]), malformed("run.x: 2 is neither 0 nor 1"));
    assert_eq!(read(json!({"option": "u8"}), &[7, 1]), malformed("run.x: 7 is neither 0 nor 1"));
    assert_eq!(read(json!("string"), &[1, 0, 0, 0, 0xff]), malformed("run.x: the text is not UTF-8"));
}

#[test]
fn an_unreadable_type_costs_only_the_data_that_has_it() {
    let types = json!([{"name": "Own", "serialization": {"custom": "x"}, "type": {"kind": "struct"}}]);
    let lost = json!({"option": defined("Lost")});
    assert_eq!(value(lost.clone(), &types, &[0]), Value::Null);
    assert_eq!(read(lost, &types, &[1, 1]), malformed("run.x: the IDL does not define \"Lost\""));
    assert_eq!(read(defined("Own"), &types, &[1]), malformed("run.x: `Own` has a serialization of its own"));
}

#[test]
fn a_coption_has_four_bytes_of_tag_and_room_for_its_value() {
    let (lone, none) = (json!({"coption": "u64"}), json!([]));
    assert_eq!(plain(lone.clone(), (1_u32, 7_u64)), "7");
    assert_eq!(plain(lone.clone(), 0_u32), Value::Null);
    assert_eq!(plain(json!({"tuple": [lone, "u8"]}), (0_u32, 7_u64, 5_u8)), json!([null, 5]));
    assert_eq!(read(lone.clone(), &none, &[0, 1, 0, 0]), malformed("run.x: 256 is neither 0 nor 1"));
    assert_eq!(read(lone, &none, &[1, 0, 0, 0]), malformed("run.x: the data ends too soon"));
}
