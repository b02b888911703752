//! An instruction in its transaction.

use crate::{AccountKey, ExtractionBundle, Instruction, InstructionPath, Log, Pubkey};

/// One instruction, with its whole bundle in reach.
#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    bundle: &'a ExtractionBundle,
    position: usize,
}

impl ExtractionBundle {
    /// Each instruction in its context, in call order.
    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        (0..self.instructions.len()).map(|position| Call { bundle: self, position })
    }

    /// The instruction at this place in call order.
    pub fn call(&self, execution_index: u32) -> Option<Call<'_>> {
        let position = execution_index as usize;
        (position < self.instructions.len()).then_some(Call { bundle: self, position })
    }
}

impl<'a> Call<'a> {
    /// The transaction's rows: its status, keys, logs and balance changes.
    #[inline]
    pub fn bundle(self) -> &'a ExtractionBundle {
        self.bundle
    }

    /// The instruction's own row.
    #[inline]
    pub fn instruction(self) -> &'a Instruction {
        &self.bundle.instructions[self.position]
    }

    /// Its place in the call tree.
    #[inline]
    pub fn path(self) -> &'a InstructionPath {
        &self.instruction().path
    }

    /// The program called.
    #[inline]
    pub fn program_id(self) -> &'a Pubkey {
        &self.instruction().program_id
    }

    /// The instruction's data.
    #[inline]
    pub fn data(self) -> &'a [u8] {
        &self.instruction().data
    }

    /// The accounts that it was given, in its order.
    pub fn accounts(self) -> impl Iterator<Item = &'a AccountKey> {
        self.bundle.accounts_of(self.instruction())
    }

    /// The account that it was given at `position`.
    #[inline]
    pub fn account(self, position: usize) -> Option<&'a AccountKey> {
        self.bundle.account_keys.get(usize::from(*self.instruction().account_indexes.get(position)?))
    }

    /// Its caller.
    pub fn parent(self) -> Option<Self> {
        let parent = self.path().parent_text()?;
        let mut earlier = (0..self.position).rev().map(|position| Self { position, ..self });
        earlier.find(|call| call.path().as_str() == parent)
    }

    /// The calls that it made itself, in order.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let depth = self.path().depth() + 1;
        self.descendants().filter(move |call| call.path().depth() == depth)
    }

    /// The calls under it at any depth, in call order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        let is_under = move |call: &Self| call.path().is_under(self.path());
        let later = self.position + 1..self.bundle.instructions.len();
        later.map(move |position| Self { position, ..self }).take_while(is_under)
    }

    /// The log lines that are certain to be its own, without its callees'.
    pub fn logs(self) -> impl Iterator<Item = &'a Log> {
        self.bundle.logs.iter().filter(move |log| log.instruction_path.as_ref() == Some(self.path()))
    }
}
