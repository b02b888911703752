//! `lake status`.

use std::fmt::Write;

use anyhow::Result;
use indicatif::HumanBytes;
use kb_sol_lake::{Slots, Status};

use crate::Exit;
use crate::args::{Global, LakeStatus};
use crate::output::{self, counted};

const RANGES_SHOWN: usize = 10;

pub(super) fn run(global: &Global, args: LakeStatus) -> Result<Exit> {
    let status = kb_sol_lake::status(&args.folder, args.slots.unwrap_or(0..=u64::MAX))?;
    let Status { transactions, failed, files, bytes, missing_files, .. } = status;
    let mut text = format!(
        "{} in {}, {}.",
        counted(transactions, "transaction"),
        counted(files, "file"),
        HumanBytes(bytes)
    );
    if failed > 0 {
        write!(text, "\nFailed in extraction: {failed}.")?;
    }
    if missing_files > 0 {
        write!(text, "\nMissing or damaged: {}. Write their slots again.", counted(missing_files, "file"))?;
    }
    for incomplete in &status.incomplete {
        let (names, slots) = (incomplete.lacks.join(", "), listed(&incomplete.slots));
        write!(text, "\nWritten without {}: {slots}. Write them again.", output::escaped(&names))?;
    }
    for coverage in &status.coverage {
        write!(text, "\n\nScope: {}", output::escaped(&coverage.scope))?;
        for (name, slots) in
            [("Covered", &coverage.covered), ("Partial", &coverage.partial), ("Gaps", &coverage.gaps)]
        {
            write!(text, "\n{name}: {}.", listed(slots))?;
        }
    }
    output::result(global.json, &status, text)?;
    Ok(Exit::after(missing_files))
}

/// `5 slots, 100..103, 107`.
pub(super) fn listed(slots: &Slots) -> String {
    if slots.is_empty() {
        return "none".into();
    }
    let shown = slots.ranges().take(RANGES_SHOWN).map(|range| match range.into_inner() {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}..{last}"),
    });
    let others = slots.ranges().skip(RANGES_SHOWN).count() as u64;
    let rest = (others > 0).then(|| format!("and {}, which --json lists", counted(others, "more range")));
    format!("{} ({})", counted(slots.count(), "slot"), Vec::from_iter(shown.chain(rest)).join(", "))
}
