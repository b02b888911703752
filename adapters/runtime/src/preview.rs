//! Gives a transaction's rows to the user as it arrives, before it waits for a batch or for the store.

use std::collections::HashSet;

use kb_sol_engine::materialize::Derived;
use kb_sol_engine::{Pipeline, Sighting};

/// At least so many transactions are remembered: far more than one feed trails another by.
const REMEMBERED: usize = 50_000;

/// A signature, and the slot that it was seen in.
type Arrival = ([u8; 64], u64);

pub(crate) struct Preview {
    callback: Box<dyn FnMut(&Derived) + Send>,
    recent: HashSet<Arrival>,
    earlier: HashSet<Arrival>,
}

impl Preview {
    pub(crate) fn new(callback: impl FnMut(&Derived) + Send + 'static) -> Self {
        Self { callback: Box::new(callback), recent: HashSet::new(), earlier: HashSet::new() }
    }

    /// Passes over a repeat from a second feed or a replay, and a transaction that cannot be extracted, whose failure
    /// the commit records.
    pub(crate) fn show(&mut self, pipeline: &Pipeline, seen: &Sighting) {
        let arrival = (*seen.transaction.signature().as_bytes(), seen.transaction.slot());
        if self.recent.contains(&arrival) || self.earlier.contains(&arrival) {
            return;
        }
        let Ok(derived) = pipeline.derive(seen.transaction.clone(), seen.context) else { return };
        (self.callback)(&derived);
        if self.recent.len() == REMEMBERED {
            std::mem::swap(&mut self.recent, &mut self.earlier);
            self.recent.clear();
        }
        self.recent.insert(arrival);
    }
}
