//! What a server is started with, and why it may not start.

use std::net::SocketAddr;
use std::time::Duration;

use kb_sol_engine::StoreError;

const SHORTEST_TOKEN: usize = 16;

/// Where to listen, whom to answer, and the limits.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Port 0 takes a free port. An address beyond loopback needs a `token`.
    pub listen: SocketAddr,
    /// If given, every request must have it, as a bearer token or as the password of Basic authentication.
    pub token: Option<String>,
    /// Further names that a `Host` header may have.
    pub hosts: Vec<String>,
    /// How long a request may wait for the store and read it.
    pub query_timeout: Duration,
    /// The most open connections. Half of them may follow the feed.
    pub max_connections: u16,
}

impl Options {
    /// With no token, ten seconds for a request and 256 connections.
    pub fn new(listen: SocketAddr) -> Self {
        Self {
            listen,
            token: None,
            hosts: Vec::new(),
            query_timeout: Duration::from_secs(10),
            max_connections: 256,
        }
    }

    pub(crate) fn is_on_loopback(&self) -> bool {
        self.listen.ip().to_canonical().is_loopback()
    }

    pub(crate) fn check(&self) -> Result<(), ServeError> {
        match &self.token {
            None if !self.is_on_loopback() => Err(ServeError::NeedsToken),
            Some(token)
                if token.len() < SHORTEST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic()) =>
            {
                Err(ServeError::WeakToken)
            }
            _ => Ok(()),
        }
    }
}

impl std::fmt::Debug for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Options").field("listen", &self.listen).finish_non_exhaustive()
    }
}

/// Why a server could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum ServeError {
    #[error("listening beyond loopback needs a token")]
    NeedsToken,
    #[error("a token has at least {SHORTEST_TOKEN} ASCII characters, and no spaces")]
    WeakToken,
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, std::io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}
