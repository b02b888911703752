//! Concentrated-liquidity pools that took their swaps from Raydium's or Orca's.

use kb_sol_engine::Pubkey;

use super::{orca_whirlpool, raydium_clmm};
use crate::venues::spec::{Tag, VenueSpec};
use crate::venues::swap_kind::{Parties, SwapKind};

const PANCAKE_SWAP: Pubkey = Pubkey::constant("HpNfyc2Saw7RKkQd8nEL4khUcuPhQ7WwY1B2qjx8jxFq");
const BYREAL: Pubkey = Pubkey::constant("REALQqNEomY6cQGZJUGwywTBD2UmDT32rZcNnfxQ5N2");
const FUSION: Pubkey = Pubkey::constant("fUSioN9YKKSa3CUC2YUc4tPkHJ5Y6XW1yz8y6F7qWz9");

pub(super) fn specs() -> [VenueSpec; 3] {
    let exchange = |pool, user| SwapKind::Exchange(Parties { pool, user });
    let pancake_swap =
        raydium_clmm::fork(VenueSpec::anchor("pancake_swap", "PancakeSwap", "1", PANCAKE_SWAP));
    let byreal = raydium_clmm::fork(VenueSpec::anchor("byreal", "Byreal", "1", BYREAL))
        .tagged_swap(Tag::Anchor("swap_v3_dyn"), exchange(2, 0));
    let (args, accounts) = (orca_whirlpool::TWO_HOP_ARGS, [orca_whirlpool::TWO_HOP_V2_ACCOUNTS]);
    let fusion = VenueSpec::anchor("fusion_amm", "FusionAMM", "1", FUSION)
        .tagged_swap(Tag::Anchor("swap"), exchange(4, 3))
        .swap("two_hop_swap", &accounts, args, orca_whirlpool::TWO_HOPS_V2);
    [pancake_swap, byreal, fusion].map(VenueSpec::incomplete)
}
