//! Transactions written call by call, with accounts by name. Keys, frame logs and balances follow from the
//! calls.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::builder::{TOKEN, Tx, base58};

const SYSTEM: &str = "11111111111111111111111111111111";

/// The bytes of `name` if it is an address, else of an address that stands for it.
pub fn address_bytes(name: &str) -> [u8; 32] {
    let decoded = bs58::decode(name).into_vec().ok().and_then(|bytes| bytes.try_into().ok());
    decoded.unwrap_or_else(|| Sha256::digest(name).into())
}

/// The same, in base58.
pub fn address(name: &str) -> String {
    base58(address_bytes(name))
}

/// The discriminator of `name`, such as `global:swap` or `event:Traded`, then `fields`.
pub fn anchor(name: &str, fields: &[&[u8]]) -> Vec<u8> {
    [&Sha256::digest(name)[..8], &fields.concat()].concat()
}

/// The little-endian bytes of each.
pub fn numbers(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// A token.
#[derive(Debug, Clone, Copy)]
pub struct Mint<'a> {
    /// Its address, or a name for one.
    pub name: &'a str,
    /// How many digits of an amount are fractional.
    pub decimals: u8,
    /// The token program that owns it.
    pub program: &'a str,
}

impl<'a> Mint<'a> {
    /// One of the SPL Token program.
    pub const fn new(name: &'a str, decimals: u8) -> Self {
        Self { name, decimals, program: TOKEN }
    }
}

/// A successful transaction in the making. Each call stays open, and takes the next as its callee, until
/// [`Self::end`].
#[derive(Debug, Clone, Default)]
pub struct Script {
    keys: Vec<String>,
    /// With their heights.
    calls: Vec<(usize, Value)>,
    open: Vec<String>,
    logs: Vec<String>,
    /// For each token account, its entry in the token lists and its change.
    tokens: BTreeMap<usize, (Value, i128)>,
    lamports: BTreeMap<usize, i64>,
}

impl Script {
    /// One that `signer` alone signs and pays for.
    pub fn new(signer: &str) -> Self {
        Self { keys: vec![address(signer)], ..Self::default() }
    }

    fn index(&mut self, name: &str) -> usize {
        let key = address(name);
        self.keys.iter().position(|known| *known == key).unwrap_or_else(|| {
            self.keys.push(key);
            self.keys.len() - 1
        })
    }

    /// Opens a call. Spaces separate the names of its `accounts`.
    pub fn call(mut self, program: &str, accounts: &str, data: &[u8]) -> Self {
        let accounts: Vec<_> = accounts.split_whitespace().map(|name| self.index(name)).collect();
        self.open.push(address(program));
        let height = self.open.len();
        self.logs.push(format!("Program {} invoke [{height}]", address(program)));
        let call = json!({
            "programIdIndex": self.index(program), "accounts": accounts, "data": base58(data), "stackHeight": height,
        });
        self.calls.push((height, call));
        self
    }

    /// Closes the innermost call.
    pub fn end(mut self) -> Self {
        let program = self.open.pop().expect("a call is open");
        self.logs.push(format!("Program {program} success"));
        self
    }

    /// Logs `bytes` in base64 after `prefix`.
    pub fn log(mut self, prefix: &str, bytes: &[u8]) -> Self {
        self.logs.push(format!("{prefix}{}", BASE64_STANDARD.encode(bytes)));
        self
    }

    /// Emits an event as Anchor's `emit!` does, in the logs.
    pub fn emit(self, event: &[u8]) -> Self {
        self.log("Program data: ", event)
    }

    /// Emits an event as Anchor's `emit_cpi!` does, in a call of the open program to itself.
    pub fn emit_by_call(self, event: &[u8]) -> Self {
        let program = self.open.last().expect("a call is open").clone();
        let tag: Vec<_> = anchor("anchor:event", &[]).into_iter().rev().collect();
        self.call(&program, "event_authority", &[&tag, event].concat()).end()
    }

    /// Changes a token account's balance, with no call.
    pub fn credit(mut self, account: &str, mint: Mint<'_>, amount: i128) -> Self {
        let index = self.index(account);
        let entry = json!({
            "accountIndex": index, "mint": address(mint.name), "programId": mint.program,
            "owner": address(&format!("the owner of {account}")), "uiTokenAmount": {"decimals": mint.decimals},
        });
        self.tokens.entry(index).or_insert((entry, 0)).1 += amount;
        self
    }

    /// Sets the owner of a token account that has been used.
    pub fn owned_by(mut self, account: &str, owner: &str) -> Self {
        let index = self.index(account);
        self.tokens.get_mut(&index).expect("the account has been used").0["owner"] = address(owner).into();
        self
    }

    /// Leaves a token account out of the token lists, like one that is opened and closed within the
    /// transaction.
    pub fn unlisted(mut self, account: &str) -> Self {
        let index = self.index(account);
        self.tokens.remove(&index);
        self
    }

    /// Moves tokens with a `Transfer`, which names no mint. `accounts` are the sender, the recipient and the
    /// authority.
    pub fn transfer(self, accounts: [&str; 3], mint: Mint<'_>, amount: u64) -> Self {
        let data = [&[3][..], &amount.to_le_bytes()].concat();
        self.call(mint.program, &accounts.join(" "), &data).end().moving(accounts, mint, amount)
    }

    /// The same with a `TransferChecked`, of which the token program withholds `fee`.
    pub fn transfer_checked(self, accounts: [&str; 3], mint: Mint<'_>, amount: u64, fee: u64) -> Self {
        let [from, to, authority] = accounts;
        let data = [&[12][..], &amount.to_le_bytes(), &[mint.decimals]].concat();
        let called = self.call(mint.program, &[from, mint.name, to, authority].join(" "), &data).end();
        called.moving(accounts, mint, amount).credit(to, mint, -i128::from(fee))
    }

    fn moving(self, [from, to, _]: [&str; 3], mint: Mint<'_>, amount: u64) -> Self {
        self.credit(from, mint, -i128::from(amount)).credit(to, mint, amount.into())
    }

    /// Moves lamports with no call, as the program that owns `from` can.
    pub fn shift(mut self, from: &str, to: &str, lamports: i64) -> Self {
        for (account, change) in [(self.index(from), -lamports), (self.index(to), lamports)] {
            *self.lamports.entry(account).or_default() += change;
        }
        self
    }

    /// Moves lamports with the System program.
    pub fn pay(self, from: &str, to: &str, lamports: i64) -> Self {
        let data = [&2_u32.to_le_bytes()[..], &lamports.to_le_bytes()].concat();
        self.call(SYSTEM, &[from, to].join(" "), &data).end().shift(from, to, lamports)
    }

    /// Closes the open calls, and gives a transaction like [`Tx::new`]`(n)`.
    pub fn finish(mut self, n: u32) -> Tx {
        while !self.open.is_empty() {
            self = self.end();
        }
        let mut tx = Tx::new(n);
        let mut groups: Vec<Vec<Value>> = Vec::new();
        for (height, call) in self.calls {
            match groups.last_mut().filter(|_| height > 1) {
                Some(group) => group.push(call),
                None => {
                    groups.push(Vec::new());
                    tx = tx.push("/transaction/message/instructions", call);
                }
            }
        }
        for (index, calls) in groups.iter().enumerate().filter(|(_, calls)| !calls.is_empty()) {
            tx = tx.push("/meta/innerInstructions", json!({"index": index, "instructions": calls}));
        }
        for (mut entry, change) in self.tokens.into_values() {
            for (side, amount) in [("pre", -change), ("post", change)] {
                entry["uiTokenAmount"]["amount"] = amount.max(0).to_string().into();
                tx = tx.push(&format!("/meta/{side}TokenBalances"), entry.clone());
            }
        }
        *self.lamports.entry(0).or_default() -= 5000;
        let before = vec![1_000_000_000_000_i64; self.keys.len()];
        let after = before
            .iter()
            .enumerate()
            .map(|(index, lamports)| lamports + self.lamports.get(&index).unwrap_or(&0));
        tx.with("/meta/postBalances", after.collect::<Vec<_>>())
            .with("/meta/preBalances", before)
            .with("/meta/logMessages", self.logs)
            .with("/transaction/message/accountKeys", self.keys)
            .with("/transaction/message/header/numReadonlyUnsignedAccounts", 0)
    }
}
