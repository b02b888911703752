//! A declared program as a decoder and as a venue.

use kb_sol_engine::internal::{Swaps, TokenAccount, Venue};
use kb_sol_engine::{Call, Decoded, DecodedEvent, Decoder, Diagnostic, Pubkey};
use serde_json::{Value, json};

use super::events::announced;
use super::failure::Failure;
use super::movement::{Kind, movements};
use super::program::{Action, Program};
use super::scope::{Scope, calls_under};
use super::{multi_hop, pools};

/// It rises when an instruction would give other events or trades than before.
const VERSION: &str = "1";

impl Decoder for &Program {
    fn name(&self) -> &str {
        self.surface
    }

    fn version(&self) -> &str {
        VERSION
    }

    fn surface(&self) -> &str {
        self.surface
    }

    fn programs(&self) -> &[Pubkey] {
        std::slice::from_ref(&self.id)
    }

    fn discriminator_width(&self) -> u8 {
        self.width as u8
    }

    fn decode(&self, call: Call<'_>) -> Decoded {
        let Some(known) = self.lookup(call.instruction()) else { return Decoded::Unknown };
        let Some(form) = known.form(call.instruction()) else {
            return Decoded::Events(vec![DecodedEvent::new(known.name, json!({"accounts": {}, "args": {}}))]);
        };
        let args = match form.args.read(&call.data()[self.width..]) {
            Ok(args) => args.to_json(),
            Err(field) => {
                return Decoded::Malformed(format!("{}: the data does not hold `{field}`", known.name));
            }
        };
        let accounts: Value =
            form.accounts.iter().copied().zip(call.accounts().map(|key| key.pubkey.as_str())).collect();
        let payload = Value::from_iter([("accounts", accounts), ("args", args)]);
        let events = announced(self, call, calls_under(call).0).into_iter().map(|event| {
            DecodedEvent::new(event.kind.name, Value::from_iter([("fields", event.record().to_json())]))
        });
        Decoded::Events(std::iter::once(DecodedEvent::new(known.name, payload)).chain(events).collect())
    }
}

impl Venue for &Program {
    fn name(&self) -> &str {
        self.surface
    }

    fn version(&self) -> &str {
        VERSION
    }

    fn programs(&self) -> &[Pubkey] {
        std::slice::from_ref(&self.id)
    }

    fn swaps(&self, call: Call<'_>, listed: &[TokenAccount]) -> Result<Swaps, Diagnostic> {
        let Some(known) = self.lookup(call.instruction()) else {
            if !looks_like_a_swap(self, call) {
                return Ok(Swaps::default());
            }
            let tag: String = call.data().iter().take(self.width).map(|byte| format!("{byte:02x}")).collect();
            return Err(Failure::UnknownSwap.of(&format!("{} instruction {tag}", self.surface)));
        };
        let Some(form) = known.form(call.instruction()) else { return Ok(Swaps::default()) };
        let scope = Scope::new(call, self, form, listed);
        let trades = |legs| Swaps { legs, route: None };
        let result = match form.action {
            Action::Pools(crossings) => pools::declared(&scope, crossings).map(trades),
            Action::ListedPools => pools::listed(&scope).map(trades),
            Action::Curve(curve) => curve.trade(&scope).map(|trade| trades(vec![trade])),
            Action::PoolHops => multi_hop::in_pools(&scope).map(trades),
            Action::CurveHops => multi_hop::on_curves(&scope).map(trades),
            Action::Route(ends) => {
                ends.route(&scope).map(|route| Swaps { legs: Vec::new(), route: Some(route) })
            }
        };
        result.map_err(|failure| failure.of(&format!("{} {}", self.surface, known.name)))
    }
}

/// A deposit or a withdrawal has one authority for both its tokens. In a swap, each party signs for one.
fn looks_like_a_swap(program: &Program, call: Call<'_>) -> bool {
    let (under, _) = calls_under(call);
    let movements = movements(under);
    let transfers =
        movements.iter().filter(|movement| movement.kind == Kind::Transfer && movement.amount > 0);
    let mut authorities = transfers.map(|transfer| transfer.authority);
    let first = authorities.next();
    authorities.any(|other| Some(other) != first) || !announced(program, call, under).is_empty()
}
