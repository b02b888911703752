//! The decoders, venues and datasets of a pipeline, and how they run on one transaction.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::inference;
use crate::decode::events;
use crate::materialize::{AnyDataset, Derived, INFERRED_SURFACE, Inference, Swaps, Venue, VenueSwaps};
use crate::store::ledger::{LedgerKey, Verdict};
use crate::store::tables::Processor;
use crate::{
    Call, Decoder, Diagnostic, ExtractionBundle, InstructionPath, Pubkey, Stage, StageFailure,
    TransactionStatus,
};

/// In bytes.
const WIDEST_DISCRIMINATOR: u8 = 16;
/// No dataset of a user can have this name, because of its prefix.
pub(super) const INFERENCE_NAME: &str = "kb_sol_inference";

/// Swaps are found by comparing calls with each other. The chain allows 64, and its compute limit never allowed this many.
const MOST_CALLS_TO_MATERIALIZE: usize = 2048;

const USUAL_DATASETS: usize = 12;

pub(crate) struct Step {
    pub(crate) processor: Processor,
    pub(crate) worker: Worker,
}

/// One bit for each program of a set. Two sets that share no bit share no program.
#[derive(Clone, Copy)]
struct ProgramBits(u128);

impl ProgramBits {
    fn of<'a>(programs: impl IntoIterator<Item = &'a Pubkey>) -> Self {
        // The first bytes of an address are often chosen, and the last ones of a builtin's are zero.
        Self(programs.into_iter().fold(0, |bits, program| bits | 1 << (program.as_bytes()[12] % 128)))
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

pub(crate) enum Worker {
    Decoder(Box<dyn Decoder>),
    Venue(Box<dyn Venue>),
    Inference(Box<dyn Inference>),
    Dataset(Arc<dyn AnyDataset>),
}

impl Step {
    pub(crate) fn new(worker: Worker) -> Self {
        let (stage, name, version, surface, width, programs) = match &worker {
            Worker::Decoder(decoder) => {
                let width = decoder.discriminator_width().min(WIDEST_DISCRIMINATOR);
                (
                    Stage::Decode,
                    decoder.name(),
                    decoder.version(),
                    decoder.surface(),
                    width,
                    decoder.programs(),
                )
            }
            Worker::Venue(venue) => {
                (Stage::Materialization, venue.name(), venue.version(), venue.name(), 0, venue.programs())
            }
            Worker::Inference(inference) => {
                (Stage::Materialization, INFERENCE_NAME, inference.version(), INFERRED_SURFACE, 0, &[][..])
            }
            Worker::Dataset(dataset) => {
                let name = dataset.table().name;
                (Stage::Materialization, name, dataset.any_version(), name, 0, &[][..])
            }
        };
        let (name, version, surface) = (name.into(), version.into(), surface.into());
        let programs = BTreeSet::from_iter(programs.iter().copied());
        Self {
            processor: Processor { stage, name, version, surface, discriminator_width: width, programs },
            worker,
        }
    }
}

impl Processor {
    /// Whether it is given every transaction, as datasets and inference are.
    pub(crate) fn sees_all(&self) -> bool {
        self.stage == Stage::Materialization && self.programs.is_empty()
    }

    pub(crate) fn is_dataset(&self) -> bool {
        self.sees_all() && !self.is_inference()
    }

    pub(crate) fn is_inference(&self) -> bool {
        self.sees_all() && self.name == INFERENCE_NAME
    }

    /// Whether `call` is its work. What a failed transaction did was undone, so it gives no trade.
    pub(crate) fn covers(&self, call: Call<'_>) -> bool {
        self.programs.contains(call.program_id())
            && (self.stage == Stage::Decode
                || call.bundle().transaction.status == TransactionStatus::Succeeded)
    }

    pub(crate) fn has_work_in(&self, bundle: &ExtractionBundle) -> bool {
        self.sees_all() || bundle.calls().any(|call| self.covers(call))
    }
}

/// One step's work on one instruction or, for a dataset, on the transaction.
pub(crate) struct StepResult<'a> {
    pub(crate) processor: &'a Processor,
    pub(crate) path: Option<InstructionPath>,
    pub(crate) verdict: Verdict,
    /// How many trades and routes a venue gave, or how many rows a dataset did.
    pub(crate) rows: usize,
    pub(crate) routes: usize,
}

impl StepResult<'_> {
    pub(crate) fn key(&self) -> LedgerKey {
        (self.processor.stage, self.processor.name.clone(), self.path.clone())
    }

    pub(crate) fn failure(&self, bundle: &ExtractionBundle) -> Option<StageFailure> {
        let (mut diagnostic, name) = (self.verdict.as_ref().err()?.clone(), &self.processor.name);
        if self.path.is_none() {
            diagnostic.message = format!("{name}: {}", diagnostic.message);
        }
        let instruction = self.path.clone().map(|path| (path, name.clone()));
        Some(StageFailure { signature: bundle.signature, instruction, diagnostic })
    }
}

/// Runs the decoders and the venues on each call, then inference, and then the datasets. A fault costs only that one
/// result.
///
/// `absent` are the store's other processors of materialization, whose instructions are left to them.
/// With `needs_decimals`, a swap that lacks some fails, which keeps the row that the document once gave.
pub(crate) fn run<'a>(
    steps: &[&'a Step],
    absent: &[&Processor],
    derived: &mut Derived,
    needs_decimals: bool,
) -> Vec<StepResult<'a>> {
    let (mut results, mut fallbacks) =
        (Vec::with_capacity(derived.bundle.instructions.len() + USUAL_DATASETS), Vec::new());
    let is_too_long = derived.bundle.instructions.len() > MOST_CALLS_TO_MATERIALIZE;
    let can_run =
        |step: &&Step| !is_too_long || matches!(step.worker, Worker::Decoder(_) | Worker::Dataset(_));
    // A transaction calls few of the programs that have a step.
    let called = ProgramBits::of(derived.bundle.calls().map(|call| call.program_id()));
    let may_have_work = |step: &&Step| {
        let programs = &step.processor.programs;
        programs.is_empty() || ProgramBits::of(programs).meets(called)
    };
    let steps = &Vec::from_iter(steps.iter().copied().filter(may_have_work).filter(can_run));
    let of_calls = Vec::from_iter(steps.iter().filter(|step| !step.processor.programs.is_empty()));
    let materializers = of_calls.iter().map(|step| &step.processor).chain(absent.iter().copied());
    let materializers = Vec::from_iter(materializers.filter(|other| other.stage == Stage::Materialization));
    let has_rival = |own: &Processor, call| {
        materializers.iter().any(|other| other.name != own.name && other.covers(call))
    };
    for call in derived.bundle.calls() {
        for Step { processor, worker } in of_calls.iter().filter(|step| step.processor.covers(call)) {
            let mut result = StepResult {
                processor,
                path: Some(call.path().clone()),
                verdict: Ok(None),
                rows: 0,
                routes: 0,
            };
            result.verdict = guarded(|| match worker {
                Worker::Decoder(decoder) => {
                    if decoder.is_fallback() && !fallbacks.contains(&&*processor.name) {
                        fallbacks.push(&*processor.name);
                    }
                    Ok(events::decode(&**decoder, call)?.map(|events| derived.events.extend(events)).err())
                }
                Worker::Venue(venue) if venue.is_fallback() && has_rival(processor, call) => Ok(None),
                Worker::Venue(venue) => {
                    let swaps = venue.swaps(call, &derived.token_accounts)?;
                    check_decimals(&swaps, needs_decimals)?;
                    (result.rows, result.routes) = (swaps.legs.len(), swaps.route.iter().count());
                    let (surface, execution_index) =
                        (processor.name.clone(), call.instruction().execution_index);
                    derived.swaps.extend((swaps != Swaps::default()).then_some(VenueSwaps {
                        surface,
                        execution_index,
                        swaps,
                    }));
                    Ok(None)
                }
                Worker::Inference(_) | Worker::Dataset(_) => Ok(None),
            });
            derived.failures.extend(result.failure(&derived.bundle));
            results.push(result);
        }
    }
    events::drop_repeats(&mut derived.events, &derived.bundle, &fallbacks);
    super::failure::explain(steps, derived);

    for Step { processor, worker } in steps {
        let Worker::Inference(rule) = worker else { continue };
        let inferred = inference::run(processor, &**rule, &materializers, &results, derived, needs_decimals);
        derived.failures.extend(inferred.iter().filter_map(|result| result.failure(&derived.bundle)));
        results.extend(inferred);
    }

    for Step { processor, worker } in steps {
        let Worker::Dataset(dataset) = worker else { continue };
        let mut result = StepResult { processor, path: None, verdict: Ok(None), rows: 0, routes: 0 };
        let rows = || match is_too_long {
            true => Err(Diagnostic::new(
                "too_many_calls",
                format!("it has over {MOST_CALLS_TO_MATERIALIZE} calls"),
            )),
            false => dataset.any_rows(derived),
        };
        // A row that named another transaction would never be replaced.
        let foreign = || Diagnostic::new("foreign_row", "a row has the signature of another transaction");
        let signature = &derived.bundle.signature;
        match guarded(rows).and_then(|rows| Ok((rows.count_of(signature).ok_or_else(foreign)?, rows))) {
            Ok((count, rows)) => {
                result.rows = count;
                derived.tables.push(rows);
            }
            Err(diagnostic) => result.verdict = Err(diagnostic),
        }
        derived.failures.extend(result.failure(&derived.bundle));
        results.push(result);
    }
    results
}

pub(super) fn check_decimals(swaps: &Swaps, needs_decimals: bool) -> Result<(), Diagnostic> {
    let legs = swaps.legs.iter().flat_map(|leg| [leg.input, leg.output]);
    let mut tokens = legs.chain(swaps.route.iter().flat_map(|route| [route.input, route.output]));
    if needs_decimals && tokens.any(|token| token.decimals.is_none()) {
        let message = "its decimals are only in the document, which is archived or purged";
        return Err(Diagnostic::new("document_gone", message));
    }
    Ok(())
}

pub(super) fn guarded<T>(work: impl FnOnce() -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Diagnostic::new("panic", text.unwrap_or("it panicked")))
    })
}
