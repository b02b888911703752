//! The decoders, venues and datasets that a store knows, and the IDLs that it keeps.

use std::collections::HashSet;

use super::definition::Pipeline;
use super::step::{Step, Worker};
use crate::aggregates::{rebuild, usage};
use crate::dtos::selection::Subset;
use crate::store::state::{self, Load};
use crate::store::tables::{IdlRow, LedgerRow, Processor, QueueRow};
use crate::store::{
    self, Column, Lock, OnConflict, PAGE_ROWS, Query, Result, Session, Storage, Table, choice, ledger, parse,
    selection,
};
use crate::{
    CoreExtractionSelectionFilter as Filter, EventRow, Pubkey, Stage, StoreError, StoreErrorKind, Tables,
};

const LONGEST_LABEL: usize = 100;
/// PostgreSQL cuts names at 63 bytes, and those of a table's index and constraints add to its own.
const LONGEST_TABLE_NAME: usize = 48;

/// A store's processors, which stay as they are until the session ends.
pub(super) struct Registry<'a> {
    pub(super) processors: Vec<Processor>,
    /// The pipeline's steps whose version is the store's.
    pub(super) active: Vec<&'a Step>,
    /// The other processors. Each transaction asks for them.
    absent: Vec<Processor>,
    /// The tables that new transactions get rows in.
    pub(super) chosen: Tables,
    /// Whether one of the active datasets is a user's.
    pub(super) has_own_dataset: bool,
}

impl<'a> Registry<'a> {
    pub(super) fn hold(session: &mut dyn Session, pipeline: &'a Pipeline) -> Result<Self> {
        session.lock(Lock::Registry, true)?;
        Self::read(session, pipeline)
    }

    pub(super) fn read(session: &mut dyn Session, pipeline: &'a Pipeline) -> Result<Self> {
        let (processors, steps) = (processors(session)?, pipeline.steps_in_use());
        // Only a decoder can be forgotten.
        let is_unregistered =
            |own: &&Processor| own.stage != Stage::Decode && own.find_in(&processors).is_none();
        if let Some(own) = steps.clone().map(|step| &step.processor).find(is_unregistered) {
            let message = format!("the store does not know {}; call `Pipeline::register` first", own.name);
            return Err(StoreError::new(StoreErrorKind::Schema, message));
        }
        let active: Vec<_> = steps.filter(|step| processors.contains(&step.processor)).collect();
        let is_absent = |stored: &&Processor| active.iter().all(|step| step.processor != **stored);
        let absent = processors.iter().filter(is_absent).cloned().collect();
        let has_own_dataset = active.iter().any(|step| step.processor.is_own_dataset());
        Ok(Self { absent, active, processors, chosen: choice::chosen(session)?, has_own_dataset })
    }

    /// The processors of `stage` whose work is left to other pipelines.
    pub(super) fn others(&self, stage: Stage) -> impl Iterator<Item = &Processor> {
        self.absent.iter().filter(move |other| other.stage == stage)
    }

    /// The tables of the built-in datasets and of the active ones.
    pub(super) fn tables(&self) -> Vec<Table<'static>> {
        let mut tables = crate::materialize::built_in_tables();
        for step in &self.active {
            if let Worker::Dataset(dataset) = &step.worker
                && !tables.contains(&dataset.table())
            {
                tables.push(dataset.table());
            }
        }
        tables
    }

    pub(super) fn is_active(&self, stage: Stage, name: &str) -> bool {
        self.active.iter().any(|step| step.processor.stage == stage && step.processor.name == name)
    }
}

pub(crate) fn processors(session: &mut dyn Session) -> Result<Vec<Processor>> {
    session.fetch(&Query::of::<Processor>().order(&[Column::ID]))
}

impl Processor {
    /// Whether it is a dataset, and none of the built-in ones.
    pub(crate) fn is_own_dataset(&self) -> bool {
        self.is_dataset() && crate::materialize::built_in_tables().iter().all(|table| table.name != self.name)
    }

    fn find_in<'a>(&self, registered: &'a [Self]) -> Option<&'a Self> {
        registered.iter().find(|stored| (stored.stage, &stored.name) == (self.stage, &self.name))
    }

    /// Whether it is new, or takes the place of a stored one. Only versions that are integers have an order.
    fn needs_registering(&self, registered: &[Self]) -> bool {
        let Some(stored) = self.find_in(registered) else { return true };
        let numbers = self.version.parse::<u64>().ok().zip(stored.version.parse::<u64>().ok());
        self != stored && numbers.is_none_or(|(own, stored)| own >= stored)
    }
}

impl Pipeline {
    /// Makes its decoders, venues and datasets known to the store, creates the datasets' tables, and queues the work of
    /// each that is new or has another version.
    ///
    /// Gives those that get no work, because both versions are integers and the stored one is higher.
    pub fn register(&self, storage: &dyn Storage) -> Result<Vec<Processor>> {
        self.validate()?;
        let own = || self.steps_in_use().map(|step| &step.processor);
        // Most runs bring nothing new, and need not make every writer wait.
        let (mut registered, is_current) =
            store::read(storage, |session| Ok((processors(session)?, rebuild::is_current(session)?)))?;
        if !is_current || own().any(|own| own.needs_registering(&registered)) {
            registered = store::write(storage, |session| self.register_in(session))?;
        }
        Ok(own().filter(|own| !registered.contains(own)).cloned().collect())
    }

    /// One that only stores documents has no use for its steps.
    pub(super) fn steps_in_use(&self) -> impl Iterator<Item = &Step> + Clone {
        self.steps.iter().map(|step| &**step).filter(|_| self.through.is_some())
    }

    fn register_in(&self, session: &mut dyn Session) -> Result<Vec<Processor>> {
        session.lock(Lock::Registry, false)?;
        crate::feed::log::start(session)?;
        let before = processors(session)?;
        let mut needs_all = false;
        for Step { processor, worker } in self.steps_in_use() {
            if !processor.needs_registering(&before) {
                continue;
            }
            session.put([processor], OnConflict::Update(2))?;
            if let Worker::Dataset(dataset) = worker {
                session.create_table(dataset.table())?;
            }
            if processor.sees_all() {
                needs_all = true;
                continue;
            }
            // What the version before made of a program that this one drops must go too.
            let dropped = processor.find_in(&before).into_iter().flat_map(|stored| &stored.programs);
            let programs = processor.programs.iter().chain(dropped).copied().collect();
            enqueue(session, Subset::Calling(programs), processor.stage, Some(&processor.name))?;
        }
        if needs_all {
            enqueue(session, Subset::Extracted, Stage::Materialization, None)?;
        }
        if !rebuild::is_current(session)? {
            rebuild::rebuild(session)?;
        }
        let after = processors(session)?;
        usage::follow_registry(session, &before, &after)?;
        Ok(after)
    }

    pub(super) fn validate(&self) -> Result<()> {
        let mut names = HashSet::new();
        for Step { processor, worker } in self.steps.iter().map(|step| &**step) {
            let Processor { stage, name, version, surface, .. } = processor;
            for label in [name, version, surface] {
                let is_plain =
                    label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:+-".contains(&byte));
                if !is_plain || !(1..=LONGEST_LABEL).contains(&label.len()) {
                    let rule =
                        format!("must have 1 to {LONGEST_LABEL} ASCII letters, digits or any of _.:+-");
                    return Err(StoreError::rejected(format_args!("{label:?} {rule}")));
                }
            }
            let fault = match worker {
                _ if !names.insert((stage, name)) => Some("is the name of two decoders, venues or datasets"),
                Worker::Venue(_) if processor.programs.is_empty() => Some("is a venue with no program"),
                Worker::Dataset(dataset) => table_fault(dataset.table()),
                _ => None,
            };
            fault.map_or(Ok(()), |fault| Err(StoreError::rejected(format_args!("{name} {fault}"))))?;
        }
        Ok(())
    }
}

fn table_fault(table: Table<'_>) -> Option<&'static str> {
    let has = |name| table.position(name).is_some();
    let is_built_in = crate::materialize::built_in_tables().contains(&table);
    let faults = [
        (table.name.len() > LONGEST_TABLE_NAME, "is a table name of more than 48 bytes"),
        (
            table.name.starts_with("kb_sol_") && !is_built_in,
            "starts with kb_sol_, which is kept for kb-sol's own tables",
        ),
        (
            !table.cascades || !table.columns.contains(&Column::SIGNATURE),
            "needs the column `signature: Signature`",
        ),
        (
            has(Column::ID.name) || has(Column::CREATED_AT.name),
            "cannot declare `id` or `created_at`, which the store adds",
        ),
    ];
    faults.into_iter().find_map(|(applies, fault)| applies.then_some(fault))
}

/// Queues the extracted transactions of `subset`.
fn enqueue(session: &mut dyn Session, subset: Subset, stage: Stage, name: Option<&String>) -> Result<()> {
    each_page(session, subset, |session, page| {
        let queued: Vec<QueueRow> = session
            .fetch(&Query::of::<QueueRow>().any_of(Column::SIGNATURE, page.iter().map(|place| &place.1)))?;
        let covers = |entry: &&QueueRow| match &entry.processor_name {
            None => entry.stage <= stage,
            queued => (entry.stage, queued.as_ref()) == (stage, name),
        };
        let queued: HashSet<_> = queued.iter().filter(covers).map(|entry| entry.signature.as_str()).collect();
        let entries =
            page.iter().filter(|(_, signature)| !queued.contains(&**signature)).map(|(slot, signature)| {
                Ok(QueueRow {
                    stage,
                    processor_name: name.cloned(),
                    signature: parse(signature)?,
                    slot: *slot,
                })
            });
        // A damaged signature is for `verify` to report.
        session.add(&Vec::from_iter(entries.filter_map(Result::ok)))
    })
}

/// Takes a decoder out of the steps that the extractor's ledger rows list.
fn forget_steps(session: &mut dyn Session, decoder: &Processor) -> Result<()> {
    each_page(session, Subset::Calling(decoder.programs.iter().copied().collect()), |session, page| {
        let mut states = state::load(session, page.iter().map(|place| &place.1), Load::Locked)?;
        for state in states.values_mut() {
            state.ledger.rows.retain(|(stage, name, _), _| (*stage, name) != (decoder.stage, &decoder.name));
        }
        ledger::save(session, states.values().map(|state| (&state.raw, &state.ledger)))
    })
}

fn each_page(
    session: &mut dyn Session,
    subset: Subset,
    mut visit: impl FnMut(&mut dyn Session, &[selection::Cursor]) -> Result<()>,
) -> Result<()> {
    let filter = Filter { subset: Some(subset), limit: Some(PAGE_ROWS), ..Filter::default() };
    let mut after = None;
    loop {
        let page = selection::cursors(session, &filter, after)?;
        let Some(last) = page.last() else { return Ok(()) };
        after = Some(last.clone());
        visit(session, &page)?;
    }
}

/// Keeps the text of a program's IDL, in place of an earlier one.
pub fn keep_idl(storage: &dyn Storage, program_id: Pubkey, idl: &str) -> Result<()> {
    store::write(storage, |session| {
        session.put([&IdlRow { program_id, idl: idl.into() }], OnConflict::Update(1))
    })
}

/// Removes a decoder with its events and ledger rows, and the IDL of `idl_of`. Says whether either existed.
pub fn forget_decoder(storage: &dyn Storage, name: &str, idl_of: Option<Pubkey>) -> Result<bool> {
    let name = &name.to_owned();
    store::write(storage, |session| {
        session.lock(Lock::Registry, false)?;
        let had_idl = session.remove(&Query::of::<IdlRow>().any_of(IdlRow::program_id, &idl_of))? > 0;
        let before = processors(session)?;
        let (gone, after): (Vec<_>, Vec<_>) =
            before.iter().cloned().partition(|stored| (stored.stage, &stored.name) == (Stage::Decode, name));
        let Some(gone) = gone.first() else { return Ok(had_idl) };
        let own = |query: Query, column| query.equal(Processor::stage, &Stage::Decode).equal(column, name);
        session.remove(&own(Query::of::<Processor>(), Processor::name))?;
        forget_steps(session, gone)?;
        session.remove(&own(Query::of::<LedgerRow>(), LedgerRow::processor_name))?;
        session.remove(&own(Query::of::<QueueRow>(), QueueRow::processor_name))?;
        session.remove(&Query::of::<EventRow>().equal(EventRow::decoder_name, name))?;
        usage::follow_registry(session, &before, &after)?;
        gone.programs.iter().try_for_each(|program| usage::mark_program_stale(session, program))?;
        // The events of a fallback decoder that gave way to it come back.
        for other in after.iter().filter(|other| other.stage == Stage::Decode) {
            let shared = other.programs.intersection(&gone.programs).copied().collect();
            enqueue(session, Subset::Calling(shared), Stage::Decode, Some(&other.name))?;
        }
        Ok(true)
    })
}
