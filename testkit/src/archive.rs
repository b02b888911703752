//! `getTransaction` results as an Old Faithful archive holds them.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use sha2::{Digest, Sha256};
use yellowstone_grpc_proto::prelude::TransactionStatusMeta;
use yellowstone_grpc_proto::prost::Message;
use yellowstone_grpc_proto::prost::encoding::encode_varint;

use crate::execution::encoded;

const NULL: &[u8] = &[0xf6];

/// An archive that is being written.
#[derive(Clone)]
pub struct Archive {
    /// Its sections, in order.
    pub sections: Vec<Vec<u8>>,
    /// Longer data is split into frames.
    pub frame_size: usize,
    /// How a result's meta is stored.
    pub meta: fn(&Value) -> Vec<u8>,
    last: Vec<u8>,
}

impl Default for Archive {
    fn default() -> Self {
        let meta = |result: &Value| compressed(&protobuf_meta(result));
        Self { sections: Vec::new(), frame_size: usize::MAX, meta, last: Vec::new() }
    }
}

impl Archive {
    /// Adds a section, and gives the link to it.
    pub fn node(&mut self, cbor: &[u8]) -> Vec<u8> {
        let cid = [&[0x01, 0x71, 0x12, 0x20], &Sha256::digest(cbor)[..]].concat();
        self.sections.push(counted(&[&cid, cbor].concat()));
        self.last = [head(6, 42), bytes(&[&[0], &cid[..]].concat())].concat();
        self.last.clone()
    }

    /// Adds a transaction of these bytes, and gives the link to it.
    pub fn transaction(&mut self, slot: u64, wire: &[u8], meta: &[u8]) -> Vec<u8> {
        let frames = [self.frames(wire), self.frames(meta)];
        self.node(&array(&[&number(0), &frames[0], &frames[1], &number(slot), NULL]))
    }

    /// Adds a block of these results, with an entry for each two.
    pub fn block(&mut self, slot: u64, parent: u64, time: u64, results: &[Value]) -> &mut Self {
        let mut entries = Vec::new();
        for (results, count) in results.chunks(2).zip(0..) {
            let add = |result| self.transaction(slot, &wire(result), &(self.meta)(result));
            let links: Vec<_> = results.iter().map(add).collect();
            entries.push(self.node(&array(&[&number(1), &number(count), &bytes(&[7; 32]), &array(&links)])));
        }
        let (shreds, meta) =
            (array(&[array(&[number(0), head(1, 0)])]), array(&[number(parent), number(time)]));
        let rewards = self.node(&array(&[number(5), number(slot), frame(NULL, NULL, &[], &[])]));
        self.node(&array(&[number(2), number(slot), shreds, array(&entries), meta, rewards]));
        self
    }

    /// The file, whose root is its last node.
    pub fn file(&self) -> Vec<u8> {
        let header = [b"\xa2\x65roots", &array(&[&self.last])[..], b"\x67version\x01"].concat();
        [counted(&header), self.sections.concat()].concat()
    }

    /// Adds all frames of `data` but the first, which it gives. Every third links to the next three.
    fn frames(&mut self, data: &[u8]) -> Vec<u8> {
        if data.len() <= self.frame_size {
            return frame(NULL, NULL, data, &[]);
        }
        let pieces: Vec<_> = data.chunks(self.frame_size).collect();
        let (total, mut links) = (number(pieces.len() as u64), Vec::new());
        for (index, piece) in pieces.iter().enumerate().skip(1).rev() {
            let next = if index % 3 == 0 { std::mem::take(&mut links) } else { Vec::new() };
            links.push(self.node(&frame(&number(index as u64), &total, piece, &next)));
        }
        frame(&number(0), &total, pieces[0], &links)
    }
}

/// The signed bytes of a result in the `json` or the `base64` encoding.
pub fn wire(result: &Value) -> Vec<u8> {
    let result = if result["transaction"].is_array() { result } else { &encoded(result, "base64") };
    BASE64_STANDARD.decode(result["transaction"][0].as_str().expect("it is text")).expect("it is base64")
}

/// `bytes` in zstd.
pub fn compressed(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).expect("it is in memory")
}

/// A result's meta, as the official types write it.
pub fn protobuf_meta(result: &Value) -> Vec<u8> {
    stored_meta(result).map_or(Vec::new(), |meta| meta.encode_to_vec())
}

/// A result's meta in bincode, up to its token balances. Only the late form has their owners and programs, and heights.
pub fn bincode_meta(result: &Value, is_late: bool) -> Vec<u8> {
    fn list<T>(items: &[T], item: impl Fn(&T) -> Vec<u8>) -> Vec<u8> {
        (items.len() as u64).to_le_bytes().into_iter().chain(items.iter().flat_map(item)).collect()
    }
    let Some(meta) = stored_meta(result) else { return Vec::new() };
    let text = |text: &String| list(text.as_bytes(), |byte| vec![*byte]);
    let late = |bytes: Vec<u8>| if is_late { bytes } else { Vec::new() };
    let optional = |name: &str, bytes: Vec<u8>| {
        if result["meta"][name].is_null() { vec![0] } else { [vec![1], bytes].concat() }
    };
    let lamports = |balances| list(balances, |balance: &u64| balance.to_le_bytes().to_vec());
    let groups = list(&meta.inner_instructions, |group| {
        let calls = list(&group.instructions, |call| {
            let height =
                call.stack_height.map_or(vec![0], |height| [&[1], &height.to_le_bytes()[..]].concat());
            [vec![call.program_id_index as u8], counted(&call.accounts), counted(&call.data), late(height)]
                .concat()
        });
        [vec![group.index as u8], calls].concat()
    });
    let tokens = |balances| {
        list(balances, |balance: &yellowstone_grpc_proto::prelude::TokenBalance| {
            let amount = balance.ui_token_amount.as_ref().expect("it has an amount");
            let (index, decimals) = (vec![balance.account_index as u8], vec![amount.decimals as u8]);
            let keys = late([text(&balance.owner), text(&balance.program_id)].concat());
            [index, text(&balance.mint), vec![0; 8], decimals, text(&amount.amount), keys].concat()
        })
    };
    [
        meta.err.as_ref().map_or(vec![0; 4], |error| [&[1, 0, 0, 0], &error.err[..]].concat()),
        meta.fee.to_le_bytes().to_vec(),
        lamports(&meta.pre_balances),
        lamports(&meta.post_balances),
        optional("innerInstructions", groups),
        optional("logMessages", list(&meta.log_messages, text)),
        optional("preTokenBalances", tokens(&meta.pre_token_balances)),
        optional("postTokenBalances", tokens(&meta.post_token_balances)),
    ]
    .concat()
}

fn stored_meta(result: &Value) -> Option<TransactionStatusMeta> {
    crate::protobuf::transaction(result).transaction?.meta
}

fn frame(index: &[u8], total: &[u8], data: &[u8], next: &[Vec<u8>]) -> Vec<u8> {
    array(&[&number(6), NULL, index, total, &bytes(data), &array(next)])
}

fn counted(bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    encode_varint(bytes.len() as u64, &mut out);
    out.extend(bytes);
    out
}

fn head(major: u8, number: u64) -> Vec<u8> {
    let (info, width) = match number {
        ..24 => (number as u8, 0),
        24..0x100 => (24, 1),
        0x100..0x1_0000 => (25, 2),
        0x1_0000..0x1_0000_0000 => (26, 4),
        _ => (27, 8),
    };
    [&[major << 5 | info], &number.to_be_bytes()[8 - width..]].concat()
}

fn number(value: u64) -> Vec<u8> {
    head(0, value)
}

fn bytes(data: &[u8]) -> Vec<u8> {
    [&head(2, data.len() as u64), data].concat()
}

fn array(items: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut out = head(4, items.len() as u64);
    items.iter().for_each(|item| out.extend_from_slice(item.as_ref()));
    out
}
