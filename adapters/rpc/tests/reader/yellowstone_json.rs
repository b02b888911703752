//! Yellowstone updates, as each language turns protobuf into JSON.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use kb_sol_testkit::builder::base58;
use kb_sol_testkit::execution::Execution;
use kb_sol_testkit::{protobuf, sample};
use serde_json::{Value, json};

use crate::{codes, read, sighting};

/// Node.js's `JSON.stringify` of the update for `result`, with `bytes` for each field of bytes.
fn update(result: &Value, bytes: fn(&[u8]) -> Value) -> Value {
    let update = protobuf::transaction(result);
    let entry = update.transaction.unwrap();
    let transaction = entry.transaction.unwrap();
    let (message, list) = (transaction.message.unwrap(), |all: &[Vec<u8>]| each(all, |one| bytes(one)));
    let (header, text) = (message.header.unwrap(), |number: &u64| json!(number.to_string()));
    let meta = entry.meta.map(|meta| {
        let [pre, post] = [&meta.pre_token_balances, &meta.post_token_balances].map(|balances| {
            each(balances, |balance| {
                let amount = balance.ui_token_amount.as_ref().unwrap();
                json!({
                    "accountIndex": balance.account_index, "mint": balance.mint, "owner": balance.owner,
                    "programId": balance.program_id, "uiTokenAmount": {"amount": amount.amount, "decimals": amount.decimals},
                })
            })
        });
        let groups = each(&meta.inner_instructions, |group| {
            let calls = each(&group.instructions, |call| {
                json!({
                    "programIdIndex": call.program_id_index, "accounts": bytes(&call.accounts), "data": bytes(&call.data),
                    "stackHeight": call.stack_height,
                })
            });
            json!({"index": group.index, "instructions": calls})
        });
        json!({
            "err": meta.err.map(|error| json!({"err": bytes(&error.err)})), "fee": text(&meta.fee),
            "preBalances": each(&meta.pre_balances, text), "postBalances": each(&meta.post_balances, text),
            "innerInstructions": groups, "innerInstructionsNone": meta.inner_instructions_none,
            "logMessages": meta.log_messages, "logMessagesNone": meta.log_messages_none,
            "preTokenBalances": pre, "postTokenBalances": post,
            "loadedWritableAddresses": list(&meta.loaded_writable_addresses),
            "loadedReadonlyAddresses": list(&meta.loaded_readonly_addresses),
            "returnData": meta.return_data.map(|data| json!({"programId": bytes(&data.program_id), "data": bytes(&data.data)})),
            "returnDataNone": meta.return_data_none, "computeUnitsConsumed": meta.compute_units_consumed.as_ref().map(text),
        })
    });
    let message = json!({
        "header": {
            "numRequiredSignatures": header.num_required_signatures,
            "numReadonlySignedAccounts": header.num_readonly_signed_accounts,
            "numReadonlyUnsignedAccounts": header.num_readonly_unsigned_accounts,
        },
        "accountKeys": list(&message.account_keys), "recentBlockhash": bytes(&message.recent_blockhash),
        "instructions": each(&message.instructions, |call| {
            json!({"programIdIndex": call.program_id_index, "accounts": bytes(&call.accounts), "data": bytes(&call.data)})
        }),
        "versioned": message.versioned,
        "addressTableLookups": each(&message.address_table_lookups, |lookup| json!({
            "accountKey": bytes(&lookup.account_key), "writableIndexes": bytes(&lookup.writable_indexes),
            "readonlyIndexes": bytes(&lookup.readonly_indexes),
        })),
        "config": message.config.map(|config| {
            let [units, data, heap] = [config.compute_unit_limit, config.loaded_accounts_data_size_limit, config.heap_size]
                .map(|limit| limit.map(|limit| text(&limit.into())));
            json!({
                "priorityFee": config.priority_fee.as_ref().map(text), "computeUnitLimit": units,
                "loadedAccountsDataSizeLimit": data, "heapSize": heap,
            })
        }),
    });
    let entry = json!({
        "signature": bytes(&entry.signature), "isVote": false, "index": entry.index, "meta": meta,
        "transaction": {"signatures": list(&transaction.signatures), "message": message},
    });
    json!({"filters": ["mine"], "transaction": {"transaction": entry, "slot": text(&update.slot)}})
}

fn each<T>(items: &[T], spell: impl Fn(&T) -> Value) -> Value {
    items.iter().map(spell).collect()
}

/// Leaves out the members that have their default value, and renames the others.
fn without_defaults(value: Value, rename: fn(&str) -> String) -> Value {
    let defaults = [Value::Null, json!(0), json!(false), json!(""), json!([])];
    match value {
        Value::Array(items) => items.into_iter().map(|item| without_defaults(item, rename)).collect(),
        Value::Object(members) => {
            let members = members.into_iter().filter(|(_, value)| !defaults.contains(value));
            members.map(|(name, value)| (rename(&name), without_defaults(value, rename))).collect()
        }
        scalar => scalar,
    }
}

fn snake_case(name: &str) -> String {
    name.chars().map(|c| if c.is_uppercase() { format!("_{}", c.to_lowercase()) } else { c.into() }).collect()
}

fn buffer(bytes: &[u8]) -> Value {
    json!({"type": "Buffer", "data": bytes})
}

#[test]
fn an_update_saved_from_any_language_gives_the_document_of_the_reply() {
    let generated =
        (0..40u8).map(|n| Execution::from_rolls(&kb_sol_engine::Digest::of([n]).as_bytes().repeat(8)).reply);
    for result in sample().into_iter().chain(generated) {
        let expected = sighting(&result).transaction;
        let in_base64 = update(&result, |bytes| BASE64_STANDARD.encode(bytes).into());
        let by_position =
            |bytes: &[u8]| bytes.iter().enumerate().map(|(at, byte)| (at.to_string(), *byte)).collect();
        let of_go = without_defaults(in_base64["transaction"].clone(), snake_case);
        for (language, saved) in [
            ("Node.js", update(&result, buffer)),
            ("Node.js, with Uint8Array", update(&result, by_position)),
            ("Node.js, with base58", update(&result, |bytes| base58(bytes).into())),
            ("Python", without_defaults(in_base64, str::to_owned)),
            ("Go", json!({"filters": ["mine"], "UpdateOneof": {"Transaction": of_go}})),
        ] {
            let seen = sighting(saved);
            assert_eq!(seen.transaction, expected, "{language}");
            let index = result["transactionIndex"].as_u64().unwrap_or(0);
            assert_eq!(seen.context.transaction_index.map(u64::from), Some(index), "{language}");
        }
    }
}

#[test]
fn a_block_update_gives_its_time_and_other_updates_give_nothing() {
    let result = &sample()[5];
    let mut entry = update(result, buffer)["transaction"]["transaction"].take();
    entry["index"] = "17".into();
    let block =
        json!({"slot": "9", "parentSlot": "7", "blockTime": {"timestamp": "55"}, "transactions": [entry]});
    let seen = sighting(json!({"filters": [], "block": block}));
    assert_eq!(
        (seen.transaction.slot(), seen.context.block_time, seen.context.transaction_index),
        (9, Some(55), Some(17))
    );

    let others = json!([
        {"filters": [], "ping": {}},
        {"ping": {}, "createdAt": "2026-01-15T12:00:00Z"},
        {"filters": ["slots"], "slot": {"slot": "9", "parent": "7"}},
        {"filters": ["meta"], "blockMeta": {"slot": "9", "parentSlot": "7"}},
        {"account": {"name": "mine"}},
    ]);
    assert_eq!(codes(&read(others.to_string())), "not_a_transaction");
}
