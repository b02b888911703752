//! The rows of any number of graphs, table by table.

use std::collections::HashMap;

use kb_sol_engine::internal::{ExtractionBundleFields, StoredGraphFields};
use kb_sol_engine::{CoreRow, ExtractionBundle, StoredGraph};

use super::graph_rows::{
    AccountKeyRow, BalanceChangeRow, InnerInstructionRow, InstructionRow, LogRow, TransactionRow,
};
use super::results::{StateRow, States};
use super::{Result, load, load_context, parse, store};
use crate::error::{corrupt, rejected};

#[derive(Default)]
pub(crate) struct GraphRows<'a> {
    pub(crate) transactions: Vec<TransactionRow<'a>>,
    pub(crate) account_keys: Vec<AccountKeyRow<'a>>,
    pub(crate) instructions: Vec<InstructionRow<'a>>,
    pub(crate) inner_instructions: Vec<InnerInstructionRow<'a>>,
    pub(crate) logs: Vec<LogRow<'a>>,
    pub(crate) balance_changes: Vec<BalanceChangeRow<'a>>,
}

/// Each signature's graph, or why its rows do not form one.
pub(crate) type Graphs = HashMap<String, Result<StoredGraph>>;

impl<'a> GraphRows<'a> {
    pub(crate) fn add_bundle(&mut self, bundle: &'a ExtractionBundle, raw: &StateRow) -> Result<()> {
        let rows = std::iter::once(CoreRow::Transaction)
            .chain(bundle.account_keys.iter().map(CoreRow::AccountKey))
            .chain(bundle.instructions.iter().map(CoreRow::Instruction))
            .chain(bundle.logs.iter().map(CoreRow::Log))
            .chain(bundle.balance_changes.iter().map(CoreRow::BalanceChange));
        self.add(bundle, raw, rows)
    }

    pub(crate) fn add(
        &mut self,
        bundle: &'a ExtractionBundle,
        raw: &StateRow,
        rows: impl IntoIterator<Item = CoreRow<'a>>,
    ) -> Result<()> {
        let owner = (bundle.signature.as_str(), store(bundle.slot)?);
        for row in rows {
            match row {
                CoreRow::Transaction => {
                    self.transactions.push(TransactionRow::new(
                        owner,
                        bundle,
                        raw.raw_id,
                        raw.state.raw.context,
                    )?);
                }
                CoreRow::AccountKey(key) => self.account_keys.push(AccountKeyRow::new(owner, key)),
                CoreRow::Instruction(call) if call.path.depth() == 1 => {
                    self.instructions.push(InstructionRow::new(owner, call)?)
                }
                CoreRow::Instruction(call) => {
                    self.inner_instructions.push(InnerInstructionRow::new(owner, call)?)
                }
                CoreRow::Log(log) => self.logs.push(LogRow::new(owner, log)?),
                CoreRow::BalanceChange(change) => {
                    self.balance_changes.push(BalanceChangeRow::new(owner, change)?)
                }
                _ => return Err(rejected("there is no table for this kind of row")),
            }
        }
        Ok(())
    }

    /// With `states`, a graph that names another raw row than its own counts as damaged.
    pub(crate) fn into_graphs(self, states: Option<&States>) -> Graphs {
        let mut graphs: Graphs = self
            .transactions
            .into_iter()
            .map(|row| (row.signature.to_string(), empty_graph(row, states)))
            .collect();
        macro_rules! attach {
            ($rows:ident to $list:ident) => {
                for row in self.$rows {
                    let Some(entry) = graphs.get_mut(&*row.signature) else { continue };
                    let Ok(graph) = entry else { continue };
                    let in_slot = u64::try_from(row.slot) == Ok(graph.bundle.slot);
                    match if in_slot { row.load() } else { Err(corrupt("its slot is not its transaction's")) }
                    {
                        Ok(item) => graph.bundle.$list.push(item),
                        Err(error) => *entry = Err(error),
                    }
                }
            };
        }
        attach!(account_keys to account_keys);
        attach!(instructions to instructions);
        attach!(inner_instructions to instructions);
        attach!(logs to logs);
        attach!(balance_changes to balance_changes);

        for StoredGraph { bundle, .. } in graphs.values_mut().flatten() {
            bundle.account_keys.sort_by_key(|key| key.account_index);
            bundle.instructions.sort_by_key(|call| call.execution_index);
            bundle.logs.sort_by_key(|log| log.log_index);
            bundle.balance_changes.sort_by_key(|change| change.balance_change_index);
        }
        graphs
    }
}

fn empty_graph(row: TransactionRow<'_>, states: Option<&States>) -> Result<StoredGraph> {
    let signature = parse(&row.signature)?;
    if states
        .and_then(|states| states.get(&signature))
        .is_some_and(|raw| raw.raw_id != row.raw_transaction_id)
    {
        return Err(corrupt("raw_transaction_id names another row"));
    }
    let context = load_context(row.block_time, row.transaction_index, row.cost_units)?;
    let bundle = ExtractionBundleFields {
        signature,
        slot: load(row.slot)?,
        input_hash: parse(&row.input_hash)?,
        processor_version: load(row.processor_version)?,
        transaction: row.load()?,
        account_keys: Vec::new(),
        instructions: Vec::new(),
        logs: Vec::new(),
        balance_changes: Vec::new(),
    };
    Ok(StoredGraphFields { bundle: bundle.into(), context }.into())
}
