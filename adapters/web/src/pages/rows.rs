//! Each kind of row as cells of a table. Its time and its transaction are added by the list.

use kb_sol_engine::materialize::{
    FailedSwap, Graduation, LiquidityEvent, Side, Swap, Trade, Transfer, TransferKind, WRAPPED_SOL,
};
use kb_sol_views::text::{self, escaped};
use kb_sol_views::{LaunchView, Listing, Tokens, Valued};
use maud::{Markup, html};

use super::parts::{self, address, amount, badge, dollars, key, number, optional_address, optional_amount};
use super::table::Heading::{self, Figure, Text};

/// In characters.
const LONGEST_NAME: usize = 32;

pub(super) trait Shown: Listing {
    /// The path of its list, and its kind in the feed.
    const KIND: &str;
    const TITLE: &str;
    const HEADINGS: &[Heading];

    fn cells(&self, tokens: &Tokens) -> Vec<Markup>;
}

/// A venue's name, which leads to the pool.
fn venue(surface: &str, pool: &kb_sol_engine::Pubkey) -> Markup {
    html! { span.dim { (escaped(surface)) } " " (key("pool", pool.as_str())) }
}

impl Shown for Valued<Trade> {
    const KIND: &str = "trades";
    const TITLE: &str = "Trades";
    const HEADINGS: &[Heading] = &[
        Text("Side"),
        Figure("Amount"),
        Figure("For"),
        Figure("Price"),
        Figure("Value"),
        Text("Trader"),
        Text("Pool"),
    ];

    fn cells(&self, tokens: &Tokens) -> Vec<Markup> {
        let trade = &self.row;
        let (base, quote) = trade.side.arrange(
            amount(tokens, &trade.input_mint, trade.input_amount, trade.input_decimals),
            amount(tokens, &trade.output_mint, trade.output_amount, trade.output_decimals),
        );
        vec![
            badge(if trade.side == Side::Buy { "good" } else { "bad" }, trade.side.as_str()),
            base,
            quote,
            number(tokens.price(trade.pair(), trade.price)),
            dollars(self.usd),
            optional_address(trade.trader),
            venue(&trade.surface, &trade.pool),
        ]
    }
}

/// What a swap's trader paid and got.
pub(super) fn sides(swap: &Swap, tokens: &Tokens) -> [Markup; 2] {
    let sides = [
        (swap.input_mint, swap.input_amount, swap.input_decimals),
        (swap.output_mint, swap.output_amount, swap.output_decimals),
    ];
    sides.map(|(mint, units, decimals)| {
        html! {
            @if !swap.is_exact { abbr title="The pool's amount stands in for the trader's" { "~" } }
            (amount(tokens, &mint, units, decimals))
        }
    })
}

impl Shown for Valued<Swap> {
    const KIND: &str = "swaps";
    const TITLE: &str = "Swaps";
    const HEADINGS: &[Heading] =
        &[Text("Trader"), Figure("Paid"), Figure("Got"), Figure("Value"), Text("Through")];

    fn cells(&self, tokens: &Tokens) -> Vec<Markup> {
        let (swap, [paid, got]) = (&self.row, sides(&self.row, tokens));
        let route = html! {
            @if let Some(router) = &swap.router { (parts::program(router)) " " }
            span.dim { (text::counted(swap.leg_count.into(), "pool")) }
        };
        vec![
            swap.trader.as_ref().map_or_else(|| badge("", "unsettled"), address),
            paid,
            got,
            dollars(self.usd),
            route,
        ]
    }
}

impl Shown for FailedSwap {
    const KIND: &str = "failed-swaps";
    const TITLE: &str = "Failed swaps";
    const HEADINGS: &[Heading] =
        &[Text("Trader"), Figure("Offered"), Figure("Wanted"), Text("Venue"), Text("Error")];

    fn cells(&self, tokens: &Tokens) -> Vec<Markup> {
        let error =
            self.error_name.as_ref().map(escaped).or(self.error_code.map(|code| format!("Custom {code}")));
        vec![
            optional_address(self.trader),
            optional_amount(tokens, self.input_mint, self.amount_in, self.input_decimals),
            optional_amount(tokens, self.output_mint, self.min_amount_out, self.output_decimals),
            html! { (escaped(&self.surface)) },
            error.map_or_else(parts::none, |error| badge("bad", &error)),
        ]
    }
}

/// What a transfer moved.
pub(super) fn moved(transfer: &Transfer, tokens: &Tokens) -> Markup {
    match transfer.mint {
        _ if transfer.kind == TransferKind::Confidential => html! { "a hidden amount" },
        Some(mint) => html! {
            (amount(tokens, &mint, transfer.amount, transfer.decimals))
            @if mint == WRAPPED_SOL { span.dim { " wrapped" } }
        },
        None if transfer.kind == TransferKind::UnknownMint => {
            number(text::amount(transfer.amount, transfer.decimals))
        }
        None => parts::sol(transfer.amount),
    }
}

impl Shown for Valued<Transfer> {
    const KIND: &str = "transfers";
    const TITLE: &str = "Transfers";
    const HEADINGS: &[Heading] = &[Text("Kind"), Figure("Amount"), Figure("Value"), Text("From"), Text("To")];

    fn cells(&self, tokens: &Tokens) -> Vec<Markup> {
        let transfer = &self.row;
        vec![
            badge("", &transfer.kind.as_str().replace('_', " ")),
            moved(transfer, tokens),
            dollars(self.usd),
            optional_address(transfer.source_owner.or(transfer.source)),
            optional_address(transfer.destination_owner.or(transfer.destination)),
        ]
    }
}

impl Shown for LaunchView {
    const KIND: &str = "launches";
    const TITLE: &str = "Launches";
    const HEADINGS: &[Heading] =
        &[Text("Token"), Text("Name"), Text("Creator"), Text("Curve"), Text("Graduated to")];

    fn cells(&self, tokens: &Tokens) -> Vec<Markup> {
        let launch = &self.launch;
        vec![
            parts::token(tokens, &launch.mint),
            parts::claim(&launch.name, LONGEST_NAME),
            address(&launch.creator),
            venue(&launch.surface, &launch.pool),
            self.graduation
                .as_ref()
                .map_or_else(parts::none, |moved| venue(&moved.pool_surface, &moved.pool)),
        ]
    }
}

impl Shown for Graduation {
    const KIND: &str = "graduations";
    const TITLE: &str = "Graduations";
    const HEADINGS: &[Heading] = &[Figure("Amount"), Figure("With"), Text("From"), Text("To")];

    fn cells(&self, tokens: &Tokens) -> Vec<Markup> {
        vec![
            optional_amount(tokens, Some(self.mint), self.amount, self.decimals),
            optional_amount(tokens, Some(self.quote_mint), self.quote_amount, self.quote_decimals),
            venue(&self.surface, &self.curve),
            venue(&self.pool_surface, &self.pool),
        ]
    }
}

impl Shown for LiquidityEvent {
    const KIND: &str = "liquidity";
    const TITLE: &str = "Liquidity";
    const HEADINGS: &[Heading] =
        &[Text("Kind"), Figure("Base"), Figure("Quote"), Text("Provider"), Text("Pool")];

    fn cells(&self, tokens: &Tokens) -> Vec<Markup> {
        vec![
            badge("", self.kind.as_str()),
            optional_amount(tokens, self.base_mint, self.base_amount, self.base_decimals),
            optional_amount(tokens, self.quote_mint, self.quote_amount, self.quote_decimals),
            address(&self.provider),
            venue(&self.surface, &self.pool),
        ]
    }
}
