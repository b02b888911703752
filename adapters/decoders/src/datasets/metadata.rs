//! The dataset of metadata events: names and symbols from Metaplex and Token-2022, and Token-2022's multipliers.

use kb_sol_engine::materialize::{Dataset, Derived, Launch, MetadataEvent};
use kb_sol_engine::programs::{TOKEN_2022, TOKEN_METADATA};
use kb_sol_engine::token::token_instructions;
use kb_sol_engine::{Call, Diagnostic, Multiplier};

use super::instructions::{kept_calls, key, malformed, text};
use crate::layout::Reader;
use crate::native::{INITIALIZE_TOKEN_METADATA, UPDATE_TOKEN_METADATA_FIELD};

// Metaplex's instructions.
const CREATE_ACCOUNT: u8 = 0;
const UPDATE_ACCOUNT: u8 = 1;
const UPDATE_ACCOUNT_V2: u8 = 15;
const CREATE_ACCOUNT_V2: u8 = 16;
const CREATE_ACCOUNT_V3: u8 = 33;
const CREATE: u8 = 42;
const UPDATE: u8 = 50;
// Those variants of `UPDATE` that can change the text.
const V1: u8 = 0;
const AS_UPDATE_AUTHORITY: u8 = 1;
const AS_DATA_DELEGATE: u8 = 4;
const AS_DATA_ITEM_DELEGATE: u8 = 6;

// Token-2022's.
const INITIALIZE_MULTIPLIER: [u8; 2] = [43, 0];
const UPDATE_MULTIPLIER: [u8; 2] = [43, 1];
const NAME_FIELD: u8 = 0;
const SYMBOL_FIELD: u8 = 1;

pub(super) struct MetadataEvents;

impl Dataset for MetadataEvents {
    type Row = MetadataEvent;

    fn version(&self) -> &str {
        "1"
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<MetadataEvent>, Diagnostic> {
        let mut events = Vec::new();
        let mut add = |call: Call<'_>, read: &dyn Fn(&mut MetadataEvent) -> Option<()>| {
            let mut event = MetadataEvent::new(call, transaction.context);
            read(&mut event).ok_or_else(|| malformed(call))?;
            if event.name.is_some() || event.symbol.is_some() || event.multiplier.is_some() {
                events.push(event);
            }
            Ok::<_, Diagnostic>(())
        };
        for call in kept_calls(transaction) {
            if *call.program_id() == TOKEN_METADATA {
                add(call, &|event| metaplex(call, event))?;
            } else if *call.program_id() == TOKEN_2022 {
                for ((accounts, data), event_index) in token_instructions(call.instruction()).zip(0..) {
                    add(call, &|event| {
                        let first = accounts
                            .first()
                            .and_then(|index| call.bundle().account_keys.get(usize::from(*index)));
                        (event.event_index, event.mint) = (event_index, first.map(|key| key.pubkey));
                        token_2022(data, event)
                    })?;
                }
            }
        }

        // A launchpad names its coin through one of the two programs, but a source may lack those calls.
        for launch in transaction.rows::<Launch>() {
            let is_named = events.iter().any(|event| event.mint == Some(launch.mint) && event.name.is_some());
            if let Some(call) = transaction.bundle.call(launch.execution_index).filter(|_| !is_named) {
                let mut event = MetadataEvent::new(call, transaction.context);
                (event.mint, event.name, event.symbol) =
                    (Some(launch.mint), Some(launch.name.clone()), Some(launch.symbol.clone()));
                events.push(event);
            }
        }
        Ok(events)
    }
}

/// Fills `event` with what `call` sets, if anything. It gives `None` if the call is cut short.
fn metaplex(call: Call<'_>, event: &mut MetadataEvent) -> Option<()> {
    let (account, mint, mut args, is_optional) = match call.data() {
        [CREATE_ACCOUNT | CREATE_ACCOUNT_V2 | CREATE_ACCOUNT_V3, args @ ..] => {
            (0, Some(1), Reader(args), false)
        }
        [CREATE, V1, args @ ..] => (0, Some(2), Reader(args), false),
        [UPDATE_ACCOUNT | UPDATE_ACCOUNT_V2, args @ ..] => (0, None, Reader(args), true),
        [UPDATE, AS_DATA_DELEGATE | AS_DATA_ITEM_DELEGATE, args @ ..] => (4, Some(3), Reader(args), true),
        [UPDATE, V1 | AS_UPDATE_AUTHORITY, has_new_authority, rest @ ..] => {
            (4, Some(3), Reader(rest.get(usize::from(*has_new_authority) * 32..)?), true)
        }
        _ => return Some(()),
    };
    if !is_optional || args.flag(1).ok()? {
        event.metadata_account = Some(key(call, account)?);
        event.mint = mint.and_then(|position| key(call, position));
        (event.name, event.symbol) = (Some(text(&mut args)?), Some(text(&mut args)?));
    }
    Some(())
}

/// The same for one of Token-2022's instructions. The program keeps metadata in the mint, which is the first account.
fn token_2022(data: &[u8], event: &mut MetadataEvent) -> Option<()> {
    let after = |tag: &[u8]| data.strip_prefix(tag).map(Reader);
    let multiplier = |args: &mut Reader<'_>| {
        Some(Multiplier::new(event.mint?, f64::from_le_bytes(args.array().ok()?))?.get())
    };
    if let Some(mut args) = after(&INITIALIZE_TOKEN_METADATA) {
        (event.name, event.symbol) = (Some(text(&mut args)?), Some(text(&mut args)?));
    } else if let Some(mut args) = after(&UPDATE_TOKEN_METADATA_FIELD) {
        match args.byte().ok()? {
            NAME_FIELD => event.name = Some(text(&mut args)?),
            SYMBOL_FIELD => event.symbol = Some(text(&mut args)?),
            _ => {}
        }
    } else if let Some(mut args) = after(&INITIALIZE_MULTIPLIER) {
        let _authority: [u8; 32] = args.array().ok()?;
        event.multiplier = Some(multiplier(&mut args)?);
    } else if let Some(mut args) = after(&UPDATE_MULTIPLIER) {
        event.multiplier = Some(multiplier(&mut args)?);
        event.effective_time = Some(i64::from_le_bytes(args.array().ok()?));
    }
    Some(())
}
