//! The feed as Server-Sent Events.

use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::market;
use kb_sol_testkit::served::{Connection, Served};

use super::{STORED, parsed, printed, serve, with_market};
use crate::run_on;

fn follow(server: &Served, query: &str, headers: &[(&str, &str)]) -> Connection {
    let mut connection = server.connect();
    let reply = connection.send("GET", &format!("/api/v1/feed?{query}"), headers).is(200);
    assert_eq!(reply.headers["content-type"], "text/event-stream");
    connection
}

/// The data of the events up to the `count`th, and of any that came along with it.
fn events(connection: &mut Connection, count: usize) -> Vec<String> {
    let mut found = Vec::new();
    while found.len() < count {
        for event in connection.chunk().split("\n\n") {
            if let Some((id, data)) = event.split_once("\ndata: ") {
                assert_eq!(id.strip_prefix("id: "), parsed(data)["cursor"].as_str());
                found.push(data.to_owned());
            }
        }
    }
    found
}

fn events_are_the_lines_of_tail_and_resume_by_their_id(db: TestDatabase) {
    let db = with_market(db);
    let server = serve(&db, &[]);
    for kind in ["failed-swaps", "transfers", "launches"] {
        let lines = printed(&db, &format!("tail --kind {kind}"));
        assert!(!lines.is_empty());
        assert_eq!(events(&mut follow(&server, &format!("kind={kind}"), &[]), lines.len()), lines);
    }

    let (query, tail) = ("kind=swaps&mint=USDC", "tail --kind swaps --mint USDC");
    let stored = printed(&db, tail);
    let mut from_start = follow(&server, query, &[]);
    assert_eq!(events(&mut from_start, stored.len()), stored);
    // One that leaves before its first event has been told where it began.
    let mut from_end = follow(&server, &format!("{query}&from_end=true"), &[]);
    let end = std::iter::repeat_with(|| from_end.chunk()).find(|chunk| chunk.starts_with("id: ")).unwrap();

    run_on(&db, &["ingest", "-"], &market::lines(STORED..STORED + 12)).exits(0);
    let all = printed(&db, tail);
    let new = &all[stored.len()..];
    assert!(!new.is_empty());
    assert_eq!(events(&mut from_start, new.len()), new);
    assert_eq!(events(&mut from_end, new.len()), new);
    let second = parsed(&all[1])["cursor"].as_str().unwrap().to_owned();
    for (id, expected) in [(end["id: ".len()..].trim(), new), (&second, &all[2..])] {
        let mut resumed = follow(&server, &format!("{query}&from_end=true"), &[("Last-Event-ID", id)]);
        assert_eq!(events(&mut resumed, expected.len()), expected);
    }

    let other = with_market(TestDatabase::sqlite());
    let foreign =
        serve(&other, &[]).connect().send("GET", "/api/v1/feed", &[("Last-Event-ID", &second)]).is(400);
    assert!(foreign.body.contains("another store"), "{}", foreign.body);
}

#[test]
fn events_are_the_lines_of_tail_and_resume_by_their_id_on_sqlite() {
    events_are_the_lines_of_tail_and_resume_by_their_id(TestDatabase::sqlite());
}

#[test]
fn events_are_the_lines_of_tail_and_resume_by_their_id_on_postgres() {
    events_are_the_lines_of_tail_and_resume_by_their_id(TestDatabase::postgres());
}
