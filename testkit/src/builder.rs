//! Synthetic transactions, as `getTransaction` results in the json encoding.

use serde_json::{Value, json};

/// The SPL Token program.
pub const TOKEN: &str = "TokenkegQfeZyiNwAJbNbGKPFXCWuBvf9Ss623VQ5DA";
/// The Token-2022 program.
pub const TOKEN_2022: &str = "TokenzQdBNbLqP5VEhdkAS6EPFLC1PHnBqCXEpPxuEb";
/// A precompile.
pub const ED25519: &str = "Ed25519SigVerify111111111111111111111111111";
/// The Compute Budget program.
pub const COMPUTE_BUDGET: &str = "ComputeBudget111111111111111111111111111111";

/// Spells bytes in base58.
pub fn base58(bytes: impl AsRef<[u8]>) -> String {
    bs58::encode(bytes).into_string()
}

/// The key of 32 bytes `n`. A built transaction's key `i` is `key(i + 1)`.
pub fn key(n: u8) -> String {
    base58([n; 32])
}

/// A well-formed signature that nobody made.
pub fn signature(n: u32) -> String {
    let mut bytes = [1; 64];
    bytes[1..5].copy_from_slice(&n.to_be_bytes());
    base58(bytes)
}

/// A transaction with ten keys, one signer, a fee of 5000 and, at first, no instruction.
#[derive(Debug, Clone)]
pub struct Tx(pub Value);

impl Tx {
    /// One whose signature is `signature(n)`, in slot 100.
    pub fn new(n: u32) -> Self {
        let mut post_balances = [1_000_000; 10];
        post_balances[0] -= 5000;
        Self(json!({
            "slot": 100,
            "transaction": {
                "signatures": [signature(n)],
                "message": {
                    "header": {"numRequiredSignatures": 1, "numReadonlySignedAccounts": 0, "numReadonlyUnsignedAccounts": 5},
                    "accountKeys": (1..=10).map(key).collect::<Vec<_>>(),
                    "recentBlockhash": key(99),
                    "instructions": [],
                },
            },
            "meta": {
                "err": null, "fee": 5000, "preBalances": vec![1_000_000; 10], "postBalances": post_balances,
                "innerInstructions": [], "logMessages": [], "preTokenBalances": [], "postTokenBalances": [],
            },
        }))
    }

    /// One that has a row in each core table: program 5 calls program 6, and tokens of `key(60)` move.
    pub fn full(n: u32) -> Self {
        Self::new(n)
            .call(5)
            .inner(6, Some(2))
            .logs(&["5 invoke [1]", "6 invoke [2]", "Program log: hello", "6 success", "5 success"])
            .token("pre", 1, 50, 60, 10)
            .token("post", 1, 50, 60, 7)
    }

    /// Sets the value at a JSON pointer, whose parent must exist.
    pub fn with(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        let (parent, last) = pointer.rsplit_once('/').expect("a pointer starts with /");
        match self.0.pointer_mut(parent).expect("the parent exists") {
            Value::Array(items) => {
                items[last.parse::<usize>().expect("an array has positions")] = value.into()
            }
            object => object[last] = value.into(),
        }
        self
    }

    /// Sets the static key at `index`.
    pub fn key(self, index: u8, key: &str) -> Self {
        self.with(&format!("/transaction/message/accountKeys/{index}"), key)
    }

    /// Adds a top-level instruction for the key at index `program`.
    pub fn call(self, program: u8) -> Self {
        self.call_with(program, &[7])
    }

    /// The same, with this data.
    pub fn call_with(self, program: u8, data: &[u8]) -> Self {
        self.push(
            "/transaction/message/instructions",
            json!({"programIdIndex": program, "accounts": [0, 1], "data": base58(data)}),
        )
    }

    /// Adds an inner instruction under the last top-level one.
    pub fn inner(mut self, program: u8, height: Option<u8>) -> Self {
        let index = self.len("/transaction/message/instructions") - 1;
        if !self.0["meta"]["innerInstructions"]
            .as_array()
            .expect("it is a list")
            .iter()
            .any(|group| group["index"] == index)
        {
            self = self.push("/meta/innerInstructions", json!({"index": index, "instructions": []}));
        }
        let group =
            format!("/meta/innerInstructions/{}/instructions", self.len("/meta/innerInstructions") - 1);
        self.push(
            &group,
            json!({"programIdIndex": program, "accounts": [1], "data": "", "stackHeight": height}),
        )
    }

    /// Sets the logs. `"5 success"` stands for `"Program <the key at index 5> success"`.
    pub fn logs(self, lines: &[&str]) -> Self {
        let expand = |line: &&str| match line
            .split_once(' ')
            .and_then(|(index, rest)| Some((index.parse::<usize>().ok()?, rest)))
        {
            Some((index, rest)) => {
                format!(
                    "Program {} {rest}",
                    self.0["transaction"]["message"]["accountKeys"][index].as_str().expect("it is a key")
                )
            }
            None => (*line).to_owned(),
        };
        let lines: Vec<_> = lines.iter().map(expand).collect();
        self.with("/meta/logMessages", lines)
    }

    /// Makes the top-level instruction at `index` fail with custom error 1.
    pub fn failing_at(self, index: u8) -> Self {
        self.with("/meta/err", json!({"InstructionError": [index, {"Custom": 1}]}))
    }

    /// Adds a token balance of mint `key(mint)` and owner `key(owner)` to the `"pre"` or `"post"` side.
    pub fn token(self, side: &str, account: u8, mint: u8, owner: u8, amount: u64) -> Self {
        let balance = json!({
            "accountIndex": account, "mint": key(mint), "owner": key(owner), "programId": TOKEN,
            "uiTokenAmount": {"amount": amount.to_string(), "decimals": 6},
        });
        self.push(&format!("/meta/{side}TokenBalances"), balance)
    }

    /// Appends to the array at a JSON pointer.
    pub fn push(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        self.0.pointer_mut(pointer).and_then(Value::as_array_mut).expect("it is a list").push(value.into());
        self
    }

    fn len(&self, pointer: &str) -> usize {
        self.0.pointer(pointer).and_then(Value::as_array).expect("it is a list").len()
    }

    /// Its JSON text.
    pub fn json(&self) -> String {
        self.0.to_string()
    }
}
