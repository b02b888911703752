//! The invariants of a bundle. Its fields are public, so a store checks them before it writes.

use std::collections::HashSet;

use super::bundle::{ExtractionBundle, TransactionStatus};

impl ExtractionBundle {
    /// Checks that the rows are numbered in order and refer only to each other. The error names the fault.
    pub fn validate(&self) -> Result<(), &'static str> {
        let ensure = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        let key = |index: u8| self.account_keys.get(usize::from(index)).map(|key| &key.pubkey);
        let summary = &self.transaction;

        ensure(
            counts_up(self.account_keys.iter().map(|key| key.account_index.into())),
            "keys are out of order",
        )?;
        ensure(key(0) == Some(&summary.fee_payer), "the fee payer is not the first key")?;
        ensure(
            summary.error.is_some() == (summary.status == TransactionStatus::Failed),
            "status and error disagree",
        )?;

        ensure(
            counts_up(self.instructions.iter().map(|call| call.execution_index)),
            "calls are out of order",
        )?;
        ensure(self.instructions.is_sorted_by(|a, b| a.path < b.path), "paths are out of order")?;
        let paths: HashSet<_> = self.instructions.iter().map(|call| call.path.as_str()).collect();
        for call in &self.instructions {
            let parent = call.path.as_str().rsplit_once('.');
            ensure(parent.is_none_or(|(parent, _)| paths.contains(parent)), "a call's parent is missing")?;
            let height_fits = call.stack_height.is_none_or(|height| usize::from(height) == call.path.depth());
            ensure(height_fits, "a call's height is not its depth")?;
            ensure(
                call.account_indexes.iter().all(|&index| key(index).is_some()),
                "a call names a missing key",
            )?;
        }

        ensure(counts_up(self.logs.iter().map(|log| log.log_index)), "logs are out of order")?;
        let mut links = self.logs.iter().flat_map(|log| &log.instruction_path).chain(&summary.failed_path);
        ensure(links.all(|path| paths.contains(path.as_str())), "a log or the error names a missing call")?;

        let changes = &self.balance_changes;
        ensure(
            counts_up(changes.iter().map(|change| change.balance_change_index)),
            "changes are out of order",
        )?;
        for change in changes {
            ensure(key(change.account_index) == Some(&change.account), "a change names another account")?;
            let [pre, post] =
                [change.pre_amount, change.post_amount].map(|amount| i128::from(amount.unwrap_or(0)));
            ensure(change.delta == post - pre, "a delta is not the difference of its amounts")?;
        }
        Ok(())
    }
}

fn counts_up(positions: impl Iterator<Item = u32>) -> bool {
    positions.zip(0..).all(|(found, expected)| found == expected)
}
