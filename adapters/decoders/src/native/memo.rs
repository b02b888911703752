//! The Memo program's deployments. Its data is the text, and its accounts are signers.

use kb_sol_engine::Pubkey;

use super::instruction::{CoreInstruction, instruction};
use super::program::CoreProgram;

pub(super) const PROGRAM: CoreProgram = CoreProgram {
    name: "memo",
    title: "Memo",
    version: "1",
    ids: &[
        Pubkey::constant("Memo1UhkJRfHyvLMcVucJwxXeuD728EqVDDwQDxFMNo"),
        Pubkey::constant("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr"),
        Pubkey::constant("Memo4c2pN8afCj432Lb7RMVKi9PbQnnW7ewFFaV3oAH"),
    ],
    discriminator_width: 0,
    tables: &[INSTRUCTIONS],
    batch_tag: None,
};

const INSTRUCTIONS: &[CoreInstruction] = &[instruction(&[], "memo", &[], fields! { text: RemainingText })];
