//! Enough of a document to tell, without it, whether another copy agrees with it and which of the two is fuller.

use std::cmp::Ordering;

use kb_sol_engine::canonical::LogText;
use kb_sol_engine::canonical::model::{Document, Meta, TokenBalance};
use kb_sol_engine::{CanonicalTransaction, Digest, Pubkey};

/// The runtime writes this line where it first drops one.
const LOG_CUT: &str = "Log truncated";

/// A facet for each piece of a document that a source may lack, those that give the most rows first. It follows
/// [`CanonicalTransaction::merge`].
#[derive(Clone, PartialEq)]
pub(crate) struct Outline(Vec<Facet>);

#[derive(Clone, Copy, PartialEq)]
struct Facet {
    /// How much of the piece the copy has.
    fullness: u64,
    /// Copies that have as much of it must have the same.
    hash: [u8; 8],
}

impl Outline {
    pub(crate) fn of(transaction: &CanonicalTransaction) -> Self {
        let Document { meta, signatures, .. } = transaction.document();
        let mut builder = Builder { facets: Vec::with_capacity(14), bytes: transaction.wire_message() };
        signatures.iter().for_each(|signature| builder.put(signature.as_bytes()));
        builder.end(1);
        meta.iter().for_each(|meta| builder.meta(meta));
        Self(builder.facets)
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        Vec::from_iter(self.0.iter().flat_map(|facet| [facet.fullness.to_le_bytes(), facet.hash])).concat()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        let facet = |bytes: &[u8]| {
            let fullness = u64::from_le_bytes(*bytes.first_chunk()?);
            Some(Facet { fullness, hash: *bytes.last_chunk()? })
        };
        Self(bytes.chunks_exact(16).filter_map(facet).collect())
    }

    pub(crate) fn agrees_with(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a.fullness != b.fullness || a.hash == b.hash)
    }

    /// Whether it has all that `other` has.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        self.0.len() >= other.0.len() && self.fullness().zip(other.fullness()).all(|(a, b)| a >= b)
    }

    /// A total order, so that the same copy wins whichever comes first.
    pub(crate) fn compare_fullness(&self, other: &Self) -> Ordering {
        self.fullness().cmp(other.fullness())
    }

    fn fullness(&self) -> impl Iterator<Item = u64> + '_ {
        self.0.iter().map(|facet| facet.fullness)
    }
}

struct Builder {
    facets: Vec<Facet>,
    /// Those of the facet that is being made.
    bytes: Vec<u8>,
}

impl Builder {
    fn meta(&mut self, meta: &Meta) {
        // Every field is named, so that a new one cannot be overlooked.
        let Meta {
            compute_units,
            error,
            fee,
            inner_instructions,
            loaded_addresses,
            logs,
            post_balances,
            post_token_balances,
            pre_balances,
            pre_token_balances,
            return_data,
        } = meta;
        self.put(&serde_json::to_vec(error).unwrap_or_default());
        self.number(pre_balances.len() as u64);
        pre_balances.iter().chain(post_balances).chain([fee]).for_each(|lamports| self.number(lamports.0));
        self.end(1);

        let loaded = || loaded_addresses.iter().flat_map(|keys| keys.writable.iter().chain(&keys.readonly));
        loaded_addresses.iter().for_each(|keys| self.number(keys.writable.len() as u64));
        loaded().for_each(|key| self.put(key.as_bytes()));
        self.end(u64::from(loaded_addresses.is_some()) + u64::from(loaded().next().is_some()));

        let groups = inner_instructions.iter().flatten();
        for group in groups.clone() {
            for call in &group.instructions {
                self.bytes.extend([group.index, call.program_index]);
                self.put(&call.accounts);
                self.put(&call.data);
            }
        }
        self.end(fullness_of(inner_instructions.as_deref()));
        self.tokens(pre_token_balances.as_deref());
        self.tokens(post_token_balances.as_deref());
        self.logs(logs.as_deref());
        self.optional(
            groups.flat_map(|group| &group.instructions).map(|call| call.stack_height.map(|n| [n])),
        );
        return_data.iter().for_each(|returned| self.put(returned.program_id.as_bytes()));
        self.optional(return_data.iter().map(|returned| Some(&returned.data)));
        self.optional(compute_units.iter().map(|units| Some(units.to_le_bytes())));
    }

    fn tokens(&mut self, balances: Option<&[TokenBalance]>) {
        let all = balances.unwrap_or_default();
        for balance in all {
            self.bytes.extend([balance.account_index, balance.decimals]);
            self.number(balance.amount.0);
            self.put(balance.mint.as_bytes());
        }
        self.end(fullness_of(balances));
        self.optional(all.iter().map(|balance| balance.owner.as_ref().map(Pubkey::as_bytes)));
        self.optional(all.iter().map(|balance| balance.program_id.as_ref().map(Pubkey::as_bytes)));
    }

    /// A whole log is the fullest, and then the one with the most lines before its cut.
    fn logs(&mut self, logs: Option<&[LogText]>) {
        let lines = logs.unwrap_or_default();
        let cut = lines.iter().position(|line| line.0 == LOG_CUT);
        lines[..cut.unwrap_or(lines.len())].iter().for_each(|line| self.put(line.0.as_bytes()));
        self.end(match cut {
            Some(cut) => ((cut as u64 + 1) << 32) + lines.len() as u64,
            None if lines.is_empty() => fullness_of(logs),
            None => u64::MAX,
        });
    }

    /// A facet of values that may each be unknown.
    fn optional(&mut self, values: impl Iterator<Item = Option<impl AsRef<[u8]>>>) {
        let mut known = 0;
        for value in values.flatten() {
            self.put(value.as_ref());
            known += 1;
        }
        self.end(known);
    }

    fn number(&mut self, number: u64) {
        self.bytes.extend_from_slice(&number.to_le_bytes());
    }

    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
        self.bytes.extend_from_slice(bytes);
    }

    fn end(&mut self, fullness: u64) {
        let mut hash = [0; 8];
        if !self.bytes.is_empty() {
            hash.copy_from_slice(&Digest::of(&self.bytes).as_bytes()[..8]);
        }
        self.facets.push(Facet { fullness, hash });
        self.bytes.clear();
    }
}

/// A list that was not recorded gives way to an empty one, and that to a filled one.
fn fullness_of<T>(list: Option<&[T]>) -> u64 {
    list.map_or(0, |list| 1 + u64::from(!list.is_empty()))
}
