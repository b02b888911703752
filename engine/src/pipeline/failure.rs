//! What decoders and venues say of a transaction that failed. It needs no ledger rows, because it cannot fail itself.

use super::step::{Step, Worker, guarded};
use crate::TransactionStatus;
use crate::decode::error_name::error_name;
use crate::materialize::Derived;

pub(super) fn explain(steps: &[&Step], derived: &mut Derived) {
    if derived.bundle.transaction.status != TransactionStatus::Failed {
        return;
    }
    let decoders = steps.iter().filter_map(|step| match &step.worker {
        Worker::Decoder(decoder) => Some(&**decoder),
        _ => None,
    });
    derived.error_name = guarded(|| Ok(error_name(&derived.bundle, decoders))).ok().flatten();

    for call in derived.bundle.calls() {
        derived.requests.extend(steps.iter().find_map(|step| {
            let Worker::Venue(venue) = &step.worker else { return None };
            step.processor.programs.get(call.program_id())?;
            let request = guarded(|| Ok(venue.request(call, &derived.token_accounts))).ok()??;
            Some((step.processor.name.clone(), call.instruction().execution_index, request))
        }));
    }
}
