//! `kb_sol_mat_trade_events` and `kb_sol_mat_route_events`.

use diesel::prelude::*;
use kb_sol_engine::internal::{Attempted, Leg, RouteSummary, StoredTrade};
use kb_sol_engine::{BlockContext, Pubkey};

use super::{Result, free_text, load, parse, store};
use crate::schema::{route_events, trade_events};
use crate::sql_types::Integer;

#[derive(Insertable, QueryableByName)]
#[diesel(table_name = trade_events, treat_none_as_default_value = false)]
pub(crate) struct TradeRow {
    pub(crate) signature: String,
    slot: i64,
    block_time: Option<i64>,
    transaction_index: Option<i64>,
    execution_index: i32,
    instruction_path: String,
    leg_index: i32,
    route_path: Option<String>,
    surface: String,
    program_id: String,
    pool: String,
    trader: Option<String>,
    user_account: String,
    fee_payer: String,
    input_mint: String,
    input_decimals: Option<i16>,
    input_program_id: Option<String>,
    input_amount: Integer,
    paid_amount: Option<Integer>,
    output_mint: String,
    output_decimals: Option<i16>,
    output_program_id: Option<String>,
    output_amount: Integer,
    received_amount: Option<Integer>,
    base_mint: String,
    quote_mint: String,
    side: String,
    price: Option<f64>,
    evidence: String,
    disagreement: Option<String>,
}

impl TradeRow {
    pub(crate) fn new(
        attempt: &Attempted<'_>,
        context: BlockContext,
        leg: usize,
        trade: &Leg,
    ) -> Result<Self> {
        let (bundle, call, pair) = (attempt.call.bundle(), attempt.call, trade.pair());
        Ok(Self {
            signature: bundle.signature.to_string(),
            slot: store(bundle.slot)?,
            block_time: context.block_time,
            transaction_index: context.transaction_index.map(i64::from),
            execution_index: store(call.instruction().execution_index)?,
            instruction_path: call.path().to_string(),
            leg_index: store(leg)?,
            route_path: trade.route_path.as_ref().map(ToString::to_string),
            surface: attempt.processor.surface.clone(),
            program_id: call.program_id().to_string(),
            pool: trade.pool.to_string(),
            trader: key(trade.trader),
            user_account: trade.user_account.to_string(),
            fee_payer: bundle.transaction.fee_payer.to_string(),
            input_mint: trade.input.mint.to_string(),
            input_decimals: trade.input.decimals.map(i16::from),
            input_program_id: key(trade.input.known_program()),
            input_amount: amount(trade.input_amount),
            paid_amount: trade.paid_amount.map(amount),
            output_mint: trade.output.mint.to_string(),
            output_decimals: trade.output.decimals.map(i16::from),
            output_program_id: key(trade.output.known_program()),
            output_amount: amount(trade.output_amount),
            received_amount: trade.received_amount.map(amount),
            base_mint: pair.base_mint.to_string(),
            quote_mint: pair.quote_mint.to_string(),
            side: trade.side().to_string(),
            price: trade.price(),
            evidence: trade.evidence.to_string(),
            disagreement: trade.disagreement.as_deref().map(|text| free_text(text).into()),
        })
    }

    pub(crate) fn load(self) -> Result<StoredTrade> {
        Ok(StoredTrade {
            signature: parse(self.signature)?,
            slot: load(self.slot)?,
            block_time: self.block_time,
            transaction_index: self.transaction_index.map(load).transpose()?,
            execution_index: load(self.execution_index)?,
            instruction_path: parse(self.instruction_path)?,
            leg_index: load(self.leg_index)?,
            route_path: self.route_path.map(parse).transpose()?,
            surface: self.surface,
            program_id: parse(self.program_id)?,
            pool: parse(self.pool)?,
            trader: self.trader.map(parse).transpose()?,
            user_account: parse(self.user_account)?,
            fee_payer: parse(self.fee_payer)?,
            input_mint: parse(self.input_mint)?,
            input_decimals: self.input_decimals.map(load).transpose()?,
            input_amount: load(self.input_amount.0)?,
            paid_amount: self.paid_amount.map(|amount| load(amount.0)).transpose()?,
            output_mint: parse(self.output_mint)?,
            output_decimals: self.output_decimals.map(load).transpose()?,
            output_amount: load(self.output_amount.0)?,
            received_amount: self.received_amount.map(|amount| load(amount.0)).transpose()?,
            base_mint: parse(self.base_mint)?,
            quote_mint: parse(self.quote_mint)?,
            side: parse(self.side)?,
            price: self.price,
            evidence: parse(self.evidence)?,
            disagreement: self.disagreement,
        })
    }
}

#[derive(Insertable)]
#[diesel(table_name = route_events, treat_none_as_default_value = false)]
pub(crate) struct RouteRow<'a> {
    signature: &'a str,
    slot: i64,
    block_time: Option<i64>,
    transaction_index: Option<i64>,
    execution_index: i32,
    instruction_path: &'a str,
    surface: &'a str,
    trader: Option<String>,
    fee_payer: &'a str,
    input_mint: &'a str,
    input_decimals: Option<i16>,
    input_amount: Integer,
    output_mint: &'a str,
    output_decimals: Option<i16>,
    output_amount: Integer,
    is_fully_covered: bool,
}

impl<'a> RouteRow<'a> {
    pub(crate) fn new(
        attempt: &'a Attempted<'_>,
        context: BlockContext,
        route: &'a RouteSummary,
    ) -> Result<Self> {
        let (bundle, instruction) = (attempt.call.bundle(), attempt.call.instruction());
        Ok(Self {
            signature: bundle.signature.as_str(),
            slot: store(bundle.slot)?,
            block_time: context.block_time,
            transaction_index: context.transaction_index.map(i64::from),
            execution_index: store(instruction.execution_index)?,
            instruction_path: instruction.path.as_str(),
            surface: &attempt.processor.surface,
            trader: key(route.trader),
            fee_payer: bundle.transaction.fee_payer.as_str(),
            input_mint: route.input.mint.as_str(),
            input_decimals: route.input.decimals.map(i16::from),
            input_amount: amount(route.input_amount),
            output_mint: route.output.mint.as_str(),
            output_decimals: route.output.decimals.map(i16::from),
            output_amount: amount(route.output_amount),
            is_fully_covered: route.is_fully_covered,
        })
    }
}

fn key(key: Option<Pubkey>) -> Option<String> {
    key.map(|key| key.to_string())
}

fn amount(units: u64) -> Integer {
    Integer(units.into())
}
