use kb_sol_rpc::ReadOptions;
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::{sample, sample_text};

use crate::resavings::gzip;
use crate::{codes, read, read_file, refusal};

#[test]
fn a_line_cut_anywhere_costs_only_itself_and_is_kept() {
    let line = Tx::full(1).logs(&["Program log: \"{[\\"]).json();
    for cut in 1..line.len() {
        let inputs = read(format!("{line}\n{}\n{line}\n{line}", &line[..cut]));
        assert_eq!(codes(&inputs), "ok invalid_json ok ok", "cut at {cut}");
        let refusal = inputs[1].as_ref().unwrap_err();
        assert_eq!(refusal.payload.as_deref().map(<[u8]>::trim_ascii), Some(line[..cut].trim().as_bytes()));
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
