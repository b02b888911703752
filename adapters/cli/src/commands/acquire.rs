//! `fetch`, `backfill` and `follow`.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result};
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{
    Acquisition, AcquisitionError, AcquisitionStore, BATCH_ROWS, Event, Keep, Plan, SourceErrorKind, Span,
    Target,
};
use kb_sol_rpc::Client;
use serde::Serialize;

use super::input_counts::InputCounts;
use crate::args::{Backfill, Fetch, Follow, Global, Node};
use crate::paced::Paced;
use crate::{Exit, interrupt, output};

/// `follow` asks for its gaps again once in so many polls.
const POLLS_BETWEEN_REPAIRS: u64 = 30;
const GAPS_SHOWN: usize = 10;

type Run<'a> = Acquisition<'a, Store<'static>, Paced>;

pub(super) fn fetch(global: &Global, args: &Fetch) -> Result<Exit> {
    let keep = Keep { votes: true, ..Keep::default() };
    acquire(global, &args.node, (keep, false), |run, store| {
        run.fetch(&args.signatures)?;
        let mut after = None;
        while args.quarantined && !interrupt::is_requested() {
            let signatures = store.refused_signatures(after.as_ref(), BATCH_ROWS)?;
            let Some(last) = signatures.last() else { break };
            after = Some(*last);
            run.fetch(&signatures)?;
        }
        Ok(Vec::new())
    })
}

pub(super) fn backfill(global: &Global, args: &Backfill) -> Result<Exit> {
    let (target, slots) =
        (args.address.map_or(Target::Blocks, Target::Address), args.slots.clone().unwrap_or(0..=u64::MAX));
    acquire(global, &args.node, (args.wanted.keep(), args.refetch), |run, _| {
        run.backfill(target, slots, args.limit)
    })
}

pub(super) fn follow(global: &Global, args: &Follow) -> Result<Exit> {
    let target = args.address.map_or(Target::Blocks, Target::Address);
    acquire(global, &args.node, (args.wanted.keep(), false), |run, _| {
        let mut bookmark = run.bookmark(target, args.from)?;
        output::message("note", format_args!("following from slot {bookmark}; Ctrl-C stops"));
        let (mut next, mut open_gaps) = (bookmark, Vec::new());
        for poll in 0.. {
            let first = if poll % POLLS_BETWEEN_REPAIRS == 0 { bookmark } else { next };
            match run.catch_up(target, first) {
                Ok((after_tip, gaps)) => {
                    next = after_tip;
                    open_gaps.retain(|gap: &Span| *gap.slots.start() < first);
                    open_gaps.extend(gaps);
                    if first == bookmark {
                        let first_gap = open_gaps.first().map_or(next, |gap| next.min(*gap.slots.start()));
                        bookmark = run.bookmark(target, Some(first_gap))?;
                    }
                }
                Err(AcquisitionError::Source(error))
                    if error.kind != SourceErrorKind::Fatal && error.kind != SourceErrorKind::Gone =>
                {
                    output::message("note", format_args!("{error}; trying again at the next poll"));
                }
                Err(error) => return Err(error),
            }
            if !interrupt::sleep(args.interval) {
                break;
            }
        }
        Ok(open_gaps)
    })
}

/// `work` gives the gaps that it leaves.
fn acquire(
    global: &Global,
    node: &Node,
    (keep, refetch): (Keep, bool),
    work: impl FnOnce(&mut Run<'_>, &Store<'static>) -> Result<Vec<Span>, AcquisitionError>,
) -> Result<Exit> {
    let source = connect(node)?;
    let store = Store::open(&global.database)?;
    interrupt::install()?;

    let (mut counts, problems, progress) =
        (InputCounts::default(), InputCounts::problems(), output::progress_to_goal());
    let mut watch = |event: Event<'_>| match event {
        Event::Planned(count) => progress.inc_length(count),
        Event::Advanced(count) => progress.inc(count),
        Event::Stored(input, status) => counts.add(input, status, &problems),
        Event::Filtered(count) => counts.filtered += count,
        Event::Extracted(report) => counts.extraction.get_or_insert_default().add(report, &problems),
        Event::Failed(error) => {
            problems.report("missing", error);
            counts.unobtained += 1;
        }
    };
    let plan = Plan { keep, commitment: node.commitment, refetch };
    let gaps = match Acquisition::start(&store, &source, plan, &mut watch)
        .and_then(|mut run| work(&mut run, &store))
    {
        // Ctrl-C ends the retries of whatever was being asked.
        Err(AcquisitionError::Source(_)) if interrupt::is_requested() => Vec::new(),
        result => result?,
    };
    drop(progress);

    let gap = |span: Span| Gap {
        first_slot: *span.slots.start(),
        last_slot: *span.slots.end(),
        reason: span.reason,
    };
    let summary = Summary { counts, gaps: gaps.into_iter().map(gap).collect() };
    output::result(global.json, &summary, &summary)?;
    interrupt::say_how_to_go_on("run the same command again");
    Ok(Exit::after(summary.counts.failures() + summary.gaps.len() as u64))
}

fn connect(node: &Node) -> Result<Paced> {
    let url = node.rpc.as_deref().filter(|url| !url.is_empty()).context(
        "name an endpoint with --rpc or KB_SOL_RPC_URL; the public one is https://api.mainnet-beta.solana.com",
    )?;
    let timeout = node.timeout.max(Duration::from_millis(1));
    Ok(Paced::new(Client::new(url, node.commitment, timeout).context("--rpc")?, node.rate, node.retries))
}

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    counts: InputCounts,
    gaps: Vec<Gap>,
}

#[derive(Serialize)]
struct Gap {
    first_slot: u64,
    last_slot: u64,
    reason: Option<String>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.counts)?;
        for Gap { first_slot, last_slot, reason } in self.gaps.iter().take(GAPS_SHOWN) {
            write!(f, "\nGap: slots {first_slot}..{last_slot} ({}).", reason.as_deref().unwrap_or_default())?;
        }
        if !self.gaps.is_empty() {
            write!(
                f,
                "\n`kb-sol status` lists the gaps. Run this again, or on another endpoint, to fill them."
            )?;
        }
        Ok(())
    }
}
