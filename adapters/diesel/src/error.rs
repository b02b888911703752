//! The error of a query, before the backend has given it a class.

use kb_sol_engine::StoreError;

pub(crate) type Result<T, E = QueryError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum QueryError {
    #[error(transparent)]
    Diesel(#[from] diesel::result::Error),
    #[error(transparent)]
    Classified(#[from] StoreError),
}
