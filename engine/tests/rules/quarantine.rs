use kb_sol_engine::canonical::{MAX_QUARANTINED_BYTES, may_quarantine};
use kb_sol_testkit::builder::{Tx, base58};
use kb_sol_testkit::execution::encoded;
use kb_sol_testkit::{helius_notification, sample};
use serde_json::json;

use crate::canonical;

fn secret() -> Vec<u8> {
    (100..164).collect()
}

#[test]
fn a_transaction_or_a_block_is_kept_in_any_envelope_however_wrong_its_fields() {
    for result in sample() {
        let entry = json!({"transaction": result["transaction"], "meta": result["meta"]});
        let block =
            json!({"parentSlot": 9, "blockhash": "x", "rewards": [{}], "transactions": [entry, entry]});
        for json in [
            json!({"jsonrpc": "2.0", "id": "a", "result": result}),
            helius_notification(&result),
            json!({"params": {"result": {"context": {"slot": 10}, "value": {"err": null, "block": block}}}}),
            json!({"result": {"data": [result], "paginationToken": "10:0"}}),
            json!({"canonical_hash": "0", "commitment": "confirmed", "canonical": canonical(&result)}),
            Tx(result).with("/meta/fee", "free").with("/version", "new").0,
        ] {
            assert!(may_quarantine(json.to_string().as_bytes()), "{json}");
        }
    }
    assert!(may_quarantine(encoded(&Tx::new(1).0, "base64").to_string().as_bytes()));
}

#[test]
fn a_secret_is_never_kept_even_beside_a_transaction() {
    let (bytes, text, line) = (json!(secret()), base58(secret()), Tx::full(1).json());
    let mut inputs = vec![
        bytes.to_string(),
        text.clone(),
        json!(text).to_string(),
        format!("RPC_URL=https://example.com\nPRIVATE_KEY={text}\n"),
        "abandon ".repeat(11) + "about",
        json!({"publicKey": "a", "secretKey": bytes}).to_string(),
        json!({"slot": 1, "signature": text, "transaction": text}).to_string(),
        json!({"meta": {"name": "wallet"}, "message": "hello", "data": bytes}).to_string(),
        json!([Tx::full(1).0, bytes]).to_string(),
        json!({"transactions": [Tx::full(1).0], "wallet": {"key": text}}).to_string(),
        Tx::full(1).with("/secretKey", bytes.clone()).json(),
        Tx::full(1).with("/wallet", json!({"secretKey": {"0": 100, "1": 101}})).json(),
        Tx::full(1).with("/transaction/signer", text.clone()).json(),
        format!("{line}\n{bytes}"),
    ];
    for cut in 0..line.len() {
        inputs.extend([format!("{}\n{bytes}", &line[..cut]), format!("{}{text}", &line[..cut])]);
    }
    for input in inputs {
        assert!(!may_quarantine(input.as_bytes()), "{input}");
    }
    assert!(!may_quarantine(&secret()) && !may_quarantine(b""));
}

#[test]
fn protobuf_is_kept_if_it_is_whole_and_holds_a_transaction() {
    let field = |number: u8, value: &[u8]| [&[number << 3 | 2, value.len() as u8], value].concat();
    let transaction = [field(1, &[7; 64]), field(2, b"")].concat();
    let update = field(4, &[field(1, &field(3, &transaction)), vec![2 << 3, 0xe9, 0x07]].concat());
    assert!(may_quarantine(&update));
    assert!(!may_quarantine(&update[..update.len() - 1]));
    assert!(!may_quarantine(&field(1, &secret())));
}

#[test]
fn nothing_over_the_limit_is_kept() {
    let mut bytes = Tx::new(1).json().into_bytes();
    bytes.resize(MAX_QUARANTINED_BYTES, b' ');
    assert!(may_quarantine(&bytes));
    bytes.push(b' ');
    assert!(!may_quarantine(&bytes));
}
