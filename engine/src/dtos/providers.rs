//! How the sources compare.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::ObservationStatus;

/// Observations counted by a store. Each entry starts with a provider and ends with a count.
#[derive(Debug, Default)]
pub struct ProviderCounts {
    /// By status and latency in milliseconds.
    pub by_status: Vec<(String, ObservationStatus, Option<u64>, u64)>,
    /// The signatures that several providers gave, by the one that gave each first.
    pub firsts: Vec<(String, u64)>,
}

/// One provider's record.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs)]
pub struct Provider {
    pub provider: String,
    pub sightings: u64,
    pub first: u64,
    pub conflicts: u64,
    pub rejected: u64,
    pub failed: u64,
    pub latency_ms_p50: Option<u64>,
    pub latency_ms_p90: Option<u64>,
    pub latency_ms_p99: Option<u64>,
}

impl ProviderCounts {
    /// Each provider's record, by name.
    pub fn compare(self) -> Vec<Provider> {
        let mut providers: BTreeMap<String, (Provider, BTreeMap<u64, u64>)> = BTreeMap::new();
        for (name, status, latency, count) in self.by_status {
            let (provider, latencies) = providers.entry(name).or_default();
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
        for (name, count) in self.firsts {
            providers.entry(name).or_default().0.first = count;
        }
        let finish = |(provider, (counts, latencies))| Provider {
            provider,
            latency_ms_p50: percentile(&latencies, 50),
            latency_ms_p90: percentile(&latencies, 90),
            latency_ms_p99: percentile(&latencies, 99),
            ..counts
        };
        providers.into_iter().map(finish).collect()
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
