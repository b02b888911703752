//! One declaration for each venue.

mod jupiter_v6;
mod meteora_damm_v1;
mod meteora_damm_v2;
mod meteora_dlmm;
mod orca_whirlpool;
mod pump_fun;
mod pump_swap;
pub(super) mod raydium_amm_v4;
mod raydium_clmm;
mod raydium_cpmm;
mod raydium_launchlab;

use std::sync::LazyLock;

use kb_sol_engine::{Instruction, Pubkey};

use super::events::Report;
use super::layout::{Kind, Layout, Record};
use super::pools::{Crossing, Direction};
use super::program::{Action, Form, Program};

pub(super) static ALL: LazyLock<Vec<Program>> = LazyLock::new(|| {
    vec![
        pump_fun::program(),
        pump_swap::program(),
        raydium_amm_v4::program(),
        raydium_cpmm::program(),
        raydium_clmm::program(),
        raydium_launchlab::program(),
        orca_whirlpool::program(),
        meteora_dlmm::program(),
        meteora_damm_v1::program(),
        meteora_damm_v2::program(),
        jupiter_v6::program(),
    ]
});

/// The shape of `instruction`, if it is a swap or a route of any venue.
pub(super) fn form_of(instruction: &Instruction) -> Option<&'static Form> {
    ALL.iter().find_map(|program| program.form_of(instruction))
}

/// How Orca and Meteora say which of the remaining accounts serve a transfer hook.
const ACCOUNT_SLICES: Kind = Kind::List(fields! { accounts_type: U8, length: U8 });
