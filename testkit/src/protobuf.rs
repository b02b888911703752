//! `getTransaction` results as Yellowstone sends them. The official crates decode the wire form and encode errors.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use solana_message::VersionedMessage;
use solana_transaction::versioned::VersionedTransaction;
use yellowstone_grpc_proto::prelude::subscribe_update::UpdateOneof;
use yellowstone_grpc_proto::prelude::*;
use yellowstone_grpc_proto::prost::Message as _;

use crate::builder::base58;
use crate::execution::from_base58;

/// The bytes of a `SubscribeUpdate`.
pub fn update(content: UpdateOneof) -> Vec<u8> {
    SubscribeUpdate { update_oneof: Some(content), ..Default::default() }.encode_to_vec()
}

/// The bytes of the `SubscribeUpdate` for a result in any lossless encoding.
pub fn transaction_update(result: &Value) -> Vec<u8> {
    update(UpdateOneof::Transaction(transaction(result)))
}

/// The message inside it.
pub fn transaction(result: &Value) -> SubscribeUpdateTransaction {
    let signed = match (result["transaction"][0].as_str(), result["transaction"][1].as_str()) {
        (Some(text), Some("base64")) => {
            signed(&as_json(&BASE64_STANDARD.decode(text).expect("it is base64")))
        }
        (Some(_), _) => signed(&as_json(&from_base58(&result["transaction"][0]))),
        (None, _) => signed(&result["transaction"]),
    };
    let entry = SubscribeUpdateTransactionInfo {
        signature: signed.signatures[0].clone(),
        is_vote: false,
        transaction: Some(signed),
        meta: optional(&result["meta"], meta),
        index: result["transactionIndex"].as_u64().unwrap_or(0),
    };
    SubscribeUpdateTransaction { transaction: Some(entry), slot: number(&result["slot"]), bank_id: 1 }
}

fn as_json(wire: &[u8]) -> Value {
    let VersionedTransaction { signatures, message } =
        wincode::deserialize(wire).expect("it is a transaction");
    let header = message.header();
    let calls = message.instructions().iter().map(
        |call| json!({"programIdIndex": call.program_id_index, "accounts": call.accounts, "data": base58(&call.data)}),
    );
    let lookups = message.address_table_lookups().filter(|_| matches!(message, VersionedMessage::V0(_)));
    let lookup = |lookup: &solana_message::v0::MessageAddressTableLookup| {
        let (writable, readonly) = (&lookup.writable_indexes, &lookup.readonly_indexes);
        json!({"accountKey": base58(lookup.account_key), "writableIndexes": writable, "readonlyIndexes": readonly})
    };
    let config = match &message {
        VersionedMessage::V1(solana_message::v1::Message { config, .. }) => json!({
            "priorityFee": config.priority_fee, "computeUnitLimit": config.compute_unit_limit,
            "loadedAccountsDataSizeLimit": config.loaded_accounts_data_size_limit, "heapSize": config.heap_size,
        }),
        _ => Value::Null,
    };
    json!({
        "signatures": signatures.iter().map(base58).collect::<Value>(),
        "message": {
            "header": {
                "numRequiredSignatures": header.num_required_signatures,
                "numReadonlySignedAccounts": header.num_readonly_signed_accounts,
                "numReadonlyUnsignedAccounts": header.num_readonly_unsigned_accounts,
            },
            "accountKeys": message.static_account_keys().iter().map(base58).collect::<Value>(),
            "recentBlockhash": base58(message.recent_blockhash()),
            "instructions": calls.collect::<Value>(),
            "addressTableLookups": lookups.map(|lookups| lookups.iter().map(lookup).collect::<Value>()),
            "transactionConfig": config,
        },
    })
}

fn signed(transaction: &Value) -> Transaction {
    let (message, header) = (&transaction["message"], &transaction["message"]["header"]);
    let config = optional(&message["transactionConfig"], |config| TransactionConfig {
        priority_fee: optional(&config["priorityFee"], number),
        compute_unit_limit: optional(&config["computeUnitLimit"], number),
        loaded_accounts_data_size_limit: optional(&config["loadedAccountsDataSizeLimit"], number),
        heap_size: optional(&config["heapSize"], number),
    });
    let message = Message {
        header: Some(MessageHeader {
            num_required_signatures: number(&header["numRequiredSignatures"]),
            num_readonly_signed_accounts: number(&header["numReadonlySignedAccounts"]),
            num_readonly_unsigned_accounts: number(&header["numReadonlyUnsignedAccounts"]),
        }),
        account_keys: each(&message["accountKeys"], from_base58),
        recent_blockhash: from_base58(&message["recentBlockhash"]),
        instructions: each(&message["instructions"], instruction),
        versioned: config.is_some() || message["addressTableLookups"].is_array(),
        address_table_lookups: each(&message["addressTableLookups"], |lookup| MessageAddressTableLookup {
            account_key: from_base58(&lookup["accountKey"]),
            writable_indexes: each(&lookup["writableIndexes"], number),
            readonly_indexes: each(&lookup["readonlyIndexes"], number),
        }),
        config,
    };
    Transaction { signatures: each(&transaction["signatures"], from_base58), message: Some(message) }
}

fn instruction(call: &Value) -> CompiledInstruction {
    CompiledInstruction {
        program_id_index: number(&call["programIdIndex"]),
        accounts: each(&call["accounts"], number),
        data: from_base58(&call["data"]),
    }
}

fn meta(meta: &Value) -> TransactionStatusMeta {
    let inner = |call: &Value| {
        let CompiledInstruction { program_id_index, accounts, data } = instruction(call);
        InnerInstruction {
            program_id_index,
            accounts,
            data,
            stack_height: optional(&call["stackHeight"], number),
        }
    };
    TransactionStatusMeta {
        err: optional(&meta["err"], error),
        fee: number(&meta["fee"]),
        pre_balances: each(&meta["preBalances"], number),
        post_balances: each(&meta["postBalances"], number),
        inner_instructions: each(&meta["innerInstructions"], |group| InnerInstructions {
            index: number(&group["index"]),
            instructions: each(&group["instructions"], inner),
        }),
        inner_instructions_none: meta["innerInstructions"].is_null(),
        log_messages: each(&meta["logMessages"], text),
        log_messages_none: meta["logMessages"].is_null(),
        pre_token_balances: each(&meta["preTokenBalances"], token_balance),
        post_token_balances: each(&meta["postTokenBalances"], token_balance),
        rewards: Vec::new(),
        loaded_writable_addresses: each(&meta["loadedAddresses"]["writable"], from_base58),
        loaded_readonly_addresses: each(&meta["loadedAddresses"]["readonly"], from_base58),
        return_data: optional(&meta["returnData"], |returned| ReturnData {
            program_id: from_base58(&returned["programId"]),
            data: BASE64_STANDARD.decode(text(&returned["data"][0])).expect("it is base64"),
        }),
        return_data_none: meta["returnData"].is_null(),
        compute_units_consumed: optional(&meta["computeUnitsConsumed"], number),
        cost_units: optional(&meta["costUnits"], number),
    }
}

fn error(json: &Value) -> TransactionError {
    let mut json = json.clone();
    // The official type no longer reads this error's old spelling.
    if let Some(old) =
        json.pointer_mut("/InstructionError/1").filter(|error| error.get("BorshIoError").is_some())
    {
        *old = "BorshIoError".into();
    }
    let official: solana_transaction_error::TransactionError =
        serde_json::from_value(json).expect("it is an error");
    TransactionError { err: wincode::serialize(&official).expect("an error can be written") }
}

fn token_balance(balance: &Value) -> TokenBalance {
    let amount = &balance["uiTokenAmount"];
    TokenBalance {
        account_index: number(&balance["accountIndex"]),
        mint: text(&balance["mint"]),
        ui_token_amount: Some(UiTokenAmount {
            decimals: number(&amount["decimals"]),
            amount: text(&amount["amount"]),
            ui_amount_string: amount["uiAmountString"].as_str().unwrap_or_default().into(),
            ..Default::default()
        }),
        owner: text(&balance["owner"]),
        program_id: text(&balance["programId"]),
    }
}

fn each<T>(list: &Value, convert: impl Fn(&Value) -> T) -> Vec<T> {
    list.as_array().into_iter().flatten().map(convert).collect()
}

fn optional<T>(value: &Value, convert: impl Fn(&Value) -> T) -> Option<T> {
    (!value.is_null()).then(|| convert(value))
}

fn number<T: TryFrom<u64>>(value: &Value) -> T {
    let number = value.as_u64().or_else(|| value.as_str()?.parse().ok());
    number
        .and_then(|number| number.try_into().ok())
        .unwrap_or_else(|| panic!("{value} does not fit its field"))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
