//! A transaction as JSON-RPC, web3.js and solana-go spell it. Unknown fields are ignored.
//!
//! `shape_scan` lists the fields again, for the usual spelling.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use base58_turbo::BITCOIN;
use kb_sol_engine::canonical::{LogText, U64};
use kb_sol_engine::scan::decode_base64;
use kb_sol_engine::{Pubkey, Signature, TransactionError, Version};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::fault::Fault;
use crate::integers::{Small, optional_small, small, small_list};
use crate::json::is_named;
use crate::place::Place;

/// Decoding base58 takes quadratic time, so longer text is refused.
const MAX_BASE58_TEXT: usize = 16 * 1024;

/// A `getTransaction` result or an entry of a block. With an entry for `R`, it can be the whole reply too.
#[derive(Debug)]
pub(crate) struct Entry<'a, R = IgnoredAny> {
    pub(crate) result: Option<R>,
    pub(crate) place: Place,
    pub(crate) version: Option<StatedVersion>,
    pub(crate) transaction: Option<Transaction<'a>>,
    pub(crate) meta: Option<Meta<'a>>,
}

impl<R> Default for Entry<'_, R> {
    fn default() -> Self {
        Self { result: None, place: Place::default(), version: None, transaction: None, meta: None }
    }
}

impl<'de, R: Deserialize<'de>> Deserialize<'de> for Entry<'de, R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, R: Deserialize<'de>> Visitor<'de> for Entry<'de, R> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a transaction with its meta")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "result" => self.result = map.next_value()?,
                key if is_named(key, "version") => self.version = map.next_value()?,
                key if is_named(key, "transaction") => self.transaction = map.next_value()?,
                key if is_named(key, "meta") => self.meta = map.next_value()?,
                key => self.place.read(key, map.next_value::<&RawValue>()?.get()),
            }
        }
        Ok(self)
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "serde_json::Value")]
pub(crate) struct StatedVersion(pub(crate) Version);

impl TryFrom<serde_json::Value> for StatedVersion {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Self, Self::Error> {
        match (value.as_str(), U64::deserialize(&value)) {
            (Some("legacy"), _) => Ok(Self(Version::Legacy)),
            (_, Ok(U64(0))) => Ok(Self(Version::V0)),
            (_, Ok(U64(1))) => Ok(Self(Version::V1)),
            _ => Err("expected \"legacy\", 0 or 1"),
        }
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

/// Any value, as its JSON text.
#[derive(Debug, Clone)]
pub(crate) struct Raw<'a>(pub(crate) &'a str);

impl<'de: 'a, 'a> Deserialize<'de> for Raw<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|json| Self(json.get()))
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Encoding {
    Base58,
    /// solana-go writes return data that is absent as `["", ""]`.
    #[serde(alias = "")]
    Base64,
}

impl Encoding {
    pub(crate) fn decode(self, path: &str, text: &str) -> Result<Vec<u8>, Fault> {
        let invalid = |cause| Fault::invalid_transaction(path, cause);
        match self {
            Self::Base58 if text.len() > MAX_BASE58_TEXT => {
                Err(Fault::too_large(format_args!("{path}: the base58 text is over the limit of 16 KiB")))
            }
            Self::Base58 => decode_base58(text).ok_or_else(|| invalid("expected base58 text")),
            Self::Base64 => decode_base64(text).map_err(|_| invalid("expected base64 text")),
        }
    }
}

fn decode_base58(text: &str) -> Option<Vec<u8>> {
    // As in `decode_base64`, a short text is spared zeroed memory.
    let mut short = [0; 128];
    match text.len() <= short.len() {
        true => BITCOIN.decode_into(text, &mut short).ok().map(|len| short[..len].to_vec()),
        false => BITCOIN.decode(text).ok(),
    }
}

#[derive(Debug)]
pub(crate) enum Transaction<'a> {
    Encoded(Text<'a>, Encoding),
    Json(JsonTransaction<'a>),
}

impl<'de: 'a, 'a> Deserialize<'de> for Transaction<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Any;

        impl<'de> Visitor<'de> for Any {
            type Value = Transaction<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a transaction in json, base64 or base58 encoding")
            }

            // The `binary` encoding, which is getTransaction's oldest.
            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Transaction::Encoded(Text(text.to_owned().into()), Encoding::Base58))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Self::Value, A::Error> {
                let (text, encoding) = Deserialize::deserialize(SeqAccessDeserializer::new(seq))?;
                Ok(Transaction::Encoded(text, encoding))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Transaction::Json)
            }
        }

        deserializer.deserialize_any(Any)
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct JsonTransaction<'a> {
    pub(crate) signatures: Vec<Signature>,
    #[serde(borrow)]
    pub(crate) message: Message<'a>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a message")]
pub(crate) struct Message<'a> {
    pub(crate) header: Header,
    #[serde(alias = "staticAccountKeys")]
    pub(crate) account_keys: Vec<Pubkey>,
    pub(crate) recent_blockhash: Pubkey,
    #[serde(borrow, alias = "compiledInstructions")]
    pub(crate) instructions: Vec<Instruction<'a>>,
    pub(crate) address_table_lookups: Option<Vec<Lookup>>,
    pub(crate) transaction_config: Option<Config>,
    /// Only protobuf has this, and its other fields then mean something else.
    pub(crate) versioned: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a message header")]
pub(crate) struct Header {
    #[serde(deserialize_with = "small")]
    pub(crate) num_required_signatures: u8,
    #[serde(deserialize_with = "small")]
    pub(crate) num_readonly_signed_accounts: u8,
    #[serde(deserialize_with = "small")]
    pub(crate) num_readonly_unsigned_accounts: u8,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an instruction")]
pub(crate) struct Instruction<'a> {
    #[serde(deserialize_with = "small")]
    pub(crate) program_id_index: u8,
    #[serde(alias = "accountKeyIndexes", deserialize_with = "small_list")]
    pub(crate) accounts: Vec<u8>,
    #[serde(borrow)]
    pub(crate) data: Data<'a>,
    #[serde(default, deserialize_with = "optional_small")]
    pub(crate) stack_height: Option<u8>,
}

/// Instruction data: base58 from a node, bytes from web3.js.
#[derive(Debug)]
pub(crate) enum Data<'a> {
    Text(Cow<'a, str>),
    Bytes(Vec<u8>),
}

impl Data<'_> {
    pub(crate) fn into_bytes(self, path: &str, encoding: Encoding) -> Result<Vec<u8>, Fault> {
        match self {
            Self::Text(text) => encoding.decode(path, &text),
            Self::Bytes(bytes) => Ok(bytes),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Data<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Any;

        impl<'de> Visitor<'de> for Any {
            type Value = Data<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("base58 text or bytes")
            }

            fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Self::Value, E> {
                Ok(Data::Text(text.into()))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Data::Text(text.to_owned().into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Self::Value, A::Error> {
                small_list(SeqAccessDeserializer::new(seq)).map(Data::Bytes)
            }

            // `JSON.stringify` writes a Buffer as {"type": "Buffer", "data": […]}, and a Uint8Array as {"0": …}.
            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let (mut buffer, mut by_position, mut has_others) = (None, BTreeMap::new(), false);
                while let Some(Text(key)) = map.next_key()? {
                    match key.parse::<usize>() {
                        Ok(position) => drop(by_position.insert(position, map.next_value::<Small<u8>>()?.0)),
                        Err(_) if key == "data" => buffer = Some(map.next_value::<Vec<Small<u8>>>()?),
                        Err(_) => has_others = map.next_value::<IgnoredAny>().map(|_| true)?,
                    }
                }
                match buffer {
                    Some(bytes) => Ok(Data::Bytes(bytes.into_iter().map(|byte| byte.0).collect())),
                    None if has_others => Err(de::Error::custom("expected a Buffer or a Uint8Array")),
                    None if by_position.keys().copied().eq(0..by_position.len()) => {
                        Ok(Data::Bytes(by_position.into_values().collect()))
                    }
                    None => Err(de::Error::custom("a byte of the Uint8Array is missing")),
                }
            }
        }

        deserializer.deserialize_any(Any)
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a table lookup")]
pub(crate) struct Lookup {
    pub(crate) account_key: Pubkey,
    #[serde(deserialize_with = "small_list")]
    pub(crate) writable_indexes: Vec<u8>,
    #[serde(deserialize_with = "small_list")]
    pub(crate) readonly_indexes: Vec<u8>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a transaction config")]
pub(crate) struct Config {
    pub(crate) priority_fee: Option<U64>,
    #[serde(default, deserialize_with = "optional_small")]
    pub(crate) compute_unit_limit: Option<u32>,
    #[serde(default, deserialize_with = "optional_small")]
    pub(crate) loaded_accounts_data_size_limit: Option<u32>,
    #[serde(default, deserialize_with = "optional_small")]
    pub(crate) heap_size: Option<u32>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a transaction's meta")]
pub(crate) struct Meta<'a> {
    pub(crate) err: Option<TransactionError>,
    #[serde(borrow)]
    pub(crate) status: Option<Raw<'a>>,
    pub(crate) fee: U64,
    pub(crate) pre_balances: Vec<U64>,
    pub(crate) post_balances: Vec<U64>,
    #[serde(borrow)]
    pub(crate) inner_instructions: Option<Vec<InnerGroup<'a>>>,
    pub(crate) log_messages: Option<Vec<LogText>>,
    #[serde(borrow)]
    pub(crate) pre_token_balances: Option<Vec<TokenBalance<'a>>>,
    #[serde(borrow)]
    pub(crate) post_token_balances: Option<Vec<TokenBalance<'a>>>,
    pub(crate) loaded_addresses: Option<LoadedAddresses>,
    #[serde(borrow)]
    pub(crate) return_data: Option<ReturnData<'a>>,
    pub(crate) compute_units_consumed: Option<U64>,
    #[serde(borrow)]
    pub(crate) cost_units: Option<Raw<'a>>,
}

/// solana-go writes two null lists where the node recorded nothing.
#[derive(Debug, Deserialize)]
#[serde(expecting = "the loaded addresses")]
pub(crate) struct LoadedAddresses {
    pub(crate) readonly: Option<Vec<Pubkey>>,
    pub(crate) writable: Option<Vec<Pubkey>>,
}

#[derive(Debug, Deserialize)]
#[serde(expecting = "a group of inner instructions")]
pub(crate) struct InnerGroup<'a> {
    #[serde(deserialize_with = "small")]
    pub(crate) index: u8,
    #[serde(borrow)]
    pub(crate) instructions: Vec<Instruction<'a>>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a token balance")]
pub(crate) struct TokenBalance<'a> {
    #[serde(deserialize_with = "small")]
    pub(crate) account_index: u8,
    pub(crate) mint: Pubkey,
    pub(crate) owner: Option<KeyOrEmpty>,
    pub(crate) program_id: Option<KeyOrEmpty>,
    #[serde(borrow)]
    pub(crate) ui_token_amount: TokenAmount<'a>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a token amount")]
pub(crate) struct TokenAmount<'a> {
    pub(crate) amount: U64,
    #[serde(deserialize_with = "small")]
    pub(crate) decimals: u8,
    /// It is no part of the document, so it may be anything.
    #[serde(borrow)]
    pub(crate) ui_amount_string: Option<Raw<'a>>,
}

/// Sources that pass through protobuf write an absent key as empty text.
#[derive(Debug, Clone)]
pub(crate) struct KeyOrEmpty(pub(crate) Option<Pubkey>);

impl<'de> Deserialize<'de> for KeyOrEmpty {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Text(text) = Text::deserialize(deserializer)?;
        (!text.is_empty()).then(|| text.parse()).transpose().map(Self).map_err(de::Error::custom)
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "return data")]
pub(crate) struct ReturnData<'a> {
    pub(crate) program_id: Pubkey,
    #[serde(borrow)]
    pub(crate) data: (Text<'a>, Encoding),
}
