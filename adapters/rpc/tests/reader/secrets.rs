//! What lies in a folder beside transactions leaves no trace in a refusal.

use kb_sol_testkit::builder::{Tx, base58};
use serde_json::{Value, json};

use crate::read;

/// Files that hold a key of 64 bytes or twelve words, made from `seed`. Every seed gives the same lengths.
fn files_with_a_secret(seed: u8) -> Vec<String> {
    let bytes: Vec<u8> = (0..64).map(|n| 100 + seed + n).collect();
    let (list, text) = (json!(bytes), base58(&bytes));
    let (words, line) = (["abandon ", "zebrass "][usize::from(seed % 2)].repeat(12), Tx::full(1).json());
    let mut files = vec![
        format!("PRIVATE_KEY={text}\nRPC=https://example.com/?api-key={text}"),
        format!("{}\n{list}\n", &line[..line.len() / 2]),
        format!("{}\n{list}\n{line}", &line[..line.find("[").unwrap()]),
        format!("{}{text}", &line[..line.find("[\"").unwrap() + 2]),
        format!("{list}\n{line}"),
        json!(json!({"secretKey": list}).to_string()).to_string(),
        words.clone(),
    ];
    for secret in [list, text.clone().into(), words.into(), json!({"secretKey": text}), json!({&text: 1})] {
        files.extend([
            secret.to_string(),
            format!("{secret:#}"),
            Tx::full(1).with("/slot", Value::Null).with("/wallet", json!({"key": secret})).json(),
        ]);
        let names =
            "slot blockTime result error value transaction transactions canonical message meta version data";
        for name in names.split(' ') {
            files.push(json!({name: secret}).to_string());
            files.push(json!({"format": 1, "message": {}, name: secret}).to_string());
            files.push(json!({"transaction": "", name: secret}).to_string());
        }
    }
    files
}

#[test]
fn a_refusal_is_the_same_whatever_the_secret() {
    for (one, other) in files_with_a_secret(0).into_iter().zip(files_with_a_secret(51)) {
        let refusals = |file: &str| -> Vec<_> {
            let refusals = read(file).into_iter().filter_map(Result::err);
            refusals.map(|refusal| (refusal.to_string(), refusal.signature, refusal.payload)).collect()
        };
        let found = refusals(&one);
        assert!(!found.is_empty() && found.iter().all(|(.., payload)| payload.is_none()), "{one}");
        assert_eq!(found, refusals(&other), "{one}");
    }
}
