//! Opens and checks a store's own connections.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use diesel::r2d2::{self, ManageConnection, Pool, R2D2Connection};
use diesel::{ConnectionError, ConnectionResult};

/// A connection that is ready for use.
pub(crate) struct Opened<C> {
    pub(crate) connection: C,
    /// Whether the database has changed in a way that this connection cannot follow.
    pub(crate) is_outdated: Box<dyn Fn() -> bool + Send>,
}

pub(crate) type Open<C> = fn(&str) -> ConnectionResult<Opened<C>>;

pub(crate) struct Manager<C> {
    location: String,
    open: Open<C>,
    first: Mutex<Option<Opened<C>>>,
    opened: Arc<AtomicU64>,
}

/// The first connection is opened here, however long a busy server or pooler takes. The pool itself would give up on
/// it after its timeout, and keep trying a wrong address until then.
pub(crate) fn build<C: R2D2Connection + Send + 'static>(
    location: &str,
    size: u32,
    open: Open<C>,
) -> ConnectionResult<OwnPool<C>> {
    let (first, opened) = (Mutex::new(Some(open(location)?)), Arc::<AtomicU64>::default());
    let manager = Manager { location: location.into(), open, first, opened: opened.clone() };
    let pool = Pool::builder()
        .max_size(size)
        .min_idle(Some(0))
        .max_lifetime(None)
        .connection_timeout(Duration::from_secs(3))
        .error_handler(Box::new(r2d2::NopErrorHandler));
    // An in-memory database lasts only as long as its one connection.
    let pool = if size == 1 { pool.idle_timeout(None) } else { pool }.build_unchecked(manager);
    Ok(OwnPool { pool, location: location.into(), opened })
}

/// A pool that closes its one SQLite connection as it is dropped, which folds the `-wal` file in and removes it. r2d2's
/// own thread may hold the pool a moment longer, and the process can end first.
pub(crate) struct OwnPool<C: R2D2Connection + Send + 'static> {
    pub(crate) pool: Pool<Manager<C>>,
    pub(crate) location: String,
    opened: Arc<AtomicU64>,
}

impl<C: R2D2Connection + Send + 'static> OwnPool<C> {
    /// How many connections it has opened.
    pub(crate) fn opened(&self) -> u64 {
        self.opened.load(Ordering::Relaxed)
    }
}

impl<C: R2D2Connection + Send + 'static> Drop for OwnPool<C> {
    fn drop(&mut self) {
        if let Some(mut opened) = (self.pool.max_size() == 1).then(|| self.pool.try_get()).flatten() {
            opened.is_outdated = Box::new(|| true);
        }
    }
}

impl<C: R2D2Connection + Send + 'static> ManageConnection for Manager<C> {
    type Connection = Opened<C>;
    type Error = ConnectionError;

    fn connect(&self) -> ConnectionResult<Opened<C>> {
        self.opened.fetch_add(1, Ordering::Relaxed);
        let first = self.first.lock().unwrap_or_else(PoisonError::into_inner).take();
        first.map_or_else(|| (self.open)(&self.location), Ok)
    }

    fn is_valid(&self, opened: &mut Opened<C>) -> ConnectionResult<()> {
        if (opened.is_outdated)() {
            return Err(ConnectionError::BadConnection("the database has changed".into()));
        }
        opened.connection.batch_execute("BEGIN; COMMIT").map_err(ConnectionError::CouldntSetupConfiguration)
    }

    fn has_broken(&self, opened: &mut Opened<C>) -> bool {
        std::thread::panicking() || opened.connection.is_broken() || (opened.is_outdated)()
    }
}
