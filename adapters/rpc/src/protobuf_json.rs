//! Respells an entry that is protobuf saved as JSON, such as a Yellowstone update, the way that JSON-RPC has it.
//!
//! Node.js writes bytes as `Buffer` objects, unless the user turns them into base58. Go, Python and protobuf's own JSON
//! write base64, and leave out whatever is zero or empty.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use kb_sol_engine::{Pubkey, Signature, TransactionError};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::fault::Fault;
use crate::shapes::{Data, Encoding};

type Result<T> = std::result::Result<T, Fault>;

/// `entry` has its names in camel case.
pub(crate) fn is_protobuf(entry: &Value) -> bool {
    let transaction = &entry["transaction"];
    let signature = &transaction["signatures"][0];
    transaction["message"]["versioned"].is_boolean()
        || signature.is_object()
        || signature.is_array()
        || is_base64(signature)
}

/// A signature's 64 bytes leave base64 with two characters of padding.
fn is_base64(signature: &Value) -> bool {
    signature.as_str().is_some_and(|text| text.ends_with("=="))
}

pub(crate) fn respell(mut entry: Value) -> Result<Value> {
    let signatures = &entry["transaction"]["signatures"];
    let bytes = ByteFields(if is_base64(&signatures[0]) { Encoding::Base64 } else { Encoding::Base58 });
    let signature = |value: &Value| bytes.sized::<Signature, 64>("transaction.signatures", value);
    entry["transaction"] = json!({"signatures": each(signatures, signature)?, "message": bytes.message(&entry["transaction"]["message"])?});
    if entry["meta"].is_object() {
        entry["meta"] = bytes.meta(&entry["meta"])?;
    }
    // An update has both of these, and a stored block's entry neither.
    if !entry["signature"].is_null() {
        entry["transactionIndex"] = or_zero(&entry["index"]);
    }
    Ok(entry)
}

/// Reads the fields that are bytes. Those that are text have this encoding.
struct ByteFields(Encoding);

impl ByteFields {
    fn message(&self, message: &Value) -> Result<Value> {
        let header = |name: &str| or_zero(&message["header"][name]);
        let lookup = |lookup: &Value| {
            const PATH: &str = "transaction.message.addressTableLookups";
            Ok(json!({
                "accountKey": self.key(PATH, &lookup["accountKey"])?,
                "writableIndexes": self.bytes(PATH, &lookup["writableIndexes"])?,
                "readonlyIndexes": self.bytes(PATH, &lookup["readonlyIndexes"])?,
            }))
        };
        let lookups = each(&message["addressTableLookups"], lookup)?;
        let has_lookups = message["versioned"] == true || lookups != json!([]);
        Ok(json!({
            "header": {
                "numRequiredSignatures": header("numRequiredSignatures"),
                "numReadonlySignedAccounts": header("numReadonlySignedAccounts"),
                "numReadonlyUnsignedAccounts": header("numReadonlyUnsignedAccounts"),
            },
            "accountKeys": self.keys("transaction.message.accountKeys", &message["accountKeys"])?,
            "recentBlockhash": self.key("transaction.message.recentBlockhash", &message["recentBlockhash"])?,
            "instructions": self.instructions("transaction.message.instructions", &message["instructions"])?,
            "addressTableLookups": has_lookups.then_some(lookups),
            "transactionConfig": message["config"],
        }))
    }

    fn meta(&self, meta: &Value) -> Result<Value> {
        let list = |name: &str| each(&meta[name], |item| Ok(item.clone()));
        let is_recorded = |name: &str| meta[format!("{name}None")] != true;
        let group = |group: &Value| {
            let instructions = self.instructions("meta.innerInstructions", &group["instructions"])?;
            Ok(json!({"index": or_zero(&group["index"]), "instructions": instructions}))
        };
        let token_balance = |balance: &Value| {
            let amount = &balance["uiTokenAmount"];
            Ok(json!({
                "accountIndex": or_zero(&balance["accountIndex"]),
                "mint": balance["mint"],
                "owner": balance["owner"],
                "programId": balance["programId"],
                "uiTokenAmount": {
                    "amount": amount["amount"],
                    "decimals": or_zero(&amount["decimals"]),
                    "uiAmountString": amount["uiAmountString"],
                },
            }))
        };
        let error = |error: &Value| {
            TransactionError::from_wire(&self.bytes("meta.err", &error["err"])?)
                .ok_or_else(|| Fault::invalid_transaction("meta.err", "it is too short to name an error"))
        };
        let return_data = |returned: &Value| {
            let data = BASE64_STANDARD.encode(self.bytes("meta.returnData", &returned["data"])?);
            Ok(
                json!({"programId": self.key("meta.returnData", &returned["programId"])?, "data": [data, "base64"]}),
            )
        };
        Ok(json!({
            "err": optional(&meta["err"], error)?,
            "fee": or_zero(&meta["fee"]),
            "preBalances": list("preBalances")?,
            "postBalances": list("postBalances")?,
            "innerInstructions": is_recorded("innerInstructions").then_some(each(&meta["innerInstructions"], group)?),
            "logMessages": is_recorded("logMessages").then_some(list("logMessages")?),
            "preTokenBalances": each(&meta["preTokenBalances"], token_balance)?,
            "postTokenBalances": each(&meta["postTokenBalances"], token_balance)?,
            "loadedAddresses": {
                "writable": self.keys("meta.loadedWritableAddresses", &meta["loadedWritableAddresses"])?,
                "readonly": self.keys("meta.loadedReadonlyAddresses", &meta["loadedReadonlyAddresses"])?,
            },
            "returnData": if is_recorded("returnData") { optional(&meta["returnData"], return_data)? } else { None },
            "computeUnitsConsumed": meta["computeUnitsConsumed"],
            "costUnits": meta["costUnits"],
        }))
    }

    fn instructions(&self, path: &str, calls: &Value) -> Result<Value> {
        each(calls, |call| {
            Ok(json!({
                "programIdIndex": or_zero(&call["programIdIndex"]),
                "accounts": self.bytes(path, &call["accounts"])?,
                "data": self.bytes(path, &call["data"])?,
                "stackHeight": call["stackHeight"],
            }))
        })
    }

    fn keys(&self, path: &str, keys: &Value) -> Result<Value> {
        each(keys, |key| self.key(path, key))
    }

    fn key(&self, path: &str, key: &Value) -> Result<Value> {
        self.sized::<Pubkey, 32>(path, key)
    }

    fn sized<T: From<[u8; N]> + ToString, const N: usize>(&self, path: &str, value: &Value) -> Result<Value> {
        let bytes = <[u8; N]>::try_from(self.bytes(path, value)?);
        let bytes =
            bytes.map_err(|_| Fault::invalid_transaction(path, format_args!("expected {N} bytes")))?;
        Ok(T::from(bytes).to_string().into())
    }

    fn bytes(&self, path: &str, value: &Value) -> Result<Vec<u8>> {
        let data = Option::<Data<'_>>::deserialize(value).map_err(|error| Fault::unparsable(path, &error))?;
        data.map_or(Ok(Vec::new()), |data| data.into_bytes(path, self.0))
    }
}

/// A list that is left out is empty. What is no list stays, for the parser to refuse.
fn each(list: &Value, respell: impl Fn(&Value) -> Result<Value>) -> Result<Value> {
    match list {
        Value::Null => Ok(json!([])),
        Value::Array(items) => items.iter().map(respell).collect(),
        other => Ok(other.clone()),
    }
}

fn optional<T>(value: &Value, respell: impl Fn(&Value) -> Result<T>) -> Result<Option<T>> {
    (!value.is_null()).then(|| respell(value)).transpose()
}

fn or_zero(number: &Value) -> Value {
    if number.is_null() { 0.into() } else { number.clone() }
}
