//! Public keys and signatures.
//!
//! Both are hashed as bytes and stored as base58. A value holds the two forms, so each is converted once.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::num::NonZeroU8;
use std::str::FromStr;

use base58_turbo::BITCOIN;

use crate::codec::ParseError;

macro_rules! base58_value {
    ($(#[$doc:meta])* $name:ident, $bytes:literal, $text:literal, $expecting:literal) => {
        $(#[$doc])*
        ///
        /// Values sort as their base58 text does in the store.
        #[derive(Clone, Copy, PartialEq, Eq)]
        #[repr(C)]
        pub struct $name {
            // Equality is derived, so that constants can be patterns. It starts with the field that is quickest to compare.
            bytes: [u8; $bytes],
            /// With zeros after the last digit, so that the whole is a multiple of 16 bytes, which copies fastest.
            text: [u8; $text],
            len: NonZeroU8,
        }

        impl $name {
            /// The raw bytes.
            #[inline]
            pub const fn as_bytes(&self) -> &[u8; $bytes] {
                &self.bytes
            }

            /// The base58 text.
            #[inline]
            pub fn as_str(&self) -> &str {
                str::from_utf8(self.text_bytes()).expect("base58 is ASCII")
            }

            #[inline]
            pub(crate) fn text_bytes(&self) -> &[u8] {
                &self.text[..usize::from(self.len.get())]
            }

            /// The text with zeros after it, which is quicker to copy, and its length.
            #[inline]
            pub(crate) fn padded_text(&self) -> (&[u8; $text], usize) {
                (&self.text, self.len.get().into())
            }

            const fn from_both(bytes: [u8; $bytes], spelling: &[u8]) -> Self {
                let mut text = [0; $text];
                text.split_at_mut(spelling.len()).0.copy_from_slice(spelling);
                Self { text, len: NonZeroU8::new(spelling.len() as u8).expect("base58 has a digit for each byte"), bytes }
            }
        }

        impl From<[u8; $bytes]> for $name {
            fn from(bytes: [u8; $bytes]) -> Self {
                let mut text = [0; $text];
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

        impl Ord for $name {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                let head = |value: &Self| value.text.first_chunk().copied().map(u64::from_be_bytes);
                head(self).cmp(&head(other)).then_with(|| match self.bytes == other.bytes {
                    true => Ordering::Equal,
                    false => self.text.cmp(&other.text),
                })
            }
        }

        impl PartialOrd for $name {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl Hash for $name {
            #[inline]
            fn hash<H: Hasher>(&self, state: &mut H) {
                state.write(&self.bytes);
            }
        }

        text_value!($name, $expecting);
    };
}

base58_value!(
    /// A 32-byte address. It converts to and from bytes, and so to any Solana SDK's key type.
    Pubkey, 32, 47, "a base58 key of 32 bytes"
);

base58_value!(
    /// A 64-byte signature. A transaction's first signature is its name.
    Signature, 64, 95, "a base58 signature of 64 bytes"
);

impl Pubkey {
    /// The key that has these big-endian words, and whose text is the first `len` bytes of `spelling`.
    #[inline(always)]
    pub(crate) fn from_words(words: [u64; 4], spelling: &[u8; 47], len: usize) -> Option<Self> {
        static MASKS: [[u8; 47]; 2] = [[0xff; 47], [0; 47]];
        let mask: &[u8; 47] = MASKS.as_flattened().get(47_usize.checked_sub(len)?..)?.first_chunk()?;
        Some(Self {
            bytes: words.map(u64::to_be_bytes).as_flattened().try_into().ok()?,
            text: std::array::from_fn(|at| spelling[at] & mask[at]),
            len: NonZeroU8::new(len as u8)?,
        })
    }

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
