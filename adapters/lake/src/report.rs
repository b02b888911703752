//! What a writer tells its caller.

use std::fmt;
use std::ops::RangeInclusive;

use kb_sol_engine::{Diagnostic, InstructionPath, Signature};
use serde::Serialize;

/// What became of the transactions of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The lake did not have them.
    pub new: u64,
    /// They added nothing.
    pub duplicate: u64,
    /// They knew more or took over, or their rows were outdated, and so they were written again.
    pub updated: u64,
    /// They differ from the lake's copy, which stays.
    pub conflict: u64,
    /// The filter or the range of slots left them out, or they were only `processed`.
    pub filtered: u64,
    /// Those among the new and the updated that have no rows, because their extraction failed.
    pub failed: u64,
    /// How often a decoder, a venue or a dataset failed, which costs only its own rows.
    pub stage_failures: u64,
    /// How many files were written, the lake's own indexes included.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
}

/// Something that a user should hear of while a writer runs.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice {
    /// A transaction differs from an earlier copy, which stays.
    Conflict {
        /// The transaction.
        signature: Signature,
        /// Where the later copy came from.
        origin: Option<String>,
    },
    /// Two copies agree, each has something that the other lacks, and the lake has no document to merge them with.
    /// The fuller one is kept.
    Unmerged(Signature),
    /// The files of a part with these slots were deleted, because its index is lost. They must be written again.
    Retired(RangeInclusive<u64>),
    /// A transaction, or one instruction or dataset of it, gave no rows.
    Failed {
        /// The transaction.
        signature: Signature,
        /// The instruction and its decoder or venue, if only that failed.
        instruction: Option<(InstructionPath, String)>,
        /// Why.
        diagnostic: Diagnostic,
    },
    /// Another writer has the partition that starts at this slot.
    Waiting(u64),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conflict { signature, origin } => {
                origin.iter().try_for_each(|origin| write!(f, "{origin}: "))?;
                write!(f, "{signature} disagrees with an earlier copy")
            }
            Self::Unmerged(signature) => write!(
                f,
                "{signature}: two copies each have something that the other lacks, and the fuller one is kept"
            ),
            Self::Retired(slots) => write!(
                f,
                "an index of the slots {}..{} is lost, so its rows were removed; write all of these slots again",
                slots.start(),
                slots.end()
            ),
            Self::Failed { signature, instruction, diagnostic } => {
                write!(f, "{signature}")?;
                instruction.iter().try_for_each(|(path, name)| write!(f, " at {path}, in {name}"))?;
                write!(f, ": {} ({})", diagnostic.message, diagnostic.code)
            }
            Self::Waiting(slot) => {
                write!(f, "waiting for another writer to leave the partition at slot {slot}")
            }
        }
    }
}
