//! Swaps of programs that have no venue.

use kb_sol_decoders::pipeline;
use kb_sol_engine::materialize::{Route, Trade, Venue};
use kb_sol_testkit::builder::TOKEN;
use kb_sol_testkit::swaps::{JUPITER, Swap};

use crate::*;

fn owned(script: Script, trader: &str) -> Script {
    let script = script.owned_by("source", trader).owned_by("destination", trader);
    script.owned_by("in_vault", "pool").owned_by("out_vault", "pool")
}

/// Makes the open call pay 7 for 100.
pub(crate) fn swapping(script: Script) -> Script {
    owned(script.transfer(PAY_OUT, COIN, 7).transfer(PAY_IN, USD, 100), "user")
}

fn unknown() -> Script {
    Script::new("user").call("new", "user pool source destination in_vault out_vault", &[1])
}

/// Each trade as `path surface input output`.
fn found_by(pipeline: &Pipeline, script: Script) -> Vec<String> {
    let derived = derive(pipeline, &script.finish(1));
    assert!(derived.failures.is_empty(), "{:?}", derived.failures);
    let line =
        |t: &Trade| format!("{} {} {} {}", t.instruction_path, t.surface, t.input_amount, t.output_amount);
    derived.rows::<Trade>().iter().map(line).collect()
}

fn found(script: Script) -> Vec<String> {
    found_by(&pipeline(), script)
}

#[test]
fn two_tokens_that_cross_between_a_trader_and_a_pool_are_a_trade() {
    let derived = derive(&pipeline(), &swapping(unknown()).finish(1));
    let [trade] = derived.rows::<Trade>() else { panic!("{derived:?}") };
    assert!(trade.is_inferred());
    assert_eq!((trade.program_id, trade.pool, trade.trader), (key("new"), key("pool"), Some(key("user"))));
    assert_eq!((trade.input_mint, trade.paid_amount, trade.input_reserve), (key("usd"), Some(100), None));
}

#[test]
fn a_routers_own_account_is_the_trader_whichever_side_moves_first() {
    let router =
        Script::new("user").call("router", "", &[1]).transfer(["wallet", "source", "user"], USD, 100);
    let leg = router.call("new", "pool", &[1]).transfer(PAY_OUT, COIN, 7);
    let leg = owned(leg.transfer(["source", "in_vault", "agent"], USD, 100), "agent").end();
    assert_eq!(found(leg.transfer(["destination", "purse", "agent"], COIN, 7)), ["0.1 inferred 100 7"]);
}

#[test]
fn what_wraps_a_leg_is_not_counted_again() {
    let wrapped = swapping(Script::new("user").call("bot", "", &[1]).call("new", "pool", &[1])).end().end();
    let declared = Swap { pool: "cpmm", trader: "user", input: (USD, 50), output: (COIN, 3) };
    let script = declared.add_to(wrapped.call("bot", "", &[1]));
    assert_eq!(found(script), ["0.0 inferred 100 7", "1.0 raydium_cpmm 50 3"]);
}

#[test]
fn nothing_under_a_migration_is_a_trade() {
    assert_eq!(
        found(swapping(calling(PUMP_FUN, "migrate", &"_ ".repeat(24)).call("new", "pool", &[1]))),
        [""; 0]
    );
}

#[test]
fn deposits_loans_liquidations_stakes_and_migrations_are_no_trades() {
    let call = |program: &str, data: &[u8]| Script::new("user").call(program, "user pool", data);
    let token = |script: Script, accounts, tag: u8| {
        script.call(TOKEN, accounts, &[tag, 1, 0, 0, 0, 0, 0, 0, 0]).end()
    };
    let exchange = |input, paid, output, got| {
        owned(unknown().transfer(PAY_IN, input, paid).transfer(PAY_OUT, output, got), "user")
    };
    let cases = [
        (
            "deposit",
            unknown().transfer(PAY_IN, USD, 100).transfer(["destination", "out_vault", "user"], COIN, 7),
        ),
        (
            "withdrawal",
            unknown().transfer(PAY_OUT, COIN, 7).transfer(["in_vault", "source", "pool"], USD, 100),
        ),
        ("flash loan", exchange(USD, 101, USD, 100)),
        ("shares", token(swapping(unknown()), "shares destination pool", 7)),
        ("redemption", token(swapping(unknown()), "held shares user", 8)),
        ("third token", swapping(unknown()).transfer(["rewards", "purse", "pool"], SOL, 1)),
        ("liquidation", swapping(call("So1endDq2YkqhipRh3WViPa8hdiSpxWy6z3Z6tMCpAo", &[12]))),
        ("named stake", swapping(call("new", &instruction("stake")))),
        ("migration at par", exchange(USD, 100, COIN, 1)),
        ("NFT", exchange(USD, 100, Mint::new("picture", 0), 1)),
        ("two counterparties", swapping(unknown()).owned_by("in_vault", "merchant")),
    ];
    for (case, script) in cases {
        assert_eq!(found(script), [""; 0], "{case}");
    }

    let mut loan = swapping(unknown()).finish(1);
    let logs = loan.0["meta"]["logMessages"].as_array_mut().unwrap();
    logs.insert(1, "Program log: Instruction: OpenLoanV3".into());
    assert_eq!(derive(&pipeline(), &loan).rows::<Trade>(), []);
    assert_eq!(derive(&pipeline(), &swapping(unknown()).finish(1).failing_at(0)).rows::<Trade>(), []);
}

#[test]
fn a_wrapper_makes_no_trade_of_them() {
    let bot = || Script::new("user").call("bot", "user pool", &[7]);
    let save = "So1endDq2YkqhipRh3WViPa8hdiSpxWy6z3Z6tMCpAo";
    let halves = bot().call("new", "pool", &instruction("deposit")).transfer(PAY_IN, USD, 100).end();
    let cases = [
        swapping(bot().call(save, "user pool", &[12])),
        swapping(bot().call("new", "user pool", &instruction("migrate"))),
        swapping(bot().call("new", "user pool", &instruction("liquidate")).call(save, "user pool", &[12])),
        owned(halves.transfer(PAY_OUT, COIN, 7), "user"),
    ];
    for script in cases {
        assert_eq!(found(script), [""; 0]);
    }
    // A callee that makes neither transfer says nothing.
    assert_eq!(found(swapping(bot().call("new", "", &instruction("claim")).end())), ["0 inferred 100 7"]);
}

/// Takes every instruction of its program for a swap.
struct Own([Pubkey; 1]);

impl Venue for Own {
    fn name(&self) -> &str {
        "own"
    }

    fn version(&self) -> &str {
        "1"
    }

    fn programs(&self) -> &[Pubkey] {
        &self.0
    }

    fn swaps(&self, call: Call<'_>, token_accounts: &[TokenAccount]) -> Result<Swaps, Diagnostic> {
        let swap = kb_sol_decoders::PoolSwap { pool: 1, user: 0, user_accounts: [2, 3], vaults: [4, 5] };
        Ok(swap.leg(call, token_accounts)?.into())
    }
}

#[test]
fn a_users_venue_takes_the_place_of_inference_or_of_a_built_in_one_and_covers_a_route() {
    for (program, surface) in [("new".to_owned(), "inferred"), (program_of("solfi"), "solfi")] {
        let route = calling(JUPITER, "route", "_ user source destination");
        let route = swapping(route.call(&program, "user pool source destination in_vault out_vault", &[7]));
        let is_covered = |pipeline: &Pipeline| {
            derive(pipeline, &route.clone().finish(1)).rows::<Route>()[0].is_fully_covered
        };
        assert_eq!(found(route.clone()), [format!("0.0 {surface} 100 7")]);
        assert_eq!(is_covered(&pipeline()), surface == "solfi");

        let with_own = pipeline().with_venues([Box::new(Own([key(&program)])) as _]);
        assert_eq!(found_by(&with_own, route.clone()), ["0.0 own 100 7"]);
        assert!(is_covered(&with_own));
    }
}
