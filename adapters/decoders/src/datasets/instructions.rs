//! Finds declared instructions in a transaction, and reads their parts.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use kb_sol_engine::materialize::Derived;
use kb_sol_engine::{Call, Diagnostic, Pubkey, TransactionStatus};

use crate::anchor::{self, anchor_discriminator};
use crate::layout::Reader;
use crate::venues::program_of;

/// The instructions of some venues, each with a `T` that says how to read it.
pub(super) struct Declarations<T>(HashMap<Pubkey, Vec<Declared<T>>>);

pub(super) struct Declared<T> {
    pub(super) surface: &'static str,
    pub(super) shape: T,
    tag: Vec<u8>,
    account_counts: RangeInclusive<usize>,
}

pub(super) const ANY_COUNT: RangeInclusive<usize> = 0..=usize::MAX;

impl<T: Copy> Declarations<T> {
    pub(super) fn new() -> Self {
        Self(HashMap::new())
    }

    /// Declares Anchor instructions of one shape.
    pub(super) fn anchor(self, surface: &'static str, names: &str, shape: T) -> Self {
        names.split_whitespace().fold(self, |declarations, name| {
            let tag: [u8; anchor::WIDTH] = anchor_discriminator("global", name);
            declarations.tagged(surface, &tag, ANY_COUNT, shape)
        })
    }

    /// Declares the shape that an instruction has with so many accounts. The first that fits counts.
    pub(super) fn tagged(
        mut self,
        surface: &'static str,
        tag: &[u8],
        account_counts: RangeInclusive<usize>,
        shape: T,
    ) -> Self {
        let declared = Declared { surface, shape, tag: tag.to_vec(), account_counts };
        self.0.entry(program_of(surface).expect("it is a built-in venue")).or_default().push(declared);
        self
    }

    /// The rows that `read` gives for each declared call. It gives `None` if the call does not have its shape.
    pub(super) fn rows<R, Rows: IntoIterator<Item = R>>(
        &self,
        transaction: &Derived,
        read: impl Fn(Call<'_>, &Declared<T>, Reader<'_>) -> Option<Rows>,
    ) -> Result<Vec<R>, Diagnostic> {
        let mut rows = Vec::new();
        for call in kept_calls(transaction) {
            let count = call.instruction().account_indexes.len();
            let fits = |declared: &&Declared<T>| {
                call.data().starts_with(&declared.tag) && declared.account_counts.contains(&count)
            };
            if let Some(declared) = self.0.get(call.program_id()).and_then(|all| all.iter().find(fits)) {
                let args = Reader(&call.data()[declared.tag.len()..]);
                rows.extend(read(call, declared, args).ok_or_else(|| malformed(call))?);
            }
        }
        Ok(rows)
    }
}

/// The calls of a transaction whose effects were kept.
pub(super) fn kept_calls(transaction: &Derived) -> impl Iterator<Item = Call<'_>> {
    let has_succeeded = transaction.bundle.transaction.status == TransactionStatus::Succeeded;
    has_succeeded.then(|| transaction.bundle.calls()).into_iter().flatten()
}

/// The program accepted `call`, so the fault is in its declaration.
pub(super) fn malformed(call: Call<'_>) -> Diagnostic {
    Diagnostic::new(
        "malformed_data",
        format!("instruction {} lacks accounts or data that it should have", call.path()),
    )
}

pub(super) fn key(call: Call<'_>, position: usize) -> Option<Pubkey> {
    Some(call.account(position)?.pubkey)
}

/// A Borsh string, without the NULs that pad it. Any other NUL, and what is not UTF-8, becomes U+FFFD.
pub(super) fn text(args: &mut Reader<'_>) -> Option<String> {
    let length = args.length(4).ok()?;
    Some(String::from_utf8_lossy(args.take(length).ok()?).trim_end_matches('\0').replace('\0', "\u{fffd}"))
}

/// Whether the source recorded the calls that the transaction's instructions made.
pub(super) fn has_inner_calls_recorded(transaction: &Derived) -> bool {
    let bundle = &transaction.bundle;
    bundle.transaction.logs_match_calls == Some(true)
        || bundle.calls().any(|call| call.path().parent().is_some())
}
