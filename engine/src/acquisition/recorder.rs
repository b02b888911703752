//! Commits what came back, with the coverage that it earns, and extracts it.

use std::ops::RangeInclusive;

use super::coverage::Span;
use super::{Acquisition, Event, Result};
use crate::dtos::ingest_plan::Progress;
use crate::pipeline::core_extraction::extract_signatures;
use crate::pipeline::ingest::{FailedRequest, ingest_with};
use crate::ports::{AcquisitionStore, NodeApi, Reply, SourceError, SourceErrorKind};
use crate::sources::TransactionFilter;
use crate::{
    Attempt, CoreExtractionSelectionFilter, ExtractionReport, IngestOptions, Input, ProcessingState,
    Signature, StoreError, run_core_extraction,
};

/// After so many requests in a row have run out of retries, the endpoint is taken to be down.
const MAX_FAILURES_IN_A_ROW: u32 = 20;

/// The reason of a gap whose transactions came, but could not all be read.
pub(super) const REFUSED: &str = "refused";

/// What one database transaction will hold.
#[derive(Default)]
pub(super) struct Batch {
    pub(super) inputs: Vec<Input>,
    pub(super) failures: Vec<FailedRequest>,
    pub(super) spans: Vec<Span>,
    pub(super) is_reset: bool,
    requests: u64,
}

impl Batch {
    pub(super) fn of(requests: usize) -> Self {
        Self { requests: requests as u64, ..Self::default() }
    }

    pub(super) fn of_spans(spans: impl IntoIterator<Item = Span>) -> Self {
        Self { spans: spans.into_iter().collect(), ..Self::default() }
    }

    /// Gives the reason, if the transaction will not be stored.
    pub(super) fn take_transaction(
        &mut self,
        signature: Signature,
        slot: Option<u64>,
        reply: Reply<Input>,
    ) -> Option<String> {
        let reason = reply
            .as_ref()
            .map_or_else(|error| Some(error.code.clone()), |input| input.is_err().then(|| REFUSED.into()));
        match reply {
            Ok(input) => self.inputs.push(input),
            Err(error) => self.failures.push(FailedRequest { signature: Some(signature), slot, error }),
        }
        reason
    }
}

impl<S: AcquisitionStore, C: NodeApi> Acquisition<'_, S, C> {
    /// Fails after the commit if a request in the batch shows that the endpoint cannot serve the run.
    pub(super) fn commit(&mut self, scope: &str, batch: Batch) -> Result<()> {
        let Batch { inputs, failures, mut spans, is_reset, requests } = batch;
        spans.retain(|span| !span.slots.is_empty());
        spans.sort_by_key(|span| *span.slots.start());
        let progress = Progress { scope, spans: &spans, is_reset };
        let stored = store_wanted(self.store, &self.plan.keep, inputs, &failures, progress, self.watch)?;
        (self.watch)(Event::Extracted(extract_signatures(self.store, stored)?));
        (self.watch)(Event::Advanced(requests));

        let is_outage = |error: &SourceError| {
            matches!(error.kind, SourceErrorKind::Transient | SourceErrorKind::RateLimited(_))
        };
        if failures.iter().filter(|failure| is_outage(&failure.error)).count() < requests as usize {
            self.failures_in_a_row = 0;
        }
        for FailedRequest { error, .. } in failures {
            self.failures_in_a_row += u32::from(is_outage(&error));
            let is_unusable = matches!(error.kind, SourceErrorKind::Fatal | SourceErrorKind::WrongUrl);
            if is_unusable || self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
                self.failures_in_a_row = 0;
                return Err(error.into());
            }
            (self.watch)(Event::Failed(&error));
        }
        Ok(())
    }

    /// The answer to a request that the run cannot do without. A failure is observed too.
    pub(super) fn required<T>(&mut self, reply: Reply<T>) -> Result<T> {
        let error = match reply {
            Ok(answer) => return Ok(answer),
            Err(error) if self.source.is_stopping() => return Err(error.into()),
            Err(error) => error,
        };
        let failures = [FailedRequest { signature: None, slot: None, error: error.clone() }];
        ingest_with(self.store, &[], IngestOptions::default(), &failures, None)?;
        Err(error.into())
    }
}

/// Commits the inputs that `keep` admits with their coverage, and gives their signatures.
pub(super) fn store_wanted(
    store: &impl AcquisitionStore,
    keep: &TransactionFilter,
    mut inputs: Vec<Input>,
    failures: &[FailedRequest],
    progress: Progress<'_>,
    watch: &mut dyn FnMut(Event<'_>),
) -> std::result::Result<Vec<Signature>, StoreError> {
    let is_unwanted = |input: &mut Input| input.as_ref().is_ok_and(|seen| !keep.matches(&seen.transaction));
    let filtered = inputs.extract_if(.., is_unwanted).count() as u64;
    let spans = Some(progress).filter(|_| !progress.spans.is_empty());
    let statuses = ingest_with(store, &inputs, IngestOptions::default(), failures, spans)?;

    watch(Event::Filtered(filtered));
    inputs.iter().zip(statuses).for_each(|(input, status)| watch(Event::Stored(input, status)));
    if let Some(span) = progress.spans.iter().rfind(|span| span.is_settled()) {
        watch(Event::Covered(*span.slots.end()));
    }
    Ok(inputs.iter().flatten().map(|seen| *seen.transaction.signature()).collect())
}

/// A run that was killed may have covered slots whose transactions it had not yet extracted.
pub(super) fn extract_leftovers(
    store: &impl AcquisitionStore,
    slots: &RangeInclusive<u64>,
) -> std::result::Result<ExtractionReport, StoreError> {
    let (slots, state) = (Some(slots.clone()), Some(ProcessingState::Pending));
    let filter = CoreExtractionSelectionFilter { slots, state, ..CoreExtractionSelectionFilter::default() };
    run_core_extraction(store, filter, Attempt::default())
}
