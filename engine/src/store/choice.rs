//! The tables that a store has chosen to fill, and those that its transactions were stored without.

use super::graph::TransactionRow;
use super::{Comparison, Field, Lock, Query, Result, Session, Storage, parse, settings};
use crate::Tables;

const SETTING: &str = "tables";

/// Sets which tables every writer of the store fills from now on.
///
/// No row is deleted, and a transaction that has rows in a table keeps them up to date. One that lacks a table which is
/// now chosen is [outstanding](crate::CoreExtractionSelectionFilter::outstanding), and extraction fills that in.
pub fn choose_tables(storage: &dyn Storage, tables: Tables) -> Result<()> {
    if super::read(storage, chosen)? == tables {
        return Ok(());
    }
    super::write(storage, |session| {
        session.lock(Lock::Registry, false)?;
        settings::set(session, SETTING, &tables.to_string())
    })
}

pub(crate) fn chosen(session: &mut dyn Session) -> Result<Tables> {
    settings::get(session, SETTING)?.map_or(Ok(Tables::ALL), |list| parse(&list))
}

/// Fails unless the store keeps `needed`.
pub(crate) fn require(session: &mut dyn Session, needed: Tables) -> Result<()> {
    chosen(session)?.require(needed)
}

/// Each set of tables that some transaction was stored without.
fn omissions(session: &mut dyn Session) -> Result<Vec<Tables>> {
    let (column, mut found) = (TransactionRow::omitted_tables, Vec::new());
    let any = Query::of::<TransactionRow>().filter(column, Comparison::NotEqual, &Tables::NONE);
    let mut query = any.order(&[column]).limit(1);
    while let Some(omitted) = session.column::<Tables>(query.clone(), column)?.pop() {
        query.after = vec![omitted.to_value().into_owned()];
        found.push(omitted);
    }
    Ok(found)
}

/// The tables that some transaction has no rows in because it was stored without them.
pub(crate) fn incomplete(session: &mut dyn Session) -> Result<Tables> {
    Ok(omissions(session)?.into_iter().fold(Tables::NONE, |all, omitted| all | omitted))
}

/// Queries for the transactions that lack one of `among` which is now chosen.
pub(crate) fn unfilled(session: &mut dyn Session, among: Tables) -> Result<Vec<Query>> {
    let (chosen, omissions) = (chosen(session)? & among, omissions(session)?);
    let without =
        |omitted: &Tables| Query::of::<TransactionRow>().equal(TransactionRow::omitted_tables, omitted);
    Ok(omissions.iter().filter(|omitted| omitted.intersects(chosen)).map(without).collect())
}
