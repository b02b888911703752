//! What the log forgets. An entry with rows lasts as long as they do. Retractions and former rows expire by age.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::former_rows::FormerRow;
use super::log::{self, Entry, Head};
use crate::Signature;
use crate::store::{self, Column, Comparison, Field, PAGE_ROWS, Query, Result, Row, Session, Storage, next};

/// How long the log remembers that rows went, and so for how long a cursor is sure to be good.
pub const RETENTION: Duration = Duration::from_secs(30 * 24 * 3600);

/// Drops what is past the retention. Each commit that adds former rows can drop more than it `added`.
pub(super) fn make_room(session: &mut dyn Session, head: &mut Head, added: u64) -> Result<()> {
    // The engine has no clock, but the rows that it has just written have the store's time.
    let newest = Query::of::<FormerRow>().equal(FormerRow::position, &head.last_removal).limit(1);
    let Some(now) = session.column::<i128>(newest, Column::CREATED_AT)?.pop() else { return Ok(()) };
    drop_oldest(session, head, now - RETENTION.as_micros().cast_signed(), added + PAGE_ROWS).map(drop)
}

/// Drops what went before `before`, in microseconds since 1970, and counts the former rows.
pub(crate) fn expire(storage: &dyn Storage, before: i128, dry_run: bool) -> Result<u64> {
    if dry_run {
        let old = Query::of::<FormerRow>().select(&[]).filter(Column::CREATED_AT, Comparison::Less, &before);
        return store::read(storage, |session| next(&mut session.count(&old, None)?.into_iter().flatten()));
    }
    let mut total = 0;
    // Writers wait for the head, so each page has a commit of its own.
    while let count @ 1.. = store::write(storage, |session| {
        let mut head = Head::lock(session)?;
        let count = drop_oldest(session, &mut head, before, PAGE_ROWS)?;
        head.save(session).map(|()| count)
    })? {
        total += count;
    }
    Ok(total)
}

crate::row! {
    struct Removal in "kb_sol_ops_former_rows" standalone {
        position: u64,
        created_at: i128 as Time,
        dataset: String,
    }
}

/// Drops about `limit` of the first former rows, as far as they are older than `before`, with their retractions.
fn drop_oldest(session: &mut dyn Session, head: &mut Head, before: i128, limit: u64) -> Result<u64> {
    let first = Query::of::<Removal>().order(&[Removal::position]);
    if session.fetch::<Removal>(&first.clone().limit(1))?.iter().all(|row| row.created_at >= before) {
        return Ok(0);
    }
    let mut old = session.fetch::<Removal>(&first.limit(limit))?;
    old.truncate(old.iter().take_while(|row| row.created_at < before).count());
    let Some(last) = old.last().map(|row| row.position) else { return Ok(0) };
    // The limit may have cut the last position's rows short.
    old.extend(session.fetch::<Removal>(&Query::of::<Removal>().equal(Removal::position, &last))?);
    old.dedup_by(|a, b| (a.position, &a.dataset) == (b.position, &b.dataset));

    let keys = old.iter().map(|row| [row.dataset.to_value(), row.position.to_value()]);
    let place = [Entry::dataset, Entry::position].map(|column| (column, Comparison::Equal));
    session.remove(&Query::of::<Entry>().for_each(&place, keys).equal(Entry::has_rows, &false))?;
    head.expired_through = head.expired_through.max(last);
    session.remove(&Query::of::<Removal>().filter(Removal::position, Comparison::AtMost, &last))
}

/// Takes pruned transactions out of the log, which is no change. An earlier retraction of theirs stays.
///
/// A reader that is behind may still hold rows that one of them had before. Its entry then becomes a retraction where
/// it stands, which a reader that is up to date has passed.
pub(crate) fn forget(session: &mut dyn Session, signatures: &[Signature]) -> Result<()> {
    let entries = log::with_rows(session, signatures)?;
    let name = |entry: &Entry| (entry.signature, entry.dataset.clone());
    let positions: HashMap<_, _> = entries.iter().map(|entry| (name(entry), entry.position)).collect();
    // They move to the entry's position, so that it expires with them.
    let moved = |row: FormerRow| {
        Some(FormerRow { position: *positions.get(&(row.signature, row.dataset.clone()))?, ..row })
    };
    let former: Vec<FormerRow> =
        session.fetch(&Query::of::<FormerRow>().any_of(Column::SIGNATURE, signatures))?;
    let former = Vec::from_iter(former.into_iter().filter_map(moved));

    let key = [Entry::signature, Entry::dataset].map(|column| (column, Comparison::Equal));
    for table in [Entry::TABLE, FormerRow::TABLE] {
        let keys = entries.iter().map(|entry| [entry.signature.to_value(), entry.dataset.to_value()]);
        session.remove(&Query::on(table).for_each(&key, keys))?;
    }
    let held: HashSet<_> = former.iter().map(|row| (row.signature, row.dataset.clone())).collect();
    let retractions = entries.into_iter().filter(|entry| held.contains(&name(entry)));
    session.add(&Vec::from_iter(retractions.map(|entry| Entry { has_rows: false, ..entry })))?;
    session.add(&former)
}
