//! Which cluster a store is of.
//!
//! A file does not name its cluster. So a store that has rows takes a node's only once they share a transaction. Until
//! then the node is on trial, and one of another cluster may take its place.

use super::coverage::SpanRow;
use super::forks::SkippedSlot;
use super::settings::{self, GENESIS_HASH};
use super::tables::RawRow;
use super::{Query, Result, Storage, write};

/// The setting that has the genesis hash of the node on trial.
const ON_TRIAL: &str = "genesis_hash_on_trial";

impl dyn Storage + '_ {
    /// Gives the store's genesis hash, or `None` if `found` is now on trial. An empty store takes `found`.
    pub(crate) fn meet_cluster(&self, found: &str) -> Result<Option<String>> {
        write(self, |session| {
            if let Some(stored) = settings::get(session, GENESIS_HASH)? {
                return Ok(Some(stored));
            }
            match settings::get(session, ON_TRIAL)? {
                None if !session.exists(Query::of::<RawRow>())? => {
                    return settings::set_if_absent(session, GENESIS_HASH, found).map(Some);
                }
                // What the last node said of slots does not hold for this one's.
                Some(other) if other != found => {
                    session.remove(&Query::of::<SkippedSlot>())?;
                    session.remove(&Query::of::<SpanRow>())?;
                    settings::remove_starting(session, "follow ")?;
                }
                _ => {}
            }
            settings::set(session, ON_TRIAL, found).map(|()| None)
        })
    }

    /// Ends the trial, and gives the genesis hash that the store then has.
    pub(crate) fn adopt_cluster(&self, found: &str) -> Result<String> {
        write(self, |session| {
            settings::remove_starting(session, ON_TRIAL)?;
            settings::set_if_absent(session, GENESIS_HASH, found)
        })
    }
}
