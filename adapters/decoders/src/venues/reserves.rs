//! What a pool's vault holds after a swap.

use kb_sol_engine::Pubkey;
use kb_sol_engine::token::opcodes::{CLOSE_ACCOUNT, SYNC_NATIVE, UNWRAP_LAMPORTS};
use kb_sol_engine::token::{movements, net_flow, token_instructions, withheld};

use super::context::SwapContext;

/// The balance of `vault` once the call with the execution index `end` has run: its last balance, less what later
/// calls moved. There is none if they may have changed it by an amount that they do not state.
pub(super) fn after(context: &SwapContext<'_>, end: Option<u32>, vault: u8, mint: &Pubkey) -> Option<u64> {
    let bundle = context.call.bundle();
    let changed = bundle.balance_changes.iter();
    let changed = changed.filter(|change| change.account_index == vault && change.mint == Some(*mint));
    let listed = context.token_accounts.iter();
    let listed = listed.filter(|listed| listed.account_index == vault && listed.token.mint == *mint);
    let last =
        changed.map(|change| change.post_amount).chain(listed.map(|listed| listed.post_amount)).next()??;

    let later = bundle.instructions.get(end.filter(|_| context.is_exact)? as usize + 1..)?;
    let is_restated = later.iter().flat_map(token_instructions).any(|(accounts, data)| {
        accounts.first() == Some(&vault)
            && matches!(data, [CLOSE_ACCOUNT | SYNC_NATIVE | UNWRAP_LAMPORTS, ..])
    });
    let later = movements(later);
    let gained = net_flow(&later, vault) - i128::from(withheld(bundle, &later, vault, None)?);
    u64::try_from(i128::from(last) - gained).ok().filter(|_| !is_restated)
}
