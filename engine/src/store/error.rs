//! Why a store could not do something.

text_enum! {
    /// The class of a [`StoreError`].
    pub enum StoreErrorKind {
        /// The connection broke, or the server is restarting.
        ConnectionLost = "connection_lost",
        /// Another writer was in the way: a deadlock, a busy file or a lost race.
        Contention = "contention",
        /// The database cannot be used: it is missing, full or readonly, or access is denied.
        Unavailable = "unavailable",
        /// The schema is missing, or is another release's.
        Schema = "schema",
        /// These particular rows were refused.
        Rejected = "rejected",
        /// A stored row holds a value that kb-sol would not have written.
        Corrupt = "corrupt",
        /// A read needs a table that the store has not [chosen](crate::choose_tables).
        NotKept = "not_kept",
    }
}

/// A store operation failed, and left nothing half done.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct StoreError {
    kind: StoreErrorKind,
    message: String,
}

impl StoreError {
    /// An error of this class.
    pub fn new(kind: StoreErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// A stored value cannot be read.
    pub fn corrupt(what: impl std::fmt::Display) -> Self {
        Self::new(StoreErrorKind::Corrupt, format!("a stored row is damaged: {what}"))
    }

    /// These rows cannot be stored.
    pub fn rejected(why: impl std::fmt::Display) -> Self {
        Self::new(StoreErrorKind::Rejected, why.to_string())
    }

    /// Its class.
    pub fn kind(&self) -> StoreErrorKind {
        self.kind
    }

    /// Whether the same call may succeed later.
    pub fn is_retryable(&self) -> bool {
        matches!(self.kind, StoreErrorKind::ConnectionLost | StoreErrorKind::Contention)
    }
}
