//! Meteora's dynamic bonding curves, which keep both tokens in vaults.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::Record;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Direction, PoolAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("dbcij3LWUppWqq96dh6gJWwBifmcGfLSB5D4DuSMaqN");
const VERSION: &str = "1";

const SWAP: SwapKind = SwapKind::Pools(&[PoolAccounts {
    pool: "pool",
    user: "payer",
    flow: ["input_token_account", "base_vault", "quote_vault", "output_token_account"],
    direction: Direction::SellOrBuy,
}]);

pub(super) fn spec() -> VenueSpec {
    let accounts = ["pool_authority config pool input_token_account output_token_account base_vault quote_vault
        base_mint quote_mint payer token_base_program token_quote_program referral_token_account event_authority
        program"];
    let by_mode = fields! { amount_0: U64, amount_1: U64, swap_mode: U8 };
    VenueSpec::anchor("meteora_dbc", "Meteora DBC", VERSION, ID)
        .swap("swap", &accounts, fields! { amount_in: U64, minimum_amount_out: U64 }, SWAP)
        .swap("swap2 swap2_with_transfer_hook", &accounts, by_mode, SWAP)
        .event(
            "EvtSwap2",
            SWAPPED_2,
            Some(|event| report(event, "included_fee_input_amount", "excluded_fee_input_amount")),
        )
        .event("EvtSwap", SWAPPED, Some(|event| report(event, "amount_in", "actual_input_amount")))
        .others(OTHERS)
        .incomplete()
}

/// A curve has no liquidity providers. The token's creator and the launchpad share its trading fee.
fn report(event: Record<'_>, input: &str, without_fees: &str) -> Option<ReportedAmounts> {
    let report = ReportedAmounts::of(event, input, "output_amount")?;
    let on_input = event.number(without_fees)? < report.input;
    let fees = Fees::of(event, ["", "protocol_fee referral_fee", "trading_fee"], on_input);
    Some(ReportedAmounts { is_reversed: event.flag("trade_direction"), fees: Some(fees), ..report })
}

// The program nests the parameters and the result. Here they are flat.
const SWAPPED: Layout = fields! {
    pool: Key, config: Key, trade_direction: U8, has_referral: Bool, offered_amount_in: U64,
    minimum_amount_out: U64, actual_input_amount: U64, output_amount: U64, next_sqrt_price: U128,
    trading_fee: U64, protocol_fee: U64, referral_fee: U64, amount_in: U64, current_timestamp: U64
};
const SWAPPED_2: Layout = fields! {
    pool: Key, config: Key, trade_direction: U8, has_referral: Bool, amount_0: U64, amount_1: U64, swap_mode: U8,
    included_fee_input_amount: U64, excluded_fee_input_amount: U64, amount_left: U64, output_amount: U64,
    next_sqrt_price: U128, trading_fee: U64, protocol_fee: U64, referral_fee: U64, quote_reserve_amount: U64,
    migration_threshold: U64, current_timestamp: U64
};

const OTHERS: &str = "
    claim_creator_trading_fee claim_partner_pool_creation_fee claim_protocol_fee
    claim_protocol_pool_creation_fee claim_trading_fee close_claim_fee_operator
    close_claim_protocol_fee_operator close_operator_account create_claim_fee_operator create_config
    create_locker create_operator_account create_partner_metadata create_virtual_pool_metadata
    creator_withdraw_surplus initialize_virtual_pool_with_spl_token initialize_virtual_pool_with_token2022
    migrate_meteora_damm migrate_meteora_damm_claim_lp_token migrate_meteora_damm_lock_lp_token
    migration_damm_v2 migration_damm_v2_create_metadata migration_meteora_damm_create_metadata
    partner_withdraw_surplus protocol_withdraw_surplus transfer_pool_creator withdraw_leftover
    withdraw_migration_fee zap_protocol_fee";
