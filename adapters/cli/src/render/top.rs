//! The rows of `top`.

use kb_sol_engine::read::Ranked;
use kb_sol_views::{Tokens, TopPool, TopToken, TopTrader};

use super::tokens::Labels;
use super::{MarketRow, usd};

fn cells(first: impl IntoIterator<Item = String>, row: &Ranked) -> Vec<String> {
    let totals =
        [usd::dollars(row.volume_usd), row.trade_count.to_string(), row.unvalued_trade_count.to_string()];
    first.into_iter().chain(totals).collect()
}

impl MarketRow for TopToken {
    const HEADINGS: &[&str] = &["token", "volume", "usd", "trades", "without usd"];

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let mint = &self.row.address;
        cells(
            [tokens.full(mint), tokens.amount(mint, self.row.volume.unwrap_or(0), self.decimals)],
            &self.row,
        )
    }
}

impl MarketRow for TopPool {
    const HEADINGS: &[&str] = &["pool", "venue", "base", "quote", "usd", "trades", "without usd"];

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let market = self.market(|mint| tokens.short(mint)).map(|cell| cell.unwrap_or("-".into()));
        cells([self.0.address.to_string()].into_iter().chain(market), &self.0)
    }
}

impl MarketRow for TopTrader {
    const HEADINGS: &[&str] = &["trader", "usd", "trades", "without usd"];

    fn cells(&self, _: &Tokens) -> Vec<String> {
        cells([self.0.address.to_string()], &self.0)
    }
}
