//! The config file. It fills in what flags and the environment leave open.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use kb_sol_engine::Pubkey;
use serde::Deserialize;

use super::acquisition::{Node, Wanted, rate};
use super::{Cli, Command, KeyFilter, LakeCommand, Wallets};
use crate::secrets::Secrets;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    database: Option<String>,
    endpoints: Endpoints,
    filter: Filter,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the section [endpoints]")]
struct Endpoints {
    rpc: Option<String>,
    rate: Option<f64>,
    helius: Option<String>,
    yellowstone: Option<String>,
    yellowstone_token: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the section [filter]")]
struct Filter {
    programs: Vec<Pubkey>,
    accounts: Vec<Pubkey>,
    votes: bool,
}

impl Config {
    /// Reads the file that is named, or else the user's own if there is one. An empty name stands for no file.
    pub(super) fn load(named: Option<&OsStr>, secrets: &mut Secrets) -> Result<Self> {
        let path = named.map(PathBuf::from).or_else(|| users_file().filter(|path| path.exists()));
        let Some(path) = path.filter(|path| !path.as_os_str().is_empty()) else { return Ok(Self::default()) };
        Self::read(&path, secrets).with_context(|| format!("config file {}", path.display()))
    }

    fn read(path: &Path, secrets: &mut Secrets) -> Result<Self> {
        let file =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
        let mut bytes = Vec::new();
        file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than 1 MiB");
        let text = String::from_utf8(bytes).map_err(|_| anyhow!("it is not text; save it as UTF-8"))?;

        // An error's own `Display` would quote the whole line, with any secret in it.
        let explain = |error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            anyhow!("line {}: {}", 1 + before.filter(|byte| *byte == b'\n').count(), error.message())
        };
        note_texts(&toml::Value::Table(toml::from_str(&text).map_err(explain)?), secrets);
        secrets
            .refuse_keypairs()
            .map_err(|_| anyhow!("a value is a secret key, which kb-sol never needs"))?;
        let mut config: Self = toml::from_str(&text).map_err(explain)?;
        if let Some(given) = config.endpoints.rate {
            rate(&given.to_string()).map_err(|expected| anyhow!("endpoints.rate: {expected}"))?;
        }
        config.database = config.database.map(|database| beside(path, database));
        Ok(config)
    }

    pub(super) fn apply(self, cli: &mut Cli, is_database_given: bool) {
        let Self { database, endpoints, filter } = self;
        if let Some(database) = database.filter(|_| !is_database_given) {
            cli.global.database = database;
        }
        // Whoever names an address wants all of its transactions.
        let is_whole = |address: Option<Pubkey>, named: &Wallets| {
            address.is_none() && named.wallet.is_empty() && !named.wallets
        };
        let (node, wanted) = match &mut cli.command {
            Command::Fetch(args) => (&mut args.node, None),
            Command::Lake(LakeCommand::Write(args)) => (&mut args.node, None),
            Command::Backfill(args) => {
                (&mut args.node, is_whole(args.address, &args.wallets).then_some(&mut args.wanted))
            }
            Command::Follow(args) => {
                (&mut args.node, is_whole(args.address, &args.wallets).then_some(&mut args.wanted))
            }
            Command::Stream(args) => {
                args.helius = args.helius.take().or(endpoints.helius);
                // The file's token goes to no server but the file's.
                if args.yellowstone.is_none() || args.yellowstone == endpoints.yellowstone {
                    (args.yellowstone, args.yellowstone_token) =
                        (endpoints.yellowstone, endpoints.yellowstone_token);
                }
                (&mut args.node, Some(&mut args.wanted))
            }
            _ => return,
        };
        let Node { rpc, rate, .. } = node;
        (*rpc, *rate) = (rpc.take().or(endpoints.rpc), rate.or(endpoints.rate));
        if let Some(Wanted { votes, keys }) = wanted {
            *votes |= filter.votes;
            if keys.program.is_empty() && keys.account.is_empty() {
                *keys = KeyFilter { program: filter.programs, account: filter.accounts };
            }
        }
    }
}

/// A folder that is not absolute would be one in the working folder, whose files may be a stranger's.
fn users_file() -> Option<PathBuf> {
    let folder = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let usual = || if cfg!(windows) { folder("APPDATA") } else { Some(folder("HOME")?.join(".config")) };
    Some(folder("XDG_CONFIG_HOME").or_else(usual)?.join("kb-sol").join("config.toml"))
}

fn note_texts(value: &toml::Value, secrets: &mut Secrets) {
    match value {
        toml::Value::String(text) => secrets.add(text),
        toml::Value::Array(items) => items.iter().for_each(|item| note_texts(item, secrets)),
        toml::Value::Table(table) => table.iter().for_each(|(key, item)| {
            secrets.add(key);
            note_texts(item, secrets);
        }),
        _ => {}
    }
}

/// A SQLite file is the same one from any working folder. URLs and connection strings stay as they are.
fn beside(config: &Path, database: String) -> String {
    if database.is_empty() || database.contains([':', '=', '@']) {
        return database;
    }
    let in_home = database.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| config.with_file_name("").join(&database)).to_string_lossy().into_owned()
}
