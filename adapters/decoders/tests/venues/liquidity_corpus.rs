//! Launches, graduations and liquidity events against real transactions and the programs' published IDLs.

use std::collections::BTreeMap;

use kb_sol_engine::materialize::{Graduation, Launch, LiquidityEvent, MetadataEvent};
use kb_sol_engine::programs::metadata_account;
use kb_sol_engine::token::{is_under, movements, net_flow};
use kb_sol_rpc::Reader;
use kb_sol_testkit::{corpus, files_under};
use serde_json::Value;

use crate::idls::{IDLS, snake_case};
use crate::*;

/// The names of the fields that an account of an IDL may stand in.
const ROLES: [(&str, &str); 6] = [
    ("pool", "pool pool_state amm whirlpool lb_pair"),
    ("new pool", "pool amm_pool cpswap_pool"),
    ("curve", "bonding_curve pool_state"),
    ("coin", "mint base_mint"),
    ("position", "position personal_position"),
    (
        "provider",
        "user creator owner payer admin funder sender nft_owner position_nft_owner pool_creator position_authority
        user_wallet user_owner",
    ),
];

fn plays(role: &str, account: Pubkey) -> bool {
    let (_, names) = ROLES.iter().find(|known| known.0 == role).unwrap();
    names.split_whitespace().any(|name| key(name) == account)
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn the_accounts_are_those_of_the_idls() {
    let mut counts = [0; 3];
    for (file, program) in IDLS.into_iter().filter(|idl| idl.0 != "jupiter_v6") {
        let idl: Value =
            serde_json::from_slice(&std::fs::read(corpus(&format!("idl/{file}.json"))).unwrap()).unwrap();
        for (position, instruction) in idl["instructions"].as_array().unwrap().iter().enumerate() {
            let (name, accounts) = (snake_case(instruction), instruction["accounts"].as_array().unwrap());
            let accounts = Vec::from_iter(accounts.iter().map(snake_case));
            let tag =
                if program == AMM_V4 { vec![position as u8] } else { anchor(&format!("global:{name}"), &[]) };
            // Its texts are empty and its liquidity is not 0. Each vault gets an amount of its own, and loses another.
            let data = [&tag[..], &[0; 13], &[1; 64]].concat();
            let mut script = Script::new("signer").call(program, &accounts.join(" "), &data);
            script = script.call("other", &accounts.join(" "), &[]).end();
            let vaults = Vec::from_iter(accounts.iter().filter(|account| is_vault(account)));
            for vault in &vaults {
                script = script.transfer(["source", vault, "signer"], COIN, 5).transfer(
                    [vault, "sink", "signer"],
                    COIN,
                    2,
                );
            }
            let derived = derived(&script.finish(1));

            let moves_liquidity =
                ["liquidity", "open_position", "deposit", "withdraw"].iter().any(|word| name.contains(word))
                    && vaults.len() + usize::from(name.contains("one_side")) == 2
                    && !["withdraw_pnl", "withdraw_protocol_fee"].contains(&&*name);
            assert!(!moves_liquidity || !derived.rows::<LiquidityEvent>().is_empty(), "{file} {name}");
            for event in derived.rows::<LiquidityEvent>() {
                assert!(plays("pool", event.pool) && plays("provider", event.provider), "{file} {name}");
                assert!(event.position.is_none_or(|position| plays("position", position)), "{file} {name}");
                let is_mint = |mint: Pubkey| {
                    let mut named = accounts.iter().filter(|account| account.contains("mint"));
                    mint == key("coin")
                        || named.any(|account| {
                            key(account) == mint && !account.contains("lp") && !account.contains("nft")
                        })
                };
                assert!(event.base_mint.into_iter().chain(event.quote_mint).all(is_mint), "{file} {name}");
                let moved = [event.base_amount, event.quote_amount]
                    .into_iter()
                    .filter(|amount| amount.is_none_or(|amount| amount > 0));
                assert_eq!(moved.count(), vaults.len(), "{file} {name}");
                counts[0] += 1;
            }
            for launch in derived.rows::<Launch>() {
                assert!(
                    plays("coin", launch.mint)
                        && plays("curve", launch.pool)
                        && plays("provider", launch.payer),
                    "{name}"
                );
                counts[1] += 1;
            }
            for row in derived.rows::<Graduation>() {
                assert!(
                    plays("coin", row.mint) && plays("curve", row.curve) && plays("new pool", row.pool),
                    "{name}"
                );
                assert!([key("quote_mint"), key("wsol_mint")].contains(&row.quote_mint), "{name}");
                counts[2] += 1;
            }
        }
    }
    assert_eq!(counts, [63, 5, 4]);
}

fn is_vault(account: &str) -> bool {
    let names = "pool_base_token_account pool_quote_token_account pool_coin_token_account pool_pc_token_account
        token_0_vault token_1_vault token_vault_0 token_vault_1 token_vault_a token_vault_b reserve reserve_x reserve_y
        a_token_vault b_token_vault token_a_vault token_b_vault";
    names.split_whitespace().any(|name| name == account)
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn amounts_agree_with_the_vaults_balances_and_metadata_accounts_follow_from_mints() {
    let files = [files_under(&corpus("rpc")), files_under(&corpus("markets"))].concat();
    let sightings =
        files.iter().flat_map(|path| Reader::open(path, ReadOptions::default()).unwrap()).map(Result::unwrap);
    let distinct: BTreeMap<_, _> = sightings.map(|seen| (*seen.transaction.signature(), seen)).collect();
    let (pipeline, mut events, mut accounts) =
        (kb_sol_decoders::with_datasets(kb_sol_engine::Pipeline::new()), 0, 0);
    for (signature, seen) in distinct {
        assert_eq!(seen.multipliers, [], "{signature}");
        let Ok(derived) = pipeline.derive(seen.transaction, seen.context) else { continue };
        assert_eq!(derived.failures, [], "{signature}");
        for event in derived.rows::<LiquidityEvent>() {
            // The vaults of these pools belong to the pool, or to CPMM's one authority.
            let owners = [event.pool, key("GpMZbSM2GgvTKHJirzeGfMFoaZ8UR2X7F4v8vHTvxFbL")].map(Some);
            let call = derived.bundle.call(event.execution_index).unwrap();
            for (mint, amount) in
                [(event.base_mint, event.base_amount), (event.quote_mint, event.quote_amount)]
            {
                let vault = derived.bundle.balance_changes.iter().find(|change| {
                    change.mint == mint
                        && owners.contains(&change.post_owner)
                        && call.accounts().any(|key| key.pubkey == change.account)
                });
                let sign = if event.kind.as_str() == "remove" { -1 } else { 1 };
                // One transaction also claims its position's fees from the vaults.
                let mut elsewhere = movements(&derived.bundle.instructions);
                elsewhere.retain(|movement| !is_under(movement.call, call.instruction()));
                let change = vault.map_or(0, |vault| vault.delta - net_flow(&elsewhere, vault.account_index));
                assert_eq!(amount.map(|amount| sign * i128::from(amount)), Some(change), "{signature}");
            }
            events += 1;
        }
        for event in derived.rows::<MetadataEvent>().iter().filter(|event| event.metadata_account.is_some()) {
            assert_eq!(metadata_account(&event.mint.unwrap()), event.metadata_account);
            accounts += 1;
        }
    }
    assert_eq!((events, accounts), (6, 3));
}
