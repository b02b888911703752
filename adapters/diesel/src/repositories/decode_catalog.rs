//! The port that keeps IDLs, and reads events and observations.

use kb_sol_engine::internal::{DecodeCatalog, PlacedEvent, ProgramQuery, ProgramUsage, Stage};
use kb_sol_engine::{Pubkey, Signature, StoreError};

use crate::Store;
use crate::entities::event::EventRow;
use crate::entities::parse;

impl DecodeCatalog for Store<'_> {
    fn keep_idl(&self, program: &Pubkey, idl: &str) -> Result<(), StoreError> {
        on_backend!(self, |db| db.write(|conn| Ok(queries::registry::keep_idl(conn, program.as_str(), idl)?)))
            .map(drop)
    }

    fn idls(&self) -> Result<Vec<(Pubkey, String)>, StoreError> {
        let rows = on_backend!(self, |db| db.read(|conn| Ok(queries::registry::idls(conn)?)))?;
        rows.into_iter().map(|(program, idl)| Ok((parse(program)?, idl))).collect()
    }

    fn forget_decoder(&self, name: &str, idl_of: Option<&Pubkey>) -> Result<bool, StoreError> {
        on_backend!(self, |db| db.write(|conn| {
            let was_registered = queries::registry::forget(conn, name)?;
            let idls = idl_of.map_or(Ok(0), |program| queries::registry::drop_idl(conn, program.as_str()))?;
            Ok(was_registered || idls > 0)
        }))
    }

    fn events(&self, signature: &Signature) -> Result<Vec<PlacedEvent>, StoreError> {
        let rows = on_backend!(self, |db| db
            .read(|conn| Ok(queries::events::of_transaction(conn, signature.as_str())?)))?;
        rows.into_iter().map(EventRow::load).collect()
    }

    fn programs(&self, query: ProgramQuery) -> Result<Vec<ProgramUsage>, StoreError> {
        on_backend!(self, |db| db.read(|conn| queries::usage::programs(conn, query)))
    }

    fn is_behind(&self, stage: Stage) -> Result<bool, StoreError> {
        on_backend!(self, |db| db.read(|conn| Ok(queries::queue::is_behind(conn, stage)?)))
    }
}
