use solana_system_interface::instruction::*;

use super::{assert_same_tags, k, text};

#[test]
fn accounts_and_transfers_decode() {
    let (source, new, account, base, owner) =
        (k("source"), k("new_account"), k("account"), k("base"), k("owner"));
    let (base_text, owner_text) = (text("base"), text("owner"));
    case!(
        create_account(source, new, u64::MAX, 2, owner),
        "create_account",
        {"lamports": "18446744073709551615", "space": "2", "owner": owner_text}
    );
    case!(assign(account, owner), "assign", {"owner": owner_text});
    case!(transfer(source, k("destination"), 1), "transfer", {"lamports": "1"});
    case!(
        create_account_with_seed(source, new, base, "é", 1, 2, owner),
        "create_account_with_seed",
        {"base": base_text, "seed": "é", "lamports": "1", "space": "2", "owner": owner_text}
    );
    case!(allocate(account, 2), "allocate", {"space": "2"});
    case!(
        allocate_with_seed(account, base, "s", 2, owner),
        "allocate_with_seed",
        {"base": base_text, "seed": "s", "space": "2", "owner": owner_text}
    );
    case!(
        assign_with_seed(account, base, "s", owner),
        "assign_with_seed",
        {"base": base_text, "seed": "s", "owner": owner_text}
    );
    case!(
        transfer_with_seed(source, base, "s".into(), owner, k("destination"), 1),
        "transfer_with_seed",
        {"lamports": "1", "seed": "s", "owner": owner_text}
    );
    case!(
        create_account_allow_prefund(new, Some((source, 1)), 2, owner),
        "create_account_allow_prefund",
        {"lamports": "1", "space": "2", "owner": owner_text}
    );
    case!(
        create_account_allow_prefund(new, None, 2, owner),
        "create_account_allow_prefund",
        {"lamports": "0", "space": "2", "owner": owner_text}
    );
}

#[test]
fn nonce_instructions_decode() {
    let (nonce, authority) = (k("nonce_account"), k("authority"));
    case!(
        create_nonce_account(k("source"), nonce, authority, 1).remove(1),
        "initialize_nonce_account",
        {"authority": text("authority")}
    );
    case!(advance_nonce_account(nonce, authority), "advance_nonce_account", {});
    case!(
        withdraw_nonce_account(nonce, authority, k("destination"), 1),
        "withdraw_nonce_account",
        {"lamports": "1"}
    );
    case!(
        authorize_nonce_account(nonce, authority, k("next")),
        "authorize_nonce_account",
        {"new_authority": text("next")}
    );
    case!(upgrade_nonce_account(*nonce), "upgrade_nonce_account", {});
}

#[test]
fn no_variant_is_left_out() {
    assert_same_tags("system", &[], |data| wincode::deserialize::<SystemInstruction>(data).is_ok());
}
