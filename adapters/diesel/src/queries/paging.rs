//! Pages of a listing, by keyset.

use diesel::prelude::*;
use kb_sol_engine::internal::Page;

use super::Conn;

/// `place_of` gives a row's value in the first column of `order`, and its others as SQL.
pub(super) fn paged<R: QueryableByName<<Conn as Connection>::Backend> + 'static, T>(
    conn: &mut Conn,
    (table, mut tests): (&str, Vec<String>),
    order: &[&str],
    page: Page<'_, T>,
    place_of: impl Fn(&T) -> (i64, String),
) -> QueryResult<Vec<R>> {
    let (direction, limit) = match page {
        Page::After(row, limit) => {
            // The first column is named alone too, which lets an index start there.
            let after = |(first, rest)| {
                format!("{} >= {first} AND ({}) > ({first}, {rest})", order[0], order.join(", "))
            };
            tests.extend(row.map(place_of).map(after));
            ("", limit)
        }
        Page::Last(limit) => (" DESC", limit),
    };
    let tests: String = tests.iter().map(|test| format!(" AND {test}")).collect();
    let order: Vec<_> = order.iter().map(|column| format!("{column}{direction}")).collect();
    let query =
        format!("SELECT * FROM {table} WHERE 1 = 1{tests} ORDER BY {} LIMIT {limit}", order.join(", "));
    let mut rows = diesel::sql_query(query).load(conn)?;
    if matches!(page, Page::Last(_)) {
        rows.reverse();
    }
    Ok(rows)
}
