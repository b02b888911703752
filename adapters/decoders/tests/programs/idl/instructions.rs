use kb_sol_engine::{Decoded, Decoder};
use serde_json::json;

use super::{current, defined, hashed, load, read, record};
use crate::{decode, key, malformed, only_event};

#[test]
fn both_formats_give_the_same_payload() {
    let legacy = json!({"name": "demo", "instructions": [{
        "name": "swapAToB",
        "accounts": [
            {"name": "theUser"},
            {"name": "poolSide", "accounts": [{"name": "vaultA"}, {"name": "feeBox", "isOptional": true}]},
        ],
        "args": [{"name": "amountIn", "type": "u8"}],
    }]});
    let current = json!({"metadata": {"name": "demo", "spec": "0.1.0"}, "instructions": [{
        "name": "swap_a_to_b",
        "discriminator": hashed("global:swap_a_to_b", &[]),
        "accounts": [
            {"name": "the_user"},
            {"name": "pool_side", "accounts": [{"name": "vault_a"}, {"name": "fee_box", "optional": true}]},
        ],
        "args": [{"name": "amount_in", "type": "u8"}],
    }]});
    // The program's own id stands for an account only where that is not optional.
    let accounts = json!({"the_user": key(1), "pool_side.vault_a": key(6), "pool_side.fee_box": null});
    let expected = ("swap_a_to_b".into(), json!({"accounts": accounts, "args": {"amount_in": 5}}));
    for idl in [legacy, current] {
        let decoded = decode(&load(&idl), &[key(1), key(6), key(6)], &hashed("global:swap_a_to_b", &[5]));
        assert_eq!(only_event(decoded), expected);
    }
}

#[test]
fn a_legacy_name_with_digits_matches_either_spelling_in_the_program() {
    let decoder = load(&json!({"name": "demo", "instructions": [{"name": "mintToken2022"}]}));
    for preimage in ["global:mint_token2022", "global:mint_token_2022"] {
        assert_eq!(only_event(decode(&decoder, &[], &hashed(preimage, &[]))).0, "mint_token2022");
    }
    assert_eq!(decode(&decoder, &[], &hashed("global:mintToken2022", &[])), Decoded::Unknown);
}

#[test]
fn the_longest_discriminator_wins_and_the_shortest_is_the_width() {
    let instructions =
        json!([{"name": "short", "discriminator": [1, 2]}, {"name": "long", "discriminator": [1, 2, 3]}]);
    let decoder = load(&json!({"instructions": instructions}));
    assert_eq!(only_event(decode(&decoder, &[], &[1, 2, 3])).0, "long");
    assert_eq!(only_event(decode(&decoder, &[], &[1, 2, 4])).0, "short");
    assert_eq!(decode(&decoder, &[], &[1]), Decoded::Unknown);
    assert_eq!(decoder.discriminator_width(), 2);
}

#[test]
fn what_a_program_has_gained_since_its_idl_is_kept() {
    let idl = current(json!([{"name": "user"}]), json!([{"name": "n", "type": "u8"}]), json!([]));
    let (_, payload) = only_event(decode(&load(&idl), &[key(1), key(2)], &[9, 5, 1, 2, 3]));
    let expected = json!({"accounts": {"user": key(1)}, "args": {"n": 5}, "extra_accounts": [key(2)], "trailing": "AQID"});
    assert_eq!(payload, expected);
}

#[test]
fn data_may_end_between_fields_but_not_inside_one() {
    let types = json!([
        record("Outer", &[("a", json!("u8")), ("inner", defined("Inner"))]),
        record("Inner", &[("b", json!("u8")), ("c", json!("u16"))])
    ]);
    let outer = |data: &[u8]| read(defined("Outer"), &types, data);
    let partial = |args| json!({"accounts": {}, "args": args, "partial": true});
    assert_eq!(only_event(outer(&[])).1, partial(json!({})));
    assert_eq!(only_event(outer(&[1])).1, partial(json!({"x": {"a": 1}})));
    assert_eq!(only_event(outer(&[1, 2])).1, partial(json!({"x": {"a": 1, "inner": {"b": 2}}})));
    assert_eq!(outer(&[1, 2, 3]), malformed("run.x.inner.c: the data ends too soon"));

    let list = read(json!({"vec": defined("Inner")}), &types, &[1, 0, 0, 0, 2]);
    assert_eq!(list, malformed("run.x.0.c: the data ends too soon"));
}

#[test]
fn missing_accounts_make_it_partial_unless_they_are_optional() {
    let decoder =
        load(&current(json!([{"name": "user"}, {"name": "host", "optional": true}]), json!([]), json!([])));
    assert_eq!(
        only_event(decode(&decoder, &[], &[9])).1,
        json!({"accounts": {}, "args": {}, "partial": true})
    );
    assert_eq!(
        only_event(decode(&decoder, &[key(1)], &[9])).1,
        json!({"accounts": {"user": key(1)}, "args": {}})
    );
}

#[test]
fn a_repeated_name_hides_no_value() {
    let twice = json!([{"name": "pad", "type": "u8"}, {"name": "pad", "type": "u8"}]);
    let decoder = load(&current(twice.clone(), twice, json!([])));
    let (_, payload) = only_event(decode(&decoder, &[key(1), key(2)], &[9, 3, 4]));
    assert_eq!(
        payload,
        json!({"accounts": {"pad": key(1), "pad_1": key(2)}, "args": {"pad": 3, "pad_1": 4}})
    );
}
