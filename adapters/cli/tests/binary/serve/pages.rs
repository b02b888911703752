//! What needs no browser to see.

use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::market;
use kb_sol_testkit::script::address;

use super::{serve, with_market};
use crate::{extract_sample, run};

#[test]
fn the_search_box_leads_to_each_kind_of_page() {
    let db = with_market(TestDatabase::postgres());
    let [moon, pool, alice] = ["moon", "moon_pool", "alice"].map(address);
    run(&db, &["wallet", "add", &alice, "--label", "al"]).exits(0);
    let signature =
        market::transactions(4..5)[0].0["transaction"]["signatures"][0].as_str().unwrap().to_owned();
    let (server, program) = (serve(&db, &[]), kb_sol_testkit::swaps::JUPITER);
    let sol = "So11111111111111111111111111111111111111112";
    let cases = [
        (format!("+{signature}+"), format!("/tx/{signature}")),
        (moon.clone(), format!("/token/{moon}")),
        ("sol".into(), format!("/token/{sol}")),
        (format!("{moon}/SOL"), format!("/pair/{moon}/{sol}")),
        (format!("{moon}+/+%24sol"), format!("/pair/{moon}/{sol}")),
        (pool.clone(), format!("/pool/{pool}")),
        (alice.clone(), format!("/wallet/{alice}")),
        ("al".into(), format!("/wallet/{alice}")),
        (program.into(), format!("/program/{program}")),
        ("5,001".into(), "/slot/5001".into()),
        (String::new(), "/".into()),
    ];
    for (text, path) in cases {
        assert_eq!(server.get(&format!("/search?q={text}")).is(303).headers["location"], path);
        let policy = &server.get(&path).is(200).headers["content-security-policy"];
        assert!(policy.starts_with("default-src 'none'; script-src 'self'; style-src 'self';"), "{policy}");
    }
    assert!(server.get("/search?q=%24moon").is(200).body.contains(&format!("/token/{moon}")));
    server.get("/search?q=%00nothing").is(404);
}

#[test]
fn a_page_past_the_end_is_the_last_and_a_price_is_dated_or_its_lack_explained() {
    let db = with_market(TestDatabase::sqlite());
    let (server, moon) = (serve(&db, &[]), address("moon"));
    let body = |path: &str| server.get(path).is(200).body;
    for path in [format!("/wallet/{}", address("alice")), "/programs".into()] {
        assert_eq!(body(&format!("{path}?page=9")), body(&path), "{path}");
    }
    let home = body("/");
    let pairs = home.split("<section").find(|card| card.contains("Most traded pairs")).unwrap();
    assert!(pairs.contains(&format!("data-copy=\"{moon}\"")) && pairs.contains("UTC"), "{pairs}");

    let says = || {
        let page = body(&format!("/pair/{moon}/SOL"));
        ["in the minute from", "set no price", "data-candles"].map(|text| page.contains(text))
    };
    assert_eq!(says(), [true, false, true]);
    db.execute("UPDATE kb_sol_agg_pair_candles SET open = NULL, high = NULL, low = NULL, close = NULL");
    assert_eq!(says(), [false, true, true]);
}

#[test]
fn a_store_that_lacks_something_says_what_to_run() {
    let db = TestDatabase::sqlite();
    run(&db, &["migrate"]).exits(0);
    let server = serve(&db, &[]);
    for path in
        ["/", "/swaps", "/trades", "/transfers", "/launches", "/liquidity", "/transactions", "/programs"]
    {
        assert!(server.get(path).is(200).body.contains("<code>kb-sol "), "{path}");
    }
    extract_sample(&db);
    assert!(server.get("/swaps").is(200).body.contains("<code>kb-sol materialize</code>"));
}
