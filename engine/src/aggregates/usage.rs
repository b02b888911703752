//! How often each program and discriminator is used in each slot.
//!
//! A commit that stores new transactions counts them in memory, and leaves those counts with its mark on their slot. After any
//! other change the slot is counted again from its core rows and events. The totals then move by the difference from its
//! last count, so they are exact after any replay, at a cost that does not grow with the store.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::usage_tally::Tally;
use super::usage_totals::{self, Profiles, SlotUsage};
use crate::materialize::Derived;
use crate::store::Comparison::{Equal, NotEqual};
use crate::store::graph::{Child, TransactionRow};
use crate::store::tables::Processor;
use crate::store::{Column, Field, Lock, PAGE_ROWS, Query, Result, Row, Session, StoreError};
use crate::{EventRow, InstructionPath, Pubkey, Signature};

/// Each may hold the counts of a whole block.
const MARKS_AT_ONCE: u64 = 500;

crate::row! {
    pub(crate) struct StaleSlot in "kb_sol_ops_stale_slots" standalone {
        slot: u64,
        /// The rows to add to the slot's. Without them, it must be counted again.
        added_json: Option<String>,
    }
}

crate::row! {
    struct SlotRow in "" {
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
    session.add(&Vec::from_iter(
        BTreeSet::from_iter(slots).into_iter().map(|slot| StaleSlot { slot, added_json: None }),
    ))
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
    // They were counted with the decoders of their time.
    drop_added(session, Query::of::<StaleSlot>().filter(StaleSlot::added_json, NotEqual, &None::<String>))?;
    let mut rows = Query::of::<SlotUsage>().select(&[Column::SLOT]).equal(SlotUsage::program_id, program);
    rows = rows.order(&[SlotUsage::discriminator, Column::SLOT]);
    while let Some(page) = session.next_page::<SlotRow>(&mut rows)? {
        mark_stale(session, page.into_iter().map(|row| row.slot))?;
    }
    Ok(())
}

/// Puts plain marks in the place of these.
fn drop_added(session: &mut dyn Session, marks: Query) -> Result<()> {
    let (ids, slots): (Vec<_>, Vec<SlotRow>) =
        session.fetch_with_ids(marks.select(&[Column::SLOT]))?.into_iter().unzip();
    session.remove_ids::<StaleSlot>(ids)?;
    mark_stale(session, slots.into_iter().map(|row| row.slot))
}

/// Marks the slots of transactions that this commit stores for the first time.
pub(crate) fn mark_added<'a>(
    session: &mut dyn Session,
    transactions: impl Iterator<Item = &'a Derived>,
    registered: &[Processor],
) -> Result<()> {
    let (profiles, mut tallies) = (Profiles::of(registered), BTreeMap::<_, Tally>::new());
    transactions.for_each(|one| tallies.entry(one.bundle.slot).or_default().add_transaction(one, &profiles));
    let mark = |(slot, tally): (u64, Tally)| {
        let rows =
            serde_json::to_string(&Vec::from_iter(tally.rows.values())).expect("it is text and integers");
        StaleSlot { slot, added_json: Some(rows) }
    };
    session.add(&Vec::from_iter(tallies.into_iter().map(mark)))
}

/// Brings the lowest of the stale slots up to date, and says whether there were any.
pub(crate) fn refresh(session: &mut dyn Session, registered: &[Processor]) -> Result<bool> {
    session.lock(Lock::Usage, false)?;
    let lowest = Query::of::<StaleSlot>().order(&[Column::SLOT]).limit(MARKS_AT_ONCE);
    let mut marks = session.fetch_with_ids::<StaleSlot>(lowest)?;
    let plain = marks.iter().filter(|(_, mark)| mark.added_json.is_none()).map(|(_, mark)| mark.slot);
    let (mut slots, mut signatures) = (Vec::new(), Vec::<Signature>::new());
    // A round ends with the slots that take it past a page of transactions.
    for part in Vec::from_iter(BTreeSet::from_iter(plain)).chunks(8) {
        let of_part = Query::of::<TransactionRow>().any_of(Column::SLOT, part);
        signatures.extend(session.column::<Signature>(of_part, Column::SIGNATURE)?);
        slots.extend(part);
        if signatures.len() as u64 >= PAGE_ROWS {
            marks.retain(|(_, mark)| Some(&mark.slot) <= part.last());
            break;
        }
    }
    session.remove_ids::<StaleSlot>(marks.iter().map(|(id, _)| *id))?;
    // The transactions of any other mark on these slots may or may not be among those found.
    drop_added(session, Query::of::<StaleSlot>().any_of(Column::SLOT, &slots))?;

    let (profiles, mut added) = (Profiles::of(registered), Tally::default());
    for (_, StaleSlot { slot, added_json }) in &marks {
        if let Some(json) = added_json.as_ref().filter(|_| slots.binary_search(slot).is_err()) {
            let rows: Vec<SlotUsage> = serde_json::from_str(json).map_err(StoreError::corrupt)?;
            rows.into_iter().for_each(|row| added.add(row));
        }
    }
    let key = [SlotUsage::program_id, SlotUsage::discriminator, Column::SLOT].map(|column| (column, Equal));
    let keys =
        added.rows.keys().map(|(program, tag, slot)| [program.to_value(), tag.to_value(), slot.to_value()]);
    let mut old = session.fetch_with_ids::<SlotUsage>(Query::of::<SlotUsage>().for_each(&key, keys))?;
    old.iter().for_each(|(_, row)| added.add(row.clone()));
    old.extend(session.fetch_with_ids(Query::of::<SlotUsage>().any_of(Column::SLOT, &slots))?);

    let counted = count(session, &signatures, &profiles)?;
    let mut new = BTreeSet::from_iter(added.rows.into_values().chain(counted.rows.into_values()));
    old.retain(|(_, row)| !new.remove(row));
    session.remove_ids::<SlotUsage>(old.iter().map(|(id, _)| *id))?;
    session.add(&new)?;
    let changes = old.iter().map(|(_, row)| (-1, row)).chain(new.iter().map(|row| (1, row)));
    usage_totals::apply(session, changes, &profiles)?;
    Ok(!marks.is_empty())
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
