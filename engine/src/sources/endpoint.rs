//! A server's URL. Providers put keys in paths and queries, so only scheme, host and port are ever shown.

use std::time::Duration;

use http::Uri;

use super::secrets::Secrets;
use super::{SourceError, SourceErrorKind};
use crate::{Input, Source};

/// How long a client waits for a server, unless it is told otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

const LONGEST_CAUSE: usize = 300;

/// A server as a client may name it in observations and errors, and the secrets that it must keep out of them.
#[derive(Clone)]
pub struct Endpoint {
    source: Source,
    secrets: Secrets,
}

impl Endpoint {
    /// `None` unless `url` has one of `schemes` and a host.
    pub fn parse(url: &str, schemes: [&str; 2]) -> Option<Self> {
        let uri: Uri = url.parse().ok()?;
        let scheme = schemes.into_iter().find(|known| uri.scheme().is_some_and(|scheme| scheme == *known))?;
        let host = match uri.port() {
            Some(port) => format!("{}:{port}", uri.host()?),
            None => uri.host()?.into(),
        };
        // With `&` typed for `/?`, or a `/` in the password, a secret would pass for a part of the host or the port.
        let user = uri.authority()?.as_str().strip_suffix(&host)?;
        let is_plain = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c));
        if uri.host()?.is_empty() || !is_plain(&host) || !(user.is_empty() || user.ends_with('@')) {
            return None;
        }
        let mut source = Source::new(&host);
        (source.endpoint, source.protocol) = (Some(format!("{scheme}://{host}")), Some(scheme.into()));
        let secrets = Secrets::of_url(user.strip_suffix('@'), uri.path(), uri.query().unwrap_or_default());
        Some(Self { source, secrets })
    }

    /// Adds a secret that travels beside the URL, such as a token in a header.
    pub fn hide(&mut self, secret: &str) {
        self.secrets.add(secret.as_bytes());
    }

    /// The same server as the `kind` of feed that `method` subscribes to. It is a provider of its own, because
    /// one host may serve JSON-RPC too.
    pub fn of_feed(mut self, kind: &str, method: &str) -> Self {
        self.source.provider = format!("{kind} {}", self.source.provider);
        (self.source.method, self.source.origin) = (Some(method.into()), Some(self.source.provider.clone()));
        self
    }

    /// What every observation of this server starts as.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Says that `input` came from `source`, and takes the secrets out of a refusal.
    pub fn attribute(&self, input: &mut Input, source: Source) {
        let own = input.as_mut().map_or_else(|refusal| &mut refusal.source, |sighting| &mut sighting.source);
        *own = Source { size: own.size, ..source };
        if let Err(refusal) = input {
            refusal.cause = self.printable(&refusal.cause);
            refusal.payload = refusal.payload.as_deref().map(|payload| self.secrets.redact(payload));
        }
    }

    /// A failure of the request that `source` describes. `cause` may quote secrets, and `remedy` may be empty.
    pub fn error(
        &self,
        kind: SourceErrorKind,
        code: String,
        cause: &str,
        remedy: &str,
        source: Source,
    ) -> Box<SourceError> {
        let cause: String = self.printable(cause).chars().take(LONGEST_CAUSE).collect();
        let separator = if remedy.is_empty() { "" } else { "; " };
        let message =
            format!("{}: {cause}{separator}{remedy}", source.origin.as_ref().unwrap_or(&source.provider));
        Box::new(SourceError { kind, code, message, source })
    }

    /// PostgreSQL's text cannot hold NUL.
    fn printable(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.secrets.redact(text.as_bytes())).replace('\0', "\u{fffd}")
    }
}

impl std::fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Endpoint").field("provider", &self.source.provider).finish_non_exhaustive()
    }
}
