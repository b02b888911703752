use kb_sol_decoders::{IdlDecoder, IdlError};
use kb_sol_engine::{Decoder, Digest};
use serde_json::{Value, json};

use super::load;
use crate::key;

fn refusal(idl: Value) -> IdlError {
    IdlDecoder::from_json(&idl.to_string(), None).unwrap_err()
}

#[test]
fn the_program_is_the_one_given_or_else_the_one_named() {
    let current = json!({"address": key(2), "instructions": []});
    let legacy = json!({"name": "demo", "metadata": {"address": key(2)}, "instructions": []});
    for idl in [current, legacy] {
        let decoder = IdlDecoder::from_json(&idl.to_string(), None).unwrap();
        assert_eq!((decoder.name(), decoder.programs()), (&*format!("idl:{}", key(2)), &[key(2)][..]));
        assert_eq!(load(&idl).programs(), [key(6)]);
    }
    assert_eq!(refusal(json!({"address": "", "instructions": []})), IdlError::NeedsProgramId);
}

#[test]
fn the_version_follows_the_content_and_not_its_spelling() {
    let version = |json| IdlDecoder::from_json(json, Some(key(1))).unwrap().version().to_owned();
    let first = version(r#"{"name":"a","instructions":[{"name":"b","args":[]}]}"#);
    assert_eq!(
        first,
        version("\u{feff}{ \"instructions\": [{\"args\": [], \"name\": \"\\u0062\"}],\r\n\"name\": \"a\" }")
    );
    assert_ne!(first, version(r#"{"name":"a","instructions":[{"name":"c","args":[]}]}"#));
}

#[test]
fn the_version_survives_a_float_that_changes_when_it_is_read_again() {
    let json = r#"{"instructions": [], "note": 92222222222222222222222222}"#;
    let rewritten = load(&serde_json::from_str(json).unwrap());
    assert_eq!(IdlDecoder::from_json(json, Some(key(1))).unwrap().version(), rewritten.version());
}

#[test]
fn the_surface_is_the_name_made_to_fit() {
    let surface = |name: &str| load(&json!({"name": name, "instructions": []})).surface().to_owned();
    assert_eq!(surface("My café\0 v1.2"), "My_caf___v1.2");
    assert_eq!(surface(&"a".repeat(300)), "a".repeat(100));
    assert_eq!(surface(""), key(6).as_str());
}

#[test]
fn the_idl_of_another_framework_is_refused_before_a_program_id_is_asked_for() {
    for (idl, word) in [
        (json!({"name": "raydium_amm", "instructions": [{"name": "swapBaseIn"}]}), "Raydium AMM v4"),
        (
            json!({"name": "a", "instructions": [{"name": "b", "discriminant": {"type": "u8", "value": 0}}]}),
            "Shank",
        ),
        (json!({"kind": "rootNode", "program": {}}), "Codama"),
    ] {
        assert!(matches!(refusal(idl), IdlError::NotAnchor(reason) if reason.contains(word)), "{word}");
    }
    let with_discriminators =
        json!({"name": "raydium_amm", "instructions": [{"name": "a", "discriminator": [9]}]});
    assert_eq!(load(&with_discriminators).discriminator_width(), 1);
}

#[test]
fn an_invalid_idl_is_refused_with_the_place_of_the_fault() {
    let with = |instructions| json!({"instructions": instructions});
    for (idl, reason) in [
        (json!([1]), "it has no list of `instructions`"),
        (json!({"address": "x", "instructions": []}), "`address`: expected a base58 key of 32 bytes"),
        (with(json!([{}])), "an entry has no `name`"),
        (with(json!([{"name": "a", "args": 1}])), "a: `args` is not a list"),
        (
            with(json!([{"name": "a", "args": [{"name": "x"}]}])),
            "a: x: a type is neither a name nor an object with one key",
        ),
        (with(json!([{"name": "a", "discriminator": [256]}])), "a: `discriminator` is not a list of bytes"),
        (with(json!([{"name": "a", "discriminator": []}])), "a: a discriminator has 1 to 32 bytes"),
        (with(json!([{"name": "a"}, {"name": "a"}])), "a: an earlier entry has the same discriminator"),
        (json!({"instructions": [], "types": [{"name": "T"}]}), "T: it is not a struct, an enum or an alias"),
    ] {
        assert_eq!(refusal(idl), IdlError::Invalid(reason.into()));
    }
    for json in ["{", &"[".repeat(100_000)] {
        assert!(matches!(IdlDecoder::from_json(json, None), Err(IdlError::Invalid(_))));
    }
}

#[test]
fn a_name_that_cannot_be_stored_is_refused() {
    for name in ["", "a\0b", "$serde_json::private::RawValue", &"a".repeat(201)] {
        let message =
            refusal(json!({"instructions": [{"name": "a", "accounts": [{"name": name}]}]})).to_string();
        assert!(message.starts_with("invalid IDL: a: the name") && !message.contains('\0'), "{message}");
    }
}

#[test]
fn the_declared_program_is_the_idls_own_whichever_is_given() {
    let declared = |address: Value| load(&json!({"address": address, "instructions": []})).declared_program();
    assert_eq!(declared(json!(key(2))), Some(key(2)));
    assert_eq!([declared(Value::Null), declared(json!("")), declared(json!("to do"))], [None; 3]);
}

#[test]
fn the_version_is_not_the_one_under_which_text_lines_were_passed_over() {
    let idl = json!({"instructions": []});
    assert_ne!(load(&idl).version(), Digest::of(idl.to_string()).to_string());
}
