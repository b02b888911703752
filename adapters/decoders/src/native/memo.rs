//! The Memo program's deployments. Its data is the text, and its accounts are signers.

use kb_sol_engine::Pubkey;

use super::Program;
use super::field::Field::RemainingText;
use super::layout::{Layout, layout};

pub(super) const PROGRAM: Program = Program {
    name: "memo",
    version: "1",
    ids: &[
        Pubkey::constant("Memo1UhkJRfHyvLMcVucJwxXeuD728EqVDDwQDxFMNo"),
        Pubkey::constant("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr"),
        Pubkey::constant("Memo4c2pN8afCj432Lb7RMVKi9PbQnnW7ewFFaV3oAH"),
    ],
    discriminator_width: 0,
    tables: &[LAYOUTS],
    batch_tag: None,
};

const LAYOUTS: &[Layout] = &[layout(&[], "memo", &[], &[("text", RemainingText)])];
