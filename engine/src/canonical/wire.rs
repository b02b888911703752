//! The binary form in which transactions are signed and sent.

use super::model::{Config, Header, Instruction, Lookup, Message, Version};
use crate::codec::U64;
use crate::{DocumentError, ErrorCode, Pubkey, Signature};

const V0_PREFIX: u8 = 0x80;
const V1_PREFIX: u8 = 0x81;

// The bits of a v1 config mask. Each stands for four bytes, so the fee has two.
const PRIORITY_FEE: u32 = 0b11;
const UNIT_LIMIT: u32 = 1 << 2;
const DATA_LIMIT: u32 = 1 << 3;
const HEAP_SIZE: u32 = 1 << 4;

type Result<T> = std::result::Result<T, DocumentError>;

/// Reads a whole legacy, v0 or v1 transaction.
pub fn decode_wire(bytes: &[u8]) -> Result<(Vec<Signature>, Message)> {
    let mut input = Cursor { rest: bytes, len: bytes.len() };
    let transaction = match input.byte()? {
        V1_PREFIX => {
            let message = input.v1_message()?;
            (input.repeat(message.header.required_signatures.into(), Cursor::signature)?, message)
        }
        count @ 0..=0x7f => (input.repeat(count.into(), Cursor::signature)?, input.legacy_or_v0_message()?),
        _ => return Err(input.fault("the transaction version is not one that this release reads")),
    };
    if input.rest.is_empty() {
        Ok(transaction)
    } else {
        Err(input.fault("bytes follow the transaction's end"))
    }
}

struct Cursor<'a> {
    rest: &'a [u8],
    len: usize,
}

impl<'a> Cursor<'a> {
    fn legacy_or_v0_message(&mut self) -> Result<Message> {
        let version = match self.rest.first() {
            Some(&V0_PREFIX) => self.byte().map(|_| Version::V0)?,
            Some(V1_PREFIX..) => {
                return Err(self.fault("the message version is not one that this release reads"));
            }
            _ => Version::Legacy,
        };
        let header = self.header()?;
        let account_keys = self.list(Self::key)?;
        let recent_blockhash = self.key()?;
        let instructions = self.list(|input| {
            Ok(Instruction {
                program_index: input.byte()?,
                accounts: input.byte_list()?,
                data: input.byte_list()?,
            })
        })?;
        let lookup = |input: &mut Self| {
            Ok(Lookup { table: input.key()?, writable: input.byte_list()?, readonly: input.byte_list()? })
        };
        let lookups = if version == Version::V0 { self.list(lookup)? } else { Vec::new() };
        Ok(Message { account_keys, config: None, header, instructions, lookups, recent_blockhash, version })
    }

    fn v1_message(&mut self) -> Result<Message> {
        let header = self.header()?;
        let mask = u32::from_le_bytes(self.array()?);
        let known = PRIORITY_FEE | UNIT_LIMIT | DATA_LIMIT | HEAP_SIZE;
        if mask & !known != 0 || (mask & PRIORITY_FEE).count_ones() == 1 {
            return Err(self.fault("the config mask is not valid"));
        }
        let recent_blockhash = self.key()?;
        let [instruction_count, key_count] = self.array()?;
        let account_keys = self.repeat(key_count.into(), Self::key)?;
        let config = Config {
            priority_fee: self.array_if(mask & PRIORITY_FEE)?.map(u64::from_le_bytes).map(U64),
            compute_unit_limit: self.array_if(mask & UNIT_LIMIT)?.map(u32::from_le_bytes),
            loaded_accounts_data_size_limit: self.array_if(mask & DATA_LIMIT)?.map(u32::from_le_bytes),
            heap_size: self.array_if(mask & HEAP_SIZE)?.map(u32::from_le_bytes),
        };
        let mut instructions = Vec::new();
        for [program_index, account_count, low, high] in self.repeat(instruction_count.into(), Self::array)? {
            let accounts = self.take(account_count.into())?.to_vec();
            let data = self.take(u16::from_le_bytes([low, high]).into())?.to_vec();
            instructions.push(Instruction { accounts, data, program_index });
        }
        let (config, lookups, version) = (Some(config), Vec::new(), Version::V1);
        Ok(Message { account_keys, config, header, instructions, lookups, recent_blockhash, version })
    }

    fn header(&mut self) -> Result<Header> {
        let [required_signatures, readonly_signed, readonly_unsigned] = self.array()?;
        Ok(Header { readonly_signed, readonly_unsigned, required_signatures })
    }

    fn key(&mut self) -> Result<Pubkey> {
        self.array().map(Pubkey::from)
    }

    fn signature(&mut self) -> Result<Signature> {
        self.array().map(Signature::from)
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.compact_u16()?;
        self.repeat(count, item)
    }

    fn byte_list(&mut self) -> Result<Vec<u8>> {
        let len = self.compact_u16()?;
        self.take(len).map(<[u8]>::to_vec)
    }

    fn repeat<T>(&mut self, count: usize, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(count.min(self.rest.len()));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Only the shortest spelling is valid: a longer one could not be rebuilt, and so not verified.
    fn compact_u16(&mut self) -> Result<usize> {
        let mut value = 0;
        for position in 0..3 {
            let byte = self.byte()?;
            value |= usize::from(byte & 0x7f) << (7 * position);
            if byte < 0x80 && (byte > 0 || position == 0) && value <= u16::MAX.into() {
                return Ok(value);
            }
            if byte < 0x80 {
                break;
            }
        }
        Err(self.fault("a length is not a valid compact-u16"))
    }

    fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    fn array_if<const N: usize>(&mut self, bits: u32) -> Result<Option<[u8; N]>> {
        (bits != 0).then(|| self.array()).transpose()
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N).map(|bytes| bytes.try_into().expect("N bytes were taken"))
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(|| self.fault("the bytes end before the transaction does"))
    }

    fn fault(&self, what: &str) -> DocumentError {
        let offset = self.len - self.rest.len();
        DocumentError::new(ErrorCode::InvalidWire, "transaction", format!("{what} (at byte {offset})"))
    }
}

/// Writes a message whose shape has been checked, so every count fits its field.
pub(super) fn encode_message(message: &Message) -> Vec<u8> {
    let Header { readonly_signed, readonly_unsigned, required_signatures } = message.header;
    let mut out = match message.version {
        Version::Legacy => vec![],
        Version::V0 => vec![V0_PREFIX],
        Version::V1 => vec![V1_PREFIX],
    };
    out.extend([required_signatures, readonly_signed, readonly_unsigned]);
    match &message.config {
        Some(config) => put_v1_body(&mut out, message, config),
        None => put_legacy_or_v0_body(&mut out, message),
    }
    out
}

fn put_legacy_or_v0_body(out: &mut Vec<u8>, message: &Message) {
    put_compact_u16(out, message.account_keys.len());
    out.extend(message.account_keys.iter().flat_map(Pubkey::as_bytes));
    out.extend(message.recent_blockhash.as_bytes());
    put_compact_u16(out, message.instructions.len());
    for instruction in &message.instructions {
        out.push(instruction.program_index);
        put_byte_list(out, &instruction.accounts);
        put_byte_list(out, &instruction.data);
    }
    if message.version == Version::V0 {
        put_compact_u16(out, message.lookups.len());
        for lookup in &message.lookups {
            out.extend(lookup.table.as_bytes());
            put_byte_list(out, &lookup.writable);
            put_byte_list(out, &lookup.readonly);
        }
    }
}

fn put_v1_body(out: &mut Vec<u8>, message: &Message, config: &Config) {
    let word = |value: Option<u32>| value.map(|value| value.to_le_bytes().to_vec());
    let values = [
        (PRIORITY_FEE, config.priority_fee.map(|fee| fee.0.to_le_bytes().to_vec())),
        (UNIT_LIMIT, word(config.compute_unit_limit)),
        (DATA_LIMIT, word(config.loaded_accounts_data_size_limit)),
        (HEAP_SIZE, word(config.heap_size)),
    ];
    let mask: u32 = values.iter().filter(|(_, value)| value.is_some()).map(|(bits, _)| bits).sum();
    out.extend(mask.to_le_bytes());
    out.extend(message.recent_blockhash.as_bytes());
    out.extend([message.instructions.len() as u8, message.account_keys.len() as u8]);
    out.extend(message.account_keys.iter().flat_map(Pubkey::as_bytes));
    out.extend(values.into_iter().filter_map(|(_, value)| value).flatten());
    for instruction in &message.instructions {
        out.extend([instruction.program_index, instruction.accounts.len() as u8]);
        out.extend((instruction.data.len() as u16).to_le_bytes());
    }
    for instruction in &message.instructions {
        out.extend(instruction.accounts.iter().chain(&instruction.data));
    }
}

fn put_byte_list(out: &mut Vec<u8>, bytes: &[u8]) {
    put_compact_u16(out, bytes.len());
    out.extend(bytes);
}

fn put_compact_u16(out: &mut Vec<u8>, mut value: usize) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
