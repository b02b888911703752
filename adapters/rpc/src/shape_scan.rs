//! Reads the shapes as a node spells them, which is faster than serde. Indented JSON and what clients respell are left to serde.

use kb_sol_engine::Version;
use kb_sol_engine::scan::{Cursor, Scan};
use serde::de::IgnoredAny;

use crate::json::is_named;
use crate::shapes::{
    Config, Data, Encoding, Entry, Header, InnerGroup, Instruction, JsonTransaction, KeyOrEmpty,
    LoadedAddresses, Lookup, Message, Meta, Raw, ReturnData, StatedVersion, Text, TokenAmount, TokenBalance,
    Transaction,
};

kb_sol_engine::scan_objects! {
    JsonTransaction<'a> { signatures, message; .. }
    Message<'a> {
        header, account_keys = "accountKeys", recent_blockhash = "recentBlockhash", instructions,
        address_table_lookups = "addressTableLookups", transaction_config = "transactionConfig", versioned
    }
    Header {
        num_required_signatures = "numRequiredSignatures",
        num_readonly_signed_accounts = "numReadonlySignedAccounts",
        num_readonly_unsigned_accounts = "numReadonlyUnsignedAccounts"
    }
    Instruction<'a> * 8 { program_id_index = "programIdIndex", accounts, data, stack_height = "stackHeight" }
    Lookup {
        account_key = "accountKey", writable_indexes = "writableIndexes", readonly_indexes = "readonlyIndexes"
    }
    Meta<'a> {
        err, status, fee, pre_balances = "preBalances", post_balances = "postBalances",
        inner_instructions = "innerInstructions", log_messages = "logMessages",
        pre_token_balances = "preTokenBalances" like post_token_balances,
        post_token_balances = "postTokenBalances" like pre_token_balances,
        loaded_addresses = "loadedAddresses", return_data = "returnData",
        compute_units_consumed = "computeUnitsConsumed", cost_units = "costUnits"; ..
    }
    LoadedAddresses { readonly, writable }
    InnerGroup<'a> { index, instructions }
    TokenBalance<'a> * 12 {
        account_index = "accountIndex", mint, owner, program_id = "programId",
        ui_token_amount = "uiTokenAmount"; ..
    }
    TokenAmount<'a> { amount, decimals, ui_amount_string = "uiAmountString"; .. }
    ReturnData<'a> { program_id = "programId", data with encoded }
}

/// What an entry's `result` may be read as.
pub(crate) trait Inner<'a>: Sized {
    fn scan(json: &mut Cursor<'a>) -> Option<Self>;
}

impl<'a, R: Inner<'a>> Scan<'a> for Entry<'a, R> {
    fn scan(json: &mut Cursor<'a>) -> Option<Self> {
        let mut entry = Self::default();
        let mut has_more = json.open(b'{', b'}')?;
        while has_more {
            match json.member()? {
                "result" => entry.result = Some(R::scan(json)?),
                key if is_named(key, "version") => entry.version = Scan::scan(json)?,
                key if is_named(key, "transaction") => entry.transaction = Scan::scan(json)?,
                key if is_named(key, "meta") => entry.meta = Scan::scan(json)?,
                key => entry.place.read(key, json.raw()?),
            }
            has_more = json.more(b'}')?;
        }
        Some(entry)
    }
}

impl<'a> Inner<'a> for Entry<'a> {
    fn scan(json: &mut Cursor<'a>) -> Option<Self> {
        Scan::scan(json)
    }
}

impl Inner<'_> for IgnoredAny {
    fn scan(_: &mut Cursor<'_>) -> Option<Self> {
        None
    }
}

impl<'a> Scan<'a> for Transaction<'a> {
    fn scan(json: &mut Cursor<'a>) -> Option<Self> {
        match json.peek() {
            b'[' => encoded(json).map(|(text, encoding)| Self::Encoded(text, encoding)),
            _ => Scan::scan(json).map(Self::Json),
        }
    }
}

fn encoded<'a>(json: &mut Cursor<'a>) -> Option<(Text<'a>, Encoding)> {
    json.expect(b'[')?;
    let text = Text(json.text()?);
    json.expect(b',')?;
    let encoding = match json.plain_text()? {
        "base58" => Encoding::Base58,
        "base64" => Encoding::Base64,
        _ => return None,
    };
    json.expect(b']').map(|()| (text, encoding))
}

impl Scan<'_> for StatedVersion {
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        match json.raw()? {
            "\"legacy\"" => Some(Self(Version::Legacy)),
            "0" => Some(Self(Version::V0)),
            "1" => Some(Self(Version::V1)),
            _ => None,
        }
    }
}

impl<'a> Scan<'a> for Data<'a> {
    #[inline]
    fn scan(json: &mut Cursor<'a>) -> Option<Self> {
        json.plain_text().map(|text| Self::Text(text.into()))
    }
}

impl Scan<'_> for KeyOrEmpty {
    #[inline(always)]
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        Scan::scan(json).map(|key| Self(Some(key)))
    }
}

impl<'a> Scan<'a> for Raw<'a> {
    #[inline]
    fn scan(json: &mut Cursor<'a>) -> Option<Self> {
        json.raw().map(Self)
    }
}

impl Scan<'_> for Config {
    fn scan(json: &mut Cursor<'_>) -> Option<Self> {
        json.with_serde()
    }
}

#[cfg(test)]
mod tests {
    use kb_sol_engine::scan::whole;
    use kb_sol_testkit::builder::Tx;
    use kb_sol_testkit::{misspellings, sample_text, spaced};

    use super::*;

    type Reply<'a> = Entry<'a, Entry<'a>>;

    /// Whether `json` is scanned. If so, it must be as serde reads it.
    fn is_scanned(json: &str) -> bool {
        let Some(scanned) = whole::<Reply<'_>>(json) else { return false };
        let read = serde_json::from_str::<Reply<'_>>(json).unwrap_or_else(|error| panic!("{error}: {json}"));
        assert_eq!(format!("{scanned:?}"), format!("{read:?}"), "{json}");
        true
    }

    #[test]
    fn the_replies_of_a_node_are_scanned() {
        for reply in sample_text().lines().chain([&*Tx::full(1).json()]) {
            assert!(is_scanned(reply) && is_scanned(&spaced(reply)), "{reply}");
        }
    }

    #[test]
    fn whatever_is_scanned_is_what_serde_reads() {
        let with_rewards =
            Tx::full(1).with("/meta/rewards", serde_json::json!([{"a": [-1.5e-3, true, "é\n"]}])).json();
        let sample = sample_text();
        let replies = [&with_rewards, sample.lines().min_by_key(|reply| reply.len()).unwrap()];
        let texts = replies.into_iter().flat_map(|reply| misspellings(reply, 4000));
        let scanned = texts.filter(|text| is_scanned(text)).count();
        assert!(scanned > 500, "{scanned}");
    }

    #[test]
    #[ignore = "needs KB_SOL_CORPUS"]
    #[cfg(feature = "files")]
    fn the_entries_of_real_blocks_are_scanned() {
        for slot in [254_170_887, 361_774_429] {
            let file =
                std::fs::File::open(kb_sol_testkit::corpus(&format!("rpc/blocks/base64/{slot}.json.gz")));
            let text = std::io::read_to_string(flate2::read::GzDecoder::new(file.unwrap())).unwrap();
            let Ok(crate::envelope::Content::Block { entries, .. }) =
                crate::envelope::open(&text, &mut Default::default())
            else {
                panic!("{slot} is a block")
            };
            assert!(!entries.is_empty() && entries.into_iter().all(is_scanned));
        }
    }
}
