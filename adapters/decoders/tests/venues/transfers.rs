//! The transfers dataset.

use std::collections::BTreeMap;

use kb_sol_engine::materialize::{Derived, Transfer, TransferKind, WRAPPED_SOL};
use kb_sol_engine::{Pubkey, TransactionStatus};
use kb_sol_testkit::builder::{TOKEN, TOKEN_2022, Tx};
use kb_sol_testkit::script::{Script, address_bytes, numbers};
use serde_json::Value;

use crate::swaps::{RENT, close, derive, derive_corpus, named, open};
use crate::{COIN, SOL, TAXED, key};

const NAMES: &str = "user bob temp coin taxed from to second curve fees";

/// Each as `path kind amount mint source_owner>destination_owner`.
fn lines(tx: &Tx) -> Vec<String> {
    let derived = derive(tx);
    assert_conserved(&derived);
    let line = |one: &Transfer| {
        let name = |key: Option<Pubkey>| key.map_or("-".into(), |key| named(key, NAMES));
        let path = one.instruction_path.as_ref().map_or("-", |path| path.as_str());
        let (mint, from, to) = (name(one.mint), name(one.source_owner), name(one.destination_owner));
        format!("{path} {} {} {mint} {from}>{to}", one.kind, one.amount)
    };
    derived.rows::<Transfer>().iter().map(line).collect()
}

/// The rows add up to each account's change of each mint, and with the fee to its change of lamports.
fn assert_conserved(derived: &Derived) {
    let summary = &derived.bundle.transaction;
    let mut rest = BTreeMap::from([((summary.fee_payer, None), i128::from(summary.fee.unwrap()))]);
    for change in &derived.bundle.balance_changes {
        *rest.entry((change.account, change.mint)).or_default() += change.delta;
    }
    for one in derived.rows::<Transfer>().iter().filter(|one| one.kind != TransferKind::UnknownMint) {
        let takes_lamports = one.mint == Some(WRAPPED_SOL) && one.kind == TransferKind::Transfer;
        for mint in [one.mint].into_iter().chain(takes_lamports.then_some(None)) {
            if let Some(source) = one.source {
                *rest.entry((source, mint)).or_default() += i128::from(one.amount);
            }
            if let Some(destination) = one.destination {
                *rest.entry((destination, mint)).or_default() -=
                    i128::from(one.amount - one.fee.unwrap_or(0));
            }
        }
    }
    rest.retain(|_, rest| *rest != 0);
    assert_eq!(rest, BTreeMap::new(), "{}", derived.bundle.signature);
}

/// Leaves `account` with no lamports before and after.
pub(crate) fn emptied(tx: Tx, account: &str) -> Tx {
    let keys = tx.0["transaction"]["message"]["accountKeys"].as_array().unwrap();
    let index = keys.iter().position(|listed| listed == key(account).as_str()).unwrap();
    tx.with(&format!("/meta/preBalances/{index}"), 0).with(&format!("/meta/postBalances/{index}"), 0)
}

#[test]
fn an_account_that_lives_inside_the_transaction_has_its_mint_and_owner() {
    let script = open(Script::new("user"), "user", "temp", "user", SOL, RENT + 700)
        .transfer(["temp", "to", "user"], SOL, 500)
        .shift("temp", "to", 500)
        .owned_by("to", "bob");
    let tx = close(script, "temp", "user", RENT + 200).unlisted("temp").finish(1);
    let expected = [
        format!("0 create {} - user>user", RENT + 700),
        "2 transfer 500 SOL user>bob".into(),
        format!("3 close {} - user>user", RENT + 200),
        "- wrap 500 SOL ->user".into(),
    ];
    assert_eq!(lines(&emptied(tx, "temp")), expected);
}

#[test]
fn a_batch_gives_a_row_for_each_of_its_instructions() {
    let part = |tag: u8, amount| [&[3, 9, tag][..], &numbers(&[amount])].concat();
    let data = [vec![255], part(3, 5), part(7, 11), part(8, 2)].concat();
    let script = Script::new("user").call(TOKEN, "from to user coin to user to coin bob", &data).end();
    let script =
        script.credit("from", COIN, -5).credit("to", COIN, 14).owned_by("from", "user").owned_by("to", "bob");
    assert_eq!(
        lines(&script.finish(1)),
        ["0 transfer 5 coin user>bob", "0 mint 11 coin ->bob", "0 burn 2 coin bob>-"]
    );
}

#[test]
fn an_owner_is_the_one_of_that_moment() {
    let hand_over = [&[6, 2, 1][..], &address_bytes("bob")].concat();
    let script = Script::new("user")
        .transfer(["from", "to", "user"], COIN, 1)
        .call(TOKEN, "from user", &hand_over)
        .end();
    let script =
        script.transfer(["from", "to", "bob"], COIN, 2).owned_by("from", "user").owned_by("to", "second");
    assert_eq!(lines(&script.finish(1)), ["0 transfer 1 coin user>second", "2 transfer 2 coin bob>second"]);
}

#[test]
fn a_withheld_fee_is_its_transfers_where_the_balances_tell() {
    let send =
        |script: Script, amount, fee| script.transfer_checked(["from", "to", "user"], TAXED, amount, fee);
    let owned = |script: Script| script.owned_by("from", "user").owned_by("to", "bob").finish(1);
    let fees = |tx: &Tx| Vec::from_iter(derive(tx).rows::<Transfer>().iter().map(|one| one.fee));
    assert_eq!(fees(&owned(send(Script::new("user"), 100, 3))), [Some(3)]);

    assert_eq!(fees(&owned(send(send(Script::new("user"), 100, 3), 201, 7))), [Some(3), Some(7)]);

    // No one rate gives these, so the mint's greatest fee has cut in.
    let twice = owned(send(send(Script::new("user"), 100_000, 3), 200_000, 6));
    assert_eq!(fees(&twice), [None, None, Some(0)]);
    assert_eq!(lines(&twice)[2], "- fee 9 taxed bob>-");

    let withdrawal =
        Script::new("user").call(TOKEN_2022, "taxed to user", &[26, 2]).end().credit("to", TAXED, 9);
    assert_eq!(lines(&withdrawal.owned_by("to", "bob").finish(1)), ["- fee 9 taxed ->bob"]);
}

#[test]
fn sol_that_moved_with_no_instruction_has_both_ends_only_where_they_are_certain() {
    let paid_out = Script::new("user")
        .call("program", "curve", &[1])
        .shift("curve", "bob", 90)
        .shift("curve", "fees", 1);
    assert_eq!(lines(&paid_out.clone().finish(1)), ["- direct 90 - curve>bob", "- direct 1 - curve>fees"]);
    assert_eq!(
        lines(&paid_out.shift("second", "bob", 7).finish(1)),
        ["- direct 91 - curve>-", "- direct 97 - ->bob", "- direct 1 - ->fees", "- direct 7 - second>-"]
    );
}

#[test]
fn tokens_of_no_known_mint_are_not_taken_for_sol() {
    let tx = Script::new("user").transfer(["from", "to", "user"], COIN, 5).finish(1);
    let tx = tx.with("/meta/preTokenBalances", Value::Null).with("/meta/postTokenBalances", Value::Null);
    assert_eq!(lines(&tx), ["0 unknown_mint 5 - user>-"]);
}

#[test]
fn more_calls_than_any_chain_allows_are_refused() {
    let script =
        (0..2048).fold(Script::new("user").call("bot", "", &[1]), |script, _| script.pay("user", "bob", 1));
    let derived =
        kb_sol_decoders::pipeline().derive_from_bundle(crate::rows(&script.finish(1)).0, Default::default());
    assert!(derived.rows::<Transfer>().is_empty() && derived.events.len() == 2048);
    assert_eq!(derived.failures[0].diagnostic.code, "too_many_calls");
}

#[test]
fn a_failed_transaction_moves_nothing() {
    let tx = Script::new("user").pay("user", "bob", 5).shift("bob", "user", 5).finish(1).failing_at(0);
    assert_eq!(lines(&tx), [""; 0]);
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn on_the_corpus_transfers_add_up_to_every_balance_change() {
    let mut counts = BTreeMap::<_, usize>::new();
    for derived in derive_corpus().filter(|one| one.bundle.transaction.status == TransactionStatus::Succeeded)
    {
        assert_conserved(&derived);
        let (bundle, transfers) = (&derived.bundle, derived.rows::<Transfer>());
        for one in transfers {
            *counts.entry(one.kind.as_str()).or_default() += 1;
            // The rows with no instruction make any sum come out, so each must have a cause.
            let account = one.source.or(one.destination).unwrap();
            let is_given_to = |programs: &dyn Fn(&str, &[u8]) -> bool| {
                let mut calls =
                    bundle.calls().filter(|call| programs(call.program_id().as_str(), call.data()));
                calls.any(|call| call.accounts().any(|key| key.pubkey == account))
            };
            let has_cause = match one.kind {
                TransferKind::Wrap => {
                    is_given_to(&|id, data| id == TOKEN && matches!(data, [1 | 16 | 17 | 18, ..]))
                }
                TransferKind::Unwrap => is_given_to(&|id, data| id == TOKEN && matches!(data, [9 | 45, ..])),
                TransferKind::Fee => is_given_to(&|id, _| id == TOKEN_2022),
                // Some old history lacks its inner instructions.
                TransferKind::Direct
                    if bundle.instructions.iter().all(|call| call.stack_height == Some(1))
                        && bundle.transaction.logs_match_calls != Some(true) =>
                {
                    true
                }
                TransferKind::Direct => {
                    let is_own =
                        |id: &str| !["1111", "Token", "AToken"].iter().any(|core| id.starts_with(core));
                    one.mint.is_none() && (is_given_to(&|id, _| is_own(id)) || one.destination.is_none())
                }
                _ => one.instruction_path.is_some(),
            };
            assert!(has_cause, "{one:?}");
        }
        *counts.entry("transactions").or_default() += 1;
    }
    println!("{counts:?}");
    assert!(
        ["mint", "burn", "create", "close", "wrap", "unwrap", "direct"].iter().all(|kind| counts[kind] > 10)
    );
}
