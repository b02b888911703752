//! Raydium's first constant-product pools, which predate Anchor.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::{Fees, constant_product_fee};
use crate::venues::record::Record;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Direction, PoolAccounts, SwapKind};

pub(crate) const ID: Pubkey = Pubkey::constant("675kPX9MHTjS2zt1qfr1NYHuzeLXfQM9H24wFSUt1Mp8");
const VERSION: &str = "3";

const SWAP: SwapKind = SwapKind::Pools(&[PoolAccounts {
    pool: "amm",
    user: "user_source_owner",
    flow: [
        "user_source_token_account",
        "pool_coin_token_account",
        "pool_pc_token_account",
        "user_destination_token_account",
    ],
    direction: Direction::EitherVault,
}]);

pub(super) fn spec() -> VenueSpec {
    let head = "token_program amm amm_authority";
    let vaults = "pool_coin_token_account pool_pc_token_account";
    let market = "serum_program serum_market serum_bids serum_asks serum_event_queue serum_coin_vault_account
        serum_pc_vault_account serum_vault_signer";
    let user = "user_source_token_account user_destination_token_account user_source_owner";
    let with_18 = [head, "amm_open_orders amm_target_orders", vaults, market, user];
    let with_17 = [head, "amm_open_orders", vaults, market, user];
    let exact_in = fields! { amount_in: U64, minimum_amount_out: U64 };
    let exact_out = fields! { max_amount_in: U64, amount_out: U64 };
    VenueSpec::numbered("raydium_amm_v4", "Raydium AMM v4", VERSION, ID, &["Program log: ray_log: "], BY_TAG)
        .swap("swap_base_in", &with_18, exact_in, SWAP)
        .swap("swap_base_in", &with_17, exact_in, SWAP)
        .swap("swap_base_out", &with_18, exact_out, SWAP)
        .swap("swap_base_out", &with_17, exact_out, SWAP)
        .swap("swap_base_in_v2", &[head, vaults, user], exact_in, SWAP)
        .swap("swap_base_out_v2", &[head, vaults, user], exact_out, SWAP)
        .tagged_event("SwapBaseInLog", &[3], BASE_IN, Some(|log| report(log, "amount_in", "out_amount")))
        .tagged_event("SwapBaseOutLog", &[4], BASE_OUT, Some(|log| report(log, "deduct_in", "amount_out")))
}

fn report(log: Record<'_>, input: &str, output: &str) -> Option<ReportedAmounts> {
    const PC_TO_COIN: u64 = 1;
    const FEE_BASIS_POINTS: u16 = 25;
    let (report, is_reversed) =
        (ReportedAmounts::of(log, input, output)?, log.number("direction")? == PC_TO_COIN);
    let (coin, pc) = (log.number("pool_coin")?, log.number("pool_pc")?);
    let reserves = if is_reversed { [pc, coin] } else { [coin, pc] };
    let fee = constant_product_fee([report.input, report.output], reserves, &[FEE_BASIS_POINTS]);
    let fees = fee.map(|fee| Fees::new([Some(fee), None, Some(0)], true));
    Some(ReportedAmounts { is_reversed: Some(is_reversed), fees, ..report })
}

const BASE_IN: Layout = fields! {
    amount_in: U64, minimum_out: U64, direction: U64, user_source: U64, pool_coin: U64, pool_pc: U64,
    out_amount: U64
};
const BASE_OUT: Layout = fields! {
    max_in: U64, amount_out: U64, direction: U64, user_source: U64, pool_coin: U64, pool_pc: U64,
    deduct_in: U64
};

const BY_TAG: &str = "
    initialize initialize2 monitor_step deposit withdraw migrate_to_open_book set_params withdraw_pnl
    withdraw_srm swap_base_in pre_initialize swap_base_out simulate_info admin_cancel_orders
    create_config_account update_config_account swap_base_in_v2 swap_base_out_v2";
