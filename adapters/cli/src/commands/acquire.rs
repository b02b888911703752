//! `fetch`, `backfill` and `follow`.

use std::fmt;
use std::time::Duration;

use anyhow::{Context, Result};
use kb_sol_diesel::Store;
use kb_sol_engine::Pubkey;
use kb_sol_engine::internal::{
    Acquisition, AcquisitionError, AcquisitionStore, BATCH_ROWS, Event, Plan, SourceErrorKind, Span, Target,
    TransactionFilter,
};
use kb_sol_rpc::RpcClient;
use serde::Serialize;

use super::follower::Follower;
use super::input_counts::InputCounts;
use super::{stages, wallet};
use crate::args::{Backfill, Fetch, Follow, Global, Node, Through, Wallets};
use crate::monitor::Monitor;
use crate::output::Problems;
use crate::paced::Paced;
use crate::{Exit, interrupt, output};

const GAPS_SHOWN: usize = 10;

pub(super) type Run<'a> = Acquisition<'a, Store<'static>, Paced>;

pub(super) fn fetch(global: &Global, args: &Fetch) -> Result<Exit> {
    let keep = TransactionFilter::default().with_votes(true);
    acquire(global, (&args.node, &args.through), (keep, false), None, |run, store| {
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
    let (targets, slots) =
        (targets(global, args.address, &args.wallets)?, args.slots.clone().unwrap_or(0..=u64::MAX));
    acquire(global, (&args.node, &args.through), (args.wanted.keep(), args.refetch), None, |run, _| {
        let mut gaps = Vec::new();
        for target in targets {
            gaps.extend(run.backfill(target, slots.clone(), args.limit)?);
        }
        Ok(gaps)
    })
}

pub(super) fn follow(global: &Global, args: &Follow) -> Result<Exit> {
    let targets = targets(global, args.address, &args.wallets)?;
    let monitor = Monitor::start(&args.monitoring)?;
    acquire(global, (&args.node, &args.through), (args.wanted.keep(), false), Some(&monitor), |run, _| {
        let start = |target| Follower::start(run, target, args.from);
        let mut followers = targets.into_iter().map(start).collect::<Result<Vec<_>, _>>()?;
        loop {
            followers
                .iter_mut()
                .try_for_each(|follower| follower.poll(run).or_else(|error| outlast(error, &monitor)))?;
            monitor.backlog.set(0);
            if !interrupt::sleep(args.interval) {
                return Ok(followers.into_iter().flat_map(|follower| follower.open_gaps).collect());
            }
        }
    })
}

fn targets(global: &Global, address: Option<Pubkey>, wallets: &Wallets) -> Result<Vec<Target>> {
    if wallets.wallet.is_empty() && !wallets.wallets {
        return Ok(vec![address.map_or(Target::Blocks, Target::Address)]);
    }
    Ok(wallet::chosen(&Store::open(&global.database)?, wallets)?.into_iter().map(Target::Wallet).collect())
}

/// Ctrl-C ends the retries of whatever was being asked, and that is no failure of the endpoint.
pub(super) fn is_from_ctrl_c(error: &AcquisitionError) -> bool {
    matches!(error, AcquisitionError::Source(_)) && interrupt::is_requested()
}

/// A long run goes on after a failure of the endpoint that may pass.
pub(super) fn outlast(error: AcquisitionError, monitor: &Monitor) -> Result<(), AcquisitionError> {
    match error {
        error if is_from_ctrl_c(&error) => {}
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
    (node, through): (&Node, &Through),
    (keep, refetch): (TransactionFilter, bool),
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
    let (gaps, later) = stages::beside(&store, (through.stage(), &problems), || {
        match Acquisition::start(&store, &source, plan, &mut watch).and_then(|mut run| work(&mut run, &store))
        {
            Err(error) if is_from_ctrl_c(&error) => Ok(Vec::new()),
            result => Ok(result?),
        }
    })?;
    counts.stages = later;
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
    Ok(Paced::new(
        RpcClient::new(url, node.commitment).context("--rpc")?.with_timeout(timeout),
        node.rate,
        node.retries,
    ))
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
