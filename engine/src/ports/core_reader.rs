//! Reads of the core tables.

use crate::dtos::selection::Subset;
use crate::store::state::{self, Load};
use crate::store::{self, Storage, graph, selection};
use crate::{CoreExtractionSelectionFilter, Signature, StoreError, StoredGraph};

/// Gives graphs back. Each one is whole, even while another process replaces it.
pub trait CoreReader {
    /// The graphs of the transactions that `filter` selects, by slot and then signature.
    ///
    /// To page, give the filter a `limit`, and an `after` from [`StoredGraph::position`].
    fn graphs(&self, filter: &CoreExtractionSelectionFilter) -> Result<Vec<StoredGraph>, StoreError>;

    /// The graph of one transaction, if it has been extracted.
    fn graph(&self, signature: &Signature) -> Result<Option<StoredGraph>, StoreError> {
        Ok(self.graphs(&CoreExtractionSelectionFilter::of_signatures([*signature]))?.pop())
    }
}

impl<S: Storage> CoreReader for S {
    fn graphs(&self, filter: &CoreExtractionSelectionFilter) -> Result<Vec<StoredGraph>, StoreError> {
        let filter = CoreExtractionSelectionFilter { subset: Some(Subset::Extracted), ..filter.clone() };
        let graphs = store::read(self, |session| {
            let places = selection::cursors(session, &filter, None)?;
            let states = state::load(session, places.iter().map(|place| &place.1), Load::Extraction)?;
            graph::load(session, &state::raw_ids(&states))
        })?;
        let mut graphs = graphs.into_values().collect::<Result<Vec<_>, _>>()?;
        graphs.sort_by_key(|graph| graph.bundle.slot);
        Ok(graphs)
    }
}
