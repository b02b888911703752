//! How much of an amount is all of it, a fee, or dust. Raise the version of `TraderSwaps` with any change.

/// A share of a whole, in thousandths.
#[derive(Clone, Copy)]
pub(super) struct Share(i128);

/// What is left of an amount after ordinary fees.
pub(super) const NEARLY_ALL: Share = Share(900);
/// Money is followed from one router's account to the next for as long as so much of it moves together.
pub(super) const HALF: Share = Share(500);
/// More than this is no fee, whoever takes it.
pub(super) const LARGEST_FEE: Share = Share(250);
/// The most that counts as a fee beside a swap: in SOL, in the swap's own instruction, or to a sponsor.
pub(super) const SIDE_FEE: Share = Share(100);
/// The most that counts as a fee where it is a transfer of tokens in another instruction.
pub(super) const SEPARATE_FEE: Share = Share(20);
/// By how much a transfer may differ from the amount that a venue reports for it.
pub(super) const VENUE_FEES: Share = Share(50);
/// What rounding leaves of a token on the way.
pub(super) const DUST: Share = Share(1);

/// In lamports: the most SOL that is dust, and the most that is a fee however small the swap is.
pub(super) const DUST_LAMPORTS: i128 = 100_000;
pub(super) const FLAT_FEE_LAMPORTS: i128 = 50_000_000;
/// The rent of one account of wrapped SOL, which some bots keep when they close it.
pub(super) const RENT_LAMPORTS: i128 = 2_039_280;

impl Share {
    /// Rounded down.
    pub(super) fn of(self, whole: i128) -> i128 {
        whole * self.0 / 1000
    }
}
