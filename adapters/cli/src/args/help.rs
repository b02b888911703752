//! The commands by job, with an example of each.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::Cli;
use crate::render::DIM;

/// An example starts with its command's name. Words in capitals are for the user to fill in.
const JOBS: [(&str, &[&str]); 7] = [
    ("Look around", &["demo", "serve --listen 8420", "show SIGNATURE", "status"]),
    (
        "Get transactions",
        &[
            "backfill --wallet WALLET --limit 100 --rpc URL",
            "follow --wallet WALLET --rpc URL",
            "stream --yellowstone URL --program PROGRAM",
            "fetch SIGNATURE --rpc URL",
            "ingest replies.jsonl blocks/",
        ],
    ),
    (
        "Study a wallet",
        &["wallet pnl WALLET", "swaps --trader WALLET --since 7d", "transfers --trader WALLET --mint USDC"],
    ),
    (
        "Study a market",
        &[
            "trades --mint MINT --min-usd 1000",
            "candles --pair SOL/USDC --resolution 5m --csv",
            "top tokens --since 24h",
            "launches --since 1h",
            "liquidity --pool POOL",
        ],
    ),
    (
        "Feed a bot or a pipeline",
        &[
            "tail --kind swaps --from-end --follow --json",
            "lake write --to lake --slots 1000..2000",
            "export --slots 1000..2000 --output part.jsonl.zst",
            "canonical reply.json",
            "bundle reply.json",
        ],
    ),
    (
        "Decode and replay",
        &[
            "programs --undecoded",
            "decode --idl my_program.json",
            "extract --state failed",
            "materialize",
            "replay --stage decode --program PROGRAM",
        ],
    ),
    (
        "Look after a store",
        &[
            "verify --repair",
            "prune --older-than 30d --archive old.jsonl.zst",
            "sources",
            "migrate",
            "completions bash",
        ],
    ),
];

/// The parser. clap has no groups of commands, so their list is part of the template.
pub(crate) fn command() -> Command {
    let mut root = Cli::command();
    let (heading, literal) = (*root.get_styles().get_header(), *root.get_styles().get_literal());
    let mut list = String::new();
    for (job, examples) in JOBS {
        writeln!(list, "{heading}{job}:{heading:#}").expect("a string takes any text");
        for example in examples {
            let name = example.split(' ').next().unwrap_or_default();
            root = root.mut_subcommand(name, |command| {
                let about = command.get_about().map(ToString::to_string).unwrap_or_default();
                writeln!(
                    list,
                    "  {literal}{name:<12}{literal:#} {about}\n{:15}{DIM}$ kb-sol {example}{DIM:#}",
                    ""
                )
                .expect("a string takes any text");
                let notes = command.get_after_help().map(|notes| format!("{notes}\n\n")).unwrap_or_default();
                command.after_help(format!("{notes}{heading}Example:{heading:#}\n  kb-sol {example}"))
            });
        }
        list.push('\n');
    }
    root.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{heading}Global options:{heading:#}\n{{options}}{{after-help}}"
    ))
}
