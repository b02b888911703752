//! Commits what came, with the coverage that it earns.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::blocks::MAX_UNANSWERED;
use super::coverage::{Span, SpanState};
use super::event::RunEvent;
use crate::pipeline::ingest::FailedRequest;
use crate::sources::Reply;
use crate::store::Storage;
use crate::store::coverage::Progress;
use crate::{Commitment, IngestOptions, Input, Pipeline, Signature, SlotEvidence, StoreError};

/// The reason of a gap whose transactions came, but could not all be read.
pub(super) const REFUSED: &str = "refused";

/// A connection's round trips take about as long as writing so many transactions.
const MIN_INPUTS_PER_PART: usize = 8;

/// About how many bytes an input holds, for bounding queues and batches.
pub fn input_size(input: &Input) -> u64 {
    /// Stands for a size that the source did not give.
    const TYPICAL: u64 = 8 << 10;
    match input {
        Ok(sighting) => sighting.source.size.unwrap_or(TYPICAL),
        Err(refusal) => (refusal.cause.len() + refusal.payload.as_ref().map_or(0, Vec::len)) as u64,
    }
}

/// Inputs, failed requests, and the coverage that holds once they are stored.
#[derive(Default)]
pub struct Batch {
    pub(super) inputs: Vec<Input>,
    pub(super) failures: Vec<FailedRequest>,
    pub(super) scope: String,
    pub(super) spans: Vec<Span>,
    /// Whether the spans also replace settled ones.
    pub(super) is_reset: bool,
    /// What settles slots, once the inputs are stored.
    pub(super) evidence: Vec<SlotEvidence>,
    /// Whether the inputs come from a node or a live feed.
    pub(super) is_live: bool,
}

impl Batch {
    pub(super) fn of_spans(spans: impl IntoIterator<Item = Span>) -> Self {
        Self { spans: spans.into_iter().collect(), ..Self::default() }
    }

    /// Takes the spans' skipped slots as evidence, if the blocks that prove them were `finalized`.
    pub(super) fn add_skipped_slots(&mut self, commitment: Commitment) {
        let is_proof = |span: &&Span| {
            (commitment, span.state) == (Commitment::Finalized, SpanState::Skipped)
                && span.slots.clone().nth(MAX_UNANSWERED).is_none()
        };
        let slots = self.spans.iter().filter(is_proof).flat_map(|span| span.slots.clone());
        self.evidence.extend(slots.map(|slot| SlotEvidence::Skipped { slot }));
    }

    /// Gives the reason, if the transaction will not be stored.
    pub(super) fn add_transaction(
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

    /// Moves the transactions into up to `count` batches that can be committed side by side, unless they are too
    /// few for that to pay. The sightings of one signature stay together and in order.
    ///
    /// The coverage and the evidence stay here, so commit this batch only after all of those.
    pub fn split_off_rows(&mut self, count: usize) -> Vec<Self> {
        let count = count.min(self.inputs.len() / MIN_INPUTS_PER_PART);
        if count < 2 {
            return Vec::new();
        }
        let mut parts: Vec<_> = std::iter::repeat_with(|| Self { is_live: self.is_live, ..Self::default() })
            .take(count)
            .collect();
        for input in self.inputs.extract_if(.., |input| input.is_ok()) {
            let signature = input.as_ref().ok().map(|seen| seen.transaction.signature());
            let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(signature);
            parts[hash as usize % count].inputs.push(input);
        }
        parts
    }

    /// Stores it and what `pipeline` derives from it, in one database transaction. If it has evidence about slots, that
    /// follows in a second one, with the coverage.
    pub fn commit(
        self,
        pipeline: &Pipeline,
        storage: &dyn Storage,
        options: IngestOptions,
        notify: &dyn Fn(RunEvent<'_>),
    ) -> Result<(), StoreError> {
        let Self { inputs, failures, scope, mut spans, is_reset, evidence, is_live } = self;
        spans.retain(|span| !span.slots.is_empty());
        spans.sort_by_key(|span| *span.slots.start());
        if inputs.is_empty() && failures.is_empty() && spans.is_empty() && evidence.is_empty() {
            return Ok(());
        }
        let progress = (!spans.is_empty()).then(|| Progress { scope: &scope, spans: &spans, is_reset });
        let options = IngestOptions { is_live: options.is_live || is_live, ..options };
        let with_rows = progress.filter(|_| evidence.is_empty());
        let (statuses, report) = pipeline.ingest_with(storage, &inputs, options, &failures, with_rows)?;

        inputs.iter().zip(statuses).for_each(|(input, status)| notify(RunEvent::Stored(input, status)));
        notify(RunEvent::Derived(Box::new(report)));
        if !evidence.is_empty() {
            let settled = pipeline.settle_with(storage, &evidence, progress)?;
            settled
                .retracted
                .iter()
                .for_each(|(signature, slot)| notify(RunEvent::Retracted { signature, slot: *slot }));
            notify(RunEvent::Finalized(settled.finalized));
            notify(RunEvent::Derived(Box::new(settled.report)));
        }
        if let Some(span) = spans.iter().rfind(|span| span.is_settled()) {
            notify(RunEvent::Covered(*span.slots.end()));
        }
        Ok(())
    }
}
