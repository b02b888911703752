//! `wallet`, and the wallets that other commands name.

use anyhow::{Error, Result, ensure};
use kb_sol_diesel::Store;
use kb_sol_engine::read::{self, Wallet};
use kb_sol_engine::{Pubkey, Stage};
use kb_sol_views::{Tokens, wallets};

use super::stages::{note_if_behind, note_if_unextracted};
use crate::args::{Global, WalletCommand, Wallets};
use crate::render::{self, table};
use crate::{Exit, output};

/// Too short for a secret key in any spelling, and for most seed phrases.
const LONGEST_LABEL: usize = 40;

pub(super) fn run(global: &Global, command: WalletCommand) -> Result<Exit> {
    match command {
        WalletCommand::Add { address, label } => {
            let address = wallets::public_address(&address).map_err(Error::msg)?;
            let wallet = Wallet { address, label: label.map(checked_label).transpose()? };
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
            let report = wallets::activity(&store, address, slots.unwrap_or(0..=u64::MAX), limit)?;
            let activity = render::activity(&address, &report.activity, &report.tokens);
            let history = render::history(&address, &report.history);
            output::result(global.json, &report, format_args!("{activity}\n\n{history}"))?;
            note_if_unextracted(&store)?;
        }
        WalletCommand::Pnl { wallet, csv } => {
            let store = Store::open_existing(&global.database)?;
            let address = resolve(&read::wallets(&store)?, &wallet)?;
            let report = wallets::pnl(&store, address)?;
            if csv {
                let mut out = csv::Writer::from_writer(output::stdout());
                render::pnl_records(&report.pnl).iter().try_for_each(|record| out.write_record(record))?;
                out.flush()?;
            } else {
                let tokens = Tokens::read(&store, report.pnl.tokens.iter().map(|token| token.mint))?;
                let text = render::pnl(&address, &report.pnl, &tokens);
                output::result(global.json, &report, text)?;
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
    wallets::resolve(watched, name).map_err(Error::msg)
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
