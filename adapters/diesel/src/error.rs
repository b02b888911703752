//! The error of a query, before the backend has given it a class.

use std::fmt::Display;

use kb_sol_engine::{StoreError, StoreErrorKind};

pub(crate) type Result<T> = std::result::Result<T, Failure>;

pub(crate) enum Failure {
    Diesel(diesel::result::Error),
    Classified(StoreError),
}

impl From<diesel::result::Error> for Failure {
    fn from(error: diesel::result::Error) -> Self {
        Self::Diesel(error)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Classified(error)
    }
}

pub(crate) fn corrupt(what: impl Display) -> StoreError {
    StoreError::new(StoreErrorKind::Corrupt, format!("a stored row is damaged: {what}"))
}

pub(crate) fn rejected(what: impl Display) -> StoreError {
    StoreError::new(StoreErrorKind::Rejected, what.to_string())
}
