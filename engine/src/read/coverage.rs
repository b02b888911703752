//! The slots that a store has acquired.

use std::ops::RangeInclusive;

use crate::Commitment;
use crate::acquisition::{Span, overlay, with_commitment};
use crate::sources::TransactionFilter;
use crate::store::{self, Result, Storage, coverage};

/// The spans that touch `slots` and that were skipped, or acquired with all that `filter` wants. They are in order, and
/// they stay when their transactions are pruned.
pub fn covered_spans(
    storage: &dyn Storage,
    filter: &TransactionFilter,
    slots: &RangeInclusive<u64>,
) -> Result<Vec<Span>> {
    store::read(storage, |session| {
        let mut covered = Vec::new();
        for scope in filter.covering_scopes() {
            for commitment in [Commitment::Finalized, Commitment::Confirmed] {
                let mut spans = coverage::spans(session, &with_commitment(&scope, commitment), slots)?;
                spans.retain(Span::is_settled);
                covered = overlay(&covered, &spans, false);
            }
        }
        Ok(covered)
    })
}
