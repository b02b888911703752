//! The socket and its connections.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use kb_sol_engine::StoreError;
use kb_sol_views::ReadStore;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, Semaphore};
use tokio::time::{sleep, timeout};

use crate::guard::Guard;
use crate::options::{Options, ServeError};
use crate::readers::Readers;
use crate::routes::{Client, Site};

/// For a request's head to arrive, which also closes idle connections.
const HEAD_TIMEOUT: Duration = Duration::from_secs(15);
/// For a client to take a response, or the next part of the feed.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_HEAD: usize = 32 << 10;
/// So many connections over the limit are told so. Further ones are closed at once.
const MOST_REFUSALS: usize = 32;
const PAUSE: Duration = Duration::from_millis(50);

/// A server that listens, and answers once it is [run](Self::run).
pub struct Server {
    listener: std::net::TcpListener,
    address: SocketAddr,
    options: Options,
    site: Arc<Site>,
}

impl Server {
    /// Opens the store a few times, once for each request that can read at the same time, and listens.
    pub fn bind<S: ReadStore + Send + Sync + 'static>(
        options: Options,
        open: impl Fn() -> Result<S, StoreError>,
    ) -> Result<Self, ServeError> {
        options.check()?;
        let site = Arc::new(Site {
            readers: Arc::new(Readers::open(open, options.query_timeout)?),
            guard: Guard::new(&options),
            feeds: Arc::new(Semaphore::new(options.max_connections.div_ceil(2).into())),
        });
        let listen = || {
            let listener = std::net::TcpListener::bind(options.listen)?;
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?, listener))
        };
        let (address, listener) = listen().map_err(|error| ServeError::Listen(options.listen, error))?;
        Ok(Self { listener, address, options, site })
    }

    /// Where it listens, with the port that it got.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `is_stopped`, which it asks several times a second. Do not call it from async code.
    pub fn run(self, is_stopped: impl Fn() -> bool) -> Result<(), ServeError> {
        let Self { listener, address, options, site } = self;
        let failed = |error| ServeError::Listen(address, error);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let served = runtime.block_on(async {
            tokio::spawn(site.readers.clone().watch());
            tokio::spawn(accept(TcpListener::from_std(listener)?, options, site));
            while !is_stopped() {
                sleep(PAUSE).await;
            }
            Ok(())
        });
        runtime.shutdown_timeout(Duration::from_secs(1));
        served.map_err(failed)
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

async fn accept(listener: TcpListener, options: Options, site: Arc<Site>) {
    let [places, refusals] =
        [options.max_connections.into(), MOST_REFUSALS].map(|count| Arc::new(Semaphore::new(count)));
    let patience = options.query_timeout.saturating_add(STALL_TIMEOUT);
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            // As a rule the process is out of file descriptors, until a connection ends.
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                sleep(PAUSE * 10).await;
                continue;
            }
        };
        let place = places.clone().try_acquire_owned();
        let client = Client { is_admitted: place.is_ok(), progress: Arc::new(Notify::new()) };
        let Ok(place) = place.or_else(|_| refusals.clone().try_acquire_owned()) else { continue };
        let site = site.clone();
        tokio::spawn(async move {
            converse(stream, &site, &client, patience).await;
            drop(place);
        });
    }
}

/// Errors of a connection are the client's, and end only that connection.
async fn converse(stream: TcpStream, site: &Site, client: &Client, patience: Duration) {
    stream.set_nodelay(true).ok();
    let service = service_fn(|request: hyper::Request<_>| async move {
        client.progress.notify_one();
        Ok::<_, Infallible>(site.answer(&request.into_parts().0, client).await)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIMEOUT)
            .max_buf_size(LONGEST_HEAD)
            .keep_alive(client.is_admitted)
            .serve_connection(TokioIo::new(stream), service)
    );
    loop {
        tokio::select! {
            _ = &mut connection => return,
            waited = timeout(patience, client.progress.notified()) => if waited.is_err() { return },
        }
    }
}
