//! How the sources compare.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::store::tables::ObservationRow;
use crate::store::{self, Column, Comparison, Query, Result, Session, Storage, next};
use crate::{Digest, ObservationStatus};

/// One provider's record.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Provider {
    /// Its name.
    pub provider: String,
    /// The transactions that it gave.
    pub sightings: u64,
    /// Of the transactions that several providers gave, those that it gave first.
    pub first: u64,
    /// Its sightings that disagreed with the store and lost.
    pub conflicts: u64,
    /// Its input that was refused.
    pub rejected: u64,
    /// Requests to it that gave nothing.
    pub failed: u64,
    /// The median of the milliseconds from request to reply.
    pub latency_ms_p50: Option<u64>,
    /// Their 90th percentile.
    pub latency_ms_p90: Option<u64>,
    /// Their 99th percentile.
    pub latency_ms_p99: Option<u64>,
}

crate::row! {
    struct Arrival in "kb_sol_obs_transaction_observations" standalone {
        signature: String,
        provider: String,
        received_at: Option<i128> as Time,
        created_at: i128 as Time,
    }
}

/// Each provider's record, by name.
pub fn providers(storage: &dyn Storage) -> Result<Vec<Provider>> {
    let kinds = [ObservationRow::provider, ObservationRow::status, ObservationRow::latency_ms];
    store::read(storage, |session| {
        let mut providers = BTreeMap::<String, (Provider, BTreeMap<u64, u64>)>::new();
        for mut row in session
            .count(&Query::of::<ObservationRow>().select(&kinds), None)?
            .into_iter()
            .map(Vec::into_iter)
        {
            let (provider, latencies) = providers.entry(next(&mut row)?).or_default();
            let (status, latency, count): (_, Option<u64>, u64) =
                (next(&mut row)?, next(&mut row)?, next(&mut row)?);
            match status {
                ObservationStatus::Failed => provider.failed += count,
                ObservationStatus::Rejected => provider.rejected += count,
                _ => {
                    provider.sightings += count;
                    provider.conflicts += if status == ObservationStatus::Conflict { count } else { 0 };
                    latency.into_iter().for_each(|latency| *latencies.entry(latency).or_default() += count);
                }
            }
        }
        let firsts = if providers.len() > 1 { firsts(session)? } else { BTreeMap::new() };
        let finish = |(provider, (counts, latencies)): (String, _)| {
            let [latency_ms_p50, latency_ms_p90, latency_ms_p99] =
                [50, 90, 99].map(|percent| percentile(&latencies, percent));
            let first = firsts.get(&provider).copied().unwrap_or(0);
            Provider { provider, first, latency_ms_p50, latency_ms_p90, latency_ms_p99, ..counts }
        };
        Ok(providers.into_iter().map(finish).collect())
    })
}

/// Counts the signatures that several providers gave, by the one that gave each first.
fn firsts(session: &mut dyn Session) -> Result<BTreeMap<String, u64>> {
    let sightings =
        Query::of::<Arrival>().filter(ObservationRow::canonical_hash, Comparison::NotEqual, &None::<Digest>);
    let (mut sightings, mut open, mut firsts) =
        (sightings.order(&[Column::SIGNATURE, Column::ID]), Vec::<Arrival>::new(), BTreeMap::new());
    loop {
        let page = session.next_page(&mut sightings)?;
        let is_last = page.is_none();
        open.extend(page.into_iter().flatten());
        // The last signature may go on in the next page.
        let whole = open
            .iter()
            .rposition(|arrival| is_last || arrival.signature != open[open.len() - 1].signature)
            .map_or(0, |last| last + 1);
        for race in open[..whole].chunk_by(|a, b| a.signature == b.signature) {
            let winner = race.iter().min_by_key(|arrival| arrival.received_at.unwrap_or(arrival.created_at));
            if let Some(winner) =
                winner.filter(|winner| race.iter().any(|other| other.provider != winner.provider))
            {
                *firsts.entry(winner.provider.clone()).or_default() += 1;
            }
        }
        if is_last {
            return Ok(firsts);
        }
        open.drain(..whole);
    }
}

/// By nearest rank.
fn percentile(counts: &BTreeMap<u64, u64>, percent: u64) -> Option<u64> {
    let (rank, mut seen) = ((counts.values().sum::<u64>() * percent).div_ceil(100), 0);
    counts.iter().find_map(|(value, count)| {
        seen += count;
        (seen >= rank).then_some(*value)
    })
}
