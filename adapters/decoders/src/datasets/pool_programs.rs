//! The instructions that create pools and move their liquidity. Numbers are positions among an instruction's accounts.

use std::sync::LazyLock;

use super::instructions::{ANY_COUNT, Declarations};

pub(super) const PUMP_SWAP: &str = "pump_swap";
pub(super) const AMM_V4: &str = "raydium_amm_v4";
pub(super) const CPMM: &str = "raydium_cpmm";
const CLMM: &str = "raydium_clmm";
const WHIRLPOOL: &str = "orca_whirlpool";
const DLMM: &str = "meteora_dlmm";
pub(super) const DAMM_V1: &str = "meteora_damm_v1";
pub(super) const DAMM_V2: &str = "meteora_damm_v2";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Create,
    /// Creates a pool whose first tokens were sent to its vaults beforehand.
    CreateFunded,
    Add,
    Remove,
    /// Removes the liquidity in its first argument, and pays the position's fees with it. With 0 it only pays them.
    RemoveOrClaim,
    /// Moves a position to other prices. Each token may enter or leave.
    Rebalance,
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) action: Action,
    pub(super) pool: usize,
    pub(super) provider: usize,
    pub(super) position: Option<usize>,
    pub(super) vaults: [Option<usize>; 2],
    /// A mint that is not declared is the one that its vault holds.
    pub(super) mints: [Option<usize>; 2],
}

impl Action {
    fn at(self, pool: usize, provider: usize) -> Shape {
        Shape { action: self, pool, provider, position: None, vaults: [None; 2], mints: [None; 2] }
    }
}

impl Shape {
    fn vaults(self, first: usize, second: usize) -> Self {
        Self { vaults: [Some(first), Some(second)], ..self }
    }

    fn mints(self, first: usize, second: usize) -> Self {
        Self { mints: [Some(first), Some(second)], ..self }
    }

    fn one_side(self, vault: usize, mint: usize) -> Self {
        Self { vaults: [Some(vault), None], mints: [Some(mint), None], ..self }
    }

    fn position(self, position: usize) -> Self {
        Self { position: Some(position), ..self }
    }
}

type Shapes = Declarations<Shape>;

pub(super) static ALL: LazyLock<Shapes> = LazyLock::new(|| {
    let programs = [pump_swap, amm_v4, cpmm, clmm, whirlpool, dlmm, damm_v1, damm_v2];
    programs.into_iter().fold(Shapes::new(), |shapes, declare| declare(shapes))
});

fn pump_swap(shapes: Shapes) -> Shapes {
    let shape = |action: Action| action.at(0, 2).mints(3, 4).vaults(9, 10);
    shapes
        .anchor(PUMP_SWAP, "create_pool", shape(Action::Create))
        .anchor(PUMP_SWAP, "deposit", shape(Action::Add))
        .anchor(PUMP_SWAP, "withdraw", shape(Action::Remove))
}

/// The program tells its shapes apart by the number of accounts. The shortest lack those of the order book.
fn amm_v4(shapes: Shapes) -> Shapes {
    let [initialize, initialize_2, deposit, withdraw] = [&[0], &[1], &[3], &[4]];
    shapes
        .tagged(AMM_V4, initialize, ANY_COUNT, Action::CreateFunded.at(3, 17).mints(7, 8))
        .tagged(AMM_V4, initialize_2, 19..=19, Action::Create.at(4, 15).mints(7, 8).vaults(9, 10))
        .tagged(AMM_V4, initialize_2, ANY_COUNT, Action::Create.at(4, 17).mints(8, 9).vaults(10, 11))
        .tagged(AMM_V4, deposit, 11..=11, Action::Add.at(1, 10).vaults(5, 6))
        .tagged(AMM_V4, deposit, ANY_COUNT, Action::Add.at(1, 12).vaults(6, 7))
        .tagged(AMM_V4, withdraw, 11..=11, Action::Remove.at(1, 10).vaults(5, 6))
        .tagged(AMM_V4, withdraw, 20..=21, Action::Remove.at(1, 16).vaults(6, 7))
        .tagged(AMM_V4, withdraw, ANY_COUNT, Action::Remove.at(1, 18).vaults(6, 7))
}

fn cpmm(shapes: Shapes) -> Shapes {
    let change = |action: Action| action.at(2, 0).vaults(6, 7).mints(10, 11);
    shapes
        .anchor(CPMM, "initialize", Action::Create.at(3, 0).mints(4, 5).vaults(10, 11))
        .anchor(CPMM, "initialize_with_permission", Action::Create.at(4, 0).mints(5, 6).vaults(11, 12))
        .anchor(CPMM, "deposit", change(Action::Add))
        .anchor(CPMM, "withdraw", change(Action::Remove))
}

fn clmm(shapes: Shapes) -> Shapes {
    let open = Action::Add.at(5, 1).position(9).vaults(12, 13);
    let increase = Action::Add.at(2, 0).position(4).vaults(9, 10);
    let decrease = Action::RemoveOrClaim.at(3, 0).position(2).vaults(5, 6);
    shapes
        .anchor(
            CLMM,
            "create_pool create_customizable_pool",
            Action::Create.at(2, 0).mints(3, 4).vaults(5, 6),
        )
        .anchor(CLMM, "open_position", open)
        .anchor(CLMM, "open_position_v2", open.mints(20, 21))
        .anchor(
            CLMM,
            "open_position_with_token22_nft",
            Action::Add.at(4, 1).position(8).vaults(11, 12).mints(18, 19),
        )
        .anchor(CLMM, "increase_liquidity", increase)
        .anchor(CLMM, "increase_liquidity_v2", increase.mints(13, 14))
        .anchor(CLMM, "decrease_liquidity", decrease)
        .anchor(CLMM, "decrease_liquidity_v2", decrease.mints(14, 15))
}

fn whirlpool(shapes: Shapes) -> Shapes {
    let change = |action: Action| action.at(0, 2).position(3).vaults(7, 8);
    let change_v2 = |action: Action| action.at(0, 4).position(5).mints(7, 8).vaults(11, 12);
    shapes
        .anchor(WHIRLPOOL, "initialize_pool", Action::Create.at(4, 3).mints(1, 2).vaults(5, 6))
        .anchor(WHIRLPOOL, "initialize_pool_v2", Action::Create.at(6, 5).mints(1, 2).vaults(7, 8))
        .anchor(
            WHIRLPOOL,
            "initialize_pool_with_adaptive_fee",
            Action::Create.at(7, 5).mints(1, 2).vaults(9, 10),
        )
        .anchor(WHIRLPOOL, "increase_liquidity", change(Action::Add))
        .anchor(WHIRLPOOL, "decrease_liquidity", change(Action::Remove))
        .anchor(
            WHIRLPOOL,
            "increase_liquidity_v2 increase_liquidity_by_token_amounts_v2",
            change_v2(Action::Add),
        )
        .anchor(WHIRLPOOL, "decrease_liquidity_v2", change_v2(Action::Remove))
        .anchor(
            WHIRLPOOL,
            "reposition_liquidity_v2",
            Action::Rebalance.at(0, 4).position(6).mints(8, 9).vaults(12, 13),
        )
}

fn dlmm(shapes: Shapes) -> Shapes {
    let change = |action: Action, provider| action.at(1, provider).position(0).vaults(5, 6).mints(7, 8);
    let one_side = |provider| Action::Add.at(1, provider).position(0).one_side(4, 5);
    let create = "initialize_lb_pair initialize_lb_pair2 initialize_customizable_permissionless_lb_pair
        initialize_customizable_permissionless_lb_pair2";
    let add_one_side =
        "add_liquidity_one_side add_liquidity_by_strategy_one_side add_liquidity_one_side_precise";
    shapes
        .anchor(DLMM, create, Action::Create.at(0, 8).mints(2, 3).vaults(4, 5))
        .anchor(DLMM, "initialize_permission_lb_pair", Action::Create.at(1, 8).mints(3, 4).vaults(5, 6))
        .anchor(
            DLMM,
            "add_liquidity add_liquidity_by_strategy add_liquidity_by_weight",
            change(Action::Add, 11),
        )
        .anchor(
            DLMM,
            "add_liquidity2 add_liquidity_by_strategy2 add_liquidity_by_weight2",
            change(Action::Add, 9),
        )
        .anchor(DLMM, add_one_side, one_side(8))
        .anchor(DLMM, "add_liquidity_one_side_precise2", one_side(6))
        .anchor(
            DLMM,
            "remove_liquidity remove_liquidity_by_range remove_all_liquidity",
            change(Action::Remove, 11),
        )
        .anchor(DLMM, "remove_liquidity2 remove_liquidity_by_range2", change(Action::Remove, 9))
        .anchor(DLMM, "rebalance_liquidity", change(Action::Rebalance, 9))
}

/// The vaults are a lending program's, which all pools of a mint share.
fn damm_v1(shapes: Shapes) -> Shapes {
    let create = "initialize_permissionless_pool initialize_permissionless_pool_with_fee_tier
        initialize_customizable_permissionless_constant_product_pool";
    let create_with_config = "initialize_permissionless_constant_product_pool_with_config
        initialize_permissionless_constant_product_pool_with_config2";
    let add = "add_balance_liquidity add_imbalance_liquidity bootstrap_liquidity";
    shapes
        .anchor(DAMM_V1, "initialize_permissioned_pool", Action::Create.at(0, 15).mints(2, 3))
        .anchor(DAMM_V1, create, Action::Create.at(0, 17).mints(2, 3).vaults(6, 7))
        .anchor(DAMM_V1, create_with_config, Action::Create.at(0, 18).mints(3, 4).vaults(7, 8))
        .anchor(DAMM_V1, add, Action::Add.at(0, 13).vaults(9, 10))
        .anchor(DAMM_V1, "remove_balance_liquidity", Action::Remove.at(0, 13).vaults(9, 10))
        .anchor(DAMM_V1, "remove_liquidity_single_side", Action::Remove.at(0, 12).vaults(9, 10))
}

fn damm_v2(shapes: Shapes) -> Shapes {
    // The shapes differ in how many accounts come before the pool.
    let create = |pool: usize| {
        Action::Create.at(pool, 0).position(pool + 1).mints(pool + 2, pool + 3).vaults(pool + 4, pool + 5)
    };
    shapes
        .anchor(DAMM_V2, "initialize_customizable_pool", create(5))
        .anchor(DAMM_V2, "initialize_pool", create(6))
        .anchor(DAMM_V2, "initialize_pool_with_dynamic_config", create(7))
        .anchor(DAMM_V2, "add_liquidity", Action::Add.at(0, 9).position(1).vaults(4, 5).mints(6, 7))
        .anchor(
            DAMM_V2,
            "remove_liquidity remove_all_liquidity",
            Action::Remove.at(1, 10).position(2).vaults(5, 6).mints(7, 8),
        )
}
