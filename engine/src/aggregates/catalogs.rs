//! The catalogs of pools, pairs and tokens, recomputed from trades.
//!
//! They outlive pruned trades, so that those trades' candles keep their meaning.

use std::collections::{BTreeMap, BTreeSet};

use super::names;
use crate::Pubkey;
use crate::materialize::{Candle, Pair, Tick, Trade};
use crate::store::Comparison::{Equal, NotEqual};
use crate::store::{Column, Field, OnConflict, Query, Result, Row, Session, Table, next};

crate::row! {
    #[derive(Clone, PartialEq)]
    pub(crate) struct PoolRow in "kb_sol_catalog_pools" standalone {
        pub(crate) pool: Pubkey,
        pub(crate) surface: String,
        program_id: Pubkey,
        pub(crate) base_mint: Pubkey,
        pub(crate) quote_mint: Pubkey,
    }
}

crate::row! {
    pub(crate) struct PairRow in "kb_sol_catalog_pairs" standalone {
        pub(crate) base_mint: Pubkey,
        pub(crate) quote_mint: Pubkey,
    }
}

crate::row! {
    #[derive(Clone, Copy, PartialEq)]
    pub(crate) struct TokenRow in "kb_sol_catalog_tokens" standalone {
        pub(crate) mint: Pubkey,
        pub(crate) decimals: Option<u8>,
        program_id: Option<Pubkey>,
    }
}

impl PoolRow {
    pub(crate) fn pair(&self) -> Pair {
        Pair { base_mint: self.base_mint, quote_mint: self.quote_mint }
    }
}

pub(crate) fn recompute(
    session: &mut dyn Session,
    pools: BTreeSet<Pubkey>,
    mut pairs: BTreeSet<Pair>,
) -> Result<()> {
    pairs.extend(recompute_pools(session, &pools)?);
    let mut unused = pairs.clone();
    for table in [PoolRow::TABLE, Trade::TABLE, Candle::TABLE] {
        unused = &unused - &pairs_in(session, table, &unused)?;
    }
    session.remove(&of_pairs(Query::of::<PairRow>(), &unused))?;
    let row = |&Pair { base_mint, quote_mint }: &Pair| PairRow { base_mint, quote_mint };
    session.put(&Vec::from_iter(pairs.difference(&unused).map(row)), OnConflict::Skip(2))?;

    let paired: BTreeSet<_> = pairs.difference(&unused).flat_map(|pair| pair.mints()).collect();
    let unpaired = unpaired(session, &unused.into_iter().flat_map(Pair::mints).collect() - &paired)?;
    session.remove(&Query::of::<TokenRow>().any_of(TokenRow::mint, &unpaired))?;
    // One that has a name comes back without what its trades said.
    names::recompute(session, &unpaired)?;
    describe_tokens(session, &paired)
}

/// Those of `mints` that are in no pair.
pub(super) fn unpaired(session: &mut dyn Session, mut mints: BTreeSet<Pubkey>) -> Result<BTreeSet<Pubkey>> {
    for side in [PairRow::base_mint, PairRow::quote_mint] {
        let found = session.column(Query::of::<PairRow>().any_of(side, &mints).limit(1), side)?;
        mints = &mints - &BTreeSet::from_iter(found);
    }
    Ok(mints)
}

/// The rows of `query` that have one of `pairs`.
pub(crate) fn of_pairs<'a>(query: Query, pairs: impl IntoIterator<Item = &'a Pair>) -> Query {
    let keys = pairs.into_iter().map(|pair| [pair.base_mint.to_value(), pair.quote_mint.to_value()]);
    query.for_each(&[(PairRow::base_mint, Equal), (PairRow::quote_mint, Equal)], keys)
}

/// Those of `pairs` that have a row in `table`.
pub(super) fn pairs_in(
    session: &mut dyn Session,
    table: Table<'_>,
    pairs: &BTreeSet<Pair>,
) -> Result<BTreeSet<Pair>> {
    let found = session.fetch(&of_pairs(Query::on(table).select(PairRow::TABLE.columns), pairs).limit(1))?;
    Ok(found.into_iter().map(|PairRow { base_mint, quote_mint }| Pair { base_mint, quote_mint }).collect())
}

/// A pool is what its last trade says. Gives the pairs that have lost a pool.
fn recompute_pools(session: &mut dyn Session, pools: &BTreeSet<Pubkey>) -> Result<Vec<Pair>> {
    let by_pool = |rows: Vec<PoolRow>| BTreeMap::from_iter(rows.into_iter().map(|row| (row.pool, row)));
    let latest = [Trade::slot, Trade::signature, Trade::execution_index, Trade::leg_index];
    let last_trades = Query::of::<Trade>().select(PoolRow::TABLE.columns).any_of(Trade::pool, pools);
    let traded = by_pool(session.fetch(&last_trades.order(&latest).descending().limit(1))?);
    let mut outdated = by_pool(session.fetch(&Query::of::<PoolRow>().any_of(PoolRow::pool, pools))?);
    session.put(traded.values().filter(|row| outdated.get(&row.pool) != Some(row)), OnConflict::Update(1))?;
    outdated.retain(|pool, row| traded.get(pool) != Some(row));

    let untraded: Vec<_> = outdated.values().filter(|row| !traded.contains_key(&row.pool)).collect();
    let pruned = pairs_in(session, Tick::TABLE, &untraded.iter().map(|row| row.pair()).collect())?;
    let gone = untraded.iter().filter(|row| !pruned.contains(&row.pair())).map(|row| &row.pool);
    session.remove(&Query::of::<PoolRow>().any_of(PoolRow::pool, gone))?;
    Ok(outdated.values().map(PoolRow::pair).collect())
}

/// A mint keeps its decimals and its program, so any trade that knows them will do.
fn describe_tokens(session: &mut dyn Session, mints: &BTreeSet<Pubkey>) -> Result<()> {
    let stored: Vec<TokenRow> = session.fetch(&Query::of::<TokenRow>().any_of(TokenRow::mint, mints))?;
    let stored: BTreeMap<_, _> = stored.into_iter().map(|row| (row.mint, row)).collect();
    let known = |mint: &Pubkey| {
        stored.get(mint).copied().unwrap_or(TokenRow { mint: *mint, decimals: None, program_id: None })
    };
    let mut tokens: Vec<_> = mints.iter().map(known).collect();
    fill(session, &mut tokens, [Trade::input_decimals, Trade::output_decimals], |token| &mut token.decimals)?;
    fill(session, &mut tokens, [Trade::input_program_id, Trade::output_program_id], |token| {
        &mut token.program_id
    })?;
    session
        .put(tokens.iter().filter(|token| stored.get(&token.mint) != Some(token)), OnConflict::Update(1))?;
    names::recompute(session, &mints.iter().filter(|mint| !stored.contains_key(mint)).copied().collect())
}

/// Looks one fact up for the tokens that lack it. `columns` have it for a trade's input and output.
fn fill<T: Field>(
    session: &mut dyn Session,
    tokens: &mut [TokenRow],
    columns: [Column; 2],
    fact: fn(&mut TokenRow) -> &mut Option<T>,
) -> Result<()> {
    for side in [Trade::base_mint, Trade::quote_mint] {
        for (end, column) in [Trade::input_mint, Trade::output_mint].into_iter().zip(columns) {
            let mut lacking: BTreeMap<_, _> = tokens
                .iter_mut()
                .map(|token| (token.mint, fact(token)))
                .filter(|(_, fact)| fact.is_none())
                .collect();
            let knowing = Query::of::<Trade>().select(&[end, column]).filter(column, NotEqual, &None::<T>);
            let keys = lacking.keys().map(|mint| [mint.to_value(), mint.to_value()]);
            for row in session.values(&knowing.for_each(&[(side, Equal), (end, Equal)], keys).limit(1))? {
                let row = &mut row.into_iter();
                if let Some(fact) = lacking.remove(&next(row)?) {
                    *fact = next(row)?;
                }
            }
        }
    }
    Ok(())
}
