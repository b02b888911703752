//! Jupiter's requests for quotes.

use kb_sol_engine::Pubkey;

use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::SwapKind;

const ID: Pubkey = Pubkey::constant("61DFfeTKM7trxYcPQCM78bJ794ddZprZpAwAnLiwTpYH");
const VERSION: &str = "1";

pub(super) fn spec() -> VenueSpec {
    let accounts = ["taker maker taker_input_mint_token_account maker_input_mint_token_account
        taker_output_mint_token_account maker_output_mint_token_account input_mint input_token_program output_mint
        output_token_program system_program"];
    let args = fields! { input_amount: U64, output_amount: U64, expire_at: I64 };
    VenueSpec::anchor("jupiter_z", "JupiterZ", VERSION, ID)
        .swap("fill", &accounts, args, SwapKind::Quote)
        .incomplete()
}
