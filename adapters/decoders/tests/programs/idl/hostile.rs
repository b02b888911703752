use kb_sol_engine::Decoded;
use serde_json::{Value, json};

use super::{defined, read, record, value};
use crate::malformed;

#[track_caller]
fn assert_ends_in(decoded: Decoded, cause: &str) {
    assert!(matches!(&decoded, Decoded::Malformed(reason) if reason.ends_with(cause)), "{decoded:?}");
}

#[test]
fn a_length_beyond_the_data_is_malformed() {
    let endless = |element| json!({"array": [element, u64::MAX]});
    for kind in [json!("string"), json!("bytes"), json!({"vec": "u256"}), endless("u8"), endless("u16")] {
        assert_ends_in(read(kind, &json!([]), &[0xff; 9]), "the data ends too soon");
    }
}

#[test]
fn elements_that_take_no_bytes_are_malformed() {
    let types = json!([record("Unit", &[])]);
    for kind in [json!({"vec": defined("Unit")}), json!({"array": [{"array": ["u8", 0]}, u64::MAX]})] {
        let expected = malformed("run.x: the elements of this list take no bytes");
        assert_eq!(read(kind, &types, &[0xff; 4]), expected);
    }
}

#[test]
fn a_type_that_contains_itself_is_malformed() {
    let list = json!({"kind": "type", "type": {"vec": {"generic": "T"}}});
    let grown = json!({"defined": {"name": "Grow", "generics": [list]}});
    let types = json!([
        record("Loop", &[("next", defined("Loop"))]),
        {"name": "Alias", "type": {"kind": "type", "alias": defined("Alias")}},
        {"name": "Grow", "generics": [{"kind": "type", "name": "T"}], "type": {"kind": "type", "alias": grown}},
    ]);
    for name in ["Loop", "Alias", "Grow"] {
        assert_ends_in(read(defined(name), &types, &[1]), "types nest more than 64 deep");
    }
}

#[test]
fn a_recursive_value_decodes_until_it_is_too_deep() {
    let types = json!([record("Link", &[("next", json!({"option": defined("Link")}))])]);
    assert_eq!(value(defined("Link"), &types, &[1, 0]), json!({"next": {"next": null}}));
    assert_ends_in(read(defined("Link"), &types, &[1; 10_000]), "types nest more than 64 deep");
}

#[test]
fn empty_types_cannot_multiply_into_a_huge_payload() {
    let level = |n: u32| {
        let next = defined(&format!("L{}", n + 1));
        record(&format!("L{n}"), &[("a", next.clone()), ("b", next.clone()), ("c", next)])
    };
    let types: Value = (0..28).map(level).chain([record("L28", &[])]).collect();
    assert_ends_in(read(defined("L0"), &types, &[1]), "too many values for so few bytes");
}
