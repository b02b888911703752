//! From a batch of transactions to a row group in each table, on all cores.

use std::collections::BTreeMap;

use kb_sol_engine::store::{Row, Table, Value};
use kb_sol_engine::{BlockContext, Diagnostic, Digest, Sighting, Signature, StageFailure};
use parquet::errors::Result;

use crate::contents::Contents;
use crate::index::{DocumentRow, IndexRow};
use crate::outline::Outline;
use crate::parallel;
use crate::parquet::{Cells, Chunk, fits};
use crate::report::Notice;

/// A thread takes so many transactions at a time.
const SLICE: usize = 64;

#[derive(Default)]
pub(crate) struct Failures {
    /// The slot of each transaction that has no rows.
    pub(crate) slots: Vec<u64>,
    pub(crate) stages: u64,
    pub(crate) notices: Vec<Notice>,
}

/// The rows of some transactions: for each output, its columns, or none if it has no rows.
struct Slice<'a> {
    contents: &'a Contents,
    tables: Vec<Vec<Cells>>,
    failures: Failures,
}

/// For each output, its encoded columns, or none if it has no rows. The rows are in the order of `sightings`.
pub(crate) fn build(
    contents: &Contents,
    sightings: Vec<Sighting>,
    jobs: usize,
) -> Result<(Vec<Vec<Chunk>>, Failures)> {
    let mut sightings = sightings.into_iter();
    let next_slice =
        || Some(Vec::from_iter(sightings.by_ref().take(SLICE))).filter(|slice| !slice.is_empty());
    let slices = parallel::map(jobs, std::iter::from_fn(next_slice).collect(), |sightings| {
        let tables = contents.outputs.iter().map(|_| Vec::new()).collect();
        let mut slice = Slice { contents, tables, failures: Failures::default() };
        sightings.into_iter().for_each(|seen| slice.add(seen));
        slice
    });

    let (mut columns, mut failures) = (BTreeMap::<_, Vec<_>>::new(), Failures::default());
    for slice in slices {
        for (output, table) in slice.tables.into_iter().enumerate() {
            for (column, cells) in table.into_iter().enumerate() {
                columns.entry((output, column)).or_default().push(cells);
            }
        }
        failures.slots.extend(slice.failures.slots);
        failures.stages += slice.failures.stages;
        failures.notices.extend(slice.failures.notices);
    }
    let encode = |((output, column), cells): ((usize, _), _)| {
        (output, contents.outputs[output].schema.encode(column, cells))
    };
    let mut tables = Vec::from_iter(contents.outputs.iter().map(|_| Vec::new()));
    for (output, chunk) in parallel::map(jobs, columns.into_iter().collect(), encode) {
        tables[output].push(chunk?);
    }
    Ok((tables, failures))
}

impl Slice<'_> {
    fn add(&mut self, Sighting { transaction, commitment, mut context, .. }: Sighting) {
        let (signature, slot) = (*transaction.signature(), transaction.slot());
        // No column holds more, and no source of ours gives it.
        context.cost_units.take_if(|units| i64::try_from(*units).is_err());
        let BlockContext { block_time, transaction_index, cost_units, .. } = context;
        let json = self.contents.keeps_documents.then(|| transaction.to_json());
        let outline = Outline::of(&transaction).to_bytes();

        let failure = match self.contents.pipeline.derive(transaction, context) {
            Ok(derived) => {
                derived.failures.iter().cloned().for_each(|failure| self.note_stage(failure));
                derived.all_tables().for_each(|(table, rows)| self.push(signature, table, &rows));
                None
            }
            Err(error) => Some(Diagnostic::from(error)),
        };
        let error_code = failure.as_ref().map(|diagnostic| diagnostic.code.to_string());
        if let Some(diagnostic) = failure {
            self.failures.slots.push(slot);
            self.failures.notices.push(Notice::Failed { signature, instruction: None, diagnostic });
        }
        if let Some(canonical_json) = json {
            let row = DocumentRow {
                signature,
                slot,
                canonical_hash: Digest::of(&canonical_json),
                canonical_json,
                block_time,
                transaction_index,
                cost_units,
            };
            self.push(signature, DocumentRow::TABLE, &[row.to_values()]);
        }
        let row = IndexRow {
            signature,
            slot,
            outline,
            commitment,
            block_time,
            transaction_index,
            cost_units,
            error_code,
        };
        self.push(signature, IndexRow::TABLE, &[row.to_values()]);
    }

    /// Adds a transaction's rows to one table: all of them or, if a value does not fit its column, none.
    fn push(&mut self, signature: Signature, table: Table<'_>, rows: &[Vec<Value<'_>>]) {
        let misfit = |row: &Vec<Value<'_>>| {
            let mut values = row.iter();
            table.columns.iter().find(|column| !values.next().is_some_and(|value| fits(column, value)))
        };
        if let Some(column) = rows.iter().find_map(misfit) {
            let message = format!("{}: a value does not fit the column {}", table.name, column.name);
            self.failures.stages += 1;
            let diagnostic = Diagnostic::new("store_rejected", message);
            return self.failures.notices.push(Notice::Failed { signature, instruction: None, diagnostic });
        }
        let mut outputs = self.contents.outputs.iter().zip(&mut self.tables);
        let Some((output, columns)) = outputs.find(|(output, _)| output.table.name == table.name) else {
            return;
        };
        if columns.is_empty() && !rows.is_empty() {
            *columns = output.schema.cells();
        }
        for row in rows {
            columns.iter_mut().zip(row).for_each(|(cells, value)| cells.push(value));
        }
    }

    fn note_stage(&mut self, StageFailure { signature, instruction, diagnostic, .. }: StageFailure) {
        self.failures.stages += 1;
        self.failures.notices.push(Notice::Failed { signature, instruction, diagnostic });
    }
}
