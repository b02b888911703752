//! Knowledge of programs.

use crate::{Call, Decoded, Pubkey};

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

    /// Whether an event of its own is left out where another decoder gives the same one. The built-in decoders of
    /// venues say so, which lets an IDL take their place.
    fn is_fallback(&self) -> bool {
        false
    }

    /// What its programs call the error that they fail with as `Custom(code)`.
    fn error_name(&self, _code: u32) -> Option<&str> {
        None
    }

    /// Decodes one instruction, whether or not it succeeded. The result must depend on `call` alone.
    fn decode(&self, call: Call<'_>) -> Decoded;
}
