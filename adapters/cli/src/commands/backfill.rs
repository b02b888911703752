//! `backfill`: a range of slots, or the history of addresses.

use anyhow::Result;

use super::indexing::{self, Watch};
use super::targets::targets;
use crate::Exit;
use crate::args::{Backfill, Global};

pub(super) fn run(global: &Global, args: &Backfill) -> Result<Exit> {
    let mut indexer =
        args.node.required()?.filter(args.wanted.filter()).backfill_limit(args.limit).refetch(args.refetch);
    for target in targets(global, args.address, &args.wallets)? {
        indexer = indexer.backfill(target, args.slots.clone().unwrap_or(0..=u64::MAX));
    }
    indexing::run(global, indexer, args.through.extent(), Watch::Requests)?.print_with_gaps(global)
}
