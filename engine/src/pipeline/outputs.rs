//! Writes events and datasets' rows. Of a transaction that has some already, only the rows that differ change.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::stages::Output;
use crate::aggregates::{markets, names};
use crate::feed::Changes;
use crate::materialize::{MetadataEvent, Tick, Trade};
use crate::store::{Column, ColumnType, Field, OnConflict, Query, Result, Row, Session, Table, Value};
use crate::{EventRow, InstructionPath, Signature, TransactionStatus};

type Values<'a> = Vec<Value<'a>>;

/// One transaction's new rows in one table.
struct Replacement<'a> {
    output: &'a Output,
    rows: Vec<Values<'a>>,
}

pub(super) fn write(session: &mut dyn Session, outputs: &[Output], changes: &mut Changes) -> Result<()> {
    let (mut events, mut tables) = (Vec::new(), BTreeMap::<_, (_, Vec<_>)>::new());
    for output in outputs {
        let replacement = |rows| Replacement { output, rows };
        if !output.decoders.is_empty() {
            events.push(replacement(output.derived.events.iter().map(Row::to_values).collect()));
        }
        for (table, rows) in output.derived.tables() {
            tables.entry(table.name).or_insert((table, Vec::new())).1.push(replacement(rows));
        }
    }

    let [decoder, path] = [EventRow::decoder_name, EventRow::instruction_path]
        .map(|column| EventRow::TABLE.position(column.name));
    replace(session, EventRow::TABLE, events, None, |output, _, row| {
        let (Some(decoder), Some(path)) = (text(row, decoder), parsed(row, path)) else { return false };
        !output.decoders.contains(decoder) || output.failed_decodings.contains(&(decoder.into(), path))
    })?;
    for (table, replacements) in tables.into_values() {
        let path = table.position(Trade::instruction_path.name);
        let changed = replace(session, table, replacements, Some(changes), |output, new, row| {
            parsed(row, path).is_some_and(|at| output.unresolved.contains(&at))
                && new.iter().all(|new| text(new, path) != text(row, path))
        })?;
        if table == Trade::TABLE {
            // A damaged row that is replaced names no market.
            let trades = changed.into_iter().filter_map(|row| Trade::from_values(&mut row.into_iter()).ok());
            markets::mark_stale(session, &Vec::from_iter(trades))?;
            drop_restored_ticks(session, outputs)?;
        } else if table == MetadataEvent::TABLE {
            let events =
                changed.into_iter().filter_map(|row| MetadataEvent::from_values(&mut row.into_iter()).ok());
            names::mark_stale(session, &Vec::from_iter(events))?;
            let materialized =
                outputs.iter().map(|output| &output.derived).filter(|derived| !derived.tables.is_empty());
            names::drop_restored(session, materialized)?;
        }
    }
    Ok(())
}

fn text<'a>(row: &'a [Value<'_>], column: Option<usize>) -> Option<&'a str> {
    row[column?].as_text()
}

fn parsed(row: &[Value<'_>], column: Option<usize>) -> Option<InstructionPath> {
    text(row, column)?.parse().ok()
}

/// Gives the rows that came and went. `stays` is asked of each stored row that is not among the new ones.
fn replace<'a>(
    session: &mut dyn Session,
    table: Table<'_>,
    replacements: Vec<Replacement<'a>>,
    mut changes: Option<&mut Changes>,
    stays: impl Fn(&Output, &[Values<'_>], &[Value<'_>]) -> bool,
) -> Result<Vec<Values<'a>>> {
    let signatures = replacements
        .iter()
        .filter(|one| one.output.may_have_rows)
        .map(|one| &one.output.derived.bundle.signature);
    let mut query = Query::on(table).any_of(Column::SIGNATURE, signatures);
    query.columns.extend([Column::SIGNATURE, Column::ID]);
    let mut stored = HashMap::<Signature, Vec<(i64, Values<'_>)>>::new();
    for mut row in session.values(&query)? {
        let [signature, id] = [(); 2].map(|()| row.remove(table.columns.len()));
        stored.entry(Field::from_value(signature)?).or_default().push((Field::from_value(id)?, row));
    }

    let (mut new, mut gone, mut ids) = (Vec::new(), Vec::new(), Vec::new());
    for Replacement { output, mut rows } in replacements {
        let (signature, gone_before, mut stored_count) = (output.derived.bundle.signature, gone.len(), 0);
        if let Some(stored) = stored.remove(&signature) {
            stored_count = stored.len();
            let mut unmatched = HashMap::<_, Vec<_>>::new();
            rows.iter().enumerate().for_each(|(position, row)| {
                unmatched.entry(fingerprint(table, row)).or_default().push(position)
            });
            let mut unchanged = HashSet::new();
            for (id, row) in stored {
                match unmatched.get_mut(&fingerprint(table, &row)).and_then(Vec::pop) {
                    Some(position) => drop(unchanged.insert(position)),
                    None if stays(output, &rows, &row) => {}
                    None => {
                        ids.push(id);
                        gone.push(row);
                    }
                }
            }
            let mut positions = 0..;
            rows.retain(|_| positions.next().is_some_and(|position| !unchanged.contains(&position)));
        }
        if let Some(changes) = &mut changes {
            let gone = &gone[gone_before..];
            changes.replace(table, signature, gone, &rows, stored_count + rows.len() > gone.len());
        }
        new.append(&mut rows);
    }
    session.remove(&Query::on(table).any_of(Column::ID, &ids))?;
    if !new.is_empty() {
        session.insert(table, &new, OnConflict::Reject)?;
    }
    new.append(&mut gone);
    Ok(new)
}

/// Text that is equal for equal rows. A store may have respelled JSON.
fn fingerprint(table: Table<'_>, row: &[Value<'_>]) -> String {
    let part = |(column, value): (&Column, &Value<'_>)| match value
        .as_text()
        .filter(|_| column.kind == ColumnType::Json)
    {
        Some(json) => serde_json::from_str(json).map_or_else(
            |_| json.into(),
            |mut json: serde_json::Value| {
                json.sort_all_objects();
                json.to_string()
            },
        ),
        None => format!("{value:?}"),
    };
    table.columns.iter().zip(row).map(part).collect::<Vec<_>>().join("\n")
}

/// A pruned transaction that is stored again counts by its new trades, unless this copy may know less than the pruned one.
fn drop_restored_ticks(session: &mut dyn Session, outputs: &[Output]) -> Result<()> {
    let materialized = outputs.iter().filter(|output| !output.derived.tables.is_empty());
    let outputs: HashMap<_, _> =
        materialized.map(|output| (output.derived.bundle.signature, output)).collect();
    let mut by_pair = BTreeMap::<_, Vec<_>>::new();
    for (id, tick) in
        session.fetch_with_ids::<Tick>(Query::of::<Tick>().any_of(Column::SIGNATURE, outputs.keys()))?
    {
        by_pair.entry((tick.signature, tick.pair())).or_default().push((id, tick));
    }
    by_pair.retain(|(signature, pair), ticks| {
        let Output { derived, unresolved, .. } = outputs[signature];
        let summary = &derived.bundle.transaction;
        let never_happened =
            derived.bundle.slot != ticks[0].1.slot || summary.status == TransactionStatus::Failed;
        let trades =
            derived.rows::<Trade>().iter().filter(|trade| [*pair, pair.inverted()].contains(&trade.pair()));
        let has_as_many = trades.clone().count() >= ticks.len();
        let has_prices = trades.filter(|trade| trade.candle_price().is_some()).count()
            >= ticks.iter().filter(|(_, tick)| tick.price.is_some()).count();
        let is_complete = unresolved.is_empty()
            && [summary.logs_match_calls, summary.token_changes_known] == [Some(true); 2];
        never_happened || is_complete || has_as_many && has_prices
    });
    let (ids, ticks): (Vec<_>, Vec<_>) = by_pair.into_values().flatten().unzip();
    session.remove_ids::<Tick>(ids)?;
    markets::mark_ticks_stale(session, &ticks)
}
