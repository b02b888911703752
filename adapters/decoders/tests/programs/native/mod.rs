//! Instructions are built by the programs' own interface crates, with each account's key made from its name.

/// Checks an official instruction: its name, its arguments, and optionally its extra accounts.
macro_rules! case {
    ($built:expr, $name:literal, $args:tt $(, [$($extra:literal),*])?) => {
        let (name, payload) = decode_built!($built);
        assert_eq!((name.as_str(), &payload["args"]), ($name, &serde_json::json!($args)));
        let expected = serde_json::json!([$($(crate::native::text($extra)),*)?]);
        assert_eq!(
            payload.get("extra_accounts").cloned().unwrap_or(serde_json::json!([])),
            expected,
            $name
        );
        assert_eq!(payload.get("trailing"), None, $name);
    };
}

/// The interface crates differ in their version of `Instruction`.
macro_rules! decode_built {
    ($built:expr) => {{
        let built = $built;
        let keys: Vec<_> = built.accounts.iter().map(|meta| meta.pubkey.to_bytes().into()).collect();
        crate::native::decode_named(built.program_id.to_bytes().into(), &keys, &built.data)
    }};
}

mod confidential;
mod extensions;
mod others;
mod rules;
mod system;
mod token;

use kb_sol_decoders::built_in;
use kb_sol_engine::{Decoded, Decoder, Digest, Pubkey};
use serde_json::Value;
use solana_address::Address;

use crate::{decode, only_event};

pub(crate) const NAMES: [&str; 7] = [
    "system",
    "spl_token",
    "token_2022",
    "associated_token_account",
    "compute_budget",
    "memo",
    "address_lookup_table",
];

type Built = Result<(), Box<dyn std::error::Error>>;

fn decoder(name: &str) -> Box<dyn Decoder> {
    built_in().into_iter().find(|decoder| decoder.name() == name).unwrap()
}

/// The key of the account that should be called `name`.
fn k(name: &str) -> &'static Address {
    let fixed = match name {
        "system_program" => Some("11111111111111111111111111111111"),
        "rent_sysvar" => Some("SysvarRent111111111111111111111111111111111"),
        "recent_blockhashes_sysvar" => Some("SysvarRecentB1ockHashes11111111111111111111"),
        _ => None,
    };
    let bytes = fixed.map_or(*Digest::of(name).as_bytes(), |text| Pubkey::constant(text).into());
    Box::leak(Box::new(bytes.into()))
}

fn text(name: &str) -> String {
    Pubkey::from(k(name).to_bytes()).to_string()
}

fn decode_for(program: Pubkey, keys: &[Pubkey], data: &[u8]) -> Decoded {
    let decoder = built_in().into_iter().find(|decoder| decoder.programs().contains(&program)).unwrap();
    decode(decoder.as_ref(), keys, data)
}

/// Decodes, and checks that no account is missing and each is under its own name.
#[track_caller]
fn decode_named(program: Pubkey, keys: &[Pubkey], data: &[u8]) -> (String, Value) {
    let (name, payload) = only_event(decode_for(program, keys, data));
    for (account, address) in payload["accounts"].as_object().unwrap() {
        assert_eq!(*address, text(account), "{account} of {name}");
    }
    assert_eq!(payload.get("partial"), None, "{name}");
    (name, payload)
}

/// Each byte after `prefix` starts an instruction for the decoder exactly if it does for the interface crate.
#[track_caller]
fn assert_same_tags(name: &str, prefix: &[u8], is_official: impl Fn(&[u8]) -> bool) {
    let decoder = decoder(name);
    for tag in 0..=u8::MAX {
        let data = [prefix, &[tag], &[0; 128]].concat();
        let is_known = decode(decoder.as_ref(), &[], &data) != Decoded::Unknown;
        let is_listed = (prefix.len() + 1..=data.len()).any(|len| is_official(&data[..len]));
        assert_eq!(is_known, is_listed, "{name}: {prefix:?} then {tag}");
    }
}
