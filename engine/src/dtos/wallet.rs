//! Watched addresses, and what an address gained and lost.
#![allow(missing_docs)]

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::codec::decimal;
use crate::{Pubkey, Signature};

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Wallet {
    pub address: Pubkey,
    pub label: Option<String>,
}

/// A gain or a loss, in base units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Change {
    /// `None` for native SOL: fees and the rent in token accounts included, wrapped SOL not.
    pub mint: Option<Pubkey>,
    pub decimals: u8,
    #[serde(serialize_with = "decimal")]
    pub delta: i128,
}

/// What one transaction changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Movement {
    pub signature: Signature,
    pub slot: u64,
    pub block_time: Option<i64>,
    pub transaction_index: Option<u32>,
    pub changes: Vec<Change>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Activity {
    /// How many transactions changed something.
    pub transactions: u64,
    /// Over all of them, for each mint that moved.
    pub net: Vec<Change>,
    /// The newest first.
    pub latest: Vec<Movement>,
}

impl Activity {
    /// `parts` may name a transaction and a mint any number of times.
    pub fn of(mut parts: Vec<Movement>, limit: usize) -> Self {
        parts.sort_by_key(|part| {
            Reverse((part.slot, part.transaction_index.map_or(u64::MAX, u64::from), part.signature))
        });
        let merged = |parts: &[Movement]| {
            let mut changes = sums(parts.iter());
            changes.retain(|change| change.delta != 0);
            (!changes.is_empty()).then(|| Movement { changes, ..parts[0].clone() })
        };
        let mut latest: Vec<_> =
            parts.chunk_by(|a, b| a.signature == b.signature).filter_map(merged).collect();
        let (transactions, net) = (latest.len() as u64, sums(latest.iter()));
        latest.truncate(limit);
        Self { transactions, net, latest }
    }
}

fn sums<'a>(movements: impl Iterator<Item = &'a Movement>) -> Vec<Change> {
    let mut sums = BTreeMap::<_, i128>::new();
    for change in movements.flat_map(|movement| &movement.changes) {
        *sums.entry((change.mint, change.decimals)).or_default() += change.delta;
    }
    sums.into_iter().map(|((mint, decimals), delta)| Change { mint, decimals, delta }).collect()
}
