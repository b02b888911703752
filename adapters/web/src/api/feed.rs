//! The feed as Server-Sent Events. Each event's data is a line of `kb-sol tail --json`, and its id is that line's cursor.

use std::convert::Infallible;
use std::fmt::Write;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use http_body_util::Either;
use hyper::body::{Body, Bytes, Frame};
use hyper::header::HeaderValue;
use hyper::http::request::Parts;
use kb_sol_engine::feed::{Advance, Cursor, Feed};
use kb_sol_engine::materialize::{FailedSwap, Graduation, Launch, LiquidityEvent, Swap, Trade, Transfer};
use kb_sol_engine::read::MarketFilter;
use kb_sol_views::{ChangeLine, Followed, Valued};
use tokio::sync::{Notify, mpsc, watch};
use tokio::time::{Instant, timeout_at};

use super::{Answer, Endpoint};
use crate::parameters::{self, Arguments, Kind, Parameter, filter_and};
use crate::readers::Readers;
use crate::reply::{self, Failure, Response, Result};
use crate::routes::{Client, Site};
use crate::snapshot::Snapshot;

pub(super) const MEDIA_TYPE: &str = "text/event-stream";
/// Proxies close what stays silent.
const HEARTBEAT: Duration = Duration::from_secs(15);

type ReadBatch = fn(&Snapshot<'_>, &MarketFilter, Start) -> Result<Batch>;

const KINDS: [(&str, ReadBatch); 7] = [
    ("trades", batch::<Valued<Trade>>),
    ("swaps", batch::<Valued<Swap>>),
    ("failed-swaps", batch::<FailedSwap>),
    ("transfers", batch::<Valued<Transfer>>),
    ("launches", batch::<Launch>),
    ("graduations", batch::<Graduation>),
    ("liquidity", batch::<LiquidityEvent>),
];
const KIND_NAMES: [&str; 7] =
    [KINDS[0].0, KINDS[1].0, KINDS[2].0, KINDS[3].0, KINDS[4].0, KINDS[5].0, KINDS[6].0];

pub(crate) const KIND: Parameter =
    Parameter::new("kind", Kind::OneOf(&KIND_NAMES), "Which rows; trades by default");
pub(crate) const AFTER: Parameter = Parameter::text(
    "after",
    "Go on after this cursor, and not from the log's beginning; Last-Event-ID outranks it",
);
const FROM_END: Parameter =
    Parameter::new("from_end", Kind::Flag, "Without a cursor, pass over all that is stored now");

pub(super) fn endpoint() -> Endpoint {
    Endpoint {
        path: "feed",
        summary: "Changes in commit order, as Server-Sent Events whose data is a line of `tail --json`",
        parameters: filter_and(&[], &[KIND, AFTER, FROM_END]),
        schema: serde_json::json!({ "type": "string" }),
        answer: Answer::Feed,
    }
}

#[derive(Clone, Copy)]
enum Start {
    After(Option<Cursor>),
    End,
}

/// What one snapshot gave.
struct Batch {
    text: String,
    /// The id of the last event in the text.
    last_id: Option<Cursor>,
    cursor: Option<Cursor>,
    is_at_end: bool,
}

fn batch<R: Followed>(store: &Snapshot<'_>, filter: &MarketFilter, start: Start) -> Result<Batch> {
    let feed = Feed::<R::Row>::new(store).matching(filter.clone());
    let mut feed = match start {
        Start::After(cursor) => feed.after(cursor),
        Start::End => feed.after_end()?,
    };
    let (mut text, mut last_id) = (String::new(), None);
    let is_at_end = loop {
        let change = match feed.advance()? {
            Advance::Change(change) => change.map(R::of_change),
            Advance::Skipped => break false,
            Advance::End => break true,
        };
        let data = serde_json::to_string(&ChangeLine::new(&change)).map_err(Failure::internal)?;
        write!(text, "id: {}\ndata: {data}\n\n", change.cursor).map_err(Failure::internal)?;
        last_id = Some(change.cursor);
    };
    Ok(Batch { text, last_id, cursor: feed.cursor(), is_at_end })
}

/// The first batch is read before the response begins, so that a wrong filter or cursor gets its status.
pub(super) async fn follow(
    site: &Site,
    request: &Parts,
    arguments: Arguments,
    client: &Client,
) -> Result<Response> {
    let kind = arguments.choice(KIND)?;
    let read = KINDS.iter().find(|(name, _)| *name == kind).map_or(KINDS[0].1, |(_, read)| *read);
    let last_id = request.headers.get("last-event-id").filter(|id| !id.is_empty());
    let last_id =
        last_id.map(|id| parameters::segment("Last-Event-ID", &String::from_utf8_lossy(id.as_bytes())));
    let start = match (last_id.transpose()?.or(arguments.get(AFTER)?), arguments.flag(FROM_END)?) {
        (None, true) => Start::End,
        (cursor, _) => Start::After(cursor),
    };
    let place = site.feeds.clone().try_acquire_owned().map_err(|_| {
        Failure::unavailable("too many clients follow the feed; `kb-sol serve --max-connections` allows more")
    })?;
    let changes = site.readers.changes();
    // An age such as `since=1h` is turned into a time once.
    let (filter, mut first) = (site.readers)
        .read(move |store| {
            arguments.filter(store).and_then(|filter| Ok((filter.clone(), read(store, &filter, start)?)))
        })
        .await?;
    if matches!(start, Start::End) {
        first.mark_its_end();
    }

    let (sender, receiver) = mpsc::channel(1);
    let follower = Follower { readers: site.readers.clone(), read, filter, changes, sender: sender.clone() };
    tokio::spawn(async move {
        tokio::select! {
            () = sender.closed() => {}
            Err(failure) = follower.run(first) => {
                sender.send(format!("event: failure\ndata: {}\n\n", failure.to_json())).await.ok();
            }
        }
        drop(place);
    });
    let mut response =
        reply::with_body(MEDIA_TYPE, Either::Right(Events { receiver, progress: client.progress.clone() }));
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    Ok(response)
}

impl Batch {
    /// An id with no data is no event, and only moves the place from which a client resumes.
    fn mark_its_end(&mut self) {
        if let Some(cursor) = self.cursor.filter(|cursor| self.last_id != Some(*cursor)) {
            self.text += &format!("id: {cursor}\n\n");
            self.last_id = Some(cursor);
        }
    }
}

struct Follower {
    readers: Arc<Readers>,
    read: ReadBatch,
    filter: MarketFilter,
    changes: watch::Receiver<()>,
    sender: mpsc::Sender<String>,
}

impl Follower {
    /// Reads no further than the client has taken.
    async fn run(mut self, mut batch: Batch) -> Result<Infallible> {
        let (mut heartbeat, mut sent_id) = (Instant::now() + HEARTBEAT, None);
        self.sender.send(": kb-sol\n\n".into()).await.ok();
        loop {
            if batch.text.is_empty() && Instant::now() >= heartbeat {
                (batch.text, batch.last_id) = (":\n\n".into(), sent_id);
                batch.mark_its_end();
            }
            if !batch.text.is_empty() {
                self.sender.send(batch.text).await.ok();
                (heartbeat, sent_id) = (Instant::now() + HEARTBEAT, batch.last_id);
            }
            if batch.is_at_end {
                timeout_at(heartbeat, self.changes.changed()).await.ok();
            }
            let (read, filter, start) = (self.read, self.filter.clone(), Start::After(batch.cursor));
            batch = self.readers.read(move |store| read(store, &filter, start)).await?;
        }
    }
}

/// The body of the feed's response.
pub(crate) struct Events {
    receiver: mpsc::Receiver<String>,
    progress: Arc<Notify>,
}

impl Body for Events {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<std::result::Result<Frame<Bytes>, Infallible>>> {
        self.receiver.poll_recv(context).map(|text| {
            self.progress.notify_one();
            text.map(|text| Ok(Frame::data(text.into())))
        })
    }
}
