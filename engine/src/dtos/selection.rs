//! Which stored transactions to list.

use std::ops::RangeInclusive;

use crate::{LedgerStatus, Position, ProcessingState, Pubkey, Signature, Stage};

/// Conditions that must all hold. The default selects everything.
///
/// `program_id`, `account` and `owner` look in the core tables, so they find only what was already extracted. Where
/// transactions were stored without the table, every document is read instead.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct CoreExtractionSelectionFilter {
    /// It is one of these. An empty list selects nothing.
    pub signatures: Option<Vec<Signature>>,
    /// It landed in this range.
    pub slots: Option<RangeInclusive<u64>>,
    /// Its block is older than this, in seconds since 1970. Without a block time, it was stored before then.
    pub older_than: Option<i64>,
    /// It is in this state.
    pub state: Option<ProcessingState>,
    /// A top-level or an inner instruction calls this program.
    pub program_id: Option<Pubkey>,
    /// This is one of its keys.
    pub account: Option<Pubkey>,
    /// It changes a token account that this address owned, before or after.
    pub owner: Option<Pubkey>,
    /// An extractor of this version has work on it: it is pending, its replay was requested, an older
    /// version built or failed it, or it lacks a table that the store has since chosen.
    pub outstanding_for: Option<u32>,
    pub(crate) subset: Option<Subset>,
    /// It comes after this position. For the next page, set it to that of the last row.
    pub after: Option<Position>,
    /// No more than this many are selected.
    pub limit: Option<u64>,
}

/// A condition that only the engine asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Subset {
    /// It has a graph.
    Extracted,
    /// Its document is neither archived nor purged.
    WithDocument,
    /// It is not finalized.
    Provisional,
    /// It is queued for one of these stages and processors.
    Queued(Vec<(Stage, Option<String>)>),
    /// It has a ledger row of the stage with this status.
    WithStatus(Stage, LedgerStatus),
    /// It calls one of these programs, or may, because its instructions are not stored.
    Calling(Vec<Pubkey>),
    /// It has this key, or changes one of its token accounts.
    Involving(Pubkey),
}

impl CoreExtractionSelectionFilter {
    /// Selects the work that this release's extractor has to do.
    pub fn outstanding() -> Self {
        Self { outstanding_for: Some(crate::EXTRACTOR_VERSION), ..Self::default() }
    }

    /// Selects these transactions.
    pub fn of_signatures(signatures: impl IntoIterator<Item = Signature>) -> Self {
        Self { signatures: Some(signatures.into_iter().collect()), ..Self::default() }
    }
}
