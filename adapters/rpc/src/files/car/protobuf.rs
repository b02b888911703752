//! A transaction's meta as the ledger has stored it since 2021: `TransactionStatusMeta` of `solana-storage.proto`.
//!
//! It is read field by field, because two bytes can stand for a whole item, and a list must stop at its limit.

use kb_sol_engine::canonical::model::{
    InnerGroup, InnerInstruction, LoadedAddresses, Meta, ReturnData, TokenBalance,
};
use kb_sol_engine::canonical::{LogText, U64};
use kb_sol_engine::{Multiplier, Pubkey, TransactionError};

use super::cursor::Cursor;
use super::transaction::{MAX_ITEMS, Recorded, key_or_empty};

#[derive(Clone, Copy)]
enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    Fixed,
}

/// Gives each field to `take`, with its number.
fn fields<'a>(message: &'a [u8], mut take: impl FnMut(u64, Field<'a>) -> Option<()>) -> Option<()> {
    let mut cursor = Cursor(message);
    while !cursor.0.is_empty() {
        let key = cursor.varint().filter(|key| key >> 3 > 0)?;
        let field = match key & 7 {
            0 => Field::Number(cursor.varint()?),
            1 => cursor.take(8).map(|_| Field::Fixed)?,
            2 => Field::Bytes(cursor.counted()?),
            5 => cursor.take(4).map(|_| Field::Fixed)?,
            _ => return None,
        };
        take(key >> 3, field)?;
    }
    Some(())
}

impl<'a> Field<'a> {
    fn number<T: TryFrom<u64>>(self) -> Option<T> {
        if let Self::Number(number) = self { number.try_into().ok() } else { None }
    }

    fn bytes(self) -> Option<&'a [u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    fn text(self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    fn key(self) -> Option<Pubkey> {
        <[u8; 32]>::try_from(self.bytes()?).ok().map(Pubkey::from)
    }

    /// A list of numbers may be packed or not.
    fn add_to(self, list: &mut Vec<U64>) -> Option<()> {
        let Self::Bytes(packed) = self else { return push(list, U64(self.number()?)) };
        let mut cursor = Cursor(packed);
        while !cursor.0.is_empty() {
            push(list, U64(cursor.varint()?))?;
        }
        Some(())
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> Option<()> {
    (list.len() < MAX_ITEMS).then(|| list.push(item))
}

pub(super) fn read(bytes: &[u8]) -> Option<Recorded> {
    let (mut error, mut fee, mut compute_units, mut cost_units, mut return_data) =
        (None, 0, None, None, None);
    let (mut pre_balances, mut post_balances, mut groups, mut logs) = Default::default();
    let (mut pre_tokens, mut post_tokens, mut loaded) = (Vec::new(), Vec::new(), LoadedAddresses::default());
    let (mut has_groups, mut has_logs, mut has_return_data, mut calls_left) = (true, true, true, MAX_ITEMS);
    fields(bytes, |number, field| {
        match number {
            1 => error = Some(transaction_error(field.bytes()?)?),
            2 => fee = field.number()?,
            3 => field.add_to(&mut pre_balances)?,
            4 => field.add_to(&mut post_balances)?,
            5 => push(&mut groups, group(field.bytes()?, &mut calls_left)?)?,
            6 => push(&mut logs, LogText(field.text()?.into()))?,
            7 => push(&mut pre_tokens, token_balance(field.bytes()?)?)?,
            8 => push(&mut post_tokens, token_balance(field.bytes()?)?)?,
            10 => has_groups = field.number::<u64>()? == 0,
            11 => has_logs = field.number::<u64>()? == 0,
            12 => push(&mut loaded.writable, field.key()?)?,
            13 => push(&mut loaded.readonly, field.key()?)?,
            14 => return_data = Some(field.bytes()?),
            15 => has_return_data = field.number::<u64>()? == 0,
            16 => compute_units = Some(field.number()?),
            17 => {
                cost_units = field.number().filter(|units| *units < kb_sol_engine::canonical::UNSAFE_INTEGER)
            }
            _ => {}
        }
        Some(())
    })?;

    let shown = pre_tokens.iter().chain(&post_tokens).map(|(balance, shown)| (balance, *shown));
    let multipliers = Multiplier::revealed_by(shown);
    // Protobuf cannot say that a token list was not recorded, and a node answers `[]`.
    let balances =
        |list: Vec<(TokenBalance, _)>| Some(list.into_iter().map(|(balance, _)| balance).collect());
    let meta = Meta {
        compute_units,
        error,
        fee: U64(fee),
        inner_instructions: has_groups.then_some(groups),
        loaded_addresses: Some(loaded),
        logs: has_logs.then_some(logs),
        post_balances,
        post_token_balances: balances(post_tokens),
        pre_balances,
        pre_token_balances: balances(pre_tokens),
        return_data: match return_data.filter(|_| has_return_data) {
            Some(message) => Some(returned(message)?),
            None => None,
        },
    };
    Some(Recorded { meta, cost_units, multipliers })
}

/// The last field with this number, which is the one that counts. A field that is left out is empty.
fn bytes_of(message: &[u8], wanted: u64) -> Option<&[u8]> {
    let mut found = &[][..];
    fields(message, |number, field| {
        if number == wanted {
            found = field.bytes()?;
        }
        Some(())
    })?;
    Some(found)
}

fn transaction_error(message: &[u8]) -> Option<TransactionError> {
    TransactionError::from_wire(bytes_of(message, 1)?)
}

fn returned(message: &[u8]) -> Option<ReturnData> {
    let program_id = Field::Bytes(bytes_of(message, 1)?).key()?;
    Some(ReturnData { data: bytes_of(message, 2)?.to_vec(), program_id })
}

fn group(message: &[u8], calls_left: &mut usize) -> Option<InnerGroup> {
    let mut group = InnerGroup { index: 0, instructions: Vec::new() };
    fields(message, |number, field| {
        match number {
            1 => group.index = field.number()?,
            2 => {
                *calls_left = calls_left.checked_sub(1)?;
                group.instructions.push(instruction(field.bytes()?)?);
            }
            _ => {}
        }
        Some(())
    })?;
    Some(group)
}

fn instruction(message: &[u8]) -> Option<InnerInstruction> {
    let mut call =
        InnerInstruction { accounts: Vec::new(), data: Vec::new(), program_index: 0, stack_height: None };
    fields(message, |number, field| {
        match number {
            1 => call.program_index = field.number()?,
            2 => call.accounts = field.bytes()?.to_vec(),
            3 => call.data = field.bytes()?.to_vec(),
            4 => call.stack_height = Some(field.number()?),
            _ => {}
        }
        Some(())
    })?;
    Some(call)
}

/// It comes with its display amount.
fn token_balance(message: &[u8]) -> Option<(TokenBalance, Option<&str>)> {
    let (mut account_index, mut decimals, mut shown) = (0, 0, None);
    let [mut mint, mut amount, mut owner, mut program_id] = [""; 4];
    fields(message, |number, field| {
        match number {
            1 => account_index = field.number()?,
            2 => mint = field.text()?,
            3 => fields(field.bytes()?, |number, field| {
                match number {
                    2 => decimals = field.number()?,
                    3 => amount = field.text()?,
                    4 => shown = Some(field.text()?),
                    _ => {}
                }
                Some(())
            })?,
            4 => owner = field.text()?,
            5 => program_id = field.text()?,
            _ => {}
        }
        Some(())
    })?;
    let (amount, mint) = (U64(amount.parse().ok()?), mint.parse().ok()?);
    let (owner, program_id) = (key_or_empty(owner)?, key_or_empty(program_id)?);
    Some((TokenBalance { account_index, amount, decimals, mint, owner, program_id }, shown))
}
