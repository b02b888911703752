//! The statements that find the slots of a span of time.
//!
//! Block times need not rise with slots, so no single row bounds a span. Three indexes have the slots of each second, of
//! each 2^8 seconds and of each 2^16. A span is cut into the fewest such units, and each takes a look at both of its ends.

use std::ops::RangeInclusive;

use kb_sol_engine::store::{ColumnType, Table, Value};

use crate::entities::statement::{Piece, Statement};

/// What each index leads with. A unit has `PARTS` of the one before it.
const UNITS: [&str; 3] = ["block_time", "(block_time >> 8)", "(block_time >> 16)"];
const PARTS: i128 = 256;
const TABLE: &str = Table::TRANSACTIONS;
const ONCE: &[Vec<Value<'_>>] = &[Vec::new()];

/// Each gives a least and a greatest slot, or two nulls. `None` stands for the transactions that have no time.
pub(crate) fn slot_bounds(times: Option<RangeInclusive<i64>>) -> Vec<Statement<'static>> {
    match times {
        Some(times) => cut(times).into_iter().map(|(level, units)| of_units(UNITS[level], units)).collect(),
        None => {
            let mut sql = Statement::new([], ONCE);
            let [least, greatest] = ["ASC", "DESC"].map(|end| first_slot(UNITS[0], "IS NULL", end));
            sql.text(format!("SELECT {least}, {greatest}"));
            vec![sql]
        }
    }
}

/// Runs of whole units, each with its position in [`UNITS`], that have exactly the seconds of `times`.
fn cut(times: RangeInclusive<i64>) -> Vec<(usize, RangeInclusive<i128>)> {
    let (mut first, mut end) = (i128::from(*times.start()), i128::from(*times.end()) + 1);
    let mut runs = Vec::new();
    for level in 0..UNITS.len() {
        let (next_first, next_end) = ((first + PARTS - 1).div_euclid(PARTS), end.div_euclid(PARTS));
        if next_first >= next_end || level + 1 == UNITS.len() {
            runs.push((level, first..=end - 1));
            break;
        }
        runs.extend([(level, first..=next_first * PARTS - 1), (level, next_end * PARTS..=end - 1)]);
        (first, end) = (next_first, next_end);
    }
    runs.retain(|(_, units)| !units.is_empty());
    runs
}

/// It steps from each unit that has a transaction to the next.
fn of_units(unit: &str, units: RangeInclusive<i128>) -> Statement<'static> {
    let bind = |number: &i128| Piece::Bind(ColumnType::Integer, Value::Integer(*number));
    let (next, by_index) =
        (format!("(SELECT {unit} FROM {TABLE} WHERE {unit}"), format!("ORDER BY {unit} LIMIT 1)"));
    let (least, greatest) = (first_slot(unit, ">= unit", "ASC"), first_slot(unit, "<= unit", "DESC"));
    let mut sql = Statement::new([], ONCE);
    sql.text(format!("WITH RECURSIVE units (unit) AS (SELECT {next} >= ")).push(bind(units.start()));
    sql.text(format!(" {by_index} UNION ALL SELECT {next} > unit {by_index} FROM units WHERE unit < "));
    sql.push(bind(units.end()));
    sql.text(format!(") SELECT min({least}), max({greatest}) FROM units WHERE unit <= "))
        .push(bind(units.end()));
    sql
}

/// Only the unit's own index has this order, so no planner walks the one on slots instead.
fn first_slot(unit: &str, test: &str, direction: &str) -> String {
    format!(
        "(SELECT slot FROM {TABLE} WHERE {unit} {test} ORDER BY {unit} {direction}, slot {direction} LIMIT 1)"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_runs_of_a_span_join_up_and_are_short() {
        let edges =
            [i64::MIN, -65_537, -256, -1, 0, 1, 255, 256, 511, 65_535, 65_536, 1_750_000_000, i64::MAX];
        for (first, last) in edges.into_iter().flat_map(|first| edges.map(|last| (first, last))) {
            let mut runs = cut(first..=last);
            runs.sort_by_key(|(level, units)| units.start() << (8 * level));
            let mut next = i128::from(first);
            for (level, units) in runs {
                assert_eq!(units.start() << (8 * level), next);
                assert!(level == 2 || units.end() - units.start() < 2 * PARTS);
                next = (units.end() + 1) << (8 * level);
            }
            assert_eq!(next, (i128::from(last) + 1).max(first.into()), "{first}..={last}");
        }
    }
}
