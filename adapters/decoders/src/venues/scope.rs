//! A swap or a route, with the calls that it made.

use kb_sol_engine::internal::{Evidence, Leg, Token, TokenAccount};
use kb_sol_engine::{AccountKey, Call, Instruction};

use super::events::{Event, announced};
use super::failure::Failure;
use super::movement::{Movement, movements};
use super::program::{Form, Program};
use super::route;
use super::tokens::Tokens;
use crate::anchor::EVENT_INSTRUCTION;

pub(super) struct Scope<'a> {
    pub(super) call: Call<'a>,
    pub(super) program: &'a Program,
    pub(super) form: &'a Form,
    pub(super) under: &'a [Instruction],
    /// Whether every call of `under` is known to be its own.
    pub(super) is_exact: bool,
    pub(super) movements: Vec<Movement<'a>>,
    pub(super) events: Vec<Event<'a>>,
    pub(super) tokens: Tokens<'a>,
}

/// One side of a trade.
pub(super) struct Side {
    pub(super) token: Token,
    /// What entered or left the pool.
    pub(super) amount: u64,
    /// What the trader paid or got.
    pub(super) traded: Option<u64>,
}

/// The calls under `call`, and whether that is exact.
///
/// In old history a call's height can be unknown. Those that follow may then be its own, up to the program's
/// next.
pub(super) fn calls_under(call: Call<'_>) -> (&[Instruction], bool) {
    let later = call.bundle().instructions.get(call.instruction().execution_index as usize + 1..);
    let later = later.unwrap_or_default();
    let certain = call.descendants().count().min(later.len());
    let may_be_own = |next: &&Instruction| {
        next.stack_height.is_none()
            && (next.program_id != *call.program_id() || next.data.starts_with(&EVENT_INSTRUCTION))
    };
    let possible = later[certain..].iter().take_while(may_be_own).count();
    (&later[..certain + possible], possible == 0)
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        call: Call<'a>,
        program: &'a Program,
        form: &'a Form,
        listed: &'a [TokenAccount],
    ) -> Self {
        let (under, is_exact) = calls_under(call);
        let tokens = Tokens::as_of(call.bundle(), under.last().unwrap_or(call.instruction()), listed);
        let (movements, events) = (movements(under), announced(program, call, under));
        Self { call, program, form, under, is_exact, movements, events, tokens }
    }

    /// The position among the transaction's keys of the account that the form names so.
    pub(super) fn account(&self, name: &'static str) -> Result<u8, Failure> {
        self.form.account(self.call.instruction(), name).ok_or(Failure::MissingAccount(name))
    }

    pub(super) fn key(&self, index: u8) -> Result<&'a AccountKey, Failure> {
        self.call.bundle().account_keys.get(usize::from(index)).ok_or(Failure::MissingAccount("listed"))
    }

    /// Completes a trade with who made it.
    pub(super) fn trade(
        &self,
        [pool, user]: [u8; 2],
        [input, output]: [Side; 2],
        evidence: Evidence,
        differences: &[String],
    ) -> Result<Leg, Failure> {
        let user = self.key(user)?;
        let (route_path, route_user) = route::enclosing(self.call).unzip();
        Ok(Leg {
            pool: self.key(pool)?.pubkey,
            trader: if user.is_signer { Some(user.pubkey) } else { route_user },
            user_account: user.pubkey,
            route_path,
            input: input.token,
            input_amount: input.amount,
            output: output.token,
            output_amount: output.amount,
            paid_amount: input.traded,
            received_amount: output.traded,
            quote_mint: None,
            evidence,
            disagreement: (!differences.is_empty()).then(|| differences.join("; ")),
        })
    }
}

/// Says how an event and the transfers differ on `what`. A program may skip a transfer of nothing.
pub(super) fn difference(what: &str, reported: u64, moved: Option<u64>) -> Option<String> {
    let moved = moved.unwrap_or(0);
    (reported != moved).then(|| format!("{what}: the event says {reported}, the transfers {moved}"))
}
