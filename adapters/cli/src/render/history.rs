//! How complete a wallet's history is.

use kb_sol_engine::Pubkey;
use kb_sol_engine::read::History;

use super::{DOUBTFUL, HEADING, table};
use crate::output::counted;

/// `--json` has all of them.
const GAPS_SHOWN: usize = 10;

pub(crate) fn history(address: &Pubkey, history: &History) -> String {
    if history.is_complete {
        return format!("The history is complete through slot {}.", history.last_slot);
    }
    let row = |gap: &kb_sol_engine::read::HistoryGap| {
        vec![format!("{}..{}", gap.first_slot, gap.last_slot), gap.reason.clone()]
    };
    let gaps = table(&["slots", "reason"], history.gaps.iter().take(GAPS_SHOWN).map(row));
    let more = match history.gaps.len().saturating_sub(GAPS_SHOWN) {
        0 => String::new(),
        more => format!("\nand {more} more, which --json lists"),
    };
    let count = counted(history.gaps.len() as u64, "gap");
    format!(
        "{HEADING}{DOUBTFUL}The history is not complete: it has {count}{DOUBTFUL:#}\n{gaps}{more}\n\
         `kb-sol backfill --wallet {address}` fetches what the node still has."
    )
}
