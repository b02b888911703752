//! A range of slots from a store. Its rows are derived again from the documents, as from any other source.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::acquisition::SpanState;
use kb_sol_engine::{Commitment, CoreExtractionSelectionFilter, export, read};
use kb_sol_lake::{Options, Slots};
use kb_sol_rpc::{ReadOptions, read_json};

use super::write::Sink;
use crate::interrupt;

pub(super) fn copy(sink: &mut Sink, store: &Store<'_>, options: &Options) -> Result<()> {
    // It is read first, so that it claims nothing that the export's snapshot lacks.
    let spans = read::covered_spans(store, &options.filter, &options.slots)?;
    let mut selection = CoreExtractionSelectionFilter::default();
    selection.slots = Some(options.slots.clone());

    let (mut stored, mut lacking, mut written) = (Slots::default(), Slots::default(), Ok(()));
    export(store, &selection, &mut |raw, line| {
        let is_taken = match line {
            Ok(line) => {
                read_json(&line, &ReadOptions::default()).pop().map_or(Ok(false), |input| sink.take(input))
            }
            Err(cause) => {
                sink.lack("skipped", format_args!("{}: {}", raw.signature, cause.message));
                Ok(false)
            }
        };
        written = is_taken.map(|is_taken| {
            let is_final = is_taken && raw.commitment > Commitment::Processed;
            if is_final { &mut stored } else { &mut lacking }.extend([raw.slot..=raw.slot]);
        });
        written.is_ok() && !interrupt::is_requested()
    })?;
    written?;
    if interrupt::is_requested() {
        return Ok(());
    }

    // A store's coverage outlives pruned transactions, so a block counts only if it still has some.
    let stored = stored.without(&lacking);
    let mut covered = Slots::default();
    for span in spans {
        let slots = Slots::from_iter([span.slots]);
        let unproven =
            if span.state == SpanState::Skipped { Slots::default() } else { slots.without(&stored) };
        covered.extend(slots.without(&unproven).ranges());
    }
    Ok(covered.ranges().try_for_each(|slots| sink.writer.cover(slots))?)
}
