//! `kb_sol_obs_transaction_observations` and `kb_sol_ops_quarantine`.

use std::borrow::Cow;
use std::time::SystemTime;

use diesel::prelude::*;
use kb_sol_engine::internal::{Observation, Quarantined};

use super::{Result, free_text, store};
use crate::error::rejected;
use crate::schema::{observations, quarantine};
use crate::sql_types::Moment;

#[derive(Insertable)]
#[diesel(table_name = observations, treat_none_as_default_value = false)]
pub(crate) struct ObservationRow<'a> {
    signature: Option<&'a str>,
    slot: Option<i64>,
    status: &'a str,
    error_code: Option<&'a str>,
    canonical_hash: Option<String>,
    commitment: Option<&'a str>,
    provider: Cow<'a, str>,
    endpoint: Option<Cow<'a, str>>,
    protocol: Option<Cow<'a, str>>,
    method: Option<Cow<'a, str>>,
    origin: Option<Cow<'a, str>>,
    requested_at: Option<Moment>,
    received_at: Option<Moment>,
    latency_ms: Option<i64>,
    size: Option<i64>,
}

impl<'a> ObservationRow<'a> {
    pub(crate) fn new(observation: &'a Observation<'_>) -> Result<Self> {
        let source = observation.source;
        let moment = |time: SystemTime| time.try_into().map(Moment).map_err(rejected);
        let latency = source
            .received_at
            .zip(source.requested_at)
            .and_then(|(end, start)| end.duration_since(start).ok());
        Ok(Self {
            signature: observation.signature.as_ref().map(|signature| signature.as_str()),
            slot: observation.slot.map(store).transpose()?,
            status: observation.status.as_str(),
            error_code: observation.error_code,
            canonical_hash: observation.canonical_hash.map(|hash| hash.to_string()),
            commitment: observation.commitment.map(|commitment| commitment.as_str()),
            provider: free_text(&source.provider),
            endpoint: source.endpoint.as_deref().map(free_text),
            protocol: source.protocol.as_deref().map(free_text),
            method: source.method.as_deref().map(free_text),
            origin: source.origin.as_deref().map(free_text),
            requested_at: source.requested_at.map(moment).transpose()?,
            received_at: source.received_at.map(moment).transpose()?,
            latency_ms: latency.map(|latency| store(latency.as_millis())).transpose()?,
            size: source.size.map(store).transpose()?,
        })
    }
}

#[derive(Insertable)]
#[diesel(table_name = quarantine, treat_none_as_default_value = false)]
pub(crate) struct QuarantineRow<'a> {
    content_hash: String,
    reason: &'a str,
    message: Cow<'a, str>,
    origin: Cow<'a, str>,
    signature: Option<&'a str>,
    payload: Option<&'a [u8]>,
}

impl<'a> QuarantineRow<'a> {
    pub(crate) fn new(entry: &'a Quarantined<'_>) -> Self {
        Self {
            content_hash: entry.content_hash.to_string(),
            reason: entry.reason,
            message: free_text(&entry.message),
            origin: free_text(entry.origin),
            signature: entry.signature.as_ref().map(|signature| signature.as_str()),
            payload: entry.payload.as_deref(),
        }
    }
}
