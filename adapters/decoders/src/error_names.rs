//! Names of errors, for programs that do not log them or whose logs are often cut short.

use kb_sol_engine::Pubkey;
use kb_sol_engine::programs::{ASSOCIATED_TOKEN, SPL_TOKEN, SYSTEM, TOKEN_2022};

/// Each list has the names of consecutive codes, from the given one on.
type Names = &'static [(u32, &'static str)];

const OF_SYSTEM: Names = &[(
    0,
    "AccountAlreadyInUse ResultWithNegativeLamports InvalidProgramId InvalidAccountDataLength MaxSeedLengthExceeded
    AddressWithSeedMismatch NonceNoRecentBlockhashes NonceBlockhashNotExpired NonceUnexpectedBlockhashValue",
)];
const OF_TOKENS: Names = &[(
    0,
    "NotRentExempt InsufficientFunds InvalidMint MintMismatch OwnerMismatch FixedSupply AlreadyInUse
    InvalidNumberOfProvidedSigners InvalidNumberOfRequiredSigners UninitializedState NativeNotSupported
    NonNativeHasBalance InvalidInstruction InvalidState Overflow AuthorityTypeNotSupported MintCannotFreeze
    AccountFrozen MintDecimalsMismatch NonNativeNotSupported",
)];
const OF_JUPITER: Names = &[(
    6000,
    "EmptyRoute SlippageToleranceExceeded InvalidCalculation MissingPlatformFeeAccount InvalidSlippage
    NotEnoughPercent InvalidInputIndex InvalidOutputIndex NotEnoughAccountKeys NonZeroMinimumOutAmountNotSupported
    InvalidRoutePlan InvalidReferralAuthority LedgerTokenAccountDoesNotMatch InvalidTokenLedger
    IncorrectTokenProgramID TokenProgramNotProvided SwapNotSupported ExactOutAmountNotMatched
    SourceAndDestinationMintCannotBeTheSame InvalidMint InvalidProgramAuthority InvalidOutputTokenAccount
    InvalidFeeWallet InvalidAuthority InsufficientFunds InvalidTokenAccount",
)];

fn find(names: Names, code: u32) -> Option<&'static str> {
    names.iter().find_map(|(first, names)| names.split_whitespace().nth(code.checked_sub(*first)? as usize))
}

pub(crate) fn of_core_program(program: &Pubkey, code: u32) -> Option<&'static str> {
    let names = match *program {
        SYSTEM => OF_SYSTEM,
        SPL_TOKEN | TOKEN_2022 => OF_TOKENS,
        ASSOCIATED_TOKEN => &[(0, "InvalidOwner")],
        _ => &[],
    };
    find(names, code)
}

/// Anchor programs log their errors, so of most venues only those of slippage are here.
pub(crate) fn of_venue(surface: &str, code: u32) -> Option<&'static str> {
    let names = match surface {
        "jupiter_v6" => OF_JUPITER,
        "meteora_damm_v1" | "raydium_launchlab" => &[(6004, "ExceededSlippage")],
        "meteora_damm_v2" => &[(6002, "ExceededSlippage")],
        "meteora_dlmm" => &[(6003, "ExceededAmountSlippageTolerance ExceededBinSlippageTolerance")],
        "orca_whirlpool" => &[(6036, "AmountOutBelowMinimum AmountInAboveMaximum")],
        "pump_fun" => {
            &[(6002, "TooMuchSolRequired TooLittleSolReceived"), (6042, "BuySlippageBelowMinTokensOut")]
        }
        "pump_swap" => &[(6004, "ExceededSlippage"), (6040, "BuySlippageBelowMinBaseAmountOut")],
        // Its published IDL is older than the program, which has since given other codes new meanings.
        "raydium_amm_v4" => &[
            (29, "InvalidInput ExceededSlippage"),
            (38, "InvalidSplTokenProgram"),
            (40, "InsufficientFunds"),
        ],
        "raydium_clmm" => &[(6021, "PriceSlippageCheck TooLittleOutputReceived TooMuchInputPaid")],
        "raydium_cpmm" => &[(6005, "ExceededSlippage")],
        _ => &[],
    };
    find(names, code)
}
