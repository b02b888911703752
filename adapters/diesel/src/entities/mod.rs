//! Statements and values as they cross to a database.

pub(crate) mod statement;
pub(crate) mod values;
