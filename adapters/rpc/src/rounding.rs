//! Finds lamport balances that passed through a JavaScript number.

use kb_sol_engine::canonical::model::Meta;
use kb_sol_engine::canonical::{U64, UNSAFE_INTEGER};

/// Whether the balances miss the fee by an amount that only rounding explains.
///
/// Balances that merely do not add up are real history: nodes once collected rent inside transactions.
pub(crate) fn has_rounded_lamports(meta: &Meta) -> bool {
    let large =
        || meta.pre_balances.iter().chain(&meta.post_balances).map(|n| n.0).filter(|n| *n >= UNSAFE_INTEGER);
    if large().next().is_none() || !large().all(could_be_a_float) {
        return false;
    }
    let sum = |balances: &[U64]| balances.iter().map(|n| i128::from(n.0)).sum::<i128>();
    let missing = sum(&meta.pre_balances) - sum(&meta.post_balances) - i128::from(meta.fee.0);
    // An epoch's rent was thousands of lamports, or else all that an account had left. Such dust could no longer be
    // made by the time that nodes recorded compute units.
    let may_be_rent = missing > 0 && meta.compute_units.is_none() && meta.post_balances.contains(&U64(0));
    missing != 0 && missing.unsigned_abs() <= large().map(spacing_of_floats).sum() && !may_be_rent
}

/// Whether it is a double, either in full or in the shortest digits that name it, which is how JavaScript prints one.
fn could_be_a_float(value: u64) -> bool {
    let float = value as f64;
    float as u128 == u128::from(value) || float.to_string() == value.to_string()
}

/// Reading a number moves it by at most half of this, and printing it by at most as much again.
fn spacing_of_floats(value: u64) -> u128 {
    1 << (value.ilog2() + 1 - f64::MANTISSA_DIGITS)
}
