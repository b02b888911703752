//! A run on one store and one node: how its replies are committed, and when it gives up.

use std::cell::Cell;

use super::error::{AcquisitionError, Result};
use super::event::RunEvent;
use super::host::{Host, Requester};
use super::recorder::{Batch, input_size};
use super::scope::{AcquisitionOptions, LAST_SLOT};
use crate::Signature;
use crate::pipeline::ingest::FailedRequest;
use crate::sources::{NodeApi, Reply, SourceError, SourceErrorKind};

pub(super) const TRANSACTIONS_AT_ONCE: usize = 64;
const QUARANTINE_PAGE: usize = 500;
/// After so many requests in a row have run out of retries, the endpoint is taken to be down.
const MAX_FAILURES_IN_A_ROW: u32 = 20;

/// A run on one store and one node.
pub struct Acquisition<'a, R> {
    pub(super) host: &'a dyn Host,
    pub(super) node: &'a R,
    pub(super) options: &'a AcquisitionOptions,
    /// Requests that the observer was told to expect.
    planned: u64,
    failures_in_a_row: u32,
    /// The node's genesis hash, until the store takes it.
    on_trial: Cell<Option<String>>,
    /// Whether the node has a transaction that came from a file, once it has been asked.
    pub(super) knows_files: Option<bool>,
}

impl<'a, R: Requester> Acquisition<'a, R> {
    /// Makes sure that the node is on the store's cluster. An empty store takes the node's, and one that has rows and no
    /// cluster does once the node shows a transaction that it keeps.
    pub fn start(host: &'a dyn Host, node: &'a R, options: &'a AcquisitionOptions) -> Result<Self> {
        let (planned, failures_in_a_row, on_trial, knows_files) = Default::default();
        let run = Self { host, node, options, planned, failures_in_a_row, on_trial, knows_files };
        let found = run.require(|node| node.genesis_hash())?;
        match host.storage().meet_cluster(&found)? {
            Some(stored) => require_same(stored, found)?,
            None => run.on_trial.set(Some(found)),
        }
        Ok(run)
    }

    /// Binds the store to the node's cluster, now that they share a transaction.
    pub(super) fn adopt_cluster(&self) -> Result<()> {
        let Some(found) = self.on_trial.take() else { return Ok(()) };
        require_same(self.host.storage().adopt_cluster(&found)?, found)
    }

    /// Fetches these transactions, whether or not they are stored or match the filter.
    pub fn fetch(&mut self, signatures: &[Signature]) -> Result<()> {
        self.plan(signatures.len() as u64);
        let request = |node: &dyn NodeApi, signature| node.transaction(&signature);
        for replies in
            self.node.ask_each(signatures.iter().copied(), TRANSACTIONS_AT_ONCE, request, input_size)
        {
            let (mut batch, requests) = (Batch::default(), replies.len());
            for (signature, reply) in replies {
                batch.add_transaction(signature, None, reply);
            }
            self.commit_unfiltered(batch, requests)?;
        }
        Ok(())
    }

    /// Fetches the transactions that were refused and are not stored.
    pub fn fetch_quarantined(&mut self) -> Result<()> {
        let mut after = None;
        while !self.host.is_cancelled() {
            let signatures = self.host.storage().refused_signatures(after.as_ref(), QUARANTINE_PAGE)?;
            let Some(last) = signatures.last() else { break };
            after = Some(*last);
            self.fetch(&signatures)?;
        }
        Ok(())
    }

    /// The node's newest slot.
    pub(super) fn tip(&self) -> Result<u64> {
        let slot = self.require(|node| node.tip())?.min(LAST_SLOT);
        self.host.notify(RunEvent::Tip { feed: None, slot });
        Ok(slot)
    }

    pub(super) fn oldest_slot(&self) -> Result<Option<u64>> {
        // A node with all of history names block 1, as block 0 holds no transaction.
        Ok(self.require(|node| node.first_block())?.map(|slot| if slot > 1 { slot } else { 0 }))
    }

    /// Makes a request that the run cannot do without.
    pub(super) fn require<T>(&self, request: impl Fn(&dyn NodeApi) -> Reply<T>) -> Result<T> {
        self.node.ask(request).or_else(|error| self.fail(error))
    }

    /// Records a failed request, and gives its error.
    pub(super) fn fail<T>(&self, error: Box<SourceError>) -> Result<T> {
        if !self.host.is_cancelled() {
            let failures = vec![FailedRequest { signature: None, slot: None, error: error.clone() }];
            self.host.commit(Batch { failures, ..Batch::default() })?;
        }
        Err(error.into())
    }

    pub(super) fn plan(&mut self, requests: u64) {
        self.planned += requests;
        self.host.notify(RunEvent::Planned(requests));
    }

    fn advance(&mut self, requests: u64) {
        self.planned -= requests;
        self.host.notify(RunEvent::Advanced(requests));
    }

    /// Commits what matches the filter of the replies to so many planned requests.
    pub(super) fn commit(&mut self, scope: &str, mut batch: Batch, requests: usize) -> Result<()> {
        let count = batch.inputs.len();
        batch.inputs.retain(|input| {
            !input.as_ref().is_ok_and(|seen| !self.options.filter.matches(&seen.transaction))
        });
        self.host.notify(RunEvent::Filtered((count - batch.inputs.len()) as u64));
        batch.add_skipped_slots(self.options.commitment);
        self.commit_unfiltered(Batch { scope: scope.into(), ..batch }, requests)
    }

    /// Fails after the commit if a request in the batch shows that the endpoint cannot serve the run.
    pub(super) fn commit_unfiltered(&mut self, batch: Batch, requests: usize) -> Result<()> {
        let errors: Vec<_> = batch.failures.iter().map(|failure| failure.error.clone()).collect();
        if batch.inputs.iter().any(|input| input.is_ok()) {
            self.adopt_cluster()?;
        }
        batch.inputs.iter().flatten().for_each(|seen| self.host.preview(seen));
        self.host.commit(Batch { is_live: true, ..batch })?;
        self.advance(requests as u64);

        if errors.iter().filter(|error| error.kind.is_outage()).count() < requests {
            self.failures_in_a_row = 0;
        }
        for error in errors {
            self.failures_in_a_row += u32::from(error.kind.is_outage());
            let is_unusable = matches!(error.kind, SourceErrorKind::Fatal | SourceErrorKind::WrongUrl);
            if is_unusable || self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW {
                self.failures_in_a_row = 0;
                self.advance(self.planned);
                return Err(error.into());
            }
            self.host.notify(RunEvent::Missing(&error));
        }
        Ok(())
    }
}

fn require_same(stored: String, found: String) -> Result<()> {
    match stored {
        stored if stored == found => Ok(()),
        stored if stored == crate::demo::CLUSTER => Err(crate::demo::holds_the_demo().into()),
        stored => Err(AcquisitionError::OtherCluster { stored, found }),
    }
}
