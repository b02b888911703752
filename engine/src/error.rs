//! Why a document cannot be read or extracted.

text_enum! {
    /// The stable name of a fault in a document. The ledger stores it.
    pub enum ErrorCode {
        /// The text is not JSON, or a field is missing or has the wrong type.
        InvalidDocument = "invalid_document",
        /// The document's `format` is not one that this release reads.
        UnsupportedFormat = "unsupported_format",
        /// A list or a number is larger than the format allows.
        LimitExceeded = "limit_exceeded",
        /// The bytes are not a transaction in wire form.
        InvalidWire = "invalid_wire",
        /// The header's counts do not fit the keys or the signatures.
        InvalidHeader = "invalid_header",
        /// The message uses lookup tables, and the source did not record what they held.
        MissingLoadedAddresses = "missing_loaded_addresses",
        /// Two lists that must have one length do not.
        LengthMismatch = "length_mismatch",
        /// An index names an account or an instruction that does not exist.
        IndexOutOfRange = "index_out_of_range",
        /// A list has two entries for one account or one instruction.
        DuplicateIndex = "duplicate_index",
        /// An inner instruction is more than one level below the one before it.
        StackHeightJump = "stack_height_jump",
    }
}

/// A fault in a transaction's document, with the JSON path of the value at fault.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}{}{message}", if path.is_empty() { "" } else { ": " })]
pub struct DocumentError {
    code: ErrorCode,
    path: String,
    message: String,
}

impl DocumentError {
    pub(crate) fn new(code: ErrorCode, path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code, path: path.into(), message: message.into() }
    }

    /// The kind of fault.
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    /// Where it is, such as `meta.inner_instructions[0].index`. Empty for the document as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }
}
