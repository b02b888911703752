//! The catalogs of pools, pairs and tokens, recomputed from trades.
//!
//! A pair stays while it has a pool or a candle, and a token while it is in a pair, so the candles of pruned
//! trades keep their meaning.

use std::collections::BTreeSet;

use diesel::prelude::*;

use super::super::{NOW, for_each_key};
use super::{Conn, in_parts, quoted, with_keys};
use crate::entities::candle::StaleMarket;
use crate::schema::tokens as catalog;

const TRADES: &str = "kb_sol_mat_trade_events";
const POOLS: &str = "kb_sol_catalog_pools";
const PAIRS: &str = "kb_sol_catalog_pairs";
const TOKENS: &str = "kb_sol_catalog_tokens";

pub(super) fn recompute(conn: &mut Conn, marks: &[StaleMarket]) -> QueryResult<()> {
    let keys = |columns, rows: BTreeSet<String>| with_keys(columns, rows);
    let mints = |mark: &StaleMarket| [mark.pair.base_mint, mark.pair.quote_mint];
    let statements = [
        pools(&keys("pool", marks.iter().map(|mark| quoted([mark.pool])).collect())),
        pairs(&keys("base, quote", marks.iter().map(|mark| quoted(mints(mark))).collect())),
        tokens(&keys("mint", marks.iter().flat_map(mints).map(|mint| quoted([mint])).collect())),
    ];
    statements
        .into_iter()
        .flatten()
        .try_for_each(|statement| diesel::sql_query(statement).execute(conn).map(drop))
}

pub(crate) fn decimals(conn: &mut Conn, mints: &[&str]) -> QueryResult<Vec<(String, i16)>> {
    in_parts(mints, |part| {
        let known = catalog::table.filter(catalog::mint.eq_any(part).and(catalog::decimals.is_not_null()));
        known.select((catalog::mint, catalog::decimals.assume_not_null())).load(conn)
    })
}

/// `OFFSET 0` keeps PostgreSQL from turning one look in an index for each key into a scan of the table.
fn any(table: &str, test: &str) -> String {
    format!("EXISTS (SELECT 1 FROM {table} WHERE {test} LIMIT 1 OFFSET 0)")
}

/// A pool is what its last trade says.
fn pools(keys: &str) -> [String; 2] {
    let is_traded = any(TRADES, "pool = k.pool");
    let last = format!(
        "t.id = (
             SELECT id FROM {TRADES} WHERE pool = k.pool AND slot = (SELECT max(slot) FROM {TRADES} WHERE pool = k.pool)
             ORDER BY signature DESC, execution_index DESC, leg_index DESC LIMIT 1
         )"
    );
    let last_trades = for_each_key(TRADES, &last);
    [
        format!("{keys} DELETE FROM {POOLS} WHERE pool IN (SELECT pool FROM k WHERE NOT {is_traded})"),
        format!(
            "{keys} INSERT INTO {POOLS} AS c (pool, surface, program_id, base_mint, quote_mint)
             SELECT t.pool, surface, program_id, base_mint, quote_mint FROM {last_trades}
             ON CONFLICT (pool) DO UPDATE SET surface = excluded.surface, program_id = excluded.program_id,
                 base_mint = excluded.base_mint, quote_mint = excluded.quote_mint, updated_at = {NOW}
             WHERE (c.surface, c.program_id, c.base_mint, c.quote_mint)
                 <> (excluded.surface, excluded.program_id, excluded.base_mint, excluded.quote_mint)"
        ),
    ]
}

fn pairs(keys: &str) -> [String; 2] {
    let uses = [TRADES, POOLS, "kb_sol_agg_pair_candles"]
        .map(|table| any(table, "base_mint = k.base AND quote_mint = k.quote"));
    let is_used = uses.join(" OR ");
    let unused =
        for_each_key(PAIRS, &format!("t.base_mint = k.base AND t.quote_mint = k.quote AND NOT ({is_used})"));
    [
        format!("{keys} DELETE FROM {PAIRS} WHERE id IN (SELECT t.id FROM {unused})"),
        format!(
            "{keys} INSERT INTO {PAIRS} (base_mint, quote_mint) SELECT base, quote FROM k WHERE {is_used}
             ON CONFLICT (base_mint, quote_mint) DO NOTHING"
        ),
    ]
}

/// A mint keeps its decimals and its program, so any trade that knows them will do.
fn tokens(keys: &str) -> [String; 2] {
    let is_paired =
        ["base_mint", "quote_mint"].map(|side| any(PAIRS, &format!("{side} = k.mint"))).join(" OR ");
    let fact = |name: &str| {
        let value = format!("CASE WHEN input_mint = k.mint THEN input_{name} ELSE output_{name} END");
        let from = |side| {
            format!(
                "(SELECT {value} FROM {TRADES} WHERE {side} = k.mint AND {value} IS NOT NULL ORDER BY slot DESC LIMIT 1)"
            )
        };
        format!(
            "COALESCE({}, {}, (SELECT {name} FROM {TOKENS} WHERE mint = k.mint))",
            from("base_mint"),
            from("quote_mint")
        )
    };
    let (decimals, program) = (fact("decimals"), fact("program_id"));
    [
        format!("{keys} DELETE FROM {TOKENS} WHERE mint IN (SELECT mint FROM k WHERE NOT ({is_paired}))"),
        format!(
            "{keys} INSERT INTO {TOKENS} AS c (mint, decimals, program_id) SELECT mint, {decimals}, {program} FROM k WHERE {is_paired}
             ON CONFLICT (mint) DO UPDATE SET decimals = excluded.decimals, program_id = excluded.program_id, updated_at = {NOW}
             WHERE excluded.decimals <> COALESCE(c.decimals, -1) OR excluded.program_id <> COALESCE(c.program_id, '')"
        ),
    ]
}
