//! Trades as they are read back.
#![allow(missing_docs)]

use serde::Serialize;

use super::Evidence;
use super::pair::{Pair, Side};
use crate::codec::{decimal, optional_decimal};
use crate::{InstructionPath, Pubkey, Signature};

/// A row of `kb_sol_mat_trade_events`.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StoredTrade {
    pub signature: Signature,
    pub slot: u64,
    pub block_time: Option<i64>,
    pub transaction_index: Option<u32>,
    pub execution_index: u32,
    pub instruction_path: InstructionPath,
    pub leg_index: u32,
    pub route_path: Option<InstructionPath>,
    pub surface: String,
    pub program_id: Pubkey,
    pub pool: Pubkey,
    pub trader: Option<Pubkey>,
    pub user_account: Pubkey,
    pub fee_payer: Pubkey,
    pub input_mint: Pubkey,
    pub input_decimals: Option<u8>,
    #[serde(serialize_with = "decimal")]
    pub input_amount: u64,
    #[serde(serialize_with = "optional_decimal")]
    pub paid_amount: Option<u64>,
    pub output_mint: Pubkey,
    pub output_decimals: Option<u8>,
    #[serde(serialize_with = "decimal")]
    pub output_amount: u64,
    #[serde(serialize_with = "optional_decimal")]
    pub received_amount: Option<u64>,
    pub base_mint: Pubkey,
    pub quote_mint: Pubkey,
    pub side: Side,
    pub price: Option<f64>,
    pub evidence: Evidence,
    pub disagreement: Option<String>,
}

/// Conditions that must all hold.
#[derive(Debug, Clone, Default)]
pub struct MarketFilter {
    pub pair: Option<Pair>,
    pub pool: Option<Pubkey>,
    pub mint: Option<Pubkey>,
    pub trader: Option<Pubkey>,
    /// At this second since 1970 or later.
    pub since: Option<i64>,
    /// Before this second.
    pub until: Option<i64>,
}

/// Which part of a listing to give. Rows come in the listing's order either way.
#[derive(Debug)]
pub enum Page<'a, T> {
    /// At most so many, after this one or from the start.
    After(Option<&'a T>, u32),
    /// So many at its end.
    Last(u32),
}

impl<T> Clone for Page<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Page<'_, T> {}
