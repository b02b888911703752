//! What a builder collects, apart from the store, the pipeline and the sources.

use std::ops::RangeInclusive;
use std::time::Duration;

use kb_sol_engine::acquisition::{AcquisitionOptions, Target};
use kb_sol_engine::sources::TransactionFilter;
use kb_sol_engine::{Commitment, IngestOptions, Signature};

pub(crate) struct Settings {
    pub(crate) acquisition: AcquisitionOptions,
    pub(crate) ingest: IngestOptions,
    pub(crate) jobs: usize,
    pub(crate) max_rate: Option<f64>,
    pub(crate) retries: u32,
    pub(crate) fetch: Vec<Signature>,
    pub(crate) fetch_quarantined: bool,
    pub(crate) backfill: Vec<(Target, RangeInclusive<u64>)>,
    pub(crate) limit: Option<u64>,
    pub(crate) refetch: bool,
    pub(crate) follow: Vec<Target>,
    pub(crate) poll_interval: Duration,
    pub(crate) first_slot: Option<u64>,
    pub(crate) last_slot: Option<u64>,
    pub(crate) purge_after: Option<Duration>,
    pub(crate) delete_after: Option<Duration>,
}

impl Settings {
    pub(crate) fn has_requests(&self) -> bool {
        self.fetch_quarantined
            || !(self.fetch.is_empty() && self.backfill.is_empty() && self.follow.is_empty())
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            acquisition: AcquisitionOptions::new(TransactionFilter::default(), Commitment::Finalized),
            ingest: IngestOptions::default(),
            jobs: 2,
            max_rate: None,
            retries: 7,
            fetch: Vec::new(),
            fetch_quarantined: false,
            backfill: Vec::new(),
            limit: None,
            refetch: false,
            follow: Vec::new(),
            poll_interval: Duration::from_secs(5),
            first_slot: None,
            last_slot: None,
            purge_after: None,
            delete_after: None,
        }
    }
}
