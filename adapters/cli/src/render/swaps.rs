//! Swaps, failed swaps and transfers as rows of a table.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{FailedSwap, Swap, Transfer, TransferKind, WRAPPED_SOL};
use kb_sol_views::Tokens;
use kb_sol_views::text::{SOL_DECIMALS, short, with_decimals};

use super::markets::{MarketRow, when};
use super::tokens::Labels;

fn key(key: Option<Pubkey>) -> String {
    key.as_ref().map_or("-".into(), short)
}

fn program(id: Option<Pubkey>) -> String {
    id.and_then(|id| kb_sol_decoders::program_title(&id)).map_or_else(|| key(id), String::from)
}

impl MarketRow for Swap {
    const HEADINGS: &[&str] =
        &["time", "trader", "paid", "of", "got", "of", "legs", "router", "fees in SOL", "signature"];

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let about = if self.is_exact { "" } else { "~" };
        let fees = [self.network_fee, self.priority_fee, self.tip, self.platform_fee];
        vec![
            when(self.block_time, self.slot),
            self.trader.as_ref().map_or("unsettled".into(), short),
            format!("{about}{}", tokens.amount(&self.input_mint, self.input_amount, self.input_decimals)),
            tokens.short(&self.input_mint),
            format!("{about}{}", tokens.amount(&self.output_mint, self.output_amount, self.output_decimals)),
            tokens.short(&self.output_mint),
            self.leg_count.to_string(),
            program(self.router),
            with_decimals(fees.map(i128::from).iter().sum::<i128>(), SOL_DECIMALS),
            self.signature.to_string(),
        ]
    }
}

impl MarketRow for FailedSwap {
    const HEADINGS: &[&str] =
        &["time", "venue", "trader", "in", "of", "least out", "of", "error", "signature"];

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let mint = |mint: Option<Pubkey>| mint.map_or("-".into(), |mint| tokens.short(&mint));
        let asked = |mint: Option<Pubkey>, units: Option<u64>, decimals| match units {
            None => "-".into(),
            Some(u64::MAX) => "no limit".into(),
            Some(units) => tokens.asset_amount(mint.as_ref(), units.into(), decimals),
        };
        let code = || self.error_code.map_or("-".into(), |code| format!("Custom {code}"));
        vec![
            when(self.block_time, self.slot),
            self.surface.clone(),
            key(self.trader),
            asked(self.input_mint, self.amount_in, self.input_decimals),
            mint(self.input_mint),
            asked(self.output_mint, self.min_amount_out, self.output_decimals),
            mint(self.output_mint),
            self.error_name.clone().unwrap_or_else(code),
            self.signature.to_string(),
        ]
    }
}

impl MarketRow for Transfer {
    const HEADINGS: &[&str] = &["time", "kind", "amount", "of", "from", "to", "path", "signature"];

    fn cells(&self, tokens: &Tokens) -> Vec<String> {
        let asset = match self.mint {
            Some(WRAPPED_SOL) => "wSOL".into(),
            Some(mint) => tokens.short(&mint),
            None if self.kind == TransferKind::UnknownMint => "-".into(),
            None => "SOL".into(),
        };
        vec![
            when(self.block_time, self.slot),
            self.kind.to_string(),
            tokens.asset_amount(self.mint.as_ref(), self.amount.into(), self.decimals),
            asset,
            key(self.source_owner.or(self.source)),
            key(self.destination_owner.or(self.destination)),
            self.instruction_path.as_ref().map_or("-".into(), ToString::to_string),
            self.signature.to_string(),
        ]
    }
}
