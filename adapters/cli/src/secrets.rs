//! Keeps a secret that was given in the wrong place out of errors.
//!
//! An error may quote any argument, and so may clap. So every error that ends the process passes through
//! [`Secrets::redact`], which knows the arguments, the environment and the config file.

use std::path::Path;

use anyhow::{Result, ensure};
use ed25519_dalek::SigningKey;
use kb_sol_engine::{Pubkey, Signature};

const HIDDEN: &str = "***";
/// The shortest API keys in use. A word that is shorter is more likely a typing mistake, and worth showing.
const SHORTEST_KEY: usize = 20;
/// Shorter pieces of a URL are words such as `v2`, and hiding them would garble messages.
const SHORTEST_PIECE: usize = 8;
const SHORTEST_SEED_PHRASE: usize = 12;

/// The values of the arguments, of kb-sol's variables and of the config file.
pub(crate) struct Secrets(Vec<String>);

impl Secrets {
    pub(crate) fn of_process() -> Self {
        let variables =
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"KB_SOL_"));
        let texts = std::env::args_os().skip(1).chain(variables.map(|(_, value)| value));
        Self(texts.map(|text| value_of(&text.to_string_lossy()).to_owned()).collect())
    }

    pub(crate) fn add(&mut self, value: &str) {
        self.0.push(value.trim().to_owned());
    }

    /// A secret key has the shape of a signature, so it would be sent to a node, or become the name of a file.
    pub(crate) fn refuse_keypairs(&self) -> Result<()> {
        ensure!(
            !self.0.iter().any(|value| is_keypair(value)),
            "an argument is a secret key, and was not stored or sent; give a public address or a signature"
        );
        Ok(())
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        let mut replacements: Vec<_> = self.0.iter().flat_map(|value| replacements(value)).collect();
        // Longest first, so that none is hidden only in part.
        replacements.sort_by_key(|(secret, _)| std::cmp::Reverse(secret.len()));
        replacements.iter().fold(text.to_owned(), |text, (secret, shown)| text.replace(secret, shown))
    }
}

/// The value in `--flag=value`, or else the whole argument.
fn value_of(argument: &str) -> &str {
    argument
        .split_once('=')
        .filter(|_| argument.starts_with("--"))
        .map_or(argument, |(_, value)| value)
        .trim()
}

/// Whether it is 64 bytes, in base58, hex or a JSON array, whose second half is the public key of the first.
fn is_keypair(value: &str) -> bool {
    let base58 = value.parse::<Signature>().ok().map(|signature| signature.as_bytes().to_vec());
    let bytes = base58.or_else(|| const_hex::decode(value).ok()).or_else(|| serde_json::from_str(value).ok());
    let bytes = bytes.and_then(|bytes| <[u8; 64]>::try_from(bytes).ok());
    bytes.is_some_and(|bytes| SigningKey::from_keypair_bytes(&bytes).is_ok())
}

/// What to hide of one value, and what to show in its place.
fn replacements(value: &str) -> Vec<(&str, String)> {
    if Path::new(value).exists() {
        return Vec::new();
    }
    if !is_url(value) {
        return Vec::from_iter(may_be_key(value).then(|| (value, HIDDEN.into())));
    }
    let (scheme, rest) = value.split_at(value.find("://").map_or(0, |end| end + "://".len()));
    let (user, address) = rest.rsplit_once('@').unwrap_or(("", rest));
    let (host, tail) = address.split_at(address.find(['/', '?', '#', '&', '=']).unwrap_or(address.len()));
    // A database's name and options are no secrets, and its errors need them.
    let is_database = scheme.starts_with("postgres");
    let has_secret = if is_database {
        user.contains(':') || tail.contains("password")
    } else {
        !user.is_empty() || tail.len() > 1
    };
    if !has_secret {
        return Vec::new();
    }
    // A message may quote a part, such as the folder of what it took for a path.
    let pieces =
        tail.split(['/', '?', '#', '&']).map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
    let pieces = pieces.chain(user.split_once(':').map(|(_, password)| password));
    let pieces = pieces.filter(|piece| piece.len() >= SHORTEST_PIECE && !is_database);
    pieces.map(|piece| (piece, HIDDEN.into())).chain([(value, format!("{scheme}{host}/{HIDDEN}"))]).collect()
}

/// With or without its scheme.
fn is_url(value: &str) -> bool {
    let first = value.split(['/', '\\']).next().unwrap_or_default();
    let has_host =
        first.trim_start_matches('.').contains(['.', ':']) && first != value && !Path::new(first).exists();
    let has_password = value.split_once('@').is_some_and(|(user, _)| user.contains(':'));
    value.contains("://") || has_host || has_password || value.contains('?') && value.contains('=')
}

/// An API key, a secret key in any spelling, a seed phrase or a connection string. A signature cannot be told from
/// a mistyped secret key, so it counts too.
fn may_be_key(value: &str) -> bool {
    let is_token = value.len() >= SHORTEST_KEY
        && value
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_+=".contains(c) || c == '/' && value.ends_with('='))
        && value.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
        && value.parse::<Pubkey>().is_err()
        && value.parse::<u128>().is_err();
    let is_byte_array = value.starts_with('[') && value.contains(',');
    is_token
        || is_byte_array
        || value.contains("password=")
        || value.split_whitespace().count() >= SHORTEST_SEED_PHRASE
}
