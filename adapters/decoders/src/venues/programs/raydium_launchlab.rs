//! Raydium's bonding curves, which keep both tokens in vaults.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::Record;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Direction, PoolAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("LanMV9sAd7wArD4vJFi2qDdfnVhFxYSUg6eADduJ3uj");
const VERSION: &str = "3";

const BUY: SwapKind = SwapKind::Pools(&[pool_accounts(
    ["user_quote_token", "quote_vault", "base_vault", "user_base_token"],
    Direction::Buy,
)]);
const SELL: SwapKind = SwapKind::Pools(&[pool_accounts(
    ["user_base_token", "base_vault", "quote_vault", "user_quote_token"],
    Direction::Sell,
)]);

const fn pool_accounts(flow: [&'static str; 4], direction: Direction) -> PoolAccounts {
    PoolAccounts { pool: "pool_state", user: "payer", flow, direction }
}

pub(super) fn spec() -> VenueSpec {
    let accounts =
        ["payer authority global_config platform_config pool_state user_base_token user_quote_token
        base_vault quote_vault base_token_mint quote_token_mint base_token_program quote_token_program
        event_authority program"];
    let exact_in = fields! { amount_in: U64, minimum_amount_out: U64, share_fee_rate: U64 };
    let exact_out = fields! { amount_out: U64, maximum_amount_in: U64, share_fee_rate: U64 };
    VenueSpec::anchor("raydium_launchlab", "Raydium LaunchLab", VERSION, ID)
        .swap("buy_exact_in", &accounts, exact_in, BUY)
        .swap("buy_exact_out", &accounts, exact_out, BUY)
        .swap("sell_exact_in", &accounts, exact_in, SELL)
        .swap("sell_exact_out", &accounts, exact_out, SELL)
        .event("TradeEvent", TRADE, Some(report))
        .event("TradeEvent", TRADE_WITHOUT_CREATOR_FEE, Some(report))
        .others(OTHERS)
}

fn report(event: Record<'_>) -> Option<ReportedAmounts> {
    let is_sale = event.flag("trade_direction")?;
    let fees = Fees::of(event, ["", "protocol_fee platform_fee share_fee", "creator_fee"], !is_sale);
    let fees = Some(Fees { creator: fees.creator.or(Some(0)), ..fees });
    Some(ReportedAmounts { fees, ..ReportedAmounts::of(event, "amount_in", "amount_out")? })
}

const TRADE: Layout = fields! {
    pool_state: Key, total_base_sell: U64, virtual_base: U64, virtual_quote: U64, real_base_before: U64,
    real_quote_before: U64, real_base_after: U64, real_quote_after: U64, amount_in: U64, amount_out: U64,
    protocol_fee: U64, platform_fee: U64, creator_fee: U64, share_fee: U64, trade_direction: U8,
    pool_status: U8;
    exact_in: Bool
};
const TRADE_WITHOUT_CREATOR_FEE: Layout = fields! {
    pool_state: Key, total_base_sell: U64, virtual_base: U64, virtual_quote: U64, real_base_before: U64,
    real_quote_before: U64, real_base_after: U64, real_quote_after: U64, amount_in: U64, amount_out: U64,
    protocol_fee: U64, platform_fee: U64, share_fee: U64, trade_direction: U8, pool_status: U8
};

const OTHERS: &str = "
    claim_creator_fee claim_platform_fee claim_platform_fee_from_vault claim_vested_token collect_fee
    collect_migrate_fee create_config create_platform_config create_vesting_account initialize initialize_v2
    initialize_with_token_2022 migrate_to_amm migrate_to_cpswap remove_platform_curve_param update_config
    update_platform_config update_platform_curve_param";
