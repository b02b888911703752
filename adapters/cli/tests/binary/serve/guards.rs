//! What the server refuses, and its limits.

use base64::prelude::{BASE64_STANDARD, Engine};
use kb_sol_testkit::builder::signature;
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::script::address;
use kb_sol_testkit::wait_until;

use super::{serve, with_market};
use crate::{press_ctrl_c, run};

fn empty(db: TestDatabase) -> TestDatabase {
    run(&db, &["migrate"]).exits(0);
    db
}

#[test]
fn a_wrong_request_gets_its_status_and_its_cause() {
    let db = with_market(TestDatabase::sqlite());
    let server = serve(&db, &[]);
    let of_candles =
        server.get("/api/v1/candles?limit=1").is(200).json()["next"].as_str().unwrap().to_owned();
    let cases = [
        ("trades?limit=0", 400, "limit: expected a number from 1 to 1000"),
        ("trades?limit=1001", 400, "limit: expected a number from 1 to 1000"),
        ("trades?limit=1&limit=2", 400, "limit is given twice"),
        ("trades?mnit=SOL", 400, "unknown parameter \"mnit\"; this takes pair, pool, mint"),
        ("trades?mint=%00%ff", 400, "mint: expected a mint's address"),
        ("trades?trader=nobody", 400, "trader: no wallet has that label"),
        ("trades?since=2026-02-01&until=2026-01-01", 400, "since must be before until"),
        ("trades?min_amount=1", 400, "needs a mint or a pair"),
        ("trades?after=r1_2", 400, "after: expected a cursor"),
        (&format!("trades?after={of_candles}"), 400, "another listing"),
        ("trades?order=up", 400, "order: expected one of: asc desc"),
        ("swaps?failed=true&min_usd=1", 400, "cannot be filtered by dollar value"),
        ("candles?resolution=2m", 400, "resolution: expected one of"),
        ("launches?side=buy", 400, "unknown parameter"),
        ("feed?kind=candles", 400, "kind: expected one of"),
        ("feed?kind=launches&side=buy", 400, "cannot be filtered by side"),
        ("feed?after=x", 400, "after: expected a cursor"),
        ("transactions/x", 400, "signature: expected"),
        (&format!("transactions/{}", signature(1)), 404, "kb-sol fetch"),
        ("wallets/nobody", 404, "no wallet has that label"),
        ("wallets/nobody/pnl", 404, "no wallet has that label"),
        ("programs?discriminators=-1", 400, "discriminators: expected a number from 0 to 1000"),
        ("programs?undeclared&undecoded", 400, "undeclared cannot be used with"),
        ("tokens", 404, "openapi.json"),
    ];
    for (path, status, cause) in cases {
        let error = server.get(&format!("/api/v1/{path}")).is(status).json()["error"].take();
        assert!(error.as_str().unwrap().contains(cause), "{path}: {error}");
    }
    let unknown = address("unknown");
    for kind in ["token", "pool", "wallet", "program"] {
        assert!(server.get(&format!("/{kind}/{unknown}")).is(404).body.contains("kb-sol backfill"));
        server.get(&format!("/{kind}/!")).is(if kind == "wallet" { 404 } else { 400 });
    }
    for (path, status) in [
        ("/slot/7", 404),
        ("/slot/-1", 400),
        ("/slot/18446744073709551615", 400),
        ("/assets/../Cargo.toml", 404),
    ] {
        server.get(path).is(status);
    }
    for method in ["POST", "PUT", "DELETE", "OPTIONS"] {
        assert_eq!(
            server.connect().send(method, "/api/v1/trades", &[]).is(405).headers["allow"],
            "GET, HEAD"
        );
    }
    server.connect().send("HEAD", "/", &[]).is(200);
}

#[test]
fn only_its_own_names_are_answered() {
    let db = empty(TestDatabase::sqlite());
    let server = serve(&db, &["--allow-host", "Explorer.test"]);
    let status = |host| {
        ["/", "/api/v1/status"].map(|path| server.connect().send("GET", path, &[("Host", host)]).status)
    };
    for host in ["localhost:9000", "127.0.0.1", "[::1]:1", "explorer.test:443"] {
        assert_eq!(status(host), [200; 2], "{host}");
    }
    for host in [
        "other.test",
        "localhost.other.test",
        "127.0.0.1.other.test",
        "other.test@localhost",
        "192.0.2.7",
        "",
    ] {
        assert_eq!(status(host), [403; 2], "{host}");
    }
}

#[test]
fn beyond_loopback_it_needs_a_token_and_with_one_every_request_does() {
    const TOKEN: &str = "a-token-of-some-length";
    let db = empty(TestDatabase::sqlite());
    run(&db, &["serve", "--listen", "0.0.0.0:0"]).exits(2).says("needs a token");
    run(&db, &["serve", "--listen", "0", "--token", "short"]).exits(2).says("at least 16");

    let server = serve(&db, &["--token", TOKEN]);
    let basic = |password: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("anyone:{password}")));
    for path in ["/", "/api/v1/trades", "/api/v1/feed", "/api/v1/openapi.json"] {
        assert!(server.get(path).is(401).headers.contains_key("www-authenticate"));
        let values =
            [format!("Bearer {TOKEN}"), basic(TOKEN), format!("Bearer {TOKEN}x"), basic(""), TOKEN.into()];
        let statuses =
            values.map(|value| server.connect().send("GET", path, &[("Authorization", &value)]).status);
        assert_eq!(statuses, [200, 200, 401, 401, 401], "{path}");
    }
}

#[test]
fn connections_and_followers_are_limited_and_ctrl_c_ends_them() {
    let db = empty(TestDatabase::sqlite());
    let mut server = serve(&db, &["--max-connections", "2"]);
    let [mut first, mut second] = [(); 2].map(|()| server.connect());
    first.send("GET", "/api/v1/feed", &[]).is(200);
    assert!(second.send("GET", "/api/v1/feed", &[]).is(503).body.contains("follow the feed"));
    assert!(server.get("/api/v1/trades").is(503).body.contains("too many connections"));
    drop(first);
    wait_until(|| server.get("/api/v1/feed").status == 200);

    press_ctrl_c(&server.child);
    assert_eq!(server.child.wait().unwrap().code(), Some(130));
}

#[test]
fn a_statement_that_outlasts_the_limit_is_stopped() {
    const ENDLESS: &str =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    for db in [TestDatabase::sqlite(), TestDatabase::postgres()].map(empty) {
        let server = serve(&db, &["--query-timeout", "300ms"]);
        db.execute(&format!(
            "ALTER TABLE kb_sol_wallet_accounts RENAME TO wallets; \
             CREATE VIEW kb_sol_wallet_accounts AS SELECT 1 AS id, '' AS address, CAST(({ENDLESS}) AS TEXT) AS label"
        ));
        // More of them than there are readers, which would all be taken if the statements went on.
        std::thread::scope(|scope| {
            for _ in 0..5 {
                scope.spawn(|| {
                    assert!(server.get("/api/v1/trades?trader=a").is(503).body.contains("took too long"))
                });
            }
        });
        wait_until(|| server.get("/api/v1/trades").status == 200);
    }
}
