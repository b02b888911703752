//! The slot of a block, from the name of its file.
//!
//! Names also hold dates and counters, and on a young validator those lie among the slots. `parent + 1` is nearly
//! always right, so a number that equals it needs little else. One that claims skipped slots needs more.

/// How far above its parent a block's slot may lie.
const MAX_SKIPPED_SLOTS: u64 = 1000;
/// Files that are called `block-N` or `N` seldom count this far.
const ABOVE_COUNTERS: u64 = 1000;
/// No counter or time of day reaches this.
const ABOVE_OTHER_NUMBERS: u64 = 1_000_000;

/// What a file's name may say of a block in it.
#[derive(Debug, Clone, Default)]
pub(crate) struct SlotHint {
    /// Each number, and whether it can be nothing but a slot.
    numbers: Vec<(u64, bool)>,
    /// The name of a file of several records may give the ends of a range.
    pub(crate) is_only_record: bool,
}

#[cfg_attr(not(feature = "files"), expect(dead_code))]
impl SlotHint {
    pub(crate) fn new(file_name: &str) -> Self {
        let name = file_name.to_ascii_lowercase();
        let runs: Vec<_> =
            name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).collect();
        let run = |at: usize| runs.get(at).and_then(|run| str::from_utf8(run).ok()).unwrap_or_default();
        let number = |at: usize| {
            let (digits, before, after) = (run(at), run(at.wrapping_sub(1)), run(at + 1));
            let value = digits.parse().ok()?;
            let label = before.trim_end_matches(['-', '_', '.', ' ', '=']);
            if label.ends_with("slot") {
                return Some((value, true));
            }
            // As in 2026-01-15, 12.30 or 1.2.
            let is_joined = |separator: &str, other: &str| {
                let (short, long) = (digits.len().min(other.len()), digits.len().max(other.len()));
                separator.len() == 1 && (1..=2).contains(&short) && long <= 4
            };
            // Browsers number the copies of a download as in `block (1).json`.
            if is_joined(before, run(at.wrapping_sub(2)))
                || is_joined(after, run(at + 2))
                || before.ends_with('(')
            {
                return None;
            }
            let is_labelled = label.ends_with("block") || (at == 0 && after.starts_with('.'));
            let least = if is_labelled { ABOVE_COUNTERS } else { ABOVE_OTHER_NUMBERS };
            Some((value, value >= least && !is_date(value)))
        };
        Self { numbers: (0..runs.len()).filter_map(number).collect(), is_only_record: false }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }
}

impl SlotHint {
    /// The slot of the block after `parent`, if just one number lies in reach of it and that one can be trusted.
    pub(crate) fn slot_after(&self, parent: u64) -> Option<u64> {
        let reach = if self.is_only_record { MAX_SKIPPED_SLOTS } else { 1 };
        let fitting =
            || self.numbers.iter().filter(|(number, _)| (1..=reach).contains(&number.saturating_sub(parent)));
        let (slot, _) = fitting().find(|(number, is_certain)| *is_certain || number - parent == 1)?;
        fitting().all(|(other, _)| other == slot).then_some(*slot)
    }
}

/// Whether it reads as a year, or as a day such as 20260115.
fn is_date(number: u64) -> bool {
    let is_year = |year| (2020..2100).contains(&year);
    let (year, month, day) = (number / 10_000, number / 100 % 100, number % 100);
    is_year(number) || (is_year(year) && (1..=12).contains(&month) && (1..=31).contains(&day))
}
