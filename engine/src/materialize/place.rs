//! The order in which rows happened.

use crate::Signature;

/// Where a row is in the chain. Places sort by slot, by position in the block (unknown last), and in call order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The slot in which its transaction landed.
    pub slot: u64,
    pub(crate) position: u64,
    /// Its transaction.
    pub signature: Signature,
    pub(crate) within: (u32, u32),
}

impl Place {
    /// `within` orders one transaction's rows, as an instruction's place in call order and a number under it do.
    pub fn new(slot: u64, transaction_index: Option<u32>, signature: Signature, within: (u32, u32)) -> Self {
        Self { slot, position: transaction_index.map_or(u64::MAX, u64::from), signature, within }
    }
}
