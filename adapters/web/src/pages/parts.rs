//! Addresses, amounts and times, as every page shows them.

use kb_sol_engine::materialize::{Pair, Usd};
use kb_sol_engine::{Pubkey, Signature};
use kb_sol_views::text::{self, escaped};
use kb_sol_views::{Tokens, names};
use maud::{Markup, html};

/// In characters. A token's own page has more.
pub(super) const LONGEST_SYMBOL: usize = 14;

/// Text with commands in backticks.
pub(super) fn advice(text: &str) -> Markup {
    html! {
        @for (index, part) in escaped(text).split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

pub(super) fn none() -> Markup {
    html! { span.dim { "–" } }
}

pub(super) fn badge(class: &str, text: &str) -> Markup {
    html! { span class={ "badge " (class) } { (text) } }
}

/// Text from the chain, cut to `longest` characters. It cannot reorder or cover what is around it.
pub(super) fn claim(text: &str, longest: usize) -> Markup {
    let kept = String::from_iter(text.chars().take(longest));
    html! { bdi.claim { (escaped(&kept)) @if kept.len() < text.len() { "…" } } }
}

pub(super) fn ends(text: &str) -> String {
    format!("{}…{}", &text[..4], &text[text.len() - 4..])
}

fn copy(text: &str) -> Markup {
    html! { button.copy type="button" data-copy=(text) aria-label={ "Copy " (ends(text)) } {} }
}

/// The button that pauses updates. A page that has one is updated on a timer, and sooner on an event of `feed`.
pub(super) fn live(feed: Option<&str>) -> Markup {
    html! { button.live type="button" data-feed=(feed.unwrap_or_default()) hidden { "Live" } }
}

/// A link to `/kind/text`, and a button that copies the text.
fn reference(kind: &str, text: &str, label: Markup) -> Markup {
    html! {
        span.ref {
            a href={ "/" (kind) "/" (text) } title=(text) { (label) }
            (copy(text))
        }
    }
}

/// An address or a signature in full.
pub(super) fn whole(kind: &str, text: &str) -> Markup {
    html! { span.whole { (reference(kind, text, html! { span.key { (text) } })) } }
}

pub(super) fn key(kind: &str, text: &str) -> Markup {
    reference(kind, text, html! { span.key { (ends(text)) } })
}

pub(super) fn address(address: &Pubkey) -> Markup {
    named("address", address)
}

pub(super) fn optional_address(key: Option<Pubkey>) -> Markup {
    key.as_ref().map_or_else(none, address)
}

pub(super) fn program(id: &Pubkey) -> Markup {
    named("program", id)
}

fn named(kind: &str, address: &Pubkey) -> Markup {
    match names::of(address) {
        Some(name) => reference(kind, address.as_str(), html! { (name) }),
        None => key(kind, address.as_str()),
    }
}

pub(super) fn signature(signature: &Signature) -> Markup {
    key("tx", signature.as_str())
}

pub(super) fn slot(slot: u64) -> Markup {
    html! { a href={ "/slot/" (slot) } { (slot) } }
}

/// Only a well-known mint goes by its symbol alone. Any other symbol is a claim, and stands beside its mint.
fn token_label(tokens: &Tokens, mint: &Pubkey) -> Markup {
    html! {
        @if let Some(symbol) = names::symbol_of(mint) {
            b { (symbol) }
        } @else if let Some(symbol) = tokens.claim(mint) {
            (claim(symbol, LONGEST_SYMBOL)) " " span.key.dim { (ends(mint.as_str())) }
            @if names::is_lookalike(symbol) { " " (badge("bad", "lookalike")) }
        } @else {
            span.key { (ends(mint.as_str())) }
        }
    }
}

pub(super) fn token(tokens: &Tokens, mint: &Pubkey) -> Markup {
    reference("token", mint.as_str(), token_label(tokens, mint))
}

pub(super) fn pair_path(pair: Pair) -> String {
    format!("/pair/{}/{}", pair.base_mint, pair.quote_mint)
}

pub(super) fn pair_label(tokens: &Tokens, pair: Pair) -> Markup {
    html! { (token_label(tokens, &pair.base_mint)) span.dim { " / " } (token_label(tokens, &pair.quote_mint)) }
}

pub(super) fn pair(tokens: &Tokens, pair: Pair) -> Markup {
    html! { a.pair href=(pair_path(pair)) { (pair_label(tokens, pair)) } }
}

/// The same with a button that copies each mint.
pub(super) fn pair_to_copy(tokens: &Tokens, pair: Pair) -> Markup {
    let side = |mint: &Pubkey| html! { span.ref { a href=(pair_path(pair)) { (token_label(tokens, mint)) } (copy(mint.as_str())) } };
    html! { (side(&pair.base_mint)) span.dim { " / " } (side(&pair.quote_mint)) }
}

/// Decimal text with its thousands set apart. No digit is dropped.
pub(super) fn number(text: impl ToString) -> Markup {
    let text = text.to_string();
    let (sign, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let (whole, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    let mut grouped = String::from(sign);
    for (index, digit) in whole.char_indices() {
        grouped
            .extend((index > 0 && (whole.len() - index) % 3 == 0).then_some(',').into_iter().chain([digit]));
    }
    html! { span.number { (grouped) @if whole == "0" { (rest) } @else if !rest.is_empty() { span.fraction { (rest) } } } }
}

/// So much of a token.
pub(super) fn amount(tokens: &Tokens, mint: &Pubkey, units: impl Into<i128>, decimals: Option<u8>) -> Markup {
    html! { span.amount { (number(tokens.amount(mint, units, decimals))) " " (token(tokens, mint)) } }
}

/// The same for what may be unknown.
pub(super) fn optional_amount(
    tokens: &Tokens,
    mint: Option<Pubkey>,
    units: Option<u64>,
    decimals: Option<u8>,
) -> Markup {
    match (mint, units) {
        (Some(mint), Some(units)) => amount(tokens, &mint, units, decimals),
        (Some(mint), None) => token(tokens, &mint),
        (None, Some(units)) => number(text::amount(units, None)),
        (None, None) => none(),
    }
}

pub(super) fn sol(lamports: impl Into<i128>) -> Markup {
    html! { span.amount { (number(text::with_decimals(lamports, text::SOL_DECIMALS))) " SOL" } }
}

pub(super) fn dollars(value: Option<Usd>) -> Markup {
    match value.map(Usd::to_f64) {
        Some(value) if value > 0.0 && value < 0.005 => html! { span.number { "<$0.01" } },
        Some(value) => number(format!("{}${:.2}", if value <= -0.005 { "-" } else { "" }, value.abs())),
        None => none(),
    }
}

/// In the colour of a gain or a loss.
pub(super) fn toned(sign: i128, content: Markup) -> Markup {
    html! { span.up[sign > 0].down[sign < 0] { (content) } }
}

pub(super) fn time(seconds: i64) -> Markup {
    html! { (bare_time(seconds)) " " span.dim { "UTC" } }
}

fn bare_time(seconds: i64) -> Markup {
    match jiff::Timestamp::from_second(seconds) {
        Ok(time) => {
            html! { time datetime=(time) { span.dim { (time.strftime("%F")) } " " (time.strftime("%T")) } }
        }
        Err(_) => html! { (seconds) },
    }
}

/// For a column whose heading names the zone.
pub(super) fn when(block_time: Option<i64>, in_slot: u64) -> Markup {
    block_time.map_or_else(|| html! { span.dim { "slot " } (slot(in_slot)) }, bare_time)
}

/// A page's heading, under the kind of thing that it shows.
pub(super) fn heading(kind: &str, title: Markup, below: Markup) -> Markup {
    html! { header.subject { p.kind { (kind) } h1 { (title) } (below) } }
}

/// Labelled figures in a row. Those with no value are left out.
pub(super) fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, Option<Markup>)>) -> Markup {
    html! {
        dl.facts {
            @for (label, value) in facts {
                @if let Some(value) = value { div { dt { (label) } dd { (value) } } }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn thousands_are_set_apart_and_every_digit_stays() {
        let plain = |text| number(text).0.split(['<', '>']).step_by(2).collect::<String>();
        let numbers =
            ["0.000005", "999", "-1000", "+18446744073.709551615", "-$1234.50", "1000 units", "1.5e-12", "-"];
        let shown = [
            "0.000005",
            "999",
            "-1,000",
            "+18,446,744,073.709551615",
            "-$1,234.50",
            "1,000 units",
            "1.5e-12",
            "-",
        ];
        assert_eq!(numbers.map(plain), shown);
    }
}
