//! One row of each of the six core tables.

use std::borrow::Cow;

use diesel::prelude::*;
use kb_sol_engine::internal::{
    AccountKeyFields, BalanceChangeFields, InstructionFields, LogFields, TransactionSummaryFields,
};
use kb_sol_engine::{
    AccountKey, BalanceChange, BlockContext, ExtractionBundle, Instruction, InstructionPath, Log, Pubkey,
    TransactionError, TransactionSummary,
};

use super::{Result, load, parse, store};
use crate::error::corrupt;
use crate::schema::{account_keys, balance_changes, inner_instructions, instructions, logs, transactions};
use crate::sql_types::{IndexList, Integer, JsonText};

type Text<'a> = Cow<'a, str>;

/// The signature and the slot, which every row starts with.
pub(crate) type Owner<'a> = (&'a str, i64);

#[derive(Insertable, Queryable, Selectable)]
#[diesel(table_name = transactions, treat_none_as_default_value = false)]
pub(crate) struct TransactionRow<'a> {
    pub(super) signature: Text<'a>,
    pub(super) slot: i64,
    pub(super) raw_transaction_id: i64,
    pub(super) block_time: Option<i64>,
    pub(super) transaction_index: Option<i64>,
    pub(super) cost_units: Option<i64>,
    version: Text<'a>,
    status: Text<'a>,
    error_json: Option<JsonText<'a>>,
    error_kind: Option<Text<'a>>,
    error_code: Option<i64>,
    failed_path: Option<Text<'a>>,
    failed_program_id: Option<Text<'a>>,
    fee: Option<Integer>,
    fee_payer: Text<'a>,
    priority_fee: Option<Integer>,
    compute_unit_price: Option<Integer>,
    compute_unit_limit: Option<i64>,
    compute_units: Option<i64>,
    is_vote: bool,
    logs_complete: bool,
    pub(super) processor_version: i32,
    pub(super) input_hash: String,
}

impl<'a> TransactionRow<'a> {
    pub(crate) fn new(
        owner: Owner<'a>,
        bundle: &'a ExtractionBundle,
        raw_id: i64,
        context: BlockContext,
    ) -> Result<Self> {
        let summary = &bundle.transaction;
        let error = summary.error.as_ref();
        Ok(Self {
            signature: owner.0.into(),
            slot: owner.1,
            raw_transaction_id: raw_id,
            block_time: context.block_time,
            transaction_index: context.transaction_index.map(i64::from),
            cost_units: context.cost_units.map(store).transpose()?,
            version: summary.version.as_str().into(),
            status: summary.status.as_str().into(),
            error_json: error.map(|error| JsonText(error.to_string().into())),
            error_kind: error.map(|error| error.kind().into()),
            error_code: error.and_then(TransactionError::custom_code).map(i64::from),
            failed_path: path(&summary.failed_path),
            failed_program_id: key(&summary.failed_program_id),
            fee: amount(summary.fee),
            fee_payer: summary.fee_payer.as_str().into(),
            priority_fee: amount(summary.priority_fee),
            compute_unit_price: amount(summary.compute_unit_price),
            compute_unit_limit: summary.compute_unit_limit.map(i64::from),
            compute_units: summary.compute_units.map(store).transpose()?,
            is_vote: summary.is_vote,
            logs_complete: summary.logs_complete,
            processor_version: store(bundle.processor_version)?,
            input_hash: bundle.input_hash.to_string(),
        })
    }

    pub(super) fn load(self) -> Result<TransactionSummary> {
        let error: Option<TransactionError> =
            self.error_json.map(|json| serde_json::from_str(&json.0)).transpose().map_err(corrupt)?;
        let (kind, code) =
            (error.as_ref().map(|error| error.kind()), error.as_ref().and_then(|error| error.custom_code()));
        if (self.error_kind.as_deref(), self.error_code) != (kind, code.map(i64::from)) {
            return Err(corrupt("the error's kind or code is not that of its JSON"));
        }
        let fields = TransactionSummaryFields {
            version: parse(self.version)?,
            status: parse(self.status)?,
            error,
            failed_path: self.failed_path.map(parse).transpose()?,
            failed_program_id: self.failed_program_id.map(parse).transpose()?,
            fee: load_amount(self.fee)?,
            fee_payer: parse(self.fee_payer)?,
            priority_fee: load_amount(self.priority_fee)?,
            compute_unit_price: load_amount(self.compute_unit_price)?,
            compute_unit_limit: self.compute_unit_limit.map(load).transpose()?,
            compute_units: self.compute_units.map(load).transpose()?,
            is_vote: self.is_vote,
            logs_complete: self.logs_complete,
        };
        Ok(fields.into())
    }
}

#[derive(Insertable, Queryable, Selectable)]
#[diesel(table_name = account_keys, treat_none_as_default_value = false)]
pub(crate) struct AccountKeyRow<'a> {
    pub(super) signature: Text<'a>,
    pub(super) slot: i64,
    account_index: i16,
    pubkey: Text<'a>,
    is_signer: bool,
    is_writable: bool,
    is_write_demoted: bool,
    lookup_table: Option<Text<'a>>,
    lookup_index: Option<i16>,
}

impl<'a> AccountKeyRow<'a> {
    pub(super) fn new(owner: Owner<'a>, account: &'a AccountKey) -> Self {
        Self {
            signature: owner.0.into(),
            slot: owner.1,
            account_index: account.account_index.into(),
            pubkey: account.pubkey.as_str().into(),
            is_signer: account.is_signer,
            is_writable: account.is_writable,
            is_write_demoted: account.is_write_demoted,
            lookup_table: key(&account.lookup_table),
            lookup_index: account.lookup_index.map(i16::from),
        }
    }

    pub(super) fn load(self) -> Result<AccountKey> {
        let fields = AccountKeyFields {
            account_index: load(self.account_index)?,
            pubkey: parse(self.pubkey)?,
            is_signer: self.is_signer,
            is_writable: self.is_writable,
            is_write_demoted: self.is_write_demoted,
            lookup_table: self.lookup_table.map(parse).transpose()?,
            lookup_index: self.lookup_index.map(load).transpose()?,
        };
        Ok(fields.into())
    }
}

/// The two instruction tables have these columns in common.
macro_rules! instruction_row {
    ($name:ident in $table:ident, { $($extra:ident: $type:ty = $value:expr),* }) => {
        #[derive(Insertable, Queryable, Selectable)]
        #[diesel(table_name = $table, treat_none_as_default_value = false)]
        pub(crate) struct $name<'a> {
            pub(super) signature: Text<'a>,
            pub(super) slot: i64,
            instruction_path: Text<'a>,
            execution_index: i32,
            program_id: Text<'a>,
            account_indexes: IndexList<'a>,
            data: Cow<'a, [u8]>,
            payload_hash: String,
            outcome: Text<'a>,
            compute_units: Option<i64>,
            return_data: Option<Cow<'a, [u8]>>,
            $($extra: $type,)*
        }

        impl<'a> $name<'a> {
            pub(super) fn new(owner: Owner<'a>, call: &'a Instruction) -> Result<Self> {
                Ok(Self {
                    signature: owner.0.into(),
                    slot: owner.1,
                    instruction_path: call.path.as_str().into(),
                    execution_index: store(call.execution_index)?,
                    program_id: call.program_id.as_str().into(),
                    account_indexes: IndexList(call.account_indexes[..].into()),
                    data: call.data[..].into(),
                    payload_hash: call.payload_hash.to_string(),
                    outcome: call.outcome.as_str().into(),
                    compute_units: call.compute_units.map(store).transpose()?,
                    return_data: call.return_data.as_deref().map(Cow::from),
                    $($extra: $value(call),)*
                })
            }

            fn load_at(self, stack_height: Option<u8>) -> Result<Instruction> {
                let fields = InstructionFields {
                    path: parse(self.instruction_path)?,
                    execution_index: load(self.execution_index)?,
                    stack_height,
                    program_id: parse(self.program_id)?,
                    account_indexes: self.account_indexes.0.into_owned(),
                    data: self.data.into_owned(),
                    payload_hash: parse(self.payload_hash)?,
                    outcome: parse(self.outcome)?,
                    compute_units: self.compute_units.map(load).transpose()?,
                    return_data: self.return_data.map(Cow::into_owned),
                };
                Ok(fields.into())
            }
        }
    };
}

instruction_row!(InstructionRow in instructions, {});
instruction_row!(InnerInstructionRow in inner_instructions, {
    parent_path: Text<'a> = |call: &'a Instruction| parent_of(call.path.as_str()).into(),
    stack_height: Option<i16> = |call: &Instruction| call.stack_height.map(i16::from)
});

impl InstructionRow<'_> {
    pub(super) fn load(self) -> Result<Instruction> {
        self.load_at(Some(1))
    }
}

impl InnerInstructionRow<'_> {
    pub(super) fn load(self) -> Result<Instruction> {
        if self.parent_path != parent_of(&self.instruction_path) {
            return Err(corrupt(format_args!(
                "the parent of instruction {} is wrong",
                self.instruction_path
            )));
        }
        let height = self.stack_height.map(load).transpose()?;
        self.load_at(height)
    }
}

fn parent_of(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(parent, _)| parent)
}

#[derive(Insertable, Queryable, Selectable)]
#[diesel(table_name = logs, treat_none_as_default_value = false)]
pub(crate) struct LogRow<'a> {
    pub(super) signature: Text<'a>,
    pub(super) slot: i64,
    log_index: i32,
    kind: Text<'a>,
    text: Text<'a>,
    text_hash: String,
    instruction_path: Option<Text<'a>>,
}

impl<'a> LogRow<'a> {
    pub(super) fn new(owner: Owner<'a>, log: &'a Log) -> Result<Self> {
        Ok(Self {
            signature: owner.0.into(),
            slot: owner.1,
            log_index: store(log.log_index)?,
            kind: log.kind.as_str().into(),
            text: log.text.as_str().into(),
            text_hash: log.text_hash.to_string(),
            instruction_path: path(&log.instruction_path),
        })
    }

    pub(super) fn load(self) -> Result<Log> {
        let fields = LogFields {
            log_index: load(self.log_index)?,
            kind: parse(self.kind)?,
            text: self.text.into_owned(),
            text_hash: parse(self.text_hash)?,
            instruction_path: self.instruction_path.map(parse).transpose()?,
        };
        Ok(fields.into())
    }
}

#[derive(Insertable, Queryable, Selectable)]
#[diesel(table_name = balance_changes, treat_none_as_default_value = false)]
pub(crate) struct BalanceChangeRow<'a> {
    pub(super) signature: Text<'a>,
    pub(super) slot: i64,
    balance_change_index: i32,
    kind: Text<'a>,
    account_index: i16,
    account: Text<'a>,
    mint: Option<Text<'a>>,
    pre_owner: Option<Text<'a>>,
    post_owner: Option<Text<'a>>,
    decimals: i16,
    pre_amount: Option<Integer>,
    post_amount: Option<Integer>,
    delta: Integer,
}

impl<'a> BalanceChangeRow<'a> {
    pub(super) fn new(owner: Owner<'a>, change: &'a BalanceChange) -> Result<Self> {
        Ok(Self {
            signature: owner.0.into(),
            slot: owner.1,
            balance_change_index: store(change.balance_change_index)?,
            kind: change.kind.as_str().into(),
            account_index: change.account_index.into(),
            account: change.account.as_str().into(),
            mint: key(&change.mint),
            pre_owner: key(&change.pre_owner),
            post_owner: key(&change.post_owner),
            decimals: change.decimals.into(),
            pre_amount: amount(change.pre_amount),
            post_amount: amount(change.post_amount),
            delta: Integer(change.delta),
        })
    }

    pub(super) fn load(self) -> Result<BalanceChange> {
        let fields = BalanceChangeFields {
            balance_change_index: load(self.balance_change_index)?,
            kind: parse(self.kind)?,
            account_index: load(self.account_index)?,
            account: parse(self.account)?,
            mint: self.mint.map(parse).transpose()?,
            pre_owner: self.pre_owner.map(parse).transpose()?,
            post_owner: self.post_owner.map(parse).transpose()?,
            decimals: load(self.decimals)?,
            pre_amount: load_amount(self.pre_amount)?,
            post_amount: load_amount(self.post_amount)?,
            delta: self.delta.0,
        };
        Ok(fields.into())
    }
}

fn key(key: &Option<Pubkey>) -> Option<Text<'_>> {
    key.as_ref().map(|key| key.as_str().into())
}

fn path(path: &Option<InstructionPath>) -> Option<Text<'_>> {
    path.as_ref().map(|path| path.as_str().into())
}

fn amount(amount: Option<u64>) -> Option<Integer> {
    amount.map(|amount| Integer(amount.into()))
}

fn load_amount(amount: Option<Integer>) -> Result<Option<u64>> {
    amount.map(|amount| load(amount.0)).transpose()
}
