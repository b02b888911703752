//! Reads a document's text as kb-sol and the stores write it, in any key order.

use super::model::{
    Config, Document, Header, InnerGroup, InnerInstruction, Instruction, LoadedAddresses, Lookup, Message,
    Meta, ReturnData, TokenBalance, Version,
};
use crate::scan::{Cursor, Scan, decode_base64};

crate::scan_objects! {
    Document { format, message, meta, signatures, slot }
    Message { account_keys, config, header, instructions, lookups, recent_blockhash, version }
    Config { compute_unit_limit, heap_size, loaded_accounts_data_size_limit, priority_fee }
    Header { readonly_signed, readonly_unsigned, required_signatures }
    Instruction * 8 { accounts, data with base64, program_index }
    Lookup { readonly, table, writable }
    Meta {
        compute_units, error, fee, inner_instructions, loaded_addresses, logs, post_balances,
        post_token_balances like pre_token_balances, pre_balances,
        pre_token_balances like post_token_balances, return_data
    }
    InnerGroup { index, instructions }
    InnerInstruction * 8 { accounts, data with base64, program_index, stack_height }
    LoadedAddresses { readonly, writable }
    TokenBalance * 12 { account_index, amount, decimals, mint, owner, program_id }
    ReturnData { data with base64, program_id }
}

impl Scan<'_> for Version {
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        json.plain_text()?.parse().ok()
    }
}

fn base64(json: &mut Cursor<'_>) -> Option<Vec<u8>> {
    decode_base64(json.plain_text()?).ok()
}

#[cfg(test)]
mod tests {
    use kb_sol_testkit::{misspellings, spaced};

    use super::*;
    use crate::scan::whole;

    const GOLDEN: [&str; 3] = [
        include_str!("../../tests/golden/transfer.json"),
        include_str!("../../tests/golden/lookups.json"),
        include_str!("../../tests/golden/v1.json"),
    ];

    #[test]
    fn documents_are_scanned_as_the_stores_write_them() {
        let read = |reply: &str| kb_sol_rpc::read_json(reply, &Default::default()).remove(0).unwrap();
        let sample = kb_sol_testkit::sample_text();
        for json in
            sample.lines().map(|reply| read(reply).transaction.to_json()).chain(GOLDEN.map(String::from))
        {
            let expected: Document = serde_json::from_str(&json).unwrap();
            for text in [&json, &spaced(&json)] {
                assert_eq!(whole(text).as_ref(), Some(&expected));
            }
        }
    }

    #[test]
    fn whatever_is_scanned_is_what_serde_reads() {
        let mut scanned = 0;
        for text in GOLDEN.into_iter().flat_map(|json| misspellings(json, 3000)) {
            let Some(document) = whole::<Document>(&text) else { continue };
            assert_eq!(Some(document), serde_json::from_str(&text).ok(), "{text}");
            scanned += 1;
        }
        assert!(scanned > 300, "{scanned}");
    }
}
