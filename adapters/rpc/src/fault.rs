//! Every reason to refuse input, with its remedy.
//!
//! A cause names fields and positions, and never quotes a value: the input may be a secret that lay in the same folder.

use std::fmt::Display;

use kb_sol_engine::canonical::may_quarantine;
use kb_sol_engine::{DocumentError, ErrorCode, Refusal, Signature, Source};

pub(crate) const MAX_TRANSACTION_BYTES: usize = 8 << 20;
pub(crate) const MAX_BLOCK_BYTES: usize = 512 << 20;
const MAX_CAUSE_CHARS: usize = 400;

const TOO_LARGE: &str = "too_large";
const NOT_A_TRANSACTION: &str = "not_a_transaction";
const INVALID_JSON: &str = "invalid_json";
const INVALID_TRANSACTION: &str = "invalid_transaction";

const GIVE_A_REPLY: &str = "give a getTransaction or getBlock reply, a notification or an export";
const FETCH_IN_BASE64: &str = "fetch it again with \"encoding\": \"base64\"";
const SAVE_UNCHANGED: &str = "fetch it again, and save the node's reply unchanged";
const UPGRADE: &str = "upgrade kb-sol";

#[derive(Debug)]
pub(crate) struct Fault {
    code: &'static str,
    cause: String,
    remedy: &'static str,
    signature: Option<Box<Signature>>,
}

impl Fault {
    fn new(code: &'static str, cause: impl Display, remedy: &'static str) -> Self {
        Self {
            code,
            cause: cause.to_string().chars().take(MAX_CAUSE_CHARS).collect(),
            remedy,
            signature: None,
        }
    }

    pub(crate) fn invalid_json(cause: impl Display) -> Self {
        Self::new(INVALID_JSON, cause, "save it again as JSON, in UTF-8 or in UTF-16 with a byte order mark")
    }

    #[cfg(feature = "files")]
    pub(crate) fn cut_off(cause: impl Display) -> Self {
        Self::new(INVALID_JSON, cause, "save or download it again, whole")
    }

    #[cfg(feature = "files")]
    pub(crate) fn not_an_object() -> Self {
        Self::new(INVALID_JSON, "this is not a JSON object", GIVE_A_REPLY)
    }

    /// The parser counts lines and columns from the record's start, and not from the file's.
    pub(crate) fn unparsable(path: &str, error: &serde_json::Error) -> Self {
        if !error.is_data() {
            return Self::invalid_json(format_args!("{error} of the record"));
        }
        Self::invalid_transaction(path, without_values(&error.to_string()))
    }

    /// The same, for JSON that is not yet known to be a transaction.
    pub(crate) fn unexpected_shape(error: &serde_json::Error) -> Self {
        let fault = Self::unparsable("", error);
        if error.is_data() { Self::not_a_transaction(fault.cause) } else { fault }
    }

    pub(crate) fn not_a_transaction(cause: impl Display) -> Self {
        Self::new(NOT_A_TRANSACTION, cause, GIVE_A_REPLY)
    }

    pub(crate) fn no_transaction_here() -> Self {
        Self::not_a_transaction("there is no transaction here")
    }

    pub(crate) fn invalid_transaction(path: &str, cause: impl Display) -> Self {
        let separator = if path.is_empty() { "" } else { ": " };
        Self::new(INVALID_TRANSACTION, format_args!("{path}{separator}{cause}"), SAVE_UNCHANGED)
    }

    pub(crate) fn later_version() -> Self {
        Self::new(INVALID_TRANSACTION, "version: this release reads only \"legacy\", 0 and 1", UPGRADE)
    }

    pub(crate) fn lookups_left_out() -> Self {
        let cause =
            "the message loads addresses, and its addressTableLookups were left out when it was saved";
        Self::new(INVALID_TRANSACTION, cause, FETCH_IN_BASE64)
    }

    pub(crate) fn rounded_lamports() -> Self {
        let cause = "lamport balances above 2^53 were rounded, as JavaScript's numbers are, and no longer add up to the fee";
        Self::new("rounded_lamports", cause, "fetch it again, and save the reply's text without parsing it")
    }

    pub(crate) fn too_large(cause: impl Display) -> Self {
        Self::new(TOO_LARGE, cause, "no node gives this, so check how the file was made")
    }

    pub(crate) fn block_too_large() -> Self {
        Self::too_large("the record is over the limit of 512 MiB for a block")
    }

    pub(crate) fn rpc_error(code: Option<i16>) -> Self {
        const ASK_AN_ARCHIVE: &str = "ask a node that keeps full history";
        let (meaning, remedy) = match code {
            Some(-32001 | -32011) => (", as it does not keep that history", ASK_AN_ARCHIVE),
            Some(-32007 | -32009) => {
                (", as the slot was skipped or it lacks the block", "leave the slot out, or ask another node")
            }
            Some(-32015) => (
                ", as a transaction is newer than the request allowed",
                "ask again with \"maxSupportedTransactionVersion\": 1",
            ),
            Some(-32602..=-32600) => (", as the request was not valid", "correct the request"),
            _ => ("", "make the request again"),
        };
        let error = code.map_or("an error".into(), |code| format!("error {code}"));
        Self::new("rpc_error", format_args!("the node answered with {error}{meaning}"), remedy)
    }

    pub(crate) fn null_result() -> Self {
        let cause = "the result is null: the node did not have the transaction or block";
        Self::new("null_result", cause, "ask again, or ask a node that keeps full history")
    }

    pub(crate) fn json_parsed() -> Self {
        Self::new("json_parsed", "the encoding is jsonParsed, which drops instruction bytes", FETCH_IN_BASE64)
    }

    pub(crate) fn partial_details() -> Self {
        let cause = "the reply leaves out the transactions' instructions";
        Self::new("partial_details", cause, "fetch it again with \"transactionDetails\": \"full\"")
    }

    pub(crate) fn signature_only() -> Self {
        let cause = "the record names a transaction, and does not hold its signed message";
        Self::new(
            "partial_details",
            cause,
            "fetch it with getTransaction, or with \"transactionDetails\": \"full\"",
        )
    }

    pub(crate) fn transaction_without_slot() -> Self {
        Self::new(
            "no_slot",
            "the transaction has no slot",
            "give it with --slot, or add a \"slot\" field beside it",
        )
    }

    pub(crate) fn block_without_slot(cause: impl Display) -> Self {
        let remedy =
            "name the file slot-N.json, add a \"slot\" field beside the block, or give it with --slot";
        Self::new("no_slot", cause, remedy)
    }

    pub(crate) fn hash_mismatch() -> Self {
        Self::new(
            "hash_mismatch",
            "the document does not have the hash that it was exported with",
            "export it again",
        )
    }

    #[cfg(feature = "files")]
    pub(crate) fn unreadable(cause: impl Display) -> Self {
        let cause = format_args!("the rest of the file was not read: {cause}");
        Self::new("unreadable", cause, "check that it is whole and holds transactions")
    }

    #[cfg(feature = "files")]
    pub(crate) fn other_format(format: &str, remedy: &'static str) -> Self {
        Self::new("unreadable", format_args!("this is {format}"), remedy)
    }

    #[cfg(feature = "files")]
    pub(crate) fn damaged_archive(cause: impl Display) -> Self {
        Self::new("damaged_archive", cause, "download that part of the archive again")
    }

    pub(crate) fn about(self, signature: Option<Signature>) -> Self {
        Self { signature: signature.map(Box::new).or(self.signature), ..self }
    }

    pub(crate) fn is_foreign(&self) -> bool {
        is_foreign(self.code)
    }

    pub(crate) fn refuse(self, input: &[u8], source: Source) -> Box<Refusal> {
        let mut refusal = Refusal::new(self.code, self.cause, self.remedy, source);
        refusal.signature = self.signature.map(|signature| *signature);
        refusal.payload = (self.code != TOO_LARGE && may_quarantine(input)).then(|| input.to_vec());
        Box::new(refusal)
    }
}

impl From<DocumentError> for Fault {
    fn from(error: DocumentError) -> Self {
        let text = error.to_string();
        let message = text.strip_prefix(error.path()).unwrap_or(&text).trim_start_matches(": ");
        match error.code() {
            ErrorCode::UnsupportedFormat => {
                Self::new(error.code().as_str(), "format: this release reads only format 1", UPGRADE)
            }
            _ => Self::invalid_transaction(error.path(), without_values(message)),
        }
    }
}

/// Whether input that is refused with this code shows no sign of being about a transaction.
pub(crate) fn is_foreign(code: &str) -> bool {
    [NOT_A_TRANSACTION, INVALID_JSON].contains(&code)
}

/// serde writes `invalid type: string "…", expected u8 at line 1 column 5`. This leaves `expected u8`.
fn without_values(message: &str) -> &str {
    let message = message.rsplit_once(" at line ").map_or(message, |(message, _)| message);
    message.rfind(", expected ").map_or(message, |at| &message[at + 2..])
}
