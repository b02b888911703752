//! A server's URL. Providers put keys in paths and queries, so only scheme, host and port are ever shown.

use super::{SourceError, SourceErrorKind};
use crate::{Input, Source};

/// Shorter pieces of a URL are words such as `v2`, and hiding them would garble messages.
const SHORTEST_SECRET: usize = 4;
const LONGEST_CAUSE: usize = 300;

/// What may be said of a server, and what may not.
#[derive(Clone)]
pub struct Endpoint {
    /// Every observation starts as this.
    pub source: Source,
    /// Longest first, so that none is hidden only in part.
    secrets: Vec<String>,
}

impl Endpoint {
    /// `None` unless `url` has one of `schemes` and a host. `token` is a secret that travels beside the URL.
    pub fn parse(url: &str, schemes: [&str; 2], token: Option<&str>) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        let scheme = schemes.into_iter().find(|known| known.eq_ignore_ascii_case(scheme))?;
        let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        // With `&` typed for `/?`, the key would pass for a part of the host.
        if host.is_empty() || !host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c)) {
            return None;
        }
        let mut source = Source::new(host);
        (source.endpoint, source.protocol) = (Some(format!("{scheme}://{host}")), Some(scheme.into()));

        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let values =
            query.split(['&', '#']).map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
        let pieces = user.split(':').chain(path.split(['/', '#'])).chain(values);
        // A server that quotes a key may have decoded it first.
        let between_escapes = pieces
            .clone()
            .flat_map(|piece| piece.split('%').enumerate().filter_map(|(i, part)| part.get(i.min(1) * 2..)));
        let mut secrets: Vec<_> = pieces
            .chain(between_escapes)
            .filter(|piece| piece.len() >= SHORTEST_SECRET)
            .chain(token.filter(|token| !token.is_empty()))
            .map(String::from)
            .collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Some(Self { source, secrets })
    }

    /// The same server as the `kind` of feed that `method` subscribes to. It is a provider of its own, because
    /// one host may serve JSON-RPC too.
    pub fn of_feed(mut self, kind: &str, method: &str) -> Self {
        self.source.provider = format!("{kind} {}", self.source.provider);
        (self.source.method, self.source.origin) = (Some(method.into()), Some(self.source.provider.clone()));
        self
    }

    /// Says that `input` came from `source`, and takes the secrets out of a refusal.
    pub fn attribute(&self, input: &mut Input, source: Source) {
        let own = input.as_mut().map_or_else(|refusal| &mut refusal.source, |sighting| &mut sighting.source);
        *own = Source { size: own.size, ..source };
        if let Err(refusal) = input {
            refusal.cause = self.scrubbed(&refusal.cause);
            refusal.payload = refusal.payload.as_deref().map(|payload| self.scrubbed_bytes(payload));
        }
    }

    /// A failure of the request that `source` describes. `cause` may quote secrets.
    pub fn error(
        &self,
        (kind, code): (SourceErrorKind, String),
        (cause, advice): (&str, &str),
        source: Source,
    ) -> Box<SourceError> {
        let cause: String = self.scrubbed(cause).chars().take(LONGEST_CAUSE).collect();
        let message = format!("{}: {cause}{advice}", source.origin.as_ref().unwrap_or(&source.provider));
        Box::new(SourceError { kind, code, message, source })
    }

    fn scrubbed(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }

    fn scrubbed_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        let parts = bytes.utf8_chunks();
        parts.flat_map(|part| [self.scrubbed(part.valid()).as_bytes(), part.invalid()].concat()).collect()
    }
}
