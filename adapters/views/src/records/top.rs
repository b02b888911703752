//! The rows of rankings.

use kb_sol_engine::Pubkey;
use kb_sol_engine::read::Ranked;
use kb_sol_engine::store::Column;
use kb_sol_engine::store::ColumnType::{Float, Integer, Text, Total};
use serde_json::Value;

use super::{Record, dollars, optional, required, whole_tokens};

/// Its address under the name `address`, and its totals.
fn columns(address: &'static str) -> impl Iterator<Item = Column> {
    let counts = ["trade_count", "unvalued_trade_count"].map(|name| required(name, Integer));
    [required(address, Text), optional("volume_usd", Float)].into_iter().chain(counts)
}

/// The values of those, and then `more`.
fn values(row: &Ranked, more: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let totals = [dollars(row.volume_usd), row.trade_count.into(), row.unvalued_trade_count.into()];
    [row.address.as_str().into()].into_iter().chain(totals).chain(more).collect()
}

/// A ranked token.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TopToken {
    /// What was traded of it.
    pub row: Ranked,
    /// Its decimals.
    pub decimals: Option<u8>,
}

impl Record for TopToken {
    fn columns() -> impl Iterator<Item = Column> {
        columns("mint").chain([
            required("volume", Total),
            optional("decimals", Integer),
            optional("tokens", Text),
        ])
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
}

/// A ranked pool.
#[derive(Debug, Clone)]
pub struct TopPool(pub Ranked);

impl TopPool {
    /// Its venue, its base and its quote.
    pub fn market(&self, spell: impl Fn(&Pubkey) -> String) -> [Option<String>; 3] {
        let Some((venue, pair)) = &self.0.market else { return Default::default() };
        [
            Some(venue.clone()),
            pair.map(|pair| spell(&pair.base_mint)),
            pair.map(|pair| spell(&pair.quote_mint)),
        ]
    }
}

impl Record for TopPool {
    fn columns() -> impl Iterator<Item = Column> {
        columns("pool").chain(["surface", "base_mint", "quote_mint"].map(|name| optional(name, Text)))
    }

    fn values(&self) -> Vec<Value> {
        values(&self.0, self.market(Pubkey::to_string).map(Value::from))
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.0.market.iter().filter_map(|(_, pair)| *pair).flat_map(|pair| pair.mints()).collect()
    }
}

/// A ranked trader.
#[derive(Debug, Clone)]
pub struct TopTrader(pub Ranked);

impl Record for TopTrader {
    fn columns() -> impl Iterator<Item = Column> {
        columns("trader")
    }

    fn values(&self) -> Vec<Value> {
        values(&self.0, [])
    }

    fn mints(&self) -> Vec<Pubkey> {
        Vec::new()
    }
}
