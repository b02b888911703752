//! A reader that closes the pipe, as `head` does, neither causes a failure nor hides one.

use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::{sample_path, sample_text};

use crate::{Ran, command, feed, ingest_sample, run, run_on, text};

fn run_unread(db: &TestDatabase, args: &[&str], input: &str) -> Ran {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = command(&db.url, args);
    command.stdout(writer);
    feed(command, input)
}

#[test]
fn a_failure_keeps_its_status() {
    let db = TestDatabase::sqlite();
    ingest_sample(&db);
    // Nobody made this signature. Its slot is the last, so `verify` must go on to the end to find that out.
    run_on(&db, &["ingest", "-"], &Tx::full(1).with("/slot", 2000).json()).exits(0);
    for args in [&["verify"][..], &["verify", "--json"]] {
        run_unread(&db, args, "").exits(1);
    }
    let input = format!("{{}}\n{}", sample_text());
    for name in ["ingest", "canonical", "bundle", "show"] {
        run_unread(&db, &[name, "-"], &input).exits(1).says("there is no transaction here");
    }
}

#[test]
fn a_listing_ends_without_a_word() {
    let (db, sample) = (TestDatabase::sqlite(), sample_path());
    run(&db, &["ingest", "--through", "materialize", text(&sample)]).exits(0);
    for args in [
        &["verify"][..],
        &["status"],
        &["export"],
        &["trades", "--csv"],
        &["candles", "--csv"],
        &["completions", "bash"],
        &["canonical", text(&sample)],
    ] {
        assert_eq!(run_unread(&db, args, "").exits(0).err, "", "{args:?}");
    }
}

#[test]
fn a_listing_stops_reading_its_input() {
    let input = sample_text().repeat(3) + "{}";
    run_unread(&TestDatabase::sqlite(), &["canonical", "-"], &input).exits(0);
}
