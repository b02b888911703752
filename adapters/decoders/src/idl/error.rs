//! Why an IDL is refused.

/// Why an IDL cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IdlError {
    /// It is usable, but names no program, and none was given.
    #[error("the IDL does not name its program, so it needs a program id")]
    NeedsProgramId,
    /// It describes a program whose data does not follow Anchor's rules.
    #[error("not the IDL of an Anchor program: {0}")]
    NotAnchor(String),
    /// It is not JSON, or has the shape of neither Anchor format.
    #[error("invalid IDL: {0}")]
    Invalid(String),
}

impl IdlError {
    pub(super) fn invalid(reason: impl ToString) -> Self {
        Self::Invalid(reason.to_string())
    }

    pub(super) fn within(self, name: &str) -> Self {
        match self {
            Self::Invalid(reason) => Self::Invalid(format!("{name}: {reason}")),
            other => other,
        }
    }
}
