//! Follows a feed: waits at the end of the change log, and goes on when there is more.

use std::time::{Duration, Instant};

use kb_sol_engine::feed::{Advance, Change, Cursor, Feed, FeedError};
use kb_sol_engine::store::{Listener, Row};

use crate::cancel::{CHECK_INTERVAL, CancelHandle};

/// A store with one writer is as a rule a file at hand, where a look at the log takes microseconds.
const LOCAL_POLL: Duration = Duration::from_millis(10);
const SERVER_POLL: Duration = Duration::from_millis(50);
/// A store that could not be listened to is asked again this often.
const LISTEN_RETRY: Duration = Duration::from_secs(30);

/// A [`Feed`] that waits for changes. It ends when it is cancelled, or after an error that no retry can help.
///
/// It listens for commits where the store can tell of them, and polls where it cannot.
pub struct Tail<'a, R> {
    feed: Feed<'a, R>,
    cancel: CancelHandle,
    listener: Option<Box<dyn Listener>>,
    asked_to_listen: Option<Instant>,
    has_ended: bool,
}

impl<'a, R: Row> Tail<'a, R> {
    /// Follows `feed` from where it is, until `cancel` is cancelled.
    pub fn new(feed: Feed<'a, R>, cancel: CancelHandle) -> Self {
        Self { feed, cancel, listener: None, asked_to_listen: None, has_ended: false }
    }

    /// The [feed's cursor](Feed::cursor).
    pub fn cursor(&self) -> Option<Cursor> {
        self.feed.cursor()
    }

    /// Returns when the log may have grown. That is at once if listening begins or breaks, as a commit may go unheard.
    fn wait(&mut self) {
        let storage = self.feed.storage();
        if let Some(listener) = &mut self.listener {
            let mut heard = Ok(false);
            while heard == Ok(false) && !self.cancel.is_cancelled() {
                heard = listener.wait(CHECK_INTERVAL);
            }
            if let Err(error) = heard {
                tracing::warn!("{error}; connecting again");
                (self.listener, self.asked_to_listen) = (None, None);
            }
        } else if self.asked_to_listen.is_none_or(|time| time.elapsed() >= LISTEN_RETRY) {
            self.listener =
                storage.listen().inspect_err(|error| tracing::warn!("{error}; polling")).ok().flatten();
            self.asked_to_listen = Some(Instant::now());
        } else {
            self.cancel.sleep(if storage.has_one_writer() { LOCAL_POLL } else { SERVER_POLL });
        }
    }
}

impl<R: Row> Iterator for Tail<'_, R> {
    type Item = Result<Change<R>, FeedError>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.has_ended && !self.cancel.is_cancelled() {
            match self.feed.advance() {
                Ok(Advance::Change(change)) => return Some(Ok(change)),
                Ok(Advance::Skipped) => {}
                Ok(Advance::End) => self.wait(),
                Err(error) => {
                    self.has_ended = !matches!(&error, FeedError::Store(error) if error.is_retryable());
                    return Some(Err(error));
                }
            }
        }
        None
    }
}

impl<R: Row> std::fmt::Debug for Tail<'_, R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tail").field("feed", &self.feed).finish_non_exhaustive()
    }
}
