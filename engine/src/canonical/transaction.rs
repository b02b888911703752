//! A document that has been checked and normalized.

use super::model::{Document, FORMAT, Version};
use super::{merge, normal_form, text_form, wire};
use crate::codec::parse_json;
use crate::{Digest, DocumentError, ErrorCode, Pubkey, Signature, programs, scan};

/// What was signed and what the validator recorded, in a form that does not depend on the source.
///
/// A value has a valid shape. Its indexes and lengths are checked by [`extract`](Self::extract), so that
/// an inconsistent transaction can still be stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CanonicalTransaction(Document);

impl CanonicalTransaction {
    /// Reads a canonical document, with any key order and spacing.
    pub fn from_json(json: &str) -> Result<Self, DocumentError> {
        #[derive(serde::Deserialize)]
        struct Format {
            format: u32,
        }

        if let Some(document) = scan::whole(json) {
            return Self::from_document(document);
        }
        let document = parse_json::<Document>(json).or_else(|(path, error)| {
            // A later format may have another shape, and then the format is the cause to name.
            if let Ok(Format { format }) = serde_json::from_str(json) {
                check_format(format)?;
            }
            Err(DocumentError::new(ErrorCode::InvalidDocument, path, error.to_string()))
        })?;
        Self::from_document(document)
    }

    /// Checks a document's shape and limits, and gives each of its facts its one spelling.
    pub fn from_document(mut document: Document) -> Result<Self, DocumentError> {
        check_format(document.format)?;
        normal_form::check_shape(&document)?;
        normal_form::normalize(&mut document);
        Ok(Self(document))
    }

    /// The document's fields.
    pub fn document(&self) -> &Document {
        &self.0
    }

    /// The document's RFC 8785 text.
    pub fn to_json(&self) -> String {
        String::from_utf8(text_form::of(&self.0)).expect("JSON is UTF-8")
    }

    /// SHA-256 of [`to_json`](Self::to_json).
    pub fn hash(&self) -> Digest {
        text_form::with_hash(&self.0).1
    }

    /// Both [`to_json`](Self::to_json) and [`hash`](Self::hash), for the cost of `hash` alone.
    pub fn to_json_with_hash(&self) -> (String, Digest) {
        let (text, hash) = text_form::with_hash(&self.0);
        (String::from_utf8(text).expect("JSON is UTF-8"), hash)
    }

    /// The first signature, which names the transaction.
    pub fn signature(&self) -> &Signature {
        &self.0.signatures[0]
    }

    /// The slot in which it landed.
    pub fn slot(&self) -> u64 {
        self.0.slot
    }

    /// The bytes that the signers signed.
    pub fn wire_message(&self) -> Vec<u8> {
        wire::encode_message(&self.0.message)
    }

    /// Each signature with the key that must have made it.
    pub fn signers(&self) -> impl Iterator<Item = (&Pubkey, &Signature)> {
        self.0.message.account_keys.iter().zip(&self.0.signatures)
    }

    /// Whether it is a validator's vote: legacy, one or two signatures, and one instruction, for Vote.
    pub fn is_vote(&self) -> bool {
        let message = &self.0.message;
        let program = |index: u8| message.account_keys.get(usize::from(index));
        message.version == Version::Legacy
            && self.0.signatures.len() < 3
            && matches!(&message.instructions[..], [only] if program(only.program_index) == Some(&programs::VOTE))
    }

    /// Whether `account` is one of its keys, static or loaded.
    pub fn has_account(&self, account: &Pubkey) -> bool {
        self.0.keys().any(|key| key == account)
    }

    /// Whether a top-level or an inner instruction calls `program`.
    pub fn calls_program(&self, program: &Pubkey) -> bool {
        let groups = self.0.meta.iter().flat_map(|meta| meta.inner_instructions.iter().flatten());
        let inner = groups.flat_map(|group| &group.instructions).map(|call| call.program_index);
        let top_level = self.0.message.instructions.iter().map(|call| call.program_index);
        let keys: Vec<_> = self.0.keys().collect();
        top_level.chain(inner).any(|index| keys.get(usize::from(index)) == Some(&program))
    }

    /// What two sightings know together, or `None` if they disagree.
    pub fn merge(&self, other: &Self) -> Option<Self> {
        merge::documents(&self.0, &other.0).map(Self)
    }

    pub(crate) fn into_document(self) -> Document {
        self.0
    }
}

impl serde::Serialize for CanonicalTransaction {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

fn check_format(format: u32) -> Result<(), DocumentError> {
    if format == FORMAT {
        return Ok(());
    }
    let message = format!("this release reads format {FORMAT}, not {format}");
    Err(DocumentError::new(ErrorCode::UnsupportedFormat, "format", message))
}
