//! Trades and candles as rows of a table.

use kb_sol_engine::materialize::Trade;
use kb_sol_views::text::{short, time};
use kb_sol_views::{CandleView, Record, Tokens};

use super::tokens::Labels;

/// A record as a row of a table.
pub(crate) trait MarketRow: Record {
    const HEADINGS: &[&str];

    fn headings() -> Vec<&'static str> {
        Self::HEADINGS.to_vec()
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String>;

    /// Whether it has a place for a dollar value, and none to show.
    fn lacks_value(&self) -> bool {
        false
    }
}

impl MarketRow for Trade {
    const HEADINGS: &[&str] =
        &["time", "venue", "side", "amount", "base", "for", "quote", "price", "trader", "signature"];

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

pub(super) fn when(block_time: Option<i64>, slot: u64) -> String {
    block_time.map_or_else(|| format!("slot {slot}"), time)
}
