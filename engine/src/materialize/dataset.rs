//! The port for tables that follow from transactions.

use std::sync::Arc;

use super::derived::{AnyRows, Derived};
use crate::Diagnostic;
use crate::store::{Row, Table};

/// A table, and the pure function that gives its rows.
///
/// A dataset of transactions goes into a [`Pipeline`](crate::Pipeline), which creates its table, commits its rows with
/// the transaction's others, and replays them. Its row needs a `signature` column that holds the transaction's.
pub trait Dataset<Input: ?Sized = Derived>: Send + Sync + 'static {
    /// Its row, declared with [`row!`](crate::row). The table's name is the dataset's.
    type Row: Row + Send + Sync + 'static;

    /// When this changes, its rows are derived again. It has 1 to 100 ASCII letters, digits or any of `_.:+-`.
    fn version(&self) -> &str;

    /// Its rows for `input`, on which alone they must depend. After an error or a panic, earlier rows stay.
    fn rows(&self, input: &Input) -> Result<Vec<Self::Row>, Diagnostic>;
}

/// A dataset of transactions, whatever its row type.
pub(crate) trait AnyDataset: Send + Sync {
    fn table(&self) -> Table<'static>;

    fn any_version(&self) -> &str;

    fn any_rows(&self, transaction: &Derived) -> Result<Box<dyn AnyRows>, Diagnostic>;
}

impl<D: Dataset> AnyDataset for D {
    fn table(&self) -> Table<'static> {
        D::Row::TABLE
    }

    fn any_version(&self) -> &str {
        self.version()
    }

    fn any_rows(&self, transaction: &Derived) -> Result<Box<dyn AnyRows>, Diagnostic> {
        Ok(Box::new(self.rows(transaction)?))
    }
}

pub(crate) fn erase(dataset: impl Dataset) -> Arc<dyn AnyDataset> {
    Arc::new(dataset)
}
