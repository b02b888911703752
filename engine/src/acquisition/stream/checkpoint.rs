//! The slots that streams remember between runs.

use crate::StoreError;
use crate::store::Storage;

/// A slot that is remembered for a scope.
#[derive(Clone, Copy)]
pub(super) enum Checkpoint {
    /// Streams answer for the slots from here on.
    Start,
    /// The block times that were lacking below this have come from a node, or will not.
    BlockTimes,
}

impl Checkpoint {
    pub(super) fn get(self, storage: &dyn Storage, scope: &str) -> Result<Option<u64>, StoreError> {
        Ok(storage.setting(&self.setting(scope))?.and_then(|slot| slot.parse().ok()))
    }

    pub(super) fn set(self, storage: &dyn Storage, scope: &str, slot: u64) -> Result<(), StoreError> {
        storage.set_setting(&self.setting(scope), &slot.to_string())
    }

    fn setting(self, scope: &str) -> String {
        match self {
            Self::Start => format!("stream {scope}"),
            Self::BlockTimes => format!("dated {scope}"),
        }
    }
}
