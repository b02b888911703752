//! The kinds of swap that a venue can declare, each with the names of the accounts that matter.

/// The account of whoever makes a route.
pub(super) const ROUTE_USER: &str = "user_transfer_authority";

#[derive(Clone, Copy)]
pub(super) enum SwapKind {
    /// A swap in each of these pools, in order.
    Pools(&'static [PoolAccounts]),
    /// Swaps in any number of Raydium CLMM pools, which its remaining accounts list.
    ListedPools,
    /// A swap on a Pump.fun bonding curve.
    Curve(CurveAccounts),
    /// Those hops of a PumpSwap multi-hop swap that are in pools.
    PoolHops,
    /// Those hops of its caller, a PumpSwap multi-hop swap, that are on curves.
    CurveHops,
    /// A swap that its own transfers show.
    Exchange(Parties),
    /// The same in an instruction that need not swap: an order that may find no match, or any instruction of a
    /// program that hides its discriminators.
    PossibleExchange(Parties),
    /// An order on Phoenix that is paid from the trader's wallet.
    PhoenixOrder(Parties),
    /// Orders on Manifest that are paid from the trader's deposits.
    ManifestOrders(Parties),
    /// Orders on OpenBook that are paid from the trader's deposits.
    OpenBookOrders(Parties),
    /// A market maker's quote, filled between the two wallets.
    Quote,
    /// An aggregator's route.
    Route(RouteAccounts),
}

/// Positions among an instruction's accounts.
#[derive(Clone, Copy)]
pub(super) struct Parties {
    pub(super) pool: usize,
    /// The authority over the input.
    pub(super) user: usize,
}

pub(super) struct PoolAccounts {
    pub(super) pool: &'static str,
    pub(super) user: &'static str,
    /// The input goes from the first to the second, and the output from the third to the fourth.
    pub(super) flow: [&'static str; 4],
    pub(super) direction: Direction,
}

/// What is known of a [`PoolAccounts::flow`] before the transfers are read.
#[derive(Clone, Copy)]
pub(super) enum Direction {
    /// It is as declared.
    Fixed,
    /// It is as declared, and the input is the pool's quote.
    Buy,
    /// It is as declared, and the output is the pool's quote.
    Sell,
    /// The two vaults may be exchanged.
    EitherVault,
    /// The same, and the second vault holds the pool's quote.
    SellOrBuy,
    /// All of it may run backwards.
    EitherWay,
    /// The vaults may be exchanged, and so may the user's two accounts.
    Any,
}

#[derive(Clone, Copy)]
pub(super) struct CurveAccounts {
    pub(super) is_buy: bool,
    /// Whether the fees stay on the curve, so that the transfers do not show the price.
    pub(super) keeps_fees: bool,
    /// The names of the coin's mint, the curve's token account and the trader's.
    pub(super) coin: [&'static str; 3],
    /// The same for the quote, in the instructions that allow another than SOL.
    pub(super) quote: Option<[&'static str; 3]>,
}

/// The accounts that a route starts from and ends in.
#[derive(Clone, Copy)]
pub(super) struct RouteAccounts {
    pub(super) source: &'static str,
    pub(super) destination: &'static str,
}
