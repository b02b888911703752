//! What acquisition needs from the program that runs it.

use std::ops::RangeInclusive;

use super::event::RunEvent;
use super::recorder::Batch;
use crate::sources::{NodeApi, Reply};
use crate::store::Storage;
use crate::{Sighting, StoreError};

/// The store and the observer of a run.
pub trait Host {
    /// The store.
    fn storage(&self) -> &dyn Storage;

    /// Runs [`Batch::commit`] on the batch, or on the parts that [`Batch::split_off_rows`] gives.
    fn commit(&self, batch: Batch) -> Result<(), StoreError>;

    /// Runs the pipeline on the transactions in `slots` that are stored and not yet extracted.
    fn extract_pending(&self, slots: RangeInclusive<u64>) -> Result<(), StoreError>;

    /// Is shown each transaction that a node gave, before it is committed.
    fn preview(&self, _: &Sighting) {}

    /// Tells the observer.
    fn notify(&self, event: RunEvent<'_>);

    /// Whether the run has been told to stop.
    fn is_cancelled(&self) -> bool;
}

/// Sends requests to a node, with whatever pacing and retries it needs.
pub trait Requester {
    /// Makes one request.
    fn ask<T>(&self, request: impl Fn(&dyn NodeApi) -> Reply<T>) -> Reply<T>;

    /// Makes a request for each item, up to `at_once` at a time, and gives the replies in order, in groups of
    /// those that are ready. `size` gives the bytes that an answer holds. It ends early if the run is cancelled.
    fn ask_each<I: Copy + Send + 'static, T: Send + 'static>(
        &self,
        items: impl Iterator<Item = I>,
        at_once: usize,
        request: fn(&dyn NodeApi, I) -> Reply<T>,
        size: fn(&T) -> u64,
    ) -> impl Iterator<Item = Vec<(I, Reply<T>)>>;
}
