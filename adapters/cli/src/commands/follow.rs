//! `follow`: the chain's tip or addresses, by polling.

use anyhow::Result;

use super::indexing::{self, Watch};
use super::targets::targets;
use crate::Exit;
use crate::args::{Follow, Global};
use crate::monitor::Monitor;

pub(super) fn run(global: &Global, args: &Follow) -> Result<Exit> {
    let mut indexer =
        args.node.required()?.filter(args.wanted.filter()).start_slot(args.from).poll_interval(args.interval);
    for target in targets(global, args.address, &args.wallets)? {
        indexer = indexer.follow(target);
    }
    let watch = Watch::Endless(Monitor::start(&args.monitoring)?);
    indexing::run(global, indexer, args.through.extent(), watch)?.print_with_gaps(global)
}
