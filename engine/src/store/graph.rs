//! The six core tables, which together hold a transaction's graph.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{
    Column, ColumnType, Field, OnConflict, Query, Result, Row, Session, StoreError, Table, Value, next, state,
};
use crate::{
    AccountKey, BalanceChange, BlockContext, CoreRow, Digest, ExtractionBundle, Instruction, InstructionPath,
    Log, Pubkey, Signature, StoredGraph, Tables, TransactionError, TransactionStatus, TransactionSummary,
    Version,
};

crate::row! {
    pub(crate) struct TransactionRow in "kb_sol_core_transactions" standalone {
        pub(crate) signature: Signature,
        pub(crate) slot: u64,
        raw_transaction_id: i64,
        pub(crate) block_time: Option<i64>,
        pub(crate) transaction_index: Option<u32>,
        cost_units: Option<u64>,
        version: Version,
        pub(crate) status: TransactionStatus,
        error_json: Option<TransactionError>,
        error_kind: Option<String>,
        error_code: Option<u32>,
        failed_path: Option<InstructionPath>,
        failed_program_id: Option<Pubkey>,
        pub(crate) fee: Option<u64> as Amount,
        pub(crate) fee_payer: Pubkey,
        priority_fee: Option<u64> as Amount,
        compute_unit_price: Option<u64> as Amount,
        compute_unit_limit: Option<u32>,
        compute_units: Option<u64>,
        is_vote: bool,
        logs_complete: bool,
        logs_match_calls: Option<bool>,
        pub(crate) token_changes_known: Option<bool>,
        processor_version: u32,
        input_hash: Digest,
        pub(crate) omitted_tables: Tables,
    }
}

impl TransactionRow {
    pub(crate) fn new(bundle: &ExtractionBundle, raw_transaction_id: i64, context: BlockContext) -> Self {
        let summary = &bundle.transaction;
        Self {
            signature: bundle.signature,
            slot: bundle.slot,
            raw_transaction_id,
            block_time: context.block_time,
            transaction_index: context.transaction_index,
            cost_units: context.cost_units,
            version: summary.version,
            status: summary.status,
            error_json: summary.error.clone(),
            error_kind: summary.error.as_ref().map(|error| error.kind().into()),
            error_code: summary.error.as_ref().and_then(TransactionError::custom_code),
            failed_path: summary.failed_path.clone(),
            failed_program_id: summary.failed_program_id,
            fee: summary.fee,
            fee_payer: summary.fee_payer,
            priority_fee: summary.priority_fee,
            compute_unit_price: summary.compute_unit_price,
            compute_unit_limit: summary.compute_unit_limit,
            compute_units: summary.compute_units,
            is_vote: summary.is_vote,
            logs_complete: summary.logs_complete,
            logs_match_calls: summary.logs_match_calls,
            token_changes_known: summary.token_changes_known,
            processor_version: bundle.processor_version,
            input_hash: bundle.input_hash,
            omitted_tables: Tables::NONE,
        }
    }

    pub(crate) fn without(self, omitted_tables: Tables) -> Self {
        Self { omitted_tables, ..self }
    }

    fn into_empty_graph(self, raw_id: i64) -> Result<StoredGraph> {
        let error = self.error_json.as_ref();
        if (self.error_kind.as_deref(), self.error_code)
            != (error.map(TransactionError::kind), error.and_then(TransactionError::custom_code))
        {
            return Err(StoreError::corrupt("the error's kind or code is not that of its JSON"));
        }
        if self.raw_transaction_id != raw_id {
            return Err(StoreError::corrupt("raw_transaction_id names another row"));
        }
        let transaction = TransactionSummary {
            version: self.version,
            status: self.status,
            error: self.error_json,
            failed_path: self.failed_path,
            failed_program_id: self.failed_program_id,
            fee: self.fee,
            fee_payer: self.fee_payer,
            priority_fee: self.priority_fee,
            compute_unit_price: self.compute_unit_price,
            compute_unit_limit: self.compute_unit_limit,
            compute_units: self.compute_units,
            is_vote: self.is_vote,
            logs_complete: self.logs_complete,
            logs_match_calls: self.logs_match_calls,
            token_changes_known: self.token_changes_known,
        };
        let bundle = ExtractionBundle {
            signature: self.signature,
            slot: self.slot,
            input_hash: self.input_hash,
            processor_version: self.processor_version,
            transaction,
            account_keys: Vec::new(),
            instructions: Vec::new(),
            logs: Vec::new(),
            balance_changes: Vec::new(),
        };
        let context = BlockContext::new(self.block_time, self.transaction_index, self.cost_units);
        Ok(StoredGraph { bundle, context, missing: self.omitted_tables & Tables::CORE })
    }
}

/// The tables under the transaction's row. Their rows start with its signature and slot.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Child {
    AccountKeys,
    /// It has no height, which is always 1.
    Instructions,
    /// It has the caller's path too, as its last column.
    InnerInstructions,
    Logs,
    BalanceChanges,
}

/// Where the height is among an instruction's columns, after the signature and the slot.
const HEIGHT: usize = 4;

impl Child {
    const ALL: [Self; 5] =
        [Self::AccountKeys, Self::Instructions, Self::InnerInstructions, Self::Logs, Self::BalanceChanges];

    pub(crate) fn table(self) -> Table<'static> {
        static COLUMNS: LazyLock<[Vec<Column>; 5]> = LazyLock::new(|| {
            let owned = |table: Table<'_>| [&[Column::SIGNATURE, Column::SLOT], table.columns].concat();
            let (mut top_level, mut inner) = (owned(Instruction::TABLE), owned(Instruction::TABLE));
            assert_eq!(top_level.remove(HEIGHT), Instruction::stack_height);
            inner.push(Column::new("parent_path", ColumnType::Text, false));
            [owned(AccountKey::TABLE), top_level, inner, owned(Log::TABLE), owned(BalanceChange::TABLE)]
        });
        let name = match self {
            Self::AccountKeys => AccountKey::TABLE.name,
            Self::Instructions => "kb_sol_core_instructions",
            Self::InnerInstructions => Instruction::TABLE.name,
            Self::Logs => Log::TABLE.name,
            Self::BalanceChanges => BalanceChange::TABLE.name,
        };
        Table::new(name, &COLUMNS[self as usize])
    }

    fn row<'a>(bundle: &'a ExtractionBundle, row: CoreRow<'a>) -> Option<(Self, Vec<Value<'a>>)> {
        let (child, own) = match row {
            CoreRow::Transaction => return None,
            CoreRow::AccountKey(key) => (Self::AccountKeys, key.to_values()),
            CoreRow::Instruction(call) if call.path.depth() == 1 => (Self::Instructions, call.to_values()),
            CoreRow::Instruction(call) => (Self::InnerInstructions, call.to_values()),
            CoreRow::Log(log) => (Self::Logs, log.to_values()),
            CoreRow::BalanceChange(change) => (Self::BalanceChanges, change.to_values()),
        };
        let mut values = Vec::with_capacity(own.len() + 3);
        values.extend([bundle.signature.to_value(), bundle.slot.to_value()].into_iter().chain(own));
        if let CoreRow::Instruction(call) = row {
            match call.path.as_str().rsplit_once('.') {
                Some((parent, _)) => values.push(Value::Text(parent.into())),
                None => drop(values.remove(HEIGHT)),
            }
        }
        Some((child, values))
    }

    fn attach(self, bundle: &mut ExtractionBundle, mut values: Vec<Value<'_>>) -> Result<()> {
        if self == Self::Instructions {
            values.insert(HEIGHT, Value::Integer(1));
        }
        let values = &mut values.into_iter().skip(1);
        if next::<u64>(values)? != bundle.slot {
            return Err(StoreError::corrupt("its slot is not its transaction's"));
        }
        match self {
            Self::AccountKeys => bundle.account_keys.push(Row::from_values(values)?),
            Self::Logs => bundle.logs.push(Row::from_values(values)?),
            Self::BalanceChanges => bundle.balance_changes.push(Row::from_values(values)?),
            Self::Instructions | Self::InnerInstructions => {
                let call = Instruction::from_values(values)?;
                if next::<Option<InstructionPath>>(values)? != call.path.parent() {
                    return Err(StoreError::corrupt(format_args!(
                        "the parent of instruction {} is wrong",
                        call.path
                    )));
                }
                bundle.instructions.push(call);
            }
        }
        Ok(())
    }
}

/// Every row of a bundle that is under the transaction's own, and is in none of the `omitted` tables.
pub(crate) fn children_of(
    bundle: &ExtractionBundle,
    omitted: Tables,
) -> impl Iterator<Item = (&ExtractionBundle, CoreRow<'_>)> {
    fn unless<T>(is_omitted: bool, rows: &[T]) -> std::slice::Iter<'_, T> {
        if is_omitted { [].iter() } else { rows.iter() }
    }
    let lacks = |table| omitted.contains(table);
    (unless(lacks(Tables::ACCOUNT_KEYS), &bundle.account_keys).map(CoreRow::AccountKey))
        .chain(unless(lacks(Tables::INSTRUCTIONS), &bundle.instructions).map(CoreRow::Instruction))
        .chain(unless(lacks(Tables::LOGS), &bundle.logs).map(CoreRow::Log))
        .chain(unless(lacks(Tables::BALANCE_CHANGES), &bundle.balance_changes).map(CoreRow::BalanceChange))
        .map(move |row| (bundle, row))
}

pub(crate) fn insert_children<'a>(
    session: &mut dyn Session,
    rows: impl IntoIterator<Item = (&'a ExtractionBundle, CoreRow<'a>)>,
) -> Result<()> {
    /// A whole batch's values would take more memory than its documents.
    const ROWS_AT_ONCE: usize = 16_000;
    let mut rows = rows.into_iter().peekable();
    while rows.peek().is_some() {
        let tables = Child::ALL.into_iter().zip(by_child(rows.by_ref().take(ROWS_AT_ONCE)));
        for (child, rows) in tables.filter(|(_, rows)| !rows.is_empty()) {
            session.insert(child.table(), &rows, OnConflict::Reject)?;
        }
    }
    Ok(())
}

fn by_child<'a>(
    rows: impl IntoIterator<Item = (&'a ExtractionBundle, CoreRow<'a>)>,
) -> [Vec<Vec<Value<'a>>>; 5] {
    let mut tables: [Vec<_>; 5] = Default::default();
    for (child, values) in rows.into_iter().filter_map(|(bundle, row)| Child::row(bundle, row)) {
        tables[child as usize].push(values);
    }
    tables
}

/// The six tables, without the columns that mean nothing outside a store.
pub(crate) fn portable_tables() -> Vec<Table<'static>> {
    static COLUMNS: LazyLock<Vec<Column>> =
        LazyLock::new(|| TransactionRow::TABLE.columns.iter().copied().filter(is_portable).collect());
    let transactions = Table::new(TransactionRow::TABLE.name, &COLUMNS).standalone();
    [transactions].into_iter().chain(Child::ALL.map(Child::table)).collect()
}

/// A bundle's rows in each of [`portable_tables`].
pub(crate) fn portable_rows(
    bundle: &ExtractionBundle,
    context: BlockContext,
) -> impl Iterator<Item = Vec<Vec<Value<'_>>>> {
    let row = TransactionRow::new(bundle, 0, context);
    let values = TransactionRow::TABLE.columns.iter().zip(row.to_values());
    let own = values.filter(|(column, _)| is_portable(column)).map(|(_, value)| value.into_owned()).collect();
    [vec![own]].into_iter().chain(by_child(children_of(bundle, Tables::NONE)))
}

fn is_portable(column: &Column) -> bool {
    ![TransactionRow::raw_transaction_id, TransactionRow::omitted_tables].contains(column)
}

pub(crate) fn delete_children(session: &mut dyn Session, signatures: &[Signature]) -> Result<()> {
    let rows = |child: Child| Query::on(child.table()).any_of(Column::SIGNATURE, signatures);
    Child::ALL.into_iter().try_for_each(|child| session.remove(&rows(child)).map(drop))
}

/// Deletes the graphs, and by cascade all that was derived from them.
pub(crate) fn delete(session: &mut dyn Session, signatures: &[Signature]) -> Result<()> {
    session.remove(&Query::of::<TransactionRow>().any_of(Column::SIGNATURE, signatures)).map(drop)
}

/// The graph of each signature that has one, or why its rows do not form one. Each comes with its raw row's id.
pub(crate) fn load(
    session: &mut dyn Session,
    raw_ids: &BTreeMap<Signature, i64>,
) -> Result<BTreeMap<Signature, Result<StoredGraph>>> {
    let mut rows_of = |table| session.values(&Query::on(table).any_of(Column::SIGNATURE, raw_ids.keys()));
    let mut graphs = BTreeMap::new();
    for row in rows_of(TransactionRow::TABLE)? {
        let signature = Signature::from_value(row[0].clone())?;
        let graph = TransactionRow::from_values(&mut row.into_iter());
        graphs.insert(signature, graph.and_then(|row| row.into_empty_graph(raw_ids[&signature])));
    }
    for child in Child::ALL {
        for row in rows_of(child.table())? {
            graphs.entry(Signature::from_value(row[0].clone())?).and_modify(|entry| {
                if let Ok(Err(error)) = entry.as_mut().map(|graph| child.attach(&mut graph.bundle, row)) {
                    *entry = Err(error);
                }
            });
        }
    }
    for StoredGraph { bundle, .. } in graphs.values_mut().flatten() {
        bundle.account_keys.sort_by_key(|key| key.account_index);
        bundle.instructions.sort_by_key(|call| call.execution_index);
        bundle.logs.sort_by_key(|log| log.log_index);
        bundle.balance_changes.sort_by_key(|change| change.balance_change_index);
    }
    complete_from_documents(session, &mut graphs, |stored, fresh| stored.input_hash == fresh.input_hash)?;
    Ok(graphs)
}

/// The same to test conditions on. A document that has been enriched since will do for what a graph lacks.
pub(crate) fn load_to_select(
    session: &mut dyn Session,
    raw_ids: &BTreeMap<Signature, i64>,
) -> Result<BTreeMap<Signature, Result<StoredGraph>>> {
    let mut graphs = load(session, raw_ids)?;
    complete_from_documents(session, &mut graphs, |stored, fresh| stored.signature == fresh.signature)?;
    Ok(graphs)
}

/// Gives each graph the parts that it was stored without, if its document is there and `fits`.
fn complete_from_documents(
    session: &mut dyn Session,
    graphs: &mut BTreeMap<Signature, Result<StoredGraph>>,
    fits: fn(&ExtractionBundle, &ExtractionBundle) -> bool,
) -> Result<()> {
    let partial = graphs.values().flatten().filter(|graph| !graph.missing.is_empty());
    for (signature, json) in state::documents(session, partial.map(|graph| &graph.bundle.signature))? {
        let Some(Ok(StoredGraph { bundle, missing, .. })) = graphs.get_mut(&signature) else { continue };
        let fresh = crate::extract(&json).ok().filter(|fresh| fits(bundle, fresh));
        let Some(fresh) = fresh else { continue };
        let lacking = std::mem::replace(missing, Tables::NONE);
        if lacking.contains(Tables::ACCOUNT_KEYS) {
            bundle.account_keys = fresh.account_keys;
        }
        if lacking.contains(Tables::INSTRUCTIONS) {
            bundle.instructions = fresh.instructions;
        }
        if lacking.contains(Tables::LOGS) {
            bundle.logs = fresh.logs;
        }
        if lacking.contains(Tables::BALANCE_CHANGES) {
            bundle.balance_changes = fresh.balance_changes;
        }
    }
    Ok(())
}
