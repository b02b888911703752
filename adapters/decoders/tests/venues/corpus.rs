use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use kb_sol_engine::materialize::{Evidence, Leg, Swaps, TokenAccount};
use kb_sol_engine::{Call, Decoded, ExtractionBundle, Pubkey, TransactionStatus};
use kb_sol_rpc::{ReadOptions, Reader};
use kb_sol_testkit::script::anchor;
use kb_sol_testkit::{corpus, files_under};

struct Corpus(Vec<(ExtractionBundle, Vec<TokenAccount>)>);

impl Corpus {
    /// Each successful transaction, once.
    fn read() -> Self {
        let files = files_under(&corpus("rpc"));
        let inputs = files.iter().flat_map(|path| Reader::open(path, ReadOptions::default()).unwrap());
        let transactions = inputs.map(|input| input.unwrap().transaction);
        let distinct: BTreeMap<_, _> = transactions.map(|each| (*each.signature(), each)).collect();
        let rows = distinct.into_values().map(|each| (each.token_accounts(), each.extract().unwrap()));
        let succeeded = rows.filter(|(_, bundle)| bundle.transaction.status == TransactionStatus::Succeeded);
        Self(succeeded.map(|(listed, bundle)| (bundle, listed)).collect())
    }

    /// Fails on any instruction that cannot be materialized.
    fn results(&self) -> impl Iterator<Item = (Call<'_>, Swaps)> {
        let calls = self.0.iter().flat_map(|(bundle, listed)| bundle.calls().map(move |call| (call, listed)));
        calls.filter_map(|(call, listed)| {
            let result = crate::materialize(call, listed)?;
            Some((call, result.unwrap_or_else(|failure| panic!("{}: {failure:?}", place(call)))))
        })
    }

    fn trades(&self) -> Vec<(Call<'_>, Leg)> {
        self.results()
            .flat_map(|(call, result)| result.legs.into_iter().map(move |leg| (call, leg)))
            .collect()
    }
}

pub(crate) fn place(call: Call<'_>) -> String {
    format!("{} {}", call.bundle().signature, call.path())
}

fn is_of(call: Call<'_>, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| call.program_id().as_str().starts_with(prefix))
}

fn number(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*bytes[at..].first_chunk().unwrap())
}

fn event<'a>(call: Call<'a>, name: &str) -> Option<&'a [u8]> {
    call.data().get(8..)?.strip_prefix(anchor(name, &[]).as_slice())
}

/// The change of a token account's balance.
pub(crate) fn change(bundle: &ExtractionBundle, account: &Pubkey) -> i128 {
    let changes =
        bundle.balance_changes.iter().filter(|change| change.account == *account && change.mint.is_some());
    changes.map(|change| change.delta).sum()
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn every_swap_gives_a_whole_trade_and_nothing_fails() {
    let corpus = Corpus::read();
    let trades = corpus.trades();
    assert_eq!(trades.len(), 221);
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for (call, trade) in &trades {
        assert_ne!(trade.input.mint, trade.output.mint, "{}", place(*call));
        for token in [trade.input, trade.output] {
            assert!(token.decimals.is_some() && token.program.is_some(), "{}", place(*call));
        }
        assert!(trade.paid_amount.unwrap() >= trade.input_amount, "{}", place(*call));
        assert!(trade.received_amount.unwrap() <= trade.output_amount, "{}", place(*call));
        // DAMM v1 reports what its vault shares are worth, which is rounded.
        assert!(trade.disagreement.is_none() || is_of(*call, &["Eo7W"]), "{}: {trade:?}", place(*call));
        assert_ne!(trade.evidence, Evidence::Event);
        *counts.entry(trade.evidence.to_string()).or_default() += 1;
        *counts.entry("without a trader".into()).or_default() += usize::from(trade.trader.is_none());
        *counts.entry("in disagreement".into()).or_default() += usize::from(trade.disagreement.is_some());
    }
    println!("{counts:?}");
}

/// What AMM v4 logs, what Pump.fun announces, or what Jupiter announces after a leg that has no fee outside
/// its vaults.
fn reported(call: Call<'_>) -> Option<(u64, u64)> {
    if is_of(call, &["675k"]) {
        let log = BASE64_STANDARD
            .decode(call.logs().find_map(|log| log.text.strip_prefix("Program log: ray_log: "))?)
            .unwrap();
        return Some(if log[0] == 3 {
            (number(&log, 1), number(&log, 49))
        } else {
            (number(&log, 49), number(&log, 9))
        });
    }
    if is_of(call, &["6EF8"]) {
        let fields = call.children().find_map(|child| event(child, "event:TradeEvent"))?;
        let (lamports, tokens) = (number(fields, 32), number(fields, 40));
        return Some(if fields[48] == 1 { (lamports, tokens) } else { (tokens, lamports) });
    }
    let route = call.parent().filter(|caller| is_of(*caller, &["JUP6"]))?;
    let next = route.children().skip_while(|sibling| sibling.path() != call.path()).nth(1)?;
    let fields = event(next, "event:SwapEvent").filter(|_| is_of(call, &["CAMM", "CPMM", "whir", "LBUZ"]))?;
    Some((number(fields, 64), number(fields, 104)))
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn amounts_are_those_that_the_programs_report() {
    let mut compared = 0;
    for (call, trade) in Corpus::read().trades() {
        let Some(amounts) = reported(call) else { continue };
        assert_eq!((trade.input_amount, trade.output_amount), amounts, "{}", place(call));
        compared += 1;
    }
    assert_eq!(compared, 92);
}

/// Each token transfer under `call`: sender, recipient and amount.
pub(crate) fn transfers(call: Call<'_>) -> Vec<(Pubkey, Pubkey, i128)> {
    let transfer = |callee: Call<'_>| {
        let recipient = match callee.data().first().filter(|_| is_of(callee, &["Token"]))? {
            3 => 1,
            12 => 2,
            _ => return None,
        };
        Some((callee.account(0)?.pubkey, callee.account(recipient)?.pubkey, number(callee.data(), 1).into()))
    };
    call.descendants().filter_map(transfer).collect()
}

/// The positions of the two vaults and of the trader's two accounts, on the venues whose IDLs the corpus has.
fn positions(call: Call<'_>) -> Option<([usize; 2], [usize; 2])> {
    let is_v2 = call.data().starts_with(&anchor("global:swap_v2", &[]));
    Some(match &call.program_id().as_str()[..4] {
        "675k" if call.accounts().count() == 17 => ([4, 5], [14, 15]),
        "675k" => ([5, 6], [15, 16]),
        "6EF8" => ([4, 4], [5, 5]),
        "pAMM" => ([7, 8], [5, 6]),
        "CAMM" => ([5, 6], [3, 4]),
        "CPMM" => ([6, 7], [4, 5]),
        "whir" if is_v2 => ([8, 10], [7, 9]),
        "whir" => ([4, 6], [3, 5]),
        "LBUZ" => ([2, 3], [4, 5]),
        "Eo7W" => ([5, 6], [1, 2]),
        "cpam" => ([4, 5], [2, 3]),
        _ => return None,
    })
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn a_pool_that_is_touched_once_changes_by_its_trade_and_its_fees() {
    let (mut compared, mut with_fees) = (0, 0);
    for (call, trade) in Corpus::read().trades() {
        let bundle = call.bundle();
        let Some((vaults, holders)) = positions(call) else { continue };
        let [vaults, holders] = [vaults, holders].map(|pair| pair.map(|at| call.account(at).unwrap().pubkey));
        let uses = |transfers: &[(Pubkey, Pubkey, i128)]| {
            transfers.iter().filter(|(from, to, _)| vaults.contains(from) || vaults.contains(to)).count()
        };
        let own = transfers(call);
        let top_level = bundle.calls().filter(|call| call.path().depth() == 1);
        if uses(&top_level.flat_map(transfers).collect::<Vec<_>>()) > uses(&own) {
            continue;
        }
        let expected = |mint| {
            if mint == trade.input.mint {
                trade.input_amount.into()
            } else {
                -i128::from(trade.output_amount)
            }
        };
        for vault in vaults {
            let mint = bundle
                .balance_changes
                .iter()
                .find_map(|change| change.mint.filter(|_| change.account == vault));
            let fees = own.iter().filter(|(from, to, _)| *from == vault && !holders.contains(to));
            let fees: i128 = fees.map(|(.., amount)| amount).sum();
            assert_eq!(change(bundle, &vault), expected(mint.unwrap()) - fees, "{}", place(call));
            with_fees += usize::from(fees > 0);
        }
        if is_of(call, &["6EF8"]) {
            let curve = bundle.balance_changes.iter().find(|change| change.account == trade.pool).unwrap();
            assert_eq!(curve.delta, expected(kb_sol_engine::materialize::WRAPPED_SOL), "{}", place(call));
        }
        compared += 1;
    }
    assert!(compared > 100 && with_fees > 0, "{compared}, {with_fees}");
    println!("{compared} trades agree with their vaults, {with_fees} with fees that leave one");
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn routes_agree_with_their_legs_and_with_what_jupiter_returns() {
    let corpus = Corpus::read();
    let trades = corpus.trades();
    let (mut routes, mut uncovered, mut circular, mut partly_filled, mut with_own_fee) = (0, 0, 0, 0, 0);
    for (call, route) in corpus.results().filter_map(|(call, result)| Some((call, result.route?))) {
        let is_leg = |(leg, trade): &&(Call<'_>, Leg)| {
            leg.bundle().signature == call.bundle().signature
                && trade.route_path.as_ref() == Some(call.path())
        };
        let announced = call.children().filter_map(|child| event(child, "event:SwapEvent")).count();
        assert_eq!(
            route.is_fully_covered,
            trades.iter().filter(is_leg).count() == announced,
            "{}",
            place(call)
        );
        assert!(
            trades.iter().filter(is_leg).all(|(_, trade)| trade.trader == route.trader),
            "{}",
            place(call)
        );
        assert!(route.input.decimals.is_some() && route.output.decimals.is_some(), "{}", place(call));

        let offered = number(call.data(), call.data().len() - 19);
        assert!(route.input_amount <= offered, "{}", place(call));
        partly_filled += usize::from(route.input_amount < offered);
        // One route's platform fee goes to its own destination.
        let returned = number(call.instruction().return_data.as_ref().unwrap(), 0);
        assert!(route.output_amount >= returned, "{}", place(call));
        with_own_fee += usize::from(route.output_amount > returned);
        routes += 1;
        uncovered += usize::from(!route.is_fully_covered);
        circular += usize::from(route.input.mint == route.output.mint);
    }
    assert_eq!((routes, uncovered, circular), (38, 0, 18));
    assert_eq!((partly_filled, with_own_fee), (1, 1));
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn no_instruction_of_a_venue_is_malformed_and_those_of_the_idls_are_all_known() {
    let (venues, mut decoded) = (crate::venue_decoders(), 0);
    for call in Corpus::read().0.iter().flat_map(|(bundle, _)| bundle.calls()) {
        let Some(venue) = venues.iter().find(|venue| venue.programs().contains(call.program_id())) else {
            continue;
        };
        let result = venue.decode(call);
        if result == Decoded::Unknown
            && !crate::idls::IDLS.iter().any(|(_, id)| *id == call.program_id().as_str())
        {
            continue;
        }
        assert!(matches!(result, Decoded::Events(_)), "{}: {result:?}", place(call));
        decoded += 1;
    }
    assert_eq!(decoded, 584);
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn a_curve_that_is_quoted_in_another_coin_says_so() {
    let path = corpus("markets/460910106-g1fC9wYKdn.json");
    let transaction =
        Reader::open(&path, ReadOptions::default()).unwrap().next().unwrap().unwrap().transaction;
    let token_accounts = transaction.token_accounts();
    let corpus = Corpus(vec![(transaction.extract().unwrap(), token_accounts)]);
    let trades = corpus.trades();
    let launched = |leg: &Leg| leg.output.mint.as_str() == "Aijxkeq5L9iaDYZxfaXUhnHQj4cYeo8um6a3t5vzpump";
    let (_, buy) = trades.iter().find(|(_, leg)| launched(leg)).unwrap();
    assert_ne!(buy.input.mint, kb_sol_engine::materialize::WRAPPED_SOL);
    assert_eq!(buy.quote_mint, Some(buy.input.mint));
}
