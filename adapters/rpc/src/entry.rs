//! From one RPC-shaped transaction to its canonical form.

use ed25519_dalek::{Verifier, VerifyingKey};
use kb_sol_engine::canonical::{decode_wire, model};
use kb_sol_engine::{
    BlockContext, CanonicalTransaction, Multiplier, Signature, TransactionError, Version, scan,
};
use serde::Deserialize;
use serde_json::Value;

use crate::fault::Fault;
use crate::place::Place;
use crate::rounding::has_rounded_lamports;
use crate::shapes::{self, Encoding, Entry, Transaction};
use crate::{json, respell};

/// A signature and a blockhash.
const MIN_WIRE_BYTES: usize = 64 + 32;

pub(crate) type Converted = (CanonicalTransaction, BlockContext, Vec<Multiplier>);

/// Reads an entry, or names what is wrong with it.
pub(crate) fn read(json: &str, outer: Place) -> Result<Converted, Fault> {
    let as_rpc =
        |json: &str| convert(scan::whole(json).map_or_else(|| json::parse::<Entry<'_>>(json), Ok)?, outer);
    as_rpc(json).or_else(|fault| {
        let Ok(entry @ Value::Object(_)) = serde_json::from_str(json) else { return Err(fault) };
        let entry = respell::as_rpc(entry)?;
        as_rpc(&entry.to_string()).map_err(|fault| diagnose(&entry, fault))
    })
}

/// These fail to parse at some field or other, which is not what the user must change.
fn diagnose(entry: &Value, fault: Fault) -> Fault {
    let transaction = &entry["transaction"];
    let fault = if transaction["message"]["accountKeys"][0]["pubkey"].is_string() {
        Fault::json_parsed()
    } else if transaction["message"].is_null() && transaction["accountKeys"].is_array() {
        Fault::partial_details()
    } else if entry["version"].as_u64().is_some_and(|version| version > 1) {
        Fault::later_version()
    } else {
        fault
    };
    fault.about(Signature::deserialize(&transaction["signatures"][0]).ok())
}

/// Reads a sound `getTransaction` reply, or its result, in one pass.
pub(crate) fn read_reply(json: &str, outer: Place) -> Option<Converted> {
    let mut reply: Entry<'_, Entry<'_>> = scan::whole(json).or_else(|| serde_json::from_str(json).ok())?;
    match reply.result.take().filter(|_| reply.transaction.is_none()) {
        Some(result) => convert(result, reply.place.or(outer)).ok(),
        None => convert(reply, outer).ok(),
    }
}

fn convert<R>(entry: Entry<'_, R>, outer: Place) -> Result<Converted, Fault> {
    let Entry { place, version, transaction, meta, .. } = entry;
    let (place, version) = (place.or(outer), version.map(|stated| stated.0));
    let mut lacks_lookups = false;
    let (signatures, message) = match transaction {
        Some(Transaction::Encoded(text, encoding)) => match encoding.decode("transaction", &text.0)? {
            // It may be a key, of which the place where decoding fails would tell something.
            bytes if bytes.len() < MIN_WIRE_BYTES => {
                return Err(Fault::invalid_transaction("transaction", "it is too short to be a transaction"));
            }
            bytes => decode_wire(&bytes)?,
        },
        Some(Transaction::Json(json)) => {
            lacks_lookups = version == Some(Version::V0) && json.message.address_table_lookups.is_none();
            (json.signatures, message(json.message, version)?)
        }
        None => return Err(Fault::no_transaction_here()),
    };

    let signature = signatures.first().copied();
    let rest = || {
        let slot = place.stated_slot()?.ok_or_else(Fault::transaction_without_slot)?;
        let context = place.context(meta.as_ref().and_then(|meta| Some(meta.cost_units.as_ref()?.0)));
        let shown = meta.as_ref().map(display_amounts).unwrap_or_default();
        let meta = meta.map(convert_meta).transpose()?;
        let balances = meta.iter().flat_map(|meta| [&meta.pre_token_balances, &meta.post_token_balances]);
        let multipliers = Multiplier::revealed_by(balances.flatten().flatten().zip(shown));
        if meta.as_ref().is_some_and(has_rounded_lamports) {
            return Err(Fault::rounded_lamports());
        }
        let mut document = model::Document { format: model::FORMAT, message, meta, signatures, slot };
        if lacks_lookups {
            document.message.version = true_version(&document)?;
        }
        Ok((CanonicalTransaction::from_document(document)?, context, multipliers))
    };
    rest().map_err(|fault: Fault| fault.about(signature))
}

/// The version of a JSON message that is said to be v0 and has no list of lookups, which no node gives.
///
/// solana-go writes version 0 where the reply had none, and drops the lookups of a message that it read as JSON. Only
/// the signature tells the two apart.
fn true_version(document: &model::Document) -> Result<Version, Fault> {
    let loaded = document.meta.as_ref().and_then(|meta| meta.loaded_addresses.as_ref());
    if loaded.is_some_and(|loaded| *loaded != model::LoadedAddresses::default()) {
        return Err(Fault::lookups_left_out());
    }
    let mut legacy = document.clone();
    legacy.message.version = Version::Legacy;
    let legacy = CanonicalTransaction::from_document(legacy)?;
    let is_signed = legacy.signers().next().is_some_and(|(key, signature)| {
        VerifyingKey::from_bytes(key.as_bytes())
            .is_ok_and(|key| key.verify(&legacy.wire_message(), &signature.as_bytes().into()).is_ok())
    });
    Ok(if is_signed { Version::Legacy } else { Version::V0 })
}

fn message(message: shapes::Message<'_>, stated: Option<Version>) -> Result<model::Message, Fault> {
    if message.versioned.is_some() {
        return Err(Fault::invalid_transaction(
            "transaction.message.versioned",
            "JSON-RPC has no such field",
        ));
    }
    // A reply has no `version` unless the request named a ceiling.
    let implied = match (&message.transaction_config, &message.address_table_lookups) {
        (Some(_), _) => Version::V1,
        (None, Some(_)) => Version::V0,
        (None, None) => Version::Legacy,
    };
    let instruction = |call: shapes::Instruction<'_>| {
        let data = call.data.into_bytes("transaction.message.instructions[].data", Encoding::Base58)?;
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
        let data = returned.data.1.decode("meta.returnData.data", &returned.data.0.0)?;
        Ok::<_, Fault>(model::ReturnData { data, program_id: returned.program_id })
    };
    let status = meta.status.map(|status| status.0).filter(|status| *status != r#"{"Ok":null}"#);
    Ok(model::Meta {
        compute_units: meta.compute_units_consumed.map(|units| units.0),
        // `status` is a copy of `err`. Where a client kept only that, the failure must not pass for a success.
        error: meta.err.or_else(|| serde_json::from_str::<Status>(status?).ok()?.error),
        fee: meta.fee,
        inner_instructions: meta
            .inner_instructions
            .map(|groups| groups.into_iter().map(group).collect())
            .transpose()?,
        loaded_addresses: meta
            .loaded_addresses
            .filter(|keys| keys.readonly.is_some() || keys.writable.is_some())
            .map(|keys| model::LoadedAddresses {
                readonly: keys.readonly.unwrap_or_default(),
                writable: keys.writable.unwrap_or_default(),
            }),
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
            data: call.data.into_bytes("meta.innerInstructions[].instructions[].data", Encoding::Base58)?,
            program_index: call.program_id_index,
            stack_height: call.stack_height,
        })
    };
    let instructions = group.instructions.into_iter().map(instruction).collect::<Result<_, _>>()?;
    Ok(model::InnerGroup { index: group.index, instructions })
}

/// The `uiAmountString` of each token balance, those before the transaction first.
fn display_amounts<'a>(meta: &shapes::Meta<'a>) -> Vec<Option<&'a str>> {
    let balances = [&meta.pre_token_balances, &meta.post_token_balances].into_iter().flatten().flatten();
    balances
        .map(|balance| Some(balance.ui_token_amount.ui_amount_string.as_ref()?.0.trim_matches('"')))
        .collect()
}

fn token_balances(balances: Vec<shapes::TokenBalance<'_>>) -> Vec<model::TokenBalance> {
    let convert = |balance: shapes::TokenBalance<'_>| model::TokenBalance {
        account_index: balance.account_index,
        amount: balance.ui_token_amount.amount,
        decimals: balance.ui_token_amount.decimals,
        mint: balance.mint,
        owner: balance.owner.and_then(|key| key.0),
        program_id: balance.program_id.and_then(|key| key.0),
    };
    balances.into_iter().map(convert).collect()
}
