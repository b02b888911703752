//! From a request to the part of the site that answers it.

use std::sync::Arc;

use hyper::http::request::Parts;
use percent_encoding::percent_decode_str;
use tokio::sync::{Notify, Semaphore};

use crate::guard::Guard;
use crate::readers::Readers;
use crate::reply::{self, Failure, Response, Result};
use crate::{api, assets, pages};

pub(crate) struct Site {
    pub(crate) readers: Arc<Readers>,
    pub(crate) guard: Guard,
    /// A permit for each client that may follow the feed.
    pub(crate) feeds: Arc<Semaphore>,
}

/// One connection.
pub(crate) struct Client {
    /// False over the limit of connections.
    pub(crate) is_admitted: bool,
    /// Notified whenever the client asks for something, or takes a part of the feed.
    pub(crate) progress: Arc<Notify>,
}

impl Site {
    pub(crate) async fn answer(&self, request: &Parts, client: &Client) -> Response {
        self.route(request, client).await.unwrap_or_else(|failure| {
            if failure.status.is_server_error() {
                tracing::warn!("{}", kb_sol_views::text::escaped(&failure.message));
            }
            failure.mark(match request.uri.path().split('/').nth(1) {
                Some("api") => reply::whole(reply::JSON, failure.to_json()),
                _ => pages::of_failure(&failure),
            })
        })
    }

    async fn route(&self, request: &Parts, client: &Client) -> Result<Response> {
        self.guard.admit(request)?;
        if !client.is_admitted {
            return Err(Failure::unavailable(
                "too many connections; `kb-sol serve --max-connections` allows more",
            ));
        }
        let segments = request.uri.path().split('/').filter(|segment| !segment.is_empty());
        let path = Vec::from_iter(
            segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned()),
        );
        match borrowed(&path)[..] {
            ["assets", version, name] => assets::get(version, name),
            ["api", "v1", ref rest @ ..] => api::answer(self, request, rest, client).await,
            ["api", ..] => Err(api::no_such_endpoint()),
            _ => {
                let query = request.uri.query().unwrap_or_default().to_owned();
                self.readers.read(move |store| pages::answer(store, &borrowed(&path), &query)).await
            }
        }
    }
}

fn borrowed(path: &[String]) -> Vec<&str> {
    path.iter().map(String::as_str).collect()
}
