//! The way in for sightings.

use crate::dtos::ingest_plan::{IngestPlan, StoredRaw};
use crate::{Digest, ObservationStatus, Signature, StoreError};

/// A store that [`ingest`](crate::ingest) can write to. Only kb-sol's own adapters implement it.
pub trait IngestStore {
    /// In one transaction: locks the rows of the offered signatures, gives them to `plan`, and carries that out.
    ///
    /// A row comes with its document if a hash other than its own is offered. After a lost race `plan` is
    /// called again. The result is the status of each observation.
    #[doc(hidden)]
    fn apply_ingest<'a>(
        &self,
        offered: &[(Signature, Digest)],
        plan: &dyn Fn(Vec<StoredRaw>) -> IngestPlan<'a>,
    ) -> Result<Vec<ObservationStatus>, StoreError>;
}
