//! A message's keys, lookup tables and config.

use serde_json::{Value, json};

use super::dice::Dice;
use crate::builder::{ED25519, base58};

const UPGRADEABLE_LOADER: &str = "BPFLoaderUpgradeab1e11111111111111111111111";
const SYSVAR_CLOCK: &str = "SysvarC1ock11111111111111111111111111111111";

pub(super) struct Keys {
    pub(super) version: Value,
    pub(super) version_name: &'static str,
    pub(super) signers: usize,
    /// The message, without its instructions.
    pub(super) message: Value,
    pub(super) loaded: Value,
    pub(super) rows: Vec<Value>,
    /// The program of each top-level instruction.
    pub(super) top_level: Vec<usize>,
    pub(super) precompile: usize,
}

impl Keys {
    pub(super) fn roll(dice: &mut Dice<'_>) -> Self {
        let (version, version_name) =
            dice.pick(&[(json!("legacy"), "legacy"), (json!(0), "v0"), (json!(1), "v1")]);
        let mut rows = Vec::new();
        let mut add = |dice: &mut Dice<'_>, count: usize, is_signer: bool, is_writable: bool| {
            rows.extend((0..count).map(|_| row(&base58(dice.spread::<32>()), is_signer, is_writable, None)));
        };
        let [writable_signed, readonly_signed] = [1 + dice.below(2), dice.below(2)];
        let [writable_unsigned, readonly_unsigned] = [2 + dice.below(4), 2 + dice.below(3)];
        add(dice, writable_signed, true, true);
        add(dice, readonly_signed, true, false);
        add(dice, writable_unsigned, false, true);
        add(dice, readonly_unsigned, false, false);
        let (signers, precompile) = (writable_signed + readonly_signed, rows.len() - 1);
        rows[precompile]["pubkey"] = ED25519.into();
        for (index, special) in [(signers, SYSVAR_CLOCK), (precompile - 1, UPGRADEABLE_LOADER)] {
            if dice.one_in(4) {
                rows[index]["pubkey"] = special.into();
            }
        }
        let top_level: Vec<_> =
            (0..1 + dice.below(12)).map(|_| signers + 1 + dice.below(rows.len() - signers - 1)).collect();

        let mut message = json!({
            "header": {
                "numRequiredSignatures": signers,
                "numReadonlySignedAccounts": readonly_signed,
                "numReadonlyUnsignedAccounts": readonly_unsigned,
            },
            "accountKeys": rows.iter().map(|row| &row["pubkey"]).collect::<Vec<_>>(),
            "recentBlockhash": base58(dice.spread::<32>()),
        });
        let mut loaded = json!({"writable": [], "readonly": []});
        if version_name == "v0" {
            message["addressTableLookups"] = lookups(dice, &mut rows, &mut loaded);
        } else if version_name == "v1" {
            let mut field = |step: usize| (!dice.one_in(3)).then(|| dice.below(256) * step);
            message["transactionConfig"] = json!({
                "priorityFee": field(1001), "computeUnitLimit": field(5000),
                "loadedAccountsDataSizeLimit": field(65_536), "heapSize": field(1024),
            });
        }

        let has_loader = rows.iter().any(|row| row["pubkey"] == UPGRADEABLE_LOADER);
        for (index, row) in rows.iter_mut().enumerate() {
            let is_locked = row["pubkey"] == SYSVAR_CLOCK || (top_level.contains(&index) && !has_loader);
            row["is_write_demoted"] = (row["is_writable"] == true && is_locked).into();
            row["account_index"] = index.into();
        }
        Self { version, version_name, signers, message, loaded, rows, top_level, precompile }
    }

    pub(super) fn text(&self, index: usize) -> &str {
        self.rows[index]["pubkey"].as_str().expect("a key is text")
    }
}

fn lookups(dice: &mut Dice<'_>, rows: &mut Vec<Value>, loaded: &mut Value) -> Value {
    let tables: Vec<_> =
        (0..dice.below(4)).map(|_| (base58(dice.spread::<32>()), dice.bytes(3), dice.bytes(3))).collect();
    for (side, is_writable) in [("writable", true), ("readonly", false)] {
        for (table, writable, readonly) in &tables {
            for &index in if is_writable { writable } else { readonly } {
                let key = base58(dice.spread::<32>());
                rows.push(row(&key, false, is_writable, Some((table, index))));
                loaded[side].as_array_mut().expect("it is a list").push(key.into());
            }
        }
    }
    let lookup = |(table, writable, readonly)| json!({"accountKey": table, "writableIndexes": writable, "readonlyIndexes": readonly});
    tables.into_iter().map(lookup).collect()
}

fn row(key: &str, is_signer: bool, is_writable: bool, origin: Option<(&str, u8)>) -> Value {
    let (table, index) = origin.unzip();
    json!({"pubkey": key, "is_signer": is_signer, "is_writable": is_writable, "lookup_table": table, "lookup_index": index})
}
