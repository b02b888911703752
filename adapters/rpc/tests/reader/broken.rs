use kb_sol_rpc::ReadOptions;
use kb_sol_testkit::builder::{Tx, key};
use kb_sol_testkit::{sample, sample_text};
use serde_json::json;

use crate::resavings::gzip;
use crate::{codes, only, read, read_file, refusal};

#[test]
fn a_line_cut_anywhere_costs_only_itself() {
    let line = Tx::full(1).logs(&["Program log: \"{[\\"]).json();
    for cut in 1..line.len() {
        let inputs = read(format!("{line}\n{}\n{line}\n{line}", &line[..cut]));
        assert_eq!(codes(&inputs), "ok invalid_json ok ok", "cut at {cut}");
        let refusal = inputs[1].as_ref().unwrap_err();
        assert_eq!(refusal.remedy, "save or download it again, whole");
        assert_eq!(refusal.source.origin.as_deref(), Some("test:2:1"));
    }
}

#[test]
fn a_pretty_record_cut_after_any_line_costs_only_itself() {
    let record = format!("{:#}", Tx::full(1).0);
    for (cut, _) in record.match_indices('\n') {
        let broken = &record[..cut];
        assert_eq!(codes(&read(format!("{broken}\n{record}\n"))), "invalid_json ok", "cut at {cut}");
        let array = format!("[\n{record},\n{broken},\n{record}").replace('\n', "\n  ") + "\n]";
        assert!(codes(&read(array)).starts_with("ok invalid_"), "cut at {cut}");
    }
}

#[test]
fn a_cut_off_tail_costs_only_the_last_record() {
    let line = Tx::full(1).json();
    assert_eq!(codes(&read(format!("{line}\n{}", &line[..50]))), "ok invalid_json");
    assert_eq!(codes(&read(format!("[{line},{line},{}", &line[..50]))), "ok ok invalid_json");
    assert_eq!(codes(&read(format!("[{line},{line}"))), "ok ok invalid_json");
}

#[test]
fn a_cut_off_archive_gives_what_it_still_holds_and_says_so() {
    let compressed = gzip(sample_text().as_bytes());
    let inputs = read_file("a.gz", &compressed[..compressed.len() * 3 / 4], ReadOptions::default());
    assert!(inputs.iter().flatten().count() > sample().len() / 2);
    assert!(codes(&inputs).ends_with("ok invalid_json unreadable"));
}

#[test]
fn other_text_between_records_is_refused_alone() {
    let line = Tx::full(1).json();
    assert_eq!(
        codes(&read(format!("curl: (56) failure\n<html>\n{line}\n[INFO] done\n{line}"))),
        "invalid_json ok invalid_json ok"
    );
    assert_eq!(codes(&read(format!("[{line},null,{line},42,{line}]"))), "ok null_result ok invalid_json ok");
    assert_eq!(codes(&read([&b"{\"a\": \"\xff\"}\n"[..], line.as_bytes()].concat())), "invalid_json ok");
}

#[test]
fn deep_nesting_is_refused() {
    let line = Tx::full(1).json();
    for opener in ["[", "{\"a\":", "{\"a\":["] {
        let inputs = read(format!("{}\n{line}", opener.repeat(100_000)));
        assert_eq!(codes(&inputs), "invalid_json ok");
        assert!(inputs[0].as_ref().unwrap_err().cause.contains("nested"));
    }
}

#[test]
fn input_over_a_limit_is_refused_and_not_kept() {
    let long_log = Tx::full(1).logs(&[&"x".repeat(8 << 20)]);
    let long_data =
        Tx::full(1).with("/meta/innerInstructions/0/instructions/0/data", "2".repeat(16 * 1024 + 1));
    for (tx, limit) in [(long_log, "8 MiB"), (long_data, "16 KiB")] {
        let refusal = refusal(tx.0);
        assert_eq!((refusal.code, &refusal.payload), ("too_large", &None));
        assert!(refusal.cause.contains(limit), "{refusal}");
    }
}

#[test]
fn a_file_of_something_else_is_given_up() {
    let inputs = read("{}\n".repeat(100_000));
    assert_eq!((inputs.len(), inputs[1000].as_ref().unwrap_err().code), (1001, "unreadable"));
}

#[test]
fn a_large_refused_record_is_not_held() {
    let padded = |mebibytes: usize| {
        let transactions = [Tx::full(1).logs(&[&"x".repeat(mebibytes << 20)]).0];
        refusal(json!({"parentSlot": 1, "transactions": transactions}))
    };
    assert_eq!(
        [padded(7), padded(8)].map(|refusal| (refusal.code, refusal.payload.is_some())),
        [("no_slot", true), ("no_slot", false)]
    );
}

#[test]
fn an_archive_is_called_by_its_name() {
    let mut tar = b"dump/1001.json".to_vec();
    tar.resize(257, 0);
    tar.extend(b"ustar\x0000");
    tar.resize(512, 0);
    tar.extend(sample_text().bytes());
    for (name, bytes, words) in [
        ("dump.tar.gz", gzip(&tar), "this is a tar archive; unpack it"),
        ("dump.tar", tar, "this is a tar archive; unpack it"),
        ("dump.zip", b"PK\x03\x04\x14\0".to_vec(), "this is a zip archive; unpack it"),
        ("dump.json", gzip(b"{}"), "this is gzip data; give it as a file whose name ends in .gz"),
        ("dump.car", b"\x0a\xa1\x67version\x02".to_vec(), "this is a CAR archive of version 2"),
        (
            "notes.json",
            b"[INFO] mustard ".repeat(30).split_off(7),
            "this is not a JSON object; give a getTransaction",
        ),
    ] {
        let refusal = only(read_file(name, bytes, ReadOptions::default())).unwrap_err();
        assert!(refusal.to_string().contains(words), "{refusal}");
    }
}

#[test]
fn the_remedy_fits_the_cause() {
    let parsed = json!([{"pubkey": key(1), "signer": true}]);
    let error = |code: i32| json!({"jsonrpc": "2.0", "error": {"code": code, "message": ""}});
    for (json, words) in [
        (Tx::new(1).with("/meta/fee", "free").0, "save the node's reply unchanged"),
        (Tx::new(1).with("/meta/fee", 2e16).0, "meta.fee: an integer of 2^53 or more was saved as a float"),
        (Tx::new(1).with("/slot", -1).0, "slot: expected an unsigned integer"),
        (Tx::new(1).with("/transaction", json!(["AQ==", "base64"])).0, "save the node's reply unchanged"),
        (Tx::new(1).with("/version", 2).0, "upgrade kb-sol"),
        (json!({"signature": key(1), "slot": 5, "memo": null}), "fetch it with getTransaction"),
        (error(-32015), "maxSupportedTransactionVersion"),
        (error(-32009), "the slot was skipped"),
    ] {
        let refusal = refusal(json).to_string();
        assert!(refusal.contains(words) && !refusal.contains("base64"), "{refusal}");
    }
    // solana-go's parsed blocks have names in capitals.
    let entry = json!({"Slot": 5, "Transaction": {"message": {"accountKeys": parsed}}, "Meta": null});
    assert!(
        refusal(entry).to_string().contains("jsonParsed, which drops instruction bytes; fetch it again with")
    );
}
