//! Runs a random call tree as the runtime does: depth first, logging as it goes, until a call fails.

use serde_json::{Value, json};

use super::dice::Dice;
use super::keys::Keys;
use super::{base64, from_base58, sha256};
use crate::builder::base58;

const MAX_HEIGHT: usize = 9;
const MAX_CALLS: usize = 64;
const TEXTS: [&str; 8] = [
    "hello",
    "success",
    "invoke [1]",
    "x failed: y",
    "two\nlines",
    "nul\0byte",
    "é\u{1b}[31m\u{7f}😀\"\\",
    "",
];

#[derive(Default)]
pub(super) struct Run {
    pub(super) instructions: Vec<Value>,
    pub(super) inner_groups: Vec<Value>,
    pub(super) lines: Vec<String>,
    pub(super) error: Value,
    pub(super) units: usize,
    pub(super) calls: Vec<Value>,
    pub(super) log_rows: Vec<Value>,
    pub(super) truncated_at: Option<usize>,
    pub(super) precompile_signatures: usize,
    inner: Vec<Value>,
    log_bytes_left: usize,
    may_fail: bool,
}

impl Run {
    pub(super) fn roll(dice: &mut Dice<'_>, keys: &Keys) -> Self {
        let log_bytes_left = if dice.one_in(3) { dice.below(256) * 12 } else { usize::MAX };
        let mut run = Self { log_bytes_left, may_fail: dice.one_in(2), ..Self::default() };
        for (position, &program) in keys.top_level.iter().enumerate() {
            let (call, listed) = run.list(dice, keys, program, position.to_string());
            run.instructions.push(listed);
            if !run.error.is_null() {
                run.calls[call]["outcome"] = "not_executed".into();
                continue;
            }
            let succeeded =
                if program == keys.precompile { !run.fails(dice) } else { run.frame(dice, keys, call, 1) };
            // The runtime's closing checks come after the `success` line.
            if succeeded && !run.fails(dice) {
                run.calls[call]["outcome"] = "succeeded".into();
            } else {
                run.calls[call]["outcome"] = "failed".into();
                run.error = json!({"InstructionError": [position, dice.pick(&[json!({"Custom": 6001}), json!("CallDepth")])]});
            }
            if !run.inner.is_empty() {
                run.inner_groups
                    .push(json!({"index": position, "instructions": std::mem::take(&mut run.inner)}));
            }
        }
        if run.error.is_null() && run.may_fail && dice.one_in(3) {
            run.error = json!({"InsufficientFundsForRent": {"account_index": 1}});
        }
        run
    }

    /// Adds a call that has not run yet. Gives its position, and how a reply lists it.
    fn list(&mut self, dice: &mut Dice<'_>, keys: &Keys, program: usize, path: String) -> (usize, Value) {
        let accounts: Vec<_> = (0..dice.below(5)).map(|_| dice.below(keys.rows.len())).collect();
        let mut data = dice.bytes(6);
        if program == keys.precompile {
            data.insert(0, dice.below(3) as u8);
            self.precompile_signatures += usize::from(data[0]);
        }
        let bytes_of = |index: &usize| from_base58(&keys.rows[*index]["pubkey"]);
        let count = (accounts.len() as u16).to_le_bytes().to_vec();
        let payload =
            [bytes_of(&program), count, accounts.iter().flat_map(bytes_of).collect(), data.clone()].concat();
        self.calls.push(json!({
            "execution_index": self.calls.len(), "stack_height": path.split('.').count(), "instruction_path": path,
            "program_id": keys.text(program), "account_indexes": accounts, "data": base64(&data),
            "payload_hash": sha256(payload), "outcome": "failed", "compute_units": null, "return_data": null,
        }));
        (self.calls.len() - 1, json!({"programIdIndex": program, "accounts": accounts, "data": base58(data)}))
    }

    /// Runs a listed call, and says whether it succeeded.
    fn frame(&mut self, dice: &mut Dice<'_>, keys: &Keys, call: usize, height: usize) -> bool {
        let text = |field: &str| self.calls[call][field].as_str().expect("it is text").to_owned();
        let (id, path, units_before) = (text("program_id"), text("instruction_path"), self.units);
        self.log(call, "invoke", format!("Program {id} invoke [{height}]"));
        let (mut succeeded, mut children) = (true, 0);
        for _ in 0..dice.below(5) {
            if dice.one_in(2) && height <= MAX_HEIGHT && self.calls.len() < MAX_CALLS {
                succeeded = self.cpi(dice, keys, format!("{path}.{children}"), height + 1);
                children += 1;
            } else {
                self.say(dice, call);
            }
            if !succeeded {
                break;
            }
        }
        succeeded = succeeded && !self.fails(dice);

        self.units += 1 + dice.below(256);
        let is_builtin = dice.one_in(4);
        if !is_builtin {
            let units = self.units - units_before;
            self.calls[call]["compute_units"] = units.into();
            self.log(call, "consumed", format!("Program {id} consumed {units} of 1400000 compute units"));
        }
        if dice.one_in(5) {
            let data = base64([dice.bytes(4), vec![1]].concat());
            self.log(call, "return", format!("Program return: {id} {data}"));
            self.calls[call]["return_data"] = data.into();
        }
        if succeeded {
            self.log(call, "success", format!("Program {id} success"));
            self.calls[call]["outcome"] = "succeeded".into();
        } else {
            self.log(call, "failed", format!("Program {id} failed: custom program error: 0x1771"));
        }
        succeeded
    }

    fn cpi(&mut self, dice: &mut Dice<'_>, keys: &Keys, path: String, height: usize) -> bool {
        let program =
            Some(dice.below(keys.rows.len())).filter(|index| *index != keys.precompile).unwrap_or(1);
        let (call, mut listed) = self.list(dice, keys, program, path);
        listed["stackHeight"] = height.into();
        self.inner.push(listed);
        // A call that is too deep, or not to a program, is listed and never logged.
        height <= MAX_HEIGHT && !self.fails(dice) && self.frame(dice, keys, call, height)
    }

    fn say(&mut self, dice: &mut Dice<'_>, call: usize) {
        let (kind, line) = match dice.below(6) {
            3 => ("data", format!("Program data: {}", base64(dice.bytes(9)))),
            4 => ("consumption", "Program consumption: 1234 units remaining".into()),
            5 => ("other", "Transfer: insufficient lamports 1, need 2".into()),
            _ => ("log", format!("Program log: {}", dice.pick(&TEXTS))),
        };
        self.log(call, kind, line);
    }

    fn fails(&self, dice: &mut Dice<'_>) -> bool {
        self.may_fail && dice.one_in(24)
    }

    /// A line that would reach the limit is dropped whole. The marker is written once; shorter lines still fit.
    fn log(&mut self, call: usize, kind: &str, line: String) {
        let (kind, line, path) = if line.len() < self.log_bytes_left {
            self.log_bytes_left -= line.len();
            (kind, line, self.calls[call]["instruction_path"].clone())
        } else if self.truncated_at.is_none() {
            self.truncated_at = Some(self.lines.len());
            ("truncated", "Log truncated".into(), Value::Null)
        } else {
            return;
        };
        self.log_rows.push(json!({
            "log_index": self.lines.len(), "kind": kind, "text": line.replace('\0', "\u{fffd}"),
            "text_hash": sha256(&line), "instruction_path": path,
        }));
        self.lines.push(line);
    }
}
