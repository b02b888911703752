//! Rows as the tables hold them, and their conversions to and from the engine's types.

pub(crate) mod candle;
pub(crate) mod coverage;
pub(crate) mod event;
pub(crate) mod graph;
pub(crate) mod graph_rows;
pub(crate) mod ledger;
pub(crate) mod observation;
pub(crate) mod processor;
pub(crate) mod raw;
pub(crate) mod results;
pub(crate) mod trade;
pub(crate) mod usage;
pub(crate) mod wallet;

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use kb_sol_engine::{BlockContext, Digest, StoreError};

use crate::error::{corrupt, rejected};

type Result<T> = std::result::Result<T, StoreError>;

/// What writers take turns at, apart from rows. They take these in this order, and before any row.
#[derive(Clone, Copy)]
pub(crate) enum Lock {
    /// The set of processors. Whoever relies on it shares the lock.
    Registry,
    /// The observations of programs.
    Usage,
    /// The catalogs and candles.
    Markets,
}

/// Converts a number on its way into a column.
fn store<T: TryFrom<N>, N: Copy + Display>(number: N) -> Result<T> {
    T::try_from(number).map_err(|_| rejected(format_args!("{number} does not fit its column")))
}

/// Converts a number on its way out of one.
pub(crate) fn load<T: TryFrom<N>, N: Copy + Display>(number: N) -> Result<T> {
    T::try_from(number).map_err(|_| corrupt(format_args!("{number} is out of range")))
}

pub(crate) fn parse<T: FromStr<Err: Display>>(text: impl AsRef<str>) -> Result<T> {
    text.as_ref().parse().map_err(corrupt)
}

/// The hash that a graph or a ledger row was made from. A damaged one must not stop the extraction that would
/// replace it, so it reads as a hash that no document has.
fn stamp_hash(text: &str) -> Digest {
    text.parse().unwrap_or_else(|_| Digest::of(text))
}

/// PostgreSQL's TEXT cannot hold NUL.
pub(crate) fn free_text(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "\u{fffd}").into() } else { text.into() }
}

fn load_context(
    block_time: Option<i64>,
    index: Option<i64>,
    cost_units: Option<i64>,
) -> Result<BlockContext> {
    Ok(BlockContext::new(block_time, index.map(load).transpose()?, cost_units.map(load).transpose()?))
}
