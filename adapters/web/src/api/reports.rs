//! The endpoints that give one object.

use kb_sol_views::{StatusReport, filters, wallets};

use super::openapi::same_as;
use super::{Answer, Call, Endpoint};
use crate::pages;
use crate::parameters::{self, Kind, Parameter, SLOTS};
use crate::reply::{self, Response, Result};
use crate::snapshot::Snapshot;

const LATEST: Parameter = Parameter::new(
    "limit",
    Kind::Count { default: 20, most: 1000 },
    "How many transactions to list; the net change counts all",
);

pub(super) fn endpoints() -> Vec<Endpoint> {
    let report = |path, summary, parameters: &[Parameter], command, answer| Endpoint {
        path,
        summary,
        parameters: parameters.to_vec(),
        schema: same_as(command),
        answer: Answer::Read(answer),
    };
    vec![
        report("status", "Counts by state, failures, gaps and the schema's health", &[], "`status`", status),
        report("transactions/{signature}", "A transaction's rows and events", &[], "`show`", transaction),
        report(
            "wallets/{wallet}",
            "What an address or a label gained and lost",
            &[SLOTS, LATEST],
            "`wallet show`",
            wallet,
        ),
        report("wallets/{wallet}/pnl", "Its profit and loss for each token", &[], "`wallet pnl`", pnl),
    ]
}

fn status(store: &Snapshot<'_>, _: &Call) -> Result<Response> {
    let key = format!("status {:?}", store.health());
    reply::json(&*store.summary(key, || Ok(StatusReport::read(store)?))?)
}

fn transaction(store: &Snapshot<'_>, call: &Call) -> Result<Response> {
    reply::json(&pages::read_transaction(store, &call.subject)?)
}

fn wallet(store: &Snapshot<'_>, Call { subject, arguments }: &Call) -> Result<Response> {
    let (address, limit) = (parameters::wallet(store, subject)?, arguments.count(LATEST)?);
    let slots = arguments.read(SLOTS, filters::slot_range)?.unwrap_or(0..=u64::MAX);
    let key = format!("activity {address} {slots:?} {limit}");
    reply::json(&*store.summary(key, || Ok(wallets::activity(store, address, slots, limit as usize)?))?)
}

fn pnl(store: &Snapshot<'_>, call: &Call) -> Result<Response> {
    reply::json(&*pages::read_pnl(store, parameters::wallet(store, &call.subject)?)?)
}
