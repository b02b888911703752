//! `stream`: a thread reads each feed, one stores batches, one extracts the batch before, and one asks the node.
//!
//! The queues between them are bounded, so a slow database slows the readers.

mod reader;
mod writer;

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{
    Acquisition, CoverageTracker, Delivery, Event, Mender, Plan, ReadRequest, Source, Stream,
};
use kb_sol_rpc::HeliusFeed;
use kb_sol_yellowstone::YellowstoneFeed;

use super::acquire::{self, Run};
use super::input_counts::InputCounts;
use super::stages;
use crate::args::{self, Global};
use crate::monitor::Monitor;
use crate::output::Problems;
use crate::{Exit, interrupt, output};
use reader::Reader;

/// How many updates may wait for the writer.
const QUEUE: usize = 256;
const BETWEEN_POLLS: Duration = Duration::from_secs(1);
/// The node is asked for its tip once in so many polls, because a feed that is behind does not know it.
const POLLS_BETWEEN_TIPS: u64 = 10;
/// Gaps that it could not fill are asked for again once in so many.
const POLLS_BETWEEN_REPAIRS: u64 = 150;

pub(super) fn run(global: &Global, args: &args::Stream) -> Result<Exit> {
    let plan = Plan { keep: args.wanted.keep(), commitment: args.node.commitment, refetch: false };
    let mut request = ReadRequest::default();
    (request.filter, request.commitment) = (plan.keep.clone(), plan.commitment);
    let feeds = feeds(args)?;
    let node = given(&args.node.rpc).map(|_| acquire::connect(&args.node)).transpose()?;
    let monitor = Monitor::start(&args.monitoring)?;
    let store = Store::open(&global.database)?;
    interrupt::install()?;

    let (counts, problems) = (Mutex::new(InputCounts::default()), Problems::logged());
    let watch = |event: Event<'_>| {
        monitor.see(&event);
        counts.lock().expect("counting does not panic").see(event, &problems);
    };
    // The backlog is that of the feeds.
    let mut watch_node = |event: Event<'_>| {
        if !matches!(event, Event::Planned(_) | Event::Advanced(_)) {
            watch(event);
        }
    };
    let started = node.as_ref().map(|node| Acquisition::start(&store, node, plan.clone(), &mut watch_node));
    let mut node = match started.transpose() {
        Err(error) if acquire::is_from_ctrl_c(&error) => return Ok(Exit::Interrupted),
        node => node?,
    };
    let (mut stream, next) = Stream::open(&store, plan, args.from, &mut &watch)?;
    let start = next.map_or("the tip".into(), |slot| format!("slot {slot}"));
    tracing::info!("streaming from {start}; Ctrl-C stops");

    // A run that is stopped does not wait for its readers, which may be blocked on a socket.
    let (queue, arrivals) = mpsc::sync_channel(QUEUE);
    let mut readers = Vec::new();
    for feed in feeds {
        let tracker = if args.from.is_some() { CoverageTracker::new } else { CoverageTracker::resuming };
        let (tracker, queue, monitor) =
            (tracker(next, feed.delivery() == Delivery::ByBlock), queue.clone(), monitor.clone());
        let reader = Reader {
            feed,
            request: request.clone(),
            tracker,
            queue,
            monitor,
            until: args.until,
            retries: args.node.retries,
        };
        readers.push(std::thread::spawn(|| reader.run()));
    }
    drop(queue);

    let ((), later) = stages::beside(&store, (args.through.stage(), &problems), || {
        std::thread::scope(|scope| {
            let writer =
                scope.spawn(|| or_stop(writer::run(&store, &mut stream, arrivals, args.jobs, &watch)));
            let mended =
                node.as_mut().map_or(Ok(()), |node| or_stop(mend(node, &monitor, || writer.is_finished())));
            writer.join().expect("the writer panicked").and(mended)
        })
    })?;
    if !interrupt::is_requested() {
        readers.into_iter().for_each(|reader| reader.join().expect("a reader panicked"));
    }
    let (gaps, has_node) = (stream.gaps()?, node.is_some());
    let undated = match args.until {
        Some(last) => stream.first_undated()?.filter(|slot| *slot <= last),
        None => None,
    };
    let mut counts = counts.into_inner().expect("counting does not panic");
    counts.stages = later;
    let exit = acquire::summarize(global, counts, gaps)?;
    let Some(slot) = undated else { return Ok(exit) };
    let advice = "to fill them in, run this again with an --rpc endpoint that has them";
    output::message("note", format_args!("block times are missing from slot {slot} on; {advice}"));
    Ok(if has_node { Exit::after(1) } else { exit })
}

fn feeds(args: &args::Stream) -> Result<Vec<Box<dyn Source>>> {
    let (mut feeds, timeout) =
        (Vec::<Box<dyn Source>>::new(), args.node.timeout.max(Duration::from_millis(3)));
    if let Some(url) = given(&args.helius) {
        feeds.push(Box::new(HeliusFeed::new(url).context("--helius")?.with_timeout(timeout)));
    }
    if let Some(url) = given(&args.yellowstone) {
        let token = std::env::var("KB_SOL_YELLOWSTONE_TOKEN").unwrap_or_default();
        let feed = YellowstoneFeed::new(url).and_then(|feed| feed.with_timeout(timeout).with_token(&token));
        feeds.push(Box::new(feed.context("--yellowstone")?));
    }
    ensure!(!feeds.is_empty(), "name a feed with --helius, --yellowstone or both");
    Ok(feeds)
}

/// An empty variable is no URL.
fn given(url: &Option<String>) -> Option<&str> {
    url.as_deref().filter(|url| !url.is_empty())
}

fn or_stop<T>(result: Result<T>) -> Result<T> {
    result.inspect_err(|_| interrupt::request())
}

/// Polls until the feeds have ended, and then does all that is left.
fn mend(node: &mut Run<'_>, monitor: &Monitor, have_feeds_ended: impl Fn() -> bool) -> Result<()> {
    let mut mender = Mender::default();
    for poll in 0.. {
        let is_last = have_feeds_ended();
        if is_last || poll % POLLS_BETWEEN_REPAIRS == 0 {
            mender = Mender::default();
        }
        let mut work = || {
            if poll % POLLS_BETWEEN_TIPS == 0 {
                node.tip()?;
            }
            while !interrupt::is_requested() && mender.round(node)? {}
            Ok(())
        };
        work().or_else(|error| acquire::outlast(error, monitor))?;
        if is_last || !(have_feeds_ended() || interrupt::sleep(BETWEEN_POLLS)) {
            break;
        }
    }
    Ok(())
}
