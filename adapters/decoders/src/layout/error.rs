//! Why data does not fit its layout.

use kb_sol_engine::Decoded;

/// Data that does not fit its layout, and where.
pub(crate) struct DataError {
    pub(super) cause: Cause,
    /// The names that lead to the value, innermost first.
    path: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("the data ends too soon")]
    End,
    #[error("the text is not UTF-8")]
    Text,
    #[error("{0} is neither 0 nor 1")]
    Flag(u64),
    #[error("there is no variant {0}")]
    Variant(u8),
    #[error("{0}")]
    Other(String),
}

impl DataError {
    pub(crate) fn other(cause: impl Into<String>) -> Self {
        Cause::Other(cause.into()).into()
    }

    pub(crate) fn within(mut self, name: impl ToString) -> Self {
        self.path.push(name.to_string());
        self
    }
}

impl From<Cause> for DataError {
    fn from(cause: Cause) -> Self {
        Self { cause, path: Vec::new() }
    }
}

impl From<DataError> for Decoded {
    fn from(mut error: DataError) -> Self {
        error.path.reverse();
        Self::Malformed(format!("{}: {}", error.path.join("."), error.cause))
    }
}
