//! What each way of failing means for a run.

use std::error::Error;
use std::time::Duration;

use kb_sol_engine::Source;
use kb_sol_engine::internal::SourceErrorKind::{self, Fatal, Gone, Transient, WrongUrl};
use kb_sol_engine::internal::{Endpoint, SourceError};
use tonic::{Code, Status};

pub(super) enum Failure {
    Silence(Duration),
    Closed,
    /// The server's own word.
    Status(Code, String),
    /// Each cause, from the outermost in.
    Transport(String),
}

impl<E: Error + 'static> From<E> for Failure {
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

impl Failure {
    /// `awaits_replay` says that `from_slot` was asked for, and that nothing has come since.
    pub(super) fn at(self, endpoint: &Endpoint, source: Source, awaits_replay: bool) -> Box<SourceError> {
        let (kind, code, cause, advice) = match self {
            Self::Silence(time) => (Transient, "timeout".into(), format!("nothing came for {time:?}"), ""),
            Self::Closed => (Transient, "closed".into(), "the server ended the stream".into(), ""),
            Self::Transport(cause) if cause.contains("certificate") => (Fatal, "tls".into(), cause, ""),
            Self::Transport(cause) => (Transient, "connection".into(), cause, ""),
            Self::Status(code, message) => {
                let (kind, advice) = meaning(code, awaits_replay);
                (kind, format!("grpc_{}", i32::from(code)), format!("{code:?}: {message}"), advice)
            }
        };
        endpoint.error((kind, code), (&cause, advice), source)
    }
}

fn meaning(code: Code, awaits_replay: bool) -> (SourceErrorKind, &'static str) {
    match code {
        Code::Unauthenticated | Code::PermissionDenied => {
            (Fatal, "; the token was refused, so check KB_SOL_YELLOWSTONE_TOKEN and the plan")
        }
        // A slot that is too old, or a message over the limit, which a replay would bring again.
        Code::OutOfRange => (Gone, ""),
        // Replay is switched off. If the fault lies elsewhere, it shows again without `from_slot`.
        Code::Internal | Code::InvalidArgument | Code::FailedPrecondition | Code::Unimplemented
            if awaits_replay =>
        {
            (Gone, "")
        }
        Code::InvalidArgument => (Fatal, "; check which filters the provider allows"),
        Code::Unimplemented => (WrongUrl, "; check the URL"),
        _ => (Transient, ""),
    }
}
