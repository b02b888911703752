//! From one protobuf transaction to its canonical form.

use kb_sol_engine::canonical::{LogText, U64, model};
use kb_sol_engine::{CanonicalTransaction, Multiplier, Pubkey, TransactionError, Version};
use yellowstone_grpc_proto::prelude as proto;

use crate::fault::{InvalidMessage, Result, narrow, present, sized};

pub(crate) fn convert(
    slot: u64,
    transaction: Option<&proto::Transaction>,
    recorded: Option<&proto::TransactionStatusMeta>,
) -> Result<CanonicalTransaction> {
    let transaction = present("transaction", transaction)?;
    Ok(CanonicalTransaction::from_document(model::Document {
        format: model::FORMAT,
        message: message(present("message", transaction.message.as_ref())?)?,
        meta: recorded.map(meta).transpose()?,
        signatures: each(&transaction.signatures, |bytes| sized("signatures", bytes))?,
        slot,
    })?)
}

fn message(message: &proto::Message) -> Result<model::Message> {
    let header = present("message.header", message.header)?;
    let count = |value: u32| narrow("message.header", value);
    Ok(model::Message {
        account_keys: keys("message.account_keys", &message.account_keys)?,
        config: message.config.map(|config| model::Config {
            compute_unit_limit: config.compute_unit_limit,
            heap_size: config.heap_size,
            loaded_accounts_data_size_limit: config.loaded_accounts_data_size_limit,
            priority_fee: config.priority_fee.map(U64),
        }),
        header: model::Header {
            readonly_signed: count(header.num_readonly_signed_accounts)?,
            readonly_unsigned: count(header.num_readonly_unsigned_accounts)?,
            required_signatures: count(header.num_required_signatures)?,
        },
        instructions: each(&message.instructions, |call| {
            let program_index = narrow("message.instructions[].program_id_index", call.program_id_index)?;
            Ok(model::Instruction { accounts: call.accounts.clone(), data: call.data.clone(), program_index })
        })?,
        lookups: each(&message.address_table_lookups, |lookup| {
            Ok(model::Lookup {
                readonly: lookup.readonly_indexes.clone(),
                table: sized("message.address_table_lookups[].account_key", &lookup.account_key)?,
                writable: lookup.writable_indexes.clone(),
            })
        })?,
        recent_blockhash: sized("message.recent_blockhash", &message.recent_blockhash)?,
        // `versioned` is set for v1 too, which only its config tells from v0. The config may be empty.
        version: match (message.config, message.versioned) {
            (Some(_), _) => Version::V1,
            (None, true) => Version::V0,
            (None, false) => Version::Legacy,
        },
    })
}

fn meta(meta: &proto::TransactionStatusMeta) -> Result<model::Meta> {
    let lamports = |balances: &[u64]| balances.iter().copied().map(U64).collect();
    let return_data = |returned: &proto::ReturnData| {
        let program_id = sized("meta.return_data.program_id", &returned.program_id);
        program_id.map(|program_id| model::ReturnData { data: returned.data.clone(), program_id })
    };
    Ok(model::Meta {
        compute_units: meta.compute_units_consumed,
        error: meta.err.as_ref().map(error).transpose()?,
        fee: U64(meta.fee),
        inner_instructions: (!meta.inner_instructions_none)
            .then(|| each(&meta.inner_instructions, group))
            .transpose()?,
        loaded_addresses: Some(model::LoadedAddresses {
            readonly: keys("meta.loaded_readonly_addresses", &meta.loaded_readonly_addresses)?,
            writable: keys("meta.loaded_writable_addresses", &meta.loaded_writable_addresses)?,
        }),
        logs: (!meta.log_messages_none).then(|| meta.log_messages.iter().cloned().map(LogText).collect()),
        post_balances: lamports(&meta.post_balances),
        // Protobuf cannot say that a token list was not recorded. A node that stores it answers `[]` too.
        post_token_balances: Some(each(&meta.post_token_balances, token_balance)?),
        pre_balances: lamports(&meta.pre_balances),
        pre_token_balances: Some(each(&meta.pre_token_balances, token_balance)?),
        return_data: meta
            .return_data
            .as_ref()
            .filter(|_| !meta.return_data_none)
            .map(return_data)
            .transpose()?,
    })
}

fn error(error: &proto::TransactionError) -> Result<TransactionError> {
    TransactionError::from_wire(&error.err)
        .ok_or_else(|| InvalidMessage::at("meta.err", "it is too short to name an error"))
}

fn group(group: &proto::InnerInstructions) -> Result<model::InnerGroup> {
    let small = |value: u32| narrow("meta.inner_instructions", value);
    let instructions = each(&group.instructions, |call| {
        Ok(model::InnerInstruction {
            accounts: call.accounts.clone(),
            data: call.data.clone(),
            program_index: small(call.program_id_index)?,
            stack_height: call.stack_height.map(small).transpose()?,
        })
    })?;
    Ok(model::InnerGroup { index: small(group.index)?, instructions })
}

/// What the display amounts of `meta` reveal. `transaction` is its document.
pub(crate) fn multipliers(
    transaction: &CanonicalTransaction,
    meta: Option<&proto::TransactionStatusMeta>,
) -> Vec<Multiplier> {
    let Some((meta, own)) = meta.zip(transaction.document().meta.as_ref()) else { return Vec::new() };
    let lists = [
        (&own.pre_token_balances, &meta.pre_token_balances),
        (&own.post_token_balances, &meta.post_token_balances),
    ];
    // The document may have them in another order.
    let balances = lists.into_iter().flat_map(|(own, given)| {
        own.iter().flatten().map(move |balance| {
            let given = given.iter().find(|given| given.account_index == u32::from(balance.account_index));
            (balance, given.and_then(|given| Some(&*given.ui_token_amount.as_ref()?.ui_amount_string)))
        })
    });
    Multiplier::revealed_by(balances)
}

fn token_balance(balance: &proto::TokenBalance) -> Result<model::TokenBalance> {
    let key = |text: &str| text.parse().map_err(|error| InvalidMessage::at("a token balance", error));
    let key_or_empty = |text: &str| (!text.is_empty()).then(|| key(text)).transpose();
    let amount = present("a token balance's ui_token_amount", balance.ui_token_amount.as_ref())?;
    Ok(model::TokenBalance {
        account_index: narrow("a token balance's account_index", balance.account_index)?,
        amount: U64(amount
            .amount
            .parse()
            .map_err(|error| InvalidMessage::at("a token balance's amount", error))?),
        decimals: narrow("a token balance's decimals", amount.decimals)?,
        mint: key(&balance.mint)?,
        owner: key_or_empty(&balance.owner)?,
        program_id: key_or_empty(&balance.program_id)?,
    })
}

fn keys(path: &str, keys: &[Vec<u8>]) -> Result<Vec<Pubkey>> {
    each(keys, |bytes| sized(path, bytes))
}

fn each<A, B>(items: &[A], convert: impl Fn(&A) -> Result<B>) -> Result<Vec<B>> {
    items.iter().map(convert).collect()
}
