//! Two sightings of one transaction, by the rules of a store.

use kb_sol_engine::{BlockContext, CanonicalTransaction, Commitment, Sighting};

/// The earlier sighting.
pub(crate) struct Known {
    /// Whether its document is that of the later one.
    pub(crate) is_same: bool,
    pub(crate) commitment: Commitment,
    pub(crate) context: BlockContext,
    /// Its document, if that differs and is at hand.
    pub(crate) document: Option<CanonicalTransaction>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    /// It agrees, and adds nothing.
    Duplicate,
    /// It adds something, or takes over.
    Updated,
    Conflict,
    /// It differs, and there is no document to tell whether it agrees.
    Incomparable,
}

impl Known {
    pub(crate) fn of(earlier: &Sighting, later: &Sighting) -> Self {
        let is_same = earlier.transaction == later.transaction;
        let document = (!is_same).then(|| earlier.transaction.clone());
        Self { is_same, commitment: earlier.commitment, context: earlier.context, document }
    }

    /// Where they agree, `seen` becomes what both know.
    pub(crate) fn reconcile(self, seen: &mut Sighting, replaces: bool) -> Verdict {
        let mut has_grown = false;
        if !self.is_same {
            let Some(document) = self.document else {
                return if replaces { Verdict::Updated } else { Verdict::Incomparable };
            };
            let Some(merged) = document.merge(&seen.transaction) else {
                let takes_over = replaces || seen.commitment > self.commitment;
                return if takes_over { Verdict::Updated } else { Verdict::Conflict };
            };
            (has_grown, seen.transaction) = (merged != document, merged);
        }
        seen.context = self.context.merged(seen.context, replaces);
        seen.commitment = seen.commitment.max(self.commitment);
        if has_grown || seen.context != self.context { Verdict::Updated } else { Verdict::Duplicate }
    }
}
