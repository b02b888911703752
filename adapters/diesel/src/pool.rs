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

/// How a pool gets its connections, and how many it may have.
pub(crate) struct Source<C> {
    pub(crate) location: String,
    pub(crate) open: fn(&str) -> ConnectionResult<Opened<C>>,
    pub(crate) size: u32,
}

pub(crate) struct Manager<C> {
    source: Source<C>,
    first: Mutex<Option<Opened<C>>>,
    opened: Arc<AtomicU64>,
}

pub(crate) struct OwnPool<C: R2D2Connection + Send + 'static> {
    pub(crate) pool: Pool<Manager<C>>,
    pub(crate) location: String,
    open: fn(&str) -> ConnectionResult<Opened<C>>,
    opened: Arc<AtomicU64>,
}

impl<C: R2D2Connection + Send + 'static> OwnPool<C> {
    /// It hands out `first` before it opens any other.
    pub(crate) fn new(source: Source<C>, first: Option<Opened<C>>) -> Self {
        let (location, open, size) = (source.location.clone(), source.open, source.size);
        let opened = Arc::<AtomicU64>::default();
        let manager = Manager { source, first: Mutex::new(first), opened: opened.clone() };
        let pool = Pool::builder()
            .max_size(size)
            .min_idle(Some(0))
            .max_lifetime(None)
            .connection_timeout(Duration::from_secs(3))
            .error_handler(Box::new(r2d2::NopErrorHandler));
        // An in-memory database lasts only as long as its one connection.
        let pool = if size == 1 { pool.idle_timeout(None) } else { pool }.build_unchecked(manager);
        Self { pool, location, open, opened }
    }

    /// A pool of one more such connection.
    pub(crate) fn single(&self) -> Self {
        Self::new(Source { location: self.location.clone(), open: self.open, size: 1 }, None)
    }

    /// How many connections it has opened.
    pub(crate) fn opened(&self) -> u64 {
        self.opened.load(Ordering::Relaxed)
    }

    /// Closes its connections now. r2d2's own thread may hold a dropped pool a moment longer, and the process can end first.
    pub(crate) fn close(&self) {
        while let Some(mut opened) = self.pool.try_get() {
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
        first.map_or_else(|| (self.source.open)(&self.source.location), Ok)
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
