//! Settings, slot coverage, and what the observations say of each provider.

use std::ops::RangeInclusive;

use diesel::dsl::count_star;
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Text};
use kb_sol_engine::internal::{Progress, ProviderCounts, Span, overlay};

use super::selection::bigint;
use super::{Conn, now};
use crate::entities::coverage::SpanRow;
use crate::entities::results::{Name, NamedCount};
use crate::error::{Result, corrupt};
use crate::schema::{observations, settings, slot_coverage as spans};

pub(crate) fn setting(conn: &mut Conn, name: &str) -> QueryResult<Option<String>> {
    settings::table.filter(settings::name.eq(name)).select(settings::value).get_result(conn).optional()
}

pub(crate) fn settle(conn: &mut Conn, name: &str, value: &str, overwrite: bool) -> QueryResult<String> {
    let insert =
        diesel::insert_into(settings::table).values((settings::name.eq(name), settings::value.eq(value)));
    if overwrite {
        insert
            .on_conflict(settings::name)
            .do_update()
            .set((settings::value.eq(value), settings::updated_at.eq(now())))
            .execute(conn)?;
    } else {
        insert.on_conflict(settings::name).do_nothing().execute(conn)?;
    }
    setting(conn, name)?.ok_or(diesel::NotFound)
}

/// Spans do not overlap, so those that touch a range end inside it, but for the last.
pub(crate) fn coverage(conn: &mut Conn, scope: &str, slots: &RangeInclusive<u64>) -> Result<Vec<Span>> {
    let (first, last) = (bigint(*slots.start()), bigint(*slots.end()));
    let of_scope =
        spans::table.filter(spans::scope.eq(scope)).order(spans::last_slot).select(SpanRow::as_select());
    let mut rows = of_scope.filter(spans::last_slot.between(first, last)).load(conn)?;
    rows.extend(of_scope.filter(spans::last_slot.gt(last)).first(conn).optional()?);
    let found = rows.into_iter().map(SpanRow::load).collect::<std::result::Result<Vec<_>, _>>()?;
    Ok(found.into_iter().filter(|span| span.slots.start() <= slots.end()).collect())
}

pub(crate) fn record(conn: &mut Conn, Progress { scope, spans: new, is_reset }: Progress<'_>) -> Result<()> {
    let (Some(first), Some(last)) = (new.first(), new.last()) else { return Ok(()) };
    // Writing one row makes those that record coverage take turns.
    settle(conn, "coverage_lock", "", true)?;

    let old = coverage(conn, scope, &(first.slots.start().saturating_sub(1)..=last.slots.end() + 1))?;
    if let (Some(first), Some(last)) = (old.first(), old.last()) {
        let replaced = spans::last_slot.between(bigint(*first.slots.end()), bigint(*last.slots.end()));
        diesel::delete(spans::table.filter(spans::scope.eq(scope).and(replaced))).execute(conn)?;
    }
    let rows = overlay(&old, new, is_reset)
        .into_iter()
        .map(|span| SpanRow::new(scope, span))
        .collect::<std::result::Result<Vec<_>, _>>()?;
    bulk_insert!(conn, spans::table, rows)?;
    Ok(())
}

pub(crate) fn refused_signatures(conn: &mut Conn, after: &str, limit: i64) -> QueryResult<Vec<Name>> {
    let query = "SELECT DISTINCT signature AS name FROM kb_sol_ops_quarantine q
                 WHERE signature > $1 AND NOT EXISTS (SELECT 1 FROM kb_sol_raw_transactions WHERE signature = q.signature)
                 ORDER BY 1 LIMIT $2";
    diesel::sql_query(query).bind::<Text, _>(after).bind::<BigInt, _>(limit).load(conn)
}

pub(crate) fn provider_counts(conn: &mut Conn) -> Result<ProviderCounts> {
    const FIRSTS: &str = "
        SELECT provider AS name, count(*) AS count FROM (
            SELECT provider,
                row_number() OVER (PARTITION BY signature ORDER BY min(COALESCE(received_at, created_at)), min(id)) AS place,
                count(*) OVER (PARTITION BY signature) AS providers
            FROM kb_sol_obs_transaction_observations
            WHERE canonical_hash IS NOT NULL
            GROUP BY signature, provider
        ) raced
        WHERE place = 1 AND providers > 1
        GROUP BY provider";

    let kind = (observations::provider, observations::status, observations::latency_ms);
    let groups = observations::table.group_by(kind).select((kind, count_star()));
    let mut counts = ProviderCounts::default();
    for ((provider, status, latency), count) in groups.load::<((String, String, Option<i64>), i64)>(conn)? {
        counts.by_status.push((
            provider,
            status.parse().map_err(corrupt)?,
            latency.map(i64::unsigned_abs),
            count.unsigned_abs(),
        ));
    }
    let firsts = diesel::sql_query(FIRSTS).load::<NamedCount>(conn)?;
    counts.firsts = firsts.into_iter().map(|row| (row.name, row.count.unsigned_abs())).collect();
    Ok(counts)
}
