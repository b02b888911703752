//! Swaps that nobody declared. In doubt there is none: a missing trade costs less than an invented one.

use kb_sol_engine::materialize::{Evidence, Inference, Leg, Token, TokenAccount};
use kb_sol_engine::token::opcodes::{INITIALIZE_ACCOUNT, INITIALIZE_ACCOUNT_2, INITIALIZE_ACCOUNT_3};
use kb_sol_engine::token::{Movement, MovementKind, is_under, movements, token_instructions};
use kb_sol_engine::{AccountKey, Call, Pubkey};

use super::context::SwapContext;
use super::exchange::{self, transfers};
use super::{programs, purpose};

/// Takes a call for a swap if it plainly moves two tokens in opposite directions, between a trader and one counterparty.
#[derive(Debug, Clone, Copy, Default)]
pub struct TransferInference;

impl Inference for TransferInference {
    fn version(&self) -> &str {
        "1"
    }

    fn leg(&self, call: Call<'_>, token_accounts: &[TokenAccount]) -> Option<Leg> {
        leg(call, token_accounts)
    }
}

pub(super) fn leg(call: Call<'_>, token_accounts: &[TokenAccount]) -> Option<Leg> {
    let mut context = SwapContext::new(call, &programs::ALL, token_accounts);
    // Nothing says whose tokens the vaults hold.
    context.has_own_vaults = false;
    let sides = two_sides(&context)?;
    if !context.is_exact
        || sides.iter().any(|side| has_another_purpose(call, *side))
        || context.under.iter().any(|callee| context.find_swap(callee).is_some())
    {
        return None;
    }
    let sides = payment_first(&context, sides)?;
    if !has_two_parties(&context, sides) || issues_shares(&context, sides) {
        return None;
    }
    let mut leg = exchange::leg(&context, pool(&context, sides), sides).ok()?;
    leg.evidence = Evidence::Inferred;
    Some(leg)
}

/// Whether `call`, or any call between it and `transfer`, is known to be no swap. Its other callees say nothing: a swap
/// may well create an account.
fn has_another_purpose(call: Call<'_>, transfer: Movement<'_>) -> bool {
    let between = call.descendants().filter(|callee| is_under(transfer.call, callee.instruction()));
    std::iter::once(call).chain(between).any(purpose::is_no_swap)
}

/// The main transfer of each of exactly two tokens, in order. Any other transfer must be small enough for a fee.
fn two_sides<'a>(context: &SwapContext<'a>) -> Option<[Movement<'a>; 2]> {
    let moving = transfers(context).filter(|transfer| transfer.amount > 0);
    // Most calls end here, before any token is looked up.
    let first = moving.clone().next()?;
    moving.clone().find(|other| other.authority != first.authority)?;

    let all: Vec<_> = moving.map(|each| Some((*each, context.token_of(each)?))).collect::<Option<_>>()?;
    let other = all.iter().find(|(_, token)| token.mint != all[0].1.mint)?.1.mint;
    let main = |mint: Pubkey| {
        let same = all.iter().enumerate().filter(|(_, (_, token))| token.mint == mint);
        let (position, side) = same.clone().max_by_key(|(_, (transfer, _))| transfer.amount)?;
        let total: u128 = same.map(|(_, (transfer, _))| u128::from(transfer.amount)).sum();
        (2 * total <= 3 * u128::from(side.0.amount)).then_some((position, *side))
    };
    let mut sides = [main(all[0].1.mint)?, main(other)?];
    sides.sort_by_key(|(position, _)| *position);
    let [a, b] = sides.map(|(_, side)| side);
    let is_plain = all.iter().all(|(_, token)| [a.1.mint, b.1.mint].contains(&token.mint))
        && a.0.authority != b.0.authority
        && has_a_price([(a.1, a.0.amount), (b.1, b.0.amount)]);
    is_plain.then_some([a.0, b.0])
}

/// An NFT has none, and tokens that are exchanged exactly one for one are being wrapped or migrated.
fn has_a_price(sides: [(Token, u64); 2]) -> bool {
    let [(a, a_amount), (b, b_amount)] = sides;
    let scaled =
        |amount: u64, by: Token| 10_u128.checked_pow(by.decimals?.into())?.checked_mul(amount.into());
    let is_at_par = scaled(a_amount, b).is_some_and(|value| Some(value) == scaled(b_amount, a));
    !is_at_par && sides.iter().all(|(token, amount)| (token.decimals, *amount) != (Some(0), 1))
}

/// The two transfers look alike, so the trader is told by the first of these signs that only one of them has.
fn payment_first<'a>(context: &SwapContext<'_>, [a, b]: [Movement<'a>; 2]) -> Option<[Movement<'a>; 2]> {
    let (call, orders) = (context.call, [[a, b], [b, a]]);
    let is_signed =
        |[payment, _]: [Movement<'_>; 2]| context.key(payment.authority).is_ok_and(|key| key.is_signer);
    match orders.map(is_signed) {
        // Two wallets fill a quote, and its taker pays first.
        [true, _] => return Some([a, b]),
        [false, true] => return Some([b, a]),
        // A program can sign for a trader only when it calls another.
        [false, false] => call.parent()?,
    };

    // A router's accounts also serve outside this program, and a pool's do not.
    let calls = &call.bundle().instructions;
    let own: Vec<_> = calls.iter().filter(|other| other.program_id == *call.program_id()).collect();
    let mut outside = movements(calls);
    outside.retain(|movement| own.iter().all(|caller| !is_under(movement.call, caller)));
    let is_active = |[payment, payout]: [Movement<'_>; 2]| {
        outside.iter().any(|other| {
            other.authority == payment.authority || other.to == payment.from || other.from == payout.to
        })
    };
    let is_named =
        |side: Movement<'_>| call.data().windows(8).any(|bytes| bytes == side.amount.to_le_bytes());
    match orders.map(is_active) {
        [true, false] => Some([a, b]),
        [false, true] => Some([b, a]),
        // An instruction names its input, which is usually taken first.
        _ => (is_named(a) && !is_named(b)).then_some([a, b]),
    }
}

/// Whether one owner has both vaults or, where each vault has an authority of its own, the payer is paid.
fn has_two_parties(context: &SwapContext<'_>, [payment, payout]: [Movement<'_>; 2]) -> bool {
    let is_of = |account, sent: Movement<'_>| {
        let signer = context.key(sent.authority).ok().map(|key| key.pubkey);
        owner(context, account)
            .is_some_and(|found| [signer, owner(context, sent.from)].contains(&Some(found)))
    };
    // The program must have been given an authority to hold a vault through it.
    let is_held = |vault| {
        let holder = owner(context, vault);
        context.call.accounts().any(|key| Some(key.pubkey) == holder && !key.is_signer)
    };
    let is_self_payment = is_of(payment.to, payment) || is_of(payout.to, payout);
    !is_self_payment
        && (is_of(payment.to, payout)
            || is_of(payout.to, payment) && is_held(payment.to) && is_held(payout.from))
}

/// Whether the trader is minted tokens or burns some, as for a deposit, a withdrawal or a stake. A pool may do either
/// with its own shares.
fn issues_shares(context: &SwapContext<'_>, [payment, payout]: [Movement<'_>; 2]) -> bool {
    let traders = [payment.from, payout.to].map(|account| owner(context, account));
    let is_traders = |account| owner(context, account).is_some_and(|found| traders.contains(&Some(found)));
    context.movements.iter().any(|movement| match movement.kind {
        MovementKind::Transfer => false,
        MovementKind::Mint => is_traders(movement.to),
        MovementKind::Burn => movement.authority == payment.authority || is_traders(movement.from),
    })
}

/// The vaults' authority if the call may change it, else the first other account that it may change and that is no
/// token account, mint or wallet, else that authority all the same.
fn pool(context: &SwapContext<'_>, [payment, payout]: [Movement<'_>; 2]) -> u8 {
    let is_state = |key: &&AccountKey| {
        let index = key.account_index;
        key.is_writable
            && !key.is_signer
            && index != payment.authority
            && context.tokens.held_by(index).is_none()
            && context
                .movements
                .iter()
                .all(|other| ![Some(other.from), Some(other.to), other.mint].contains(&Some(index)))
    };
    let holds_both = |key: &&AccountKey| {
        key.account_index == payout.authority && owner(context, payment.to) == Some(key.pubkey)
    };
    let mut states = context.call.accounts().filter(is_state);
    let holder = context.call.accounts().filter(is_state).find(holds_both);
    holder.or_else(|| states.next()).map_or(payout.authority, |key| key.account_index)
}

/// A token account's owner, by its opening, by its balance, or else by who spends from it.
fn owner(context: &SwapContext<'_>, account: u8) -> Option<Pubkey> {
    let (bundle, key) = (context.call.bundle(), |index| Some(context.key(index).ok()?.pubkey));
    let last = context.under.last().unwrap_or(context.call.instruction());
    let so_far = bundle.instructions.iter().take(last.execution_index as usize + 1);
    let opened = so_far.rev().flat_map(token_instructions).find_map(|instruction| match instruction {
        (&[opened, _, owner, ..], [INITIALIZE_ACCOUNT, ..]) if opened == account => key(owner),
        (&[opened, ..], [INITIALIZE_ACCOUNT_2 | INITIALIZE_ACCOUNT_3, owner @ ..]) if opened == account => {
            owner.first_chunk::<32>().copied().map(Pubkey::from)
        }
        _ => None,
    });
    let changed = || {
        let mut own = bundle.balance_changes.iter().filter(|change| change.account_index == account);
        own.find_map(|change| change.pre_owner.or(change.post_owner).or(change.inferred_owner))
    };
    let listed = || context.token_accounts.iter().find(|listed| listed.account_index == account)?.owner;
    let spender =
        || key(movements(&bundle.instructions).iter().find(|other| other.from == account)?.authority);
    opened.or_else(changed).or_else(listed).or_else(spender)
}
