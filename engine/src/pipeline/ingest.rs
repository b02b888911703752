//! Stores sightings: one document for each signature, and an observation for each input.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::read_stored;
use crate::dtos::ingest_plan::{
    IngestPlan, Observation, Progress, Quarantined, RawChange, RawWrite, StoredRaw,
};
use crate::dtos::sighting::export_line;
use crate::sources::SourceError;
use crate::{
    CanonicalTransaction, Digest, IngestStore, Input, ObservationStatus, ProcessingState, RawTransaction,
    Refusal, RetentionState, Sighting, Signature, Source, StoreError,
};

/// How [`ingest`] settles a disagreement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct IngestOptions {
    /// A sighting that disagrees with the stored document takes over, whatever its commitment.
    pub replace: bool,
}

/// Stores a batch of input in one database transaction, and says what became of each item.
///
/// It does not extract: new and changed transactions are left `pending`.
pub fn ingest(
    store: &impl IngestStore,
    batch: &[Input],
    options: IngestOptions,
) -> Result<Vec<ObservationStatus>, StoreError> {
    ingest_with(store, batch, options, &[], None)
}

/// A request for a transaction, a block or something else, that gave nothing.
pub(crate) struct FailedRequest {
    pub(crate) signature: Option<Signature>,
    pub(crate) slot: Option<u64>,
    pub(crate) error: Box<SourceError>,
}

pub(crate) fn ingest_with(
    store: &impl IngestStore,
    batch: &[Input],
    options: IngestOptions,
    failures: &[FailedRequest],
    progress: Option<Progress<'_>>,
) -> Result<Vec<ObservationStatus>, StoreError> {
    if batch.is_empty() && failures.is_empty() && progress.is_none() {
        return Ok(Vec::new());
    }
    let offers: Vec<_> = batch.iter().map(|input| input.as_ref().map(Offer::new)).collect();
    let offered: Vec<_> =
        offers.iter().flatten().map(|offer| (*offer.sighting.transaction.signature(), offer.hash)).collect();
    store.apply_ingest(&offered, &|stored| {
        let rows = stored.into_iter().map(|stored| (stored.raw.signature, Row::from(stored))).collect();
        let mut planner = Planner { rows, plan: IngestPlan { progress, ..IngestPlan::default() }, options };
        for offer in &offers {
            match offer {
                Ok(offer) => planner.sighting(offer),
                Err(refusal) => planner.refusal(refusal),
            }
        }
        failures.iter().for_each(|failure| planner.failure(failure));
        planner.finish()
    })
}

struct Offer<'a> {
    sighting: &'a Sighting,
    json: String,
    hash: Digest,
}

impl<'a> Offer<'a> {
    fn new(sighting: &'a Sighting) -> Self {
        let json = sighting.transaction.to_json();
        Self { sighting, hash: Digest::of(&json), json }
    }

    fn row(&'a self, change: RawChange) -> Row<'a> {
        let Sighting { transaction, commitment, context, .. } = self.sighting;
        let raw = RawTransaction {
            signature: *transaction.signature(),
            slot: transaction.slot(),
            canonical_hash: self.hash,
            canonical_size: self.json.len() as u32,
            commitment: *commitment,
            context: *context,
            processing_state: ProcessingState::Pending,
            retention_state: RetentionState::Full,
            archive_location: None,
            attempt_count: 0,
        };
        Row { raw, json: Some(Cow::Borrowed(&self.json)), writes_json: true, change: Some(change) }
    }
}

/// A raw row as the sightings so far leave it.
struct Row<'a> {
    raw: RawTransaction,
    json: Option<Cow<'a, str>>,
    writes_json: bool,
    change: Option<RawChange>,
}

impl From<StoredRaw> for Row<'_> {
    fn from(stored: StoredRaw) -> Self {
        Self {
            raw: stored.raw,
            json: stored.canonical_json.map(Cow::Owned),
            writes_json: false,
            change: None,
        }
    }
}

impl<'a> Row<'a> {
    fn transaction(&self) -> Option<CanonicalTransaction> {
        read_stored(self.json.as_ref()?, self.raw.canonical_hash).ok()
    }

    fn set_json(&mut self, json: Cow<'a, str>, change: RawChange) {
        self.raw.canonical_size = json.len() as u32;
        (self.raw.retention_state, self.raw.archive_location) = (RetentionState::Full, None);
        (self.json, self.writes_json, self.change) = (Some(json), true, self.change.max(Some(change)));
    }

    /// Takes what an agreeing sighting knows beside the document.
    fn annotate(&mut self, sighting: &Sighting, options: IngestOptions) {
        let (stored, seen) = (self.raw.context, sighting.context);
        let context = if options.replace { seen.or(stored) } else { stored.merge(seen) };
        let commitment = self.raw.commitment.max(sighting.commitment);
        if (context, commitment) != (stored, self.raw.commitment) {
            (self.raw.context, self.raw.commitment) = (context, commitment);
            self.change = self.change.max(Some(RawChange::Annotate));
        }
    }
}

struct Planner<'a> {
    rows: BTreeMap<Signature, Row<'a>>,
    plan: IngestPlan<'a>,
    options: IngestOptions,
}

impl<'a> Planner<'a> {
    fn sighting(&mut self, offer: &'a Offer<'a>) {
        let Sighting { transaction, commitment, source, .. } = offer.sighting;
        let signature = *transaction.signature();
        let (row, status) = match self.rows.remove(&signature) {
            None => (offer.row(RawChange::Insert), ObservationStatus::New),
            Some(row) if row.raw.canonical_hash == offer.hash => {
                (self.repeat(row, offer), ObservationStatus::Duplicate)
            }
            Some(row) => self.compare(row, offer),
        };
        self.rows.insert(signature, row);
        self.plan.observations.push(Observation {
            status,
            signature: Some(signature),
            slot: Some(transaction.slot()),
            commitment: Some(*commitment),
            canonical_hash: Some(offer.hash),
            error_code: None,
            source,
        });
    }

    fn repeat(&self, mut row: Row<'a>, offer: &'a Offer<'a>) -> Row<'a> {
        // The stored text is not read here, so `replace` writes it again in case it was damaged.
        if row.raw.retention_state != RetentionState::Full || self.options.replace {
            row.set_json(Cow::Borrowed(&offer.json), RawChange::Annotate);
        }
        row.annotate(offer.sighting, self.options);
        row
    }

    fn compare(&mut self, mut row: Row<'a>, offer: &'a Offer<'a>) -> (Row<'a>, ObservationStatus) {
        let sighting = offer.sighting;
        let stored = row.transaction();
        if let Some(merged) = stored.as_ref().and_then(|stored| stored.merge(&sighting.transaction)) {
            row.annotate(sighting, self.options);
            if Some(&merged) == stored.as_ref() {
                return (row, ObservationStatus::Duplicate);
            }
            let json = merged.to_json();
            (row.raw.canonical_hash, row.raw.processing_state) =
                (Digest::of(&json), ProcessingState::Pending);
            row.set_json(Cow::Owned(json), RawChange::Enrich);
            return (row, ObservationStatus::Enriched);
        }

        let cause = stored.as_ref().map_or("the stored document is gone or damaged".into(), |stored| {
            disagreement(stored, &sighting.transaction)
        });
        let outranks = stored.is_some() && sighting.commitment > row.raw.commitment;
        if !(outranks || self.options.replace) {
            let line = export_line(&sighting.transaction, sighting.commitment, sighting.context);
            self.quarantine_loser(ObservationStatus::Conflict, cause, sighting, line);
            return (row, ObservationStatus::Conflict);
        }
        let line = stored.map(|stored| export_line(&stored, row.raw.commitment, row.raw.context));
        if let Some(line) = line.or(row.json.map(Cow::into_owned)) {
            self.quarantine_loser(ObservationStatus::Replaced, cause, sighting, line);
        }
        (
            offer.row(row.change.unwrap_or(RawChange::Replace).max(RawChange::Replace)),
            ObservationStatus::Replaced,
        )
    }

    fn quarantine_loser(
        &mut self,
        reason: ObservationStatus,
        cause: String,
        sighting: &'a Sighting,
        line: String,
    ) {
        self.plan.quarantine.push(Quarantined {
            content_hash: Digest::of(&line),
            reason: reason.as_str(),
            message: cause.into(),
            signature: Some(*sighting.transaction.signature()),
            origin: origin(&sighting.source),
            payload: Some(line.into_bytes().into()),
        });
    }

    fn refusal(&mut self, refusal: &'a Refusal) {
        let Refusal { code, cause, signature, payload, source, .. } = refusal;
        self.plan.quarantine.push(Quarantined {
            content_hash: Digest::of(payload.as_deref().unwrap_or(origin(source).as_bytes())),
            reason: code,
            message: cause.into(),
            signature: *signature,
            origin: origin(source),
            payload: payload.as_deref().map(Cow::Borrowed),
        });
        self.plan.observations.push(Observation {
            status: ObservationStatus::Rejected,
            signature: *signature,
            slot: None,
            commitment: None,
            canonical_hash: None,
            error_code: Some(code),
            source,
        });
    }

    fn failure(&mut self, FailedRequest { signature, slot, error }: &'a FailedRequest) {
        self.plan.observations.push(Observation {
            status: ObservationStatus::Failed,
            signature: *signature,
            slot: *slot,
            commitment: None,
            canonical_hash: None,
            error_code: Some(&error.code),
            source: &error.source,
        });
    }

    fn finish(mut self) -> IngestPlan<'a> {
        let write = |row: Row<'a>| {
            Some(RawWrite {
                change: row.change?,
                raw: row.raw,
                canonical_json: row.json.filter(|_| row.writes_json),
            })
        };
        self.plan.writes = self.rows.into_values().filter_map(write).collect();
        self.plan.quarantine.sort_by_key(|entry| entry.content_hash);
        self.plan.quarantine.dedup_by_key(|entry| entry.content_hash);
        self.plan
    }
}

fn origin(source: &Source) -> &str {
    source.origin.as_ref().or(source.endpoint.as_ref()).unwrap_or(&source.provider)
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
