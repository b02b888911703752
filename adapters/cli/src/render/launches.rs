//! Launches, graduations and liquidity events as rows of a table.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Graduation, Launch, LiquidityEvent};
use kb_sol_views::text::short;
use kb_sol_views::{LaunchView, Tokens};

use super::MarketRow;
use super::markets::when;
use super::tokens::{LONGEST_SYMBOL, Labels, quoted};

/// In characters. `--json` has all of it.
const LONGEST_NAME: usize = 32;

impl MarketRow for Launch {
    const HEADINGS: &[&str] = &["time", "venue", "mint", "symbol", "name", "quote", "creator", "signature"];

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

impl MarketRow for LaunchView {
    const HEADINGS: &[&str] =
        &["time", "venue", "mint", "symbol", "name", "quote", "creator", "graduated to", "signature"];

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
