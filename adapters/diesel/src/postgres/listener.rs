//! Wakes readers of the change log with `NOTIFY`, so that an idle one sends the server nothing.

use std::time::{Duration, Instant};

use diesel::connection::SimpleConnection;
use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::{Integer, Text};
use kb_sol_engine::store::Listener;
use kb_sol_engine::{StoreError, StoreErrorKind};

use super::session::{self, OWN_SCHEMA};
use super::url;

/// The payload is the schema's name, because one database may hold several stores.
const CHANNEL: &str = "kb_sol_changes";
/// diesel cannot wait on its socket, so it is asked this often what has arrived there.
const LOOK_INTERVAL: Duration = Duration::from_millis(4);
const ECHO_TIMEOUT: Duration = Duration::from_secs(2);
const POOLER_CHECKS: usize = 3;
/// A connection that only listens would otherwise not notice for hours that its peer has gone.
const KEEPALIVES: &str = "keepalives_idle=10&keepalives_interval=5&keepalives_count=3";

pub(super) fn notify(conn: &mut PgConnection) -> QueryResult<()> {
    conn.batch_execute(&format!("SELECT pg_notify('{CHANNEL}', {OWN_SCHEMA})"))
}

/// Gives `None` behind a pooler that shares connections, and on a standby, which refuses to listen.
pub(super) fn listen(url: &str) -> Result<Option<Box<dyn Listener>>, StoreError> {
    // libpq's own message may quote the URL.
    let open =
        |url: &str| session::open(url).map(|opened| opened.connection).map_err(|_| lost("it cannot connect"));
    let (mut connection, mut other) = (open(&with_keepalives(url))?, open(url)?);
    let subscribe = || -> QueryResult<_> {
        if !can_listen(&mut connection, &mut other)? {
            return Ok(None);
        }
        let schema: String = diesel::select(sql::<Text>(OWN_SCHEMA)).get_result(&mut connection)?;
        connection.batch_execute(&format!("LISTEN {CHANNEL}"))?;
        // Only an echo shows that nothing on the way drops notifications. No store has this payload.
        other.batch_execute(&format!("NOTIFY {CHANNEL}"))?;
        if !hears(&mut connection, "", ECHO_TIMEOUT)? {
            return connection.batch_execute(&format!("UNLISTEN {CHANNEL}")).map(|()| None);
        }
        Ok(Some(Box::new(PgListener { connection, schema }) as _))
    };
    subscribe().map_err(lost)
}

/// A `LISTEN` through a pooler would stay behind on a connection that others use. Two clients of one are given the
/// same server process in turn, or one client is given several.
fn can_listen(own: &mut PgConnection, other: &mut PgConnection) -> QueryResult<bool> {
    let process =
        |conn: &mut PgConnection| diesel::select(sql::<Integer>("pg_backend_pid()")).get_result::<i32>(conn);
    let first = process(own)?;
    for _ in 0..POOLER_CHECKS {
        if process(own)? != first || process(other)? == first || process(own)? != first {
            return Ok(false);
        }
    }
    diesel::select(sql::<diesel::sql_types::Bool>("NOT pg_is_in_recovery()")).get_result(own)
}

fn with_keepalives(url: &str) -> String {
    if url::place_and_query(url).1.is_some_and(|query| query.contains("keepalives")) {
        return url.into();
    }
    url::with_parameters(url, KEEPALIVES)
}

/// Takes all that has arrived, and waits for more until some has `payload`.
fn hears(conn: &mut PgConnection, payload: &str, timeout: Duration) -> QueryResult<bool> {
    let start = Instant::now();
    loop {
        let mut has_heard = false;
        for notification in conn.notifications_iter() {
            has_heard |= notification?.payload == payload;
        }
        if has_heard || start.elapsed() >= timeout {
            return Ok(has_heard);
        }
        std::thread::sleep(LOOK_INTERVAL);
    }
}

fn lost(cause: impl std::fmt::Display) -> StoreError {
    let message = format!("cannot listen for changes: {}", cause.to_string().trim());
    StoreError::new(StoreErrorKind::ConnectionLost, message)
}

struct PgListener {
    connection: PgConnection,
    schema: String,
}

impl Listener for PgListener {
    fn wait(&mut self, timeout: Duration) -> Result<bool, StoreError> {
        hears(&mut self.connection, &self.schema, timeout).map_err(lost)
    }
}
