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
use crate::monitor::Monitor;
use crate::output::Problems;
use crate::paced::Paced;
use crate::{Exit, interrupt, output};

/// `follow` asks for its gaps again once in so many polls.
const POLLS_BETWEEN_REPAIRS: u64 = 30;
const GAPS_SHOWN: usize = 10;

pub(super) type Run<'a> = Acquisition<'a, Store<'static>, Paced>;

pub(super) fn fetch(global: &Global, args: &Fetch) -> Result<Exit> {
    let keep = Keep { votes: true, ..Keep::default() };
    acquire(global, &args.node, (keep, false), None, |run, store| {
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
    acquire(global, &args.node, (args.wanted.keep(), args.refetch), None, |run, _| {
        run.backfill(target, slots, args.limit)
    })
}

pub(super) fn follow(global: &Global, args: &Follow) -> Result<Exit> {
    let target = args.address.map_or(Target::Blocks, Target::Address);
    let monitor = Monitor::start(&args.monitoring)?;
    acquire(global, &args.node, (args.wanted.keep(), false), Some(&monitor), |run, _| {
        let mut bookmark = run.bookmark(target, args.from)?;
        tracing::info!("following from slot {bookmark}; Ctrl-C stops");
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
                Err(error) => outlast(error, &monitor)?,
            }
            monitor.backlog.set(0);
            if !interrupt::sleep(args.interval) {
                break;
            }
        }
        Ok(open_gaps)
    })
}

/// A long run goes on after a failure of the endpoint that may pass.
pub(super) fn outlast(error: AcquisitionError, monitor: &Monitor) -> Result<(), AcquisitionError> {
    match error {
        AcquisitionError::Source(_) if interrupt::is_requested() => {}
        AcquisitionError::Source(error)
            if !matches!(error.kind, SourceErrorKind::Fatal | SourceErrorKind::Gone) =>
        {
            monitor.count_failure(&error);
            tracing::warn!("{}; trying again at the next poll", output::escaped(error));
        }
        error => return Err(error),
    }
    Ok(())
}

/// `work` gives the gaps that it leaves.
fn acquire(
    global: &Global,
    node: &Node,
    (keep, refetch): (Keep, bool),
    monitor: Option<&Monitor>,
    work: impl FnOnce(&mut Run<'_>, &Store<'static>) -> Result<Vec<Span>, AcquisitionError>,
) -> Result<Exit> {
    let source = connect(node)?;
    let store = Store::open(&global.database)?;
    interrupt::install()?;

    let (mut counts, progress) = (InputCounts::default(), output::progress_to_goal());
    let problems = monitor.map_or_else(InputCounts::problems, |_| Problems::logged());
    let mut watch = |event: Event<'_>| {
        match event {
            Event::Planned(count) => progress.inc_length(count),
            Event::Advanced(count) => progress.inc(count),
            _ => {}
        }
        monitor.inspect(|monitor| monitor.see(&event));
        counts.see(event, &problems);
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
    summarize(global, counts, gaps)
}

pub(super) fn summarize(global: &Global, counts: InputCounts, gaps: Vec<Span>) -> Result<Exit> {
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

pub(super) fn connect(node: &Node) -> Result<Paced> {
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
                "\n`kb-sol status` lists the gaps. To fill them, run this again with an --rpc endpoint that has them."
            )?;
        }
        Ok(())
    }
}
