//! Pages of trades or candles, by keyset.

use diesel::prelude::*;
use kb_sol_engine::internal::{MarketFilter, Page, Pair};

use super::Conn;

/// `tests` go beside the conditions of `filter` that read alike on trades and on candles, whose time is in `time`.
/// `place_of` gives a row's value in the first column of `order`, and its others as SQL.
pub(super) fn paged<R: QueryableByName<<Conn as Connection>::Backend> + 'static, T>(
    conn: &mut Conn,
    (table, time): (&str, &str),
    (filter, mut tests): (&MarketFilter, Vec<String>),
    order: &[&str],
    page: Page<'_, T>,
    place_of: impl Fn(&T) -> (i64, String),
) -> QueryResult<Vec<R>> {
    let pair =
        |pair: Pair| format!("base_mint = '{}' AND quote_mint = '{}'", pair.base_mint, pair.quote_mint);
    tests.extend(filter.pair.map(pair));
    tests.extend(filter.since.map(|since| format!("{time} >= {since}")));
    tests.extend(filter.until.map(|until| format!("{time} < {until}")));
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
    let end = format!("ORDER BY {} LIMIT {limit}", order.join(", "));
    let walk = |first: &str| format!("SELECT * FROM {table} WHERE {first}{tests} {end}");
    let query = match filter.mint {
        None => walk("1 = 1"),
        // With `OR`, every row of the mint would be sorted for each page.
        Some(mint) => format!(
            "SELECT * FROM (SELECT * FROM ({}) b UNION SELECT * FROM ({}) q) sides {end}",
            walk(&format!("base_mint = '{mint}'")),
            walk(&format!("quote_mint = '{mint}'"))
        ),
    };
    let mut rows = diesel::sql_query(query).load(conn)?;
    if matches!(page, Page::Last(_)) {
        rows.reverse();
    }
    Ok(rows)
}
