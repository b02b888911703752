//! Which calls inference is asked about, so that no swap counts twice.

use super::step::{StepResult, check_decimals, guarded};
use crate::materialize::{Derived, Evidence, Inference, Swaps, VenueSwaps};
use crate::store::tables::Processor;
use crate::token::is_under;
use crate::{Call, Stage, TransactionStatus};

/// Adds the inferred legs to `derived`, and gives a result for each call that has one or that failed.
///
/// `venues` has the store's absent ones too, and `results` what those at hand gave.
pub(super) fn run<'a>(
    processor: &'a Processor,
    inference: &dyn Inference,
    venues: &[&Processor],
    results: &[StepResult<'_>],
    derived: &mut Derived,
    needs_decimals: bool,
) -> Vec<StepResult<'a>> {
    let Derived { bundle, token_accounts, swaps, .. } = derived;
    if bundle.transaction.status != TransactionStatus::Succeeded {
        return Vec::new();
    }
    let callers = bundle.calls().filter(|call| call.descendants().next().is_some());
    let is_declared = |call: &Call<'_>| venues.iter().any(|venue| venue.covers(*call));
    let undeclared: Vec<_> = callers.filter(|call| !is_declared(call)).collect();
    if undeclared.is_empty() {
        return Vec::new();
    }

    // A venue answers for all that its instruction does, be that a swap or a migration. A route's legs are not its own.
    let leaves_callees = |call: &Call<'_>| {
        results.iter().any(|result| {
            (result.processor.stage, result.path.as_ref()) == (Stage::Materialization, Some(call.path()))
                && (result.routes > 0 || result.verdict.is_err())
        })
    };
    let mut explained: Vec<_> = bundle.calls().filter(is_declared).collect();
    let closed: Vec<_> = explained.iter().copied().filter(|call| !leaves_callees(call)).collect();

    let mut found = Vec::new();
    // Callees come before their callers.
    for call in undeclared.into_iter().rev() {
        let own = call.instruction();
        if closed.iter().any(|caller| is_under(own, caller.instruction()))
            || explained.iter().any(|callee| is_under(callee.instruction(), own))
        {
            continue;
        }
        let inferred = guarded(|| {
            let Some(mut leg) = inference.leg(call, token_accounts) else { return Ok(None) };
            leg.evidence = Evidence::Inferred;
            let legs = Swaps::from(leg);
            check_decimals(&legs, needs_decimals).map(|()| Some(legs))
        });
        let Some(inferred) = inferred.transpose() else { continue };
        let verdict = inferred.map(|legs| {
            let surface = processor.surface.clone();
            swaps.push(VenueSwaps { surface, execution_index: own.execution_index, swaps: legs });
            None
        });
        let rows = usize::from(verdict.is_ok());
        found.push(StepResult { processor, path: Some(call.path().clone()), verdict, rows, routes: 0 });
        explained.push(call);
    }
    swaps.sort_by_key(|found| found.execution_index);
    found.reverse();
    found
}
