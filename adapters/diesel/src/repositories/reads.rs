//! The ports that read documents and graphs.

use kb_sol_engine::internal::{Audit, AuditStore};
use kb_sol_engine::{
    CoreExtractionSelectionFilter, CoreReader, RawReader, Signature, StoreError, StoredGraph,
};

use super::{borrowed, texts};
use crate::Store;

impl RawReader for Store<'_> {
    fn canonical_documents(&self, signatures: &[Signature]) -> Result<Vec<Option<String>>, StoreError> {
        let signatures = texts(signatures);
        let documents =
            on_backend!(self, |db| db.read(|conn| Ok(queries::raw::documents(conn, &signatures)?)))?;
        Ok(signatures.iter().map(|signature| documents.get(*signature).cloned()).collect())
    }
}

impl CoreReader for Store<'_> {
    fn graphs(&self, filter: &CoreExtractionSelectionFilter) -> Result<Vec<StoredGraph>, StoreError> {
        let (signatures, rows) = on_backend!(self, |db| db.read(|conn| {
            let signatures = queries::selection::signatures(conn, filter, true)?;
            let rows = queries::graph::load(conn, &borrowed(&signatures))?;
            Ok((signatures, rows))
        }))?;
        let mut graphs = rows.into_graphs(None);
        signatures.iter().filter_map(|signature| graphs.remove(signature)).collect()
    }
}

impl AuditStore for Store<'_> {
    fn audit(&self, signatures: &[Signature]) -> Result<Vec<Audit>, StoreError> {
        let names = texts(signatures);
        let (mut states, mut documents, rows) = on_backend!(self, |db| db.read(|conn| {
            Ok((
                queries::raw::states(conn, &names)?,
                queries::raw::documents(conn, &names)?,
                queries::graph::load(conn, &names)?,
            ))
        }))?;
        let mut graphs = rows.into_graphs(Some(&states));
        let audit = |signature: &Signature| {
            let (canonical_json, graph) =
                (documents.remove(signature.as_str()), graphs.remove(signature.as_str()));
            Some(Audit { state: states.remove(signature)?.state, canonical_json, graph })
        };
        Ok(signatures.iter().filter_map(audit).collect())
    }
}
