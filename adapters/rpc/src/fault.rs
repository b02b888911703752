//! Every reason to refuse input, with its remedy.

use std::fmt::Display;

use kb_sol_engine::{DocumentError, ErrorCode, Refusal, Signature, Source};
use serde::Deserialize;

pub(crate) const MAX_TRANSACTION_BYTES: usize = 8 << 20;
pub(crate) const MAX_BLOCK_BYTES: usize = 512 << 20;
/// Refused input that is larger is not copied to quarantine.
pub(crate) const MAX_KEPT_BYTES: usize = 64 << 20;

const TOO_LARGE: &str = "too_large";
const NOT_A_TRANSACTION: &str = "not_a_transaction";
const INVALID_JSON: &str = "invalid_json";
const FETCH_AGAIN: &str = "fetch it again with \"encoding\": \"base64\"";

#[derive(Debug)]
pub(crate) struct Fault {
    code: &'static str,
    cause: String,
    remedy: &'static str,
    signature: Option<Box<Signature>>,
}

impl Fault {
    fn new(code: &'static str, cause: impl Display, remedy: &'static str) -> Self {
        // Causes quote the input, which can be long and can hold NUL.
        let cause =
            cause.to_string().chars().take(400).map(|c| if c == '\0' { '\u{fffd}' } else { c }).collect();
        Self { code, cause, remedy, signature: None }
    }

    pub(crate) fn invalid_json(cause: impl Display) -> Self {
        let remedy = "save it again as JSON, in UTF-8 or in UTF-16 with a byte order mark; \
                      only a file named .gz or .zst may be compressed";
        Self::new(INVALID_JSON, cause, remedy)
    }

    /// The parser counts lines and columns from the record's start, and not from the file's.
    pub(crate) fn unparsable(path: &str, error: &serde_json::Error) -> Self {
        if !error.is_data() {
            return Self::invalid_json(format_args!("{error} of the record"));
        }
        let text = error.to_string();
        Self::invalid_transaction(path, text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause))
    }

    pub(crate) fn not_a_transaction(cause: impl Display) -> Self {
        Self::new(
            NOT_A_TRANSACTION,
            cause,
            "give a getTransaction or getBlock reply, a notification or an export",
        )
    }

    pub(crate) fn invalid_transaction(path: &str, cause: impl Display) -> Self {
        let separator = if path.is_empty() { "" } else { ": " };
        Self::new("invalid_transaction", format_args!("{path}{separator}{cause}"), FETCH_AGAIN)
    }

    pub(crate) fn too_large(cause: impl Display) -> Self {
        Self::new(TOO_LARGE, cause, "no node gives this, so check how the file was made")
    }

    pub(crate) fn rpc_error(error: &str) -> Self {
        Self::new(
            "rpc_error",
            format_args!("the node answered with an error: {error}"),
            "make the request again",
        )
    }

    pub(crate) fn null_result() -> Self {
        let cause = "the result is null: the node did not have the transaction or block";
        Self::new("null_result", cause, "ask again, or ask a node that keeps full history")
    }

    pub(crate) fn json_parsed() -> Self {
        Self::new("json_parsed", "the encoding is jsonParsed, which drops instruction bytes", FETCH_AGAIN)
    }

    pub(crate) fn partial_details() -> Self {
        let cause = "the reply leaves out the transactions' instructions";
        Self::new("partial_details", cause, "fetch it again with \"transactionDetails\": \"full\"")
    }

    pub(crate) fn transaction_without_slot() -> Self {
        Self::new(
            "no_slot",
            "the transaction has no slot",
            "give it with --slot, or add a \"slot\" field beside it",
        )
    }

    pub(crate) fn block_without_slot(cause: impl Display) -> Self {
        let remedy = "name the file after the block's slot, add a \"slot\" field beside the block, or give it with --slot";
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

    pub(crate) fn about(self, signature: Option<Signature>) -> Self {
        Self { signature: signature.map(Box::new), ..self }
    }

    pub(crate) fn refuse(self, input: &[u8], source: Source) -> Box<Refusal> {
        let Self { code, cause, remedy, signature } = self;
        let mut refusal = Refusal::new(code, cause, remedy, source);
        refusal.signature = signature.map(|signature| *signature);
        refusal.payload =
            (code != TOO_LARGE && (1..=MAX_KEPT_BYTES).contains(&input.len())).then(|| input.to_vec());
        Box::new(refusal)
    }
}

impl From<DocumentError> for Fault {
    fn from(error: DocumentError) -> Self {
        match error.code() {
            ErrorCode::UnsupportedFormat => Self::new(error.code().as_str(), error, "upgrade kb-sol"),
            _ => Self::invalid_transaction("", error),
        }
    }
}

/// Whether the refused input shows no sign of being about a transaction.
#[cfg(feature = "files")]
pub(crate) fn is_foreign(refusal: &Refusal) -> bool {
    [NOT_A_TRANSACTION, INVALID_JSON].contains(&refusal.code)
}

/// Parses JSON, and on failure names the path of the value at fault.
pub(crate) fn parse_json<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, (String, serde_json::Error)> {
    // Tracking the path is slow, so only a failure pays for it.
    serde_json::from_str(json).map_err(|error| {
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json)) {
            Err(located) if located.path().iter().len() > 0 => (located.path().to_string(), error),
            _ => (String::new(), error),
        }
    })
}
