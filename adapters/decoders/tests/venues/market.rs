//! The whole pipeline on all real transactions: every venue, and inference.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use kb_sol_decoders::{TransferInference, token_transfers};
use kb_sol_engine::materialize::{Inference, Route, Trade};
use kb_sol_engine::{Sighting, TransactionStatus};
use kb_sol_rpc::Reader;
use kb_sol_testkit::{corpus, files_under, repository};

use crate::corpus::{change, place, transfers};
use crate::*;

/// Each transaction of these folders that has inner instructions, once.
fn read(folders: &[&str]) -> Vec<Sighting> {
    let files = folders.iter().flat_map(|folder| files_under(&corpus(folder)));
    let inputs = files.flat_map(|path| Reader::open(&path, ReadOptions::default()).unwrap());
    let distinct: BTreeMap<_, _> =
        inputs.map(Result::unwrap).map(|each| (*each.transaction.signature(), each)).collect();
    let has_calls = |each: &Sighting| {
        let meta = each.transaction.document().meta.as_ref();
        meta.and_then(|meta| meta.inner_instructions.as_ref()).is_some_and(|groups| !groups.is_empty())
    };
    distinct.into_values().filter(has_calls).collect()
}

fn derive_all(folders: &[&str]) -> Vec<Derived> {
    let pipeline = kb_sol_decoders::pipeline();
    let derived =
        read(folders).into_iter().map(|each| pipeline.derive(each.transaction, each.context).unwrap());
    derived.filter(|each| each.bundle.transaction.status == TransactionStatus::Succeeded).collect()
}

static ALL: LazyLock<Vec<Derived>> = LazyLock::new(|| derive_all(&["rpc", "markets"]));

fn all_trades() -> impl Iterator<Item = (&'static Derived, Call<'static>, &'static Trade)> + Clone {
    ALL.iter().flat_map(|derived| {
        let trades = derived.rows::<Trade>().iter();
        trades.map(move |trade| (derived, derived.bundle.call(trade.execution_index).unwrap(), trade))
    })
}

/// The cells of the table of venues, by surface.
fn documented() -> BTreeMap<String, Vec<String>> {
    let page = std::fs::read_to_string(repository("docs/venues.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Venue |")).skip(2);
    let rows = table.take_while(|line| line.starts_with('|'));
    let cells = rows.map(|row| Vec::from_iter(row.split('|').skip(1).map(|cell| cell.trim().to_owned())));
    cells.map(|cells| (cells[1].replace('`', ""), cells)).collect()
}

#[test]
fn the_table_of_venues_has_each_under_its_title() {
    let title = |program| kb_sol_decoders::program_title(program).unwrap().to_owned();
    let venues = venues();
    let built_in = venues.iter().map(|venue| (venue.name().to_owned(), title(&venue.programs()[0])));
    let listed = documented().into_iter().map(|(surface, cells)| (surface, cells[0].clone()));
    assert_eq!(BTreeMap::from_iter(listed), BTreeMap::from_iter(built_in));
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn the_table_of_venues_says_what_real_transactions_confirm() {
    let failures: Vec<_> = ALL.iter().flat_map(|derived| &derived.failures).collect();
    assert!(failures.is_empty(), "{failures:?}");
    let mut wrong = Vec::new();
    for (surface, cells) in documented() {
        let own = || all_trades().map(|(.., trade)| trade).filter(|trade| trade.surface == surface);
        let routes = ALL.iter().flat_map(Derived::rows::<Route>).filter(|route| route.surface == surface);
        let count = own().count() + routes.count();
        let confirmed = String::from(if count == 0 { "no" } else { "yes" });
        let has_events = own().any(|trade| trade.evidence.as_str() != "transfers");
        let has_fees = own().any(|trade| trade.fee_mint.is_some());
        let has_reserves = own().any(|trade| trade.input_reserve.is_some());
        let says = |column: usize, word: &str| cells[column].contains(word);
        let is_true = cells[6] == confirmed
            && own().all(|trade| !trade.is_inferred())
            && (!has_events || says(3, "event"))
            && (!has_fees || !cells[4].is_empty())
            && (own().next().is_none() || has_reserves == says(5, "yes"));
        if !is_true {
            wrong.push(format!(
                "{surface}: {confirmed}; events {has_events}, fees {has_fees}, reserves {has_reserves}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn vaults_that_are_touched_once_change_by_the_trade_and_end_as_its_reserves() {
    let (mut compared, mut with_reserves) = (0, 0);
    for (derived, call, trade) in all_trades().filter(|(.., trade)| trade.surface != "pump_fun") {
        let (bundle, own) = (call.bundle(), token_transfers(call, &derived.token_accounts));
        let of = |mint| own.iter().filter(move |each| each.token.is_some_and(|token| token.mint == mint));
        let payment =
            of(trade.input_mint).max_by_key(|each| (each.authority == trade.user_account, each.amount));
        let payout = of(trade.output_mint).max_by_key(|each| each.amount);
        let (payment, payout) = payment.zip(payout).unwrap_or_else(|| panic!("{}", place(call)));
        let vaults = [payment.destination, payout.source];
        let uses = |call| {
            transfers(call)
                .iter()
                .filter(|(from, to, _)| vaults.contains(from) || vaults.contains(to))
                .count()
        };
        let is_one_leg =
            derived.rows::<Trade>().iter().filter(|other| other.execution_index == trade.execution_index);
        let top_level = bundle.calls().filter(|call| call.path().depth() == 1);
        if top_level.map(uses).sum::<usize>() > uses(call) || is_one_leg.count() > 1 {
            continue;
        }
        let fees = vaults.map(|vault| {
            let fees = own.iter().filter(|each| each.source == vault && *each != payout);
            fees.map(|each| i128::from(each.amount)).sum::<i128>()
        });
        let expected = [i128::from(trade.input_amount) - fees[0], -i128::from(trade.output_amount) - fees[1]];
        assert_eq!(vaults.map(|vault| change(bundle, &vault)), expected, "{}", place(call));
        compared += 1;
        if trade.input_reserve.or(trade.output_reserve).is_some() {
            let after = |vault| {
                let mut listed = derived.token_accounts.iter();
                listed
                    .find(|each| bundle.account_keys[usize::from(each.account_index)].pubkey == vault)?
                    .post_amount
            };
            assert_eq!([trade.input_reserve, trade.output_reserve], vaults.map(after), "{}", place(call));
            with_reserves += 1;
        }
    }
    println!(
        "{compared} of {} trades agree with their vaults, {with_reserves} with reserves",
        all_trades().count()
    );
    assert!(compared > 300 && with_reserves > 200);
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn the_priced_amounts_and_the_fees_add_up_to_what_the_trader_paid_and_got() {
    let (mut compared, mut wrong) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (_, call, trade) in all_trades().filter(|(.., trade)| trade.fee_mint.is_some()) {
        let parts = [
            (trade.fee_mint, trade.lp_fee),
            (trade.fee_mint, trade.protocol_fee),
            (trade.creator_fee_mint, trade.creator_fee),
        ];
        let fees =
            |mint| parts.iter().filter(|part| part.0 == Some(mint)).filter_map(|part| part.1).sum::<u64>();
        let (input, output) = trade.priced_amounts();
        // Token-2022 may withhold more.
        let is_exact = |program| program != Some(key(TOKEN_2022));
        let (paid, got) = (input + fees(trade.input_mint), output - fees(trade.output_mint));
        let agrees = trade
            .paid_amount
            .is_some_and(|all| all == paid || all > paid && !is_exact(trade.input_program_id))
            && trade
                .received_amount
                .is_none_or(|all| all == got || all < got && !is_exact(trade.output_program_id));
        if !agrees {
            wrong.push(format!("{}: {paid} for {got}, {trade:?}", place(call)));
        }
        *compared.entry(&trade.surface).or_default() += 1;
    }
    println!("{} trades have fees: {compared:?}", compared.values().sum::<usize>());
    assert!(wrong.is_empty() && compared.len() > 10, "{wrong:#?}");
}

/// A constant product holds only between amounts that have no fee in them.
#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn a_curve_and_the_pool_that_follows_it_are_priced_alike() {
    let mut compared = BTreeMap::<_, usize>::new();
    for (derived, call, trade) in all_trades() {
        let mut events =
            derived.events.iter().filter(|event| event.instruction_path == trade.instruction_path);
        let Some(event) =
            events.find(|event| ["TradeEvent", "BuyEvent", "SellEvent"].contains(&&*event.name))
        else {
            continue;
        };
        let number =
            |name: &str| event.payload["fields"][name].as_str().map(|text| text.parse::<f64>().unwrap());
        let is_buy = event.name == "BuyEvent" || event.payload["fields"]["is_buy"] == true;
        let (input, output) = trade.priced_amounts();
        let (input, output) = (input as f64, output as f64);
        let (coins, quote) = if is_buy { (-output, input) } else { (input, -output) };
        let before = match &*trade.surface {
            // In this mode the program resets its virtual reserves before it reports them.
            "pump_fun" if event.payload["fields"]["mayhem_mode"] == true => continue,
            "pump_fun" => [
                number("virtual_token_reserves").unwrap() - coins,
                number("virtual_quote_reserves").or(number("virtual_sol_reserves")).unwrap() - quote,
            ],
            "pump_swap" => [
                number("pool_base_token_reserves").unwrap(),
                number("pool_quote_token_reserves").unwrap()
                    + number("virtual_quote_reserves").unwrap_or(0.0),
            ],
            _ => continue,
        };
        let error = (before[1] + quote) / (before[0] * before[1] / (before[0] + coins)) - 1.0;
        let (error, rounding) = (error * (before[1] + quote) / quote, 3.0 / input + 3.0 / output);
        assert!(error.abs() < 1e-5 + rounding, "{}: {error}, {trade:?}", place(call));
        *compared.entry((&trade.surface, is_buy)).or_default() += 1;
    }
    println!("{compared:?}");
    assert_eq!(compared.len(), 4);
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn nearly_every_route_is_fully_covered() {
    let covered = |all: &[Derived]| {
        let routes = all.iter().flat_map(Derived::rows::<Route>);
        (routes.clone().filter(|route| route.is_fully_covered).count(), routes.count())
    };
    println!("with the folder markets, {:?} routes are fully covered", covered(&ALL));
    assert_eq!(covered(&derive_all(&["rpc"])), (38, 38));
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn with_a_venue_switched_off_inference_finds_its_trades_and_no_others() {
    let (mut found, mut all, mut same_pool) = (0, 0, 0);
    for off in venues().iter().map(|venue| (venue.name().to_owned(), venue.programs()[0])) {
        let others = venues().into_iter().filter(|venue| venue.name() != off.0);
        let pipeline = Pipeline::new().with_venues(others).with_inference(TransferInference);
        let (before, mut own) = (found, 0);
        for full in ALL.iter().filter(|each| each.bundle.calls().any(|call| *call.program_id() == off.1)) {
            let without = pipeline.derive_from_bundle(full.bundle.clone(), full.context);
            for trade in without.rows::<Trade>().iter().filter(|trade| trade.is_inferred()) {
                let mut declared = full.rows::<Trade>().iter();
                let known = declared.find(|known| known.instruction_path == trade.instruction_path);
                let known = known.unwrap_or_else(|| panic!("invented without {}: {trade:?}", off.0));
                let sides =
                    |each: &Trade| (each.input_mint, each.output_mint, each.paid_amount, each.user_account);
                assert_eq!(sides(trade), sides(known), "{trade:?}");
                // Only an event may give a Token-2022 fee.
                assert_eq!(
                    trade.received_amount.or(known.received_amount),
                    known.received_amount,
                    "{trade:?}"
                );
                found += usize::from(known.surface == off.0);
                same_pool += usize::from(known.surface == off.0 && known.pool == trade.pool);
            }
            own += full.rows::<Trade>().iter().filter(|trade| trade.surface == off.0).count();
        }
        println!("{}: {} of {own}", off.0, found - before);
        all += own;
    }
    println!("inference finds {found} of {all} trades, {same_pool} of them with the declared pool");
    assert!(found * 100 >= all * 80);
}

/// The undeclared programs that swap in the corpus, by the start of their address. The list is model-labelled, from
/// their transfers, their logs and the routes that call them.
const UNDECLARED_POOLS: [&str; 8] = ["5quB", "6RCm", "AMM5", "CURV", "DRVS", "ExA6", "HBVw", "QUay"];

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn no_other_instruction_that_moves_tokens_is_taken_for_a_swap_even_without_logs() {
    let inferred = all_trades().filter(|(.., trade)| trade.is_inferred());
    let programs = BTreeSet::from_iter(inferred.clone().map(|(.., trade)| &trade.program_id.as_str()[..4]));
    assert_eq!(programs, UNDECLARED_POOLS.into());

    let mut asked = 0;
    for derived in ALL.iter() {
        let mut bundle = derived.bundle.clone();
        bundle.logs.clear();
        let trades = derived.rows::<Trade>();
        let has_trade = |call: Call<'_>| trades.iter().any(|trade| trade.instruction_path == *call.path());
        for call in bundle.calls().filter(|call| !transfers(*call).is_empty()) {
            if !has_trade(call) && !call.descendants().any(has_trade) {
                assert_eq!(TransferInference.leg(call, &derived.token_accounts), None, "{}", place(call));
                assert!(!is_inferred_when_wrapped(call, *call.program_id(), derived), "{}", place(call));
                asked += 1;
            }
        }
    }
    println!(
        "{} trades are inferred, and none in {asked} other instructions that move tokens",
        inferred.count()
    );
    assert!(asked > 80);
}

/// Whether inference takes a bot's call for a swap, if all that it does is to make `call` to `program`.
fn is_inferred_when_wrapped(call: Call<'_>, program: Pubkey, derived: &Derived) -> bool {
    let (mut bundle, mut wrapper) = (call.bundle().clone(), call.instruction().clone());
    let (position, path) = (wrapper.execution_index as usize, call.path().as_str());
    bundle.logs.clear();
    bundle.instructions[position].program_id = program;
    for moved in &mut bundle.instructions[position..=position + call.descendants().count()] {
        moved.path = format!("{path}.0{}", &moved.path.as_str()[path.len()..]).parse().unwrap();
        moved.stack_height = moved.stack_height.map(|height| height + 1);
    }
    (wrapper.program_id, wrapper.data) = (key("bot"), vec![7]);
    bundle.instructions.insert(position, wrapper);
    bundle.instructions.iter_mut().zip(0..).for_each(|(each, index)| each.execution_index = index);
    TransferInference.leg(bundle.call(position as u32).unwrap(), &derived.token_accounts).is_some()
}

/// The corpus has no liquidation, so its swaps are given to a lender, for they have the same shape.
#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn a_lenders_call_is_no_swap_when_it_is_wrapped() {
    let lender = "So1endDq2YkqhipRh3WViPa8hdiSpxWy6z3Z6tMCpAo".parse().unwrap();
    let mut swaps = 0;
    for (derived, call, _) in all_trades() {
        swaps += usize::from(is_inferred_when_wrapped(call, key("new"), derived));
        assert!(!is_inferred_when_wrapped(call, lender, derived), "{}", place(call));
    }
    assert!(swaps > 100, "{swaps}");
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn a_migration_gives_no_trade_and_nor_do_its_calls() {
    let mut migrations = 0;
    for derived in ALL.iter() {
        let is_migration = |call: &Call<'_>| {
            call.program_id().as_str() == PUMP_FUN && call.data().starts_with(&anchor("global:migrate", &[]))
        };
        for call in derived.bundle.calls().filter(is_migration) {
            let paths = Vec::from_iter(call.descendants().chain([call]).map(Call::path));
            assert!(derived.rows::<Trade>().iter().all(|trade| !paths.contains(&&trade.instruction_path)));
            migrations += 1;
        }
    }
    assert!(migrations > 0);
}
