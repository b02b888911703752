//! The arguments of the commands that list trades, candles and other rows.

use std::ops::RangeInclusive;

use clap::Args;
use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Pair, Resolution, Side, Usd, WholeAmount};
use kb_sol_engine::read::{MarketFilter, Ranking};
use kb_sol_views::filters::{mint, pair, slot_range, time};

#[derive(Args)]
pub(crate) struct Listing {
    /// Only the latest N [default: 50 in a table, else all]
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<u32>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    pub(crate) csv: bool,
    /// Add each token's name, symbol and multiplier to JSON or CSV; anyone can give a token any name
    #[arg(long)]
    pub(crate) names: bool,
    #[command(flatten)]
    pub(crate) filter: Filter,
}

#[derive(Args)]
pub(crate) struct Filter {
    /// Between these two mints, with the first priced in the second; SOL, USDC and other quotes stand for theirs
    #[arg(long, value_name = "BASE/QUOTE", value_parser = pair, help_heading = FILTER)]
    pair: Option<Pair>,
    /// In this pool
    #[arg(long, value_name = "KEY", help_heading = FILTER)]
    pool: Option<Pubkey>,
    /// With this mint on either side
    #[arg(long, value_name = "MINT", value_parser = mint, help_heading = FILTER)]
    mint: Option<Pubkey>,
    /// By this trader
    #[arg(long, value_name = "ADDRESS|LABEL", help_heading = FILTER)]
    pub(crate) trader: Option<String>,
    /// From this time on: 2026-01-31, 2026-01-31T12:00:00Z, seconds since 1970, or an age such as 12h
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = FILTER)]
    since: Option<i64>,
    /// Before this time
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = FILTER)]
    until: Option<i64>,
    /// In this inclusive range of slots; either end may be left out
    #[arg(long, value_name = "A..B", value_parser = slot_range, help_heading = FILTER)]
    slots: Option<RangeInclusive<u64>>,
    /// On this venue, such as pump_swap
    #[arg(long, value_name = "NAME", help_heading = FILTER)]
    venue: Option<String>,
    /// That buy or sell the base of --pair, else --mint, else their own base
    #[arg(long, value_name = "buy|sell", help_heading = FILTER)]
    side: Option<Side>,
    /// Of at least so many whole tokens of --mint, or else of the base of --pair
    #[arg(long, value_name = "TOKENS", help_heading = FILTER)]
    min_amount: Option<WholeAmount>,
    /// Of at most so many
    #[arg(long, value_name = "TOKENS", help_heading = FILTER)]
    max_amount: Option<WholeAmount>,
    /// Worth at least so many dollars
    #[arg(long, value_name = "USD", help_heading = FILTER)]
    min_usd: Option<Usd>,
    /// Worth at most so many
    #[arg(long, value_name = "USD", help_heading = FILTER)]
    max_usd: Option<Usd>,
}

const FILTER: &str = "Filter (all must hold)";

impl Filter {
    pub(crate) fn with_trader(&self, trader: Option<Pubkey>) -> MarketFilter {
        let mut filter = MarketFilter::default();
        (filter.pair, filter.pool, filter.mint, filter.trader) = (self.pair, self.pool, self.mint, trader);
        (filter.since, filter.until) = (self.since, self.until);
        (filter.slots, filter.venue, filter.side) = (self.slots.clone(), self.venue.clone(), self.side);
        (filter.min_amount, filter.max_amount) = (self.min_amount, self.max_amount);
        (filter.min_usd, filter.max_usd) = (self.min_usd, self.max_usd);
        filter
    }
}

/// Leaves flags of [`Filter`] that a command refuses out of its help.
pub(super) fn hiding(ids: &'static [&'static str]) -> impl FnMut(clap::Arg) -> clap::Arg {
    move |arg| if ids.contains(&arg.get_id().as_str()) { arg.hide(true) } else { arg }
}

#[derive(Args)]
#[command(mut_args = hiding(&["slots", "venue", "side", "min_amount", "max_amount", "min_usd", "max_usd"]))]
pub(crate) struct Candles {
    /// How long each lasts: 1s, 1m, 5m, 15m, 1h or 1d
    #[arg(long, visible_alias = "interval", value_name = "R", default_value = "1m")]
    pub(crate) resolution: Resolution,
    #[command(flatten)]
    pub(crate) listing: Listing,
}

#[derive(Args)]
pub(crate) struct Top {
    /// What to rank
    #[arg(value_name = "tokens|pools|traders")]
    pub(crate) ranking: Ranking,
    /// Only the first N [default: 20 in a table, else all]
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    pub(crate) csv: bool,
    /// Add each token's name, symbol and multiplier to JSON or CSV; anyone can give a token any name
    #[arg(long)]
    pub(crate) names: bool,
    #[command(flatten)]
    pub(crate) filter: Filter,
}
