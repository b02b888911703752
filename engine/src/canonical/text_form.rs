//! Writes a document's RFC 8785 text.
//!
//! The bytes are those that serde_json gives. This is faster, because it knows which text needs no escaping.

use base64::Engine as _;

use super::model::{
    Config, Document, Header, InnerGroup, InnerInstruction, Instruction, LoadedAddresses, Lookup, Message,
    Meta, ReturnData, TokenBalance, Version,
};
use super::{LogText, TransactionError};
use crate::codec::{BASE64, U64};
use crate::scan::words;
use crate::sha256::Trailing;
use crate::{Digest, Pubkey, Signature};

pub(super) fn of(document: &Document) -> Vec<u8> {
    let mut out = Writer::new(likely_len(document), None);
    document.put(&mut out);
    out.text
}

pub(super) fn with_hash(document: &Document) -> (Vec<u8>, Digest) {
    let mut out = Writer::new(likely_len(document), Some(Trailing::new()));
    document.put(&mut out);
    let hash = out.hash.expect("it was given one").finish(&mut out.text);
    (out.text, hash)
}

/// A little more than the text of most documents with so many keys, calls, lines and token balances.
fn likely_len(Document { message, meta, .. }: &Document) -> usize {
    fn count<T>(list: &Option<Vec<T>>) -> usize {
        list.as_ref().map_or(0, Vec::len)
    }

    let of_meta = meta.as_ref().map_or(0, |meta| {
        let calls: usize =
            meta.inner_instructions.iter().flatten().map(|group| group.instructions.len()).sum();
        let token_balances = count(&meta.pre_token_balances) + count(&meta.post_token_balances);
        80 * (meta.pre_balances.len() + count(&meta.logs)) + 150 * calls + 250 * token_balances
    });
    1500 + 150 * message.instructions.len() + of_meta
}

struct Writer {
    text: Vec<u8>,
    hash: Option<Trailing>,
}

impl Writer {
    fn new(capacity: usize, hash: Option<Trailing>) -> Self {
        Self { text: Vec::with_capacity(capacity), hash }
    }

    /// Ends an item or a member. The comma after the last one is taken back.
    #[inline]
    fn comma(&mut self) {
        self.text.push(b',');
        if let Some(hash) = &mut self.hash {
            hash.follow(&self.text);
        }
    }
}

trait Put: Sized {
    fn put(&self, out: &mut Writer);

    /// Writes each item with a comma after it.
    fn put_each(items: &[Self], out: &mut Writer) {
        for item in items {
            item.put(out);
            out.comma();
        }
    }
}

/// Each object's fields in the order of their names. One that is left out does not compile.
macro_rules! objects {
    ($($name:ident { $($field:ident $(as $spelling:ident)?),* })*) => {$(
        impl Put for $name {
            fn put(&self, out: &mut Writer) {
                let Self { $($field),* } = self;
                out.text.push(b'{');
                $(
                    out.text.extend_from_slice(concat!('"', stringify!($field), "\":").as_bytes());
                    $($spelling)?($field).put(out);
                    out.comma();
                )*
                out.text.pop();
                out.text.push(b'}');
            }
        }
    )*};
}

objects! {
    Document { format, message, meta, signatures, slot }
    Message { account_keys, config, header, instructions, lookups, recent_blockhash, version }
    Config { compute_unit_limit, heap_size, loaded_accounts_data_size_limit, priority_fee }
    Header { readonly_signed, readonly_unsigned, required_signatures }
    Instruction { accounts, data as Base64, program_index }
    Lookup { readonly, table, writable }
    Meta {
        compute_units, error, fee, inner_instructions, loaded_addresses, logs, post_balances,
        post_token_balances, pre_balances, pre_token_balances, return_data
    }
    InnerGroup { index, instructions }
    InnerInstruction { accounts, data as Base64, program_index, stack_height }
    LoadedAddresses { readonly, writable }
    TokenBalance { account_index, amount, decimals, mint, owner, program_id }
    ReturnData { data as Base64, program_id }
}

impl<T: Put> Put for Option<T> {
    fn put(&self, out: &mut Writer) {
        match self {
            Some(value) => value.put(out),
            None => out.text.extend_from_slice(b"null"),
        }
    }
}

impl<T: Put> Put for Vec<T> {
    fn put(&self, out: &mut Writer) {
        out.text.push(b'[');
        T::put_each(self, out);
        out.text.truncate(out.text.len() - usize::from(!self.is_empty()));
        out.text.push(b']');
    }
}

/// Each byte's digits with a comma after them, and how many digits those are.
static BYTES: [([u8; 4], u8); 256] = {
    let (mut table, mut value) = ([([0; 4], 0); 256], 0);
    while value < 256 {
        let text =
            [b'0' + (value / 100) as u8, b'0' + (value / 10 % 10) as u8, b'0' + (value % 10) as u8, b','];
        let zeros = (value < 10) as u8 + (value < 100) as u8;
        table[value] = ((u32::from_le_bytes(text) >> (8 * zeros)).to_le_bytes(), 3 - zeros);
        value += 1;
    }
    table
};

impl Put for u8 {
    #[inline]
    fn put(&self, out: &mut Writer) {
        let (text, digits) = &BYTES[usize::from(*self)];
        put_start(text, usize::from(*digits), out);
    }

    fn put_each(items: &[Self], out: &mut Writer) {
        for (text, digits) in items.iter().map(|item| &BYTES[usize::from(*item)]) {
            put_start(text, usize::from(*digits) + 1, out);
        }
    }
}

impl Put for u32 {
    fn put(&self, out: &mut Writer) {
        u64::from(*self).put(out);
    }
}

impl Put for u64 {
    #[inline]
    fn put(&self, out: &mut Writer) {
        const E8: u64 = 100_000_000;
        if *self >= E8 * E8 {
            return out.text.extend_from_slice(itoa::Buffer::new().format(*self).as_bytes());
        }
        // Amounts have any length, so all 16 digits are worked out, with no branch to predict.
        let digits =
            u128::from(words::eight_digits(self / E8)) | u128::from(words::eight_digits(self % E8)) << 64;
        let zeros = (digits | 1 << 120).trailing_zeros() / 8;
        let text = (digits >> (8 * zeros)) | u128::from_le_bytes([b'0'; 16]);
        put_start(&text.to_le_bytes(), 16 - zeros as usize, out);
    }
}

impl Put for U64 {
    #[inline]
    fn put(&self, out: &mut Writer) {
        out.text.push(b'"');
        self.0.put(out);
        out.text.push(b'"');
    }
}

impl Put for Pubkey {
    #[inline]
    fn put(&self, out: &mut Writer) {
        let (text, len) = self.padded_text();
        out.text.push(b'"');
        put_start(text, len, out);
        out.text.push(b'"');
    }
}

impl Put for Signature {
    fn put(&self, out: &mut Writer) {
        let (text, len) = self.padded_text();
        quote(&text[..len], out);
    }
}

impl Put for Version {
    fn put(&self, out: &mut Writer) {
        quote(self.as_str().as_bytes(), out);
    }
}

struct Base64<'a>(&'a [u8]);

impl Put for Base64<'_> {
    fn put(&self, out: &mut Writer) {
        let start = out.text.len() + 1;
        out.text.resize(start + self.0.len().div_ceil(3) * 4 + 1, b'"');
        BASE64.encode_slice(self.0, &mut out.text[start..]).expect("there is room for it");
    }
}

impl Put for LogText {
    fn put(&self, out: &mut Writer) {
        if needs_escapes(self.0.as_bytes()) {
            with_serde(self, out);
        } else {
            quote(self.0.as_bytes(), out);
        }
    }
}

impl Put for TransactionError {
    fn put(&self, out: &mut Writer) {
        with_serde(self, out);
    }
}

fn needs_escapes(text: &[u8]) -> bool {
    // Unlike `any`, a fold has no early exit, and so is vectorized. The last chunk overlaps, which spares a slow tail.
    let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    let has_special = |bytes: &[u8]| bytes.iter().fold(false, |found, byte| found | is_special(*byte));
    match text.last_chunk::<16>() {
        Some(last) => has_special(last) || text.as_chunks::<16>().0.iter().any(|chunk| has_special(chunk)),
        None => has_special(text),
    }
}

/// Writes the first `len` bytes. A copy of a fixed size takes no call and no branch.
#[inline]
fn put_start<const N: usize>(bytes: &[u8; N], len: usize, out: &mut Writer) {
    let end = out.text.len() + len;
    out.text.extend_from_slice(bytes);
    out.text.truncate(end);
}

/// `text` has nothing to escape.
#[inline]
fn quote(text: &[u8], out: &mut Writer) {
    out.text.push(b'"');
    out.text.extend_from_slice(text);
    out.text.push(b'"');
}

fn with_serde(value: &impl serde::Serialize, out: &mut Writer) {
    serde_json::to_writer(&mut out.text, value).expect("a document has only string keys");
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn written(value: &impl Put) -> String {
        let mut out = Writer::new(0, None);
        value.put(&mut out);
        String::from_utf8(out.text).unwrap()
    }

    #[test]
    fn every_byte_is_written_as_serde_does() {
        let bytes: Vec<u8> = (0..=u8::MAX).collect();
        assert_eq!(written(&bytes), serde_json::to_string(&bytes).unwrap());
    }

    #[test]
    fn integers_of_every_length_are_written_in_decimal() {
        let near_powers =
            (0..20).map(|digits| 10_u64.pow(digits)).flat_map(|power| [power - 1, power, power + 1]);
        for value in
            near_powers.chain((0..64).map(|shift| u64::MAX >> shift)).chain((0..10_000).map(|n| n * 10_001))
        {
            assert_eq!(written(&value), value.to_string());
        }
    }

    #[test]
    fn the_sample_is_written_as_serde_does() {
        for reply in kb_sol_testkit::sample_text().lines() {
            let transaction =
                kb_sol_rpc::read_json(reply, &Default::default()).remove(0).unwrap().transaction;
            assert_eq!(transaction.to_json(), serde_json::to_string(&transaction).unwrap());
            let (json, hash) = transaction.to_json_with_hash();
            assert_eq!(
                (hash.as_bytes(), json),
                (Digest::of(transaction.to_json()).as_bytes(), transaction.to_json())
            );
        }
    }

    proptest! {
        #![proptest_config(kb_sol_testkit::seeded(2000))]

        #[test]
        fn any_log_line_is_written_as_serde_does(before in "[a-z ]{0,70}", odd: char, after in "[a-z ]{0,70}") {
            let line = LogText(format!("{before}{odd}{after}"));
            prop_assert_eq!(written(&line), serde_json::to_string(&line).unwrap());
        }

        #[test]
        fn any_data_is_written_as_serde_does(accounts: Vec<u8>, data: Vec<u8>, stack_height: Option<u8>) {
            let call = InnerInstruction { accounts, data, program_index: 0, stack_height };
            prop_assert_eq!(written(&call), serde_json::to_string(&call).unwrap());
        }
    }
}
