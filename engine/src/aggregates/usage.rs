//! How often each program and discriminator is used in each slot.
//!
//! A stale slot is counted again from its core rows and events. The totals then move by the difference from its last
//! count, so they are exact after any replay, at a cost that does not grow with the store.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::usage_totals::{self, Profiles, SlotUsage};
use crate::store::graph::{Child, TransactionRow};
use crate::store::tables::Processor;
use crate::store::{Column, Lock, PAGE_ROWS, Query, Result, Row, Session};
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
    let mut new = count(session, &signatures, &profiles)?;
    let mut old =
        session.fetch_with_ids::<SlotUsage>(Query::of::<SlotUsage>().any_of(Column::SLOT, &slots))?;
    old.retain(|(_, row)| !new.remove(row));
    session.remove_ids::<SlotUsage>(old.iter().map(|(id, _)| *id))?;
    session.add(&new)?;
    let changes = old.iter().map(|(_, row)| (-1, row)).chain(new.iter().map(|row| (1, row)));
    usage_totals::apply(session, changes, &profiles)?;
    session.remove_ids::<StaleSlot>(marks.iter().map(|(id, _)| *id))?;
    Ok(!marks.is_empty())
}

/// Of several names or signatures the least counts, so the order of the rows does not.
fn count(
    session: &mut dyn Session,
    signatures: &[Signature],
    profiles: &Profiles<'_>,
) -> Result<BTreeSet<SlotUsage>> {
    let firsts =
        Query::of::<FirstEvent>().equal(EventRow::event_index, &0).any_of(Column::SIGNATURE, signatures);
    let mut firsts: Vec<FirstEvent> = session.fetch(&firsts)?;
    firsts.sort_unstable_by(|a, b| b.name.cmp(&a.name));
    let names: HashMap<_, _> =
        firsts.iter().map(|event| ((&event.signature, &event.instruction_path), &*event.name)).collect();
    let decoded: HashSet<_> = firsts
        .iter()
        .filter(|event| event.has_fields)
        .map(|event| (&event.signature, &event.instruction_path))
        .collect();

    let mut rows = BTreeMap::<_, SlotUsage>::new();
    for table in [Child::Instructions, Child::InnerInstructions].map(Child::table) {
        let calls = Query::on(table).select(CallRow::TABLE.columns).any_of(Column::SIGNATURE, signatures);
        for CallRow { signature, instruction_path, slot, program_id, data } in session.fetch(&calls)? {
            let tag = &data[..data.len().min(profiles.width(&program_id).into())];
            let row = rows.entry((program_id, tag.to_vec(), slot)).or_insert_with(|| SlotUsage {
                program_id,
                discriminator: const_hex::encode(tag),
                slot,
                name: None,
                instruction_count: 0,
                decoded_count: 0,
                sample_signature: signature,
            });
            let call = (&signature, &instruction_path);
            // Every event that an Anchor program sends to itself has the same discriminator, so none of them names it.
            let name = names.get(&call).map(|name| {
                if tag == programs::EVENT_INSTRUCTION { programs::EVENT_CALL_NAME } else { name }
            });
            row.instruction_count += 1;
            row.decoded_count += u64::from(decoded.contains(&call));
            row.sample_signature = row.sample_signature.min(signature);
            row.name = row.name.take().into_iter().chain(name.map(String::from)).min();
        }
    }
    Ok(rows.into_values().collect())
}
