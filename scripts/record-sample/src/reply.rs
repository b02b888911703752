//! The JSON-RPC form of a landed transaction.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use solana_address::Address;
use solana_message::inner_instruction::InnerInstruction;

use crate::{balances::TokenBalance, chain::Landed};

pub fn get_transaction(id: u64, landed: &Landed) -> Value {
    let wire = bincode::serialize(&landed.transaction).expect("a transaction serialises");
    json!({
        "jsonrpc": "2.0",
        "id": id,
        "result": {
            "slot": landed.slot,
            "blockTime": landed.block_time,
            "transactionIndex": landed.index,
            "version": landed.transaction.version(),
            "transaction": base64(&wire),
            "meta": meta(landed),
        },
    })
}

fn meta(landed: &Landed) -> Value {
    let Landed { loaded, err, meta, pre, post, .. } = landed;
    let mut json = json!({
        "err": err,
        "status": err.as_ref().map_or(Ok(()), Err),
        "fee": meta.fee,
        "preBalances": pre.lamports,
        "postBalances": post.lamports,
        "innerInstructions": inner_groups(&meta.inner_instructions),
        "logMessages": meta.logs,
        "preTokenBalances": Value::from_iter(pre.tokens.iter().map(token_balance)),
        "postTokenBalances": Value::from_iter(post.tokens.iter().map(token_balance)),
        "rewards": [],
        "loadedAddresses": { "writable": addresses(&loaded.writable), "readonly": addresses(&loaded.readonly) },
    });
    let returned = &meta.return_data;
    if !returned.data.is_empty() {
        json["returnData"] =
            json!({ "programId": returned.program_id.to_string(), "data": base64(&returned.data) });
    }
    json["computeUnitsConsumed"] = meta.compute_units_consumed.into();
    json
}

fn inner_groups(groups: &[Vec<InnerInstruction>]) -> Value {
    let mut json = Vec::new();
    for (index, group) in groups.iter().enumerate().filter(|(_, group)| !group.is_empty()) {
        let instructions = Value::from_iter(group.iter().map(inner_instruction));
        json.push(json!({ "index": index, "instructions": instructions }));
    }
    json.into()
}

fn inner_instruction(inner: &InnerInstruction) -> Value {
    json!({
        "programIdIndex": inner.instruction.program_id_index,
        "accounts": inner.instruction.accounts,
        "data": bs58::encode(&inner.instruction.data).into_string(),
        "stackHeight": inner.stack_height,
    })
}

fn token_balance(balance: &TokenBalance) -> Value {
    let TokenBalance { amount, decimals, .. } = *balance;
    // The ledger cannot tell a zero from a missing value, and serves both as null.
    let ui_amount = (amount != 0).then(|| amount as f64 / 10_u64.pow(decimals.into()) as f64);
    json!({
        "accountIndex": balance.account_index,
        "mint": balance.mint.to_string(),
        "owner": balance.owner.to_string(),
        "programId": balance.program.to_string(),
        "uiTokenAmount": {
            "uiAmount": ui_amount,
            "decimals": decimals,
            "amount": amount.to_string(),
            "uiAmountString": decimal(amount, decimals),
        },
    })
}

fn decimal(amount: u64, decimals: u8) -> String {
    let unit = 10_u64.pow(decimals.into());
    let text = format!("{}.{:0width$}", amount / unit, amount % unit, width = decimals.into());
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

fn addresses(keys: &[Address]) -> Value {
    keys.iter().map(Address::to_string).collect()
}

fn base64(bytes: &[u8]) -> Value {
    json!([BASE64_STANDARD.encode(bytes), "base64"])
}
