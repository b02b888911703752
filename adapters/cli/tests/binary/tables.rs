//! `--tables`: a store that leaves tables out, and fills them in later.

use kb_sol_testkit::builder::signature;
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, TestDatabase};
use kb_sol_testkit::market;
use kb_sol_testkit::served::Served;

use crate::{command, run, run_on, text};

kb_sol_testkit::on_both_backends!(
    markets_has_the_same_market_rows_and_can_be_filled_in,
    what_needs_only_documents_works_and_the_rest_names_its_table,
    verify_checks_the_rows_that_there_are,
    fewer_tables_take_nothing_from_what_is_stored,
    rows_outlive_a_document_and_work_resumes_when_it_is_back,
    work_that_needs_a_document_is_done_before_it_goes,
    a_deleted_transaction_first_gives_its_trades_to_the_candles,
    what_is_not_filled_in_yet_is_a_gap_and_a_banner,
    a_replaced_transaction_keeps_its_tables,
    a_limit_is_spent_on_what_can_be_filled_in,
    a_selection_fails_only_at_a_document_that_it_needs_and_lacks,
    a_document_that_cannot_be_filled_in_from_is_skipped,
);

const MARKET_TABLES: [&str; 7] = [
    "kb_sol_mat_trade_events",
    "kb_sol_mat_route_events",
    "kb_sol_mat_swap_events",
    "kb_sol_mat_transfer_events",
    "kb_sol_mat_launch_events",
    "kb_sol_agg_pair_candles",
    "kb_sol_catalog_tokens",
];
const OTHER_TABLES: [&str; 8] = [
    CORE_TABLES[1],
    CORE_TABLES[2],
    CORE_TABLES[3],
    CORE_TABLES[4],
    CORE_TABLES[5],
    "kb_sol_decode_decoded_events",
    "kb_sol_mat_failed_swap_events",
    "kb_sol_obs_instruction_observations",
];
const TOKEN_PROGRAM: &str = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA";

fn rows(db: &TestDatabase, tables: &[&str]) -> Vec<String> {
    db.dump(tables, &["id", "created_at", "updated_at"])
}

fn out(db: &TestDatabase, line: &str) -> String {
    run(db, &Vec::from_iter(line.split(' '))).exits(0).out
}

fn serve(db: &TestDatabase) -> Served {
    let mut serve = command(&db.url, &["serve"]);
    serve.env_remove("KB_SOL_SERVE_TOKEN");
    Served::start(serve)
}

/// Fills `db` with `--tables markets`, and gives a store that has every table of the same transactions.
fn fill(db: &TestDatabase) -> TestDatabase {
    let whole = db.another();
    run_on(&whole, &["ingest", "-"], &market::lines(0..24)).exits(0);
    run_on(db, &["ingest", "-", "--tables", "markets"], &market::lines(0..10)).exits(0);
    run_on(db, &["ingest", "-"], &market::lines(10..24)).exits(0);
    whole
}

fn markets_has_the_same_market_rows_and_can_be_filled_in(db: &TestDatabase) {
    let whole = fill(db);
    assert!(MARKET_TABLES.iter().chain(&OTHER_TABLES).all(|table| whole.count(table) > 0));
    assert_eq!(
        (rows(db, &MARKET_TABLES), rows(db, &OTHER_TABLES)),
        (rows(&whole, &MARKET_TABLES), Vec::new())
    );
    assert!(out(db, "status").contains("tables        markets\n"));
    assert_eq!(out(db, "extract"), "Extraction: nothing to do.\n");

    let cursor = run(db, &["tail", "--from-end"]).exits(0).err;
    run_on(db, &["ingest", "-", "--tables", "markets,logs"], "").says("`kb-sol extract` fills in");
    let status = run(db, &["status", "--json"]).exits(0).json();
    assert!(status["tables"] == "markets,logs" && status["unfilled"] == 24, "{status}");
    out(db, "extract");
    assert_eq!(rows(db, &OTHER_TABLES), rows(&whole, &[CORE_TABLES[4]]));
    // No market row was written again.
    assert_eq!(run(db, &["tail", "--from-end"]).exits(0).err, cursor);

    out(db, "extract --tables all");
    let all = [&MARKET_TABLES[..], &OTHER_TABLES].concat();
    assert_eq!(rows(db, &all), rows(&whole, &all));
    assert_eq!(
        db.count("kb_sol_ops_work_queue") + db.count("kb_sol_core_transactions WHERE omitted_tables > 0"),
        0
    );
}

fn what_needs_only_documents_works_and_the_rest_names_its_table(db: &TestDatabase) {
    let whole = fill(db);
    let trader = db.column("SELECT min(trader) FROM kb_sol_mat_swap_events").remove(0);
    for line in [
        format!("show {}", signature(5004)),
        format!("export --program {TOKEN_PROGRAM}"),
        format!("export --account {trader} --limit 3"),
        format!("swaps --trader {trader} --json"),
        format!("replay --stage materialize --program {TOKEN_PROGRAM} --module kb_sol_mat_transfer_events"),
        "replay --stage materialize --surface pump_fun --dry-run".into(),
    ] {
        let expected = out(&whole, &line);
        assert!(!expected.is_empty());
        assert_eq!(out(db, &line), expected, "{line}");
    }
    for line in ["materialize --force", "decode --force", "materialize", "extract --force"] {
        out(db, line);
    }
    assert_eq!(
        (rows(db, &MARKET_TABLES), rows(db, &OTHER_TABLES)),
        (rows(&whole, &MARKET_TABLES), Vec::new())
    );

    run(db, &["wallet", "show", &trader])
        .exits(2)
        .says("extract --tables markets,account_keys,balance_changes");
    run(db, &["wallet", "pnl", &trader]).exits(2).says("does not keep");
    run(db, &["programs"]).exits(2).says("instructions and events");
    run(db, &["swaps", "--failed"]).exits(2).says("failed_swaps");
    run(db, &["tail", "--kind", "failed-swaps"]).exits(2).says("failed_swaps");
    run(db, &["extract", "--tables", "trade"]).exits(2).says("trades, swaps");

    run(db, &["decode"]).exits(0).says("does not keep events");

    let server = serve(db);
    for path in ["/".into(), "/transactions".into(), format!("/tx/{}", signature(5004))] {
        server.get(&path).is(200);
    }
    assert!(server.get(&format!("/wallet/{trader}")).is(200).body.contains("does not keep"));
    server.get(&format!("/api/v1/wallets/{trader}")).is(409);
}

fn verify_checks_the_rows_that_there_are(db: &TestDatabase) {
    run(db, &["ingest", "--tables", "logs", text(&kb_sol_testkit::sample_path())]).exits(0);
    assert_eq!(out(db, "verify"), "Verification: 36 sound.\n");
    db.execute(
        "UPDATE kb_sol_core_logs SET text = 'edited' WHERE id = (SELECT max(id) FROM kb_sol_core_logs)",
    );
    assert!(run(db, &["verify"]).exits(1).out.contains("graph_mismatch"));
    assert!(out(db, "verify --repair").contains("1 repaired") && db.count(CORE_TABLES[1]) == 0);
}

fn fewer_tables_take_nothing_from_what_is_stored(db: &TestDatabase) {
    run_on(db, &["ingest", "-"], &market::lines(0..10)).exits(0);
    let all = [&MARKET_TABLES[..], &OTHER_TABLES].concat();
    let before = rows(db, &all);
    run_on(db, &["ingest", "-", "--tables", "none"], &market::lines(12..24)).exits(0);
    for line in ["extract --force", "materialize --force"] {
        out(db, line);
    }
    assert_eq!(rows(db, &all), before);
    run(db, &["candles"]).exits(2).says("--tables trades");
    out(db, "extract --tables swaps");
    run(db, &["tail", "--kind", "swaps", "--min-usd", "1"]).exits(2).says("needs trades");
}

fn rows_outlive_a_document_and_work_resumes_when_it_is_back(db: &TestDatabase) {
    let (whole, folder) = (fill(db), tempfile::tempdir().unwrap());
    let archive = folder.path().join("archive.jsonl.zst");
    run(db, &["prune", "--slots", "0..", "--archive", text(&archive)]).exits(0);
    out(db, "verify");
    run(db, &["show", &signature(5004)]).exits(1).says("archived or purged");
    run(db, &["materialize", "--force"]).exits(1).says("document_gone");
    assert_eq!(db.count(&format!("{LEDGER} WHERE status = 'replay_requested'")), 0);
    assert!(db.count(&format!("{LEDGER} WHERE error_code = 'document_gone'")) > 0);
    run(db, &["export", "--program", TOKEN_PROGRAM]).exits(2).says("stored without instructions");
    assert!(out(db, "replay --stage materialize --discriminator 03").contains("24 skipped"));
    assert!(out(db, "extract --tables all").contains("24 skipped"));
    assert_eq!(
        (rows(db, &MARKET_TABLES), db.count("kb_sol_ops_work_queue")),
        (rows(&whole, &MARKET_TABLES), 0)
    );

    run(db, &["ingest", text(&archive)]).exits(0);
    let all = [&MARKET_TABLES[..], &OTHER_TABLES].concat();
    assert_eq!(rows(db, &all), rows(&whole, &all));
}

fn work_that_needs_a_document_is_done_before_it_goes(db: &TestDatabase) {
    let whole = db.another();
    run_on(&whole, &["ingest", "-"], &market::lines(0..24)).exits(0);
    run_on(db, &["ingest", "-", "--tables", "none"], &market::lines(0..10)).exits(0);
    run_on(db, &["ingest", "-", "--tables", "markets", "--through", "extract"], &market::lines(10..24))
        .exits(0);
    assert!(out(db, "prune --slots 0.. --purge").contains("24 purged"));
    assert_eq!(rows(db, &MARKET_TABLES), rows(&whole, &MARKET_TABLES));
}

fn a_deleted_transaction_first_gives_its_trades_to_the_candles(db: &TestDatabase) {
    let (whole, candles) = (db.another(), [MARKET_TABLES[5]]);
    run_on(&whole, &["ingest", "-"], &market::lines(0..24)).exits(0);
    run_on(db, &["ingest", "-", "--tables", "none"], &market::lines(0..24)).exits(0);
    run_on(db, &["ingest", "-", "--tables", "trades"], "").exits(0);
    assert!(out(db, "prune --slots 0.. --delete").contains("24 deleted"));
    assert_eq!(rows(db, &candles), rows(&whole, &candles));
}

fn what_is_not_filled_in_yet_is_a_gap_and_a_banner(db: &TestDatabase) {
    fill(db);
    let trader = db.column("SELECT min(trader) FROM kb_sol_mat_swap_events").remove(0);
    run_on(db, &["ingest", "-", "--tables", "all"], "").exits(0);
    let server = serve(db);
    let is_told = || {
        let gaps = out(db, &format!("wallet show {trader} --json")).contains("not_extracted");
        (gaps, server.get("/").is(200).body.contains("stored with fewer tables"))
    };
    assert_eq!(is_told(), (true, true));
    out(db, "extract");
    assert_eq!(is_told(), (false, false));
}

fn a_replaced_transaction_keeps_its_tables(db: &TestDatabase) {
    let (whole, first) = (db.another(), market::transactions(4..5).remove(0));
    let other = first.clone().with("/slot", serde_json::json!(77)).json();
    run_on(&whole, &["ingest", "-"], &other).exits(0);
    run_on(db, &["ingest", "-"], &first.json()).exits(0);
    let replaced =
        run_on(db, &["ingest", "-", "--replace", "--tables", "none", "--no-extract"], &other).exits(0);
    out(db, "materialize");
    assert!(replaced.out.contains("1 replaced") && whole.count(CORE_TABLES[1]) > 0);
    assert_eq!(rows(db, &OTHER_TABLES), rows(&whole, &OTHER_TABLES));
}

fn a_limit_is_spent_on_what_can_be_filled_in(db: &TestDatabase) {
    run_on(db, &["ingest", "-", "--tables", "markets"], &market::lines(0..10)).exits(0);
    out(db, "prune --slots 0.. --purge");
    run_on(db, &["ingest", "-"], &market::lines(10..24)).exits(0);
    assert!(out(db, "extract --tables all --limit 5").starts_with("Extraction: 5 extracted."));
}

fn a_selection_fails_only_at_a_document_that_it_needs_and_lacks(db: &TestDatabase) {
    let rich = market::transactions(4..5).remove(0);
    let poor = rich.clone().with("/meta/logMessages", serde_json::Value::Null);
    run_on(db, &["ingest", "-", "--tables", "markets"], &(poor.json() + &market::lines(6..12))).exits(0);
    assert!(run_on(db, &["ingest", "-", "--no-extract"], &rich.json()).exits(0).out.contains("1 enriched"));
    out(db, "prune --slots 5003.. --purge");
    assert!(
        out(db, &format!("export --program {TOKEN_PROGRAM} --limit 1"))
            .contains(&signature(5004).to_string())
    );
    run(db, &["export", "--program", TOKEN_PROGRAM]).exits(2).says("in slot 5003");
}

fn a_document_that_cannot_be_filled_in_from_is_skipped(db: &TestDatabase) {
    run_on(db, &["ingest", "-", "--tables", "none"], &market::lines(0..4)).exits(0);
    run_on(db, &["ingest", "-", "--tables", "trades"], "").exits(0);
    db.execute("UPDATE kb_sol_raw_transactions SET canonical_json = '{}' WHERE slot = 5001");
    assert!(run(db, &["prune", "--slots", "0..", "--purge"]).exits(1).out.contains("3 purged, 1 skipped"));
}
