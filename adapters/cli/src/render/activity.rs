//! What an address gained and lost.

use kb_sol_engine::Pubkey;
use kb_sol_engine::read::{Activity, Change, Movement};
use kb_sol_views::Tokens;
use kb_sol_views::text::{SOL_DECIMALS, counted, signed};

use super::markets::when;
use super::tokens::Labels;
use super::{HEADING, table};

pub(crate) fn activity(address: &Pubkey, activity: &Activity, tokens: &Tokens) -> String {
    if activity.transactions == 0 {
        return format!("No stored transaction changes what {address} holds.");
    }
    let net = table(&["change", "of"], cells(&activity.net, activity.rent, false, tokens).map(Vec::from));
    let latest = table(
        &["time", "change", "of", "signature"],
        activity.latest.iter().flat_map(|movement| rows(movement, tokens)),
    );
    let count = counted(activity.transactions, "transaction");
    let unknown = match activity.with_unknown_tokens {
        0 => String::new(),
        count => {
            format!("\nToken changes are unknown in {}, and are not counted.", counted(count, "transaction"))
        }
    };
    format!(
        "{HEADING}Net change of {address} in {count}{HEADING:#}\n{net}{unknown}\n\n{HEADING}Latest{HEADING:#}\n{latest}"
    )
}

fn cells(
    changes: &[Change],
    rent: i128,
    has_unknown_tokens: bool,
    tokens: &Tokens,
) -> impl Iterator<Item = [String; 2]> {
    let moved = |Change { mint, decimals, delta, .. }: &Change| {
        [tokens.change(mint.as_ref(), *delta, *decimals), tokens.asset(mint.as_ref())]
    };
    let rent = (rent != 0).then(|| [signed(rent, SOL_DECIMALS), "SOL of rent in token accounts".into()]);
    let unknown = has_unknown_tokens.then(|| ["-".into(), "tokens: unknown".into()]);
    changes.iter().map(moved).chain(rent).chain(unknown)
}

fn rows(movement: &Movement, tokens: &Tokens) -> impl Iterator<Item = Vec<String>> {
    let mut heading = Some((when(movement.block_time, movement.slot), movement.signature.to_string()));
    cells(&movement.changes, movement.rent, movement.has_unknown_tokens, tokens).map(move |[delta, asset]| {
        let (time, signature) = heading.take().unwrap_or_default();
        vec![time, delta, asset, signature]
    })
}
