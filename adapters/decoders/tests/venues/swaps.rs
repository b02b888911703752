//! Swaps as their traders see them.

use std::collections::BTreeMap;

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Attribution, Derived, Route, Swap, Trade, WRAPPED_SOL};
use kb_sol_engine::programs::SYSTEM;
use kb_sol_rpc::{ReadOptions, Reader, read_json};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::script::{Mint, Script, address_bytes, numbers};
use kb_sol_testkit::swaps::{self, holding};
use kb_sol_testkit::{corpus, files_under};

use crate::{COIN, SOL, USD, key};

pub(crate) const RENT: i64 = 2_039_280;
const JITO: &str = "96gYZGLnJYVFmbjzopPSU6QiEV5fGqZNyN9nmNhvrZU5";
const LIMIT_ORDERS: &str = "j1o2qRpjcyUwEvwtcfhEQefh773ZgjxcVRry7LDqg5X";
const OTHER: Mint<'_> = Mint::new("other", 0);

pub(crate) fn derive(tx: &Tx) -> Derived {
    let sighting = read_json(&tx.json(), &ReadOptions::default()).remove(0).unwrap();
    let derived = kb_sol_decoders::pipeline().derive(sighting.transaction, sighting.context).unwrap();
    assert_eq!(derived.failures, []);
    derived
}

/// Each transaction once.
pub(crate) fn derive_corpus() -> impl Iterator<Item = Derived> {
    let files = ["rpc", "markets"].into_iter().flat_map(|folder| files_under(&corpus(folder)));
    let inputs =
        files.flat_map(|path| Reader::open(path, ReadOptions::default()).unwrap()).map(Result::unwrap);
    let distinct: BTreeMap<_, _> = inputs.map(|one| (*one.transaction.signature(), one)).collect();
    let pipeline = kb_sol_decoders::pipeline();
    let wanted = distinct.into_values().filter(|one| !one.transaction.is_vote());
    wanted.map(move |one| pipeline.derive(one.transaction, one.context).unwrap())
}

/// The one of `names` that `address` stands for.
pub(crate) fn named(address: Pubkey, names: &str) -> String {
    let name = names.split(' ').find(|name| key(name) == address);
    name.or((address == WRAPPED_SOL).then_some("SOL")).unwrap_or(address.as_str()).into()
}

pub(crate) fn open(
    script: Script,
    payer: &str,
    account: &str,
    owner: &str,
    mint: Mint<'_>,
    lamports: i64,
) -> Script {
    let create = [&[0; 4][..], &numbers(&[lamports as u64, 165]), &address_bytes(mint.program)].concat();
    let created = script.call(SYSTEM.as_str(), &format!("{payer} {account}"), &create).end();
    let initialize = [&[18][..], &address_bytes(owner)].concat();
    created
        .shift(payer, account, lamports)
        .call(mint.program, &format!("{account} {}", mint.name), &initialize)
        .end()
}

pub(crate) fn close(script: Script, account: &str, to: &str, lamports: i64) -> Script {
    script.call(SOL.program, &format!("{account} {to} user"), &[9]).end().shift(account, to, lamports)
}

/// Steps of a test's transaction, in which owners stand for their token accounts.
trait Steps {
    fn swap(self, trader: &str, input: (Mint<'_>, u64), output: (Mint<'_>, u64)) -> Self;
    fn send(self, from: &str, to: &str, mint: Mint<'_>, amount: u64) -> Self;
    fn router(self, name: &str) -> Self;
}

impl Steps for Script {
    fn swap(self, trader: &str, input: (Mint<'_>, u64), output: (Mint<'_>, u64)) -> Self {
        let pool = format!("pool of {} for {}", input.1, output.1).replace(' ', "_");
        let mut script = swaps::Swap { pool: &pool, trader, input, output }.add_to(self);
        for ((mint, amount), [from, to]) in [(input, [trader, &pool]), (output, [&pool, trader])] {
            if mint.name == SOL.name {
                script = script.shift(&holding(from, mint), &holding(to, mint), amount as i64);
            }
        }
        script
    }

    fn send(self, from: &str, to: &str, mint: Mint<'_>, amount: u64) -> Self {
        let [source, destination] = [from, to].map(|owner| holding(owner, mint));
        let script = self.transfer([&source, &destination, from], mint, amount);
        let script =
            script.shift(&source, &destination, if mint.name == SOL.name { amount as i64 } else { 0 });
        script.owned_by(&source, from).owned_by(&destination, to)
    }

    fn router(self, name: &str) -> Self {
        self.call(name, "", &[1])
    }
}

fn user() -> Script {
    Script::new("user")
}

/// A name whose address is a wallet's, or else one that only a program can have.
fn name_of(prefix: &str, is_wallet: bool) -> String {
    (0..).map(|n| format!("{prefix}{n}")).find(|name| key(name).is_on_curve() == is_wallet).unwrap()
}

fn swaps_in(tx: &Tx) -> Vec<Swap> {
    let derived = derive(tx);
    assert_legs_point_to_swaps(&derived);
    derived.rows::<Swap>().to_vec()
}

fn assert_legs_point_to_swaps(derived: &Derived) {
    let (swaps, trades) = (derived.rows::<Swap>(), derived.rows::<Trade>());
    for swap in swaps {
        let legs = Vec::from_iter(trades.iter().filter(|trade| trade.swap_index == Some(swap.swap_index)));
        assert_eq!(legs.len(), swap.leg_count as usize, "{swap:?}");
        assert!(swap.trader.is_none() || legs.iter().all(|leg| leg.trader == swap.trader), "{swap:?}");
    }
    assert!(trades.iter().all(|trade| trade.swap_index.is_some()), "{}", derived.bundle.signature);
}

/// Each as `trader input>output legs`.
fn lines(script: Script) -> Vec<String> {
    lines_of(&script.finish(1))
}

fn lines_of(tx: &Tx) -> Vec<String> {
    let name = |address| named(address, "user second usd coin other");
    let line = |swap: Swap| {
        assert!(swap.is_exact, "{swap:?}");
        let Swap { input_amount, output_amount, leg_count, .. } = swap;
        let (trader, input, output) =
            (name(swap.trader.unwrap()), name(swap.input_mint), name(swap.output_mint));
        format!("{trader} {input_amount} {input}>{output_amount} {output} {leg_count}")
    };
    swaps_in(tx).into_iter().map(line).collect()
}

fn only(script: Script) -> Swap {
    let [swap] = swaps_in(&script.finish(1)).try_into().unwrap();
    swap
}

fn with_two_signers(script: Script) -> Tx {
    let tx = script.finish(1).with("/transaction/message/header/numRequiredSignatures", 2);
    tx.push("/transaction/signatures", kb_sol_testkit::builder::signature(2))
}

/// One that `second` signs too, once it is finished [with two signers](with_two_signers).
fn user_and_second() -> Script {
    user().shift("user", "second", 0)
}

#[test]
fn hops_and_branches_through_an_unknown_router_are_one_swap() {
    let hops =
        user().router("bot").swap("user", (USD, 100), (OTHER, 7)).swap("user", (OTHER, 7), (COIN, 900));
    assert_eq!(lines(hops.clone()), ["user 100 usd>900 coin 2"]);
    let split = hops.swap("user", (USD, 50), (COIN, 440));
    assert_eq!(lines(split.clone()), ["user 150 usd>1340 coin 3"]);
    assert_eq!(only(split).router, Some(key("bot")));
    assert_eq!(only(user().swap("user", (USD, 50), (COIN, 440))).router, None);
}

#[test]
fn a_routers_own_accounts_and_fees_are_seen_through() {
    let paid = user().router("bot").send("user", "shared", USD, 1000).send("shared", "platform", USD, 10);
    let got = paid.swap("shared", (USD, 990), (COIN, 500)).send("shared", "platform", COIN, 5);
    let swap = only(got.send("shared", "user", COIN, 495));
    assert_eq!((swap.trader, swap.attribution), (Some(key("user")), Attribution::Signer));
    assert_eq!([swap.input_amount, swap.input_fee, swap.output_amount, swap.output_fee], [1000, 10, 495, 5]);
}

#[test]
fn instructions_are_joined_only_where_the_next_spends_exactly_what_came() {
    let first = || user().swap("user", (USD, 100), (OTHER, 70));
    assert_eq!(lines(first().swap("user", (OTHER, 70), (COIN, 9))), ["user 100 usd>9 coin 2"]);
    assert_eq!(
        lines(first().swap("user", (OTHER, 60), (COIN, 9))),
        ["user 100 usd>70 other 1", "user 60 other>9 coin 1"]
    );
}

#[test]
fn unrelated_swaps_in_one_instruction_stay_apart() {
    let script =
        user().router("bot").swap("user", (USD, 100), (OTHER, 70)).swap("user", (USD, 30), (COIN, 9));
    assert_eq!(lines(script), ["user 100 usd>70 other 1", "user 30 usd>9 coin 1"]);
}

#[test]
fn an_arbitrage_is_one_swap_even_on_a_loan() {
    let circle = |script: Script| {
        script.router("bot").swap("user", (USD, 1000), (COIN, 70)).swap("user", (COIN, 70), (USD, 1009)).end()
    };
    assert_eq!(lines(circle(user())), ["user 1000 usd>1009 usd 2"]);
    let borrowed = circle(user().router("lender").send("reserve", "user", USD, 1000).end());
    assert_eq!(
        lines(borrowed.router("lender").send("user", "reserve", USD, 1001)),
        ["user 1000 usd>1008 usd 2"]
    );
}

#[test]
fn fees_tips_and_rent_are_apart_from_the_amounts() {
    let (temp, coins) = (holding("user", SOL), holding("user", COIN));
    let script = open(user(), "user", &temp, "user", SOL, RENT + 1_000_000_000);
    let script = open(script, "user", &coins, "user", COIN, RENT).swap("user", (SOL, 900_000_000), (COIN, 5));
    let script = close(script, &temp, "user", RENT + 100_000_000).unlisted(&temp);
    let swap =
        only(script.pay("user", JITO, 70_000).pay("user", "bot", 9_000_000).pay("user", "bob", 500_000_000));
    assert_eq!((swap.input_mint, swap.input_amount, swap.input_fee), (WRAPPED_SOL, 900_000_000, 0));
    assert_eq!(
        [swap.network_fee, swap.priority_fee, swap.tip, swap.platform_fee],
        [5000, 0, 70_000, 9_000_000]
    );
    assert_eq!(swap.rent, RENT.into());
}

#[test]
fn rent_that_a_bot_keeps_is_its_fee() {
    let temp = holding("user", SOL);
    let script = open(user(), "user", &temp, "user", SOL, RENT).router("bot");
    let script = script.swap("user", (COIN, 70), (SOL, 1000)).swap("user", (SOL, 1000), (USD, 9));
    let tx = close(script, &temp, "platform", RENT).unlisted(&temp).finish(1);
    let [swap] = swaps_in(&crate::transfers::emptied(tx, &temp)).try_into().unwrap();
    assert_eq!((swap.leg_count, swap.platform_fee, swap.rent), (2, RENT as u64, 0));
}

#[test]
fn each_signer_has_its_own_swap_and_only_the_sponsor_pays_the_fee() {
    let sponsored = user_and_second().router("bot").swap("second", (USD, 100), (COIN, 70));
    let [swap] = swaps_in(&with_two_signers(sponsored.clone())).try_into().unwrap();
    assert_eq!((swap.trader, swap.fee_payer, swap.network_fee), (Some(key("second")), key("user"), 0));
    let both = with_two_signers(sponsored.swap("user", (COIN, 70), (USD, 99)));
    assert_eq!(lines_of(&both), ["second 100 usd>70 coin 1", "user 70 coin>99 usd 1"]);
}

#[test]
fn a_sponsor_that_swaps_in_its_own_accounts_is_not_the_trader() {
    let script =
        user_and_second().send("second", "user", USD, 100).router("bot").swap("user", (USD, 100), (COIN, 70));
    assert_eq!(lines_of(&with_two_signers(script.clone())), ["user 100 usd>70 coin 1"]);
    assert_eq!(
        lines_of(&with_two_signers(script.send("user", "second", COIN, 69))),
        ["second 100 usd>69 coin 1"]
    );
}

#[test]
fn output_that_goes_to_another_wallet_stays_the_payers_swap() {
    let script = user().router("bot").send("user", "shared", USD, 100).swap("shared", (USD, 100), (COIN, 70));
    let swap = only(script.send("shared", "bob", COIN, 70));
    assert_eq!((swap.trader, swap.recipient, swap.output_amount), (Some(key("user")), Some(key("bob")), 70));
}

#[test]
fn a_programs_account_that_pays_and_keeps_is_the_trader() {
    let swap = only(user().router("bot").swap("vault", (USD, 100), (COIN, 70)));
    assert_eq!(
        (swap.trader, swap.attribution, swap.network_fee),
        (Some(key("vault")), Attribution::Owner, 0)
    );
}

#[test]
fn a_keepers_fill_is_the_swap_of_the_orders_owner_or_else_unsettled() {
    let fill = |program: &str, owner: &str| {
        let lent = user().router(program).send("escrow", "user", USD, 300).end();
        let swapped = lent.swap("user", (USD, 300), (COIN, 6000)).router(program);
        only(swapped.send("user", "fees", COIN, 6).send("user", owner, COIN, 5900))
    };
    let (wallet, account) = (name_of("wallet", true), name_of("account", false));
    for (program, owner) in [("orders", &wallet), (LIMIT_ORDERS, &account)] {
        let swap = fill(program, owner);
        assert_eq!((swap.trader, swap.attribution), (Some(key(owner)), Attribution::Order));
        assert_eq!(
            [swap.input_amount, swap.output_amount, swap.output_fee, swap.network_fee],
            [300, 5900, 100, 0]
        );
    }
    let swap = fill("lender", &account);
    assert_eq!((swap.trader, swap.attribution), (None, Attribution::Unsettled));
}

#[test]
fn one_who_withdraws_swaps_and_pays_another_is_no_keeper() {
    let swapped = user().router("vesting").send("escrow", "user", COIN, 1000).end().swap(
        "user",
        (COIN, 1000),
        (USD, 200),
    );
    for paid in [120, 200] {
        assert_eq!(
            lines(swapped.clone().send("user", &name_of("wallet", true), USD, paid)),
            ["user 1000 coin>200 usd 1"]
        );
    }
}

#[test]
fn money_of_several_is_told_apart_only_where_it_is_not_mixed() {
    let fund = |script: Script, from| script.send(from, "shared", USD, 100);
    let buy = |script: Script, to, got| {
        script.swap("shared", (USD, 100), (COIN, got)).send("shared", to, COIN, got)
    };
    let start = || fund(user_and_second().router("bot"), "user");
    let in_turn = buy(fund(buy(start(), "user", 70), "second"), "second", 60);
    assert_eq!(lines_of(&with_two_signers(in_turn)), ["user 100 usd>70 coin 1", "second 100 usd>60 coin 1"]);
    let mixed = swaps_in(&with_two_signers(buy(buy(fund(start(), "second"), "user", 70), "second", 60)));
    assert_eq!(Vec::from_iter(mixed.iter().map(|swap| swap.trader)), [None]);

    let lent = user().router("orders").send("first", "user", USD, 50).send("other", "user", USD, 50).end();
    let filled = lent.swap("user", (USD, 100), (COIN, 70)).router("orders");
    assert_eq!(only(filled.send("user", "bob", COIN, 35).send("user", "carol", COIN, 35)).trader, None);
}

#[test]
fn output_that_is_shared_out_has_no_recipient_and_is_no_fee() {
    let got = || user().router("bot").send("user", "shared", USD, 100).swap("shared", (USD, 100), (COIN, 90));
    let in_thirds =
        ["bob", "carol", "dave"].iter().fold(got(), |script, to| script.send("shared", to, COIN, 30));
    for swap in
        [only(in_thirds), only(got().send("shared", "bob", COIN, 54).send("shared", "user", COIN, 36))]
    {
        assert_eq!((swap.trader, swap.recipient, swap.is_exact), (Some(key("user")), None, false));
        assert_eq!((swap.output_amount, swap.output_fee), (90, 0));
    }
}

#[test]
fn sol_that_stays_between_a_sale_and_a_purchase_keeps_them_apart() {
    let sold = user().router("bot").swap("user", (OTHER, 7), (SOL, 100_000_000_000));
    assert_eq!(lines(sold.swap("user", (SOL, 99_950_000_000), (COIN, 9))).len(), 2);
}

#[test]
fn a_stake_pool_on_the_way_is_part_of_the_swap() {
    let staked = user().router("bot").router("stake_pool").pay("user", "reserve", 1000);
    let coins = holding("user", OTHER);
    let minted =
        staked.call(OTHER.program, &format!("other {coins} pool"), &[&[7][..], &numbers(&[800])].concat());
    let script = minted.end().credit(&coins, OTHER, 800).end().swap("user", (OTHER, 800), (COIN, 9));
    assert_eq!(lines(script), ["user 1000 SOL>9 coin 1"]);
}

#[test]
fn a_deposit_or_a_purchase_after_a_swap_is_no_fee() {
    let swapped = user().router("zap").swap("user", (USD, 500), (COIN, 70));
    let script = swapped.router("amm").send("user", "amm", USD, 500).send("user", "amm", COIN, 60);
    assert_eq!(lines(script), ["user 500 usd>70 coin 1"]);
    let sold = || user().swap("user", (COIN, 70), (USD, 2000));
    assert_eq!(lines(sold().send("user", "shop", USD, 150)), ["user 70 coin>2000 usd 1"]);
    assert_eq!(lines(sold().send("user", "wallet_app", USD, 17)), ["user 70 coin>1983 usd 1"]);
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn on_the_corpus_swaps_agree_with_routes_and_explain_their_traders_sol() {
    let mut counts = BTreeMap::<_, usize>::new();
    let mut count = |what, is_so: bool| *counts.entry(what).or_default() += usize::from(is_so);
    for derived in derive_corpus() {
        assert_legs_point_to_swaps(&derived);
        let (swaps, changes) = (derived.rows::<Swap>(), &derived.bundle.balance_changes);
        for swap in swaps {
            count(swap.attribution.as_str(), true);
            count("inexact", !swap.is_exact);
        }
        if let ([swap], [route]) = (swaps, derived.rows::<Route>())
            && swap.leg_count as usize
                == derived.rows::<Trade>().iter().filter(|leg| leg.route_path.is_some()).count()
        {
            assert_eq!(
                (swap.input_mint, swap.output_mint),
                (route.input_mint, route.output_mint),
                "{swap:?}"
            );
            count("routes", true);
            count(
                "routes with equal amounts",
                (swap.input_amount, swap.output_amount) == (route.input_amount, route.output_amount),
            );
        }
        let Some(wallet) =
            swaps.iter().find(|swap| swap.attribution == Attribution::Signer).and_then(|swap| swap.trader)
        else {
            continue;
        };
        let is_own = |change: &&kb_sol_engine::BalanceChange| match change.mint {
            None => change.account == wallet,
            Some(mint) => mint == WRAPPED_SOL && change.pre_owner.or(change.post_owner) == Some(wallet),
        };
        let explained = swaps.iter().filter(|swap| swap.trader == Some(wallet)).map(|swap| {
            let sol = |mint, amount: u64| i128::from(amount) * i128::from(mint == WRAPPED_SOL);
            let costs = swap.network_fee + swap.priority_fee + swap.tip + swap.platform_fee;
            sol(swap.output_mint, swap.output_amount)
                - sol(swap.input_mint, swap.input_amount)
                - i128::from(costs)
                - swap.rent
        });
        let rest =
            changes.iter().filter(is_own).map(|change| change.delta).sum::<i128>() - explained.sum::<i128>();
        if rest != 0 {
            println!("{} leaves {rest} lamports", derived.bundle.signature);
        }
        count("wallets", true);
        count("wallets whose SOL is explained", rest == 0);
    }
    println!("{counts:?}");
    assert!(counts["wallets whose SOL is explained"] * 100 >= counts["wallets"] * 95);
    assert!(counts["routes with equal amounts"] * 100 >= counts["routes"] * 90 && counts["routes"] > 50);
}
