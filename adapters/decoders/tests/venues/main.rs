//! The swap venues, through their ports.

mod corpus;

use kb_sol_decoders::venues;
use kb_sol_engine::internal::{Materialized, TokenAccount};
use kb_sol_engine::{Call, Diagnostic};

/// Asks as the stage does. `None` if the program is no venue.
fn materialize(call: Call<'_>, listed: &[TokenAccount]) -> Option<Result<Materialized, Diagnostic>> {
    let venue = venues().into_iter().find(|venue| venue.programs().contains(call.program_id()))?;
    let result = venue.materialize(call, &[]);
    Some(if Materialized::is_wanting(&result) { venue.materialize(call, listed) } else { result })
}
