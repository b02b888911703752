//! A declared venue as a source of trades.

use kb_sol_engine::materialize::{SwapRequest, Swaps, TokenAccount, Venue};
use kb_sol_engine::token::{MovementKind, movements};
use kb_sol_engine::{Call, Diagnostic, Pubkey};
use serde_json::Value;

use super::context::{SwapContext, calls_under};
use super::error::SwapError;
use super::record::Record;
use super::spec::{SwapSpec, VenueSpec};
use super::swap_kind::SwapKind;
use super::{curve, exchange, inference, multi_hop, order_book, pools, programs, request, rfq, route};
use crate::layout;

impl Venue for &VenueSpec {
    fn name(&self) -> &str {
        self.surface
    }

    fn version(&self) -> &str {
        self.version
    }

    fn programs(&self) -> &[Pubkey] {
        std::slice::from_ref(&self.id)
    }

    fn is_fallback(&self) -> bool {
        true
    }

    fn swaps(&self, call: Call<'_>, token_accounts: &[TokenAccount]) -> Result<Swaps, Diagnostic> {
        let Some(known) = self.lookup(call.instruction()) else {
            if !self.is_complete {
                return Ok(Vec::from_iter(inference::leg(call, token_accounts)).into());
            }
            if !looks_like_a_swap(self, call) {
                return Ok(Swaps::default());
            }
            let tag: String = call.data().iter().take(self.width).map(|byte| format!("{byte:02x}")).collect();
            return Err(
                SwapError::UnknownSwap.into_diagnostic(&format!("{} instruction {tag}", self.surface))
            );
        };
        let Some(swap) = known.variant(call.instruction()) else { return Ok(Swaps::default()) };
        let mut context = SwapContext::new(call, &programs::ALL, token_accounts);
        context.account_names = &swap.accounts;
        context.has_own_vaults = self.has_own_vaults;
        context.events = self.events_of(call, context.under);
        let result = match swap.kind {
            SwapKind::Pools(accounts) => pools::declared(&context, accounts).map(Swaps::from),
            SwapKind::ListedPools => pools::listed(&context).map(Swaps::from),
            SwapKind::Curve(accounts) => curve::declared(&context, accounts).map(Swaps::from),
            SwapKind::PoolHops => multi_hop::in_pools(&context).map(Swaps::from),
            SwapKind::CurveHops => multi_hop::on_curves(&context).map(Swaps::from),
            SwapKind::Exchange(parties) => exchange::certain(&context, parties).map(Swaps::from),
            SwapKind::PossibleExchange(parties) => exchange::possible(&context, parties).map(Swaps::from),
            SwapKind::PhoenixOrder(parties) => order_book::phoenix(&context, parties).map(Swaps::from),
            SwapKind::ManifestOrders(parties) => order_book::manifest(&context, parties).map(Swaps::from),
            SwapKind::OpenBookOrders(parties) => order_book::open_book(&context, parties).map(Swaps::from),
            SwapKind::Quote => rfq::fill(&context).map(Swaps::from),
            SwapKind::Route(ends) => {
                route::summary(&context, ends, Record(&arguments(self, swap, call))).map(Swaps::from)
            }
        };
        result.map_err(|error| error.into_diagnostic(&format!("{} {}", self.surface, known.name)))
    }

    fn request(&self, call: Call<'_>, token_accounts: &[TokenAccount]) -> Option<SwapRequest> {
        let swap = self.lookup(call.instruction())?.variant(call.instruction())?;
        let mut context = SwapContext::new(call, &programs::ALL, token_accounts);
        context.account_names = &swap.accounts;
        request::read(&context, swap.kind, Record(&arguments(self, swap, call)))
    }
}

fn arguments(venue: &VenueSpec, swap: &SwapSpec, call: Call<'_>) -> Value {
    layout::read(swap.args, &call.data()[venue.width..]).map_or(Value::Null, |body| body.fields)
}

/// A deposit or a withdrawal has one authority for both its tokens. In a swap, each party signs for one.
fn looks_like_a_swap(venue: &VenueSpec, call: Call<'_>) -> bool {
    let (under, _) = calls_under(call);
    let movements = movements(under);
    let transfers =
        movements.iter().filter(|movement| movement.kind == MovementKind::Transfer && movement.amount > 0);
    let mut authorities = transfers.map(|transfer| transfer.authority);
    let first = authorities.next();
    authorities.any(|other| Some(other) != first) || !venue.events_of(call, under).is_empty()
}
