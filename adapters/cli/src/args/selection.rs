//! Which stored transactions a command works on.

use std::ops::RangeInclusive;

use clap::Args;
use kb_sol_engine::{CoreExtractionSelectionFilter, ProcessingState, Pubkey, Signature};
use kb_sol_views::filters::slot_range;

#[derive(Args)]
pub(crate) struct Selection {
    #[command(flatten)]
    scope: Scope,
    /// In this state: pending, core_extracted or failed
    #[arg(long, value_name = "S")]
    state: Option<ProcessingState>,
}

impl Selection {
    pub(crate) fn has_condition(&self) -> bool {
        let mut filter = self.filter();
        filter.limit = None;
        filter != CoreExtractionSelectionFilter::default()
    }

    pub(crate) fn filter(&self) -> CoreExtractionSelectionFilter {
        let mut filter = self.scope.filter();
        filter.state = self.state;
        filter
    }
}

#[derive(Args)]
#[command(next_help_heading = "Selection (all must hold)")]
pub(crate) struct Scope {
    /// One of these signatures
    #[arg(long, value_name = "S")]
    signature: Vec<Signature>,
    /// In this inclusive range; either end may be left out
    #[arg(long, value_name = "A..B", value_parser = slot_range)]
    slots: Option<RangeInclusive<u64>>,
    /// Calling this program at any depth; finds only what was already extracted
    #[arg(long, value_name = "ID")]
    program: Option<Pubkey>,
    /// Having this key; finds only what was already extracted
    #[arg(long, value_name = "KEY")]
    account: Option<Pubkey>,
    /// At most this many, lowest slots first
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
}

impl Scope {
    pub(crate) fn filter(&self) -> CoreExtractionSelectionFilter {
        let mut filter = CoreExtractionSelectionFilter::default();
        filter.signatures = Some(self.signature.clone()).filter(|signatures| !signatures.is_empty());
        filter.slots = self.slots.clone();
        filter.program_id = self.program;
        filter.account = self.account;
        filter.limit = self.limit;
        filter
    }
}
