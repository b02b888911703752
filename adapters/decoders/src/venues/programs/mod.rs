//! The venues' declarations.

mod by_transfers;
mod forks;
mod goosefx_gamma;
mod heaven;
mod jupiter_v6;
mod jupiter_z;
mod meteora_damm_v1;
mod meteora_damm_v2;
mod meteora_dbc;
mod meteora_dlmm;
mod orca_whirlpool;
mod order_books;
mod pump_fun;
mod pump_swap;
pub(super) mod raydium_amm_v4;
mod raydium_clmm;
mod raydium_cpmm;
mod raydium_launchlab;

use std::sync::LazyLock;

use super::spec::VenueSpec;

pub(super) static ALL: LazyLock<Vec<VenueSpec>> = LazyLock::new(|| {
    let mut all = vec![
        pump_fun::spec(),
        pump_swap::spec(),
        raydium_amm_v4::spec(),
        raydium_cpmm::spec(),
        raydium_clmm::spec(),
        raydium_launchlab::spec(),
        orca_whirlpool::spec(),
        meteora_dlmm::spec(),
        meteora_damm_v1::spec(),
        meteora_damm_v2::spec(),
        jupiter_v6::spec(),
        meteora_dbc::spec(),
        jupiter_z::spec(),
        goosefx_gamma::spec(),
        heaven::spec(),
    ];
    all.extend(forks::specs());
    all.extend(order_books::specs());
    all.extend(by_transfers::specs());
    all
});
