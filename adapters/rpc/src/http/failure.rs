//! What each way of failing means for a run.

use std::time::{Duration, SystemTime};

use kb_sol_engine::internal::SourceErrorKind::{self, Fatal, Gone, NoBlock, Null, RateLimited, Transient};
use serde::Deserialize;
use ureq::http::response::Parts;

/// A longer `Retry-After` is a spent quota, and is waited out in steps of this.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);

pub(super) struct Failure {
    pub(super) kind: SourceErrorKind,
    pub(super) code: String,
    /// It may quote the URL.
    pub(super) cause: String,
    pub(super) advice: &'static str,
}

#[derive(Deserialize)]
pub(super) struct RpcError {
    code: i64,
    #[serde(default)]
    message: String,
}

impl Failure {
    fn new(kind: SourceErrorKind, code: impl Into<String>, cause: impl ToString) -> Self {
        Self { kind, code: code.into(), cause: cause.to_string(), advice: "" }
    }

    pub(super) fn of_transport(error: ureq::Error) -> Self {
        let is_tls = matches!(&error, ureq::Error::Io(io) if io.kind() == std::io::ErrorKind::InvalidData && io.to_string().contains("certificate"));
        match error {
            ureq::Error::Timeout(_) => Self::new(Transient, "timeout", error),
            ureq::Error::Tls(_) | ureq::Error::Rustls(_) => Self::new(Fatal, "tls", error),
            _ if is_tls => Self::new(Fatal, "tls", error),
            _ => Self::new(Transient, "connection", error),
        }
    }

    pub(super) fn of_status(head: &Parts) -> Self {
        let retry_after = head.headers.get("retry-after").and_then(|value| {
            let text = value.to_str().ok()?.trim();
            let until_date = || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
            Some(text.parse().ok().map(Duration::from_secs).or_else(until_date)?.min(LONGEST_RETRY_AFTER))
        });
        let (kind, advice) = match head.status.as_u16() {
            429 => (RateLimited(retry_after), "; lower --rate"),
            408 | 500.. if retry_after.is_some() => (RateLimited(retry_after), ""),
            408 | 500.. => (Transient, ""),
            401..=403 => (Fatal, "; check the API key and the plan"),
            _ => (Fatal, "; check the URL"),
        };
        Self {
            advice,
            ..Self::new(kind, format!("http_{}", head.status.as_u16()), format_args!("HTTP {}", head.status))
        }
    }

    pub(super) fn of_rpc(RpcError { code, message }: RpcError) -> Self {
        let (kind, advice) = match code {
            -32007 | -32009 => (NoBlock, ""),
            // A pruned block, an unknown cursor, an unknown method.
            -32001 | -32020 | -32601 => (Gone, ""),
            -32011 => (Fatal, "; use an endpoint that keeps transaction history"),
            -32015 => (
                Fatal,
                "; the chain has a transaction version that this release does not read, so upgrade kb-sol",
            ),
            -32600 | -32602 | -32700 => (Fatal, ""),
            429 | -32429 => (RateLimited(None), "; lower --rate"),
            // -32004, -32005, -32014, -32016 and -32019 pass with time, and so may a provider's own codes.
            _ => (Transient, ""),
        };
        Self {
            advice,
            ..Self::new(kind, format!("rpc_{}", code.unsigned_abs()), format_args!("error {code}: {message}"))
        }
    }

    pub(super) fn null() -> Self {
        Self::new(Null, "null_result", "the result is null")
    }

    pub(super) fn bad_reply(cause: impl std::fmt::Display) -> Self {
        Self::new(Transient, "bad_reply", format_args!("the reply cannot be read: {cause}"))
    }

    pub(super) fn too_large() -> Self {
        Self::new(Gone, "too_large", "the reply is over the limit of 512 MiB")
    }
}
