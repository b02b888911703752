//! The port for programs that swap tokens, and what they report.

use super::failed_swaps::SwapRequest;
use crate::canonical::model::TokenBalance;
use crate::{Call, CanonicalTransaction, Diagnostic, InstructionPath, Pubkey};

/// The code of a swap whose mint the rows at hand do not name.
pub const UNKNOWN_MINT: &str = "unknown_mint";

/// The mint under which native SOL is booked too.
pub const WRAPPED_SOL: Pubkey = Pubkey::constant("So11111111111111111111111111111111111111112");

/// Finds the swaps in the instructions of some programs.
///
/// Its name and version each have 1 to 100 ASCII letters, digits or any of `_.:+-`.
pub trait Venue: Send + Sync {
    /// The `surface` of its trades, and its name in the ledger.
    fn name(&self) -> &str;

    /// When this changes, its instructions are materialized again.
    fn version(&self) -> &str;

    /// The programs whose instructions it is given.
    fn programs(&self) -> &[Pubkey];

    /// What one instruction of a successful transaction swapped. The result must depend on the arguments alone.
    ///
    /// `token_accounts` has all that the document lists, changed or not. It is empty if the document was purged.
    fn swaps(&self, call: Call<'_>, token_accounts: &[TokenAccount]) -> Result<Swaps, Diagnostic>;

    /// What one instruction of a failed transaction asked for, if it is a swap or a route. It may not have run.
    fn request(&self, _call: Call<'_>, _token_accounts: &[TokenAccount]) -> Option<SwapRequest> {
        None
    }

    /// Whether it gives way to any other venue for the same program, as the built-in ones do.
    fn is_fallback(&self) -> bool {
        false
    }
}

/// The `surface` of the trades that an [`Inference`] finds.
pub const INFERRED_SURFACE: &str = "inferred";

/// Finds swaps in the instructions of programs that have no [`Venue`].
///
/// It is not asked about a call that wraps a venue's instruction or an inferred swap, nor about the calls that a
/// venue's instruction makes, unless that is a route.
pub trait Inference: Send + Sync {
    /// When this changes, every transaction is materialized again.
    fn version(&self) -> &str;

    /// The swap that one instruction of a successful transaction made, if any. It is marked [`Evidence::Inferred`].
    fn leg(&self, call: Call<'_>, token_accounts: &[TokenAccount]) -> Option<Leg>;
}

/// A mint, with what the transaction says of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token {
    /// Its address.
    pub mint: Pubkey,
    /// How many digits of an amount are fractional.
    pub decimals: Option<u8>,
    /// The token program that owns it.
    pub program: Option<Pubkey>,
}

impl Token {
    /// Its program, which for wrapped SOL need not be in the transaction.
    pub fn known_program(&self) -> Option<Pubkey> {
        self.program.or((self.mint == WRAPPED_SOL).then_some(crate::programs::SPL_TOKEN))
    }
}

/// A token account that a document lists, before or after, whether or not it changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct TokenAccount {
    /// Its position among the keys.
    pub account_index: u8,
    /// What it holds.
    pub token: Token,
    /// Its owner: before the transaction if it was there, else after it. Old history names none.
    pub owner: Option<Pubkey>,
    /// What it held before, if it was there.
    pub pre_amount: Option<u64>,
    /// What it held after, if it was still there.
    pub post_amount: Option<u64>,
}

/// What one instruction gives: `into()` of a leg, of several or of a route, or `default()` for nothing.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Swaps {
    /// One for each pool crossed, in order.
    pub legs: Vec<Leg>,
    /// The route, if it is one.
    pub route: Option<RouteSummary>,
}

impl From<Vec<Leg>> for Swaps {
    fn from(legs: Vec<Leg>) -> Self {
        Self { legs, route: None }
    }
}

impl From<Leg> for Swaps {
    fn from(leg: Leg) -> Self {
        vec![leg].into()
    }
}

impl From<RouteSummary> for Swaps {
    fn from(route: RouteSummary) -> Self {
        Self { legs: Vec::new(), route: Some(route) }
    }
}

/// One swap in one pool, in base units.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leg {
    /// The pool, or Pump.fun's bonding curve.
    pub pool: Pubkey,
    /// The venue's user account if it signed, else the enclosing route's user.
    pub trader: Option<Pubkey>,
    /// The venue's user account.
    pub user_account: Pubkey,
    /// The enclosing route.
    pub route_path: Option<InstructionPath>,
    /// What went in.
    pub input: Token,
    /// What entered the pool.
    pub input_amount: u64,
    /// What came out.
    pub output: Token,
    /// What left the pool for the trader.
    pub output_amount: u64,
    /// What the trader paid, with venue and Token-2022 fees. `None` where the transaction does not tell.
    pub paid_amount: Option<u64>,
    /// What the trader got after those fees. `None` where the transaction does not tell.
    pub received_amount: Option<u64>,
    /// The mint that the venue itself prices the other in, if it has such a rule.
    pub quote_mint: Option<Pubkey>,
    /// Where the amounts come from.
    pub evidence: Evidence,
    /// How the event and the transfers differ, if they do.
    pub disagreement: Option<String>,
    /// The input and the output with no fee on either side, where fees make them differ from the amounts above.
    pub priced_amounts: Option<(u64, u64)>,
    /// The mint of `lp_fee` and `protocol_fee`.
    pub fee_mint: Option<Pubkey>,
    /// The fee for the pool's liquidity providers.
    pub lp_fee: Option<u64>,
    /// The fee for the venue, its platforms and its referrers.
    pub protocol_fee: Option<u64>,
    /// The mint of `creator_fee`.
    pub creator_fee_mint: Option<Pubkey>,
    /// The fee for the creator of the token or of the pool.
    pub creator_fee: Option<u64>,
    /// What the pool holds of the input's token after the swap.
    pub input_reserve: Option<u64>,
    /// The same for the output's token.
    pub output_reserve: Option<u64>,
}

impl Leg {
    /// A leg of these tokens and amounts, on the evidence of transfers. Its optional fields are `None`; set those
    /// that the transaction shows, such as `trader`.
    pub fn new(pool: Pubkey, user_account: Pubkey, input: (Token, u64), output: (Token, u64)) -> Self {
        Self {
            pool,
            trader: None,
            user_account,
            route_path: None,
            input: input.0,
            input_amount: input.1,
            output: output.0,
            output_amount: output.1,
            paid_amount: None,
            received_amount: None,
            quote_mint: None,
            evidence: Evidence::Transfers,
            disagreement: None,
            priced_amounts: None,
            fee_mint: None,
            lp_fee: None,
            protocol_fee: None,
            creator_fee_mint: None,
            creator_fee: None,
            input_reserve: None,
            output_reserve: None,
        }
    }
}

text_enum! {
    /// What a trade's amounts rest on.
    pub enum Evidence {
        /// The venue's own report.
        Event = "event",
        /// The token transfers under its instruction.
        Transfers = "transfers",
        /// The two together.
        Both = "both",
        /// The token transfers under an instruction that nobody declared to be a swap.
        Inferred = "inferred",
    }
}

/// An aggregator's route, from end to end.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RouteSummary {
    /// The route's user.
    pub trader: Option<Pubkey>,
    /// What went in.
    pub input: Token,
    /// What the trader paid.
    pub input_amount: u64,
    /// What came out.
    pub output: Token,
    /// What the trader got.
    pub output_amount: u64,
    /// Whether every leg is on a covered venue, and so is a trade.
    pub is_fully_covered: bool,
    /// How many legs it has. If venues give trades for that many of its callees, it is fully covered too.
    pub leg_count: Option<usize>,
}

impl RouteSummary {
    /// A route of these tokens and amounts, which is not known to be fully covered.
    pub fn new(trader: Option<Pubkey>, input: (Token, u64), output: (Token, u64)) -> Self {
        let ((input, input_amount), (output, output_amount)) = (input, output);
        Self { trader, input, input_amount, output, output_amount, is_fully_covered: false, leg_count: None }
    }
}

impl CanonicalTransaction {
    /// The token accounts that its two lists name. One that is opened again for another mint is there twice.
    pub fn token_accounts(&self) -> Vec<TokenAccount> {
        let Some(meta) = &self.document().meta else { return Vec::new() };
        let listed = |balance: &TokenBalance| TokenAccount {
            account_index: balance.account_index,
            token: Token {
                mint: balance.mint,
                decimals: Some(balance.decimals),
                program: balance.program_id,
            },
            owner: balance.owner,
            pre_amount: None,
            post_amount: None,
        };
        let before =
            |balance: &TokenBalance| TokenAccount { pre_amount: Some(balance.amount.0), ..listed(balance) };
        let mut accounts = Vec::from_iter(meta.pre_token_balances.iter().flatten().map(before));
        for balance in meta.post_token_balances.iter().flatten() {
            let post_amount = Some(balance.amount.0);
            let is_same = |account: &&mut TokenAccount| {
                account.account_index == balance.account_index && account.token.mint == balance.mint
            };
            match accounts.iter_mut().find(is_same) {
                Some(account) => account.post_amount = post_amount,
                None => accounts.push(TokenAccount { post_amount, ..listed(balance) }),
            }
        }
        accounts
    }
}
