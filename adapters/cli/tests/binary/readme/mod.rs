//! The commands and the code of the README, and the files in `deploy/`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command};

use kb_sol_testkit::builder::key;
use kb_sol_testkit::node::Node;
use kb_sol_testkit::served::Served;
use kb_sol_testkit::{files_under, repository};
use serde_json::Value;

use crate::help::assert_parses;
use crate::{Ran, command, feed, text, wait_until};

mod program {
    include!("program.rs");

    pub(super) fn run() {
        main().unwrap();
    }
}

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

fn blocks(language: &str) -> Vec<String> {
    let (page, fence) = (read("README.md"), format!("```{language}\n"));
    page.split(&fence).skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
}

/// A command that would run for ever. It is killed when this is dropped.
struct Endless(Child);

impl Drop for Endless {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn its_commands_work_in_order_against_a_mock_node() {
    // With another blockhash, the demo's first minutes pass for a cluster's.
    let history = crate::demo::history().replace(kb_sol_engine::demo::BLOCKHASH, &key(99));
    let node =
        Node::serving(history.lines().take(50).map(|line| serde_json::from_str(line).unwrap()).collect());
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("quick.toml"), "endpoints.rate = 500").unwrap();
    let demo = folder.path().join("kb-sol.db");
    let of_launch = |member: &str| {
        let launch = feed(command(text(&demo), &["launches", "--json"]), "").exits(0).json();
        launch[member].as_str().unwrap().to_owned()
    };

    let (mut variables, mut follower) = (BTreeMap::new(), None);
    let script = blocks("sh").concat();
    for line in script.lines().map(|line| line.split(" #").next().unwrap().trim()) {
        if let Some((name, value)) = line.strip_prefix("export ").and_then(|rest| rest.split_once('=')) {
            variables.insert(name, if name == "KB_SOL_RPC_URL" { node.url.as_str() } else { value });
            continue;
        }
        let Some(args) = line.strip_prefix("kb-sol ").or(line.strip_prefix("cargo run -- ")) else {
            assert!(["cargo install --locked --path adapters/cli", "scripts/test"].contains(&line), "{line}");
            continue;
        };
        let mut kb_sol = command("kb-sol.db", &[]);
        kb_sol.current_dir(folder.path()).env("KB_SOL_CONFIG", "quick.toml").envs(&variables);
        kb_sol.args(args.split(' ').map(|word| match word {
            "WALLET" => of_launch("creator"),
            "POOL" => of_launch("pool"),
            "MINT" => of_launch("mint"),
            word => word.into(),
        }));
        let name = args.split(' ').next().unwrap();
        match name {
            "serve" => assert!(Served::start(kb_sol).get("/").body.contains("DEMO")),
            "follow" => {
                node.take_asked("getSlot");
                follower = Some(Endless(kb_sol.spawn().unwrap()));
                wait_until(|| !node.take_asked("getSlot").is_empty());
            }
            "tail" => {
                let mut tail = Endless(kb_sol.spawn().unwrap());
                let first = BufReader::new(tail.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
                assert!(serde_json::from_str::<Value>(&first).unwrap()["rows"][0].is_object());
            }
            _ => assert!(feed(kb_sol, "").exits(0).out.lines().count() > 1, "{line}"),
        }
    }
    assert_eq!(follower.unwrap().0.try_wait().unwrap(), None);
}

/// The program runs in the repository's root, so this test starts itself again there.
#[test]
fn its_program_prints_trades() {
    if std::env::var_os("IS_README_PROGRAM").is_some() {
        return program::run();
    }
    assert_eq!(blocks("rust"), [include_str!("program.rs")]);
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", "readme::its_program_prints_trades", "--nocapture"]);
    let ran = Ran::from(again.env("IS_README_PROGRAM", "").current_dir(repository("")).output().unwrap());
    assert_eq!(ran.exits(0).out.matches(" at Some(").count(), 2);
}

#[test]
fn the_manual_lists_every_page_and_no_link_leads_nowhere() {
    let index = read("docs/README.md");
    let mut pages = files_under(&repository("docs"));
    pages.retain(|path| path.extension().is_some_and(|end| end == "md"));
    for name in pages.iter().map(|path| path.file_name().unwrap().to_str().unwrap()) {
        assert!(name == "README.md" || index.contains(&format!("]({name}")), "docs/README.md lacks {name}");
    }
    for page in pages.into_iter().chain(["README.md", "CONTRIBUTING.md"].map(repository)) {
        let content = fs::read_to_string(&page).unwrap();
        let links = content.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.contains("://")) {
            assert!(page.with_file_name(link).exists() || link.is_empty(), "{}: {link}", page.display());
        }
    }
}

#[test]
fn the_services_have_commands_that_parse_and_a_config_file_that_loads() {
    let files = ["kb-sol-stream.service", "kb-sol-serve.service", "compose.yaml"];
    let content = files.map(|name| read(&format!("deploy/{name}"))).concat();
    let commands =
        content.lines().filter_map(|line| line.split_once("/bin/kb-sol ").or(line.split_once("command: ")));
    assert_eq!(commands.inspect(|(_, args)| assert_parses(args)).count(), 6);
    let config = repository("deploy/config.toml");
    feed(command(":memory:", &["migrate", "--config", text(&config)]), "").exits(0);
}
