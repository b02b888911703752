//! Meteora's first pools. They keep their tokens in a lending program's vaults, so their transfers are
//! grandchildren.

use kb_sol_engine::Pubkey;

use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::Record;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Direction, PoolAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("Eo7WjKq67rjJQSZxS6z3YkapzY3eMj6Xy8X5EQVn5UaB");
const VERSION: &str = "3";

const SWAP: SwapKind = SwapKind::Pools(&[PoolAccounts {
    pool: "pool",
    user: "user",
    flow: ["user_source_token", "a_token_vault", "b_token_vault", "user_destination_token"],
    direction: Direction::EitherVault,
}]);

pub(super) fn spec() -> VenueSpec {
    let accounts =
        ["pool user_source_token user_destination_token a_vault b_vault a_token_vault b_token_vault
        a_vault_lp_mint b_vault_lp_mint a_vault_lp b_vault_lp protocol_token_fee user vault_program
        token_program"];
    let swapped =
        fields! { in_amount: U64, out_amount: U64, trade_fee: U64, protocol_fee: U64, host_fee: U64 };
    VenueSpec::anchor("meteora_damm_v1", "Meteora DAMM v1", VERSION, ID)
        .swap("swap", &accounts, fields! { in_amount: U64, minimum_out_amount: U64 }, SWAP)
        .event("Swap", swapped, Some(report))
        .others(OTHERS)
        .with_shared_vaults()
}

/// The trader pays the protocol and the host directly.
fn report(event: Record<'_>) -> Option<ReportedAmounts> {
    let fees = Fees::of(event, ["trade_fee", "protocol_fee host_fee", ""], true);
    let fees = fees.protocol.map(|apart| Fees { apart, ..fees });
    Some(ReportedAmounts { fees, ..ReportedAmounts::of(event, "in_amount", "out_amount")? })
}

const OTHERS: &str = "
    add_balance_liquidity add_imbalance_liquidity bootstrap_liquidity claim_fee close_config create_config
    create_lock_escrow create_mint_metadata enable_or_disable_pool get_pool_info
    initialize_customizable_permissionless_constant_product_pool initialize_permissioned_pool
    initialize_permissionless_constant_product_pool_with_config
    initialize_permissionless_constant_product_pool_with_config2 initialize_permissionless_pool
    initialize_permissionless_pool_with_fee_tier lock override_curve_param partner_claim_fee
    remove_balance_liquidity remove_liquidity_single_side set_pool_fees set_whitelisted_vault
    update_activation_point withdraw_protocol_fees";
