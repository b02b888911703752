//! All the SQL, written once for both backends.

pub(crate) mod migrations;
pub(crate) mod reads;
pub(crate) mod times;
pub(crate) mod writes;

/// A table's or a column's name, quoted so that any text is only a name.
pub(crate) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
