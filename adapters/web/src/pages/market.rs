//! A token, a pair or a pool: its chart, its trades and its traders.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Pair, Resolution, Trade};
use kb_sol_engine::read::{self, Identity, MarketFilter, Ranked, Ranking};
use kb_sol_views::text::{counted, escaped};
use kb_sol_views::{LaunchView, Tokens, Valued, filters, names};
use maud::{Markup, html};

use super::layout::Page;
use super::lists::{List, ROWS_IN_A_PART};
use super::parts::{self, advice, badge, claim, dollars, facts, heading, number};
use super::table::Heading::{Figure, Text};
use super::table::{card, table};
use crate::parameters::{Arguments, RESOLUTION, RESOLUTIONS, segment};
use crate::reply::{Failure, Result};
use crate::snapshot::Snapshot;

const TRADES_SHOWN: u32 = 20;
const PAIRS_SHOWN: usize = 8;
/// The last price is looked for in so many candles, as one of only dust or inferred trades has none.
const LAST_MINUTES: u32 = 10;
/// Traders are ranked over the whole slots that so many of the latest trades reach back.
const RECENT_TRADES: u32 = 500;
/// In characters.
const LONGEST_TEXT: usize = 200;
const NO_PRICE: &str = "The latest trades set no price, so the chart has only their volume. Such a trade is dust, or \
                        is inferred from the transfers of a program with no venue; `kb-sol programs --undeclared` lists those.";

type Trades = List<Valued<Trade>>;

pub(super) fn token(store: &Snapshot<'_>, mint: &str, query: &str) -> Result<Page> {
    let mint = filters::mint(mint).map_err(|cause| Failure::bad_request(format_args!("mint: {cause}")))?;
    if read::identity(store, &mint)? != Identity::Token {
        return Err(not_stored("token", &mint));
    }
    let filter = Arguments::default().with("mint", mint);
    let trades = Trades::read(store, filter.clone(), TRADES_SHOWN)?;
    let launch = List::<LaunchView>::read(store, filter.clone(), 1)?
        .rows
        .pop()
        .filter(|view| view.launch.mint == mint);

    // The chart is of the pair that prices the token, and of several, the one that is traded most now.
    let mut pairs = Vec::from_iter(trades.rows.iter().map(|trade| trade.row.pair()));
    pairs.extend(read::pairs_with(store, &mint, PAIRS_SHOWN)?);
    pairs.sort_by_cached_key(|pair| {
        let count = trades.rows.iter().filter(|trade| trade.row.pair() == *pair).count();
        (pair.base_mint != mint, std::cmp::Reverse(count), *pair)
    });
    pairs.dedup();
    pairs.truncate(PAIRS_SHOWN);
    let charted = pairs.first().map(|pair| if pair.base_mint == mint { *pair } else { pair.inverted() });

    let tokens = Tokens::read(store, pairs.iter().flat_map(|pair| pair.mints()).chain([mint]))?;
    let (known, own) = (names::symbol_of(&mint), tokens.get(&mint).cloned().unwrap_or_default());
    let symbol = known.or(tokens.claim(&mint)).map_or_else(|| parts::ends(mint.as_str()), String::from);
    let title = html! {
        (claim(&symbol, parts::LONGEST_SYMBOL * 2))
        @if let Some(name) = own.name.filter(|name| *name != symbol) { " " span.dim { (claim(&name, 64)) } }
        @if known.is_none() && names::is_lookalike(&symbol) { " " (badge("bad", "lookalike")) }
    };
    let launched = launch.as_ref().map(|view| &view.launch);
    let about = vec![
        ("Decimals", read::decimals(store, &[mint].into())?.get(&mint).map(number)),
        ("Amounts are scaled by", own.multiplier.map(number)),
        ("Launched", launched.map(|launch| html! { a href={ "/tx/" (launch.signature) } { (launch.block_time.map_or_else(|| html! { "slot " (launch.slot) }, parts::time)) } })),
        ("Creator", launched.map(|launch| parts::address(&launch.creator))),
    ];
    let body = html! {
        (heading("Token", title, html! {
            p { (parts::whole("token", mint.as_str())) }
            @if let Some(launch) = launched.filter(|launch| !launch.uri.is_empty()) {
                p.dim.uri { "URI, not fetched: " (claim(&launch.uri, LONGEST_TEXT)) }
            }
            nav.tabs aria-label="Its pairs and rows" {
                @for pair in &pairs { (parts::pair(&tokens, *pair)) }
                a href=(filter.url("/swaps")) { "Swaps" }
                a href=(filter.url("/transfers")) { "Transfers" }
            }
        }))
        (Market { path: format!("/token/{mint}"), filter, pair: charted, tokens: &tokens }.show(store, &trades, about, query)?)
    };
    Ok(Page::new(format!("Token {}", String::from_iter(symbol.chars().take(parts::LONGEST_SYMBOL))), body))
}

pub(super) fn pair(store: &Snapshot<'_>, base: &str, quote: &str, query: &str) -> Result<Page> {
    let pair = filters::pair(&format!("{base}/{quote}"))
        .map_err(|cause| Failure::bad_request(format_args!("pair: {cause}")))?;
    let filter = with_pair(Arguments::default(), pair);
    let trades = Trades::read(store, filter.clone(), TRADES_SHOWN)?;
    // Candles outlive pruned trades.
    if trades.rows.is_empty()
        && read::candles(store, &filter.filter(store)?, Resolution::Day, read::Page::Last(1))?.is_empty()
    {
        return Err(not_stored("pair", &pair.base_mint));
    }
    let tokens = Tokens::read(store, pair.mints())?;
    let about = vec![
        ("Base", Some(parts::token(&tokens, &pair.base_mint))),
        ("Quote", Some(parts::token(&tokens, &pair.quote_mint))),
    ];
    let links = html! {
        nav.tabs aria-label="Its rows" {
            a href=(parts::pair_path(pair.inverted())) { "Turn around" }
            a href=(filter.url("/swaps")) { "Swaps" }
            a href=(filter.url("/liquidity")) { "Liquidity" }
        }
    };
    let body = html! {
        (heading("Pair", parts::pair_label(&tokens, pair), links))
        (Market { path: parts::pair_path(pair), filter, pair: Some(pair), tokens: &tokens }.show(store, &trades, about, query)?)
    };
    Ok(Page::new(
        format!("Pair {}", pair.mints().map(|mint| kb_sol_views::text::short(&mint)).join("/")),
        body,
    ))
}

pub(super) fn pool(store: &Snapshot<'_>, address: &str, query: &str) -> Result<Page> {
    let address: Pubkey = segment("pool", address)?;
    let Identity::Pool(pool) = read::identity(store, &address)? else {
        return Err(not_stored("pool", &address));
    };
    let filter = Arguments::default().with("pool", address);
    let (trades, tokens) =
        (Trades::read(store, filter.clone(), TRADES_SHOWN)?, Tokens::read(store, pool.pair.mints())?);
    let about = vec![
        ("Venue", Some(html! { (escaped(&pool.surface)) })),
        ("Base", Some(parts::token(&tokens, &pool.pair.base_mint))),
        ("Quote", Some(parts::token(&tokens, &pool.pair.quote_mint))),
    ];
    let body = html! {
        (heading("Pool", parts::pair_label(&tokens, pool.pair), html! {
            p { (parts::whole("pool", address.as_str())) }
            nav.tabs aria-label="Its rows" {
                a href=(parts::pair_path(pool.pair)) { "All pools of this pair" }
                a href=(filter.url("/liquidity")) { "Liquidity" }
            }
        }))
        (Market { path: format!("/pool/{address}"), filter, pair: Some(pool.pair), tokens: &tokens }.show(store, &trades, about, query)?)
    };
    Ok(Page::new(format!("Pool {}", parts::ends(address.as_str())), body))
}

fn not_stored(what: &str, address: &Pubkey) -> Failure {
    Failure::not_found(format_args!(
        "this store knows no such {what}; `kb-sol backfill --address {address}` fetches its history"
    ))
}

fn with_pair(arguments: Arguments, pair: Pair) -> Arguments {
    arguments.with("pair", format_args!("{}/{}", pair.base_mint, pair.quote_mint))
}

/// What the three pages share.
struct Market<'a> {
    path: String,
    /// Selects its trades.
    filter: Arguments,
    /// The pair of its chart.
    pair: Option<Pair>,
    tokens: &'a Tokens,
}

impl Market<'_> {
    fn show(
        self,
        store: &Snapshot<'_>,
        trades: &Trades,
        about: Vec<(&str, Option<Markup>)>,
        query: &str,
    ) -> Result<Markup> {
        let resolution =
            Arguments::parse(query, &[RESOLUTION])?.get(RESOLUTION)?.unwrap_or(Resolution::Minute);
        let (mut prices, mut chart, mut unpriced) = (Vec::new(), None, None);
        if let Some(pair) = self.pair {
            let filter = with_pair(self.filter.clone(), pair);
            let recent = kb_sol_views::candles(
                store,
                &filter.filter(store)?,
                Resolution::Minute,
                read::Page::Last(LAST_MINUTES),
            )?;
            if let Some(last) = recent.iter().rfind(|view| view.candle.close.is_some()) {
                let price = html! { (number(self.tokens.price(pair, last.candle.close))) " " (parts::token(self.tokens, &pair.quote_mint)) };
                let price =
                    html! { (price) small { "in the minute from " (parts::time(last.candle.start_time)) } };
                let in_dollars = |price: f64| {
                    number(format!(
                        "${}",
                        kb_sol_views::text::price(Some(price / self.tokens.scale(&pair.base_mint)))
                    ))
                };
                prices = vec![("Last price", Some(price)), ("In dollars", last.usd.close.map(in_dollars))];
            }
            unpriced = recent.last().filter(|view| view.candle.close.is_none()).map(|_| NO_PRICE);
            chart = (!recent.is_empty())
                .then(|| self.chart(pair, filter.with(RESOLUTION.name, resolution), resolution));
        }
        let no_chart = "A chart needs trades with block times. `kb-sol stream` or `kb-sol backfill` stores more transactions.";
        Ok(html! {
            div #about data-live {
                (facts(prices.into_iter().chain(about)))
                @if let Some(cause) = unpriced { p.notice { (advice(cause)) } }
            }
            (chart.unwrap_or_else(|| card("chart", "Chart", html! {}, html! { p.empty { (advice(no_chart)) } })))
            (trades.show(store, "Trades")?)
            (traders(store, self.filter.filter(store)?)?)
        })
    }

    /// The script draws it from the API.
    fn chart(&self, pair: Pair, candles: Arguments, resolution: Resolution) -> Markup {
        let [base, quote] = pair.mints().map(|mint| self.tokens.scale(&mint));
        html! {
            section.card #chart {
                header {
                    h2 { (parts::pair_label(self.tokens, pair)) }
                    nav.tabs aria-label="Resolution" {
                        @for name in RESOLUTIONS {
                            a href={ (self.path) "?resolution=" (name) } aria-current=[(name == resolution.as_str()).then_some("true")] { (name) }
                        }
                    }
                }
                p.legend {}
                div.chart role="img" aria-label="Candles and their volume" data-candles=(candles.url("/api/v1/candles"))
                    data-base-scale=(base) data-quote-scale=(quote) {
                    noscript { p.empty { "The chart needs JavaScript." } }
                }
            }
        }
    }
}

/// The busiest traders of the latest trades, and the first slot that counts unless all do.
fn busiest(store: &Snapshot<'_>, mut filter: MarketFilter) -> Result<(Vec<Ranked>, Option<u64>)> {
    let recent = read::trades(store, &filter, read::Page::Last(RECENT_TRADES))?;
    let first_slot =
        recent.first().filter(|_| recent.len() == RECENT_TRADES as usize).map(|trade| trade.slot);
    filter.slots = first_slot.map(|slot| slot..=u64::MAX);
    Ok((read::top(store, Ranking::Traders, &filter, ROWS_IN_A_PART as usize)?, first_slot))
}

fn traders(store: &Snapshot<'_>, filter: MarketFilter) -> Result<Markup> {
    let (ranked, first_slot) = &*store.summary(format!("traders {filter:?}"), || busiest(store, filter))?;
    let rows = ranked.iter().map(|trader| {
        let volume = html! {
            (dollars(trader.volume_usd))
            @if trader.volume_usd.is_some() && trader.unvalued_trade_count > 0 {
                abbr title={ "Leaves out " (counted(trader.unvalued_trade_count, "trade")) " with no dollar price" } { "*" }
            }
        };
        vec![parts::address(&trader.address), volume, number(trader.trade_count)]
    });
    let period = html! { @if let Some(slot) = first_slot { "since slot " (parts::slot(*slot)) } @else { "in all stored trades" } };
    let content = table(
        &[Text("Trader"), Figure("Volume"), Figure("Trades")],
        rows,
        "No stored trade has a known trader.",
    );
    Ok(card("traders", "Top traders", period, content))
}
