//! One transaction's rows in the ledger and in the queue. A writer changes them in memory, and saves the difference.

use std::collections::{BTreeMap, BTreeSet};

use super::later_steps::LaterSteps;
use super::tables::{LedgerRow, QueueRow, StoredHash};
use super::{Result, Session};
use crate::{Diagnostic, InstructionPath, LedgerStatus, RawTransaction, Signature, Stage};

/// The extractor's name in the ledger.
pub(crate) const EXTRACTOR_NAME: &str = "kb_sol_core_extractor";

/// A stage, a processor's name, and its instruction, unless it works on the whole transaction.
pub(crate) type LedgerKey = (Stage, String, Option<InstructionPath>);

/// How an attempt ended: well, perhaps with a note on why it gave nothing, or in failure.
pub(crate) type Verdict = std::result::Result<Option<Diagnostic>, Diagnostic>;

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pub(crate) rows: BTreeMap<LedgerKey, LedgerRow>,
    /// The stages and processors that the transaction is queued for.
    pub(crate) queue: BTreeSet<(Stage, Option<String>)>,
    stored_rows: Vec<(i64, LedgerRow)>,
    stored_queue: Vec<(i64, (Stage, Option<String>))>,
}

impl Ledger {
    pub(crate) fn extraction_key() -> LedgerKey {
        (Stage::CoreExtraction, EXTRACTOR_NAME.into(), None)
    }

    pub(crate) fn extraction(&self) -> Option<&LedgerRow> {
        self.rows.get(&Self::extraction_key())
    }

    pub(super) fn load_row(&mut self, id: i64, row: LedgerRow) -> Result<()> {
        let own = LedgerRow { later_steps_json: LaterSteps::default(), ..row.clone() };
        let rows = row.later_steps_json.rows(&row)?.into_iter().chain([own]);
        self.rows.extend(rows.map(|row| (key_of(&row), row)));
        self.stored_rows.push((id, row));
        Ok(())
    }

    /// Its rows as they are stored: the extractor's has in it all those that it can stand for.
    fn short_form(&self) -> BTreeMap<&LedgerKey, LedgerRow> {
        let (extraction, mut steps) =
            (self.rows.get_key_value(&Self::extraction_key()), LaterSteps::default());
        let own = self.rows.iter().filter(|(key, row)| {
            extraction.is_none_or(|(_, extraction)| !steps.absorb(extraction, key, row))
        });
        let mut rows = BTreeMap::from_iter(own.map(|(key, row)| (key, row.clone())));
        if let Some((key, _)) = extraction {
            rows.entry(key).and_modify(|row| row.later_steps_json = steps);
        }
        rows
    }

    pub(super) fn load_queue_entry(&mut self, id: i64, entry: QueueRow) {
        self.queue.insert((entry.stage, entry.processor_name.clone()));
        self.stored_queue.push((id, (entry.stage, entry.processor_name)));
    }

    /// The queue's rows have gone with their core transaction.
    pub(crate) fn forget_queue(&mut self) {
        (self.queue, self.stored_queue) = Default::default();
    }

    /// Records an attempt. It takes the place of another version's row, so the rows left of an old version are the
    /// work left to do.
    pub(crate) fn record(&mut self, raw: &RawTransaction, key: LedgerKey, version: &str, verdict: &Verdict) {
        let earlier = self.rows.get(&key).filter(|row| row.processor_version == version);
        let diagnostic = verdict.as_ref().map_or_else(Some, Option::as_ref);
        let (stage, name, path) = &key;
        let signature = raw.signature;
        let row = LedgerRow {
            stage: *stage,
            processor_name: name.clone(),
            processor_version: version.into(),
            input_key: input_key(&signature, path.as_ref()),
            signature,
            slot: raw.slot,
            input_hash: StoredHash(raw.canonical_hash),
            status: if verdict.is_ok() { LedgerStatus::Succeeded } else { LedgerStatus::Failed },
            attempt_count: earlier.map_or(1, |row| row.attempt_count.saturating_add(1)),
            error_code: diagnostic.map(|diagnostic| diagnostic.code.clone()),
            error_message: diagnostic.map(|diagnostic| diagnostic.message.clone()),
            later_steps_json: LaterSteps::default(),
        };
        self.rows.insert(key, row);
    }

    /// Marks the rows that `is_chosen` picks as replay-requested.
    pub(crate) fn request_replay(&mut self, is_chosen: impl Fn(&LedgerKey) -> bool) {
        let chosen = self.rows.iter_mut().filter(|(key, _)| is_chosen(key));
        chosen.for_each(|(_, row)| row.status = LedgerStatus::ReplayRequested);
    }

    /// Whether the work of `stage` is queued for all its processors.
    pub(crate) fn is_queued_for_all(&self, stage: Stage) -> bool {
        self.queue.iter().any(|(queued, name)| *queued <= stage && name.is_none())
    }

    /// Queues one processor's work, unless that of all is queued.
    pub(crate) fn enqueue(&mut self, stage: Stage, name: Option<&str>) {
        if !self.is_queued_for_all(stage) {
            self.queue.insert((stage, name.map(String::from)));
        }
    }
}

pub(super) fn input_key(signature: &Signature, path: Option<&InstructionPath>) -> String {
    path.map_or_else(|| signature.as_str().into(), |path| [signature.as_str(), path.as_str()].join(":"))
}

fn key_of(row: &LedgerRow) -> LedgerKey {
    let path = row.input_key.split_once(':').and_then(|(_, path)| path.parse().ok());
    (row.stage, row.processor_name.clone(), path)
}

/// Writes what has changed since these were loaded.
pub(crate) fn save<'a>(
    session: &mut dyn Session,
    ledgers: impl Iterator<Item = (&'a RawTransaction, &'a Ledger)>,
) -> Result<()> {
    let (mut gone, mut new, mut changed, mut dequeued, mut queued) = (vec![], vec![], vec![], vec![], vec![]);
    for (raw, ledger) in ledgers {
        let mut unsaved = ledger.short_form();
        for (id, stored) in &ledger.stored_rows {
            match unsaved.remove(&key_of(stored)) {
                Some(row) => changed.extend((row != *stored).then_some((*id, row))),
                None => gone.push(*id),
            }
        }
        new.extend(unsaved.into_values());

        let mut entries = ledger.queue.clone();
        dequeued.extend(
            ledger.stored_queue.iter().filter(|(_, entry)| !entries.remove(entry)).map(|(id, _)| *id),
        );
        let (signature, slot) = (raw.signature, raw.slot);
        queued.extend(entries.into_iter().map(|(stage, processor_name)| QueueRow {
            stage,
            processor_name,
            signature,
            slot,
        }));
    }
    session.remove_ids::<LedgerRow>(gone)?;
    session.add(&new)?;
    session.set_by_id(&changed)?;
    session.remove_ids::<QueueRow>(dequeued)?;
    session.add(&queued)
}
