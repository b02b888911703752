//! Databases that earlier releases wrote still open, whole. Their files are never regenerated.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use kb_sol_testkit::databases::{CORE_TABLES, Cluster, LEDGER, RAW, TestDatabase};
use kb_sol_testkit::repository;
use serde_json::Value;

use crate::tail::{Reader, listed};
use crate::{command, feed, run};

kb_sol_testkit::on_both_backends!(
    a_database_of_the_first_schema_opens_whole,
    a_migration_drops_a_secret_and_converts_milliseconds
);

fn unpacked(name: &str) -> Vec<u8> {
    zstd::decode_all(std::fs::File::open(repository("adapters/cli/tests/released").join(name)).unwrap())
        .unwrap()
}

pub(crate) fn restore_first_schema(db: &TestDatabase) {
    if db.is_postgres() {
        db.execute(&String::from_utf8(unpacked("schema-1.postgres.sql.zst")).unwrap());
    } else {
        std::fs::write(&db.url, unpacked("schema-1.sqlite.zst")).unwrap();
    }
}

fn a_database_of_the_first_schema_opens_whole(db: &TestDatabase) {
    restore_first_schema(db);
    let tables =
        [&[RAW, LEDGER, "kb_sol_obs_transaction_observations", "kb_sol_ops_quarantine"][..], &CORE_TABLES]
            .concat();
    let counts = || tables.iter().map(|table| db.count(table)).collect::<Vec<_>>();
    let before = counts();
    assert!(before.iter().all(|count| *count > 0));

    assert_eq!(run(db, &["verify"]).exits(0).out, "Verification: 36 sound.\n");
    run(db, &["migrate"]).exits(0);
    assert_eq!(counts(), before);
    assert_eq!(run(db, &["status", "--json"]).exits(0).json()["is_healthy"], true);
    assert_eq!(run(db, &["verify"]).exits(0).out, "Verification: 36 sound.\n");
    assert_eq!(run(db, &["export"]).exits(0).out.into_bytes(), unpacked("schema-1.export.jsonl.zst"));
    assert_eq!(run(db, &["extract", "--force"]).exits(0).out, "Extraction: 36 extracted.\n");
}

fn a_migration_drops_a_secret_and_converts_milliseconds(db: &TestDatabase) {
    restore_first_schema(db);
    let keypair = format!("{:?}", Vec::from_iter(100..164));
    let bytes = if db.is_postgres() { "BYTEA" } else { "BLOB" };
    db.execute(&format!(
        "INSERT INTO kb_sol_ops_quarantine (content_hash, reason, message, origin, payload)
         VALUES ('{}', 'not_a_transaction', 'found {keypair}', 'id.json', CAST('{keypair}' AS {bytes}))",
        kb_sol_engine::Digest::of(&keypair)
    ));
    let times = || {
        [RAW, CORE_TABLES[0]]
            .map(|table| db.column(&format!("SELECT block_time FROM {table} ORDER BY signature")))
    };
    let before = times();
    for table in [RAW, CORE_TABLES[0]] {
        db.execute(&format!("UPDATE {table} SET block_time = block_time * 1000 WHERE slot < 1005"));
    }
    assert_ne!(times(), before);

    run(db, &["migrate"]).exits(0);
    assert_eq!(times(), before);
    let kept = db.rows("SELECT * FROM kb_sol_ops_quarantine WHERE origin = 'id.json'").remove(0);
    assert!(kept["payload"].is_null() && kept["reason"] == "not_a_transaction", "{kept}");
    let traces = [keypair[..20].to_owned(), kb_sol_engine::Digest::of(&keypair).to_string()];
    let file = if db.is_postgres() { Vec::new() } else { std::fs::read(&db.url).unwrap() };
    let stored = kept.to_string() + &String::from_utf8_lossy(&file);
    assert!(!traces.iter().any(|trace| stored.contains(trace)));
}

fn of_release(name: &str) -> Vec<u8> {
    let folder =
        std::env::var_os("KB_SOL_RELEASED").expect("KB_SOL_RELEASED must name the folder of releases");
    let (file, mut bytes) =
        (std::fs::File::open(Path::new(&folder).join("6a7788d").join(name)).unwrap(), Vec::new());
    flate2::read::GzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
#[ignore = "needs KB_SOL_RELEASED"]
fn the_last_releases_sqlite_file_opens_whole() {
    let db = TestDatabase::sqlite();
    std::fs::write(&db.url, of_release("sqlite.db.gz")).unwrap();
    assert_opens_whole(&db);
}

#[test]
#[ignore = "needs KB_SOL_RELEASED"]
fn a_stale_candle_of_the_last_release_is_not_taken_for_a_pruned_one() {
    let db = TestDatabase::sqlite();
    std::fs::write(&db.url, of_release("sqlite.db.gz")).unwrap();
    // This is what a replacement left until the next `materialize`.
    db.execute(
        "INSERT INTO kb_sol_ops_stale_markets (pool, base_mint, quote_mint, block_time)
         SELECT pool, base_mint, quote_mint, block_time FROM kb_sol_mat_trade_events;
         CREATE TABLE gone AS SELECT base_mint, quote_mint, block_time / 60 * 60 AS start_time FROM kb_sol_mat_trade_events;
         DELETE FROM kb_sol_mat_trade_events",
    );
    let ghosts = || db.count("kb_sol_agg_pair_candles NATURAL JOIN gone WHERE resolution = '1m'");
    assert!(ghosts() > 0);
    run(&db, &["migrate"]).exits(0);
    assert!(ghosts() == 0 && db.count("kb_sol_agg_pair_candles") > 0);
}

#[test]
#[ignore = "needs KB_SOL_RELEASED"]
fn the_last_releases_postgresql_dump_opens_whole() {
    let cluster = Cluster::start(&[]);
    let db = cluster.database();
    let programs = Command::new(repository("scripts/find-postgres")).output().unwrap().stdout;
    let mut psql = Command::new(Path::new(String::from_utf8(programs).unwrap().trim()).join("psql"));
    psql.args(["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--dbname", &db.url]);
    psql.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    feed(psql, &String::from_utf8(of_release("postgres.sql.gz")).unwrap()).exits(0);
    let schema = db.schema.as_ref().unwrap();
    db.execute(&format!("DROP SCHEMA {schema}; ALTER SCHEMA public RENAME TO {schema}"));
    assert_opens_whole(&db);
}

/// It is read as it is, once it is migrated, and once every stage has caught up.
fn assert_opens_whole(db: &TestDatabase) {
    let record: Value = serde_json::from_slice(&of_release("record.json.gz")).unwrap();
    let tables = [
        RAW,
        "kb_sol_obs_transaction_observations",
        "kb_sol_ops_quarantine",
        "kb_sol_decode_idls",
        "kb_sol_wallet_accounts",
        "kb_sol_mat_route_events",
    ];
    let surface = |line: &str| serde_json::from_str::<Value>(line).unwrap()["surface"].take();
    let surfaces = Vec::from_iter(run(db, &["trades", "--json"]).exits(0).out.lines().map(surface));
    let summary = || {
        assert_eq!(feed(command(&db.url, &["export"]), "").out, record["export"].as_str().unwrap());
        assert_eq!(run(db, &["verify", "--json"]).exits(0).json()["checked"], db.count(RAW));
        let candles = run(db, &["candles", "--resolution", "1d", "--json"]).exits(0).out;
        let candles: Vec<Value> = candles.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let volume = |side: &Value| side.as_str().unwrap().parse::<u128>().unwrap();
        let total: u128 =
            candles.iter().map(|day| volume(&day["base_volume"]) + volume(&day["quote_volume"])).sum();
        let trades = run(db, &["trades", "--json"]).exits(0).out;
        let trades = trades.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        // Catching up adds the trades of the venues that the release lacked, and nothing else.
        let (trades, added): (Vec<_>, Vec<_>) =
            trades.partition(|trade| surfaces.contains(&trade["surface"]));
        let timed = added.iter().filter(|trade| !trade["block_time"].is_null());
        let volume = total
            - timed.map(|new| volume(&new["input_amount"]) + volume(&new["output_amount"])).sum::<u128>();
        let wallet = run(db, &["wallet", "list", "--json"]).exits(0).json()[0]["address"].clone();
        let mut activity = run(db, &["wallet", "show", wallet.as_str().unwrap(), "--json"]).exits(0).json();
        // Only the migration finds out what was pruned.
        activity["history"].take();
        let counts = Vec::from_iter(tables.iter().chain(&CORE_TABLES).map(|table| db.count(table)));
        assert!(volume > 0 && !trades.is_empty() && counts.iter().all(|count| *count > 0));
        (counts, trades.len(), volume, activity)
    };
    let before = summary();
    run(db, &["tail"]).exits(2).says("kb-sol migrate");
    let status = run(db, &["status", "--json"]).json();
    assert_eq!(status["schema"]["pending_migrations"][0], "0000kbsol0004");
    run(db, &["migrate"]).exits(0);
    assert_eq!(run(db, &["status", "--json"]).exits(0).json()["is_healthy"], true);
    assert_eq!(summary(), before);
    let mut reader = Reader::default();
    reader.catch_up(db, &[]);
    assert_eq!(reader.rows, listed(db, &[]));
    assert_pools_have_their_pruned_candles(db);
    run(db, &["materialize"]).exits(0);
    assert!(["transfer", "swap"].iter().all(|table| db.count(&format!("kb_sol_mat_{table}_events")) > 0));
    assert_eq!(db.count("kb_sol_mat_trade_events WHERE swap_index IS NULL"), 0);
    for command in ["extract", "materialize"] {
        run(db, &[command]).exits(0);
    }
    reader.catch_up(db, &[]);
    assert_eq!(reader.rows, listed(db, &[]));
    assert_eq!(summary(), before);
}

/// The release kept no pool with a candle. Where the pair has one pool, the minute is that pool's.
fn assert_pools_have_their_pruned_candles(db: &TestDatabase) {
    let pruned =
        db.rows("SELECT pool, start_time, close FROM kb_sol_agg_pruned_candles WHERE pool IS NOT NULL");
    assert!(!pruned.is_empty());
    for minute in pruned {
        let (pool, start) = (minute["pool"].as_str().unwrap(), minute["start_time"].to_string());
        let candles = run(db, &["candles", "--json", "--pool", pool, "--since", &start]).exits(0).out;
        let candle: Value = serde_json::from_str(candles.lines().next().unwrap()).unwrap();
        assert!(
            candle["start_time"] == minute["start_time"] && candle["buy_base_volume"].is_null(),
            "{candle}"
        );
        // Each has one trade, so its mean is its close.
        let ratio = candle["vwap"].as_f64().unwrap() / minute["close"].as_f64().unwrap();
        assert!((ratio - 1.0).abs() < 1e-9, "{candle}");
    }
}
