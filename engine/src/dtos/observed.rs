//! What decoding has stored and counted.
#![allow(missing_docs)]

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::ledger::Stage;
use super::work::Processor;
use crate::ports::decoder::USUAL_DISCRIMINATOR_WIDTH;
use crate::{InstructionPath, Pubkey, Signature, programs};

/// Each known program's discriminator width and surface.
#[derive(Debug)]
pub struct Profiles<'a>(HashMap<&'a str, (u8, Option<&'a str>)>);

impl<'a> Profiles<'a> {
    /// Where decoders share a program, the widest counts, and the first surface in the alphabet.
    pub fn of(processors: &'a [Processor]) -> Self {
        let mut profiles = HashMap::<_, (u8, Option<&str>)>::new();
        for decoder in processors.iter().filter(|processor| processor.stage == Stage::Decode) {
            for program in &decoder.programs {
                let (width, surface) =
                    profiles.entry(program.as_str()).or_insert((0, Some(&decoder.surface)));
                *width = decoder.discriminator_width.max(*width);
                *surface = Some(&*decoder.surface).min(*surface);
            }
        }
        for (program, width) in &programs::DISCRIMINATOR_WIDTHS {
            profiles.entry(program.as_str()).or_insert((*width, None));
        }
        Self(profiles)
    }

    pub fn width(&self, program: &str) -> u8 {
        self.0.get(program).map_or(USUAL_DISCRIMINATOR_WIDTH, |(width, _)| *width)
    }

    pub fn surface(&self, program: &str) -> Option<&'a str> {
        self.0.get(program)?.1
    }

    /// In hex.
    pub fn discriminator(&self, program: &str, data: &[u8]) -> String {
        const_hex::encode(&data[..data.len().min(self.width(program).into())])
    }

    /// What a discriminator is called whose instruction decoded as `event`.
    pub fn name_of<'e>(discriminator: &str, event: &'e str) -> &'e str {
        // Every event that an Anchor program sends to itself has the same one, so no one of them names it.
        let is_shared = const_hex::decode_to_array(discriminator) == Ok(programs::EVENT_INSTRUCTION);
        if is_shared { "anchor_event" } else { event }
    }
}

/// An event, with its place in its transaction.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PlacedEvent {
    pub instruction_path: InstructionPath,
    pub decoder_name: String,
    pub surface: String,
    pub event_index: u32,
    pub name: String,
    pub payload: Value,
}

/// How much a program, or one of its discriminators, is used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub instruction_count: u64,
    pub decoded_count: u64,
    pub first_slot: u64,
    pub last_slot: u64,
    pub sample_signature: Signature,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ProgramUsage {
    pub program_id: Pubkey,
    pub candidate_surface: Option<String>,
    #[serde(flatten)]
    pub usage: Usage,
    /// The most used first.
    pub discriminators: Vec<DiscriminatorUsage>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct DiscriminatorUsage {
    /// In hex.
    pub discriminator: String,
    pub name: Option<String>,
    #[serde(flatten)]
    pub usage: Usage,
}

/// Which programs to rank.
#[derive(Debug, Clone, Copy)]
pub struct ProgramQuery {
    pub program_id: Option<Pubkey>,
    /// Only those with instructions that are not decoded, ranked by how many.
    pub only_undecoded: bool,
    pub programs: u32,
    pub discriminators_each: u32,
}
