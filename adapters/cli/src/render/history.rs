//! How complete a wallet's history is.

use std::collections::BTreeSet;

use kb_sol_engine::Pubkey;
use kb_sol_engine::read::{History, HistoryGap};

use super::{DOUBTFUL, HEADING, table};
use crate::output::counted;

/// `--json` has all of them.
const GAPS_SHOWN: usize = 10;

pub(crate) fn history(address: &Pubkey, history: &History) -> String {
    if history.is_complete {
        return format!("The history is complete through slot {}.", history.last_slot);
    }
    let row = |gap: &HistoryGap| vec![format!("{}..{}", gap.first_slot, gap.last_slot), gap.reason.clone()];
    let gaps = table(&["slots", "reason"], history.gaps.iter().take(GAPS_SHOWN).map(row));
    let more = match history.gaps.len().saturating_sub(GAPS_SHOWN) {
        0 => String::new(),
        more => format!("\nand {more} more, which --json lists"),
    };
    let count = counted(history.gaps.len() as u64, "gap");
    let remedy = |gap: &HistoryGap| match &*gap.reason {
        "not_migrated" | "not_materialized" => "`kb-sol materialize` derives what is stored.".into(),
        "not_extracted" => "`kb-sol extract` derives what is stored.".into(),
        "deleted" => "`prune` has deleted transactions. Its archives can be ingested again.".into(),
        _ => format!("`kb-sol backfill --wallet {address}` fetches what the node still has."),
    };
    let remedies = Vec::from_iter(BTreeSet::<String>::from_iter(history.gaps.iter().map(remedy))).join("\n");
    format!(
        "{HEADING}{DOUBTFUL}The history is not complete: it has {count}{DOUBTFUL:#}\n{gaps}{more}\n{remedies}"
    )
}
