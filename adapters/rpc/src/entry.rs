//! From one RPC-shaped transaction to its canonical form.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use kb_sol_engine::canonical::{U64, UNSAFE_INTEGER, decode_wire, model};
use kb_sol_engine::{BlockContext, CanonicalTransaction, Signature, TransactionError, Version};
use serde::Deserialize;
use serde_json::Value;

use crate::fault::{Fault, parse_json};
use crate::shapes::{self, Data, Encoding, Entry, Text, Transaction};

/// Decoding base58 takes quadratic time, so longer text is refused.
const MAX_BASE58_TEXT: usize = 16 * 1024;

/// Where a transaction landed, as far as what surrounds it says.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Place {
    pub(crate) slot: Option<U64>,
    pub(crate) block_time: Option<U64>,
    pub(crate) transaction_index: Option<U64>,
}

impl Place {
    pub(crate) fn or(self, outer: Self) -> Self {
        Self {
            slot: self.slot.or(outer.slot),
            block_time: self.block_time.or(outer.block_time),
            transaction_index: self.transaction_index.or(outer.transaction_index),
        }
    }

    pub(crate) fn context(self, cost_units: Option<U64>) -> Result<BlockContext, Fault> {
        fn narrow<T: TryFrom<u64>>(path: &str, value: Option<U64>) -> Result<Option<T>, Fault> {
            let fit = |U64(n)| T::try_from(n).ok().filter(|_| n < UNSAFE_INTEGER);
            value
                .map(|n| fit(n).ok_or_else(|| Fault::invalid_transaction(path, "the number is too large")))
                .transpose()
        }
        Ok(BlockContext::new(
            narrow("blockTime", self.block_time)?,
            narrow("transactionIndex", self.transaction_index)?,
            narrow("meta.costUnits", cost_units)?,
        ))
    }
}

pub(crate) type Landed = (CanonicalTransaction, BlockContext);

/// Reads an entry, or names what is wrong with it.
pub(crate) fn read(json: &str, outer: Place) -> Result<Landed, Fault> {
    match parse_json::<Entry<'_>>(json) {
        Ok(entry) => convert(entry, outer),
        Err((path, error)) => Err(diagnose(json, &path, &error)),
    }
}

/// The lossy encodings fail to parse at some field or other, and it is the encoding that the user must change.
fn diagnose(json: &str, path: &str, error: &serde_json::Error) -> Fault {
    let Ok(entry) = serde_json::from_str::<Value>(json) else { return Fault::unparsable(path, error) };
    let transaction = &entry["transaction"];
    let fault = if transaction["message"]["accountKeys"][0].is_object() {
        Fault::json_parsed()
    } else if transaction["message"].is_null() && transaction["accountKeys"].is_array() {
        Fault::partial_details()
    } else {
        Fault::unparsable(path, error)
    };
    fault.about(Signature::deserialize(&transaction["signatures"][0]).ok())
}

/// Reads a sound `getTransaction` reply, or its result, in one pass.
pub(crate) fn read_reply(json: &str, outer: Place) -> Option<Landed> {
    let mut reply: Entry<'_, Option<Entry<'_>>> = serde_json::from_str(json).ok()?;
    match reply.result.take().filter(|_| reply.transaction.is_none()) {
        Some(result) => convert(result, place_of(&reply).or(outer)).ok(),
        None => convert(reply, outer).ok(),
    }
}

fn place_of<R>(entry: &Entry<'_, R>) -> Place {
    Place { slot: entry.slot, block_time: entry.block_time, transaction_index: entry.transaction_index }
}

fn convert<R>(entry: Entry<'_, R>, outer: Place) -> Result<Landed, Fault> {
    let place = place_of(&entry).or(outer);
    let Entry { version, transaction, meta, .. } = entry;
    let (signatures, message) = match transaction {
        Some(Transaction::Encoded(text, encoding)) => decode_wire(&decode("transaction", &text, &encoding)?)?,
        Some(Transaction::Json(json)) => {
            (json.signatures, message(json.message, version.map(|stated| stated.0))?)
        }
        None => return Err(Fault::not_a_transaction("there is no transaction here")),
    };

    let signature = signatures.first().copied();
    let rest = || {
        let U64(slot) = place.slot.ok_or_else(Fault::transaction_without_slot)?;
        let context = place.context(meta.as_ref().and_then(|meta| meta.cost_units))?;
        let meta = meta.map(convert_meta).transpose()?;
        let document = model::Document { format: model::FORMAT, message, meta, signatures, slot };
        Ok((CanonicalTransaction::from_document(document)?, context))
    };
    rest().map_err(|fault: Fault| fault.about(signature))
}

fn message(message: shapes::Message<'_>, stated: Option<Version>) -> Result<model::Message, Fault> {
    // A reply has no `version` unless the request named a ceiling.
    let implied = match (&message.transaction_config, &message.address_table_lookups) {
        (Some(_), _) => Version::V1,
        (None, Some(_)) => Version::V0,
        (None, None) => Version::Legacy,
    };
    let instruction = |call: shapes::Instruction<'_>| {
        let data = bytes("transaction.message.instructions[].data", call.data)?;
        Ok::<_, Fault>(model::Instruction {
            accounts: call.accounts,
            data,
            program_index: call.program_id_index,
        })
    };
    let lookup = |lookup: shapes::Lookup| model::Lookup {
        readonly: lookup.readonly_indexes,
        table: lookup.account_key,
        writable: lookup.writable_indexes,
    };
    Ok(model::Message {
        account_keys: message.account_keys,
        config: message.transaction_config.map(|config| model::Config {
            compute_unit_limit: config.compute_unit_limit,
            heap_size: config.heap_size,
            loaded_accounts_data_size_limit: config.loaded_accounts_data_size_limit,
            priority_fee: config.priority_fee,
        }),
        header: model::Header {
            readonly_signed: message.header.num_readonly_signed_accounts,
            readonly_unsigned: message.header.num_readonly_unsigned_accounts,
            required_signatures: message.header.num_required_signatures,
        },
        instructions: message.instructions.into_iter().map(instruction).collect::<Result<_, _>>()?,
        lookups: message.address_table_lookups.into_iter().flatten().map(lookup).collect(),
        recent_blockhash: message.recent_blockhash,
        version: stated.unwrap_or(implied),
    })
}

fn convert_meta(meta: shapes::Meta<'_>) -> Result<model::Meta, Fault> {
    #[derive(Deserialize)]
    struct Status {
        #[serde(rename = "Err")]
        error: Option<TransactionError>,
    }

    let return_data = |returned: shapes::ReturnData<'_>| {
        let data = decode("meta.returnData.data", &returned.data.0, &returned.data.1)?;
        Ok::<_, Fault>(model::ReturnData { data, program_id: returned.program_id })
    };
    Ok(model::Meta {
        compute_units: meta.compute_units_consumed.map(|units| units.0),
        // `status` is a copy of `err`. Where a client kept only that, the failure must not pass for a success.
        error: meta.err.or_else(|| serde_json::from_str::<Status>(meta.status?.get()).ok()?.error),
        fee: meta.fee,
        inner_instructions: meta
            .inner_instructions
            .map(|groups| groups.into_iter().map(group).collect())
            .transpose()?,
        loaded_addresses: meta.loaded_addresses,
        logs: meta.log_messages,
        post_balances: meta.post_balances,
        post_token_balances: meta.post_token_balances.map(token_balances),
        pre_balances: meta.pre_balances,
        pre_token_balances: meta.pre_token_balances.map(token_balances),
        return_data: meta.return_data.map(return_data).transpose()?,
    })
}

fn group(group: shapes::InnerGroup<'_>) -> Result<model::InnerGroup, Fault> {
    let instruction = |call: shapes::Instruction<'_>| {
        Ok::<_, Fault>(model::InnerInstruction {
            accounts: call.accounts,
            data: bytes("meta.innerInstructions[].instructions[].data", call.data)?,
            program_index: call.program_id_index,
            stack_height: call.stack_height,
        })
    };
    let instructions = group.instructions.into_iter().map(instruction).collect::<Result<_, _>>()?;
    Ok(model::InnerGroup { index: group.index, instructions })
}

fn token_balances(balances: Vec<shapes::TokenBalance>) -> Vec<model::TokenBalance> {
    let convert = |balance: shapes::TokenBalance| model::TokenBalance {
        account_index: balance.account_index,
        amount: balance.ui_token_amount.amount,
        decimals: balance.ui_token_amount.decimals,
        mint: balance.mint,
        owner: balance.owner.and_then(|key| key.0),
        program_id: balance.program_id.and_then(|key| key.0),
    };
    balances.into_iter().map(convert).collect()
}

fn bytes(path: &str, data: Data<'_>) -> Result<Vec<u8>, Fault> {
    match data {
        Data::Base58(text) => decode(path, &Text(text), &Encoding::Base58),
        Data::Bytes(bytes) => Ok(bytes),
    }
}

fn decode(path: &str, Text(text): &Text<'_>, encoding: &Encoding) -> Result<Vec<u8>, Fault> {
    let decoded = match encoding {
        Encoding::Base58 if text.len() > MAX_BASE58_TEXT => {
            return Err(Fault::too_large(format_args!(
                "{path}: the base58 text is over the limit of 16 KiB"
            )));
        }
        Encoding::Base58 => base58_turbo::BITCOIN.decode(&**text).map_err(|_| "expected base58 text"),
        Encoding::Base64 => BASE64_STANDARD.decode(&**text).map_err(|_| "expected base64 text"),
    };
    decoded.map_err(|error| Fault::invalid_transaction(path, error))
}
