//! Balances that carry over from one transaction to the next, and signatures.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ed25519_dalek::{Signer, SigningKey};
use kb_sol_testkit::builder::{COMPUTE_BUDGET, TOKEN, base58, signature};
use kb_sol_testkit::execution::encoded;
use kb_sol_testkit::script::{Mint, Script, address, address_bytes, numbers};
use kb_sol_testkit::swaps::holding;
use serde_json::{Value, json};

pub(crate) const SYSTEM: &str = "11111111111111111111111111111111";
pub(crate) const ASSOCIATED_TOKEN: &str = "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL";
pub(crate) const SOL: Mint<'_> = Mint::new("So11111111111111111111111111111111111111112", 9);
pub(crate) const USDC: Mint<'_> = Mint::new("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", 6);

/// 2026-01-15T12:00:00Z.
const START: u64 = 1_768_478_400;
const FIRST_SLOT: u64 = 1000;
const SIGNATURE_FEE: i64 = 5000;
const UNIT_LIMIT: u32 = 200_000;
/// In millionths of a lamport.
const UNIT_PRICE: u64 = 100_000;

/// The lamports that an account of `size` bytes must hold.
const fn rent(size: u64) -> u64 {
    (size + 128) * 6960
}

const TOKEN_ACCOUNT_SIZE: u64 = 165;

struct Holding {
    owner: String,
    is_wrapped_sol: bool,
    /// `None` until the transaction that opens it is done.
    amount: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// Seconds since the start.
    pub(crate) clock: u64,
    pub(crate) transactions: Vec<Value>,
    keys: BTreeMap<String, SigningKey>,
    lamports: BTreeMap<String, u64>,
    holdings: BTreeMap<String, Holding>,
}

/// A transaction that `payer` pays for, with a priority fee.
pub(crate) fn begin(payer: &str) -> Script {
    let limit = [&[2][..], &UNIT_LIMIT.to_le_bytes()].concat();
    let price = [&[3][..], &UNIT_PRICE.to_le_bytes()].concat();
    Script::new(payer).call(COMPUTE_BUDGET, "", &limit).end().call(COMPUTE_BUDGET, "", &price).end()
}

pub(crate) fn create_account(script: Script, payer: &str, account: &str, size: u64, owner: &str) -> Script {
    let data = [&[0; 4][..], &numbers(&[rent(size), size]), &address_bytes(owner)].concat();
    script.call(SYSTEM, &format!("{payer} {account}"), &data).end().shift(payer, account, rent(size) as i64)
}

impl Ledger {
    /// The address of a key that follows from `name`. Anyone can work it out, so it must never hold real funds.
    pub(crate) fn signer(&mut self, name: &str) -> String {
        let key = SigningKey::from_bytes(&address_bytes(&format!("kb-sol demo: {name}")));
        let address = base58(key.verifying_key());
        self.keys.insert(address.clone(), key);
        address
    }

    pub(crate) fn time(&self) -> u64 {
        START + self.clock
    }

    /// Gives an account lamports from before the first transaction.
    pub(crate) fn endow(&mut self, account: &str, lamports: u64) {
        self.lamports.insert(address(account), lamports);
    }

    /// The same for tokens.
    pub(crate) fn endow_tokens(&mut self, owner: &str, mint: Mint<'_>, amount: u64) {
        let (account, is_wrapped_sol) = (holding(owner, mint), mint.name == SOL.name);
        self.endow(&account, rent(TOKEN_ACCOUNT_SIZE) + if is_wrapped_sol { amount } else { 0 });
        let held = Holding { owner: address(owner), is_wrapped_sol, amount: Some(amount) };
        self.holdings.insert(address(&account), held);
    }

    pub(crate) fn balance(&self, owner: &str, mint: Mint<'_>) -> u64 {
        self.holdings.get(&address(&holding(owner, mint))).and_then(|held| held.amount).unwrap_or(0)
    }

    /// Adds the calls that open `owner`'s token account, unless it has one.
    pub(crate) fn open(&mut self, script: Script, payer: &str, owner: &str, mint: Mint<'_>) -> Script {
        let account = holding(owner, mint);
        if self.holdings.contains_key(&address(&account)) {
            return script;
        }
        let held = Holding { owner: address(owner), is_wrapped_sol: mint.name == SOL.name, amount: None };
        self.holdings.insert(address(&account), held);
        let accounts = format!("{payer} {account} {owner} {} {SYSTEM} {TOKEN}", mint.name);
        let script = script.call(ASSOCIATED_TOKEN, &accounts, &[1]);
        create_account(script, payer, &account, TOKEN_ACCOUNT_SIZE, TOKEN)
            .call(TOKEN, &format!("{account} {}", mint.name), &[&[18][..], &address_bytes(owner)].concat())
            .end()
            .end()
            .credit(&account, mint, 0)
    }

    /// Lands a transaction that its payer alone signs.
    pub(crate) fn land(&mut self, script: Script) {
        self.land_signed(script.finish(0).0, &[]);
    }

    /// Lands what a script gave, in a slot of its own. It panics if an account would be overdrawn.
    pub(crate) fn land_signed(&mut self, mut result: Value, cosigners: &[&str]) {
        let keys = order_keys(&mut result, cosigners);
        self.settle(&mut result["meta"], &keys, cosigners.len() as i64);

        let last_slot = self.transactions.last().and_then(|last| last["slot"].as_u64());
        result["slot"] = (FIRST_SLOT + self.clock * 5 / 2).max(last_slot.unwrap_or(0) + 1).into();
        result["blockTime"] = self.time().into();
        result["transactionIndex"] = 0.into();
        result["version"] = "legacy".into();
        result["transaction"]["message"]["recentBlockhash"] = kb_sol_engine::demo::BLOCKHASH.into();

        let signers = &keys[..=cosigners.len()];
        result["transaction"]["signatures"] = vec![signature(0); signers.len()].into();
        let wire = encoded(&result, "base64");
        let wire = BASE64_STANDARD.decode(wire["transaction"][0].as_str().unwrap()).unwrap();
        let sign =
            |signer: &String| base58(self.keys[signer].sign(&wire[1 + 64 * signers.len()..]).to_bytes());
        result["transaction"]["signatures"] = signers.iter().map(sign).collect();
        self.transactions.push(result);
    }

    /// A script knows only changes. This puts the balances in their place.
    fn settle(&mut self, meta: &mut Value, keys: &[String], cosigners: i64) {
        let lamports = |side: &str, index: usize| meta[side][index].as_i64().unwrap();
        let mut changes = Vec::from_iter(
            (0..keys.len()).map(|index| lamports("postBalances", index) - lamports("preBalances", index)),
        );
        let further_fees = cosigners * SIGNATURE_FEE + i64::from(UNIT_LIMIT) * UNIT_PRICE as i64 / 1_000_000;
        changes[0] -= further_fees;
        meta["fee"] = (SIGNATURE_FEE + further_fees).into();

        let (mut before, mut after) = (Vec::new(), Vec::new());
        let amount =
            |entry: &Value| entry["uiTokenAmount"]["amount"].as_str().unwrap().parse::<i64>().unwrap();
        for (pre, post) in list(&meta["preTokenBalances"]).iter().zip(list(&meta["postTokenBalances"])) {
            let (index, change) = (position(&pre["accountIndex"]), amount(post) - amount(pre));
            let held = self.holdings.get_mut(&keys[index]).expect("the token account is open");
            if held.is_wrapped_sol {
                changes[index] = change + held.amount.map_or(rent(TOKEN_ACCOUNT_SIZE) as i64, |_| 0);
            }
            let entry = |amount: u64| {
                let mut entry = pre.clone();
                entry["owner"] = held.owner.as_str().into();
                entry["uiTokenAmount"]["amount"] = amount.to_string().into();
                entry
            };
            let left = held.amount.unwrap_or(0).checked_add_signed(change).expect("it has the tokens");
            before.extend(held.amount.map(entry));
            after.push(entry(left));
            held.amount = Some(left);
        }
        (meta["preTokenBalances"], meta["postTokenBalances"]) = (before.into(), after.into());

        for (index, key) in keys.iter().enumerate() {
            let balance = self.lamports.entry(key.clone()).or_default();
            meta["preBalances"][index] = (*balance).into();
            *balance = balance.checked_add_signed(changes[index]).expect("it has the lamports");
            meta["postBalances"][index] = (*balance).into();
        }
    }
}

/// Puts the signers first and the programs, which are read-only, last. Gives the keys in that order.
fn order_keys(result: &mut Value, cosigners: &[&str]) -> Vec<String> {
    let message = &result["transaction"]["message"];
    let keys: Vec<String> = serde_json::from_value(message["accountKeys"].clone()).unwrap();
    let inner =
        list(&result["meta"]["innerInstructions"]).iter().flat_map(|group| list(&group["instructions"]));
    let calls = list(&message["instructions"]).iter().chain(inner);
    let programs = Vec::from_iter(calls.map(|call| position(&call["programIdIndex"])));
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_by_key(|old| (*old > 0 && !cosigners.contains(&keys[*old].as_str()), programs.contains(old)));

    let renumber = |index: &mut Value| *index = json!(order.iter().position(|old| *old == position(index)));
    let renumber_calls = |calls: &mut Value| {
        for call in list_mut(calls) {
            renumber(&mut call["programIdIndex"]);
            list_mut(&mut call["accounts"]).iter_mut().for_each(renumber);
        }
    };
    let meta = &mut result["meta"];
    for group in list_mut(&mut meta["innerInstructions"]) {
        renumber_calls(&mut group["instructions"]);
    }
    for side in ["preTokenBalances", "postTokenBalances"] {
        list_mut(&mut meta[side]).iter_mut().for_each(|entry| renumber(&mut entry["accountIndex"]));
    }
    for side in ["preBalances", "postBalances"] {
        meta[side] = order.iter().map(|old| meta[side][old].clone()).collect();
    }
    let message = &mut result["transaction"]["message"];
    renumber_calls(&mut message["instructions"]);
    message["header"]["numRequiredSignatures"] = (1 + cosigners.len()).into();
    message["header"]["numReadonlyUnsignedAccounts"] =
        order.iter().filter(|old| programs.contains(old)).count().into();
    let keys = Vec::from_iter(order.iter().map(|old| keys[*old].clone()));
    message["accountKeys"] = keys.clone().into();
    keys
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("it is a list")
}

fn list_mut(value: &mut Value) -> &mut [Value] {
    value.as_array_mut().expect("it is a list")
}

fn position(value: &Value) -> usize {
    value.as_u64().expect("it is a position") as usize
}
