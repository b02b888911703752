//! Writes a document's RFC 8785 text.
//!
//! The bytes are those that serde_json gives. This is faster, because it knows which text needs no escaping.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use super::model::{
    Config, Document, Header, InnerGroup, InnerInstruction, Instruction, LoadedAddresses, Lookup, Message,
    Meta, ReturnData, TokenBalance, Version,
};
use super::{LogText, TransactionError};
use crate::codec::U64;
use crate::{Pubkey, Signature};

pub(super) fn of(document: &Document) -> Vec<u8> {
    let mut out = Vec::with_capacity(8 * 1024);
    document.put(&mut out);
    out
}

trait Put {
    fn put(&self, out: &mut Vec<u8>);
}

/// Each object's fields in the order of their names. One that is left out does not compile.
macro_rules! objects {
    ($($name:ident { $($field:ident $(as $spelling:ident)?),* })*) => {$(
        impl Put for $name {
            fn put(&self, out: &mut Vec<u8>) {
                let Self { $($field),* } = self;
                out.push(b'{');
                $(
                    out.extend_from_slice(concat!('"', stringify!($field), "\":").as_bytes());
                    $($spelling)?($field).put(out);
                    out.push(b',');
                )*
                out.pop();
                out.push(b'}');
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
    fn put(&self, out: &mut Vec<u8>) {
        match self {
            Some(value) => value.put(out),
            None => out.extend_from_slice(b"null"),
        }
    }
}

impl<T: Put> Put for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (position, item) in self.iter().enumerate() {
            if position > 0 {
                out.push(b',');
            }
            item.put(out);
        }
        out.push(b']');
    }
}

impl Put for u8 {
    fn put(&self, out: &mut Vec<u8>) {
        let digits = [self / 100, self / 10 % 10, self % 10].map(|digit| b'0' + digit);
        match self {
            0..10 => out.push(digits[2]),
            10..100 => out.extend_from_slice(&digits[1..]),
            100.. => out.extend_from_slice(&digits),
        }
    }
}

impl Put for u32 {
    fn put(&self, out: &mut Vec<u8>) {
        u64::from(*self).put(out);
    }
}

impl Put for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(itoa::Buffer::new().format(*self).as_bytes());
    }
}

impl Put for U64 {
    fn put(&self, out: &mut Vec<u8>) {
        quote(itoa::Buffer::new().format(self.0).as_bytes(), out);
    }
}

impl Put for Pubkey {
    fn put(&self, out: &mut Vec<u8>) {
        quote(self.text_bytes(), out);
    }
}

impl Put for Signature {
    fn put(&self, out: &mut Vec<u8>) {
        quote(self.text_bytes(), out);
    }
}

impl Put for Version {
    fn put(&self, out: &mut Vec<u8>) {
        quote(self.as_str().as_bytes(), out);
    }
}

struct Base64<'a>(&'a [u8]);

impl Put for Base64<'_> {
    fn put(&self, out: &mut Vec<u8>) {
        let start = out.len() + 1;
        out.resize(start + self.0.len().div_ceil(3) * 4 + 1, b'"');
        BASE64_STANDARD.encode_slice(self.0, &mut out[start..]).expect("there is room for it");
    }
}

impl Put for LogText {
    fn put(&self, out: &mut Vec<u8>) {
        // Unlike `any`, a fold has no early exit, and so is vectorized.
        let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
        if self.0.bytes().fold(false, |found, byte| found | is_special(byte)) {
            with_serde(self, out);
        } else {
            quote(self.0.as_bytes(), out);
        }
    }
}

impl Put for TransactionError {
    fn put(&self, out: &mut Vec<u8>) {
        with_serde(self, out);
    }
}

/// `text` has nothing to escape.
fn quote(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(text);
    out.push(b'"');
}

fn with_serde(value: &impl serde::Serialize, out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("a document has only string keys");
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn written(value: &impl Put) -> String {
        let mut out = Vec::new();
        value.put(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn every_byte_is_written_as_serde_does() {
        let bytes: Vec<u8> = (0..=u8::MAX).collect();
        assert_eq!(written(&bytes), serde_json::to_string(&bytes).unwrap());
    }

    #[test]
    fn the_sample_is_written_as_serde_does() {
        for reply in kb_sol_testkit::sample_text().lines() {
            let transaction =
                kb_sol_rpc::read_json(reply, &Default::default()).remove(0).unwrap().transaction;
            assert_eq!(transaction.to_json(), serde_json::to_string(&transaction).unwrap());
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
