//! Holds a live feed's updates against the node before they count.

use std::sync::Arc;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use kb_sol_engine::Signature;
use kb_sol_engine::acquisition::{Acquisition, AcquisitionError, ClusterCheck, SlotGuard};
use kb_sol_engine::sources::SourceErrorKind;

use crate::context::Context;
use crate::node::PacedNode;
use crate::retry::Pauses;

/// A feed waits this long for a node that trails it or does not answer. The check then goes on beside it.
const CLUSTER_WAIT: Duration = Duration::from_secs(20);
const TIP_WAIT: Duration = Duration::from_secs(5);
/// A feed whose slots are all doubted costs one request in this time.
const DOUBT_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct FeedCheck {
    context: Arc<Context>,
    node: PacedNode,
    feed: String,
    has_checked_cluster: bool,
    from_slot: Option<u64>,
    guard: SlotGuard,
    /// The node's tip and when it was asked for, while the feed's slots are doubted.
    doubt: Option<(u64, Instant)>,
}

impl FeedCheck {
    pub(crate) fn new(context: Arc<Context>, node: PacedNode, feed: &str) -> Self {
        let (feed, guard) = (feed.into(), SlotGuard::new(None));
        Self { context, node, feed, has_checked_cluster: false, from_slot: None, guard, doubt: None }
    }

    pub(crate) fn connect(&mut self, from_slot: Option<u64>) {
        (self.from_slot, self.guard, self.doubt) = (from_slot, SlotGuard::new(from_slot), None);
    }

    /// Asks the node for the feed's first transaction, and fails the run if the feed is on another cluster.
    pub(crate) fn check_cluster(&mut self, signature: Signature, slot: u64) {
        if std::mem::replace(&mut self.has_checked_cluster, true) {
            return;
        }
        let (context, node, feed, from_slot) =
            (self.context.clone(), self.node.clone(), self.feed.clone(), self.from_slot);
        let (may_go_on, verdict) = mpsc::channel();
        std::thread::spawn(move || {
            ask_until_known(&context, &node, &feed, (signature, slot), from_slot, &may_go_on)
        });
        if verdict.recv_timeout(CLUSTER_WAIT) == Ok(ClusterCheck::Same) {
            self.guard.accepts(slot, || Some(slot));
        }
    }

    /// Whether an update of `slot` may count towards coverage.
    pub(crate) fn accepts(&mut self, slot: u64) -> bool {
        let (was_doubted, mut tip) = (self.doubt.is_some(), None);
        let is_accepted = self.guard.accepts(slot, || {
            let recent = self.doubt.filter(|(_, time)| time.elapsed() < DOUBT_INTERVAL);
            tip = recent.or_else(|| Some((self.node.tip_within(TIP_WAIT)?, Instant::now())));
            tip.map(|(slot, _)| slot)
        });
        self.doubt = tip.filter(|_| !is_accepted);
        if let Some((tip, _)) = self.doubt.filter(|_| !was_doubted) {
            tracing::warn!(
                "{}: slot {slot} is too far from the node's tip, {tip}, to cover anything",
                self.feed
            );
        }
        is_accepted
    }
}

fn ask_until_known(
    context: &Context,
    node: &PacedNode,
    feed: &str,
    transaction: (Signature, u64),
    from_slot: Option<u64>,
    may_go_on: &Sender<ClusterCheck>,
) {
    let mut pauses = Pauses::after_failures();
    loop {
        let run = Acquisition::start(context, node, &context.settings.acquisition);
        match run.and_then(|run| run.check_feed(feed, transaction, from_slot)) {
            Ok(ClusterCheck::NodeBehind) => {}
            Ok(verdict) => return may_go_on.send(verdict).unwrap_or(()),
            Err(AcquisitionError::Source(error)) if error.kind.is_outage() => {
                may_go_on.send(ClusterCheck::Unknown).unwrap_or(());
            }
            Err(AcquisitionError::Source(error)) => {
                return tracing::warn!(
                    "{}; the cluster of {feed} is not checked",
                    error.message.escape_debug()
                );
            }
            Err(error) => return context.fail(error),
        }
        if !context.stop.sleep(pauses.next(SourceErrorKind::Transient)) {
            return;
        }
    }
}
