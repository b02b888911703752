//! Top-level and inner instructions as one list in call order, which the other steps annotate.

use super::bundle::{AccountKey, Instruction, Outcome};
use super::{InstructionPath, key_at};
use crate::canonical::model::{self, InnerGroup};
use crate::sha256::{self, Series};
use crate::{DocumentError, ErrorCode, Pubkey};

pub(super) struct Call<'a> {
    /// The position of the top-level instruction that it is, or is under.
    pub(super) top_level: usize,
    /// For an inner instruction, its group and its position there.
    pub(super) listed_at: Option<(usize, usize)>,
    pub(super) height: Option<u8>,
    pub(super) program: &'a Pubkey,
    pub(super) frame: Frame,
    accounts: Vec<u8>,
    data: Vec<u8>,
}

/// What the logs say of a call.
#[derive(Default)]
pub(super) struct Frame {
    pub(super) state: FrameState,
    pub(super) compute_units: Option<u64>,
    pub(super) return_data: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Default)]
pub(super) enum FrameState {
    #[default]
    NotLogged,
    Open,
    Succeeded,
    Failed,
}

impl Call<'_> {
    pub(super) fn is_top_level(&self) -> bool {
        self.listed_at.is_none()
    }

    pub(super) fn json_path(&self, field: &str) -> String {
        match self.listed_at {
            Some((group, position)) => {
                format!("meta.inner_instructions[{group}].instructions[{position}].{field}")
            }
            None => format!("message.instructions[{}].{field}", self.top_level),
        }
    }
}

/// `groups` are sorted by index. Every account index of the result is in range.
pub(super) fn in_order(
    instructions: Vec<model::Instruction>,
    groups: Vec<InnerGroup>,
    keys: &[AccountKey],
) -> Result<Vec<Call<'_>>, DocumentError> {
    check_groups(&groups, instructions.len())?;
    let inner_count: usize = groups.iter().map(|group| group.instructions.len()).sum();
    let mut calls = Vec::with_capacity(instructions.len() + inner_count);
    let mut add = |top_level, listed_at, height, program_index, accounts, data| {
        let (program, frame) = (&keys[0].pubkey, Frame::default());
        let mut call = Call { top_level, listed_at, height, program, frame, accounts, data };
        call.program = &key_at(keys, program_index, || call.json_path("program_index"))?.pubkey;
        key_at(keys, call.accounts.iter().copied().max().unwrap_or(0), || call.json_path("accounts"))?;
        calls.push(call);
        Ok::<_, DocumentError>(())
    };

    let mut groups = groups.into_iter().enumerate().peekable();
    for (top_level, outer) in instructions.into_iter().enumerate() {
        add(top_level, None, Some(1), outer.program_index, outer.accounts, outer.data)?;
        let Some((group, listed)) = groups.next_if(|(_, group)| usize::from(group.index) == top_level) else {
            continue;
        };
        for (position, inner) in listed.instructions.into_iter().enumerate() {
            // Only the top-level instruction is running when its first call is made.
            let height = inner.stack_height.or((position == 0).then_some(2));
            add(top_level, Some((group, position)), height, inner.program_index, inner.accounts, inner.data)?;
        }
    }
    Ok(calls)
}

fn check_groups(groups: &[InnerGroup], instruction_count: usize) -> Result<(), DocumentError> {
    for (i, InnerGroup { index, .. }) in groups.iter().enumerate() {
        let (code, message) = if usize::from(*index) >= instruction_count {
            (ErrorCode::IndexOutOfRange, format!("there is no instruction {index} among {instruction_count}"))
        } else if i > 0 && groups[i - 1].index == *index {
            (ErrorCode::DuplicateIndex, format!("instruction {index} has two groups"))
        } else {
            continue;
        };
        return Err(DocumentError::new(code, format!("meta.inner_instructions[{i}].index"), message));
    }
    Ok(())
}

pub(super) fn rows(
    calls: Vec<Call<'_>>,
    paths: Vec<InstructionPath>,
    outcomes: Vec<Outcome>,
    keys: &[AccountKey],
    hashes: &mut Series,
) -> Vec<Instruction> {
    let mut rows = Vec::<Instruction>::with_capacity(calls.len());
    for ((call, path), outcome) in calls.into_iter().zip(paths).zip(outcomes) {
        let write_payload = |payload: &mut Vec<u8>| {
            payload.extend_from_slice(call.program.as_bytes());
            payload.extend_from_slice(&(call.accounts.len() as u16).to_le_bytes());
            for &account in &call.accounts {
                payload.extend_from_slice(keys[usize::from(account)].pubkey.as_bytes());
            }
            payload.extend_from_slice(&call.data);
        };
        if let Some((row, hash)) = hashes.add(rows.len(), write_payload) {
            rows[row].payload_hash = hash;
        }
        rows.push(Instruction {
            path,
            execution_index: rows.len() as u32,
            stack_height: call.height,
            program_id: *call.program,
            account_indexes: call.accounts,
            data: call.data,
            payload_hash: sha256::PENDING,
            outcome,
            compute_units: call.frame.compute_units,
            return_data: call.frame.return_data,
        });
    }
    if let Some((row, hash)) = hashes.finish() {
        rows[row].payload_hash = hash;
    }
    rows
}
