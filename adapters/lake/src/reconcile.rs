//! Two sightings of one transaction, by the rules of a store.

use kb_sol_engine::{BlockContext, CanonicalTransaction, Commitment, Sighting};

use crate::outline::Outline;

/// The earlier sighting.
pub(crate) struct Known {
    pub(crate) outline: Outline,
    pub(crate) commitment: Commitment,
    pub(crate) context: BlockContext,
    /// Its document, if that is at hand.
    pub(crate) document: Option<CanonicalTransaction>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    /// It agrees, and adds nothing.
    Duplicate,
    /// It adds something, or takes over.
    Updated,
    /// It agrees and has less, and the earlier document is not at hand. So no rows may be derived from it.
    Poorer,
    Conflict,
}

impl Known {
    pub(crate) fn of(earlier: &Sighting) -> Self {
        let Sighting { transaction, commitment, context, .. } = earlier;
        let (outline, document) = (Outline::of(transaction), Some(transaction.clone()));
        Self { outline, commitment: *commitment, context: *context, document }
    }

    /// Where they agree, `seen` becomes what both know. That takes the earlier document if each has something that the
    /// other lacks. Without it the fuller one wins, and the flag is true.
    pub(crate) fn reconcile(&self, seen: &mut Sighting, replaces: bool) -> (Verdict, bool) {
        let takes_over = replaces || seen.commitment > self.commitment;
        let disagreement = (if takes_over { Verdict::Updated } else { Verdict::Conflict }, false);
        let context = self.context.merged(seen.context, replaces);
        let (has_grown, is_lossy) = if let Some(document) = &self.document {
            let Some(merged) = document.merge(&seen.transaction) else { return disagreement };
            seen.transaction = merged;
            (seen.transaction != *document, false)
        } else {
            let outline = Outline::of(&seen.transaction);
            if !outline.agrees_with(&self.outline) {
                return disagreement;
            }
            let order = outline.compare_fullness(&self.outline);
            if order.is_lt() {
                return (Verdict::Poorer, !self.outline.includes(&outline) || context != self.context);
            }
            (order.is_gt(), !outline.includes(&self.outline))
        };
        (seen.context, seen.commitment) = (context, seen.commitment.max(self.commitment));
        (if has_grown || context != self.context { Verdict::Updated } else { Verdict::Duplicate }, is_lossy)
    }
}
