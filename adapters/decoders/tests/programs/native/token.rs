use kb_sol_engine::Pubkey;
use serde_json::json;

use super::{assert_same_tags, decoder, k, text};
use crate::{decode, events, key, malformed};

macro_rules! shared_instructions {
    ($interface:ident) => {{
        use $interface::instruction::*;
        let id = &$interface::ID;
        let (mint, account, owner, authority) = (k("mint"), k("account"), k("owner"), k("authority"));
        let (source, destination, delegate) = (k("source"), k("destination"), k("delegate"));
        let (amount, checked) = (json!({"amount": "7"}), json!({"amount": "7", "decimals": 2}));
        case!(
            initialize_mint(id, mint, owner, Some(delegate), 2)?,
            "initialize_mint",
            {"decimals": 2, "mint_authority": text("owner"), "freeze_authority": text("delegate")}
        );
        case!(
            initialize_mint2(id, mint, owner, None, 2)?,
            "initialize_mint2",
            {"decimals": 2, "mint_authority": text("owner"), "freeze_authority": null}
        );
        case!(initialize_account(id, account, mint, owner)?, "initialize_account", {});
        case!(
            initialize_account2(id, account, mint, owner)?,
            "initialize_account2",
            {"owner": text("owner")}
        );
        case!(
            initialize_account3(id, account, mint, owner)?,
            "initialize_account3",
            {"owner": text("owner")}
        );
        case!(
            initialize_multisig(id, k("multisig"), &[owner], 1)?,
            "initialize_multisig",
            {"m": 1},
            ["owner"]
        );
        case!(
            initialize_multisig2(id, k("multisig"), &[owner], 1)?,
            "initialize_multisig2",
            {"m": 1},
            ["owner"]
        );
        case!(
            transfer(id, source, destination, authority, &[k("a"), k("b")], 7)?,
            "transfer",
            amount,
            ["a", "b"]
        );
        case!(approve(id, source, delegate, authority, &[], 7)?, "approve", amount);
        case!(revoke(id, source, authority, &[])?, "revoke", {});
        case!(
            set_authority(id, account, Some(owner), AuthorityType::CloseAccount, authority, &[])?,
            "set_authority",
            {"authority_type": "close_account", "new_authority": text("owner")}
        );
        case!(mint_to(id, mint, account, authority, &[], 7)?, "mint_to", amount);
        case!(burn(id, account, mint, authority, &[], 7)?, "burn", amount);
        case!(close_account(id, account, destination, authority, &[])?, "close_account", {});
        case!(freeze_account(id, account, mint, authority, &[])?, "freeze_account", {});
        case!(thaw_account(id, account, mint, authority, &[])?, "thaw_account", {});
        case!(
            transfer_checked(id, source, mint, destination, authority, &[], 7, 2)?,
            "transfer_checked",
            checked
        );
        case!(approve_checked(id, source, mint, delegate, authority, &[], 7, 2)?, "approve_checked", checked);
        case!(mint_to_checked(id, mint, account, authority, &[], 7, 2)?, "mint_to_checked", checked);
        case!(burn_checked(id, account, mint, authority, &[], 7, 2)?, "burn_checked", checked);
        case!(sync_native(id, account)?, "sync_native", {});
        case!(sync_native_with_rent_sysvar(id, account)?, "sync_native", {});
        case!(initialize_immutable_owner(id, account)?, "initialize_immutable_owner", {});
        case!(amount_to_ui_amount(id, mint, 7)?, "amount_to_ui_amount", amount);
        case!(ui_amount_to_amount(id, mint, "0.5")?, "ui_amount_to_amount", {"ui_amount": "0.5"});
        case!(
            withdraw_excess_lamports(id, source, destination, authority, &[])?,
            "withdraw_excess_lamports",
            {}
        );
        case!(unwrap_lamports(id, source, destination, authority, &[], Some(7))?, "unwrap_lamports", amount);
        case!(
            unwrap_lamports(id, source, destination, authority, &[], None)?,
            "unwrap_lamports",
            {"amount": null}
        );
    }};
}

#[test]
fn every_spl_token_instruction_decodes() -> super::Built {
    use spl_token_interface::{ID, instruction};
    shared_instructions!(spl_token_interface);
    case!(instruction::get_account_data_size(&ID, k("mint"))?, "get_account_data_size", {});
    assert_same_tags("spl_token", &[], |data| instruction::TokenInstruction::unpack(data).is_ok());
    Ok(())
}

#[test]
#[allow(deprecated)]
fn token_2022_has_the_same_instructions() -> super::Built {
    shared_instructions!(spl_token_2022_interface);
    Ok(())
}

#[test]
fn a_batch_is_followed_by_the_instructions_in_it() -> super::Built {
    use spl_token_interface::{ID, instruction};
    let transfer = instruction::transfer(&ID, k("a"), k("b"), k("c"), &[k("d")], 7)?;
    let built = instruction::batch(&ID, &[transfer, instruction::sync_native(&ID, k("e"))?])?;
    let keys: Vec<Pubkey> = built.accounts.iter().map(|meta| meta.pubkey.to_bytes().into()).collect();
    let accounts = json!({"source": text("a"), "destination": text("b"), "authority": text("c")});
    let expected = json!([
        ["batch", {"accounts": {}, "args": {"count": 2}, "extra_accounts": [key(1)]}],
        ["transfer", {"accounts": accounts, "args": {"amount": "7"}, "extra_accounts": [text("d")]}],
        ["sync_native", {"accounts": {"account": text("e")}, "args": {}}],
    ]);
    for name in ["spl_token", "token_2022"] {
        let decoded = decode(decoder(name).as_ref(), &[&keys[..], &[key(1)]].concat(), &built.data);
        assert_eq!(json!(events(decoded)), expected);
    }
    Ok(())
}

#[test]
fn a_batch_that_is_empty_cut_off_or_nested_is_malformed() {
    let decode = |data: &[u8]| decode(decoder("spl_token").as_ref(), &[], data);
    assert_eq!(decode(&[255]), malformed("batch.0: the data ends too soon"));
    assert_eq!(
        decode(&[255, 0, 1, 17, 0, 2, 3, 1]),
        malformed("batch.1.transfer.amount: the data ends too soon")
    );
    assert_eq!(decode(&[255, 0, 4, 255, 0, 1, 17]), malformed("batch.0: the instruction is not known"));
}
