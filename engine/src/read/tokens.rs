//! How tokens are shown to people.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::Pubkey;
use crate::aggregates::names::{EVENT_TABLES, NameRow};
use crate::materialize::MetadataEvent;
use crate::store::multipliers::{self, MultiplierRow};
use crate::store::{self, Comparison, Query, Result, Storage};

/// How a token is shown. Anyone can give a token any name or symbol, so only its mint says which token it is.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct TokenDisplay {
    /// Its latest name.
    pub name: Option<String>,
    /// Its latest symbol.
    pub symbol: Option<String>,
    /// What wallets multiply its amounts by, if that is known and is not 1.
    pub multiplier: Option<f64>,
}

/// How those of `mints` that the store knows of are shown at the second `now`.
pub fn token_displays(
    storage: &dyn Storage,
    mints: &BTreeSet<Pubkey>,
    now: i64,
) -> Result<BTreeMap<Pubkey, TokenDisplay>> {
    store::read(storage, |session| {
        let named = session.fetch::<NameRow>(&Query::of::<NameRow>().any_of(NameRow::mint, mints))?;
        let display =
            |row: NameRow| (row.mint, TokenDisplay { name: row.name, symbol: row.symbol, multiplier: None });
        let mut displays: BTreeMap<_, _> = named.into_iter().map(display).collect();

        let mut scaled = BTreeMap::<_, (Vec<_>, Option<_>)>::new();
        for table in EVENT_TABLES {
            let query =
                Query::on(table).filter(MetadataEvent::multiplier, Comparison::NotEqual, &None::<f64>);
            for update in session.fetch::<MetadataEvent>(&query.any_of(MetadataEvent::mint, mints))? {
                if let Some(mint) = update.mint {
                    scaled.entry(mint).or_default().0.push(update);
                }
            }
        }
        for revealed in multipliers::latest(session, mints)? {
            let mint = revealed.mint;
            scaled.entry(mint).or_default().1 = Some(revealed);
        }
        for (mint, (updates, revealed)) in scaled {
            displays.entry(mint).or_default().multiplier =
                in_force(updates, revealed, now).filter(|value| *value != 1.0);
        }
        Ok(displays)
    })
}

/// The multiplier of the last update that has taken effect, unless a source revealed one after that.
fn in_force(mut updates: Vec<MetadataEvent>, revealed: Option<MultiplierRow>, now: i64) -> Option<f64> {
    updates.sort_by_key(MetadataEvent::order);
    // An update takes the place of one that is still waiting for its time.
    let mut deadline = now;
    let update = updates.iter().rev().find(|update| {
        let has_taken_effect = update.effective_time.is_none_or(|time| time <= deadline);
        deadline = update.block_time.unwrap_or(deadline);
        has_taken_effect
    });
    let is_later = |revealed: &MultiplierRow| {
        update.is_none_or(|update| {
            let was_waiting =
                revealed.block_time.zip(update.effective_time).is_some_and(|(seen, due)| seen < due);
            revealed.slot > update.slot && !was_waiting
        })
    };
    revealed.filter(is_later).map(|revealed| revealed.multiplier).or_else(|| update?.multiplier)
}
