//! The fields of the canonical document, which `docs/canonical-format.md` describes.
//!
//! Fields are declared in the order of their names. That is what makes serde's output the RFC 8785 form.
#![allow(missing_docs)]

use serde::{Deserialize, Serialize};

use super::{LogText, TransactionError};
use crate::codec::{U64, base64_bytes};
use crate::{Pubkey, Signature};

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    pub format: u32,
    pub message: Message,
    pub meta: Option<Meta>,
    pub signatures: Vec<Signature>,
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub account_keys: Vec<Pubkey>,
    pub config: Option<Config>,
    pub header: Header,
    pub instructions: Vec<Instruction>,
    pub lookups: Vec<Lookup>,
    pub recent_blockhash: Pubkey,
    pub version: Version,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Config {
    pub compute_unit_limit: Option<u32>,
    pub heap_size: Option<u32>,
    pub loaded_accounts_data_size_limit: Option<u32>,
    pub priority_fee: Option<U64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    pub readonly_signed: u8,
    pub readonly_unsigned: u8,
    pub required_signatures: u8,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instruction {
    pub accounts: Vec<u8>,
    #[serde(with = "base64_bytes")]
    pub data: Vec<u8>,
    pub program_index: u8,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lookup {
    pub readonly: Vec<u8>,
    pub table: Pubkey,
    pub writable: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meta {
    pub compute_units: Option<u64>,
    pub error: Option<TransactionError>,
    pub fee: U64,
    pub inner_instructions: Option<Vec<InnerGroup>>,
    pub loaded_addresses: Option<LoadedAddresses>,
    pub logs: Option<Vec<LogText>>,
    pub post_balances: Vec<U64>,
    pub post_token_balances: Option<Vec<TokenBalance>>,
    pub pre_balances: Vec<U64>,
    pub pre_token_balances: Option<Vec<TokenBalance>>,
    pub return_data: Option<ReturnData>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InnerGroup {
    pub index: u8,
    pub instructions: Vec<InnerInstruction>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InnerInstruction {
    pub accounts: Vec<u8>,
    #[serde(with = "base64_bytes")]
    pub data: Vec<u8>,
    pub program_index: u8,
    pub stack_height: Option<u8>,
}

#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct LoadedAddresses {
    pub readonly: Vec<Pubkey>,
    pub writable: Vec<Pubkey>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenBalance {
    pub account_index: u8,
    pub amount: U64,
    pub decimals: u8,
    pub mint: Pubkey,
    pub owner: Option<Pubkey>,
    pub program_id: Option<Pubkey>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReturnData {
    #[serde(with = "base64_bytes")]
    pub data: Vec<u8>,
    pub program_id: Pubkey,
}
