//! Launches, graduations and liquidity events as rows of a table or of CSV.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Graduation, Launch, LiquidityEvent};
use serde_json::Value;

use super::markets::{FOR_PEOPLE, columns_of, short, time, values_of, when, whole_tokens};
use super::tokens::{LONGEST_SYMBOL, quoted};
use super::{MarketRow, Tokens};

/// In characters. `--json` has all of it.
const LONGEST_NAME: usize = 32;

impl MarketRow for Launch {
    const HEADINGS: &[&str] = &["time", "venue", "mint", "symbol", "name", "quote", "creator", "signature"];

    fn columns() -> impl Iterator<Item = &'static str> {
        columns_of::<Self>().chain(["time"])
    }

    fn values(&self) -> Vec<Value> {
        values_of(self).chain([self.block_time.map(time).into()]).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        vec![self.quote_mint]
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        vec![
            when(self.block_time, self.slot),
            self.surface.clone(),
            self.mint.to_string(),
            quoted(&self.symbol, LONGEST_SYMBOL),
            quoted(&self.name, LONGEST_NAME),
            tokens.short(&self.quote_mint),
            short(&self.creator),
            self.signature.to_string(),
        ]
    }
}

/// A launch, with what became of it.
pub(crate) struct LaunchView {
    pub(crate) launch: Launch,
    pub(crate) graduation: Option<Graduation>,
}

impl MarketRow for LaunchView {
    const HEADINGS: &[&str] =
        &["time", "venue", "mint", "symbol", "name", "quote", "creator", "graduated to", "signature"];

    fn columns() -> impl Iterator<Item = &'static str> {
        Launch::columns().chain(["graduated_pool"])
    }

    fn values(&self) -> Vec<Value> {
        let pool = self.graduation.as_ref().map(|graduation| graduation.pool.as_str());
        self.launch.values().into_iter().chain([pool.into()]).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.launch.mints()
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let mut cells = self.launch.cells(tokens);
        let pool =
            |graduation: &Graduation| format!("{} {}", graduation.pool_surface, short(&graduation.pool));
        cells.insert(cells.len() - 1, self.graduation.as_ref().map_or("-".into(), pool));
        cells
    }
}

impl MarketRow for Graduation {
    const HEADINGS: &[&str] =
        &["time", "venue", "amount", "mint", "with", "quote", "to", "pool", "signature"];

    fn columns() -> impl Iterator<Item = &'static str> {
        columns_of::<Self>().chain(FOR_PEOPLE)
    }

    fn values(&self) -> Vec<Value> {
        values_of(self)
            .chain(for_people(
                self.block_time,
                [(self.amount, self.decimals), (self.quote_amount, self.quote_decimals)],
            ))
            .collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        vec![self.mint, self.quote_mint]
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        vec![
            when(self.block_time, self.slot),
            self.surface.clone(),
            amount(tokens, Some(self.mint), self.amount, self.decimals),
            tokens.full(&self.mint),
            amount(tokens, Some(self.quote_mint), self.quote_amount, self.quote_decimals),
            tokens.short(&self.quote_mint),
            self.pool_surface.clone(),
            self.pool.to_string(),
            self.signature.to_string(),
        ]
    }
}

impl MarketRow for LiquidityEvent {
    const HEADINGS: &[&str] =
        &["time", "venue", "kind", "amount", "base", "and", "quote", "pool", "provider", "signature"];

    fn columns() -> impl Iterator<Item = &'static str> {
        columns_of::<Self>().chain(FOR_PEOPLE)
    }

    fn values(&self) -> Vec<Value> {
        values_of(self)
            .chain(for_people(
                self.block_time,
                [(self.base_amount, self.base_decimals), (self.quote_amount, self.quote_decimals)],
            ))
            .collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.base_mint.into_iter().chain(self.quote_mint).collect()
    }

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let mint = |mint: Option<Pubkey>| mint.map_or("-".into(), |mint| tokens.short(&mint));
        vec![
            when(self.block_time, self.slot),
            self.surface.clone(),
            self.kind.to_string(),
            amount(tokens, self.base_mint, self.base_amount, self.base_decimals),
            mint(self.base_mint),
            amount(tokens, self.quote_mint, self.quote_amount, self.quote_decimals),
            mint(self.quote_mint),
            short(&self.pool),
            short(&self.provider),
            self.signature.to_string(),
        ]
    }
}

fn amount(tokens: &Tokens, mint: Option<Pubkey>, units: Option<u64>, decimals: Option<u8>) -> String {
    mint.zip(units).map_or("-".into(), |(mint, units)| tokens.amount(&mint, units, decimals))
}

/// The values of [`FOR_PEOPLE`], from the base units and the decimals of each side.
fn for_people(block_time: Option<i64>, sides: [(Option<u64>, Option<u8>); 2]) -> [Value; 3] {
    let [base, quote] =
        sides.map(|(units, decimals)| units.map_or(Value::Null, |units| whole_tokens(units, decimals)));
    [block_time.map(time).into(), base, quote]
}
