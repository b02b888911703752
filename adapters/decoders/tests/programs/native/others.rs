use kb_sol_engine::Pubkey;
use serde_json::json;
use solana_address::Address;

use super::{assert_same_tags, decoder, k, text};
use crate::{decode, only_event};

/// Gives a derived address the key of its name.
macro_rules! renamed {
    ($built:expr, $($derived:expr => $name:literal),*) => {{
        let mut built = $built;
        $(built.accounts.iter_mut().find(|meta| meta.pubkey == $derived).unwrap().pubkey = *k($name);)*
        built
    }};
}

#[test]
fn every_associated_token_account_instruction_decodes() {
    use spl_associated_token_account_interface::address::get_associated_token_address_with_program_id;
    use spl_associated_token_account_interface::instruction::*;
    let (payer, owner, mint, token) = (k("payer"), k("owner"), k("mint"), k("token_program"));
    let of = |owner: &Address, mint| get_associated_token_address_with_program_id(owner, k(mint), token);

    let mut create =
        renamed!(create_associated_token_account(payer, owner, mint, token), of(owner, "mint") => "account");
    case!(&create, "create", {});
    create.data.clear();
    case!(create, "create", {});
    let idempotent = create_associated_token_account_idempotent(payer, owner, mint, token);
    case!(renamed!(idempotent, of(owner, "mint") => "account"), "create_idempotent", {});

    let outer = of(owner, "owner_mint");
    let recover = recover_nested(owner, k("owner_mint"), k("nested_mint"), token);
    case!(
        renamed!(recover, outer => "owner_account", of(&outer, "nested_mint") => "nested_account", of(owner, "nested_mint") => "destination"),
        "recover_nested",
        {}
    );

    assert_same_tags("associated_token_account", &[], |data| {
        borsh::from_slice::<AssociatedTokenAccountInstruction>(data).is_ok()
    });
}

#[test]
fn every_compute_budget_instruction_decodes() {
    use solana_compute_budget_interface::ComputeBudgetInstruction as Budget;
    case!(Budget::request_heap_frame(1 << 18), "request_heap_frame", {"bytes": 262_144});
    case!(Budget::set_compute_unit_limit(u32::MAX), "set_compute_unit_limit", {"units": u32::MAX});
    case!(Budget::set_compute_unit_price(7), "set_compute_unit_price", {"micro_lamports": "7"});
    case!(
        Budget::set_loaded_accounts_data_size_limit(7),
        "set_loaded_accounts_data_size_limit",
        {"bytes": 7}
    );
    assert_same_tags("compute_budget", &[], |data| borsh::from_slice::<Budget>(data).is_ok());

    // The crate keeps only the place of the retired instruction.
    let (name, payload) =
        only_event(decode(decoder("compute_budget").as_ref(), &[], &[0, 1, 0, 0, 0, 2, 0, 0, 0]));
    assert_eq!(
        (name.as_str(), &payload["args"]),
        ("request_units", &json!({"units": 1, "additional_fee": 2}))
    );
}

#[test]
fn a_memo_is_its_text_in_every_deployment() {
    use spl_memo_interface::{instruction::build_memo, v1, v3, v4};
    for id in [v1::ID, v3::ID, v4::ID] {
        case!(build_memo(&id, "é\0!".as_bytes(), &[k("signer")]), "memo", {"text": "é\u{fffd}!"}, ["signer"]);
        case!(build_memo(&id, b"", &[]), "memo", {"text": ""});
    }
}

#[test]
fn every_lookup_table_instruction_decodes() {
    use solana_address_lookup_table_interface::instruction::*;
    let (table, authority, payer) = (*k("table"), *k("authority"), *k("payer"));
    let (derived, bump) = derive_lookup_table_address(&authority, 7);
    case!(
        renamed!(create_lookup_table(authority, payer, 7).0, derived => "table"),
        "create_lookup_table",
        {"recent_slot": "7", "bump_seed": bump}
    );
    case!(freeze_lookup_table(table, authority), "freeze_lookup_table", {});
    for payer in [Some(payer), None] {
        case!(
            extend_lookup_table(table, authority, payer, vec![*k("a"), Address::default()]),
            "extend_lookup_table",
            {"new_addresses": [text("a"), Pubkey::from([0; 32])]}
        );
    }
    case!(deactivate_lookup_table(table, authority), "deactivate_lookup_table", {});
    case!(close_lookup_table(table, authority, *k("recipient")), "close_lookup_table", {});
    assert_same_tags("address_lookup_table", &[], |data| {
        wincode::deserialize::<ProgramInstruction>(data).is_ok()
    });
}
