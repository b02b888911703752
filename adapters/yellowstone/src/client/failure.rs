//! What each way of failing means for a run.

use std::error::Error;
use std::time::Duration;

use kb_sol_engine::Source;
use kb_sol_engine::sources::SourceErrorKind::{self, Fatal, Gone, Transient, WrongUrl};
use kb_sol_engine::sources::{Endpoint, SourceError};
use tonic::{Code, Status};

const TRUST: &str = "install the system's CA certificates, or name the server's own CA in SSL_CERT_FILE";

pub(super) enum GrpcFailure {
    Silence(Duration),
    Closed,
    /// The server's own word.
    Status(Code, String),
    /// Each cause, from the outermost in.
    Transport(String),
}

impl<E: Error + 'static> From<E> for GrpcFailure {
    fn from(error: E) -> Self {
        let error: &(dyn Error + 'static) = &error;
        // tonic reports a broken connection as a status too, but one with a source.
        let inner = match error.downcast_ref::<Status>() {
            Some(status) if status.source().is_none() => {
                return Self::Status(status.code(), status.message().into());
            }
            Some(status) => status.source(),
            None => Some(error),
        };
        let mut causes: Vec<_> =
            std::iter::successors(inner, |&error| error.source()).map(ToString::to_string).collect();
        causes.dedup();
        Self::Transport(causes.join(": "))
    }
}

impl GrpcFailure {
    /// `awaits_replay` says that `from_slot` was asked for, and that nothing has come since.
    pub(super) fn at(self, endpoint: &Endpoint, source: Source, awaits_replay: bool) -> Box<SourceError> {
        let (kind, code, cause, remedy) = match self {
            Self::Silence(time) => (Transient, "timeout".into(), format!("nothing came for {time:?}"), ""),
            Self::Closed => (Transient, "closed".into(), "the server ended the stream".into(), ""),
            Self::Transport(cause)
                if cause.contains("UnknownIssuer") || cause.contains("no native certs") =>
            {
                (Fatal, "tls".into(), cause, TRUST)
            }
            Self::Transport(cause) if cause.contains("certificate") => (Fatal, "tls".into(), cause, ""),
            Self::Transport(cause) => (Transient, "connection".into(), cause, ""),
            Self::Status(code, message) => {
                let (kind, remedy) = meaning(code, awaits_replay);
                (kind, format!("grpc_{}", i32::from(code)), format!("{code:?}: {message}"), remedy)
            }
        };
        endpoint.error(kind, code, &cause, remedy, source)
    }
}

fn meaning(code: Code, awaits_replay: bool) -> (SourceErrorKind, &'static str) {
    match code {
        Code::Unauthenticated | Code::PermissionDenied => {
            (Fatal, "the token was refused, so check it and the plan")
        }
        // A slot that is too old, or a message over the limit, which a replay would bring again.
        Code::OutOfRange => (Gone, ""),
        // Replay is switched off. If the fault lies elsewhere, it shows again without `from_slot`.
        Code::Internal | Code::InvalidArgument | Code::FailedPrecondition | Code::Unimplemented
            if awaits_replay =>
        {
            (Gone, "")
        }
        Code::InvalidArgument => (Fatal, "check which filters the provider allows"),
        Code::Unimplemented => (WrongUrl, "check the URL"),
        _ => (Transient, ""),
    }
}
