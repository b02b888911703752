//! What a transaction bid for priority, and what that cost it.

use crate::canonical::model::{Config, Document};
use crate::programs;

const LAMPORTS_PER_SIGNATURE: u64 = 5000;
const MICRO_LAMPORTS: u128 = 1_000_000;
const MAX_UNIT_LIMIT: u32 = 1_400_000;

// Compute Budget instructions. The first was retired in favour of the other two.
const REQUEST_UNITS: u8 = 0;
const SET_UNIT_LIMIT: u8 = 2;
const SET_UNIT_PRICE: u8 = 3;

pub(super) struct Fees {
    pub(super) priority_fee: Option<u64>,
    pub(super) unit_price: Option<u64>,
    pub(super) unit_limit: Option<u32>,
}

pub(super) fn of(document: &Document) -> Fees {
    let mut fees = document.message.config.as_ref().map_or_else(|| from_instructions(document), from_config);
    // A transaction whose payer could not pay lands as a no-op, for free.
    if document.meta.as_ref().is_some_and(|meta| meta.fee.0 == 0) {
        fees.priority_fee = Some(0);
    }
    fees
}

/// In v1, Compute Budget instructions do nothing, and an unset value means 0.
fn from_config(config: &Config) -> Fees {
    let limit = config.compute_unit_limit.unwrap_or(0);
    let price = |fee: u64| (u128::from(fee) * MICRO_LAMPORTS).checked_div(limit.into())?.try_into().ok();
    Fees {
        priority_fee: Some(config.priority_fee.unwrap_or_default().0),
        unit_price: config.priority_fee.and_then(|fee| price(fee.0)),
        unit_limit: Some(limit),
    }
}

fn from_instructions(document: &Document) -> Fees {
    let message = &document.message;
    let (mut unit_price, mut unit_limit, mut has_flat_bid) = (None, None, false);
    let mut signatures = document.signatures.len() as u64;
    for instruction in &message.instructions {
        let Some(program) = message.account_keys.get(usize::from(instruction.program_index)) else {
            continue;
        };
        let Some((&first, rest)) = instruction.data.split_first() else { continue };
        if programs::is_precompile(program) {
            signatures += u64::from(first);
        } else if *program == programs::COMPUTE_BUDGET {
            match first {
                REQUEST_UNITS | SET_UNIT_LIMIT => {
                    unit_limit = rest.first_chunk().copied().map(u32::from_le_bytes)
                }
                SET_UNIT_PRICE => unit_price = rest.first_chunk().copied().map(u64::from_le_bytes),
                _ => {}
            }
            has_flat_bid |= first == REQUEST_UNITS;
        }
    }

    // The default unit limit has changed over the years, so the fee paid is the surer source.
    let priority_fee = match &document.meta {
        _ if unit_price.unwrap_or(0) == 0 && !has_flat_bid => Some(0),
        Some(meta) => meta.fee.0.checked_sub(signatures * LAMPORTS_PER_SIGNATURE),
        None => unit_price.zip(unit_limit).and_then(|(price, limit): (u64, u32)| {
            (u128::from(price) * u128::from(limit.min(MAX_UNIT_LIMIT)))
                .div_ceil(MICRO_LAMPORTS)
                .try_into()
                .ok()
        }),
    };
    Fees { priority_fee, unit_price, unit_limit }
}
