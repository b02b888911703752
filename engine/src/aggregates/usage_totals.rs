//! How often each program and discriminator is used, over all slots.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::ports::decoder::USUAL_DISCRIMINATOR_WIDTH;
use crate::store::Comparison::{Equal, NotEqual};
use crate::store::tables::Processor;
use crate::store::{Column, Field, OnConflict, Query, Result, Row, Session, Table};
use crate::{Pubkey, Signature, Stage, programs};

crate::row! {
    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    pub(crate) struct SlotUsage in "kb_sol_obs_slot_observations" standalone {
        pub(crate) program_id: Pubkey,
        pub(crate) discriminator: String,
        pub(crate) slot: u64,
        pub(crate) name: Option<String>,
        pub(crate) instruction_count: u64,
        pub(crate) decoded_count: u64,
        pub(crate) sample_signature: Signature,
    }
}

crate::row! {
    /// How much one of a program's discriminators is used.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize)]
    #[non_exhaustive]
    pub struct DiscriminatorUsage in "kb_sol_obs_instruction_observations" standalone {
        /// The program.
        #[serde(skip)]
        pub program_id: Pubkey,
        /// The leading bytes of the instructions' data, in hex.
        pub discriminator: String,
        #[serde(skip)]
        candidate_surface: Option<String>,
        /// What a decoder calls them.
        pub name: Option<String>,
        /// How many are stored.
        pub instruction_count: u64,
        /// How many of those have an event with fields.
        pub decoded_count: u64,
        /// The first slot that has one.
        pub first_slot: u64,
        /// The last slot that has one.
        pub last_slot: u64,
        /// A transaction in the first slot.
        pub sample_signature: Signature,
    }
}

crate::row! {
    /// How much a program is used.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize)]
    #[non_exhaustive]
    pub struct ProgramUsage in "kb_sol_obs_program_observations" standalone {
        /// The program.
        pub program_id: Pubkey,
        /// The surface of its decoder.
        pub candidate_surface: Option<String>,
        /// How many of its instructions are stored.
        pub instruction_count: u64,
        /// How many of those have an event with fields.
        pub decoded_count: u64,
        /// The first slot that has one.
        pub first_slot: u64,
        /// The last slot that has one.
        pub last_slot: u64,
        /// A transaction in the first slot.
        pub sample_signature: Signature,
    }
}

/// Each known program's discriminator width and surface.
pub(crate) struct Profiles<'a>(HashMap<Pubkey, (u8, Option<&'a String>)>);

impl<'a> Profiles<'a> {
    /// Where decoders share a program, the widest counts, and the first surface in the alphabet.
    pub(crate) fn of(processors: &'a [Processor]) -> Self {
        let mut profiles = HashMap::new();
        for decoder in processors.iter().filter(|processor| processor.stage == Stage::Decode) {
            for program in &decoder.programs {
                let (width, surface) = profiles.entry(*program).or_insert((0, Some(&decoder.surface)));
                (*width, *surface) =
                    (decoder.discriminator_width.max(*width), Some(&decoder.surface).min(*surface));
            }
        }
        for (program, width) in programs::DISCRIMINATOR_WIDTHS {
            profiles.entry(program).or_insert((width, None));
        }
        Self(profiles)
    }

    pub(crate) fn width(&self, program: &Pubkey) -> u8 {
        self.0.get(program).map_or(USUAL_DISCRIMINATOR_WIDTH, |(width, _)| *width)
    }

    pub(crate) fn surface(&self, program: &Pubkey) -> Option<String> {
        self.0.get(program)?.1.cloned()
    }
}

pub(super) fn set_surface(
    session: &mut dyn Session,
    program: &Pubkey,
    surface: Option<String>,
) -> Result<()> {
    let columns = [ProgramUsage::program_id, ProgramUsage::candidate_surface];
    [ProgramUsage::TABLE, DiscriminatorUsage::TABLE].into_iter().try_for_each(|table| {
        session.update(Table::new(table.name, &columns), 1, &[vec![program.to_value(), surface.to_value()]])
    })
}

/// A number of instructions, and of decoded ones.
#[derive(Clone, Copy, Default)]
struct Counts(i64, i64);

impl Counts {
    fn add(&mut self, sign: i64, instructions: u64, decoded: u64) {
        *self = Self(self.0 + sign * instructions.cast_signed(), self.1 + sign * decoded.cast_signed());
    }
}

/// Moves the totals by the rows of slots that have come (+1) and gone (-1). Their ends come from the finer rows.
pub(super) fn apply<'a>(
    session: &mut dyn Session,
    changes: impl Iterator<Item = (i64, &'a SlotUsage)>,
    profiles: &Profiles<'_>,
) -> Result<()> {
    let (mut discriminators, mut programs) = (BTreeMap::<_, Counts>::new(), BTreeMap::<_, Counts>::new());
    for (sign, row) in changes {
        let key = (row.program_id, row.discriminator.clone());
        for counts in [discriminators.entry(key).or_default(), programs.entry(row.program_id).or_default()] {
            counts.add(sign, row.instruction_count, row.decoded_count);
        }
    }
    apply_to_discriminators(session, discriminators, profiles)?;
    apply_to_programs(session, programs, profiles)
}

fn apply_to_discriminators(
    session: &mut dyn Session,
    mut counts: BTreeMap<(Pubkey, String), Counts>,
    profiles: &Profiles<'_>,
) -> Result<()> {
    fn of<'a>(query: Query, keys: impl IntoIterator<Item = &'a (Pubkey, String)>) -> Query {
        let keys =
            keys.into_iter().map(|(program, discriminator)| [program.to_value(), discriminator.to_value()]);
        query.for_each(&[(SlotUsage::program_id, Equal), (SlotUsage::discriminator, Equal)], keys)
    }
    let mut named = Vec::new();
    for row in session.fetch::<DiscriminatorUsage>(&of(Query::of::<DiscriminatorUsage>(), counts.keys()))? {
        let key = (row.program_id, row.discriminator);
        named.extend(row.name.map(|_| key.clone()));
        counts.entry(key).or_default().add(1, row.instruction_count, row.decoded_count);
    }
    let by_key = |rows: Vec<SlotUsage>| {
        BTreeMap::from_iter(rows.into_iter().map(|row| ((row.program_id, row.discriminator.clone()), row)))
    };
    let end = Query::of::<SlotUsage>().order(&[Column::SLOT]).limit(1);
    let firsts = by_key(session.fetch(&of(end.clone(), counts.keys()))?);
    let lasts = by_key(session.fetch(&of(end.clone().descending(), counts.keys()))?);
    // Where nothing was ever named, the search for a name would read every slot.
    named.extend(counts.iter().filter(|(_, counts)| counts.1 > 0).map(|(key, _)| key.clone()));
    named.retain(|key| lasts.get(key).is_some_and(|last| last.name.is_none()));
    let names = by_key(
        session.fetch(&of(end.descending().filter(SlotUsage::name, NotEqual, &None::<String>), &named))?,
    );

    let total = |(key, counts): (&(Pubkey, String), &Counts)| {
        let (first, last) = (firsts.get(key)?, lasts.get(key)?);
        Some(DiscriminatorUsage {
            program_id: key.0,
            discriminator: key.1.clone(),
            candidate_surface: profiles.surface(&key.0),
            name: names.get(key).unwrap_or(last).name.clone(),
            instruction_count: counts.0.unsigned_abs(),
            decoded_count: counts.1.unsigned_abs(),
            first_slot: first.slot,
            last_slot: last.slot,
            sample_signature: first.sample_signature,
        })
    };
    session.put(&Vec::from_iter(counts.iter().filter_map(total)), OnConflict::Update(2))?;
    session
        .remove(&of(Query::of::<DiscriminatorUsage>(), counts.keys().filter(|key| !firsts.contains_key(key))))
        .map(drop)
}

fn apply_to_programs(
    session: &mut dyn Session,
    mut counts: BTreeMap<Pubkey, Counts>,
    profiles: &Profiles<'_>,
) -> Result<()> {
    for row in session
        .fetch::<ProgramUsage>(&Query::of::<ProgramUsage>().any_of(ProgramUsage::program_id, counts.keys()))?
    {
        counts.entry(row.program_id).or_default().add(1, row.instruction_count, row.decoded_count);
    }
    let by_program = |rows: Vec<DiscriminatorUsage>| {
        BTreeMap::from_iter(rows.into_iter().map(|row| (row.program_id, row)))
    };
    let end = Query::of::<DiscriminatorUsage>().any_of(ProgramUsage::program_id, counts.keys()).limit(1);
    let firsts = by_program(
        session.fetch(&end.clone().order(&[ProgramUsage::first_slot, ProgramUsage::sample_signature]))?,
    );
    let lasts = by_program(session.fetch(&end.order(&[ProgramUsage::last_slot]).descending())?);

    let total = |(program, counts): (&Pubkey, &Counts)| {
        let (first, last) = (firsts.get(program)?, lasts.get(program)?);
        Some(ProgramUsage {
            program_id: *program,
            candidate_surface: profiles.surface(program),
            instruction_count: counts.0.unsigned_abs(),
            decoded_count: counts.1.unsigned_abs(),
            first_slot: first.first_slot,
            last_slot: last.last_slot,
            sample_signature: first.sample_signature,
        })
    };
    session.put(&Vec::from_iter(counts.iter().filter_map(total)), OnConflict::Update(1))?;
    let gone = counts.keys().filter(|program| !firsts.contains_key(program));
    session.remove(&Query::of::<ProgramUsage>().any_of(ProgramUsage::program_id, gone)).map(drop)
}
