//! The rows of `top`.

use kb_sol_engine::Pubkey;
use kb_sol_engine::read::Ranked;
use serde_json::Value;

use super::markets::{MarketRow, whole_tokens};
use super::{Tokens, usd};

const TOTALS: [&str; 3] = ["volume_usd", "trade_count", "unvalued_trade_count"];

/// Its address and its totals, and then `more`.
fn values(row: &Ranked, more: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let totals = [usd::number(row.volume_usd), row.trade_count.into(), row.unvalued_trade_count.into()];
    [row.address.as_str().into()].into_iter().chain(totals).chain(more).collect()
}

fn cells(first: impl IntoIterator<Item = String>, row: &Ranked) -> Vec<String> {
    let totals =
        [usd::dollars(row.volume_usd), row.trade_count.to_string(), row.unvalued_trade_count.to_string()];
    first.into_iter().chain(totals).collect()
}

pub(crate) struct TopToken {
    pub(crate) row: Ranked,
    pub(crate) decimals: Option<u8>,
}

impl MarketRow for TopToken {
    const HEADINGS: &[&str] = &["token", "volume", "usd", "trades", "without usd"];

    fn columns() -> impl Iterator<Item = &'static str> {
        ["mint"].into_iter().chain(TOTALS).chain(["volume", "decimals", "tokens"])
    }

    fn values(&self) -> Vec<Value> {
        let volume = self.row.volume.unwrap_or(0);
        values(
            &self.row,
            [volume.to_string().into(), self.decimals.into(), whole_tokens(volume, self.decimals)],
        )
    }

    fn mints(&self) -> Vec<Pubkey> {
        vec![self.row.address]
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let mint = &self.row.address;
        cells(
            [tokens.full(mint), tokens.amount(mint, self.row.volume.unwrap_or(0), self.decimals)],
            &self.row,
        )
    }
}

pub(crate) struct TopPool(pub(crate) Ranked);

impl TopPool {
    /// Its venue, its base and its quote.
    fn market(&self, spell: impl Fn(&Pubkey) -> String) -> [Option<String>; 3] {
        let market = self.0.market.as_ref();
        let all =
            market.map(|(venue, pair)| [venue.clone(), spell(&pair.base_mint), spell(&pair.quote_mint)]);
        all.map_or_else(Default::default, |all| all.map(Some))
    }
}

impl MarketRow for TopPool {
    const HEADINGS: &[&str] = &["pool", "venue", "base", "quote", "usd", "trades", "without usd"];

    fn columns() -> impl Iterator<Item = &'static str> {
        ["pool"].into_iter().chain(TOTALS).chain(["surface", "base_mint", "quote_mint"])
    }

    fn values(&self) -> Vec<Value> {
        values(&self.0, self.market(Pubkey::to_string).map(Value::from))
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.0.market.iter().flat_map(|(_, pair)| pair.mints()).collect()
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let market = self.market(|mint| tokens.short(mint)).map(|cell| cell.unwrap_or("-".into()));
        cells([self.0.address.to_string()].into_iter().chain(market), &self.0)
    }
}

pub(crate) struct TopTrader(pub(crate) Ranked);

impl MarketRow for TopTrader {
    const HEADINGS: &[&str] = &["trader", "usd", "trades", "without usd"];

    fn columns() -> impl Iterator<Item = &'static str> {
        ["trader"].into_iter().chain(TOTALS)
    }

    fn values(&self) -> Vec<Value> {
        values(&self.0, [])
    }

    fn mints(&self) -> Vec<Pubkey> {
        Vec::new()
    }

    fn cells(&self, _: &Tokens) -> Vec<String> {
        cells([self.0.address.to_string()], &self.0)
    }
}
