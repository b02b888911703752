//! A transaction's error, from the runtime's binary form to JSON-RPC's spelling.
//!
//! The form is a little-endian `u32` that numbers the variant, and then the variant's fields.

use serde_json::{Value, json};

use crate::codec::encode_base64;

/// In the order of their numbers.
const TRANSACTION_ERRORS: &str = "
    AccountInUse AccountLoadedTwice AccountNotFound ProgramAccountNotFound InsufficientFundsForFee
    InvalidAccountForFee AlreadyProcessed BlockhashNotFound InstructionError CallChainTooDeep
    MissingSignatureForFee InvalidAccountIndex SignatureFailure InvalidProgramForExecution
    SanitizeFailure ClusterMaintenance AccountBorrowOutstanding WouldExceedMaxBlockCostLimit
    UnsupportedVersion InvalidWritableAccount WouldExceedMaxAccountCostLimit
    WouldExceedAccountDataBlockLimit TooManyAccountLocks AddressLookupTableNotFound
    InvalidAddressLookupTableOwner InvalidAddressLookupTableData InvalidAddressLookupTableIndex
    InvalidRentPayingAccount WouldExceedMaxVoteCostLimit WouldExceedAccountDataTotalLimit
    DuplicateInstruction InsufficientFundsForRent MaxLoadedAccountsDataSizeExceeded
    InvalidLoadedAccountsDataSizeLimit ResanitizationNeeded ProgramExecutionTemporarilyRestricted
    UnbalancedTransaction ProgramCacheHitMaxLimit CommitCancelled BailOut";

const INSTRUCTION_ERRORS: &str = "
    GenericError InvalidArgument InvalidInstructionData InvalidAccountData AccountDataTooSmall
    InsufficientFunds IncorrectProgramId MissingRequiredSignature AccountAlreadyInitialized
    UninitializedAccount UnbalancedInstruction ModifiedProgramId ExternalAccountLamportSpend
    ExternalAccountDataModified ReadonlyLamportChange ReadonlyDataModified DuplicateAccountIndex
    ExecutableModified RentEpochModified NotEnoughAccountKeys AccountDataSizeChanged
    AccountNotExecutable AccountBorrowFailed AccountBorrowOutstanding DuplicateAccountOutOfSync Custom
    InvalidError ExecutableDataModified ExecutableLamportChange ExecutableAccountNotRentExempt
    UnsupportedProgramId CallDepth MissingAccount ReentrancyNotAllowed MaxSeedLengthExceeded
    InvalidSeeds InvalidRealloc ComputationalBudgetExceeded PrivilegeEscalation
    ProgramEnvironmentSetupFailure ProgramFailedToComplete ProgramFailedToCompile Immutable
    IncorrectAuthority BorshIoError AccountNotRentExempt InvalidAccountOwner ArithmeticOverflow
    UnsupportedSysvar IllegalOwner MaxAccountsDataAllocationsExceeded MaxAccountsExceeded
    MaxInstructionTraceLengthExceeded BuiltinProgramsMustConsumeComputeUnits BailOut";

pub(super) fn read(bytes: &[u8]) -> Option<Value> {
    (bytes.len() >= size_of::<u32>()).then(|| transaction_error(bytes).unwrap_or_else(|| unknown(bytes)))
}

fn transaction_error(bytes: &[u8]) -> Option<Value> {
    let (name, fields) = variant(TRANSACTION_ERRORS, bytes)?;
    match name {
        "InstructionError" => {
            let (index, error) = fields.split_first()?;
            Some(json!({ name: [index, instruction_error(error).unwrap_or_else(|| unknown(error))] }))
        }
        "DuplicateInstruction" => Some(json!({ name: u8::from_le_bytes(fields.try_into().ok()?) })),
        "InsufficientFundsForRent" | "ProgramExecutionTemporarilyRestricted" => {
            Some(json!({ name: {"account_index": u8::from_le_bytes(fields.try_into().ok()?)} }))
        }
        _ => fields.is_empty().then(|| name.into()),
    }
}

fn instruction_error(bytes: &[u8]) -> Option<Value> {
    let (name, fields) = variant(INSTRUCTION_ERRORS, bytes)?;
    match name {
        "Custom" => Some(json!({ name: u32::from_le_bytes(fields.try_into().ok()?) })),
        // Before Agave 3 a text followed, which the canonical form drops.
        "BorshIoError" => Some(name.into()),
        _ => fields.is_empty().then(|| name.into()),
    }
}

fn variant<'a>(names: &'static str, bytes: &'a [u8]) -> Option<(&'static str, &'a [u8])> {
    let (number, fields) = bytes.split_first_chunk()?;
    Some((names.split_ascii_whitespace().nth(u32::from_le_bytes(*number).try_into().ok()?)?, fields))
}

/// Both enums grow, and the bytes are all that is known of a later variant.
fn unknown(bytes: &[u8]) -> Value {
    json!({ "Unknown": encode_base64(bytes) })
}
