//! `fetch`: transactions by signature.

use anyhow::Result;

use super::indexing::{self, Watch};
use crate::Exit;
use crate::args::{Fetch, Global};

pub(super) fn run(global: &Global, args: Fetch) -> Result<Exit> {
    let indexer = args.node.required()?.fetch(args.signatures).fetch_quarantined(args.quarantined);
    indexing::run(global, indexer, args.through.extent(), Watch::Requests)?.print_with_gaps(global)
}
