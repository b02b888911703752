//! The engine's ports, on [`Store`](crate::Store). Each operation is one database transaction.

mod acquisition;
mod core_extraction;
mod core_rows;
mod decode_catalog;
mod ingest;
mod markets;
mod reads;
mod retention;
mod schema;
mod stages;
mod wallets;

use kb_sol_engine::Signature;

fn texts<'a>(signatures: impl IntoIterator<Item = &'a Signature>) -> Vec<&'a str> {
    signatures.into_iter().map(Signature::as_str).collect()
}

fn borrowed(signatures: &[String]) -> Vec<&str> {
    signatures.iter().map(String::as_str).collect()
}
