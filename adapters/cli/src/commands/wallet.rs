//! `wallet`, and the wallets that other commands name.

use anyhow::{Context, Result, anyhow, ensure};
use kb_sol_diesel::Store;
use kb_sol_engine::read::{self, Activity, History, Pnl, Wallet};
use kb_sol_engine::{Pubkey, Signature, Stage};
use serde::Serialize;

use super::stages::{note_if_behind, note_if_unextracted, require_migrated};
use crate::args::{Global, WalletCommand, Wallets};
use crate::render::{self, Tokens, table};
use crate::{Exit, output};

/// Too short for a secret key in any spelling, and for most seed phrases.
const LONGEST_LABEL: usize = 40;

#[derive(Serialize)]
struct Shown {
    address: Pubkey,
    #[serde(flatten)]
    activity: Activity,
    tokens: Tokens,
    /// A store of an earlier release does not say what was pruned.
    history: Option<History>,
}

#[derive(Serialize)]
struct ShownPnl {
    address: Pubkey,
    #[serde(flatten)]
    report: Pnl,
}

pub(super) fn run(global: &Global, command: WalletCommand) -> Result<Exit> {
    match command {
        WalletCommand::Add { address, label } => {
            let wallet =
                Wallet { address: public_address(&address)?, label: label.map(checked_label).transpose()? };
            let store = Store::open(&global.database)?;
            let is_rival =
                |other: &Wallet| other.label.is_some() && other.label == wallet.label && *other != wallet;
            ensure!(!read::wallets(&store)?.iter().any(is_rival), "another wallet has that label");
            read::watch_wallet(&store, &wallet)?;
            output::result(global.json, &wallet, format_args!("Watching {}.", wallet.address))?;
        }
        WalletCommand::List => {
            let wallets = read::wallets(&Store::open_existing(&global.database)?)?;
            let row =
                |wallet: &Wallet| vec![wallet.address.to_string(), wallet.label.clone().unwrap_or_default()];
            output::result(global.json, &wallets, table(&["address", "label"], wallets.iter().map(row)))?;
        }
        WalletCommand::Remove { wallet } => {
            let store = Store::open_existing(&global.database)?;
            let address = resolve(&read::wallets(&store)?, &wallet)?;
            ensure!(read::unwatch_wallet(&store, &address)?, "{address} is not watched");
            let result = serde_json::json!({ "removed": address });
            output::result(global.json, &result, format_args!("No longer watching {address}."))?;
        }
        WalletCommand::Show { wallet, slots, limit } => {
            let store = Store::open_existing(&global.database)?;
            let address = resolve(&read::wallets(&store)?, &wallet)?;
            let slots = slots.unwrap_or(0..=u64::MAX);
            let report = read::activity(&store, &address, slots.clone(), limit)?;
            let is_migrated = require_migrated(&store, "histories").is_ok();
            let history = is_migrated.then(|| read::history(&store, &address, slots)).transpose()?;
            let tokens = Tokens::read(&store, report.net.iter().filter_map(|change| change.mint))?;
            let text = format!(
                "{}\n\n{}",
                render::activity(&address, &report, &tokens),
                history.as_ref().map_or_else(
                    || "Whether the history is complete is known after `kb-sol migrate`.".into(),
                    |history| render::history(&address, history)
                )
            );
            output::result(global.json, &Shown { address, activity: report, tokens, history }, text)?;
            note_if_unextracted(&store)?;
        }
        WalletCommand::Pnl { wallet, csv } => {
            let store = Store::open_existing(&global.database)?;
            let address = resolve(&read::wallets(&store)?, &wallet)?;
            // Without its swaps, every purchase would pass for a transfer.
            require_migrated(&store, "profit and loss")?;
            let report = read::pnl(&store, &address)?;
            if csv {
                let mut out = csv::Writer::from_writer(output::stdout());
                render::pnl_records(&report).iter().try_for_each(|record| out.write_record(record))?;
                out.flush()?;
            } else {
                let tokens = Tokens::read(&store, report.tokens.iter().map(|token| token.mint))?;
                let text = render::pnl(&address, &report, &tokens);
                output::result(global.json, &ShownPnl { address, report }, text)?;
            }
            note_if_behind(&store, Stage::Materialization)?;
        }
    }
    Ok(Exit::Done)
}

/// The addresses that `--wallet` or `--wallets` name.
pub(super) fn chosen(store: &Store<'_>, args: &Wallets) -> Result<Vec<Pubkey>> {
    let watched = read::wallets(store)?;
    if args.wallets {
        ensure!(!watched.is_empty(), "no wallet is watched; add one with `kb-sol wallet add ADDRESS`");
        return Ok(watched.iter().map(|wallet| wallet.address).collect());
    }
    args.wallet.iter().map(|name| resolve(&watched, name)).collect()
}

pub(super) fn resolve(watched: &[Wallet], name: &str) -> Result<Pubkey> {
    match watched.iter().find(|wallet| wallet.label.as_deref() == Some(name.trim())) {
        Some(wallet) => Ok(wallet.address),
        None => public_address(name).map_err(|error| anyhow!("no wallet has that label, and {error}")),
    }
}

/// No message repeats the text, which may be a secret.
fn public_address(text: &str) -> Result<Pubkey> {
    let is_keypair = text.trim().parse::<Signature>().is_ok() || text.trim().starts_with('[');
    ensure!(!is_keypair, "that looks like a secret key, and was not stored; give the public address");
    text.trim().parse().ok().context("that is not an address, which is 32 bytes in base58")
}

fn checked_label(label: String) -> Result<String> {
    let label = label.trim();
    ensure!(
        (1..=LONGEST_LABEL).contains(&label.chars().count()),
        "a label has 1 to {LONGEST_LABEL} characters"
    );
    ensure!(label.parse::<Pubkey>().is_err(), "a label cannot be an address");
    Ok(label.into())
}
