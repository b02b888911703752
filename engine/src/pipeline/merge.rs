//! Merges sightings with what is stored: one document for each signature, and an observation for each input.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::document::read_stored;
use super::job::Job;
use super::landings::Landings;
use crate::store::multipliers::{self, MultiplierRow};
use crate::store::state::{self, State, States};
use crate::store::tables::{ObservationRow, QuarantineRow, StoredHash, microseconds};
use crate::store::{Result, Session};
use crate::{
    CanonicalTransaction, Commitment, Digest, IngestOptions, Multiplier, ObservationStatus, ProcessingState,
    RawTransaction, Refusal, RetentionState, Sighting, Signature, Source, Stage,
};

/// A sighting, with its document's text and hash.
pub(super) struct Offer<'a> {
    pub(super) sighting: &'a Sighting,
    pub(super) json: Arc<String>,
    pub(super) hash: Digest,
}

impl<'a> Offer<'a> {
    pub(super) fn new(sighting: &'a Sighting) -> Self {
        let (json, hash) = sighting.transaction.to_json_with_hash();
        Self { sighting, json: Arc::new(json), hash }
    }

    pub(super) fn raw(&self) -> RawTransaction {
        let Sighting { transaction, commitment, context, .. } = self.sighting;
        RawTransaction {
            signature: *transaction.signature(),
            slot: transaction.slot(),
            canonical_hash: self.hash,
            canonical_size: 0,
            commitment: *commitment,
            context: *context,
            processing_state: ProcessingState::Pending,
            retention_state: RetentionState::Full,
            archive_location: None,
            attempt_count: 0,
        }
    }
}

/// The writes that a batch of input calls for.
pub(super) struct Merge {
    pub(super) jobs: BTreeMap<Signature, Job>,
    pub(super) observations: Vec<ObservationRow>,
    pub(super) quarantine: BTreeMap<StoredHash, QuarantineRow>,
    /// What the sightings that count revealed.
    pub(super) multipliers: Vec<MultiplierRow>,
    pub(super) landings: Landings,
    /// The stored documents and multipliers of the transactions that may be displaced.
    documents: BTreeMap<Signature, String>,
    pub(super) stored_multipliers: BTreeMap<Signature, Vec<Multiplier>>,
    pub(super) options: IngestOptions,
}

impl Merge {
    pub(super) fn new(states: States, landings: Landings, options: IngestOptions) -> Self {
        let jobs = states.into_iter().map(|(signature, state)| (signature, Job::new(state))).collect();
        let (observations, quarantine, multipliers, documents, stored_multipliers) = Default::default();
        Self { jobs, observations, quarantine, multipliers, landings, documents, stored_multipliers, options }
    }

    /// Reads what is stored of the transactions that a sighting is compared with, or that may be retracted.
    pub(super) fn read_documents(
        &mut self,
        session: &mut dyn Session,
        signatures: &[Signature],
    ) -> Result<()> {
        self.documents = state::documents(session, signatures)?;
        self.stored_multipliers = multipliers::load(session, signatures)?;
        Ok(())
    }

    /// The slots that stored transactions are leaving.
    pub(super) fn slots_left(&self) -> BTreeSet<u64> {
        let replaced = self.jobs.values().filter(|job| job.is_replaced);
        replaced.filter_map(|job| Some(job.state.stored.as_ref()?.1.slot)).collect()
    }

    pub(super) fn add_sighting(&mut self, offer: &Offer<'_>) -> ObservationStatus {
        let Sighting { transaction, commitment, source, .. } = offer.sighting;
        let signature = *transaction.signature();
        let status = self.absorb(offer).unwrap_or_else(|| self.contest(offer));
        self.observations.push(ObservationRow {
            slot: Some(transaction.slot()),
            commitment: Some(*commitment),
            canonical_hash: Some(offer.hash),
            ..observation(status, Some(signature), None, source)
        });
        status
    }

    pub(super) fn add_refusal(&mut self, refusal: &Refusal) -> ObservationStatus {
        let Refusal { code, cause, signature, payload, source, .. } = refusal;
        // Whatever else is refused may be a secret.
        let payload = payload.as_ref().filter(|bytes| crate::canonical::may_quarantine(bytes));
        self.keep_in_quarantine(code, cause.clone(), *signature, source, payload.cloned());
        self.observations.push(observation(ObservationStatus::Rejected, *signature, Some(code), source));
        ObservationStatus::Rejected
    }

    /// Merges a sighting into the stored document, if there is one and they agree.
    fn absorb(&mut self, offer: &Offer<'_>) -> Option<ObservationStatus> {
        let (sighting, signature) = (offer.sighting, offer.sighting.transaction.signature());
        let job = self.jobs.get(signature)?;
        let mut richer = None;
        if job.state.raw.canonical_hash != offer.hash {
            let stored = self.stored_document(job)?;
            richer = Some(stored.merge(&sighting.transaction)?).filter(|merged| *merged != *stored);
        }
        let job = self.jobs.get_mut(signature)?;
        let raw = &mut job.state.raw;
        annotate(raw, sighting, self.options);
        self.multipliers.extend(MultiplierRow::of(sighting));
        if let Some(merged) = richer {
            let (json, hash) = merged.to_json_with_hash();
            (raw.canonical_hash, raw.processing_state, job.state.failure) =
                (hash, ProcessingState::Pending, None);
            job.store(Arc::new(json), merged);
            return Some(ObservationStatus::Enriched);
        }
        // The stored text is not read here, so `replace` writes it again in case it was damaged.
        if raw.canonical_hash == offer.hash
            && (raw.retention_state != RetentionState::Full || self.options.replace)
        {
            job.store(offer.json.clone(), sighting.transaction.clone());
        }
        Some(ObservationStatus::Duplicate)
    }

    pub(super) fn stored_json<'a>(&'a self, job: &'a Job) -> Option<&'a String> {
        job.json.as_deref().or(self.documents.get(&job.state.raw.signature))
    }

    /// A job's present document, unless it is gone or damaged.
    pub(super) fn stored_document<'a>(&self, job: &'a Job) -> Option<Cow<'a, CanonicalTransaction>> {
        let read = || read_stored(self.stored_json(job)?, job.state.raw.canonical_hash).ok();
        job.document.as_ref().map(Cow::Borrowed).or_else(|| read().map(Cow::Owned))
    }

    pub(super) fn keep_in_quarantine(
        &mut self,
        reason: &str,
        message: String,
        signature: Option<Signature>,
        source: &Source,
        payload: Option<Vec<u8>>,
    ) -> StoredHash {
        let origin = source.origin.as_ref().or(source.endpoint.as_ref()).unwrap_or(&source.provider).clone();
        let content_hash = StoredHash(Digest::of(payload.as_deref().unwrap_or(origin.as_bytes())));
        self.quarantine.entry(content_hash).or_insert(QuarantineRow {
            content_hash,
            reason: reason.into(),
            message,
            origin,
            signature,
            payload,
        });
        content_hash
    }
}

impl Job {
    pub(super) fn store(&mut self, json: Arc<String>, document: CanonicalTransaction) {
        let is_partial = self.state.has_partial_graph();
        let State { raw, ledger, .. } = &mut self.state;
        if raw.retention_state != RetentionState::Full && is_partial {
            // Its later work could not be done while the document was gone.
            ledger.enqueue(Stage::Decode, None);
        }
        (raw.canonical_size, raw.retention_state, raw.archive_location) =
            (json.len() as u32, RetentionState::Full, None);
        (self.json, self.document) = (Some(json), Some(document));
    }
}

/// Takes what an agreeing sighting knows beside the document.
fn annotate(raw: &mut RawTransaction, sighting: &Sighting, options: IngestOptions) {
    // One that was only processed may have its place in another version of the slot.
    raw.context =
        match (raw.commitment == Commitment::Processed, sighting.commitment == Commitment::Processed) {
            (true, false) if options.is_live => raw.context.merged(sighting.context, true),
            (false, true) if options.is_live => sighting.context.merged(raw.context, true),
            _ => raw.context.merged(sighting.context, options.replace),
        };
    if !is_presuming(sighting, raw) {
        raw.commitment = raw.commitment.max(sighting.commitment);
    }
}

/// Whether only a file's assumed commitment puts `sighting` above what is stored. It may be a saved copy of the same
/// processed transaction.
pub(super) fn is_presuming(sighting: &Sighting, stored: &RawTransaction) -> bool {
    (stored.commitment, sighting.commitment) == (Commitment::Processed, Commitment::Confirmed)
        && sighting.source.protocol.as_deref() == Some(Source::FILE)
}

pub(super) fn observation(
    status: ObservationStatus,
    signature: Option<Signature>,
    error_code: Option<&str>,
    source: &Source,
) -> ObservationRow {
    let Source { provider, endpoint, protocol, method, origin, requested_at, received_at, size } =
        source.clone();
    let latency = received_at.zip(requested_at).and_then(|(end, start)| end.duration_since(start).ok());
    ObservationRow {
        signature,
        slot: None,
        status,
        error_code: error_code.map(String::from),
        canonical_hash: None,
        commitment: None,
        provider,
        endpoint,
        protocol,
        method,
        origin,
        requested_at: requested_at.and_then(microseconds),
        received_at: received_at.and_then(microseconds),
        latency_ms: latency.and_then(|latency| latency.as_millis().try_into().ok()),
        size,
    }
}
