//! Input: bytes that choose calls to venues and token programs, their accounts and data, events and balances.

use arbitrary::{Result, Unstructured};
use kb_sol_decoders::{PoolSwap, built_in, venues};
use kb_sol_engine::materialize::{Evidence, TokenAccount, Venue};
use kb_sol_engine::{Call, Decoded, Decoder};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::{TOKEN, TOKEN_2022};
use kb_sol_testkit::script::{Mint, Script, anchor};

use crate::invariants::is_portable;

const MAX_STEPS: usize = 24;
/// Few, so that a transfer often joins the accounts that a swap names.
const ACCOUNTS: [&str; 6] = ["user", "a", "b", "c", "d", "So11111111111111111111111111111111111111112"];
const SWAPS: &str =
    "buy sell buy_v2 sell_v2 boost_buy_and_burn swap swap2 swap_v2 swap_base_input buy_exact_in
    swap_with_price_impact2 swap_router_base_in two_hop_swap two_hop_swap_v2 route route_v2 exact_out_route
    route_with_token_ledger shared_accounts_route shared_accounts_route_v2";
const EVENTS: &str =
    "TradeEvent BuyEvent SellEvent BoostBuyAndBurnEvent SwapEvent SwapsEvent FeeEvent Traded Swap
    Swap2Evt EvtSwap EvtSwap2";
const CODES: [&str; 5] =
    ["missing_account", "unknown_mint", "unknown_swap", "unresolved_route", "unresolved_swap"];

pub fn check(input: &[u8]) {
    let (venues, mut decoders, mut choices) = (venues(), built_in(), Unstructured::new(input));
    decoders.retain(|decoder| venues.iter().any(|venue| venue.name() == decoder.name()));
    let (mut script, mut depth) = (Script::new(ACCOUNTS[0]), 0);
    let has_heights = choices.arbitrary::<u8>().is_ok_and(|roll| roll < 224);
    for _ in 0..MAX_STEPS {
        if choices.is_empty() {
            break;
        }
        script = step(script, &mut depth, &decoders, &mut choices).expect("no choice is among nothing");
    }
    let mut tx = script.finish(1);
    if !has_heights {
        let groups = tx.0["meta"]["innerInstructions"].as_array_mut().into_iter().flatten();
        let calls = groups.flat_map(|group| group["instructions"].as_array_mut()).flatten();
        calls.for_each(|call| drop(call["stackHeight"].take()));
        tx = tx.logs(&["Log truncated"]);
    }
    // Balances beyond 64 bits are refused.
    let Ok(sighting) = read_json(&tx.json(), &ReadOptions::default()).remove(0) else { return };
    let listed = sighting.transaction.token_accounts();
    let bundle = sighting.transaction.extract().expect("a script is consistent");
    for call in bundle.calls() {
        let mut pairs = venues.iter().zip(&decoders);
        if let Some((venue, decoder)) = pairs.find(|(venue, _)| venue.programs().contains(call.program_id()))
        {
            check_call(venue.as_ref(), decoder.decode(call), call, &[]);
            check_call(venue.as_ref(), decoder.decode(call), call, &listed);
            check_pool_swap(call, &listed);
        }
    }
}

fn check_pool_swap(call: Call<'_>, listed: &[TokenAccount]) {
    let swap = PoolSwap { pool: 0, user: 1, user_accounts: [2, 3], vaults: [4, 5] };
    match swap.leg(call, listed) {
        Ok(leg) => assert_eq!(leg.evidence, Evidence::Transfers),
        Err(failure) => assert!(CODES.contains(&failure.code.as_str()), "{failure:?} is not documented"),
    }
}

fn check_call(venue: &dyn Venue, decoded: Decoded, call: Call<'_>, listed: &[TokenAccount]) {
    if let Decoded::Events(events) = &decoded {
        assert!(
            events.iter().all(|event| is_portable(&event.payload, str::is_ascii)),
            "JSONB or JavaScript would change {events:?}"
        );
    }
    let result = match venue.swaps(call, listed) {
        Ok(result) => result,
        Err(failure) => {
            return assert!(CODES.contains(&failure.code.as_str()), "{failure:?} is not documented");
        }
    };
    assert!(result.route.is_none() || result.legs.is_empty(), "a route adds volume");
    for trade in result.legs {
        let is_from_transfers = matches!(trade.evidence, Evidence::Transfers | Evidence::Inferred);
        if let Decoded::Events(events) = &decoded {
            assert!(is_from_transfers || events.len() > 1, "the event is not decoded");
        } else if decoded == Decoded::Unknown {
            // HumidiFi hides its discriminators.
            let is_marked = trade.evidence == Evidence::Inferred || venue.name() == "humidifi";
            assert!(is_marked, "an unknown instruction is guessed at");
        }
        let mints = [trade.input.mint, trade.output.mint];
        assert!(trade.quote_mint.is_none_or(|quote| mints.contains(&quote)), "the quote is neither side");
        let mut callers = std::iter::successors(call.parent(), |caller| caller.parent());
        match &trade.route_path {
            Some(path) => assert!(callers.any(|caller| caller.path() == path), "the route is no caller"),
            None => assert!(trade.trader.is_none_or(|trader| trader == call.bundle().transaction.fee_payer)),
        }
    }
}

fn step(
    script: Script,
    depth: &mut u8,
    venues: &[Box<dyn Decoder>],
    choices: &mut Unstructured<'_>,
) -> Result<Script> {
    let account = |choices: &mut Unstructured<'_>| choices.choose(&ACCOUNTS).copied();
    let program = *choices.choose(&[TOKEN, TOKEN_2022])?;
    let mint = Mint { name: account(choices)?, decimals: 6, program };
    Ok(match choices.int_in_range(0..=9)? {
        0 if *depth < 4 => {
            *depth += 1;
            let venue = choices.choose(venues)?;
            let tag =
                if venue.discriminator_width() == 1 { Vec::new() } else { tag("global", SWAPS, choices)? };
            script.call(venue.programs()[0].as_str(), &accounts(choices)?, &[tag, bytes(choices)?].concat())
        }
        1 if *depth > 0 => {
            *depth -= 1;
            script.end()
        }
        2 if *depth > 0 => script.emit_by_call(&[tag("event", EVENTS, choices)?, bytes(choices)?].concat()),
        3 if *depth > 0 => {
            let prefix = *choices.choose(&["Program data: ", "Program log: "])?;
            script.log(prefix, &[tag("event", EVENTS, choices)?, bytes(choices)?].concat())
        }
        4 if *depth > 0 => script.log("Program log: ray_log: ", &bytes(choices)?),
        5 => script.call(program, &accounts(choices)?, &bytes(choices)?).end(),
        6 => script.pay(account(choices)?, account(choices)?, choices.arbitrary::<u16>()?.into()),
        roll => {
            let parties = [account(choices)?, account(choices)?, account(choices)?];
            let amount = choices.arbitrary::<u64>()? >> choices.int_in_range(0..=63)?;
            match roll {
                7 => script.transfer_checked(parties, mint, amount, choices.int_in_range(0..=2)?),
                8 => script.credit(parties[0], mint, amount.into()),
                _ => script.transfer(parties, mint, amount),
            }
        }
    })
}

fn tag(namespace: &str, names: &str, choices: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    let names: Vec<_> = names.split_whitespace().collect();
    Ok(anchor(&format!("{namespace}:{}", choices.choose(&names)?), &[]))
}

fn accounts(choices: &mut Unstructured<'_>) -> Result<String> {
    let names = (0..choices.int_in_range(0..=28)?).map(|_| choices.choose(&ACCOUNTS).copied());
    Ok(names.collect::<Result<Vec<_>>>()?.join(" "))
}

/// Chosen bytes between two runs of zeros, so that a short input reaches any field of a long event.
fn bytes(choices: &mut Unstructured<'_>) -> Result<Vec<u8>> {
    let (before, chosen, after) =
        (choices.int_in_range(0..=511)?, choices.int_in_range(0..=63)?, choices.int_in_range(0..=255)?);
    let before = if choices.arbitrary()? { before } else { 0 };
    Ok([&vec![0; before], choices.bytes(chosen.min(choices.len()))?, &vec![0; after]].concat())
}
