//! Fills `corpus/<target>/` from the sample, the test kit and the regression inputs.

use std::fs;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use kb_sol_engine::Digest;
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::archive::{self, Archive};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::execution::{Execution, encoded};
use kb_sol_testkit::{files_under, protobuf, repository, sample};
use serde_json::{Value, json};

fn main() {
    for (target, _) in kb_sol_fuzz::TARGETS {
        for file in files_under(&repository(&format!("fuzz/regressions/{target}"))) {
            save(target, fs::read(file).expect("the input is readable"));
        }
    }
    sample().iter().for_each(save_reply);
    save_envelopes(&Tx::full(1).0);
    for program in 0..7 {
        (0..48).for_each(|tag| save("native", [&[program, 4, tag][..], &[0; 80]].concat()));
    }

    for n in 0..60 {
        let rolls: Vec<_> = (0..n / 2).flat_map(|block| *Digest::of([n, block]).as_bytes()).collect();
        let count = n % 16;
        save("transaction", [&[count], &Digest::of([n]).as_bytes()[..count.into()], &rolls].concat());

        let reply = Execution::from_rolls(&rolls).reply;
        let binary = encoded(&reply, "base64");
        let text = binary["transaction"][0].as_str().expect("it is text");
        save("wire", BASE64_STANDARD.decode(text).expect("it is base64"));
        save_reply(if n % 2 == 0 { &reply } else { &binary });
    }
}

fn save_reply(reply: &Value) {
    let sighting = read_json(&reply.to_string(), &ReadOptions::default()).remove(0).expect("it is valid");
    let transaction = &sighting.transaction;
    save("reader", reply.to_string());
    save("archive", archive::protobuf_meta(reply));
    save("archive", archive::compressed(&archive::protobuf_meta(reply)));
    save("archive", archive::bincode_meta(reply, transaction.slot().is_multiple_of(2)));
    save("protobuf", protobuf::transaction_update(reply));
    save("replies", format!("T{}", json!({"id": 1, "result": reply})));
    save("replies", format!("W{}", kb_sol_testkit::helius_notification(reply)));
    save("document", transaction.to_json());
    save("text", format!("{}\n{}", transaction.signature(), transaction.hash()));
    let lines = reply["meta"]["logMessages"].as_array().into_iter().flatten();
    save("text", lines.flat_map(Value::as_str).collect::<Vec<_>>().join("\n"));
}

fn save_envelopes(reply: &Value) {
    let sighting = read_json(&reply.to_string(), &ReadOptions::default()).remove(0).expect("it is valid");
    let entry = json!({"transaction": reply["transaction"], "meta": reply["meta"]});
    let block = json!({"parentSlot": 99, "blockTime": 1_700_000_000, "transactions": [entry]});
    let line = json!({"jsonrpc": "2.0", "id": 1, "result": reply}).to_string();
    for file in [
        json!({"slot": 100, "result": block}).to_string(),
        json!({"params": {"result": {"value": {"slot": 100, "err": null, "block": block}}}}).to_string(),
        json!({"params": {"result": {"slot": 100, "transactionIndex": 3, "transaction": entry}}}).to_string(),
        json!({"result": {"data": [reply], "paginationToken": null}}).to_string(),
        json!({"rows": [line], "block_time": "2026-01-15T12:00:00Z"}).to_string(),
        json!(line).to_string(),
        encoded(reply, "base58").to_string(),
        format!("{:#}", json!([reply])),
        format!("\u{feff}{line}\r\n{line}"),
        sighting.transaction.to_json(),
        sighting.to_export_line(),
    ] {
        save("reader", file);
    }
    save("replies", format!("B{}", json!({"id": 1, "result": block})));
    let mut car = Archive::default();
    car.frame_size = 100;
    save("archive", car.block(100, 99, 1_700_000_000, std::slice::from_ref(reply)).file());
    for section in &car.sections {
        let length_bytes = if section[0] < 0x80 { 1 } else { 2 };
        save("archive", &section[length_bytes + 36..]);
    }
    let utf16 = format!("\u{feff}{line}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    save("reader", utf16);
}

fn save(target: &str, input: impl AsRef<[u8]>) {
    let folder = repository(&format!("fuzz/corpus/{target}"));
    fs::create_dir_all(&folder).expect("the corpus folder can be made");
    fs::write(folder.join(Digest::of(&input).to_string()), input).expect("the corpus is writable");
}
