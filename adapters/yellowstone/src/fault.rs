//! Why a message is refused, and the checks that protobuf's wide types call for.

use std::fmt::Display;

use kb_sol_engine::canonical::UNSAFE_INTEGER;
use kb_sol_engine::{DocumentError, Refusal, Signature, Source};
use yellowstone_grpc_proto::prost::DecodeError;

/// The most that the client reads as one message, and that quarantine keeps of one.
pub(crate) const MAX_MESSAGE_BYTES: usize = 8 << 20;

pub(crate) type Result<T> = std::result::Result<T, InvalidMessage>;

pub(crate) struct InvalidMessage {
    code: &'static str,
    cause: String,
}

impl InvalidMessage {
    pub(crate) fn at(path: &str, cause: impl Display) -> Self {
        Self { code: "invalid_transaction", cause: format!("{path}: {cause}") }
    }

    /// Only a message with a transaction's signature is kept. Other bytes may be anything, a secret included.
    pub(crate) fn refuse(self, signature: Option<Signature>, message: &[u8], source: Source) -> Box<Refusal> {
        let mut refusal = Refusal::new(self.code, self.cause, "get the transaction over JSON-RPC", source);
        refusal.signature = signature;
        refusal.payload = (signature.is_some() && message.len() <= MAX_MESSAGE_BYTES).then(|| message.into());
        Box::new(refusal)
    }
}

impl From<DecodeError> for InvalidMessage {
    fn from(error: DecodeError) -> Self {
        Self { code: "invalid_protobuf", cause: error.to_string() }
    }
}

impl From<DocumentError> for InvalidMessage {
    fn from(error: DocumentError) -> Self {
        Self { code: "invalid_transaction", cause: error.to_string() }
    }
}

pub(crate) fn present<T>(path: &str, value: Option<T>) -> Result<T> {
    value.ok_or_else(|| InvalidMessage::at(path, "it is missing"))
}

/// A number in its real type. It is below 2^53 too, as every number of a row is.
pub(crate) fn narrow<T: TryFrom<i128>>(path: &str, value: impl Into<i128>) -> Result<T> {
    let value = value.into();
    let fitting = T::try_from(value).ok().filter(|_| (0..UNSAFE_INTEGER.into()).contains(&value));
    fitting.ok_or_else(|| InvalidMessage::at(path, format_args!("{value} is out of range")))
}

/// A key or a signature.
pub(crate) fn sized<T: From<[u8; N]>, const N: usize>(path: &str, bytes: &[u8]) -> Result<T> {
    let wrong = |_| InvalidMessage::at(path, format_args!("expected {N} bytes, not {}", bytes.len()));
    <[u8; N]>::try_from(bytes).map(T::from).map_err(wrong)
}
