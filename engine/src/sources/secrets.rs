//! Finds a URL's secrets in what a server sends back, however the server has encoded them.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::percent_decode_str;

/// Shorter pieces of a URL are words such as `v2`, and hiding them would garble messages.
const SHORTEST_SECRET: usize = 4;
/// A secret that is cut off is still hidden once so many of its characters match.
const SHORTEST_PREFIX: usize = 12;

/// One character of a secret: each way to write it, longest first. Case is ignored.
type Spellings = Vec<Vec<u8>>;

#[derive(Clone, Default)]
pub(super) struct Secrets(Vec<Vec<Spellings>>);

impl Secrets {
    pub(super) fn of_url(user_info: Option<&str>, path: &str, query: &str) -> Self {
        let values = query.split('&').map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
        // A Basic header holds this in base64, even where the password is short or absent.
        let credentials =
            user_info.map(|user| if user.contains(':') { user.into() } else { format!("{user}:") });
        let pieces =
            user_info.into_iter().flat_map(|user| user.splitn(2, ':')).chain(path.split('/')).chain(values);

        let mut secrets = Self::default();
        for piece in pieces.filter(|piece| piece.len() >= SHORTEST_SECRET).chain(credentials.as_deref()) {
            secrets.add(piece.as_bytes());
            secrets.add(&percent_decode_str(piece).collect::<Vec<_>>());
        }
        secrets
    }

    pub(super) fn add(&mut self, secret: &[u8]) {
        let mut forms = vec![String::from_utf8_lossy(secret).into_owned(), const_hex::encode(secret)];
        for engine in [STANDARD_NO_PAD, URL_SAFE_NO_PAD] {
            forms.push(engine.encode(secret));
            // Within a longer text it starts at any of three offsets, and shares its outer digits with its neighbours.
            let groups = (0..3).filter_map(|skip| secret.get(skip..)).map(|rest| &rest[..rest.len() / 3 * 3]);
            forms.extend(
                groups.filter(|groups| groups.len() > SHORTEST_SECRET).map(|groups| engine.encode(groups)),
            );
        }
        for form in forms.iter().filter(|form| !form.is_empty()) {
            let pattern = form.chars().map(spellings).collect();
            if !self.0.contains(&pattern) {
                self.0.push(pattern);
            }
        }
    }

    /// `text` with `***` for each secret.
    pub(super) fn redact(&self, text: &[u8]) -> Vec<u8> {
        let (mut redacted, mut hidden_until) = (Vec::with_capacity(text.len()), 0);
        // Every position is tried, because secrets may overlap.
        for (at, byte) in text.iter().enumerate() {
            let length = self.0.iter().filter_map(|secret| match_length(secret, &text[at..])).max();
            if at >= hidden_until {
                redacted.extend(length.map_or(std::slice::from_ref(byte), |_| b"***"));
            }
            hidden_until = hidden_until.max(at + length.unwrap_or(0));
        }
        redacted
    }
}

fn match_length(secret: &[Spellings], text: &[u8]) -> Option<usize> {
    let mut length = 0;
    for (count, spellings) in secret.iter().enumerate() {
        let is_next = |spelling: &&Vec<u8>| {
            text[length..].get(..spelling.len()).is_some_and(|next| next.eq_ignore_ascii_case(spelling))
        };
        match spellings.iter().find(is_next) {
            Some(spelling) => length += spelling.len(),
            None => return (count >= SHORTEST_PREFIX).then_some(length),
        }
    }
    Some(length)
}

/// As it is, and as URLs, forms, JSON, HTML and Rust's `Debug` escape it.
fn spellings(c: char) -> Spellings {
    let mut spellings = vec![c.to_string()];
    if !c.is_ascii_alphanumeric() {
        let percent: String = c.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect();
        let json = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
        let code = u32::from(c);
        spellings.extend([percent.replace('%', "%25"), percent, json, format!("\\{c}")]);
        spellings.extend([format!("&#{code};"), format!("&#x{code:x};"), c.escape_unicode().to_string()]);
        let named = [(' ', "+"), ('+', " "), ('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;")];
        spellings.extend(named.iter().filter(|(plain, _)| *plain == c).map(|(_, name)| name.to_string()));
    }
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
    spellings.into_iter().map(String::into_bytes).collect()
}
