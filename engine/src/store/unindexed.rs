//! The conditions of a selection that no index can answer, because transactions were stored without its table.

use std::collections::{BTreeSet, HashMap};

use super::selection::Cursor;
use super::state::{self, Load};
use super::{Result, Session, choice, graph};
use crate::dtos::selection::Subset;
use crate::{
    BATCH_ROWS, CoreExtractionSelectionFilter as Filter, ExtractionBundle, Pubkey, StoreError,
    StoreErrorKind, Tables,
};

/// They are tested on each transaction's graph, which its document completes.
#[derive(Default, PartialEq)]
pub(super) struct Unindexed {
    program_id: Option<Pubkey>,
    account: Option<Pubkey>,
    owner: Option<Pubkey>,
}

impl Unindexed {
    /// Takes them out of `filter`.
    pub(super) fn split(session: &mut dyn Session, filter: &Filter) -> Result<(Filter, Self)> {
        let (mut rest, is_of_callers) = (filter.clone(), matches!(filter.subset, Some(Subset::Calling(_))));
        if !is_of_callers && rest.program_id.or(rest.account).or(rest.owner).is_none() {
            return Ok((rest, Self::default()));
        }
        let incomplete = choice::incomplete(session)?;
        if is_of_callers && incomplete.contains(Tables::INSTRUCTIONS) {
            rest.subset = Some(Subset::Extracted);
        }
        let own = Self {
            program_id: rest.program_id.take_if(|_| incomplete.contains(Tables::INSTRUCTIONS)),
            account: rest.account.take_if(|_| incomplete.contains(Tables::ACCOUNT_KEYS)),
            owner: rest.owner.take_if(|_| incomplete.contains(Tables::BALANCE_CHANGES)),
        };
        Ok((rest, own))
    }

    /// The first `wanted` of `page` that meet them all.
    pub(super) fn first_of(
        &self,
        session: &mut dyn Session,
        page: BTreeSet<Cursor>,
        wanted: usize,
    ) -> Result<Vec<Cursor>> {
        if *self == Self::default() {
            return Ok(page.into_iter().take(wanted).collect());
        }
        let mut passing = Vec::new();
        for part in Vec::from_iter(page).chunks(BATCH_ROWS) {
            let states = state::load(session, part.iter().map(|place| &place.1), Load::Extraction)?;
            let graphs = graph::load_to_select(session, &state::raw_ids(&states))?;
            let graphs: HashMap<_, _> = graphs
                .iter()
                .filter_map(|(signature, graph)| Some((signature.as_str(), graph.as_ref().ok()?)))
                .collect();
            for place @ (slot, signature) in part {
                let Some(graph) = graphs.get(signature.as_str()) else { continue };
                let lacking = graph.missing & self.tables();
                if !lacking.is_empty() {
                    let message = format!(
                        "cannot tell whether {signature} in slot {slot} is selected: it was stored without {lacking}, and \
                         its document is archived, purged or damaged; select other slots, or ingest it again"
                    );
                    return Err(StoreError::new(StoreErrorKind::NotKept, message));
                }
                passing.extend(self.hold_of(&graph.bundle).then(|| place.clone()));
                if passing.len() == wanted {
                    return Ok(passing);
                }
            }
        }
        Ok(passing)
    }

    fn tables(&self) -> Tables {
        let of = |condition: Option<Pubkey>, table| condition.map_or(Tables::NONE, |_| table);
        of(self.program_id, Tables::INSTRUCTIONS)
            | of(self.account, Tables::ACCOUNT_KEYS)
            | of(self.owner, Tables::BALANCE_CHANGES)
    }

    fn hold_of(&self, bundle: &ExtractionBundle) -> bool {
        let changes = bundle.balance_changes.iter();
        let mut owners =
            changes.flat_map(|change| [change.pre_owner, change.post_owner, change.inferred_owner]);
        self.program_id
            .is_none_or(|program| bundle.instructions.iter().any(|call| call.program_id == program))
            && self.account.is_none_or(|account| bundle.account_keys.iter().any(|key| key.pubkey == account))
            && (self.owner.is_none() || owners.any(|owner| owner == self.owner))
    }
}
