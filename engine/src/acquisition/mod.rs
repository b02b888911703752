//! Fills the store from a node: by signature, by slot, by address, and as the chain grows.

mod blocks;
pub(crate) mod coverage;
mod history;
pub(crate) mod pacing;
mod recorder;
pub(crate) mod stream;
mod wallets;

use std::ops::RangeInclusive;

use crate::ports::{AcquisitionStore, GENESIS_HASH, NodeApi, SourceError};
use crate::sources::TransactionFilter;
use crate::{Commitment, ExtractionReport, Input, ObservationStatus, Pubkey, Signature, StoreError};
use coverage::Span;
pub use pacing::{Pacer, back_off};
use recorder::Batch;
pub use stream::{CoverageTracker, Mender, Stream, StreamBatch, StreamMessage};

const PRUNED: &str = "pruned";
const TRANSACTIONS_AT_ONCE: usize = 64;
/// The end of a range that is open: no slot comes near it, and it fits a table.
const LAST_SLOT: u64 = (1 << 53) - 1;

/// Why a run cannot go on. What it stored so far stays.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum AcquisitionError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Source(#[from] Box<SourceError>),
    #[error(
        "the endpoint is on another cluster: its genesis hash is {found}, and the database's is {stored}"
    )]
    OtherCluster { stored: String, found: String },
    #[error("the endpoint's pages of history go round in a circle at {0}; use another endpoint")]
    RepeatingCursor(Box<Signature>),
}

type Result<T> = std::result::Result<T, AcquisitionError>;

/// What a run tells whoever watches it.
#[derive(Debug)]
pub enum Event<'a> {
    /// This many more slots or transactions are to be asked for.
    Planned(u64),
    /// This many of them are done.
    Advanced(u64),
    /// An input was committed.
    Stored(&'a Input, ObservationStatus),
    /// This many transactions were not wanted.
    Filtered(u64),
    /// A slot or a transaction could not be had.
    Failed(&'a SourceError),
    /// Stored transactions were extracted.
    Extracted(ExtractionReport),
    /// The chain has reached this slot.
    Tip(u64),
    /// Coverage that ends at this slot was committed.
    Covered(u64),
    /// The node does not know a block's time.
    Undated(&'a SourceError),
}

/// What to acquire in a range of slots.
#[derive(Debug, Clone, Copy)]
pub enum Target {
    /// Every block.
    Blocks,
    /// The transactions that have this key.
    Address(Pubkey),
    /// Those that have this key or one of its token accounts.
    Wallet(Pubkey),
}

impl Target {
    fn address(self) -> Option<Pubkey> {
        match self {
            Self::Blocks => None,
            Self::Address(address) | Self::Wallet(address) => Some(address),
        }
    }

    /// Where to go on from once `slots` are covered.
    fn resumption(self, slots: &RangeInclusive<u64>) -> u64 {
        let lag = if self.address().is_some() { history::INDEX_LAG } else { 0 };
        (slots.end() + 1).saturating_sub(lag).max(*slots.start())
    }
}

/// The settings of a run.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Plan {
    pub keep: TransactionFilter,
    /// The commitment at which the source asks.
    pub commitment: Commitment,
    /// Whether to ask again for what is covered or stored.
    pub refetch: bool,
}

impl Plan {
    fn scope(&self, target: Target) -> String {
        let what = match target {
            Target::Blocks => "blocks".into(),
            Target::Address(address) => format!("address={address}"),
            Target::Wallet(address) => format!("wallet={address}"),
        };
        let commitment = if self.commitment == Commitment::Finalized {
            "".into()
        } else {
            format!(" {}", self.commitment)
        };
        format!("{what}{}{commitment}", self.keep.describe())
    }
}

/// A run on one store and one node.
pub struct Acquisition<'a, S, C> {
    store: &'a S,
    source: &'a C,
    plan: Plan,
    watch: &'a mut dyn FnMut(Event<'_>),
    failures_in_a_row: u32,
}

impl<'a, S: AcquisitionStore, C: NodeApi> Acquisition<'a, S, C> {
    /// Makes sure that the node is on the store's cluster. A store that has none yet takes the node's.
    pub fn start(
        store: &'a S,
        source: &'a C,
        plan: Plan,
        watch: &'a mut dyn FnMut(Event<'_>),
    ) -> Result<Self> {
        let mut run = Self { store, source, plan, watch, failures_in_a_row: 0 };
        let found = run.required(source.genesis_hash())?;
        match store.settle(GENESIS_HASH, &found, false)? {
            stored if stored == found => Ok(run),
            stored => Err(AcquisitionError::OtherCluster { stored, found }),
        }
    }

    /// Fetches these transactions, whether or not they are stored.
    pub fn fetch(&mut self, signatures: &[Signature]) -> Result<()> {
        (self.watch)(Event::Planned(signatures.len() as u64));
        for replies in self
            .source
            .each(signatures.iter().copied(), TRANSACTIONS_AT_ONCE, |node, name| node.transaction(&name))
        {
            let mut batch = Batch::of(replies.len());
            for (signature, reply) in replies {
                batch.take_transaction(signature, None, reply);
            }
            self.commit("", batch)?;
        }
        Ok(())
    }

    /// Acquires what is not yet covered in `slots`, and gives the gaps that are left there.
    ///
    /// A range that ends at `u64::MAX` ends at the tip. `limit` bounds each address to its newest transactions.
    pub fn backfill(
        &mut self,
        target: Target,
        slots: RangeInclusive<u64>,
        limit: Option<u64>,
    ) -> Result<Vec<Span>> {
        let tip = self.tip()?;
        let last = if *slots.end() == u64::MAX { tip } else { LAST_SLOT.min(*slots.end()) };
        self.cover_whole(target, 0, |run, part| run.cover(part, *slots.start()..=last, tip, limit))
    }

    /// The slot from which `follow` is responsible for `target`: `from`, or where it left off, or else where a
    /// backfill of the address ends, or else the tip.
    pub fn bookmark(&mut self, target: Target, from: Option<u64>) -> Result<u64> {
        let scope = self.plan.scope(target);
        let spans = match target.address() {
            Some(address) => {
                self.store.coverage(&self.plan.scope(Target::Address(address)), 0..=LAST_SLOT)?
            }
            None => Vec::new(),
        };
        let last = spans.iter().rfind(|span| span.is_settled());
        let after_backfill = last.map(|span| target.resumption(&span.slots));
        let first = from.or(after_backfill).map_or_else(|| self.tip(), Ok)?;
        Ok(self
            .store
            .settle(&format!("follow {scope}"), &first.to_string(), from.is_some())?
            .parse()
            .unwrap_or(first))
    }

    /// Acquires from `first` to the tip. Gives the slot to go on from, and the gaps.
    pub fn catch_up(&mut self, target: Target, first: u64) -> Result<(u64, Vec<Span>)> {
        let tip = self.tip()?;
        let gaps = self.cover_whole(target, first, |run, part| run.cover(part, first..=tip, tip, None))?;
        Ok((target.resumption(&(first..=tip)), gaps))
    }

    fn cover(
        &mut self,
        target: Target,
        slots: RangeInclusive<u64>,
        tip: u64,
        limit: Option<u64>,
    ) -> Result<Vec<Span>> {
        if slots.is_empty() {
            return Ok(Vec::new());
        }
        let scope = self.plan.scope(target);
        (self.watch)(Event::Extracted(recorder::extract_leftovers(self.store, &slots)?));
        let known = match target.address() {
            _ if self.plan.refetch => Vec::new(),
            None => self.store.coverage(&scope, slots.clone())?,
            Some(_) => history::without_lag(self.store.coverage(&scope, slots.clone())?),
        };
        if coverage::unsettled(&slots, &known).is_empty() {
            return Ok(Vec::new());
        }

        let (mut first, last) = slots.into_inner();
        let (oldest, newest) = (self.oldest_slot()?.unwrap_or(0).clamp(first, last + 1), tip.min(last));
        // Whatever stops the run, what it has not reached then shows as a gap. A count may never reach it.
        let expected = [
            (oldest > first && limit.is_none()).then(|| Span::missing(first..=oldest - 1, PRUNED)),
            limit.is_none().then(|| Span::missing(oldest..=newest, "not_fetched")),
            Some(Span::missing(oldest.max(newest + 1)..=last, "beyond_tip")),
        ];
        let mut batch = Batch::of_spans(expected.into_iter().flatten());
        batch.is_reset = self.plan.refetch;
        self.commit(&scope, batch)?;
        match target.address() {
            None => self.blocks(&scope, &coverage::unsettled(&(oldest..=newest), &known), tip)?,
            Some(address) if first <= newest => {
                first = self.history(&scope, &address, first..=newest, tip, &known, limit)?;
            }
            Some(_) => {}
        }

        let within =
            |span: Span| Span { slots: first.max(*span.slots.start())..=last.min(*span.slots.end()), ..span };
        let spans = self.store.coverage(&scope, first..=last)?.into_iter().map(within);
        Ok(spans.filter(|span| !span.is_settled() && !span.slots.is_empty()).collect())
    }

    /// The node's newest slot.
    pub fn tip(&mut self) -> Result<u64> {
        let tip = self.required(self.source.tip())?.min(LAST_SLOT);
        (self.watch)(Event::Tip(tip));
        Ok(tip)
    }

    fn oldest_slot(&mut self) -> Result<Option<u64>> {
        // A node with all of history names block 1, as block 0 holds no transaction.
        Ok(self.required(self.source.first_block())?.map(|slot| if slot > 1 { slot } else { 0 }))
    }
}
