//! A transaction's meta as the ledger stored it before protobuf: `StoredTransactionStatusMeta` in bincode.
//!
//! Releases added fields at its end, so it may stop after any. Some also added fields inside its lists, and nothing says
//! which release wrote it. The layout that takes up exactly all bytes is the one.

use kb_sol_engine::TransactionError;
use kb_sol_engine::canonical::model::{
    InnerGroup, InnerInstruction, LoadedAddresses, Meta, ReturnData, TokenBalance,
};
use kb_sol_engine::canonical::{LogText, U64};

use super::cursor::Cursor;
use super::transaction::{MAX_ITEMS, Recorded, key_or_empty};

/// The fields inside lists, in the order in which releases added them.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Layout {
    First,
    RewardCommission,
    TokenOwner,
    TokenProgram,
    StackHeight,
}

/// It starts with the variant of a `Result`. No protobuf does, since no field has the number 0.
pub(super) fn is_bincode(bytes: &[u8]) -> bool {
    matches!(bytes, [0 | 1, 0, 0, 0, ..])
}

pub(super) fn read(bytes: &[u8]) -> Option<Recorded> {
    use Layout::*;
    [First, RewardCommission, TokenOwner, TokenProgram, StackHeight].into_iter().find_map(|layout| {
        let mut input = Bincode { cursor: Cursor(bytes), layout };
        input.recorded().filter(|_| input.cursor.0.is_empty())
    })
}

struct Bincode<'a> {
    cursor: Cursor<'a>,
    layout: Layout,
}

impl<'a> Bincode<'a> {
    fn recorded(&mut self) -> Option<Recorded> {
        let error = if self.u32()? == 0 { None } else { Some(self.error()?) };
        let fee = U64(self.u64()?);
        let pre_balances = self.list(|input| input.u64().map(U64))?;
        let post_balances = self.list(|input| input.u64().map(U64))?;
        let inner_instructions = self.added(|input| input.list(Self::group))?;
        let logs = self.added(|input| input.list(|input| Some(LogText(input.text()?.into()))))?;
        let pre_token_balances = self.added(|input| input.list(Self::token_balance))?;
        let post_token_balances = self.added(|input| input.list(Self::token_balance))?;
        self.added(|input| input.list(Self::reward))?;
        let return_data = self.added(|input| {
            Some(ReturnData { program_id: input.cursor.array()?.into(), data: input.bytes()?.to_vec() })
        })?;
        let (compute_units, cost_units) = (self.added(Self::u64)?, self.added(Self::u64)?);
        let meta = Meta {
            compute_units,
            error,
            fee,
            inner_instructions,
            // This form is older than lookup tables.
            loaded_addresses: Some(LoadedAddresses::default()),
            logs,
            post_balances,
            post_token_balances,
            pre_balances,
            pre_token_balances,
            return_data,
        };
        let cost_units = cost_units.filter(|units| *units < kb_sol_engine::canonical::UNSAFE_INTEGER);
        Some(Recorded { meta, cost_units, multipliers: Vec::new() })
    }

    /// The engine reads an error's bytes. This only finds where they end.
    fn error(&mut self) -> Option<TransactionError> {
        const INSTRUCTION_ERROR: u32 = 8;
        const WITH_AN_INDEX: [u32; 3] = [30, 31, 35];
        const CUSTOM: u32 = 25;
        const BORSH_IO_ERROR: u32 = 44;
        let start = self.cursor.0;
        match self.u32()? {
            INSTRUCTION_ERROR => {
                self.cursor.byte()?;
                match self.u32()? {
                    CUSTOM => self.u32().map(drop)?,
                    BORSH_IO_ERROR => self.bytes().map(drop)?,
                    _ => {}
                }
            }
            variant if WITH_AN_INDEX.contains(&variant) => self.cursor.byte().map(drop)?,
            _ => {}
        }
        TransactionError::from_wire(&start[..start.len() - self.cursor.0.len()])
    }

    fn group(&mut self) -> Option<InnerGroup> {
        let instruction = |input: &mut Self| {
            Some(InnerInstruction {
                program_index: input.cursor.byte()?,
                accounts: input.cursor.counted()?.to_vec(),
                data: input.cursor.counted()?.to_vec(),
                stack_height: input
                    .since(Layout::StackHeight, |input| input.option(|input| input.u32()?.try_into().ok()))?,
            })
        };
        Some(InnerGroup { index: self.cursor.byte()?, instructions: self.list(instruction)? })
    }

    fn token_balance(&mut self) -> Option<TokenBalance> {
        let (account_index, mint) = (self.cursor.byte()?, self.text()?.parse().ok()?);
        // The display amount, as a float.
        self.u64()?;
        Some(TokenBalance {
            account_index,
            mint,
            decimals: self.cursor.byte()?,
            amount: U64(self.text()?.parse().ok()?),
            owner: self.since(Layout::TokenOwner, |input| key_or_empty(input.text()?))?,
            program_id: self.since(Layout::TokenProgram, |input| key_or_empty(input.text()?))?,
        })
    }

    /// An address, lamports, the balance afterwards, a kind and a commission, none of which a document has.
    fn reward(&mut self) -> Option<()> {
        self.bytes()?;
        self.cursor.take(16)?;
        self.option(Self::u32)?;
        self.since(Layout::RewardCommission, |input| input.option(|input| input.cursor.byte())).map(drop)
    }

    fn since<T: Default>(&mut self, layout: Layout, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.layout >= layout { read(self) } else { Some(T::default()) }
    }

    /// An optional field that earlier releases end before.
    fn added<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.cursor.0.is_empty() { Some(None) } else { self.option(read) }
    }

    fn option<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        match self.cursor.byte()? {
            0 => Some(None),
            1 => read(self).map(Some),
            _ => None,
        }
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let count = self.u64().filter(|count| *count <= MAX_ITEMS as u64)?;
        (0..count).map(|_| item(self)).collect()
    }

    fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let count = self.u64()?;
        self.cursor.take(count)
    }

    fn u32(&mut self) -> Option<u32> {
        self.cursor.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Option<u64> {
        self.cursor.array().map(u64::from_le_bytes)
    }
}
