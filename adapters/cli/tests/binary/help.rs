//! `--help`.

use kb_sol_testkit::builder::{key, signature};

use crate::{command, feed};

fn help(args: &[&str]) -> String {
    feed(command("", &[args, &["--help"]].concat()), "").exits(0).out
}

/// The config file is read once the arguments are parsed, so one that is missing stops a command just then.
#[track_caller]
pub(crate) fn assert_parses(example: &str) {
    let filled = example.split_whitespace().map(|word| match word {
        "WALLET" | "MINT" | "POOL" | "PROGRAM" => key(1),
        "SIGNATURE" => signature(1),
        word => word.into(),
    });
    let mut command = command("", &["--config", "missing.toml"]);
    command.args(filled);
    feed(command, "").exits(2).says("config file missing.toml");
}

#[test]
fn every_command_is_under_a_job_with_an_example_that_parses() {
    let overview = help(&[]);
    let examples = Vec::from_iter(overview.lines().filter_map(|line| line.trim().strip_prefix("$ kb-sol ")));
    let mut listed = vec!["help"];
    for example in examples {
        assert_parses(example);
        let name = example.split(' ').next().unwrap();
        assert!(help(&[name]).contains(&format!("Example:\n  kb-sol {example}")), "{name}");
        listed.push(name);
    }

    let script = feed(command("", &["completions", "fish"]), "").exits(0).out;
    let commands = script.lines().filter(|line| line.contains("_needs_command\""));
    let mut commands =
        Vec::from_iter(commands.filter_map(|line| line.split_once(" -f -a \"")?.1.split('"').next()));
    commands.sort();
    listed.sort();
    assert_eq!(listed, commands, "each command needs a line in args/help.rs");
}
