//! GooseFX's constant-product pools, whose fee follows volatility.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::Record;
use crate::venues::spec::{Tag, VenueSpec};
use crate::venues::swap_kind::{Parties, SwapKind};

const ID: Pubkey = Pubkey::constant("GAMMA7meSFWaBXF25oSUgmGRwaW6sCMFLmBNiMSdbHVT");
const VERSION: &str = "1";

pub(super) fn spec() -> VenueSpec {
    let swaps = Tag::Anchor("swap_base_input swap_base_output oracle_based_swap_base_input");
    VenueSpec::anchor("goosefx_gamma", "GooseFX Gamma", VERSION, ID)
        .tagged_swap(swaps, SwapKind::Exchange(Parties { pool: 3, user: 0 }))
        .event("SwapEvent", SWAPPED, Some(report))
        .incomplete()
}

/// The input is given without its transfer fee, and the output with it. One fee has the protocol's part in it.
fn report(event: Record<'_>) -> Option<ReportedAmounts> {
    let withheld = [event.number("input_transfer_fee")?, event.number("output_transfer_fee")?];
    let (report, fee) =
        (ReportedAmounts::of(event, "input_amount", "output_amount")?, event.number("dynamic_fee")?);
    let fees =
        Fees { priced_input: report.input.checked_sub(fee), ..Fees::new([Some(fee), None, Some(0)], true) };
    let input = report.input.checked_add(withheld[0])?;
    Some(ReportedAmounts { input, withheld: Some(withheld), fees: Some(fees), ..report })
}

const SWAPPED: Layout = fields! {
    pool_id: Key, input_vault_before: U64, output_vault_before: U64, input_amount: U64, output_amount: U64,
    input_mint: Key, output_mint: Key, input_transfer_fee: U64, output_transfer_fee: U64, base_input: Bool,
    dynamic_fee: U128
};
