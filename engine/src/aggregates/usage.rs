//! How often each program and discriminator is used in each slot.
//!
//! A new transaction is added to the counts by its commit. After any other change its slot is stale, and is counted again
//! from its core rows and events. The totals move by the difference from a slot's last count,
//! so they are exact after any replay, at a cost that does not grow with the store.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::usage_totals::{self, Profiles, SlotUsage};
use crate::materialize::Derived;
use crate::store::Comparison::Equal;
use crate::store::graph::{Child, TransactionRow};
use crate::store::tables::Processor;
use crate::store::{Column, Field, Lock, PAGE_ROWS, Query, Result, Row, Session};
use crate::{EventRow, InstructionPath, Pubkey, Signature, programs};

crate::row! {
    pub(crate) struct StaleSlot in "kb_sol_ops_stale_slots" standalone {
        slot: u64,
    }
}

crate::row! {
    struct CallRow in "kb_sol_core_instructions" {
        signature: Signature,
        instruction_path: InstructionPath,
        slot: u64,
        program_id: Pubkey,
        data: Vec<u8>,
    }
}

crate::row! {
    struct FirstEvent in "kb_sol_decode_decoded_events" {
        signature: Signature,
        instruction_path: InstructionPath,
        name: String,
        has_fields: bool,
    }
}

pub(crate) fn mark_stale(session: &mut dyn Session, slots: impl IntoIterator<Item = u64>) -> Result<()> {
    session.add(&Vec::from_iter(BTreeSet::from_iter(slots).into_iter().map(|slot| StaleSlot { slot })))
}

/// Applies a change of decoders to the surfaces and discriminator widths of their programs.
pub(crate) fn follow_registry(
    session: &mut dyn Session,
    before: &[Processor],
    after: &[Processor],
) -> Result<()> {
    let (old, new) = (Profiles::of(before), Profiles::of(after));
    for program in BTreeSet::from_iter(before.iter().chain(after).flat_map(|processor| &processor.programs)) {
        if old.width(program) != new.width(program) {
            mark_program_stale(session, program)?;
        }
        if old.surface(program) != new.surface(program) {
            usage_totals::set_surface(session, program, new.surface(program))?;
        }
    }
    Ok(())
}

pub(crate) fn mark_program_stale(session: &mut dyn Session, program: &Pubkey) -> Result<()> {
    let mut rows = Query::of::<SlotUsage>().select(&[Column::SLOT]).equal(SlotUsage::program_id, program);
    rows = rows.order(&[SlotUsage::discriminator, Column::SLOT]);
    while let Some(page) = session.next_page::<StaleSlot>(&mut rows)? {
        mark_stale(session, page.into_iter().map(|row| row.slot))?;
    }
    Ok(())
}

/// Counts the lowest of the stale slots again, and says whether there were any.
pub(crate) fn refresh(session: &mut dyn Session, registered: &[Processor]) -> Result<bool> {
    session.lock(Lock::Usage, false)?;
    let mut marks = session
        .fetch_with_ids::<StaleSlot>(Query::of::<StaleSlot>().order(&[Column::SLOT]).limit(PAGE_ROWS))?;
    let (mut slots, mut signatures) = (Vec::new(), Vec::<Signature>::new());
    // A round ends with the slots that take it past a page of transactions.
    for part in Vec::from_iter(BTreeSet::from_iter(marks.iter().map(|(_, mark)| mark.slot))).chunks(8) {
        signatures.extend(session.column::<Signature>(
            Query::of::<TransactionRow>().any_of(Column::SLOT, part),
            Column::SIGNATURE,
        )?);
        slots.extend(part);
        if signatures.len() as u64 >= PAGE_ROWS {
            break;
        }
    }
    marks.retain(|(_, mark)| Some(&mark.slot) <= slots.last());

    let profiles = Profiles::of(registered);
    let mut new = BTreeSet::from_iter(count(session, &signatures, &profiles)?.rows.into_values());
    let mut old =
        session.fetch_with_ids::<SlotUsage>(Query::of::<SlotUsage>().any_of(Column::SLOT, &slots))?;
    old.retain(|(_, row)| !new.remove(row));
    replace(session, &old, &new, &profiles)?;
    session.remove_ids::<StaleSlot>(marks.iter().map(|(id, _)| *id))?;
    Ok(!marks.is_empty())
}

/// Counts transactions that this commit stores for the first time.
///
/// It holds the lock until the commit, so a recount of their slot sees either both them and these counts, or neither.
pub(crate) fn add<'a>(
    session: &mut dyn Session,
    transactions: impl Iterator<Item = &'a Derived>,
    registered: &[Processor],
) -> Result<()> {
    let (profiles, mut tally) = (Profiles::of(registered), Tally::default());
    for Derived { bundle, events, .. } in transactions {
        // Both are in call order.
        let mut firsts = events.iter().filter(|event| event.event_index == 0).peekable();
        for call in &bundle.instructions {
            let own =
                std::iter::from_fn(|| firsts.next_if(|event| event.execution_index == call.execution_index));
            let place = (bundle.signature, bundle.slot);
            tally.add_call(
                place,
                call.program_id,
                &call.data,
                own.map(|event| (&*event.name, event.has_fields)),
                &profiles,
            );
        }
    }
    if tally.rows.is_empty() {
        return Ok(());
    }
    session.lock(Lock::Usage, false)?;
    let key = [SlotUsage::program_id, SlotUsage::discriminator, Column::SLOT].map(|column| (column, Equal));
    let keys =
        tally.rows.keys().map(|(program, tag, slot)| [program.to_value(), tag.to_value(), slot.to_value()]);
    let old = session.fetch_with_ids::<SlotUsage>(Query::of::<SlotUsage>().for_each(&key, keys))?;
    old.iter().for_each(|(_, row)| tally.add(row.clone()));
    replace(session, &old, &tally.rows.into_values().collect(), &profiles)
}

fn replace(
    session: &mut dyn Session,
    old: &[(i64, SlotUsage)],
    new: &BTreeSet<SlotUsage>,
    profiles: &Profiles<'_>,
) -> Result<()> {
    session.remove_ids::<SlotUsage>(old.iter().map(|(id, _)| *id))?;
    session.add(new)?;
    let changes = old.iter().map(|(_, row)| (-1, row)).chain(new.iter().map(|row| (1, row)));
    usage_totals::apply(session, changes, profiles)
}

fn count(session: &mut dyn Session, signatures: &[Signature], profiles: &Profiles<'_>) -> Result<Tally> {
    let query =
        Query::of::<FirstEvent>().equal(EventRow::event_index, &0).any_of(Column::SIGNATURE, signatures);
    let mut firsts = HashMap::<_, Vec<_>>::new();
    for FirstEvent { signature, instruction_path, name, has_fields } in session.fetch(&query)? {
        firsts.entry((signature, instruction_path)).or_default().push((name, has_fields));
    }
    let mut tally = Tally::default();
    for table in [Child::Instructions, Child::InnerInstructions].map(Child::table) {
        let calls = Query::on(table).select(CallRow::TABLE.columns).any_of(Column::SIGNATURE, signatures);
        for CallRow { signature, instruction_path, slot, program_id, data } in session.fetch(&calls)? {
            let own = firsts.get(&(signature, instruction_path)).into_iter().flatten();
            let own = own.map(|(name, has_fields)| (&**name, *has_fields));
            tally.add_call((signature, slot), program_id, &data, own, profiles);
        }
    }
    Ok(tally)
}

/// Counts by program, discriminator and slot. Of several names or signatures the least counts, so the order does not.
#[derive(Default)]
struct Tally {
    rows: BTreeMap<(Pubkey, String, u64), SlotUsage>,
}

impl Tally {
    /// `firsts` has the name of each decoder's first event of the call, and whether that has fields.
    fn add_call<'a>(
        &mut self,
        (signature, slot): (Signature, u64),
        program_id: Pubkey,
        data: &[u8],
        firsts: impl Iterator<Item = (&'a str, bool)>,
        profiles: &Profiles<'_>,
    ) {
        let (tag, mut is_decoded) = (&data[..data.len().min(profiles.width(&program_id).into())], false);
        let name = firsts.inspect(|(_, has_fields)| is_decoded |= has_fields).map(|(name, _)| name).min();
        // Every event that an Anchor program sends to itself has the same discriminator, so none of them names it.
        let name = name
            .map(|name| if tag == programs::EVENT_INSTRUCTION { programs::EVENT_CALL_NAME } else { name });
        self.add(SlotUsage {
            program_id,
            discriminator: const_hex::encode(tag),
            slot,
            name: name.map(String::from),
            instruction_count: 1,
            decoded_count: is_decoded.into(),
            sample_signature: signature,
        });
    }

    fn add(&mut self, more: SlotUsage) {
        match self.rows.entry((more.program_id, more.discriminator.clone(), more.slot)) {
            Entry::Vacant(entry) => drop(entry.insert(more)),
            Entry::Occupied(entry) => {
                let row = entry.into_mut();
                row.instruction_count += more.instruction_count;
                row.decoded_count += more.decoded_count;
                row.sample_signature = row.sample_signature.min(more.sample_signature);
                row.name = row.name.take().into_iter().chain(more.name).min();
            }
        }
    }
}
