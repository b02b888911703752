//! Prunes a selection, or what an archive holds.

use kb_sol_engine::store::Storage;
use kb_sol_engine::{
    BATCH_ROWS, CoreExtractionSelectionFilter, Digest, Input, Pager, Pipeline, PruneAction, Pruned, Refusal,
    Signature, StoreError,
};

/// Makes room in a store, batch by batch. Candles stay as they are.
pub struct Pruner<'a> {
    pipeline: &'a Pipeline,
    storage: &'a dyn Storage,
    watch: &'a mut dyn FnMut(Pruned) -> bool,
}

/// Why pruning by an archive stopped. What was pruned until then is in the archive.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum ArchiveError {
    #[error("the archive cannot be read back: {0}")]
    Unreadable(Box<Refusal>),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl<'a> Pruner<'a> {
    /// To delete, or on a store that [leaves tables out](kb_sol_engine::choose_tables), `pipeline` must be registered.
    /// `watch` is told of each batch, and says whether to go on.
    pub fn new(
        pipeline: &'a Pipeline,
        storage: &'a dyn Storage,
        watch: &'a mut dyn FnMut(Pruned) -> bool,
    ) -> Self {
        Self { pipeline, storage, watch }
    }

    /// How many of the selected transactions `action` applies to.
    pub fn count(
        &self,
        filter: CoreExtractionSelectionFilter,
        action: PruneAction<'_>,
    ) -> Result<u64, StoreError> {
        batches(self.storage, filter, action).map(|batch| Ok(batch?.len() as u64)).sum()
    }

    /// Drops the documents of the selected transactions, and says how many.
    pub fn purge(&mut self, filter: CoreExtractionSelectionFilter) -> Result<u64, StoreError> {
        self.prune(batches(self.storage, filter, PruneAction::Purge), PruneAction::Purge)
    }

    /// Deletes the selected transactions, and says how many.
    pub fn delete(&mut self, filter: CoreExtractionSelectionFilter) -> Result<u64, StoreError> {
        self.prune(batches(self.storage, filter, PruneAction::Delete), PruneAction::Delete)
    }

    /// Applies `action` to the transactions of an [export](kb_sol_engine::export) that is on disk, and says to how many.
    /// A document goes only once it has been read back from there, with the hash that its row has.
    pub fn prune_archived(
        &mut self,
        mut archive: impl Iterator<Item = Input>,
        action: PruneAction<'_>,
    ) -> Result<u64, ArchiveError> {
        let read_back =
            |input: Input| input.map(|seen| (*seen.transaction.signature(), seen.transaction.hash()));
        let batches = std::iter::from_fn(|| {
            let batch: Result<Vec<_>, _> = archive.by_ref().take(BATCH_ROWS).map(read_back).collect();
            batch
                .map(|batch| (!batch.is_empty()).then_some(batch))
                .map_err(ArchiveError::Unreadable)
                .transpose()
        });
        self.prune(batches, action)
    }

    fn prune<E: From<StoreError>>(
        &mut self,
        batches: impl Iterator<Item = Result<Batch, E>>,
        action: PruneAction<'_>,
    ) -> Result<u64, E> {
        let mut total = 0;
        for batch in batches {
            let pruned = self.pipeline.prune(self.storage, &batch?, action)?;
            total += pruned.count;
            if !(self.watch)(pruned) {
                break;
            }
        }
        Ok(total)
    }
}

type Batch = Vec<(Signature, Digest)>;

fn batches<'a>(
    storage: &'a dyn Storage,
    filter: CoreExtractionSelectionFilter,
    action: PruneAction<'a>,
) -> impl Iterator<Item = Result<Batch, StoreError>> + use<'a> {
    let mut pager = Pager::new(filter);
    std::iter::from_fn(move || pager.next_batch(storage).transpose()).map(move |listed| {
        Ok(listed?
            .iter()
            .filter(|raw| action.applies_to(raw))
            .map(|raw| (raw.signature, raw.canonical_hash))
            .collect())
    })
}
