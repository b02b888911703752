//! What a transaction did to lamports and token accounts.

use serde_json::{Value, json};

use super::dice::Dice;
use super::keys::Keys;
use super::run::Run;
use crate::builder::{TOKEN, TOKEN_2022, key};

pub(super) struct Ledger {
    pub(super) meta: Value,
    /// The fee's part of the transaction's row.
    pub(super) summary: Value,
    pub(super) changes: Vec<Value>,
}

#[derive(Clone, Copy)]
struct Holding {
    mint: u8,
    owner: u8,
    amount: u64,
}

impl Ledger {
    pub(super) fn roll(dice: &mut Dice<'_>, keys: &Keys, run: &Run) -> Self {
        let config = &keys.message["transactionConfig"];
        let (bid, limit) = (config["priorityFee"].as_u64(), config["computeUnitLimit"].as_u64().unwrap_or(0));
        let fee = 5000 * (keys.signers + run.precompile_signatures) as u64 + bid.unwrap_or(0);
        let summary = json!({
            "fee": fee.to_string(),
            "priority_fee": bid.unwrap_or(0).to_string(),
            "compute_unit_price": bid.and_then(|bid| (bid * 1_000_000).checked_div(limit)).map(|price| price.to_string()),
            "compute_unit_limit": config.is_object().then_some(limit),
        });

        let (mut changes, mut lamports) = (Vec::new(), [Vec::new(), Vec::new()]);
        for index in 0..keys.rows.len() {
            let pre = lamports_of(dice).max(fee);
            let post = if index == 0 {
                pre - fee
            } else if run.error.is_null() && dice.one_in(3) {
                lamports_of(dice)
            } else {
                pre
            };
            lamports[0].push(pre);
            lamports[1].push(post);
            if pre != post {
                changes.push(change(keys, index, changes.len(), [Some(pre), Some(post)]));
            }
        }

        let mut listed = [Vec::new(), Vec::new()];
        for index in 1..keys.rows.len() {
            let (sides, rows) = token_account(dice, run.error.is_null());
            for (list, holding) in listed.iter_mut().zip(sides) {
                list.extend(holding.map(|holding| holding.listed(index)));
            }
            for [pre, post] in rows {
                let mint = pre.or(post).expect("a row has a side").mint;
                let mut row =
                    change(keys, index, changes.len(), [pre, post].map(|side| side.map(|side| side.amount)));
                row["kind"] = if mint % 2 == 0 { "spl_token" } else { "token_2022" }.into();
                (row["mint"], row["decimals"]) = (key(mint).into(), mint.into());
                [row["pre_owner"], row["post_owner"]] =
                    [pre, post].map(|side| json!(side.map(|side| key(side.owner))));
                changes.push(row);
            }
        }
        let meta = json!({
            "fee": fee, "preBalances": lamports[0], "postBalances": lamports[1],
            "preTokenBalances": listed[0], "postTokenBalances": listed[1],
        });
        Self { meta, summary, changes }
    }
}

type Sides = [Option<Holding>; 2];

/// An account before and after, and the rows that this calls for.
fn token_account(dice: &mut Dice<'_>, may_change: bool) -> (Sides, Vec<Sides>) {
    let held = Holding { mint: dice.pick(&[2, 5, 6, 255]), owner: 70, amount: dice.amount() };
    let sides = match dice.below(if may_change { 12 } else { 2 }) {
        1 => return ([Some(held); 2], Vec::new()),
        2 => [None, Some(held)],
        3 => [Some(held), None],
        4 => [Some(held), Some(Holding { owner: 71, ..held })],
        5 => [Some(held), Some(Holding { amount: !held.amount, ..held })],
        6 => {
            let reopened = Holding { mint: 9, ..held };
            return ([Some(held), Some(reopened)], vec![[Some(held), None], [None, Some(reopened)]]);
        }
        _ => return ([None; 2], Vec::new()),
    };
    (sides, vec![sides])
}

impl Holding {
    fn listed(self, index: usize) -> Value {
        json!({
            "accountIndex": index, "mint": key(self.mint), "owner": key(self.owner),
            "programId": if self.mint.is_multiple_of(2) { TOKEN } else { TOKEN_2022 },
            "uiTokenAmount": {"amount": self.amount.to_string(), "decimals": self.mint, "uiAmount": 0.5},
        })
    }
}

fn change(keys: &Keys, index: usize, position: usize, [pre, post]: [Option<u64>; 2]) -> Value {
    json!({
        "balance_change_index": position, "kind": "native", "account_index": index, "account": keys.text(index),
        "mint": null, "pre_owner": null, "post_owner": null, "inferred_owner": null, "decimals": 9,
        "pre_amount": pre.map(|amount| amount.to_string()), "post_amount": post.map(|amount| amount.to_string()),
        "delta": (i128::from(post.unwrap_or(0)) - i128::from(pre.unwrap_or(0))).to_string(),
    })
}

/// The balances need not add up. So a large one is odd, or the reader would take it for one that JavaScript rounded.
fn lamports_of(dice: &mut Dice<'_>) -> u64 {
    let amount = dice.amount();
    amount | u64::from(amount >= 1 << 53)
}
