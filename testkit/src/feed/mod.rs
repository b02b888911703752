//! Helius and Yellowstone servers on loopback, which do on each connection what a script says.

pub mod forks;
mod grpc;
mod relay;
mod websocket;

use std::net::{TcpListener, TcpStream};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};
pub use yellowstone_grpc_proto::prelude::SlotStatus;
use yellowstone_grpc_proto::prelude::subscribe_update::UpdateOneof;
use yellowstone_grpc_proto::prelude::{
    SubscribeUpdateBlockMeta, SubscribeUpdatePing, SubscribeUpdateSlot, UnixTimestamp,
};

use crate::node::API_KEY;
use crate::{helius_notification, protobuf};
pub use relay::{Authority, Pace, Relay};

/// Which server.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// WebSocket. It wants [`API_KEY`] in the URL.
    Helius,
    /// gRPC. It wants [`API_KEY`] as the token.
    Yellowstone,
}

/// What a server does next. After its last step it stalls: it answers pings, and sends nothing.
#[derive(Debug, Clone)]
pub enum Step {
    /// Sends these bytes as one message.
    Send(Vec<u8>),
    /// Waits.
    Until(Instant),
    /// Ends the subscription with this JSON-RPC or gRPC code, and a message that quotes the key.
    Fail(i64),
    /// Closes the connection without a word.
    Drop,
}

impl Kind {
    /// The flag of `kb-sol stream`.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Helius => "--helius",
            Self::Yellowstone => "--yellowstone",
        }
    }

    /// Sends a `getTransaction` result.
    pub fn transaction(self, result: &Value) -> Step {
        Step::Send(match self {
            Self::Helius => helius_notification(result).to_string().into(),
            Self::Yellowstone => protobuf::transaction_update(result),
        })
    }

    /// Sends the results of one block, whose parent is `parent_slot`, and then announces the block.
    pub fn block(self, results: &[Value], parent_slot: u64) -> Vec<Step> {
        let (slot, time) =
            (results[0]["slot"].as_u64().expect("it has a slot"), results[0]["blockTime"].as_i64());
        let end = self.announcement(slot, parent_slot, time);
        results.iter().map(|result| self.transaction(result)).chain([end]).collect()
    }

    /// Announces a block in each of `slots`, and sends none of their transactions.
    pub fn empty_blocks(self, slots: RangeInclusive<u64>) -> Vec<Step> {
        slots.map(|slot| self.announcement(slot, slot - 1, None)).collect()
    }

    /// Shows a client that it has joined by the end of `slot`.
    pub fn start_after(self, slot: u64) -> Vec<Step> {
        self.empty_blocks(slot..=slot)
    }

    /// Announces just enough blocks after `slot` for a client to cover it.
    pub fn end_of(self, slot: u64) -> Vec<Step> {
        self.empty_blocks(slot + 1..=slot + if self == Self::Helius { 33 } else { 8 })
    }

    /// Yellowstone's block metadata, or Helius's slot notification with the parent as its root.
    fn announcement(self, slot: u64, parent_slot: u64, time: Option<i64>) -> Step {
        if self == Self::Helius {
            return Step::tip(slot, parent_slot, parent_slot);
        }
        let block_time = time.map(|timestamp| UnixTimestamp { timestamp });
        let meta = SubscribeUpdateBlockMeta { slot, parent_slot, block_time, ..Default::default() };
        Step::Send(protobuf::update(UpdateOneof::BlockMeta(meta)))
    }
}

impl Step {
    /// Helius names its node's newest slot, its parent and its root.
    pub fn tip(slot: u64, parent: u64, root: u64) -> Self {
        let params = json!({"subscription": 8, "result": {"parent": parent, "root": root, "slot": slot}});
        Self::Send(
            json!({"jsonrpc": "2.0", "method": "slotNotification", "params": params}).to_string().into(),
        )
    }

    /// Yellowstone gives a slot's status.
    pub fn status(slot: u64, status: SlotStatus, parent: Option<u64>, bank_id: Option<u64>) -> Self {
        let dead_error = (status == SlotStatus::SlotDead).then(|| "InvalidBlock(TooFewTicks)".into());
        let update = SubscribeUpdateSlot { slot, parent, status: status.into(), dead_error, bank_id };
        Self::Send(protobuf::update(UpdateOneof::Slot(update)))
    }

    /// Yellowstone pings.
    pub fn ping() -> Self {
        Self::Send(protobuf::update(UpdateOneof::Ping(SubscribeUpdatePing {})))
    }
}

/// What a client asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Subscription {
    /// How many came before it.
    pub number: usize,
    pub from_slot: Option<u64>,
    pub commitment: String,
    pub vote: Option<bool>,
    pub failed: Option<bool>,
    pub account_include: Vec<String>,
}

/// `None` means that the client has gone.
type Serve = fn(TcpStream, &Arc<Shared>) -> Option<()>;
type Script = Box<dyn Fn(&Subscription) -> Vec<Step> + Send + Sync>;

struct Shared {
    script: Script,
    subscriptions: Mutex<Vec<Subscription>>,
    sent: AtomicUsize,
    pings: AtomicUsize,
}

impl Shared {
    fn subscribe(&self, mut subscription: Subscription) -> Vec<Step> {
        let mut all = self.subscriptions.lock().expect("the server has not panicked");
        subscription.number = all.len();
        all.push(subscription.clone());
        drop(all);
        (self.script)(&subscription)
    }
}

/// A running server. It lasts as long as the process.
pub struct Feed {
    /// Which it is.
    pub kind: Kind,
    /// Its URL.
    pub url: String,
    shared: Arc<Shared>,
}

impl Feed {
    /// `script` gives the steps for each subscription.
    pub fn start(kind: Kind, script: impl Fn(&Subscription) -> Vec<Step> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("loopback has a free port");
        let address = listener.local_addr().expect("it is bound");
        let (url, serve): (_, Serve) = match kind {
            Kind::Helius => (format!("ws://{address}/?api-key={API_KEY}"), websocket::serve),
            Kind::Yellowstone => (format!("http://{address}"), grpc::serve),
        };
        let (subscriptions, sent, pings) = Default::default();
        let shared = Arc::new(Shared { script: Box::new(script), subscriptions, sent, pings });
        let for_server = shared.clone();
        std::thread::spawn(move || {
            for (stream, shared) in listener.incoming().flatten().zip(std::iter::repeat(for_server)) {
                std::thread::spawn(move || {
                    stream.set_nodelay(true).ok().and_then(|()| serve(stream, &shared))
                });
            }
        });
        Self { kind, url, shared }
    }

    /// Every subscription so far.
    pub fn subscriptions(&self) -> Vec<Subscription> {
        self.shared.subscriptions.lock().expect("the server has not panicked").clone()
    }

    /// How many messages the clients have let it send.
    pub fn sent(&self) -> usize {
        self.shared.sent.load(Ordering::Relaxed)
    }

    /// How many pings the clients have sent.
    pub fn pings(&self) -> usize {
        self.shared.pings.load(Ordering::Relaxed)
    }
}

fn excuse() -> String {
    format!("no luck with {API_KEY}")
}
