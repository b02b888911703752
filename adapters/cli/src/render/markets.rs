//! Trades and candles as rows of a table or of CSV.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Candle, Trade};
use kb_sol_engine::read::UsdCandle;
use kb_sol_engine::store::Row;
use serde_json::Value;

use super::amounts::with_decimals;
use super::{Tokens, names};

pub(crate) trait MarketRow {
    const HEADINGS: &[&str];

    fn headings() -> Vec<&'static str> {
        Self::HEADINGS.to_vec()
    }

    /// The members of its JSON, in the order of the CSV. Scripts rely on it, so a new one goes last.
    fn columns() -> impl Iterator<Item = &'static str>;

    /// One for each of the columns.
    fn values(&self) -> Vec<Value>;

    /// The tokens that its cells show.
    fn mints(&self) -> Vec<Pubkey>;

    fn cells(&self, tokens: &Tokens) -> Vec<String>;
}

/// The last member of every row that belongs to a transaction.
pub(crate) const PROVISIONAL: &str = "provisional";

/// These are kept for the token catalog, and say nothing of a trade.
const NOT_PRINTED: [&str; 2] = ["input_program_id", "output_program_id"];

/// The time in ISO 8601, and the two amounts in whole tokens.
pub(super) const FOR_PEOPLE: [&str; 3] = ["time", "base_tokens", "quote_tokens"];

/// So many of a candle's columns come before its decimals.
const BEFORE_DECIMALS: usize = 11;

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
        columns_of::<Self>().chain(FOR_PEOPLE)
    }

    fn values(&self) -> Vec<Value> {
        let (base, quote) = (self.side).arrange(
            whole_tokens(self.input_amount, self.input_decimals),
            whole_tokens(self.output_amount, self.output_decimals),
        );
        values_of(self).chain([self.block_time.map(time).into(), base, quote]).collect()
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
    pub(crate) usd: UsdCandle,
    pub(crate) pool: Option<Pubkey>,
    pub(crate) base_decimals: Option<u8>,
    pub(crate) quote_decimals: Option<u8>,
}

impl MarketRow for CandleView {
    const HEADINGS: &[&str] = &[
        "start",
        "base",
        "quote",
        "open",
        "high",
        "low",
        "close",
        "vwap",
        "base volume",
        "quote volume",
        "bought",
        "usd",
        "trades",
    ];

    fn columns() -> impl Iterator<Item = &'static str> {
        let in_dollars = ["open_usd", "high_usd", "low_usd", "close_usd", "volume_usd"];
        let own = || columns_of::<Candle>();
        (own().take(BEFORE_DECIMALS).chain(["base_decimals", "quote_decimals"]))
            .chain(own().skip(BEFORE_DECIMALS))
            .chain(["pool"])
            .chain(in_dollars)
            .chain(FOR_PEOPLE)
    }

    fn values(&self) -> Vec<Value> {
        let Self { candle, usd, base_decimals, quote_decimals, pool } = *self;
        let mut values = Vec::from_iter(values_of(&candle));
        values.splice(BEFORE_DECIMALS..BEFORE_DECIMALS, [base_decimals.into(), quote_decimals.into()]);
        values.push(pool.map(|pool| pool.to_string()).into());
        values.extend([usd.open, usd.high, usd.low, usd.close].map(Value::from));
        values.extend([
            super::usd::number(usd.volume),
            time(candle.start_time).into(),
            whole_tokens(candle.base_volume, base_decimals),
            whole_tokens(candle.quote_volume, quote_decimals),
        ]);
        values
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.candle.pair().mints().into()
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let candle = &self.candle;
        let mints = candle.pair().mints();
        let mints = mints.map(|mint| tokens.full(&mint));
        let prices = [candle.open, candle.high, candle.low, candle.close, candle.vwap]
            .map(|price| tokens.price(candle.pair(), price));
        let counts = [
            tokens.amount(&candle.base_mint, candle.base_volume, self.base_decimals),
            tokens.amount(&candle.quote_mint, candle.quote_volume, self.quote_decimals),
            candle
                .buy_base_volume
                .map_or("-".into(), |bought| tokens.amount(&candle.base_mint, bought, self.base_decimals)),
            super::usd::dollars(self.usd.volume),
            candle.trade_count.to_string(),
        ];
        [time(candle.start_time)].into_iter().chain(mints).chain(prices).chain(counts).collect()
    }
}

pub(super) fn amount(units: impl Into<i128>, decimals: Option<u8>) -> String {
    let units = units.into();
    decimals.map_or_else(|| format!("{units} units"), |decimals| with_decimals(units, decimals))
}

/// Exact decimal text, or null if the decimals are unknown.
pub(super) fn whole_tokens(units: impl Into<i128>, decimals: Option<u8>) -> Value {
    decimals.map(|decimals| with_decimals(units, decimals)).into()
}

pub(super) fn when(block_time: Option<i64>, slot: u64) -> String {
    block_time.map_or_else(|| format!("slot {slot}"), time)
}

pub(super) fn time(seconds: i64) -> String {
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
