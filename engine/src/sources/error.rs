//! Why a source gave no answer.

use std::time::Duration;

use crate::Source;

/// The result of one request.
pub type Reply<T> = Result<T, Box<SourceError>>;

/// A request that gave no answer. Its message holds no secret.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceError {
    /// What can be done about it.
    pub kind: SourceErrorKind,
    /// The stable name of the cause, such as `http_503` or `null_result`.
    pub code: String,
    /// The cause in words.
    pub message: String,
    /// Who was asked, and when.
    pub source: Source,
}

/// What can be done about a [`SourceError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SourceErrorKind {
    /// Ask again.
    Transient,
    /// Ask again, and let every request wait: for this long, if the node says.
    RateLimited(Option<Duration>),
    /// The result was null. The node lacks it, or swallowed an error of its storage.
    Null,
    /// The node says that the slot has no block, which it also says of a block that it lacks.
    NoBlock,
    /// The node does not know the signature that a page of history follows. Behind a load balancer, the next may.
    UnknownCursor,
    /// This node will never answer this request.
    Gone,
    /// The URL leads to no such server. If it has served before, this is a proxy's passing fault.
    WrongUrl,
    /// This node cannot serve the run.
    Fatal,
}

impl SourceErrorKind {
    /// Whether the server is down or overloaded, and so has said nothing about what was asked.
    pub fn is_outage(self) -> bool {
        matches!(self, Self::Transient | Self::RateLimited(_))
    }
}

impl SourceError {
    /// An error of `provider`. `code` is stored and `message` is shown, so keep secrets out of both.
    pub fn new(
        provider: &str,
        kind: SourceErrorKind,
        code: &str,
        message: impl std::fmt::Display,
    ) -> Box<Self> {
        let message = format!("{provider}: {message}");
        Box::new(Self { kind, code: code.into(), message, source: Source::new(provider) })
    }
}

impl std::fmt::Display for SourceError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SourceError {}
