//! Instructions that may move two tokens both ways, as a swap does, and that are known to do something else.

use std::collections::HashSet;
use std::sync::LazyLock;

use kb_sol_engine::{Call, Pubkey};

use crate::anchor::{WIDTH, anchor_discriminator};

/// A liquidation there repays one token and takes another, and logs may be cut.
const LENDERS: [Pubkey; 5] = [
    Pubkey::constant("So1endDq2YkqhipRh3WViPa8hdiSpxWy6z3Z6tMCpAo"), // Save
    Pubkey::constant("KLend2g3cP87fffoy8q1mQqGKjrxjC8boSyAYavgmjD"), // Kamino Lend
    Pubkey::constant("MFv2hWf31Z9kbCa1snEPYctwafyhdvnV7FZnsebVacA"), // marginfi
    Pubkey::constant("dRiftyHA39MWEi3m9aunc5MzRF1JYuBsbn6VPcn33UH"), // Drift
    Pubkey::constant("4MangoMjqJ2firMokCjjGgoK8d4MXcrgL7XJaL3w6fVg"), // Mango v4
];

/// Parts of the name that an instruction logs, in lower case.
const WORDS: &str = "
    borrow claim collateral collect convert create deposit harvest initiali lend liquid loan migrat operate position
    rebalanc redeem repay settle stak withdraw wrap";

/// The usual names of such Anchor instructions, for when there are no logs.
const NAMES: &str = "
    add_liquidity borrow claim convert deposit deposit_and_borrow liquid_unstake liquidate liquidate_loan
    liquidate_obligation liquidate_position migrate migrate_token migrate_tokens operate rebalance rebalance_liquidity
    redeem remove_liquidity repay repay_and_withdraw repay_loan settle stake take_loan unstake unwrap withdraw wrap";

static DISCRIMINATORS: LazyLock<HashSet<[u8; WIDTH]>> =
    LazyLock::new(|| NAMES.split_whitespace().map(|name| anchor_discriminator("global", name)).collect());

/// Whether its program, its discriminator or its logged name says that `call` is no swap.
pub(super) fn is_no_swap(call: Call<'_>) -> bool {
    let name = || call.logs().find_map(|log| log.text.strip_prefix("Program log: Instruction: "));
    let has_word = |name: String| WORDS.split_whitespace().any(|word| name.contains(word));
    LENDERS.contains(call.program_id())
        || call.data().first_chunk().is_some_and(|tag: &[u8; WIDTH]| DISCRIMINATORS.contains(tag))
        || name().map(str::to_ascii_lowercase).is_some_and(has_word)
}
