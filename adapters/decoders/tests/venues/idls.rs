//! The declarations against the programs' published IDLs.

use kb_sol_decoders::IdlDecoder;
use kb_sol_engine::Decoded;
use kb_sol_testkit::corpus;
use kb_sol_testkit::swaps::{JUPITER, RAYDIUM_CPMM};
use serde_json::Value;

use crate::decoding::events;
use crate::*;

pub(crate) const IDLS: [(&str, &str); 11] = [
    ("jupiter_v6", JUPITER),
    ("meteora_damm_v1", DAMM_V1),
    ("meteora_damm_v2", DAMM_V2),
    ("meteora_dlmm", DLMM),
    ("orca_whirlpool", WHIRLPOOL),
    ("pump", PUMP_FUN),
    ("pump_amm", PUMP_SWAP),
    ("raydium_amm_v4", AMM_V4),
    ("raydium_clmm", CLMM),
    ("raydium_cpmm", RAYDIUM_CPMM),
    ("raydium_launchlab", LAUNCHLAB),
];

pub(crate) fn snake_case(item: &Value) -> String {
    let spell = |letter: char| {
        if letter.is_uppercase() { format!("_{}", letter.to_lowercase()) } else { letter.into() }
    };
    item["name"].as_str().unwrap().chars().map(spell).collect()
}

/// Legacy IDLs do not say where a digit is set apart, and AMM v4's misspells `user`.
fn loosely(name: &str) -> String {
    name.replace('_', "").replace("uer", "user")
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn every_instruction_of_the_idls_is_named_and_every_swap_has_their_accounts() {
    let (mut named, mut swaps) = (0, 0);
    for (file, program) in IDLS {
        let idl: Value =
            serde_json::from_slice(&std::fs::read(corpus(&format!("idl/{file}.json"))).unwrap()).unwrap();
        for (position, declared) in idl["instructions"].as_array().unwrap().iter().enumerate() {
            let name = snake_case(declared);
            let data = match serde_json::from_value::<Vec<u8>>(declared["discriminator"].clone()) {
                Ok(tag) => [tag, vec![0; 64]].concat(),
                Err(_) if program == AMM_V4 => vec![position as u8; 17],
                Err(_) => instruction(&name),
            };
            let accounts: Vec<_> = declared["accounts"]
                .as_array()
                .unwrap()
                .iter()
                .map(|each| loosely(&snake_case(each)))
                .collect();
            let event = events(Script::new("user").call(program, &accounts.join(" "), &data)).remove(0);
            assert_eq!(event.name, name, "{file}");
            named += 1;

            let found = event.payload["accounts"].as_object().unwrap();
            let is_swap = ["swap", "two_hop", "buy", "sell"].iter().any(|start| name.starts_with(start))
                || name.contains("route");
            assert_eq!(found.len(), if is_swap { accounts.len() } else { 0 }, "{file} {name}");
            for (account, address) in found {
                assert_eq!(address, key(&loosely(account)).as_str(), "{file} {name} {account}");
            }
            swaps += usize::from(is_swap);
        }
    }
    assert_eq!((named, swaps), (348, 39));
}

/// An IDL's event takes the place of a venue's only if they have one name.
#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn a_venue_names_instructions_and_events_as_the_decoder_of_its_idl_does() {
    let mut events_in_common = 0;
    for (file, program) in IDLS.into_iter().filter(|(_, program)| *program != AMM_V4) {
        let json = std::fs::read_to_string(corpus(&format!("idl/{file}.json"))).unwrap();
        let decoder = IdlDecoder::from_json(&json, Some(key(program))).unwrap();
        let idl: Value = serde_json::from_str(&json).unwrap();
        let data = |declared: &Value, derived: String| {
            let listed = serde_json::from_value::<Vec<u8>>(declared["discriminator"].clone());
            [listed.unwrap_or_else(|_| anchor(&derived, &[])), vec![0; 1000]].concat()
        };
        for declared in idl["instructions"].as_array().unwrap() {
            let call = Script::new("user").call(
                program,
                "",
                &data(declared, format!("global:{}", snake_case(declared))),
            );
            let (bundle, _) = rows(&call.clone().finish(1));
            let Decoded::Events(theirs) = decoder.decode(bundle.calls().next().unwrap()) else {
                panic!("{declared}")
            };
            assert_eq!(events(call)[0].name, theirs[0].name, "{file}");
        }
        let swaps = ["swap", "buy", "swap_base_input", "buy_exact_in", "route"]
            .map(|name| calling(program, name, ""));
        let swap = swaps
            .into_iter()
            .find(|swap| crate::decoding::decoded(&swap.clone().finish(1))[0] != Decoded::Unknown);
        for declared in idl["events"].as_array().unwrap() {
            let name = declared["name"].as_str().unwrap();
            if let [_, event] =
                &events(swap.clone().unwrap().emit(&data(declared, format!("event:{name}"))))[..]
            {
                assert_eq!(event.name, name, "{file}");
                events_in_common += 1;
            }
        }
    }
    assert_eq!(events_in_common, 12);
}
