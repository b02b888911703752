//! What a store knows an address to be.

use std::collections::BTreeSet;

use super::ProgramUsage;
use crate::Pubkey;
use crate::aggregates::catalogs::{PairRow, PoolRow, TokenRow};
use crate::aggregates::names::NameRow;
use crate::materialize::{Launch, LiquidityEvent, Pair, Transfer};
use crate::store::{self, Query, Result, Session, Storage};

/// What an address is.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Identity {
    /// A program that a stored transaction calls.
    Program,
    /// A mint.
    Token,
    /// A pool or a bonding curve.
    Pool(Pool),
    /// A wallet, any other account, or an address that the store has not seen.
    Other,
}

/// What a pool trades.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pool {
    /// Its venue.
    pub surface: String,
    /// Its base and its quote.
    pub pair: Pair,
}

/// What `address` is, by the catalogs and the datasets.
pub fn identity(storage: &dyn Storage, address: &Pubkey) -> Result<Identity> {
    let as_mint = [
        Query::of::<TokenRow>().equal(TokenRow::mint, address),
        Query::of::<Transfer>().equal(Transfer::mint, address),
        Query::of::<Launch>().equal(Launch::mint, address),
    ];
    store::read(storage, |session| {
        if session.exists(Query::of::<ProgramUsage>().equal(ProgramUsage::program_id, address))? {
            return Ok(Identity::Program);
        }
        for query in &as_mint {
            if session.exists(query.clone())? {
                return Ok(Identity::Token);
            }
        }
        Ok(pool(session, address)?.map_or(Identity::Other, Identity::Pool))
    })
}

/// The catalog has a pool from its first trade on.
fn pool(session: &mut dyn Session, address: &Pubkey) -> Result<Option<Pool>> {
    if let Some(row) = session.fetch::<PoolRow>(&Query::of::<PoolRow>().equal(PoolRow::pool, address))?.pop()
    {
        return Ok(Some(Pool { pair: row.pair(), surface: row.surface }));
    }
    let launches = Query::of::<Launch>().equal(Launch::pool, address).limit(1);
    if let Some(Launch { surface, mint, quote_mint, .. }) = session.fetch(&launches)?.pop() {
        return Ok(Some(Pool { surface, pair: Pair { base_mint: mint, quote_mint } }));
    }
    let events = Query::of::<LiquidityEvent>().equal(LiquidityEvent::pool, address).limit(1);
    Ok(session.fetch::<LiquidityEvent>(&events)?.pop().and_then(|event| {
        let pair = Pair { base_mint: event.base_mint?, quote_mint: event.quote_mint? };
        Some(Pool { surface: event.surface, pair })
    }))
}

/// At most `limit` of the pairs that have `mint`. Those in which it is the base come first.
pub fn pairs_with(storage: &dyn Storage, mint: &Pubkey, limit: usize) -> Result<Vec<Pair>> {
    store::read(storage, |session| pairs_with_in(session, mint, limit))
}

pub(super) fn pairs_with_in(session: &mut dyn Session, mint: &Pubkey, limit: usize) -> Result<Vec<Pair>> {
    let mut pairs = Vec::new();
    for side in [PairRow::base_mint, PairRow::quote_mint] {
        let query = Query::of::<PairRow>().equal(side, mint).limit((limit - pairs.len()) as u64);
        let pair = |PairRow { base_mint, quote_mint }| Pair { base_mint, quote_mint };
        pairs.extend(session.fetch::<PairRow>(&query)?.into_iter().map(pair));
    }
    Ok(pairs)
}

/// At most `limit` of the mints that call themselves `symbol`, as it is spelled, in capitals or in small letters.
///
/// No index has the symbols, so this reads the catalog of tokens.
pub fn tokens_with_symbol(storage: &dyn Storage, symbol: &str, limit: usize) -> Result<Vec<Pubkey>> {
    let symbol = store::without_nul(symbol).into_owned();
    let spellings = BTreeSet::from([symbol.to_uppercase(), symbol.to_lowercase(), symbol]);
    let query = Query::of::<NameRow>().any_of(NameRow::symbol, &spellings).limit(limit as u64);
    let mut mints = store::read(storage, |session| session.column(query.clone(), NameRow::mint))?;
    mints.truncate(limit);
    Ok(mints)
}
