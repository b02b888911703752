use heck::ToSnakeCase;
use serde_json::json;
use spl_token_2022_interface::ID;
use spl_token_2022_interface::extension::*;
use spl_token_2022_interface::instruction::{self as base, TokenInstruction, decode_instruction_type};
use spl_token_2022_interface::state::AccountState;

use super::{Built, assert_same_tags, decode_for, decoder, k, text};
use crate::{decode, only_event};

#[test]
fn transfer_fee_instructions_decode_in_full() -> Built {
    use transfer_fee::instruction::*;
    let (mint, destination, authority) = (k("mint"), k("destination"), k("authority"));
    case!(
        initialize_transfer_fee_config(&ID, mint, None, Some(authority), 300, 9)?,
        "initialize_transfer_fee_config",
        {
            "transfer_fee_config_authority": null,
            "withdraw_withheld_authority": text("authority"),
            "transfer_fee_basis_points": 300,
            "maximum_fee": "9",
        }
    );
    case!(
        transfer_checked_with_fee(&ID, k("source"), mint, destination, authority, &[], 7, 2, 1)?,
        "transfer_checked_with_fee",
        {"amount": "7", "decimals": 2, "fee": "1"}
    );
    case!(
        withdraw_withheld_tokens_from_mint(&ID, mint, destination, authority, &[])?,
        "withdraw_withheld_tokens_from_mint",
        {}
    );
    case!(
        withdraw_withheld_tokens_from_accounts(&ID, mint, destination, authority, &[k("signer")], &[k("a"), k("b")])?,
        "withdraw_withheld_tokens_from_accounts",
        {"num_token_accounts": 2},
        ["signer", "a", "b"]
    );
    case!(
        harvest_withheld_tokens_to_mint(&ID, mint, &[k("a")])?,
        "harvest_withheld_tokens_to_mint",
        {},
        ["a"]
    );
    case!(
        set_transfer_fee(&ID, mint, authority, &[], 300, 9)?,
        "set_transfer_fee",
        {"transfer_fee_basis_points": 300, "maximum_fee": "9"}
    );
    Ok(())
}

#[test]
fn extensions_of_mints_decode() -> Built {
    use {default_account_state::instruction as state, interest_bearing_mint::instruction as interest};
    use {permissioned_burn::instruction as burn, scaled_ui_amount::instruction as scale};
    let (mint, authority, address) = (k("mint"), k("authority"), text("authority"));
    case!(
        base::initialize_mint_close_authority(&ID, mint, Some(authority))?,
        "initialize_mint_close_authority",
        {"close_authority": address}
    );
    case!(base::initialize_non_transferable_mint(&ID, mint)?, "initialize_non_transferable_mint", {});
    case!(
        base::initialize_permanent_delegate(&ID, mint, authority)?,
        "initialize_permanent_delegate",
        {"delegate": address}
    );
    case!(
        state::initialize_default_account_state(&ID, mint, &AccountState::Frozen)?,
        "initialize_default_account_state",
        {"state": "frozen"}
    );
    case!(
        state::update_default_account_state(&ID, mint, authority, &[], &AccountState::Initialized)?,
        "update_default_account_state",
        {"state": "initialized"}
    );
    case!(
        interest::initialize(&ID, mint, None, -5)?,
        "initialize_interest_bearing_mint",
        {"rate_authority": null, "rate": -5}
    );
    case!(interest::update_rate(&ID, mint, authority, &[], 300)?, "update_interest_rate", {"rate": 300});
    case!(
        scale::initialize(&ID, mint, Some(*authority), 1.5)?,
        "initialize_scaled_ui_amount",
        {"authority": address, "multiplier": "1.5"}
    );
    case!(
        scale::update_multiplier(&ID, mint, authority, &[], f64::NAN, -1)?,
        "update_multiplier",
        {"multiplier": "NaN", "effective_timestamp": "-1"}
    );
    case!(
        pausable::instruction::initialize(&ID, mint, authority)?,
        "initialize_pausable",
        {"authority": address}
    );
    case!(pausable::instruction::pause(&ID, mint, authority, &[])?, "pause", {});
    case!(pausable::instruction::resume(&ID, mint, authority, &[])?, "resume", {});
    case!(burn::initialize(&ID, mint, authority)?, "initialize_permissioned_burn", {"authority": address});
    case!(
        burn::burn(&ID, k("account"), mint, k("burn_authority"), authority, &[], 7)?,
        "permissioned_burn",
        {"amount": "7"}
    );
    case!(
        burn::burn_checked(&ID, k("account"), mint, k("burn_authority"), authority, &[], 7, 2)?,
        "permissioned_burn_checked",
        {"amount": "7", "decimals": 2}
    );

    let native = base::create_native_mint(&ID, k("payer"))?;
    let keys: Vec<_> = native.accounts.iter().map(|meta| meta.pubkey.to_bytes().into()).collect();
    let (name, payload) = only_event(decode_for(ID.to_bytes().into(), &keys, &native.data));
    let accounts = json!({"payer": text("payer"), "mint": keys[1], "system_program": text("system_program")});
    assert_eq!((name.as_str(), &payload["accounts"]), ("create_native_mint", &accounts));
    Ok(())
}

#[test]
fn extensions_that_point_elsewhere_decode() -> Built {
    let (mint, authority, target, address) = (k("mint"), k("authority"), Some(*k("target")), text("target"));
    macro_rules! pointer {
        ($module:ident, $initialize:literal, $update:literal, $field:literal) => {
            case!(
                $module::instruction::initialize(&ID, mint, None, target)?,
                $initialize,
                {"authority": null, $field: address}
            );
            case!(
                $module::instruction::update(&ID, mint, authority, &[], target)?,
                $update,
                {$field: address}
            );
        };
    }
    pointer!(transfer_hook, "initialize_transfer_hook", "update_transfer_hook", "program_id");
    pointer!(metadata_pointer, "initialize_metadata_pointer", "update_metadata_pointer", "metadata_address");
    pointer!(group_pointer, "initialize_group_pointer", "update_group_pointer", "group_address");
    pointer!(
        group_member_pointer,
        "initialize_group_member_pointer",
        "update_group_member_pointer",
        "member_address"
    );
    Ok(())
}

#[test]
fn extensions_of_accounts_decode() -> Built {
    use {cpi_guard::instruction::*, memo_transfer::instruction::*};
    let (account, authority, types) =
        (k("account"), k("authority"), [ExtensionType::ImmutableOwner, ExtensionType::CpiGuard]);
    let names = json!({"extension_types": ["immutable_owner", "cpi_guard"]});
    case!(base::get_account_data_size(&ID, k("mint"), &types)?, "get_account_data_size", names);
    case!(base::reallocate(&ID, account, k("payer"), authority, &[], &types)?, "reallocate", names);
    case!(enable_required_transfer_memos(&ID, account, authority, &[])?, "enable_required_transfer_memos", {
    });
    case!(
        disable_required_transfer_memos(&ID, account, authority, &[])?,
        "disable_required_transfer_memos",
        {}
    );
    case!(enable_cpi_guard(&ID, account, authority, &[])?, "enable_cpi_guard", {});
    case!(disable_cpi_guard(&ID, account, authority, &[])?, "disable_cpi_guard", {});
    Ok(())
}

#[test]
fn metadata_and_group_instructions_decode() {
    use spl_token_group_interface::instruction as groups;
    use spl_token_metadata_interface::{instruction::*, state::Field};
    let (metadata, group, authority) = (k("metadata"), k("group"), k("update_authority"));
    let (mint, minter, address) = (k("mint"), k("mint_authority"), text("mint"));
    case!(
        initialize(&ID, metadata, authority, mint, minter, "n".into(), "s".into(), "u".into()),
        "initialize_token_metadata",
        {"name": "n", "symbol": "s", "uri": "u"}
    );
    for (field, spelled) in [
        (Field::Name, json!("name")),
        (Field::Symbol, json!("symbol")),
        (Field::Uri, json!("uri")),
        (Field::Key("name".into()), json!({"key": "name"})),
    ] {
        case!(
            update_field(&ID, metadata, authority, field, "v".into()),
            "update_token_metadata_field",
            {"field": spelled, "value": "v"}
        );
    }
    case!(
        remove_key(&ID, metadata, authority, "a".into(), true),
        "remove_token_metadata_key",
        {"idempotent": true, "key": "a"}
    );
    case!(
        update_authority(&ID, metadata, authority, Default::default()),
        "update_token_metadata_authority",
        {"new_authority": null}
    );
    case!(emit(&ID, metadata, None, Some(3)), "emit_token_metadata", {"start": null, "end": "3"});
    case!(
        groups::initialize_group(&ID, group, mint, minter, Some(*mint), 3),
        "initialize_token_group",
        {"update_authority": address, "max_size": "3"}
    );
    case!(
        groups::update_group_max_size(&ID, group, authority, 3),
        "update_token_group_max_size",
        {"max_size": "3"}
    );
    case!(
        groups::update_group_authority(&ID, group, authority, Some(*mint)),
        "update_token_group_authority",
        {"new_authority": address}
    );
    case!(
        groups::initialize_member(
            &ID,
            k("member"),
            k("member_mint"),
            k("member_mint_authority"),
            group,
            k("group_update_authority")
        ),
        "initialize_token_group_member",
        {}
    );
}

#[test]
fn no_variant_is_left_out() {
    assert_same_tags("token_2022", &[], |data| TokenInstruction::unpack(data).is_ok());
    assert_same_tags("token_2022", &[26], |data| {
        transfer_fee::instruction::TransferFeeInstruction::unpack(&data[1..]).is_ok()
    });
    macro_rules! extensions {
        ($($prefix:ident: $module:ident::$kind:ident,)*) => {$(
            let is_official = |data: &[u8]| decode_instruction_type::<$module::instruction::$kind>(&data[1..]).is_ok();
            assert_same_tags("token_2022", &TokenInstruction::$prefix.pack(), is_official);
        )*};
    }
    extensions! {
        ConfidentialTransferExtension: confidential_transfer::ConfidentialTransferInstruction,
        DefaultAccountStateExtension: default_account_state::DefaultAccountStateInstruction,
        MemoTransferExtension: memo_transfer::RequiredMemoTransfersInstruction,
        InterestBearingMintExtension: interest_bearing_mint::InterestBearingMintInstruction,
        CpiGuardExtension: cpi_guard::CpiGuardInstruction,
        TransferHookExtension: transfer_hook::TransferHookInstruction,
        ConfidentialTransferFeeExtension: confidential_transfer_fee::ConfidentialTransferFeeInstruction,
        MetadataPointerExtension: metadata_pointer::MetadataPointerInstruction,
        GroupPointerExtension: group_pointer::GroupPointerInstruction,
        GroupMemberPointerExtension: group_member_pointer::GroupMemberPointerInstruction,
        ConfidentialMintBurnExtension: confidential_mint_burn::ConfidentialMintBurnInstruction,
        ScaledUiAmountExtension: scaled_ui_amount::ScaledUiAmountMintInstruction,
        PausableExtension: pausable::PausableInstruction,
        PermissionedBurnExtension: permissioned_burn::PermissionedBurnInstruction,
    }
}

#[test]
fn enums_have_their_official_names_and_later_values_stay_numbers() {
    let decoder = decoder("token_2022");
    let args = |data: &[u8]| only_event(decode(decoder.as_ref(), &[], data)).1["args"].take();
    let name = |variant: &dyn std::fmt::Debug| json!(format!("{variant:?}").to_snake_case());
    for n in 0..=u8::MAX {
        let expected = match TokenInstruction::unpack(&[6, n, 0]) {
            Ok(TokenInstruction::SetAuthority { authority_type, .. }) => name(&authority_type),
            _ => json!(n),
        };
        assert_eq!(args(&[6, n, 0])["authority_type"], expected);
        let expected = ExtensionType::try_from(u16::from(n)).map_or(json!(n), |kind| name(&kind));
        assert_eq!(args(&[21, n, 0])["extension_types"][0], expected);
    }
}
