//! The config file.

use std::fs;
use std::path::Path;
use std::process::Command;

use kb_sol_testkit::builder::{Tx, key};
use kb_sol_testkit::feed::{Feed, Kind};
use kb_sol_testkit::node::{API_KEY, Node};
use tempfile::{TempDir, tempdir};

use crate::{Ran, command, feed};

/// A folder with `etc/kb-sol/config.toml`.
fn configured(content: impl AsRef<[u8]>) -> TempDir {
    let folder = tempdir().unwrap();
    fs::create_dir_all(folder.path().join("etc/kb-sol")).unwrap();
    fs::write(folder.path().join("etc/kb-sol/config.toml"), content).unwrap();
    folder
}

fn working_in(folder: &Path, args: &[&str]) -> Command {
    let mut command = command("", args);
    command.current_dir(folder).env("XDG_CONFIG_HOME", folder.join("etc")).env("HOME", folder);
    for name in ["KB_SOL_DATABASE", "KB_SOL_CONFIG", "KB_SOL_YELLOWSTONE_TOKEN"] {
        command.env_remove(name);
    }
    command
}

fn run(folder: &TempDir, variables: &[(&str, &str)], args: &[&str]) -> Ran {
    let mut command = working_in(folder.path(), args);
    command.envs(variables.iter().copied());
    feed(command, "")
}

/// The database that `status` misses.
fn database(folder: &TempDir, variables: &[(&str, &str)], args: &[&str]) -> String {
    run(folder, variables, args).exits(2).says("there is no database at").err
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    let (folder, variable) = (configured("database = 'file.db'"), [("KB_SOL_DATABASE", "variable.db")]);
    assert!(database(&folder, &[], &["status"]).contains("etc/kb-sol/file.db"));
    assert!(database(&folder, &variable, &["status"]).contains("variable.db"));
    assert!(database(&folder, &variable, &["status", "--database", "flag.db"]).contains("flag.db"));
    for args in [["--database", "kb-sol.db", "wallet", "list"], ["wallet", "list", "--database", "kb-sol.db"]]
    {
        assert!(database(&folder, &[], &args).contains("kb-sol.db"));
    }
    assert!(database(&folder, &[("KB_SOL_CONFIG", "")], &["status"]).contains("kb-sol.db"));
}

#[test]
fn a_file_in_the_working_folder_is_read_only_if_it_is_named() {
    let folder = configured("database = 'file.db'");
    for name in ["kb-sol.toml", "config.toml"] {
        fs::write(folder.path().join(name), "database = '~/near.db'").unwrap();
    }
    assert!(database(&folder, &[("XDG_CONFIG_HOME", "etc")], &["status"]).contains("kb-sol.db"));
    let in_home = folder.path().join("near.db");
    assert!(database(&folder, &[], &["status", "--config", "kb-sol.toml"]).contains(crate::text(&in_home)));
    run(&folder, &[("KB_SOL_CONFIG", "gone.toml")], &["status"]).exits(2).says("config file gone.toml");
}

#[test]
fn files_are_read_as_editors_save_them() {
    let text = "\u{feff}# é\r\ndatabase = \"file.db\"\r\n[endpoints]\r\nrate = 5\r\n";
    for bytes in [text.into(), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))] {
        assert!(database(&configured(bytes), &[], &["status"]).contains("file.db"));
    }
    run(&configured(b"# \xe9"), &[], &["status"]).exits(2).says("save it as UTF-8");
}

#[test]
fn a_mistake_is_named_with_its_line_and_without_secrets() {
    let url = format!("https://127.0.0.1/?api-key={API_KEY}");
    let cases = [
        (format!("\n[endpoints]\nrcp = '{url}'"), "line 3: unknown field `rcp`, expected one of `rpc`"),
        (format!("rpc = '{url}'"), "line 1: unknown field `rpc`"),
        (format!("[endpoints]\nrpc = {url}"), "line 2: "),
        (format!("endpoints = '{url}'"), "expected the section [endpoints]"),
        (format!("[filter]\nprograms = ['{url}']"), "line 2: "),
        (format!("database = '{url}'"), "postgres:// URL"),
        ("[endpoints]\nrate = 0".into(), "endpoints.rate: expected a number"),
    ];
    for (content, message) in cases {
        let folder = configured(content);
        let ran = run(&folder, &[], &["status"]).exits(2).says(message);
        assert!(!ran.err.contains(API_KEY), "{}", ran.err);
        run(&folder, &[], &["--help"]).exits(0);
    }
}

#[test]
fn the_filter_is_for_whole_blocks_and_gives_way_to_flags() {
    let node = Node::serving(vec![Tx::new(1).call(5).0, Tx::new(2).call(6).0, Tx::new(3).call(6).0]);
    let folder =
        configured(format!("[endpoints]\nrpc = '{}'\n[filter]\nprograms = ['{}']", node.url, key(6)));
    let cases: [(&[&str], u64); 4] = [
        (&["--slots", "100"], 1),
        (&["--slots", "100", "--program", &key(7)], 2),
        (&["--slots", "100", "--account", &key(1)], 3),
        (&["--address", &key(1)], 3),
    ];
    for (args, stored) in cases {
        let args = [&["backfill", "--json", "--database", ":memory:"], args].concat();
        assert_eq!(run(&folder, &[], &args).exits(0).json()["new"], stored, "{args:?}");
    }
    run(&folder, &[("KB_SOL_RPC_URL", "")], &["backfill", "--slots", "100"])
        .exits(2)
        .says("name an endpoint");
}

#[test]
fn the_files_token_goes_only_to_the_files_feed() {
    let kind = Kind::Yellowstone;
    let [own, other] =
        [(); 2].map(|()| Feed::start(kind, move |_| [kind.start_after(9), kind.end_of(9)].concat()));
    let folder =
        configured(format!("[endpoints]\nyellowstone = '{}'\nyellowstone_token = '{API_KEY}'", own.url));
    let stream = ["stream", "--until", "9", "--retries", "0", "--database", ":memory:"];
    run(&folder, &[], &stream).exits(0);
    let elsewhere = [&stream[..], &["--yellowstone", &other.url]].concat();
    run(&folder, &[], &elsewhere).exits(2);
    run(&folder, &[("KB_SOL_YELLOWSTONE_TOKEN", API_KEY)], &elsewhere).exits(0);
}
