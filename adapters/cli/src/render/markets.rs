//! Trades and candles as rows of a table or of CSV.

use kb_sol_engine::Pubkey;
use kb_sol_engine::internal::{Candle, StoredTrade};
use serde::Serialize;

use super::amounts::with_decimals;
use super::names;

pub(crate) trait MarketRow: Serialize {
    /// The members of its JSON, in the order of the CSV. Scripts rely on it, so a new one goes last.
    const COLUMNS: &[&str];
    const HEADINGS: &[&str];

    fn cells(&self) -> Vec<String>;
}

impl MarketRow for StoredTrade {
    #[rustfmt::skip]
    const COLUMNS: &[&str] = &[
        "signature", "slot", "block_time", "transaction_index", "execution_index", "instruction_path", "leg_index",
        "route_path", "surface", "program_id", "pool", "trader", "user_account", "fee_payer", "input_mint",
        "input_decimals", "input_amount", "paid_amount", "output_mint", "output_decimals", "output_amount",
        "received_amount", "base_mint", "quote_mint", "side", "price", "evidence", "disagreement",
    ];
    const HEADINGS: &[&str] =
        &["time", "venue", "side", "amount", "base", "for", "quote", "price", "trader", "signature"];

    fn cells(&self) -> Vec<String> {
        let (base, quote) = (self.side).arrange(
            amount(self.input_amount, self.input_decimals),
            amount(self.output_amount, self.output_decimals),
        );
        vec![
            when(self.block_time, self.slot),
            self.surface.clone(),
            self.side.to_string(),
            base,
            short(&self.base_mint),
            quote,
            short(&self.quote_mint),
            self.price.map_or("-".into(), price),
            self.trader.as_ref().map_or("-".into(), short),
            self.signature.to_string(),
        ]
    }
}

/// A candle, with the decimals that its volumes are read by.
#[derive(Serialize)]
pub(crate) struct CandleView {
    #[serde(flatten)]
    pub(crate) candle: Candle,
    pub(crate) base_decimals: Option<u8>,
    pub(crate) quote_decimals: Option<u8>,
}

impl MarketRow for CandleView {
    #[rustfmt::skip]
    const COLUMNS: &[&str] = &[
        "start_time", "resolution", "base_mint", "quote_mint", "open", "high", "low", "close", "base_volume",
        "quote_volume", "trade_count", "base_decimals", "quote_decimals",
    ];
    const HEADINGS: &[&str] =
        &["start", "base", "quote", "open", "high", "low", "close", "base volume", "quote volume", "trades"];

    fn cells(&self) -> Vec<String> {
        let candle = &self.candle;
        let mints = [candle.pair.base_mint, candle.pair.quote_mint];
        let mints = mints.map(|mint| names::symbol_of(&mint).unwrap_or(mint.as_str()).to_owned());
        let prices = [candle.open, candle.high, candle.low, candle.close].map(price);
        let counts = [
            amount(candle.base_volume, self.base_decimals),
            amount(candle.quote_volume, self.quote_decimals),
            candle.trade_count.to_string(),
        ];
        [time(candle.start_time)].into_iter().chain(mints).chain(prices).chain(counts).collect()
    }
}

fn amount(units: impl Into<i128>, decimals: Option<u8>) -> String {
    let units = units.into();
    decimals.map_or_else(|| format!("{units} units"), |decimals| with_decimals(units, decimals))
}

pub(super) fn when(block_time: Option<i64>, slot: u64) -> String {
    block_time.map_or_else(|| format!("slot {slot}"), time)
}

fn time(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).map_or_else(|_| seconds.to_string(), |time| time.to_string())
}

/// Six significant digits.
fn price(price: f64) -> String {
    match price.log10().floor() as i32 {
        magnitude @ -9..=14 => format!("{price:.*}", (5 - magnitude).max(0) as usize),
        _ => format!("{price:.5e}"),
    }
}

fn short(key: &Pubkey) -> String {
    let text = key.as_str();
    names::symbol_of(key).map_or_else(|| format!("{}…{}", &text[..5], &text[text.len() - 4..]), String::from)
}
