//! The fields of the canonical document, which `docs/canonical-format.md` describes.
//!
//! Fields are declared in the order of their names. That is what makes serde's output the RFC 8785 form.
//! The structs are exhaustive on purpose: a new field is a new format, which every source must take note of.

use serde::{Deserialize, Serialize};

use super::{LogText, TransactionError};
use crate::codec::{U64, base64_bytes};
use crate::{Pubkey, Signature};

/// The format that this release reads and writes.
pub const FORMAT: u32 = 1;

/// A transaction and its execution.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    /// Always [`FORMAT`].
    pub format: u32,
    /// What was signed.
    pub message: Message,
    /// What the validator recorded, if the source has it.
    pub meta: Option<Meta>,
    /// In signing order. The first names the transaction.
    pub signatures: Vec<Signature>,
    /// Where it landed.
    pub slot: u64,
}

impl Document {
    /// The static keys, then the loaded ones as far as they are recorded.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &Pubkey> {
        let loaded = self.meta.iter().flat_map(|meta| &meta.loaded_addresses);
        self.message
            .account_keys
            .iter()
            .chain(loaded.flat_map(|keys| keys.writable.iter().chain(&keys.readonly)))
    }
}

text_enum! {
    /// The format of a transaction's message.
    pub enum Version {
        /// The original format.
        Legacy = "legacy",
        /// With address lookup tables.
        V0 = "v0",
        /// With a config in place of Compute Budget instructions.
        V1 = "v1",
    }
}

/// What the signers signed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// The static keys.
    pub account_keys: Vec<Pubkey>,
    /// Present in v1 only.
    pub config: Option<Config>,
    /// Which keys sign, and which are read-only.
    pub header: Header,
    /// The top-level instructions.
    pub instructions: Vec<Instruction>,
    /// Empty except in v0.
    pub lookups: Vec<Lookup>,
    /// A recent blockhash, or a durable nonce.
    pub recent_blockhash: Pubkey,
    /// The message's format.
    pub version: Version,
}

/// The compute budget of a v1 message. `None` is a value that the message does not set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Config {
    /// In compute units.
    pub compute_unit_limit: Option<u32>,
    /// In bytes.
    pub heap_size: Option<u32>,
    /// In bytes.
    pub loaded_accounts_data_size_limit: Option<u32>,
    /// In lamports, for the whole transaction.
    pub priority_fee: Option<U64>,
}

/// The counts that divide the static keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// How many of the last signers are read-only.
    pub readonly_signed: u8,
    /// How many of the last keys are read-only.
    pub readonly_unsigned: u8,
    /// How many of the first keys sign.
    pub required_signatures: u8,
}

/// A top-level instruction.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instruction {
    /// Positions among the keys, static and loaded.
    pub accounts: Vec<u8>,
    /// The program's input.
    #[serde(with = "base64_bytes")]
    pub data: Vec<u8>,
    /// The program's position among the keys.
    pub program_index: u8,
}

/// The keys that a v0 message loads from one address lookup table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lookup {
    /// Positions in the table, of read-only keys.
    pub readonly: Vec<u8>,
    /// The table's address.
    pub table: Pubkey,
    /// Positions in the table, of writable keys.
    pub writable: Vec<u8>,
}

/// What the validator recorded. For a list, `None` is "not recorded" and an empty one is "there were none".
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meta {
    /// The units that the transaction used.
    pub compute_units: Option<u64>,
    /// `None` if it succeeded.
    pub error: Option<TransactionError>,
    /// In lamports, the priority fee included.
    pub fee: U64,
    /// One group for each top-level instruction that made calls.
    pub inner_instructions: Option<Vec<InnerGroup>>,
    /// What the lookups resolved to.
    pub loaded_addresses: Option<LoadedAddresses>,
    /// The lines, in order.
    pub logs: Option<Vec<LogText>>,
    /// The lamports of each key afterwards.
    pub post_balances: Vec<U64>,
    /// The token accounts afterwards.
    pub post_token_balances: Option<Vec<TokenBalance>>,
    /// The lamports of each key before.
    pub pre_balances: Vec<U64>,
    /// The token accounts before.
    pub pre_token_balances: Option<Vec<TokenBalance>>,
    /// The last data that a program returned.
    pub return_data: Option<ReturnData>,
}

/// The calls below one top-level instruction.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InnerGroup {
    /// That instruction's position.
    pub index: u8,
    /// The calls, in the order in which they began.
    pub instructions: Vec<InnerInstruction>,
}

/// A call that a program made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InnerInstruction {
    /// Positions among the keys, static and loaded.
    pub accounts: Vec<u8>,
    /// The program's input.
    #[serde(with = "base64_bytes")]
    pub data: Vec<u8>,
    /// The program's position among the keys.
    pub program_index: u8,
    /// 2 for a call by a top-level instruction. Old nodes did not record it.
    pub stack_height: Option<u8>,
}

/// The keys that came from lookup tables. The writable ones follow the static keys.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct LoadedAddresses {
    /// In the order of the lookups.
    pub readonly: Vec<Pubkey>,
    /// In the order of the lookups.
    pub writable: Vec<Pubkey>,
}

/// What one token account held.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenBalance {
    /// The account's position among the keys.
    pub account_index: u8,
    /// In the mint's smallest unit.
    pub amount: U64,
    /// The mint's decimals.
    pub decimals: u8,
    /// The token.
    pub mint: Pubkey,
    /// Old nodes did not record it.
    pub owner: Option<Pubkey>,
    /// The token program. Old nodes did not record it.
    pub program_id: Option<Pubkey>,
}

/// Data that a program returned.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReturnData {
    /// The bytes.
    #[serde(with = "base64_bytes")]
    pub data: Vec<u8>,
    /// The program.
    pub program_id: Pubkey,
}
