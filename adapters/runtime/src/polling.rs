//! The loops that ask the node.

use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use kb_sol_engine::acquisition::{
    Acquisition, AcquisitionError, Follower, Host, RunEvent, Settler, StreamRepair,
};
use kb_sol_engine::sources::{SourceError, SourceErrorKind};

use crate::cancel::CancelHandle;
use crate::context::Context;
use crate::node::PacedNode;

/// A `follow` whose node is down at the start asks again after at most this long.
const START_INTERVAL: Duration = Duration::from_secs(5);
const REPAIR_INTERVAL: Duration = Duration::from_secs(1);
/// Gaps and times that the node could not give are asked for again this often.
const REPAIR_RETRY: Duration = Duration::from_secs(150);
/// A node that refuses a stream's requests outright is asked again after this long.
const REFUSAL_PAUSE: Duration = Duration::from_secs(60);

type Result<T = ()> = std::result::Result<T, AcquisitionError>;

/// Fetches, backfills and follows what the settings name.
pub(crate) fn run_requests(context: &Context, node: &PacedNode) -> Result {
    let settings = &context.settings;
    let start = || Acquisition::start(context, node, &settings.acquisition);
    let mut run = if settings.follow.is_empty() { start()? } else { wait_for_node(context, start)? };
    run.fetch(&settings.fetch)?;
    if settings.fetch_quarantined {
        run.fetch_quarantined()?;
    }
    for (target, slots) in &settings.backfill {
        let gaps = run.backfill(*target, slots.clone(), settings.limit, settings.refetch)?;
        context.update_summary(|summary| summary.gaps.extend(gaps));
    }
    if settings.follow.is_empty() { Ok(()) } else { follow(context, node, &mut run) }
}

fn follow(context: &Context, node: &PacedNode, run: &mut Acquisition<'_, PacedNode>) -> Result {
    let settings = &context.settings;
    let mut followers = Vec::new();
    for target in &settings.follow {
        let follower = wait_for_node(context, || Follower::start(run, *target, settings.first_slot))?;
        tracing::info!("following from slot {}", follower.next_slot());
        followers.push(follower);
    }
    let (tip_watch, mut settler, mut settler_began) = (node.watch_tip(), Settler::default(), Instant::now());
    loop {
        let start = Instant::now();
        tip_watch.set_idle(false);
        let go_on = |result| match result {
            Err(AcquisitionError::Source(error)) if may_pass(&error) || error.code == Settler::UNABLE => {
                log_failure(context, &error);
                Ok(())
            }
            result => result,
        };
        followers.iter_mut().try_for_each(|follower| go_on(follower.poll(run)))?;
        if settler_began.elapsed() >= REPAIR_RETRY {
            (settler, settler_began) = (Settler::default(), Instant::now());
        }
        // A backlog of slots to settle must not hold up the next poll.
        let has_time = || !context.is_cancelled() && start.elapsed() < settings.poll_interval;
        go_on(settler.look(run).and_then(|()| {
            while settler.round(run)? && has_time() {}
            Ok(())
        }))?;
        let forked = settler.take_forked_slots();
        followers.iter_mut().try_for_each(|follower| go_on(follower.reread(run, &forked)))?;
        tip_watch.set_idle(true);
        if !context.stop.sleep(settings.poll_interval.saturating_sub(start.elapsed())) {
            context.update_summary(|summary| {
                summary.gaps.extend(followers.into_iter().flat_map(Follower::into_gaps))
            });
            return Ok(());
        }
    }
}

/// Once a node has served, even a status that blames the URL is a proxy's passing fault.
fn may_pass(error: &SourceError) -> bool {
    !matches!(error.kind, SourceErrorKind::Fatal | SourceErrorKind::Gone)
}

fn wait_for_node<T>(context: &Context, attempt: impl Fn() -> Result<T>) -> Result<T> {
    loop {
        match attempt() {
            Err(AcquisitionError::Source(error)) if error.kind.is_outage() => {
                log_failure(context, &error);
                if !context.stop.sleep(context.settings.poll_interval.min(START_INTERVAL)) {
                    return Err(error.into());
                }
            }
            result => return result,
        }
    }
}

/// Fills gaps and block times until `feeds_ended`, and then does all that is left. It drops `is_asking` once the
/// node has first been asked for its cluster.
///
/// No failure of the node ends the run, because what the feeds send meanwhile could not be had again.
pub(crate) fn repair_stream(
    context: &Context,
    node: &PacedNode,
    is_asking: Sender<()>,
    feeds_ended: &CancelHandle,
) -> Result {
    let start = || Acquisition::start(context, node, &context.settings.acquisition);
    let mut first_start = match start() {
        Err(error) if !matches!(error, AcquisitionError::Source(_)) => {
            // The feeds must find the run stopped when they are let go.
            context.fail(error);
            return Ok(());
        }
        result => Some(result),
    };
    drop(is_asking);

    let _tip_watch = node.watch_tip();
    let (mut run, mut repair, mut repair_began) = (None, StreamRepair::default(), Instant::now());
    while !context.is_cancelled() {
        let is_last = feeds_ended.is_cancelled();
        if is_last || repair_began.elapsed() >= REPAIR_RETRY {
            (repair, repair_began) = (StreamRepair::default(), Instant::now());
        }
        let mut poll = || {
            let run = match &mut run {
                Some(run) => run,
                None => run.insert(first_start.take().unwrap_or_else(start)?),
            };
            while !context.is_cancelled() && repair.round(run)? {}
            Ok(())
        };
        let pause = pause_after(context, poll())?;
        if is_last {
            break;
        }
        feeds_ended.sleep(pause);
    }
    Ok(())
}

/// Settles the provisional slots of streams until `stream_ended`, and then all that the node has finalized.
///
/// It trails the finalized tip by one pause, in which a feed's own statuses settle those slots with no request.
pub(crate) fn settle_stream(context: &Context, node: &PacedNode, stream_ended: &CancelHandle) -> Result {
    let (mut run, mut settler, mut began) = (None, Settler::default(), Instant::now());
    while !context.is_cancelled() {
        let is_last = stream_ended.is_cancelled();
        if is_last || began.elapsed() >= REPAIR_RETRY {
            (settler, began) = (Settler::default(), Instant::now());
        }
        let mut poll = || {
            let run = match &mut run {
                Some(run) => run,
                None if !Settler::has_work(context.storage())? => return Ok(()),
                None => run.insert(Acquisition::start(context, node, &context.settings.acquisition)?),
            };
            if is_last {
                settler.look(run)?;
            }
            let start = Instant::now();
            while !context.is_cancelled()
                && settler.round(run)?
                && (is_last || start.elapsed() < REPAIR_INTERVAL)
            {}
            settler.take_forked_slots();
            if is_last { Ok(()) } else { settler.look(run) }
        };
        let pause = pause_after(context, poll())?;
        if is_last {
            break;
        }
        stream_ended.sleep(pause);
    }
    Ok(())
}

/// How long to wait before a stream asks its node again.
fn pause_after(context: &Context, result: Result) -> Result<Duration> {
    match result {
        Ok(()) => Ok(REPAIR_INTERVAL),
        Err(AcquisitionError::Source(error)) => {
            log_failure(context, &error);
            Ok(if may_pass(&error) { REPAIR_INTERVAL } else { REFUSAL_PAUSE })
        }
        Err(error) => Err(error),
    }
}

fn log_failure(context: &Context, error: &SourceError) {
    if !context.is_cancelled() {
        context.notify(RunEvent::SourceFailed(error));
        tracing::warn!("{}; trying again later", error.message.escape_debug());
    }
}
