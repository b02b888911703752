//! A swap or a route, with the calls that it made.

use kb_sol_engine::materialize::{Evidence, Leg, Token, TokenAccount};
use kb_sol_engine::programs::EVENT_INSTRUCTION;
use kb_sol_engine::token::{Movement, Tokens, movements};
use kb_sol_engine::{AccountKey, Call, Instruction, InstructionPath, Pubkey};

use super::error::SwapError;
use super::events::EmittedEvent;
use super::spec::{SwapSpec, VenueSpec, find_swap};
use super::swap_kind::{Parties, ROUTE_USER, SwapKind};

pub(super) struct SwapContext<'a> {
    pub(super) call: Call<'a>,
    venues: &'a [VenueSpec],
    /// The names of the call's first accounts.
    pub(super) account_names: &'a [&'static str],
    pub(super) under: &'a [Instruction],
    /// Whether every call of `under` is known to be its own.
    pub(super) is_exact: bool,
    pub(super) movements: Vec<Movement<'a>>,
    pub(super) events: Vec<EmittedEvent<'a>>,
    pub(super) tokens: Tokens<'a>,
    pub(super) token_accounts: &'a [TokenAccount],
    /// Whether a pool's vaults hold its tokens alone, so that their balances are its reserves.
    pub(super) has_own_vaults: bool,
}

/// One side of a trade.
pub(super) struct TradeSide {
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
pub(crate) fn calls_under(call: Call<'_>) -> (&[Instruction], bool) {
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

impl<'a> SwapContext<'a> {
    /// With no account names and no events, which only a declaration gives.
    pub(super) fn new(call: Call<'a>, venues: &'a [VenueSpec], token_accounts: &'a [TokenAccount]) -> Self {
        let (under, is_exact) = calls_under(call);
        let tokens = Tokens::as_of(call.bundle(), under.last().unwrap_or(call.instruction()), token_accounts);
        let (movements, events) = (movements(under), Vec::new());
        Self {
            call,
            venues,
            account_names: &[],
            under,
            is_exact,
            movements,
            events,
            tokens,
            token_accounts,
            has_own_vaults: true,
        }
    }

    /// The declaration of `instruction`, if it is a swap or a route of a built-in venue.
    pub(super) fn find_swap(&self, instruction: &Instruction) -> Option<&'a SwapSpec> {
        find_swap(self.venues, instruction)
    }

    /// The position among the transaction's keys of the account that has this name.
    pub(super) fn account(&self, name: &'static str) -> Result<u8, SwapError> {
        named_account(self.account_names, self.call.instruction(), name)
            .ok_or(SwapError::MissingAccount(name))
    }

    /// The same for the account at `position` among the call's, which has this role.
    pub(super) fn account_at(&self, position: usize, role: &'static str) -> Result<u8, SwapError> {
        self.call.instruction().account_indexes.get(position).copied().ok_or(SwapError::MissingAccount(role))
    }

    /// The pool and the user.
    pub(super) fn parties(&self, Parties { pool, user }: Parties) -> Result<[u8; 2], SwapError> {
        Ok([self.account_at(pool, "pool")?, self.account_at(user, "user")?])
    }

    /// The token that `movement` moves, if the transaction names it.
    pub(super) fn token_of(&self, movement: &Movement<'_>) -> Option<Token> {
        self.tokens.moved(Some(movement), [movement.from, movement.to])
    }

    pub(super) fn key(&self, index: u8) -> Result<&'a AccountKey, SwapError> {
        self.call.bundle().account_keys.get(usize::from(index)).ok_or(SwapError::MissingAccount("listed"))
    }

    /// Completes a leg with who made it.
    pub(super) fn leg(
        &self,
        [pool, user]: [u8; 2],
        [input, output]: [TradeSide; 2],
        evidence: Evidence,
        differences: &[String],
    ) -> Result<Leg, SwapError> {
        let user = self.key(user)?;
        let (route_path, route_user) = self.enclosing_route().unzip();
        let pool = self.key(pool)?.pubkey;
        let mut leg = Leg::new(pool, user.pubkey, (input.token, input.amount), (output.token, output.amount));
        leg.trader = if user.is_signer { Some(user.pubkey) } else { route_user };
        leg.route_path = route_path;
        leg.paid_amount = input.traded;
        leg.received_amount = output.traded;
        leg.evidence = evidence;
        leg.disagreement = (!differences.is_empty()).then(|| differences.join("; "));
        Ok(leg)
    }

    /// The path and the user of the nearest route above the call.
    fn enclosing_route(&self) -> Option<(InstructionPath, Pubkey)> {
        std::iter::successors(self.call.parent(), |caller| caller.parent()).find_map(|caller| {
            let spec = self.find_swap(caller.instruction())?;
            let SwapKind::Route(_) = spec.kind else { return None };
            let user = self.key(named_account(&spec.accounts, caller.instruction(), ROUTE_USER)?).ok()?;
            Some((caller.path().clone(), user.pubkey))
        })
    }
}

fn named_account(names: &[&str], instruction: &Instruction, name: &str) -> Option<u8> {
    instruction.account_indexes.get(names.iter().position(|named| *named == name)?).copied()
}

/// Says how an event and the transfers differ on `what`. A program may skip a transfer of nothing.
pub(super) fn difference(what: &str, reported: u64, moved: Option<u64>) -> Option<String> {
    let moved = moved.unwrap_or(0);
    (reported != moved).then(|| format!("{what}: the event says {reported}, the transfers {moved}"))
}
