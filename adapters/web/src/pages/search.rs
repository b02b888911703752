//! The search box, and the page that an address has.

use kb_sol_engine::read::{self, Identity};
use kb_sol_engine::{Pubkey, Signature};
use kb_sol_views::{Tokens, filters, names};
use maud::html;

use super::layout::Page;
use super::parts::{self, claim, heading};
use super::table::Heading::Text;
use super::table::{card, table};
use crate::parameters::{Arguments, Parameter, segment};
use crate::reply::{Failure, Result};
use crate::snapshot::Snapshot;

const QUERY: Parameter = Parameter::text("q", "What to look for");
const MOST_TOKENS: usize = 50;
/// In characters.
const LONGEST_NAME: usize = 64;

pub(super) enum Found {
    /// The path of its page.
    One(String),
    Several(Page),
}

pub(super) fn path_of(store: &Snapshot<'_>, address: &str) -> Result<String> {
    let address: Pubkey = segment("address", address)?;
    let kind = match read::identity(store, &address)? {
        Identity::Program => "program",
        Identity::Token => "token",
        Identity::Pool(_) => "pool",
        _ if names::symbol_of(&address).is_some() => "token",
        _ => "wallet",
    };
    Ok(format!("/{kind}/{address}"))
}

pub(super) fn find(store: &Snapshot<'_>, query: &str) -> Result<Found> {
    let text: String = Arguments::parse(query, &[QUERY])?.get(QUERY)?.unwrap_or_default();
    let text = text.trim();
    let label = || {
        read::wallets(store).map(|all| all.into_iter().find(|wallet| wallet.label.as_deref() == Some(text)))
    };
    let path = if text.is_empty() {
        "/".into()
    } else if let Ok(signature) = text.parse::<Signature>() {
        format!("/tx/{signature}")
    } else if text.parse::<Pubkey>().is_ok() {
        path_of(store, text)?
    } else if let Ok(pair) = filters::pair(
        &Vec::from_iter(text.split('/').map(|side| side.trim().trim_start_matches('$'))).join("/"),
    ) {
        parts::pair_path(pair)
    } else if let Some(mint) = names::mint_of(text.trim_start_matches('$')) {
        format!("/token/{mint}")
    } else if let Some(wallet) = label()? {
        format!("/wallet/{}", wallet.address)
    } else if let Ok(slot) = text.replace([',', '_'], "").parse::<u64>() {
        // A token may be called 420.
        let is_stored = slot <= i64::MAX as u64
            && !read::transactions(store, read::Involving::Slot(slot), read::Page::Last(1))?.is_empty();
        return if is_stored { None } else { by_symbol(store, text)? }
            .map_or(Ok(Found::One(format!("/slot/{slot}"))), Ok);
    } else {
        let cause = "that is no signature, address or slot, and no stored token has it as its symbol; a token gets its \
                     symbol when the transaction that named it is stored, which `kb-sol backfill --address MINT` does";
        return by_symbol(store, text)?.ok_or_else(|| Failure::not_found(cause));
    };
    Ok(Found::One(path))
}

/// Even one match is shown as a list, as a symbol proves nothing.
fn by_symbol(store: &Snapshot<'_>, symbol: &str) -> Result<Option<Found>> {
    let find = |symbol| Ok(read::tokens_with_symbol(store, symbol, MOST_TOKENS)?);
    let mints =
        store.summary(format!("symbol {symbol}"), || match (find(symbol)?, symbol.strip_prefix('$')) {
            (none, Some(bare)) if none.is_empty() => find(bare),
            (found, _) => Ok(found),
        })?;
    if mints.is_empty() {
        return Ok(None);
    }
    let tokens = Tokens::read(store, mints.iter().copied())?;
    let rows = mints.iter().map(|mint| {
        let name = tokens.get(mint).and_then(|token| token.name.as_deref()).unwrap_or_default();
        vec![parts::token(&tokens, mint), claim(name, LONGEST_NAME), parts::whole("token", mint.as_str())]
    });
    let count = html! { @if mints.len() == MOST_TOKENS { "the first " (MOST_TOKENS) } };
    let body = html! {
        (heading("Symbol", claim(symbol, LONGEST_NAME), html! { p.dim { "Anyone can give a token any symbol. Only its mint says which it is." } }))
        (card("tokens", "Tokens", count, table(&[Text("Token"), Text("Name"), Text("Mint")], rows, "")))
    };
    Ok(Some(Found::Several(Page::new("Search", body))))
}
