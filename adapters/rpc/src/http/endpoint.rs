//! A node's URL. Providers put keys in paths and queries, so only scheme, host and port are ever shown.

use kb_sol_engine::{ParseError, Source};
use ureq::http::Uri;

/// Shorter pieces of a URL are words such as `v2`, and hiding them would garble messages.
const SHORTEST_SECRET: usize = 4;

#[derive(Clone)]
pub(super) struct Endpoint {
    pub(super) uri: Uri,
    /// Every observation starts as this.
    pub(super) source: Source,
    /// Longest first, so that none is hidden only in part.
    secrets: Vec<String>,
}

impl Endpoint {
    pub(super) fn parse(url: &str) -> Result<Self, ParseError> {
        let invalid = || ParseError::expected("an http:// or https:// URL");
        let uri: Uri = url.trim().parse().map_err(|_| invalid())?;
        let scheme =
            uri.scheme_str().filter(|scheme| ["http", "https"].contains(scheme)).ok_or_else(invalid)?;
        let authority = uri.authority().ok_or_else(invalid)?.as_str();
        let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));

        // With `&` typed for `/?`, the key would pass for a part of the host.
        if !host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c)) {
            return Err(invalid());
        }
        let mut source = Source::new(host);
        (source.endpoint, source.protocol) = (Some(format!("{scheme}://{host}")), Some(scheme.into()));
        let values = uri
            .query()
            .unwrap_or_default()
            .split('&')
            .map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
        let pieces = user.split(':').chain(uri.path().split('/')).chain(values);
        // A server that quotes a key may have decoded it first.
        let between_escapes = pieces
            .clone()
            .flat_map(|piece| piece.split('%').enumerate().filter_map(|(i, part)| part.get(i.min(1) * 2..)));
        let mut secrets: Vec<_> = pieces
            .chain(between_escapes)
            .filter(|piece| piece.len() >= SHORTEST_SECRET)
            .map(String::from)
            .collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(Self { source, secrets, uri })
    }

    /// Text from the server or the HTTP library, either of which may quote the URL.
    pub(super) fn scrubbed(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}
