//! The observations of programs: by slot, by discriminator and by program.

use std::collections::{BTreeMap, HashMap};

use diesel::prelude::*;
use kb_sol_engine::internal::{DiscriminatorUsage, Profiles, ProgramUsage, Usage};

use super::{Result, load, parse};
use crate::schema::{instruction_observations, program_observations, slot_observations};

/// An instruction's signature, path, slot, program, and as much of its data as a discriminator can be.
pub(crate) type CallRow = (String, String, i64, String, Option<Vec<u8>>);

#[derive(Clone, PartialEq, Eq, Hash, Insertable, Queryable, Selectable)]
#[diesel(table_name = slot_observations, treat_none_as_default_value = false)]
pub(crate) struct SlotUsageRow {
    slot: i64,
    pub(crate) program_id: String,
    pub(crate) discriminator: String,
    name: Option<String>,
    pub(crate) instruction_count: i64,
    pub(crate) decoded_count: i64,
    sample_signature: String,
}

impl SlotUsageRow {
    /// `firsts` has the signature, the path and the name of each instruction's first event from each decoder.
    /// Of several names or signatures the least counts, so the order of the rows does not.
    pub(crate) fn tally(
        calls: Vec<CallRow>,
        mut firsts: Vec<(String, String, String)>,
        profiles: &Profiles<'_>,
    ) -> Vec<Self> {
        firsts.sort_unstable_by(|a, b| b.2.cmp(&a.2));
        let names: HashMap<_, _> =
            firsts.iter().map(|(signature, path, name)| ((signature, path), name)).collect();
        let mut rows = BTreeMap::<_, Self>::new();
        for (signature, path, slot, program_id, data) in &calls {
            let discriminator = profiles.discriminator(program_id, data.as_deref().unwrap_or_default());
            let row = rows.entry((program_id, discriminator, slot)).or_insert_with_key(|key| Self {
                slot: *slot,
                program_id: program_id.clone(),
                discriminator: key.1.clone(),
                name: None,
                instruction_count: 0,
                decoded_count: 0,
                sample_signature: signature.clone(),
            });
            row.instruction_count += 1;
            if *signature < row.sample_signature {
                row.sample_signature.clone_from(signature);
            }
            if let Some(&name) = names.get(&(signature, path)) {
                row.decoded_count += 1;
                let name = Profiles::name_of(&row.discriminator, name);
                if row.name.as_deref().is_none_or(|least| name < least) {
                    row.name = Some(name.into());
                }
            }
        }
        rows.into_values().collect()
    }
}

/// The columns that the two totals share.
macro_rules! usage {
    ($row:expr) => {
        Usage {
            instruction_count: load($row.instruction_count)?,
            decoded_count: load($row.decoded_count)?,
            first_slot: load($row.first_slot)?,
            last_slot: load($row.last_slot)?,
            sample_signature: parse($row.sample_signature)?,
        }
    };
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = program_observations)]
pub(crate) struct ProgramRow {
    pub(crate) program_id: String,
    candidate_surface: Option<String>,
    instruction_count: i64,
    decoded_count: i64,
    first_slot: i64,
    last_slot: i64,
    sample_signature: String,
}

impl ProgramRow {
    pub(crate) fn load(self, discriminators: Vec<DiscriminatorRow>) -> Result<ProgramUsage> {
        let discriminator = |row: DiscriminatorRow| {
            Ok(DiscriminatorUsage { discriminator: row.discriminator, name: row.name, usage: usage!(row) })
        };
        Ok(ProgramUsage {
            program_id: parse(self.program_id)?,
            candidate_surface: self.candidate_surface,
            usage: usage!(self),
            discriminators: discriminators.into_iter().map(discriminator).collect::<Result<_>>()?,
        })
    }
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = instruction_observations)]
pub(crate) struct DiscriminatorRow {
    discriminator: String,
    name: Option<String>,
    instruction_count: i64,
    decoded_count: i64,
    first_slot: i64,
    last_slot: i64,
    sample_signature: String,
}
