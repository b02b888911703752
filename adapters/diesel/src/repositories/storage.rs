//! The storage port.

use kb_sol_engine::store::{Listener, Storage, Work};
use kb_sol_engine::{StoreError, StoreErrorKind};

use super::earlier_schema::EarlierSchema;
use super::session::SqlSession;
use crate::Store;

impl Storage for Store<'_> {
    fn read(&self, work: Work<'_>) -> Result<(), StoreError> {
        match on_backend!(self, |db| db.read(|conn| Ok(work(&mut SqlSession(conn))?))) {
            Err(error) if error.kind() == StoreErrorKind::Schema && self.is_of_earlier_release() => {
                on_backend!(self, |db| db.read(|conn| Ok(work(&mut EarlierSchema::new(conn)?)?)))
            }
            result => result,
        }
    }

    fn write(&self, work: Work<'_>) -> Result<(), StoreError> {
        on_backend!(self, |db| db.write(|conn| Ok(work(&mut SqlSession(conn))?)))
    }

    fn has_one_writer(&self) -> bool {
        on_backend!(self, |db| db.has_one_writer())
    }

    fn listen(&self) -> Result<Option<Box<dyn Listener>>, StoreError> {
        on_backend!(self, |db| db.listen())
    }

    fn revision(&self) -> Result<Option<String>, StoreError> {
        on_backend!(self, |db| db.revision())
    }
}
