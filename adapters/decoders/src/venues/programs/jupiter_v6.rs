//! Jupiter's aggregator.
//!
//! The size of a route plan's step depends on its venue, and that list grows every few weeks. So the plan is
//! kept as bytes, and the arguments that follow it are counted from the end.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{RouteAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("JUP6LkbZbjS1jKKwapdHNy74zcZ3tLUZoi5QNyVTaV4");
const VERSION: &str = "3";

const OWN: SwapKind = SwapKind::Route(RouteAccounts {
    source: "user_source_token_account",
    destination: "user_destination_token_account",
});
const SHARED: SwapKind = SwapKind::Route(RouteAccounts {
    source: "source_token_account",
    destination: "destination_token_account",
});

pub(super) fn spec() -> VenueSpec {
    let own = "user_transfer_authority user_source_token_account user_destination_token_account";
    let shared = "program_authority user_transfer_authority source_token_account program_source_token_account
        program_destination_token_account destination_token_account";
    let (first, mints, last) = ("token_program", "source_mint destination_mint", "event_authority program");
    let (fee, fee_2022) = (
        "destination_token_account destination_mint platform_fee_account",
        "platform_fee_account token_2022_program",
    );
    let programs = "source_token_program destination_token_program";
    let shared_v1 = [first, shared, mints, fee_2022, last];
    let own_v2 = [own, mints, programs, "destination_token_account", last];
    let shared_v2 = [shared, mints, programs, last];
    VenueSpec::anchor("jupiter_v6", "Jupiter v6", VERSION, ID)
        .swap("route", &[first, own, fee, last], EXACT_IN, OWN)
        .swap("route_with_token_ledger", &[first, own, fee, "token_ledger", last], LEDGER, OWN)
        .swap(
            "exact_out_route",
            &[first, own, "destination_token_account", mints, fee_2022, last],
            EXACT_OUT,
            OWN,
        )
        .swap("route_v2", &own_v2, EXACT_IN_V2, OWN)
        .swap("exact_out_route_v2", &own_v2, EXACT_OUT_V2, OWN)
        .swap("shared_accounts_route", &shared_v1, SHARED_EXACT_IN, SHARED)
        .swap(
            "shared_accounts_route_with_token_ledger",
            &[first, shared, mints, fee_2022, "token_ledger", last],
            SHARED_LEDGER,
            SHARED,
        )
        .swap("shared_accounts_exact_out_route", &shared_v1, SHARED_EXACT_OUT, SHARED)
        .swap("shared_accounts_route_v2", &shared_v2, SHARED_EXACT_IN_V2, SHARED)
        .swap("shared_accounts_exact_out_route_v2", &shared_v2, SHARED_EXACT_OUT_V2, SHARED)
        .event("SwapEvent", LEG, None)
        .event("SwapsEvent", LEGS_WITH_AMM, None)
        .event("SwapsEvent", LEGS_WITHOUT_AMM, None)
        .event("FeeEvent", fields! { account: Key, mint: Key, amount: U64 }, None)
        .others(OTHERS)
}

/// The arguments of each generation, for a route on the user's own accounts and for one on shared accounts.
macro_rules! arguments {
    ($own:ident, $shared:ident: $($fields:tt)*) => {
        const $own: Layout = fields! { $($fields)* };
        const $shared: Layout = fields! { id: U8, $($fields)* };
    };
}

arguments! { EXACT_IN, SHARED_EXACT_IN:
    route_plan: Opaque { leaving: 19 }, in_amount: U64, quoted_out_amount: U64, slippage_bps: U16,
    platform_fee_bps: U8
}
arguments! { EXACT_OUT, SHARED_EXACT_OUT:
    route_plan: Opaque { leaving: 19 }, out_amount: U64, quoted_in_amount: U64, slippage_bps: U16,
    platform_fee_bps: U8
}
arguments! { LEDGER, SHARED_LEDGER:
    route_plan: Opaque { leaving: 11 }, quoted_out_amount: U64, slippage_bps: U16, platform_fee_bps: U8
}
arguments! { EXACT_IN_V2, SHARED_EXACT_IN_V2:
    in_amount: U64, quoted_out_amount: U64, slippage_bps: U16, platform_fee_bps: U16,
    positive_slippage_bps: U16, route_plan: Opaque { leaving: 0 }
}
arguments! { EXACT_OUT_V2, SHARED_EXACT_OUT_V2:
    out_amount: U64, quoted_in_amount: U64, slippage_bps: U16, platform_fee_bps: U16,
    positive_slippage_bps: U16, route_plan: Opaque { leaving: 0 }
}

const LEG: Layout =
    fields! { amm: Key, input_mint: Key, input_amount: U64, output_mint: Key, output_amount: U64 };
const LEGS_WITH_AMM: Layout = fields! {
    swap_events: list_of! { input_mint: Key, input_amount: U64, output_mint: Key, output_amount: U64, amm: Key }
};
const LEGS_WITHOUT_AMM: Layout = fields! {
    swap_events: list_of! { input_mint: Key, input_amount: U64, output_mint: Key, output_amount: U64 }
};

const OTHERS: &str = "
    claim claim_token close_token close_wsol_token_account create_idempotent_associated_token_account
    create_open_orders create_program_open_orders create_token_account create_token_ledger set_token_ledger";
