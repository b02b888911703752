//! Everything that follows from one transaction.

use std::any::Any;
use std::sync::OnceLock;

use super::failed_swaps::SwapRequest;
use super::swaps::Attributed;
use super::transfers::Ledger;
use super::venue::{Swaps, TokenAccount};
use crate::store::{Row, Table, Value};
use crate::{BlockContext, Call, EventRow, ExtractionBundle, Signature, StageFailure};

/// Everything that follows from one transaction. [`Pipeline::derive`](crate::Pipeline::derive) gives it.
#[non_exhaustive]
pub struct Derived {
    /// Its core rows.
    pub bundle: ExtractionBundle,
    /// What is known of its block.
    pub context: BlockContext,
    /// The token accounts that its document lists, changed or not.
    pub token_accounts: Vec<TokenAccount>,
    /// Its decoded events, in call order.
    pub events: Vec<EventRow>,
    /// What venues and inference found in its calls, in call order.
    pub swaps: Vec<VenueSwaps>,
    /// The instructions and datasets that failed, and so gave nothing.
    pub failures: Vec<StageFailure>,
    /// The name of the error that it failed with, such as `SlippageToleranceExceeded`, if an IDL or the logs give one.
    pub error_name: Option<String>,
    /// What its calls asked of venues if it failed, each with the venue's name and the call's place in call order.
    pub(crate) requests: Vec<(String, u32, SwapRequest)>,
    pub(crate) tables: Vec<Box<dyn AnyRows>>,
    ledger: OnceLock<Ledger>,
    attributed: OnceLock<Attributed>,
}

/// What a venue found in one call.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct VenueSwaps {
    /// The venue's name.
    pub surface: String,
    /// The call's place in call order.
    pub execution_index: u32,
    /// Its legs, or its route.
    pub swaps: Swaps,
}

impl Derived {
    pub(crate) fn new(
        bundle: ExtractionBundle,
        context: BlockContext,
        token_accounts: Vec<TokenAccount>,
    ) -> Self {
        let (events, swaps, failures, error_name, requests, tables, ledger, attributed) = Default::default();
        Self {
            bundle,
            context,
            token_accounts,
            events,
            swaps,
            failures,
            error_name,
            requests,
            tables,
            ledger,
            attributed,
        }
    }

    /// Its transfers, which several datasets need.
    pub(super) fn ledger(&self) -> &Ledger {
        self.ledger.get_or_init(|| Ledger::of(self))
    }

    /// Its traders' swaps. Only a dataset may ask, because they follow from what all the venues found.
    pub(super) fn attributed(&self) -> &Attributed {
        self.attributed.get_or_init(|| Attributed::of(self))
    }

    /// The rows of the dataset whose row type is `R`, such as [`Trade`](super::Trade).
    pub fn rows<R: Row + 'static>(&self) -> &[R] {
        let rows = self.tables.iter().find_map(|rows| (&**rows as &dyn Any).downcast_ref::<Vec<R>>());
        rows.map_or(&[], Vec::as_slice)
    }

    /// Each dataset's table, with the values of its rows.
    pub fn tables(&self) -> impl Iterator<Item = (Table<'static>, Vec<Vec<Value<'_>>>)> {
        self.tables.iter().map(|rows| (rows.table(), rows.values()))
    }

    /// Each of `swaps`, with its call.
    pub fn calls_with_swaps(&self) -> impl Iterator<Item = (Call<'_>, &VenueSwaps)> {
        self.swaps.iter().filter_map(|found| Some((self.bundle.call(found.execution_index)?, found)))
    }
}

impl std::fmt::Debug for Derived {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Derived").field("signature", &self.bundle.signature).finish_non_exhaustive()
    }
}

/// A dataset's rows, whatever their type.
pub(crate) trait AnyRows: Any + Send + Sync {
    fn table(&self) -> Table<'static>;

    fn values(&self) -> Vec<Vec<Value<'_>>>;

    /// How many there are, or `None` if one has another signature.
    fn count_of(&self, signature: &Signature) -> Option<usize>;
}

impl<R: Row + Send + Sync + 'static> AnyRows for Vec<R> {
    fn table(&self) -> Table<'static> {
        R::TABLE
    }

    fn values(&self) -> Vec<Vec<Value<'_>>> {
        self.iter().map(R::to_values).collect()
    }

    fn count_of(&self, signature: &Signature) -> Option<usize> {
        let Some(column) = self.first().and_then(|_| R::TABLE.position("signature")) else {
            return Some(self.len());
        };
        let is_own =
            |row: &R| row.value_at(column).as_text().map(str::as_bytes) == Some(signature.text_bytes());
        self.iter().all(is_own).then_some(self.len())
    }
}
