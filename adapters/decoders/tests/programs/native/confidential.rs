use serde_json::json;
use spl_token_2022_interface::ID;
use spl_token_2022_interface::extension::*;
use spl_token_confidential_transfer_proof_extraction::instruction::ProofLocation;

use super::{Built, k};

/// Checks the name and the named accounts.
macro_rules! named {
    ($built:expr, $name:literal) => {
        assert_eq!(decode_built!($built).0, $name)
    };
}

fn zero<T: Default>() -> &'static T {
    Box::leak(Box::default())
}

fn proof<T>() -> ProofLocation<'static, T> {
    ProofLocation::ContextStateAccount(k("proof"))
}

#[test]
fn confidential_transfers_decode_by_name() -> Built {
    use confidential_transfer::instruction::*;
    let (mint, account, authority, source, destination) =
        (k("mint"), k("account"), k("authority"), k("source"), k("destination"));
    named!(initialize_mint(&ID, mint, None, true, None)?, "initialize_confidential_transfer_mint");
    named!(update_mint(&ID, mint, authority, &[], true, None)?, "update_confidential_transfer_mint");
    named!(
        inner_configure_account(&ID, account, mint, zero(), 1, authority, &[], proof())?,
        "configure_confidential_account"
    );
    case!(approve_account(&ID, account, mint, authority, &[])?, "approve_confidential_account", {});
    named!(inner_empty_account(&ID, account, authority, &[], proof())?, "empty_confidential_account");
    case!(
        deposit(&ID, account, mint, 7, 2, authority, &[])?,
        "confidential_deposit",
        {"amount": "7", "decimals": 2}
    );
    named!(
        inner_transfer(
            &ID,
            source,
            mint,
            destination,
            zero(),
            zero(),
            zero(),
            authority,
            &[],
            proof(),
            proof(),
            proof()
        )?,
        "confidential_transfer"
    );
    named!(
        apply_pending_balance(&ID, account, 1, zero(), authority, &[])?,
        "apply_pending_confidential_balance"
    );
    case!(enable_confidential_credits(&ID, account, authority, &[])?, "enable_confidential_credits", {});
    case!(disable_confidential_credits(&ID, account, authority, &[])?, "disable_confidential_credits", {});
    case!(
        enable_non_confidential_credits(&ID, account, authority, &[])?,
        "enable_non_confidential_credits",
        {}
    );
    case!(
        disable_non_confidential_credits(&ID, account, authority, &[])?,
        "disable_non_confidential_credits",
        {}
    );
    named!(
        inner_transfer_with_fee(
            &ID,
            source,
            mint,
            destination,
            zero(),
            zero(),
            zero(),
            authority,
            &[],
            proof(),
            proof(),
            proof(),
            proof(),
            proof()
        )?,
        "confidential_transfer_with_fee"
    );
    case!(
        configure_account_with_registry(&ID, account, mint, k("registry"), Some(k("payer")))?,
        "configure_confidential_account_with_registry",
        {}
    );

    let (name, payload) =
        decode_built!(inner_withdraw(&ID, account, mint, 7, 2, zero(), authority, &[], proof(), proof())?);
    assert_eq!(
        (name.as_str(), &payload["args"]),
        ("confidential_withdraw", &json!({"amount": "7", "decimals": 2}))
    );
    Ok(())
}

#[test]
fn confidential_fees_decode_by_name() -> Built {
    use confidential_transfer_fee::instruction::*;
    let (mint, destination, authority) = (k("mint"), k("destination"), k("authority"));
    named!(
        initialize_confidential_transfer_fee_config(&ID, mint, None, zero())?,
        "initialize_confidential_transfer_fee_config"
    );
    named!(
        inner_withdraw_withheld_tokens_from_mint(&ID, mint, destination, zero(), authority, &[], proof())?,
        "withdraw_confidential_withheld_tokens_from_mint"
    );
    named!(
        inner_withdraw_withheld_tokens_from_accounts(
            &ID,
            mint,
            destination,
            zero(),
            authority,
            &[],
            &[],
            proof()
        )?,
        "withdraw_confidential_withheld_tokens_from_accounts"
    );
    case!(
        harvest_withheld_tokens_to_mint(&ID, mint, &[])?,
        "harvest_confidential_withheld_tokens_to_mint",
        {}
    );
    case!(enable_harvest_to_mint(&ID, mint, authority, &[])?, "enable_confidential_harvest_to_mint", {});
    case!(disable_harvest_to_mint(&ID, mint, authority, &[])?, "disable_confidential_harvest_to_mint", {});
    Ok(())
}

#[test]
fn confidential_mints_and_burns_decode_by_name() -> Built {
    use confidential_mint_burn::instruction::*;
    use permissioned_burn::instruction::confidential_burn_with_split_proofs as permissioned;
    let (mint, account, authority) = (k("mint"), k("account"), k("authority"));
    named!(initialize_mint(&ID, mint, zero(), zero())?, "initialize_confidential_mint_burn");
    named!(
        rotate_supply_elgamal_pubkey(&ID, mint, authority, &[], zero(), proof())?.remove(0),
        "rotate_confidential_supply_el_gamal_pubkey"
    );
    named!(
        update_decryptable_supply(&ID, mint, authority, &[], zero())?,
        "update_confidential_decryptable_supply"
    );
    named!(
        inner_confidential_mint(
            &ID,
            account,
            mint,
            zero(),
            zero(),
            authority,
            &[],
            proof(),
            proof(),
            proof(),
            zero()
        )?,
        "confidential_mint"
    );
    named!(
        inner_confidential_burn(
            &ID,
            account,
            mint,
            zero(),
            zero(),
            zero(),
            authority,
            &[],
            proof(),
            proof(),
            proof()
        )?,
        "confidential_burn"
    );
    case!(apply_pending_burn(&ID, mint, authority, &[])?, "apply_pending_confidential_burn", {});
    named!(
        permissioned(
            &ID,
            account,
            mint,
            authority,
            zero(),
            zero(),
            zero(),
            authority,
            &[],
            proof(),
            proof(),
            proof()
        )?
        .remove(0),
        "permissioned_confidential_burn"
    );
    Ok(())
}
