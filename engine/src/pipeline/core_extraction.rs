//! Extracts stored documents into the core tables.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use super::pager::Pager;
use super::{ROUNDS, hash_mismatch, store_rejected};
use crate::{
    Attempt, CoreExtractionSelectionFilter, CoreExtractionStore, Diagnostic, ExtractionBundle,
    RawTransaction, RetentionState, Signature, StoreError, WriteOutcome, extract,
};

/// What an extraction did. Each selected transaction counts once.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct ExtractionReport {
    /// Graphs written.
    pub extracted: u64,
    /// Transactions that needed no work, or that another process took care of.
    pub current: u64,
    /// Transactions that a newer extractor has worked on.
    pub superseded: u64,
    /// Transactions whose document was archived or purged.
    pub unavailable: u64,
    /// The files that the archived ones went to.
    pub archives: BTreeSet<String>,
    /// Transactions that could not be extracted, and why.
    pub failures: Vec<(Signature, Diagnostic)>,
}

impl AddAssign for ExtractionReport {
    fn add_assign(&mut self, other: Self) {
        self.extracted += other.extracted;
        self.current += other.current;
        self.superseded += other.superseded;
        self.unavailable += other.unavailable;
        self.archives.extend(other.archives);
        self.failures.extend(other.failures);
    }
}

/// Extracts what `filter` selects and is not current. With `attempt.force`, it extracts all that it selects.
///
/// Work is committed batch by batch, so after an error the same call goes on where this one stopped.
pub fn run_core_extraction(
    store: &impl CoreExtractionStore,
    filter: CoreExtractionSelectionFilter,
    attempt: Attempt,
) -> Result<ExtractionReport, StoreError> {
    let (mut pager, mut report) = (Pager::new(filter), ExtractionReport::default());
    while let Some(batch) = pager.next(store)? {
        report += BuiltBatch::of(store, batch, attempt)?.commit(store, pager.filter())?;
    }
    Ok(report)
}

/// Extracts those of `signatures` that are outstanding.
pub fn extract_signatures(
    store: &impl CoreExtractionStore,
    signatures: Vec<Signature>,
) -> Result<ExtractionReport, StoreError> {
    let (limit, signatures) = (Some(signatures.len() as u64), Some(signatures));
    let filter =
        CoreExtractionSelectionFilter { signatures, limit, ..CoreExtractionSelectionFilter::outstanding() };
    run_core_extraction(store, filter, Attempt::default())
}

/// A batch whose graphs are built and not yet written. The next one can be built while it is written.
pub struct BuiltBatch {
    attempt: Attempt,
    bundles: Vec<(RawTransaction, ExtractionBundle)>,
    failures: Vec<(RawTransaction, Diagnostic)>,
    stale: Vec<Signature>,
    report: ExtractionReport,
}

impl BuiltBatch {
    /// Reads and extracts the documents of those listed rows that need it.
    pub fn of(
        store: &impl CoreExtractionStore,
        batch: Vec<RawTransaction>,
        attempt: Attempt,
    ) -> Result<Self, StoreError> {
        let report = ExtractionReport::default();
        let mut built =
            Self { attempt, bundles: Vec::new(), failures: Vec::new(), stale: Vec::new(), report };
        built.build(store, batch)?;
        Ok(built)
    }

    /// Writes the graphs. A row that has changed since `filter` listed it is extracted again.
    pub fn commit(
        mut self,
        store: &impl CoreExtractionStore,
        filter: &CoreExtractionSelectionFilter,
    ) -> Result<ExtractionReport, StoreError> {
        self.write(store)?;
        for _ in 1..ROUNDS {
            if self.stale.is_empty() {
                break;
            }
            let (stale_count, signatures) = (self.stale.len(), Some(std::mem::take(&mut self.stale)));
            let again =
                CoreExtractionSelectionFilter { signatures, after: None, limit: None, ..filter.clone() };
            let batch = store.list_raw_transactions_for_core_extraction(&again)?;
            self.report.current += (stale_count - batch.len()) as u64;
            self.build(store, batch)?;
            self.write(store)?;
        }
        // Whoever keeps changing these rows leaves them pending, and extracts them next.
        self.report.current += self.stale.len() as u64;
        Ok(self.report)
    }

    fn build(
        &mut self,
        store: &impl CoreExtractionStore,
        batch: Vec<RawTransaction>,
    ) -> Result<(), StoreError> {
        let batch = self.needing_work(store, batch)?;
        let signatures: Vec<_> = batch.iter().map(|raw| raw.signature).collect();
        for (raw, document) in batch.into_iter().zip(store.canonical_documents(&signatures)?) {
            match document.map(|json| bundle_of(&json, &raw, self.attempt)) {
                Some(Ok(bundle)) => self.bundles.push((raw, bundle)),
                Some(Err(diagnostic)) => self.failures.push((raw, diagnostic)),
                None => self.stale.push(raw.signature),
            }
        }
        Ok(())
    }

    fn write(&mut self, store: &impl CoreExtractionStore) -> Result<(), StoreError> {
        let (bundles, mut failures) = (std::mem::take(&mut self.bundles), std::mem::take(&mut self.failures));
        let outcomes = store.persist_core_extraction(&bundles, self.attempt)?;
        for ((raw, _), outcome) in bundles.into_iter().zip(outcomes) {
            match outcome {
                WriteOutcome::Written => self.report.extracted += 1,
                WriteOutcome::Rejected(error) => failures.push((raw, store_rejected(&error))),
                lost => self.count_lost(&raw, &lost),
            }
        }

        let outcomes = store.mark_core_extraction_failed(&failures, self.attempt)?;
        for ((raw, diagnostic), outcome) in failures.into_iter().zip(outcomes) {
            match outcome {
                WriteOutcome::Written | WriteOutcome::Rejected(_) => {
                    self.report.failures.push((raw.signature, diagnostic))
                }
                lost => self.count_lost(&raw, &lost),
            }
        }
        Ok(())
    }

    fn needing_work(
        &mut self,
        store: &impl CoreExtractionStore,
        mut batch: Vec<RawTransaction>,
    ) -> Result<Vec<RawTransaction>, StoreError> {
        let attempt = self.attempt;
        // Only an extracted row can be current, so a batch of new rows costs no query.
        if !attempt.force
            && batch.iter().any(|raw| raw.processing_state == crate::ProcessingState::CoreExtracted)
        {
            let mut is_current =
                store.is_core_extraction_current(&batch, attempt.processor_version)?.into_iter();
            self.report.current += batch.extract_if(.., |_| is_current.next() == Some(true)).count() as u64;
        }
        for raw in batch.extract_if(.., |raw| raw.retention_state != RetentionState::Full) {
            self.report.unavailable += 1;
            self.report.archives.extend(raw.archive_location);
        }
        Ok(batch)
    }

    fn count_lost(&mut self, raw: &RawTransaction, outcome: &WriteOutcome) {
        match outcome {
            WriteOutcome::Stale => self.stale.push(raw.signature),
            WriteOutcome::Superseded => self.report.superseded += 1,
            _ => self.report.current += 1,
        }
    }
}

fn bundle_of(json: &str, raw: &RawTransaction, attempt: Attempt) -> Result<ExtractionBundle, Diagnostic> {
    let mut bundle = extract(json)?;
    if bundle.input_hash != raw.canonical_hash {
        // If the row only changed since it was listed, the store sees that and records no failure.
        return Err(hash_mismatch(bundle.input_hash, raw.canonical_hash));
    }
    bundle.processor_version = attempt.processor_version;
    Ok(bundle)
}
