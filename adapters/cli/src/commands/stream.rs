//! `stream`: live feeds.

use anyhow::{Context, Result, ensure};
use kb_sol_rpc::HeliusFeed;
use kb_sol_yellowstone::YellowstoneFeed;

use super::indexing::{self, Watch};
use crate::args::{Global, Stream, given};
use crate::monitor::Monitor;
use crate::{Exit, output};

pub(super) fn run(global: &Global, args: &Stream) -> Result<Exit> {
    let (helius, yellowstone) = (given(&args.helius), given(&args.yellowstone));
    ensure!(
        helius.or(yellowstone).is_some(),
        "name a feed with --helius, --yellowstone or both, or in the config file"
    );
    let mut indexer = args
        .node
        .optional()?
        .filter(args.wanted.filter())
        .start_slot(args.from)
        .end_slot(args.until)
        .jobs(args.jobs.into());
    if let Some(url) = helius {
        indexer = indexer.source(HeliusFeed::new(url).context("--helius")?.with_timeout(args.node.timeout));
    }
    if let Some(url) = yellowstone {
        let token = std::env::var("KB_SOL_YELLOWSTONE_TOKEN").ok().or(args.yellowstone_token.clone());
        let token = token.unwrap_or_default();
        let feed =
            YellowstoneFeed::new(url).and_then(|feed| feed.with_token(&token)).context("--yellowstone")?;
        indexer = indexer.source(feed.with_timeout(args.node.timeout));
    }

    let watch = Watch::Endless(Monitor::start(&args.monitoring)?);
    let finished = indexing::run(global, indexer, args.through.extent(), watch)?;
    let exit = finished.print_with_gaps(global)?;
    if let Some(slot) = finished.summary.first_provisional_slot {
        let advice =
            format_args!("a later stream with --rpc settles them, and so does `backfill --slots {slot}..`");
        output::message(
            "note",
            format_args!("transactions from slot {slot} on are still provisional; {advice}"),
        );
    }
    let Some(slot) = finished.summary.first_undated_slot else { return Ok(exit) };
    let advice = "to fill them in, run this again with an --rpc endpoint that has them";
    output::message("note", format_args!("block times are missing from slot {slot} on; {advice}"));
    Ok(if given(&args.node.rpc).is_some() { Exit::after(1) } else { exit })
}
