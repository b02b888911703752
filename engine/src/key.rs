//! Public keys and signatures.
//!
//! Both are hashed as bytes and stored as base58. A value holds the two forms, so each is converted once.

use std::hash::{Hash, Hasher};
use std::str::FromStr;

use base58_turbo::BITCOIN;

use crate::codec::ParseError;

macro_rules! base58_value {
    ($(#[$doc:meta])* $name:ident, $bytes:literal, $text:literal, $expecting:literal) => {
        $(#[$doc])*
        ///
        /// Values sort as their base58 text does in the store.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name {
            text: [u8; $text],
            len: u8,
            bytes: [u8; $bytes],
        }

        impl $name {
            /// The raw bytes.
            pub const fn as_bytes(&self) -> &[u8; $bytes] {
                &self.bytes
            }

            /// The base58 text.
            pub fn as_str(&self) -> &str {
                str::from_utf8(self.text_bytes()).expect("base58 is ASCII")
            }

            pub(crate) fn text_bytes(&self) -> &[u8] {
                &self.text[..usize::from(self.len)]
            }

            const fn from_both(bytes: [u8; $bytes], spelling: &[u8]) -> Self {
                let mut text = [0; $text];
                text.split_at_mut(spelling.len()).0.copy_from_slice(spelling);
                Self { text, len: spelling.len() as u8, bytes }
            }
        }

        impl From<[u8; $bytes]> for $name {
            fn from(bytes: [u8; $bytes]) -> Self {
                let mut text = [0; $text + 4];
                let len = BITCOIN.encode_into(bytes, &mut text).expect("the buffer holds the longest spelling");
                Self::from_both(bytes, &text[..len])
            }
        }

        impl From<$name> for [u8; $bytes] {
            fn from(value: $name) -> Self {
                value.bytes
            }
        }

        impl FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                let mut buffer = [0; $text];
                let len = BITCOIN.decode_into(text, &mut buffer).unwrap_or(0);
                let bytes = buffer[..len].try_into().map_err(|_| ParseError::expected($expecting))?;
                Ok(Self::from_both(bytes, text.as_bytes()))
            }
        }

        impl Hash for $name {
            fn hash<H: Hasher>(&self, state: &mut H) {
                state.write(&self.bytes);
            }
        }

        text_value!($name, $expecting);
    };
}

base58_value!(
    /// A 32-byte address. It converts to and from bytes, and so to any Solana SDK's key type.
    Pubkey, 32, 44, "a base58 key of 32 bytes"
);

base58_value!(
    /// A 64-byte signature. A transaction's first signature is its name.
    Signature, 64, 88, "a base58 signature of 64 bytes"
);

impl Pubkey {
    /// Whether it can have a secret key. An address that a program derives cannot.
    pub fn is_on_curve(&self) -> bool {
        curve25519_dalek::edwards::CompressedEdwardsY(*self.as_bytes()).decompress().is_some()
    }

    /// A key for a `const`.
    ///
    /// # Panics
    ///
    /// If `text` is not 32 bytes in base58. In a `const` that is a compile error.
    pub const fn constant(text: &str) -> Self {
        let bytes = bs58::decode(text.as_bytes()).into_array_const_unwrap::<32>();
        assert!(bs58::decode(text.as_bytes()).into_array_const::<31>().is_err(), "the key is too short");
        Self::from_both(bytes, text.as_bytes())
    }
}
