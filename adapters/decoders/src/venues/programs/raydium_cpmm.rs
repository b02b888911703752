//! Raydium's constant-product pools with Token-2022 support.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::{Fees, constant_product_fee};
use crate::venues::record::Record;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Direction, PoolAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("CPMMoo8L3F4NbTegBCKVNunggL7H1ZpdTHKxQB5qKP1C");
const VERSION: &str = "3";

/// CLMM names these accounts alike.
pub(super) const SWAP: SwapKind = SwapKind::Pools(&[PoolAccounts {
    pool: "pool_state",
    user: "payer",
    flow: ["input_token_account", "input_vault", "output_vault", "output_token_account"],
    direction: Direction::Fixed,
}]);

pub(super) fn spec() -> VenueSpec {
    let accounts =
        ["payer authority amm_config pool_state input_token_account output_token_account input_vault
        output_vault input_token_program output_token_program input_token_mint output_token_mint
        observation_state"];
    VenueSpec::anchor("raydium_cpmm", "Raydium CPMM", VERSION, ID)
        .swap("swap_base_input", &accounts, fields! { amount_in: U64, minimum_amount_out: U64 }, SWAP)
        .swap("swap_base_output", &accounts, fields! { max_amount_in: U64, amount_out: U64 }, SWAP)
        .event("SwapEvent", SWAPPED, Some(report))
        .others(OTHERS)
}

/// The input is given without its transfer fee, and the output with it.
fn report(event: Record<'_>) -> Option<ReportedAmounts> {
    let fees = [event.number("input_transfer_fee")?, event.number("output_transfer_fee")?];
    let report = ReportedAmounts::of(event, "input_amount", "output_amount")?;
    let input = report.input.checked_add(fees[0])?;
    Some(ReportedAmounts { input, withheld: Some(fees), fees: pool_fees(event, report), ..report })
}

/// The rates of its fee tiers, in basis points. Early events give no fee, and pools then had no creator's fee.
const TIERS: [u16; 7] = [25, 30, 50, 100, 150, 200, 400];

fn pool_fees(event: Record<'_>, report: ReportedAmounts) -> Option<Fees> {
    let Some(creator_on_input) = event.flag("creator_fee_on_input") else {
        let reserves = [event.number("input_vault_before")?, event.number("output_vault_before")?];
        let fee = constant_product_fee([report.input, report.output], reserves, &TIERS)?;
        return Some(Fees::new([Some(fee), None, Some(0)], true));
    };
    let fees = Fees::new([event.number("trade_fee"), None, event.number("creator_fee")], true);
    Some(Fees { creator_on_input, ..fees })
}

const SWAPPED: Layout = fields! {
    pool_id: Key, input_vault_before: U64, output_vault_before: U64, input_amount: U64, output_amount: U64,
    input_transfer_fee: U64, output_transfer_fee: U64, base_input: Bool;
    input_mint: Key, output_mint: Key, trade_fee: U64, creator_fee: U64, creator_fee_on_input: Bool
};

const OTHERS: &str = "
    close_permission_pda collect_creator_fee collect_fund_fee collect_protocol_fee create_amm_config
    create_permission_pda deposit initialize initialize_with_permission update_amm_config update_pool_status
    withdraw";
