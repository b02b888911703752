//! Merges sightings with what is stored: one document for each signature, and an observation for each input.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::document::read_stored;
use super::export::export_line;
use super::job::Job;
use crate::store::multipliers::MultiplierRow;
use crate::store::state::{State, States};
use crate::store::tables::{ObservationRow, QuarantineRow, StoredHash, microseconds};
use crate::{
    BlockContext, CanonicalTransaction, Digest, ObservationStatus, ProcessingState, RawTransaction, Refusal,
    RetentionState, Sighting, Signature, Source,
};

/// A sighting, with its document's text and hash.
pub(super) struct Offer<'a> {
    pub(super) sighting: &'a Sighting,
    json: String,
    pub(super) hash: Digest,
}

impl<'a> Offer<'a> {
    pub(super) fn new(sighting: &'a Sighting) -> Self {
        let json = sighting.transaction.to_json();
        Self { sighting, hash: Digest::of(&json), json }
    }

    fn raw(&self) -> RawTransaction {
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
    /// The stored documents of the signatures that are offered with another hash.
    documents: BTreeMap<Signature, String>,
    replaces: bool,
}

impl Merge {
    pub(super) fn new(states: States, documents: BTreeMap<Signature, String>, replaces: bool) -> Self {
        let jobs = states.into_iter().map(|(signature, state)| (signature, Job::new(state))).collect();
        Self {
            jobs,
            observations: Vec::new(),
            quarantine: BTreeMap::new(),
            multipliers: Vec::new(),
            documents,
            replaces,
        }
    }

    pub(super) fn add_sighting(&mut self, offer: &Offer<'_>) -> ObservationStatus {
        let Sighting { transaction, commitment, source, .. } = offer.sighting;
        let signature = *transaction.signature();
        let (job, status) = match self.jobs.remove(&signature) {
            None => (Job::new(State::new(offer.raw())).with_document(offer), ObservationStatus::New),
            Some(mut job) if job.state.raw.canonical_hash == offer.hash => {
                self.annotate(&mut job.state.raw, offer.sighting);
                // The stored text is not read here, so `replace` writes it again in case it was damaged.
                let is_written = job.state.raw.retention_state != RetentionState::Full || self.replaces;
                (if is_written { job.with_document(offer) } else { job }, ObservationStatus::Duplicate)
            }
            Some(job) => self.compare(job, offer),
        };
        self.jobs.insert(signature, job);
        if status == ObservationStatus::Replaced {
            self.multipliers.retain(|row| row.signature != signature);
        }
        if status != ObservationStatus::Conflict {
            self.multipliers.extend(MultiplierRow::of(offer.sighting));
        }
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

    fn compare(&mut self, mut job: Job, offer: &Offer<'_>) -> (Job, ObservationStatus) {
        let (sighting, raw) = (offer.sighting, &mut job.state.raw);
        let json = job.json.as_ref().or(self.documents.get(&raw.signature));
        let stored = match &job.document {
            Some(document) => Some(Cow::Borrowed(document)),
            None => json.and_then(|json| read_stored(json, raw.canonical_hash).ok()).map(Cow::Owned),
        };
        if let Some(merged) = stored.as_ref().and_then(|stored| stored.merge(&sighting.transaction)) {
            self.annotate(raw, sighting);
            if Some(&merged) == stored.as_deref() {
                return (job, ObservationStatus::Duplicate);
            }
            let json = merged.to_json();
            (raw.canonical_hash, raw.processing_state, job.state.failure) =
                (Digest::of(&json), ProcessingState::Pending, None);
            return (job.storing(json, merged), ObservationStatus::Enriched);
        }

        let cause = stored.as_ref().map_or("the stored document is gone or damaged".into(), |stored| {
            disagreement(stored, &sighting.transaction)
        });
        let takes_over = self.replaces || stored.is_some() && sighting.commitment > raw.commitment;
        let (status, loser) = match takes_over {
            true => (
                ObservationStatus::Replaced,
                stored.map(|stored| export_line(&stored, raw.commitment, raw.context, &[])).or(json.cloned()),
            ),
            false => (ObservationStatus::Conflict, Some(sighting.to_export_line())),
        };
        if let Some(line) = loser {
            self.keep_in_quarantine(
                status.as_str(),
                cause,
                Some(raw.signature),
                &sighting.source,
                Some(line.into()),
            );
        }
        if takes_over {
            (job.state.raw, job.state.failure, job.is_replaced) = (offer.raw(), None, true);
            job = job.with_document(offer);
        }
        (job, status)
    }

    /// Takes what an agreeing sighting knows beside the document.
    fn annotate(&self, raw: &mut RawTransaction, sighting: &Sighting) {
        raw.context = merge_contexts(raw.context, sighting.context, self.replaces);
        raw.commitment = raw.commitment.max(sighting.commitment);
    }

    fn keep_in_quarantine(
        &mut self,
        reason: &str,
        message: String,
        signature: Option<Signature>,
        source: &Source,
        payload: Option<Vec<u8>>,
    ) {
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
    }
}

impl Job {
    fn with_document(self, offer: &Offer<'_>) -> Self {
        self.storing(offer.json.clone(), offer.sighting.transaction.clone())
    }

    fn storing(mut self, json: String, document: CanonicalTransaction) -> Self {
        let raw = &mut self.state.raw;
        (raw.canonical_size, raw.retention_state, raw.archive_location) =
            (json.len() as u32, RetentionState::Full, None);
        Self { json: Some(json), document: Some(document), ..self }
    }
}

/// The greater value wins, whatever the order of arrival: a trimmed block can only understate a position. With
/// `prefers_new`, the new one does where it has a value.
pub(super) fn merge_contexts(old: BlockContext, new: BlockContext, prefers_new: bool) -> BlockContext {
    fn pick<T: Ord>(old: Option<T>, new: Option<T>, prefers_new: bool) -> Option<T> {
        if prefers_new { new.or(old) } else { old.max(new) }
    }
    BlockContext {
        block_time: pick(old.block_time, new.block_time, prefers_new),
        transaction_index: pick(old.transaction_index, new.transaction_index, prefers_new),
        cost_units: pick(old.cost_units, new.cost_units, prefers_new),
    }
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

fn disagreement(stored: &CanonicalTransaction, seen: &CanonicalTransaction) -> String {
    let (a, b) = (stored.document(), seen.document());
    if a.slot != b.slot {
        format!("the signature was stored in slot {} and then seen in slot {}", a.slot, b.slot)
    } else if (&a.message, &a.signatures) != (&b.message, &b.signatures) {
        "two sightings of the signature have different messages".into()
    } else {
        "two sightings of the signature record different executions".into()
    }
}
