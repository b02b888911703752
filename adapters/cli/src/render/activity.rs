//! What an address gained and lost.

use kb_sol_engine::Pubkey;
use kb_sol_engine::internal::{Activity, Change, Movement};

use super::amounts::signed;
use super::markets::when;
use super::{HEADING, names, table};

pub(crate) fn activity(address: &Pubkey, activity: &Activity) -> String {
    if activity.transactions == 0 {
        return format!("No stored transaction changes what {address} holds.");
    }
    let net = table(&["change", "of"], activity.net.iter().map(|change| cells(change).into()));
    let latest = table(&["time", "change", "of", "signature"], activity.latest.iter().flat_map(rows));
    let count = crate::output::counted(activity.transactions, "transaction");
    format!(
        "{HEADING}Net change of {address} in {count}{HEADING:#}\n{net}\n\n{HEADING}Latest{HEADING:#}\n{latest}"
    )
}

fn cells(change: &Change) -> [String; 2] {
    [signed(change.delta, change.decimals), change.mint.as_ref().map_or("SOL", names::or_address).into()]
}

fn rows(movement: &Movement) -> impl Iterator<Item = Vec<String>> {
    let mut heading = Some((when(movement.block_time, movement.slot), movement.signature.to_string()));
    movement.changes.iter().map(move |change| {
        let ((time, signature), [delta, asset]) = (heading.take().unwrap_or_default(), cells(change));
        vec![time, delta, asset, signature]
    })
}
