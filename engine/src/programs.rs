//! Addresses that the runtime gives a meaning to, and programs that more than one crate knows.
#![allow(missing_docs)]

use crate::{Digest, Pubkey};

pub const UPGRADEABLE_LOADER: Pubkey = Pubkey::constant("BPFLoaderUpgradeab1e11111111111111111111111");
pub const COMPUTE_BUDGET: Pubkey = Pubkey::constant("ComputeBudget111111111111111111111111111111");
pub const ED25519: Pubkey = Pubkey::constant("Ed25519SigVerify111111111111111111111111111");
pub const SECP256K1: Pubkey = Pubkey::constant("KeccakSecp256k11111111111111111111111111111");
pub const SECP256R1: Pubkey = Pubkey::constant("Secp256r1SigVerify1111111111111111111111111");
pub const VOTE: Pubkey = Pubkey::constant("Vote111111111111111111111111111111111111111");
pub const SPL_TOKEN: Pubkey = Pubkey::constant("TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA");
pub const TOKEN_2022: Pubkey = Pubkey::constant("TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb");
pub const ASSOCIATED_TOKEN: Pubkey = Pubkey::constant("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL");
pub const SYSTEM: Pubkey = Pubkey::constant("11111111111111111111111111111111");
pub const LOOKUP_TABLE: Pubkey = Pubkey::constant("AddressLookupTab1e1111111111111111111111111");
pub const STAKE: Pubkey = Pubkey::constant("Stake11111111111111111111111111111111111111");
pub const TOKEN_METADATA: Pubkey = Pubkey::constant("metaqbxxUerdq28cj1RbAWkYQm3ybzjb6a8bt518x1s");

/// Starts the call to itself by which an Anchor program's `emit_cpi!` puts an event beyond the reach of log
/// truncation. It is the discriminator of `anchor:event`, reversed.
pub const EVENT_INSTRUCTION: [u8; 8] = 0x1d9a_cb51_2ea5_45e4_u64.to_le_bytes();

/// What such a call is named where its event is not.
pub const EVENT_CALL_NAME: &str = "anchor_event";

/// The account in which Metaplex keeps a mint's name.
pub fn metadata_account(mint: &Pubkey) -> Option<Pubkey> {
    let (program, mint) = (&TOKEN_METADATA.as_bytes()[..], mint.as_bytes());
    let address = |bump| {
        let input = [b"metadata", program, mint, &[bump], program, b"ProgramDerivedAddress"].concat();
        Pubkey::from(*Digest::of(input).as_bytes())
    };
    (1..=u8::MAX).rev().map(address).find(|address| !address.is_on_curve())
}

/// Keys that no transaction can write, whatever its message asks for.
static RESERVED: [Pubkey; 31] = [
    SYSTEM,
    LOOKUP_TABLE,
    Pubkey::constant("BPFLoader1111111111111111111111111111111111"),
    Pubkey::constant("BPFLoader2111111111111111111111111111111111"),
    UPGRADEABLE_LOADER,
    COMPUTE_BUDGET,
    Pubkey::constant("Config1111111111111111111111111111111111111"),
    ED25519,
    Pubkey::constant("Feature111111111111111111111111111111111111"),
    Pubkey::constant("LoaderV411111111111111111111111111111111111"),
    SECP256K1,
    SECP256R1,
    Pubkey::constant("StakeConfig11111111111111111111111111111111"),
    STAKE,
    VOTE,
    Pubkey::constant("ZkE1Gama1Proof11111111111111111111111111111"),
    Pubkey::constant("ZkTokenProof1111111111111111111111111111111"),
    Pubkey::constant("NativeLoader1111111111111111111111111111111"),
    Pubkey::constant("Sysvar1111111111111111111111111111111111111"),
    Pubkey::constant("SysvarC1ock11111111111111111111111111111111"),
    Pubkey::constant("SysvarEpochRewards1111111111111111111111111"),
    Pubkey::constant("SysvarEpochSchedu1e111111111111111111111111"),
    Pubkey::constant("SysvarFees111111111111111111111111111111111"),
    Pubkey::constant("Sysvar1nstructions1111111111111111111111111"),
    Pubkey::constant("SysvarLastRestartS1ot1111111111111111111111"),
    Pubkey::constant("SysvarRecentB1ockHashes11111111111111111111"),
    Pubkey::constant("SysvarRent111111111111111111111111111111111"),
    Pubkey::constant("SysvarRewards111111111111111111111111111111"),
    Pubkey::constant("SysvarS1otHashes111111111111111111111111111"),
    Pubkey::constant("SysvarS1otHistory11111111111111111111111111"),
    Pubkey::constant("SysvarStakeHistory1111111111111111111111111"),
];

pub(crate) fn is_reserved(key: &Pubkey) -> bool {
    static IS_FIRST_BYTE: [bool; 256] = {
        let (mut table, mut position) = ([false; 256], 0);
        while position < RESERVED.len() {
            table[RESERVED[position].as_bytes()[0] as usize] = true;
            position += 1;
        }
        table
    };
    IS_FIRST_BYTE[usize::from(key.as_bytes()[0])] && RESERVED.contains(key)
}

/// Precompiles verify signatures. They log nothing, and each signature costs a base fee.
pub(crate) fn is_precompile(program: &Pubkey) -> bool {
    [&ED25519, &SECP256K1, &SECP256R1].iter().any(|known| known.as_bytes() == program.as_bytes())
}

/// Programs that have no built-in decoder, and whose discriminator is not eight bytes.
pub(crate) static DISCRIMINATOR_WIDTHS: [(Pubkey, u8); 7] = [
    (ED25519, 0),
    (SECP256K1, 0),
    (SECP256R1, 0),
    (VOTE, 4),
    (UPGRADEABLE_LOADER, 4),
    (STAKE, 4),
    (TOKEN_METADATA, 1),
];
