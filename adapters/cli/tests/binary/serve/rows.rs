//! The API's rows are the commands' rows.

use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::script::address;
use kb_sol_testkit::served::Served;
use kb_sol_testkit::{corpus, market};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{STORED, parsed, printed, serve, with_market};
use crate::{ingest_sample, run, run_on, text};

#[derive(Deserialize)]
struct Page {
    items: Vec<Box<RawValue>>,
    next: Option<String>,
}

/// The text of every item of every page.
fn all_pages(server: &Served, path: &str, limit: usize) -> Vec<String> {
    let (mut items, mut after, mut connection) = (Vec::new(), String::new(), server.connect());
    loop {
        let reply = connection.send("GET", &format!("{path}&limit={limit}{after}"), &[]).is(200);
        let page: Page = serde_json::from_str(&reply.body).unwrap();
        assert!(after.is_empty() || !page.items.is_empty(), "{path}: the last page had a next");
        items.extend(page.items.iter().map(|item| item.get().to_owned()));
        let Some(next) = page.next else { return items };
        assert_eq!(page.items.len(), limit);
        assert!(next.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)), "{next}");
        after = format!("&after={next}");
    }
}

/// `top tokens --min-usd=5` is at `/api/v1/top/tokens?min_usd=5`.
fn endpoint_of(line: &str) -> (String, String) {
    let (flags, words): (Vec<_>, Vec<_>) = line.split(' ').partition(|word| word.starts_with("--"));
    let query =
        Vec::from_iter(flags.iter().map(|flag| flag[2..].replace("min-", "min_").replace("max-", "max_")));
    (format!("/api/v1/{}", words.join("/")), query.join("&"))
}

fn compare(db: &TestDatabase, server: &Served, lines: &[&str], limit: usize) {
    let description = server.get("/api/v1/openapi.json").is(200).json();
    for line in lines {
        let (mut expected, (path, query)) = (printed(db, line), endpoint_of(line));
        assert!(!expected.is_empty(), "{line} has no rows");
        assert_eq!(all_pages(server, &format!("{path}?{query}"), limit), expected, "{line}");
        let schema =
            &description["paths"][&path]["get"]["responses"]["200"]["content"]["application/json"]["schema"];
        let schema = &schema["properties"]["items"]["items"];
        assert!(expected.iter().all(|row| fits(&parsed(row), schema)), "{line}: {schema}");
        if !line.starts_with("top") {
            expected.reverse();
            assert_eq!(
                all_pages(server, &format!("{path}?{query}&order=desc"), limit),
                expected,
                "{line}, descending"
            );
        }
    }
}

/// Whether `row` has the members that `schema` asks for, no others, and each of its type.
fn fits(row: &Value, schema: &Value) -> bool {
    if let Some(choices) = schema["anyOf"].as_array() {
        return choices.iter().any(|schema| fits(row, schema));
    }
    let is_declared = |(name, value): (&String, &Value)| {
        let kind = match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "number",
            Value::Number(_) => "integer",
            _ => "string",
        };
        let declared = &schema["properties"][name]["type"];
        declared == kind || declared.as_array().is_some_and(|kinds| kinds.contains(&kind.into()))
    };
    row.as_object().unwrap().iter().all(is_declared)
        && schema["required"].as_array().unwrap().iter().all(|name| row.get(name.as_str().unwrap()).is_some())
}

fn every_page_has_the_commands_rows(db: TestDatabase) {
    let db = with_market(db);
    run(&db, &["wallet", "add", &address("alice"), "--label", "al"]).exits(0);
    let server = serve(&db, &[]);
    let (moon, pool) = (address("moon"), address("moon_pool"));
    let lines = [
        "trades",
        &format!("trades --pair=SOL/{moon} --side=buy --min-amount=3 --max-amount=20 --names"),
        &format!("trades --pool={pool} --venue=raydium_cpmm --slots=5002..5009 --min-usd=500 --max-usd=3000"),
        "swaps --trader=al --since=2026-01-15T13:01:00Z --until=1768482300",
        "swaps --failed",
        &format!("transfers --mint={moon}"),
        "launches --names",
        "candles",
        &format!("candles --pool={pool} --resolution=1s"),
        "candles --mint=USDC --resolution=15m",
        "top tokens --names",
        "top pools",
        "top traders",
    ];
    compare(&db, &server, &lines, 2);

    let signature = parsed(&printed(&db, "swaps --limit=1")[0])["signature"].as_str().unwrap().to_owned();
    let reports = [
        ("status".into(), "status".into()),
        (format!("transactions/{signature}"), format!("show {signature}")),
        ("wallets/al?slots=5003..&limit=4".into(), "wallet show al --slots 5003.. --limit 4".into()),
        (format!("wallets/{}/pnl", address("bob")), format!("wallet pnl {}", address("bob"))),
    ];
    for (path, line) in &reports {
        assert_eq!([server.get(&format!("/api/v1/{path}")).is(200).body], printed(&db, line)[..], "{line}");
    }
    for (path, line) in [
        ("wallets?", "wallet list"),
        ("programs?", "programs"),
        ("programs?discriminators=0", "programs --discriminators 0"),
        ("programs?undeclared", "programs --undeclared"),
    ] {
        let items =
            Vec::from_iter(all_pages(&server, &format!("/api/v1/{path}"), 2).iter().map(|item| parsed(item)));
        assert_eq!(Value::from(items), parsed(&printed(&db, line)[0]), "{line}");
    }

    // What is kept between requests follows the store. Only one that was slow may lag, and it says so.
    run_on(&db, &["ingest", "-"], &market::lines(STORED..STORED + 3)).exits(0);
    for (path, line) in &reports {
        let fresh = || {
            Some(server.get(&format!("/api/v1/{path}")).is(200))
                .filter(|reply| !reply.headers.contains_key("age"))
        };
        kb_sol_testkit::wait_until(|| {
            fresh().is_some_and(|reply| {
                assert_eq!([reply.body], printed(&db, line)[..], "{line}");
                true
            })
        });
    }
}

#[test]
fn every_page_has_the_commands_rows_on_sqlite() {
    every_page_has_the_commands_rows(TestDatabase::sqlite());
}

#[test]
fn every_page_has_the_commands_rows_on_postgres() {
    every_page_has_the_commands_rows(TestDatabase::postgres());
}

#[test]
fn a_cursor_outlives_its_row_and_the_store_is_left_as_it_was() {
    let db = TestDatabase::sqlite();
    ingest_sample(&db);
    let (server, expected) = (serve(&db, &[]), printed(&db, "transfers"));
    let first = server.get("/api/v1/transfers?limit=1").is(200).json();
    let signature = first["items"][0]["signature"].as_str().unwrap();
    db.execute(&format!(
        "DELETE FROM kb_sol_mat_transfer_events WHERE signature = '{signature}' AND transfer_index = 0"
    ));
    let before = db.content();
    let rest = server
        .get(&format!("/api/v1/transfers?limit=1000&after={}", first["next"].as_str().unwrap()))
        .is(200);
    assert_eq!(rest.json()["items"], Value::from_iter(expected[1..].iter().map(|row| parsed(row))));
    assert_eq!(db.content(), before);
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn real_rows_are_the_same_over_every_page_and_each_transaction_has_a_page() {
    let db = TestDatabase::sqlite();
    run(&db, &["ingest", text(&corpus("markets"))]).exits(0);
    let server = serve(&db, &[]);
    let lines = [
        "trades",
        "swaps",
        "transfers",
        "launches",
        "launches --graduations",
        "liquidity",
        "candles",
        "top pools",
    ];
    compare(&db, &server, &lines, 37);
    let undeclared = all_pages(&server, "/api/v1/programs?undeclared", 2);
    assert!(!undeclared.is_empty());
    assert_eq!(
        [format!("[{}]", undeclared.join(","))],
        printed(&db, "programs --undeclared --limit 10000")[..]
    );
    for signature in db.column("SELECT signature FROM kb_sol_core_transactions") {
        server.get(&format!("/tx/{signature}")).is(200);
    }
}
