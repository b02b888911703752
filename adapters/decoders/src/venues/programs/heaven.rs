//! Heaven's pools, which price a coin in SOL from its launch.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::Record;
use crate::venues::spec::{Tag, VenueSpec};
use crate::venues::swap_kind::{Parties, SwapKind};

const ID: Pubkey = Pubkey::constant("HEAVENoP2qxoeuF8Dj2oT1GHEnu49U5mJYkdeC8BAX2o");
const VERSION: &str = "1";

pub(super) fn spec() -> VenueSpec {
    VenueSpec::anchor("heaven", "Heaven", VERSION, ID)
        .tagged_swap(Tag::Anchor("buy sell"), SwapKind::Exchange(Parties { pool: 4, user: 5 }))
        .event("TradeEvent", TRADE, Some(report))
        .incomplete()
}

/// One fee, in SOL, has the creator's part in it. A sale's SOL is given before that.
fn report(event: Record<'_>) -> Option<ReportedAmounts> {
    let (fee, is_buy) = (event.number("total_fee_paid")?, event.number("quote_in")? > 0);
    let report = if is_buy {
        ReportedAmounts::of(event, "quote_in", "base_out")?
    } else {
        let sale = ReportedAmounts::of(event, "base_in", "quote_out")?;
        ReportedAmounts { output: sale.output.checked_sub(fee)?, ..sale }
    };
    Some(ReportedAmounts { fees: Some(Fees::new([None, Some(fee), None], is_buy)), ..report })
}

const TRADE: Layout = fields! {
    base_reserve: U64, quote_reserve: U64, total_creator_trading_fees: U64, total_fee_paid: U64;
    price_sol_usd: F64, base_in: U64, base_out: U64, quote_in: U64, quote_out: U64
};
