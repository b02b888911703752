//! What each way of failing means for a run.

use std::io;
use std::time::{Duration, SystemTime};

use http::response::Parts;
use kb_sol_engine::Source;
use kb_sol_engine::sources::SourceErrorKind::{self, Fatal, Gone, NoBlock, RateLimited, Transient, WrongUrl};
use kb_sol_engine::sources::{Endpoint, SourceError};
use serde::Deserialize;

/// A longer `Retry-After` is a spent quota, and is waited out in steps of this.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);
const TRUST: &str = "install the system's CA certificates, or name the server's own CA in SSL_CERT_FILE";

/// A failure whose cause is not yet fit to be shown.
pub(crate) struct ClientFailure {
    kind: SourceErrorKind,
    code: String,
    /// It may quote the URL.
    cause: String,
    remedy: &'static str,
}

#[derive(Deserialize)]
pub(crate) struct RpcError {
    code: i64,
    #[serde(default)]
    message: String,
}

impl ClientFailure {
    pub(crate) fn new(kind: SourceErrorKind, code: impl Into<String>, cause: impl ToString) -> Self {
        Self { kind, code: code.into(), cause: cause.to_string(), remedy: "" }
    }

    /// What may be said of it, as a failure of the request that `source` describes.
    pub(crate) fn at(self, endpoint: &Endpoint, source: Source) -> Box<SourceError> {
        endpoint.error(self.kind, self.code, &self.cause, self.remedy, source)
    }

    pub(crate) fn tls(cause: impl ToString) -> Self {
        let failure = Self::new(Fatal, "tls", cause);
        Self { remedy: if failure.cause.contains("UnknownIssuer") { TRUST } else { "" }, ..failure }
    }

    pub(crate) fn of_io(error: io::Error) -> Self {
        if error.to_string().contains("certificate") {
            return Self::tls(error);
        }
        Self::new(Transient, "connection", error)
    }

    pub(crate) fn of_status(head: &Parts) -> Self {
        let retry_after = head.headers.get("retry-after").and_then(|value| {
            let text = value.to_str().ok()?.trim();
            let until_date = || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
            Some(text.parse().ok().map(Duration::from_secs).or_else(until_date)?.min(LONGEST_RETRY_AFTER))
        });
        let (kind, remedy) = match head.status.as_u16() {
            // Our requests are small. The public endpoint says 413 when its allowance of bytes is used up.
            413 | 429 => (RateLimited(retry_after), ""),
            408 | 500.. if retry_after.is_some() => (RateLimited(retry_after), ""),
            408 | 500.. => (Transient, ""),
            401..=403 => (Fatal, "check the API key and the plan"),
            _ => (WrongUrl, "check the URL"),
        };
        Self {
            remedy,
            ..Self::new(kind, format!("http_{}", head.status.as_u16()), format_args!("HTTP {}", head.status))
        }
    }

    pub(crate) fn of_rpc(RpcError { code, message }: RpcError) -> Self {
        let (kind, remedy) = match code {
            -32007 | -32009 => (NoBlock, ""),
            -32020 => (SourceErrorKind::UnknownCursor, ""),
            // A pruned block, an unknown method.
            -32001 | -32601 => (Gone, ""),
            -32011 => (Fatal, "use an endpoint that keeps transaction history"),
            -32015 => (
                Fatal,
                "the chain has a transaction version that this release does not read, so upgrade kb-sol",
            ),
            -32600 | -32602 | -32700 => (Fatal, ""),
            413 | 429 | -32413 | -32429 => (RateLimited(None), ""),
            // -32004, -32005, -32014, -32016 and -32019 pass with time, and so may a provider's own codes.
            _ => (Transient, ""),
        };
        Self {
            remedy,
            ..Self::new(kind, format!("rpc_{}", code.unsigned_abs()), format_args!("error {code}: {message}"))
        }
    }

    /// Asking again does not help where the key, the plan or the server has no such subscription.
    #[cfg(feature = "helius")]
    pub(crate) fn of_subscription(error: RpcError) -> Self {
        match error.code {
            -32600 | -32601 | -32401 | -32403 | 401..=403 => {
                let remedy = "check the URL, the API key, and that the plan has transactionSubscribe";
                Self { kind: Fatal, remedy, ..Self::of_rpc(error) }
            }
            _ => Self::of_rpc(error),
        }
    }
}

#[cfg(feature = "http")]
impl ClientFailure {
    pub(crate) fn of_transport(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::new(Transient, "timeout", error),
            ureq::Error::Tls(_) | ureq::Error::Rustls(_) => Self::tls(error),
            ureq::Error::Io(error) => Self::of_io(error),
            _ => Self::new(Transient, "connection", error),
        }
    }

    /// Whether it is an error of a node's own, and not of what stands before it.
    pub(crate) fn is_of_node(&self) -> bool {
        self.code.starts_with("rpc_320")
    }

    pub(crate) fn null() -> Self {
        Self::new(SourceErrorKind::Null, "null_result", "the result is null")
    }

    pub(crate) fn bad_reply(cause: impl std::fmt::Display) -> Self {
        Self::new(Transient, "bad_reply", format_args!("the reply cannot be read: {cause}"))
    }

    pub(crate) fn too_large() -> Self {
        Self::new(Gone, "too_large", "the reply is over the limit of 512 MiB")
    }
}
