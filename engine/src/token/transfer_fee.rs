//! What Token-2022 withholds from a recipient. The rate is in the mint, which a transaction does not record.

use super::movement::{Movement, movements, net_flow};
use crate::ExtractionBundle;
use crate::programs::TOKEN_2022;

/// The fees on those of `own` that go to `account`, if the transaction shows them.
///
/// `reported` is the venue's figure, which counts if there is one such transfer.
pub fn withheld(
    bundle: &ExtractionBundle,
    own: &[Movement<'_>],
    account: u8,
    reported: Option<u64>,
) -> Option<u64> {
    let (stated, unknown) = stated_fees(own, account)?;
    let Some(first) = own.iter().find(|movement| has_unknown_fee(movement, account)) else {
        return Some(stated);
    };
    if unknown == 1
        && let Some(fee) = reported
    {
        return stated.checked_add(fee);
    }

    // The account's balance falls short of all that the transaction sent it by the fees.
    let mint = &bundle.account_keys.get(usize::from(first.mint?))?.pubkey;
    let mut all = movements(&bundle.instructions);
    all.retain(|other| {
        other.call.program_id == TOKEN_2022 && other.mint.is_none_or(|mint| Some(mint) == first.mint)
    });
    let (all_stated, all_unknown) = stated_fees(&all, account)?;
    // Without a change of any token, the source may just not have recorded them.
    bundle.balance_changes.last()?.mint?;
    let changes = bundle.balance_changes.iter().filter(|change| change.account_index == account);
    let delta: i128 =
        changes.filter(|change| change.mint.as_ref() == Some(mint)).map(|change| change.delta).sum();
    let shortfall = u64::try_from(net_flow(&all, account) - i128::from(all_stated) - delta).ok()?;
    if shortfall == 0 || all_unknown == unknown { stated.checked_add(shortfall) } else { None }
}

/// What `own` leaves in `account` after those fees.
pub fn gain(
    bundle: &ExtractionBundle,
    own: &[Movement<'_>],
    account: u8,
    reported: Option<u64>,
) -> Option<i128> {
    Some(net_flow(own, account) - i128::from(withheld(bundle, own, account, reported)?))
}

fn has_unknown_fee(movement: &Movement<'_>, account: u8) -> bool {
    movement.to == account && movement.withheld.is_none()
}

/// The sum of the fees that the transfers to `account` state, and how many transfers state none.
fn stated_fees(movements: &[Movement<'_>], account: u8) -> Option<(u64, usize)> {
    let stated =
        movements.iter().filter(|movement| movement.to == account).filter_map(|movement| movement.withheld);
    let unknown = movements.iter().filter(|movement| has_unknown_fee(movement, account)).count();
    Some((stated.map(u128::from).sum::<u128>().try_into().ok()?, unknown))
}
