//! SPL Token, and Token-2022, which extends it.

mod base;
mod confidential;
mod extensions;
mod interfaces;
mod names;

use kb_sol_engine::internal::programs;

use super::Program;
use super::field::Field::{self, Key, Optional, U8, U64};
use super::layout::Arg;

pub(super) const SPL_TOKEN: Program = Program {
    name: "spl_token",
    version: "1",
    ids: &[programs::SPL_TOKEN],
    discriminator_width: 1,
    tables: &[base::SHARED, base::SPL_TOKEN_ONLY],
    batch_tag: Some(255),
};

pub(super) const TOKEN_2022: Program = Program {
    name: "token_2022",
    version: "1",
    ids: &[programs::TOKEN_2022],
    // An extension's tag is longer, but after any other instruction's first byte come its arguments.
    discriminator_width: 1,
    tables: &[base::SHARED, extensions::LAYOUTS, interfaces::LAYOUTS, confidential::LAYOUTS],
    batch_tag: Some(255),
};

const AMOUNT: Arg = ("amount", U64);
const DECIMALS: Arg = ("decimals", U8);
const OPTIONAL_KEY: Field = Optional(&Key);

const MINT: &[&str] = &["mint"];
const ON_MINT: &[&str] = &["mint", "authority"];
const ON_ACCOUNT: &[&str] = &["account", "authority"];
const ON_ACCOUNT_OF_MINT: &[&str] = &["account", "mint", "authority"];
const CHECKED_TRANSFER: &[&str] = &["source", "mint", "destination", "authority"];
