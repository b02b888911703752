use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::{corpus, files_under, sample_path};

use crate::{run, text};

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn each_refused_file_gets_its_cause_and_remedy_and_the_good_file_is_stored() {
    for (folder, cause, remedy) in
        [("json-parsed", "jsonParsed", "\"encoding\": \"base64\""), ("no-slot", "no slot", "--slot")]
    {
        for file in files_under(&corpus("refused").join(folder)) {
            let db = TestDatabase::sqlite();
            run(&db, &["ingest", text(&file), text(&sample_path())])
                .exits(1)
                .says(text(&file))
                .says(cause)
                .says(remedy);
            assert_eq!(db.count(RAW), 36);
            assert!(db.count("kb_sol_ops_quarantine WHERE payload IS NOT NULL") > 0);
        }
    }
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn the_remedy_for_a_missing_slot_works() {
    let ran = run(&TestDatabase::sqlite(), &["ingest", "--slot", "7", text(&corpus("refused/no-slot"))]);
    assert!(ran.exits(0).out.starts_with("Input: 2 new.\nExtraction: 2 extracted.\n"));
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn the_whole_corpus_verifies_on_both_backends() {
    for db in [TestDatabase::sqlite(), TestDatabase::postgres()] {
        run(&db, &["ingest", text(&corpus("rpc")), text(&corpus("web3js"))]).exits(0);
        assert_eq!(run(&db, &["verify"]).exits(0).out, "Verification: 2752 sound.\n");
        assert_eq!(db.count("kb_sol_core_transactions WHERE NOT is_vote"), 1481);
    }
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn a_curve_that_is_quoted_in_another_coin_is_priced_in_it() {
    let (db, files) = (TestDatabase::sqlite(), files_under(&corpus("markets")));
    let file = files.iter().find(|path| path.ends_with("460910106-g1fC9wYKdn.json")).unwrap();
    run(&db, &["ingest", text(file)]).exits(0);
    assert_eq!(db.column("SELECT side FROM kb_sol_mat_trade_events WHERE surface = 'pump_fun'"), ["buy"]);
}
