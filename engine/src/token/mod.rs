//! Reads the token programs' instructions. The venues and the datasets share it, and it is no stable interface.

mod movement;
pub mod opcodes;
mod tokens;
mod transfer_fee;

pub use movement::{
    Movement, MovementKind, is_token_program, is_under, movement, movements, net_flow, payments,
    token_instructions,
};
pub use tokens::{NATIVE_MINTS, SOL, SOL_DECIMALS, Tokens};
pub use transfer_fee::{gain, withheld};
