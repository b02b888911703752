//! Trades and candles as rows of a table or of CSV.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Candle, Trade};
use kb_sol_engine::store::Row;
use serde_json::Value;

use super::amounts::with_decimals;
use super::{Tokens, names};

pub(crate) trait MarketRow {
    const HEADINGS: &[&str];

    /// The members of its JSON, in the order of the CSV. Scripts rely on it, so a new one goes last.
    fn columns() -> impl Iterator<Item = &'static str>;

    /// One for each of the columns.
    fn values(&self) -> Vec<Value>;

    /// The tokens that its cells show.
    fn mints(&self) -> Vec<Pubkey>;

    fn cells(&self, tokens: &Tokens) -> Vec<String>;
}

/// These are kept for the token catalog, and say nothing of a trade.
const NOT_PRINTED: [&str; 2] = ["input_program_id", "output_program_id"];

pub(super) fn columns_of<R: Row>() -> impl Iterator<Item = &'static str> {
    R::TABLE.columns.iter().map(|column| column.name).filter(|name| !NOT_PRINTED.contains(name))
}

pub(super) fn values_of(row: &impl Row) -> impl Iterator<Item = Value> {
    row.to_json_members().into_iter().filter(|(name, _)| !NOT_PRINTED.contains(name)).map(|(_, value)| value)
}

impl MarketRow for Trade {
    const HEADINGS: &[&str] =
        &["time", "venue", "side", "amount", "base", "for", "quote", "price", "trader", "signature"];

    fn columns() -> impl Iterator<Item = &'static str> {
        columns_of::<Self>()
    }

    fn values(&self) -> Vec<Value> {
        values_of(self).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.pair().mints().into()
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let (base, quote) = (self.side).arrange(
            tokens.amount(&self.input_mint, self.input_amount, self.input_decimals),
            tokens.amount(&self.output_mint, self.output_amount, self.output_decimals),
        );
        vec![
            when(self.block_time, self.slot),
            self.surface.clone(),
            self.side.to_string(),
            base,
            tokens.short(&self.base_mint),
            quote,
            tokens.short(&self.quote_mint),
            tokens.price(self.pair(), self.price),
            self.trader.as_ref().map_or("-".into(), short),
            self.signature.to_string(),
        ]
    }
}

/// A candle, with the decimals that its volumes are read by.
pub(crate) struct CandleView {
    pub(crate) candle: Candle,
    pub(crate) base_decimals: Option<u8>,
    pub(crate) quote_decimals: Option<u8>,
}

impl MarketRow for CandleView {
    const HEADINGS: &[&str] =
        &["start", "base", "quote", "open", "high", "low", "close", "base volume", "quote volume", "trades"];

    fn columns() -> impl Iterator<Item = &'static str> {
        columns_of::<Candle>().chain(["base_decimals", "quote_decimals"])
    }

    fn values(&self) -> Vec<Value> {
        values_of(&self.candle).chain([self.base_decimals.into(), self.quote_decimals.into()]).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.candle.pair().mints().into()
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let candle = &self.candle;
        let mints = candle.pair().mints();
        let mints = mints.map(|mint| tokens.full(&mint));
        let prices = [candle.open, candle.high, candle.low, candle.close]
            .map(|price| tokens.price(candle.pair(), price));
        let counts = [
            tokens.amount(&candle.base_mint, candle.base_volume, self.base_decimals),
            tokens.amount(&candle.quote_mint, candle.quote_volume, self.quote_decimals),
            candle.trade_count.to_string(),
        ];
        [time(candle.start_time)].into_iter().chain(mints).chain(prices).chain(counts).collect()
    }
}

pub(super) fn amount(units: impl Into<i128>, decimals: Option<u8>) -> String {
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
pub(super) fn price(price: Option<f64>) -> String {
    let Some(price) = price else { return "-".into() };
    match price.log10().floor() as i32 {
        magnitude @ -9..=14 => format!("{price:.*}", (5 - magnitude).max(0) as usize),
        _ => format!("{price:.5e}"),
    }
}

pub(super) fn short(key: &Pubkey) -> String {
    let text = key.as_str();
    names::symbol_of(key).map_or_else(|| format!("{}…{}", &text[..5], &text[text.len() - 4..]), String::from)
}
