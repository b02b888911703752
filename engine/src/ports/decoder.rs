//! Knowledge of programs.

use crate::trades::{Materialized, TokenAccount};
use crate::{Call, Decoded, Diagnostic, Pubkey};

/// Anchor's, which most programs use.
pub(crate) const USUAL_DISCRIMINATOR_WIDTH: u8 = 8;

/// Turns the instructions of some programs into events.
///
/// Its name, version and surface each have 1 to 100 ASCII letters, digits or any of `_.:+-`.
pub trait Decoder: Send + Sync {
    /// The name under which its work is recorded.
    fn name(&self) -> &str;

    /// When this changes, its instructions are decoded again.
    fn version(&self) -> &str;

    /// The protocol that its events belong to, such as `spl_token`.
    fn surface(&self) -> &str;

    /// The programs whose instructions it is given.
    fn programs(&self) -> &[Pubkey];

    /// How many leading bytes of data tell these programs' instructions apart. At most 16 count.
    fn discriminator_width(&self) -> u8 {
        USUAL_DISCRIMINATOR_WIDTH
    }

    /// Decodes one instruction, whether or not it succeeded. The result must depend on `call` alone.
    fn decode(&self, call: Call<'_>) -> Decoded;
}

/// A decoder whose instructions may be swaps or routes.
pub trait Venue: Decoder {
    /// The trades or the route of one instruction of a transaction that succeeded.
    ///
    /// Core rows name only the token accounts that changed. If the result [needs more](Materialized::is_wanting),
    /// it is asked for again with `listed`: all that the document lists.
    fn materialize(&self, call: Call<'_>, listed: &[TokenAccount]) -> Result<Materialized, Diagnostic>;
}
