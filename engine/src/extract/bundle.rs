//! The rows of one transaction.

use serde::Serialize;

use super::InstructionPath;
use crate::codec::{base64_bytes, decimal, optional_decimal};
use crate::{Digest, Pubkey, Signature, TransactionError, Version};

/// Everything that extraction derives from one canonical document.
///
/// It serializes as the JSON that `kb-sol bundle` prints: amounts are decimal strings, bytes are base64.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ExtractionBundle {
    /// The transaction's first signature.
    pub signature: Signature,
    /// The slot in which it landed.
    pub slot: u64,
    /// The hash of the document that it was built from.
    pub input_hash: Digest,
    /// The version of the extractor that built it.
    pub processor_version: u32,
    /// The facts of the transaction as a whole.
    pub transaction: TransactionSummary,
    /// Static keys, then every table's writable keys, then every table's readonly keys.
    pub account_keys: Vec<AccountKey>,
    /// Top-level and inner instructions, in call order.
    pub instructions: Vec<Instruction>,
    /// Every log line, in order.
    pub logs: Vec<Log>,
    /// Lamport changes, then token changes.
    pub balance_changes: Vec<BalanceChange>,
}

impl ExtractionBundle {
    /// The keys that `instruction`, one of this bundle's, was given, in its order.
    pub fn accounts_of<'a>(&'a self, instruction: &'a Instruction) -> impl Iterator<Item = &'a AccountKey> {
        instruction.account_indexes.iter().filter_map(|&index| self.account_keys.get(usize::from(index)))
    }
}

/// The facts of a transaction as a whole. `None` means that the source did not record enough to know.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TransactionSummary {
    /// The message format.
    pub version: Version,
    /// Whether its effects were kept.
    pub status: TransactionStatus,
    /// Why it failed.
    pub error: Option<TransactionError>,
    /// The deepest call known to have failed.
    pub failed_path: Option<InstructionPath>,
    /// That call's program.
    pub failed_program_id: Option<Pubkey>,
    /// Lamports paid, the priority fee included.
    #[serde(serialize_with = "optional_decimal")]
    pub fee: Option<u64>,
    /// The first key.
    pub fee_payer: Pubkey,
    /// The part of the fee that bought priority, in lamports.
    #[serde(serialize_with = "optional_decimal")]
    pub priority_fee: Option<u64>,
    /// Micro-lamports per compute unit, if it set a price. For v1 it is the priority fee over the limit.
    #[serde(serialize_with = "optional_decimal")]
    pub compute_unit_price: Option<u64>,
    /// The limit that it asked for, if it asked.
    pub compute_unit_limit: Option<u32>,
    /// The units that it used.
    pub compute_units: Option<u64>,
    /// Whether it is a validator's vote.
    pub is_vote: bool,
    /// Whether logs were recorded and not truncated.
    pub logs_complete: bool,
    /// False if the logs and the recorded inner instructions contradict each other. Both are kept as they were given.
    pub logs_match_calls: Option<bool>,
    /// False if it may have moved tokens, and the source did not record their balances.
    pub token_changes_known: Option<bool>,
}

crate::row! {
    /// One of a transaction's accounts.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize)]
    #[non_exhaustive]
    pub struct AccountKey in "kb_sol_core_account_keys" {
        /// The position by which instructions name it.
        pub account_index: u8,
        /// The address.
        pub pubkey: Pubkey,
        /// Whether it signed the transaction.
        pub is_signer: bool,
        /// Whether the message asks to write it.
        pub is_writable: bool,
        /// Whether the runtime makes it readonly although the message asks to write it.
        pub is_write_demoted: bool,
        /// The lookup table that it was loaded from.
        pub lookup_table: Option<Pubkey>,
        /// Its position in that table.
        pub lookup_index: Option<u8>,
    }
}

crate::row! {
    /// A top-level instruction or a cross-program call.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize)]
    #[non_exhaustive]
    pub struct Instruction in "kb_sol_core_inner_instructions" {
        /// Its place in the call tree.
        #[serde(rename = "instruction_path")]
        pub path = "instruction_path": InstructionPath,
        /// Its place in call order, and so in [`ExtractionBundle::instructions`].
        pub execution_index: u32,
        /// 1 at the top level. Where it is unknown, the path hangs under the top-level instruction.
        pub stack_height: Option<u8>,
        /// The program called.
        pub program_id: Pubkey,
        /// Positions in [`ExtractionBundle::account_keys`].
        pub account_indexes: Vec<u8> as ByteList,
        /// The instruction's data.
        #[serde(serialize_with = "base64_bytes::serialize")]
        pub data: Vec<u8>,
        /// SHA-256 of the program id, the account count as a little-endian `u16`, the accounts and the data.
        pub payload_hash: Digest,
        /// How far it ran. A call that succeeded is still rolled back if its transaction failed.
        pub outcome: Outcome,
        /// Units used, its callees' included. Builtin programs log none.
        pub compute_units: Option<u64>,
        /// The data that it returned.
        #[serde(serialize_with = "base64_bytes::optional")]
        pub return_data: Option<Vec<u8>>,
    }
}

crate::row! {
    /// One log line.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize)]
    #[non_exhaustive]
    pub struct Log in "kb_sol_core_logs" {
        /// Its position among the transaction's lines.
        pub log_index: u32,
        /// Which of the runtime's forms it has.
        pub kind: LogKind,
        /// The whole line, with U+FFFD in place of NUL.
        pub text: String,
        /// SHA-256 of the original line.
        pub text_hash: Digest,
        /// The call that wrote it, where that is certain.
        pub instruction_path: Option<InstructionPath>,
    }
}

crate::row! {
    /// A change of lamports or of one token in one account, in base units.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize)]
    #[non_exhaustive]
    pub struct BalanceChange in "kb_sol_core_balance_changes" {
        /// Its position among the transaction's changes.
        pub balance_change_index: u32,
        /// Lamports, or which token program's tokens.
        pub kind: BalanceKind,
        /// The account's position among the keys.
        pub account_index: u8,
        /// The account: for tokens, the token account and not its owner.
        pub account: Pubkey,
        /// The token's mint.
        pub mint: Option<Pubkey>,
        /// The token account's owner before.
        pub pre_owner: Option<Pubkey>,
        /// The token account's owner after.
        pub post_owner: Option<Pubkey>,
        /// How many digits of an amount are fractional.
        pub decimals: u8,
        /// The amount before, or `None` if the token account did not exist.
        #[serde(serialize_with = "optional_decimal")]
        pub pre_amount: Option<u64> as Amount,
        /// The amount after, or `None` if the token account was closed.
        #[serde(serialize_with = "optional_decimal")]
        pub post_amount: Option<u64> as Amount,
        /// After minus before, with a missing side as 0.
        #[serde(serialize_with = "decimal")]
        pub delta: i128 as Amount,
        /// The owner that the transaction's instructions show, where its source names none.
        pub inferred_owner: Option<Pubkey>,
    }
}

/// One row of a bundle.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum CoreRow<'a> {
    /// The transaction's own row, which the others need first.
    Transaction,
    /// A key.
    AccountKey(&'a AccountKey),
    /// A top-level or an inner instruction.
    Instruction(&'a Instruction),
    /// A log line.
    Log(&'a Log),
    /// A balance change.
    BalanceChange(&'a BalanceChange),
}

text_enum! {
    /// Whether a transaction's effects were kept.
    pub enum TransactionStatus {
        /// They were.
        Succeeded = "succeeded",
        /// Only the fee was paid.
        Failed = "failed",
        /// The source has no record of the execution.
        Unknown = "unknown",
    }
}

text_enum! {
    /// How far an instruction ran.
    pub enum Outcome {
        /// To its end, even if the transaction was then rolled back.
        Succeeded = "succeeded",
        /// It, or a call that it made, failed.
        Failed = "failed",
        /// The transaction failed before reaching it.
        NotExecuted = "not_executed",
        /// Neither the error nor the logs tell.
        Unknown = "unknown",
    }
}

text_enum! {
    /// The form of a log line.
    pub enum LogKind {
        /// `Program <id> invoke [<height>]`
        Invoke = "invoke",
        /// `Program <id> success`
        Success = "success",
        /// `Program <id> failed: <text>`
        Failed = "failed",
        /// `Program <id> consumed <n> of <m> compute units`
        Consumed = "consumed",
        /// `Program return: <id> <base64>`
        Return = "return",
        /// `Program log: <text>`
        Log = "log",
        /// `Program data: <base64>…`
        Data = "data",
        /// `Program consumption: <n> units remaining`
        Consumption = "consumption",
        /// `Log truncated`
        Truncated = "truncated",
        /// Other text of the runtime or of a builtin program.
        Other = "other",
    }
}

text_enum! {
    /// What a balance counts.
    pub enum BalanceKind {
        /// Lamports.
        Native = "native",
        /// Tokens of the SPL Token program.
        SplToken = "spl_token",
        /// Tokens of the Token-2022 program.
        Token2022 = "token_2022",
        /// Tokens whose program is neither, or is not known.
        UnknownToken = "unknown_token",
    }
}
