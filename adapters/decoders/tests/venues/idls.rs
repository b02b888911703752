//! The declarations against the programs' published IDLs.

use kb_sol_testkit::corpus;
use kb_sol_testkit::swaps::{JUPITER, RAYDIUM_CPMM};
use serde_json::Value;

use crate::decoding::events;
use crate::*;

const IDLS: [(&str, &str); 11] = [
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

fn snake_case(item: &Value) -> String {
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
