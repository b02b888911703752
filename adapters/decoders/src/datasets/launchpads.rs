//! The instructions with which launchpads create coins and move them to pools. Numbers are positions among an
//! instruction's accounts.

use std::sync::LazyLock;

use super::instructions::Declarations;
use super::pool_programs::{AMM_V4, CPMM, DAMM_V1, DAMM_V2, PUMP_SWAP};
use crate::anchor_discriminator;

const PUMP_FUN: &str = "pump_fun";
const LAUNCHLAB: &str = "raydium_launchlab";
const DBC: &str = "meteora_dbc";

/// Its arguments start with the name, the symbol and the URI.
#[derive(Clone, Copy)]
pub(super) struct Creation {
    pub(super) mint: usize,
    /// Without this account the quote is SOL.
    pub(super) quote_mint: Option<usize>,
    pub(super) curve: usize,
    pub(super) payer: usize,
    /// Without this account the creator follows the URI or, in old instructions, is the payer.
    pub(super) creator: Option<usize>,
    pub(super) config: Option<usize>,
    /// Whether the decimals come before the name.
    pub(super) has_decimals: bool,
}

pub(super) static CREATIONS: LazyLock<Declarations<Creation>> = LazyLock::new(|| {
    let pump = Creation {
        mint: 0,
        quote_mint: None,
        curve: 2,
        payer: 7,
        creator: None,
        config: None,
        has_decimals: false,
    };
    let launchlab = Creation {
        mint: 6,
        quote_mint: Some(7),
        curve: 5,
        payer: 0,
        creator: Some(1),
        config: Some(3),
        has_decimals: true,
    };
    let dbc = |payer| Creation {
        mint: 3,
        quote_mint: Some(4),
        curve: 5,
        payer,
        creator: Some(2),
        config: Some(0),
        has_decimals: false,
    };
    Declarations::new()
        .anchor(PUMP_FUN, "create", pump)
        .anchor(PUMP_FUN, "create_v2", Creation { quote_mint: Some(16), payer: 5, ..pump })
        .anchor(LAUNCHLAB, "initialize initialize_v2 initialize_with_token_2022", launchlab)
        .anchor(DBC, "initialize_virtual_pool_with_spl_token", dbc(10))
        .anchor(DBC, "initialize_virtual_pool_with_token2022", dbc(8))
        .anchor(DBC, "initialize_virtual_pool_with_token2022_transfer_hook", dbc(9))
});

#[derive(Clone, Copy)]
pub(super) struct Migration {
    /// The coin and its quote.
    pub(super) mints: [usize; 2],
    pub(super) curve: usize,
    pub(super) pool: usize,
    /// The pool's venue.
    pub(super) to: &'static str,
}

pub(super) static MIGRATIONS: LazyLock<Declarations<Migration>> = LazyLock::new(|| {
    Declarations::new()
        .anchor(PUMP_FUN, "migrate", Migration { mints: [2, 14], curve: 3, pool: 9, to: PUMP_SWAP })
        .anchor(PUMP_FUN, "migrate_v2", Migration { mints: [2, 3], curve: 4, pool: 10, to: PUMP_SWAP })
        // Since AMM v4 dropped the order book, this has 23 accounts and not 32.
        .tagged(
            LAUNCHLAB,
            &anchor_discriminator("global", "migrate_to_amm"),
            0..=31,
            Migration { mints: [1, 2], curve: 14, pool: 5, to: AMM_V4 },
        )
        .anchor(LAUNCHLAB, "migrate_to_amm", Migration { mints: [1, 2], curve: 23, pool: 13, to: AMM_V4 })
        .anchor(LAUNCHLAB, "migrate_to_cpswap", Migration { mints: [1, 2], curve: 17, pool: 5, to: CPMM })
        .anchor(DBC, "migrate_meteora_damm", Migration { mints: [7, 8], curve: 0, pool: 4, to: DAMM_V1 })
        .anchor(DBC, "migration_damm_v2", Migration { mints: [13, 14], curve: 0, pool: 4, to: DAMM_V2 })
});
