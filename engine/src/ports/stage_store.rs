//! The only way in which the stages after extraction write.

use crate::dtos::ledger::Stage;
use crate::dtos::observed::{PlacedEvent, ProgramQuery, ProgramUsage};
use crate::dtos::work::{Done, Processor, WorkBatch};
use crate::{CoreExtractionStore, Pubkey, Signature, StoreError, WriteOutcome};

/// A store that a [`StageRunner`](crate::StageRunner) can work on. Only kb-sol's own adapters implement it.
pub trait StageStore: CoreExtractionStore {
    /// The processors of every stage.
    #[doc(hidden)]
    fn processors(&self) -> Result<Vec<Processor>, StoreError>;

    /// Records each processor that [is news](Processor::is_news_to), and queues its work.
    #[doc(hidden)]
    fn register(&self, processors: &[Processor]) -> Result<(), StoreError>;

    /// Reads in one snapshot.
    #[doc(hidden)]
    fn load_work(
        &self,
        stage: Stage,
        signatures: &[Signature],
        with_graphs: bool,
    ) -> Result<WorkBatch, StoreError>;

    /// Writes in one database transaction. An item is stale if its queue entries or `processors` have changed.
    #[doc(hidden)]
    fn persist_work(
        &self,
        stage: Stage,
        processors: &[Processor],
        batch: &[Done<'_>],
    ) -> Result<Vec<WriteOutcome>, StoreError>;

    /// Marks these ledger rows, given by signature and id, as replay-requested, and queues them.
    #[doc(hidden)]
    fn request_replay(&self, rows: &[(Signature, i64)]) -> Result<(), StoreError>;

    /// Recomputes some of the stage's stale aggregates, and says whether there may be more.
    #[doc(hidden)]
    fn refresh_aggregates(&self, stage: Stage) -> Result<bool, StoreError>;
}

/// What the command line asks about decoding.
pub trait DecodeCatalog {
    /// Keeps the text of a program's IDL, in place of an earlier one.
    fn keep_idl(&self, program: &Pubkey, idl: &str) -> Result<(), StoreError>;

    /// The IDLs that are kept.
    fn idls(&self) -> Result<Vec<(Pubkey, String)>, StoreError>;

    /// Removes a decoder with its events, its ledger rows and the IDL of `idl_of`. Says whether it existed.
    fn forget_decoder(&self, name: &str, idl_of: Option<&Pubkey>) -> Result<bool, StoreError>;

    /// A transaction's stored events, in call order.
    fn events(&self, signature: &Signature) -> Result<Vec<PlacedEvent>, StoreError>;

    /// Programs, the most used first.
    fn programs(&self, query: ProgramQuery) -> Result<Vec<ProgramUsage>, StoreError>;

    /// Whether transactions are queued for the stage, or its aggregates are stale.
    fn is_behind(&self, stage: Stage) -> Result<bool, StoreError>;
}
