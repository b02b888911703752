//! Logs and metrics, for runs that have no end.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use kb_sol_engine::sources::SourceError;
use kb_sol_runtime::RunEvent;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};
use tiny_http::{Header, ListenAddr, Method, Response, Server};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::args::Monitoring;
use crate::output;

const BETWEEN_REPORTS: Duration = Duration::from_secs(60);
const OPEN_METRICS: &str = "Content-Type: application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labelled<const N: usize> = Family<[(&'static str, String); N], Counter>;

#[derive(Default)]
pub(crate) struct Monitor {
    inputs: Labelled<2>,
    failures: Labelled<2>,
    reconnections: Labelled<1>,
    filtered: Counter,
    retracted: Counter,
    extracted: Counter,
    extraction_failures: Counter,
    backlog: Gauge,
    /// The last slot that each feed has named, and the node.
    tips: Mutex<HashMap<Option<String>, u64>>,
    tip: Gauge,
    covered: Gauge,
    lag: Gauge,
}

/// Prints the events of `level` and above to standard error.
pub(crate) fn log(level: LevelFilter) {
    // This matches every crate of kb-sol. Others' events stay out, because they quote URLs and headers.
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| output::LogLines);
    tracing_subscriber::registry().with(own).with(lines.log_internal_errors(false)).init();
}

impl Monitor {
    pub(crate) fn start(args: &Monitoring) -> Result<Arc<Self>> {
        log(args.log);
        let monitor = Arc::new(Self::default());
        if let Some(address) = args.metrics {
            let bound = serve(address, monitor.registry()).with_context(|| format!("--metrics {address}"))?;
            tracing::info!("serving metrics at http://{bound}/metrics");
        }
        let reporter = monitor.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(BETWEEN_REPORTS);
                let Self { extracted, covered, lag, backlog, .. } = &*reporter;
                let (extracted, covered_slot) = (extracted.get(), covered.get());
                tracing::info!(
                    extracted,
                    covered_slot,
                    lag_slots = lag.get(),
                    backlog = backlog.get(),
                    "running"
                );
            }
        });
        Ok(monitor)
    }

    fn registry(&self) -> Registry {
        fn add(registry: &mut Registry, name: &str, help: &str, metric: &(impl Metric + Clone)) {
            registry.register(name, help, metric.clone());
        }

        let mut registry = Registry::with_prefix("kb_sol");
        let to = &mut registry;
        add(to, "inputs", "Observations that were committed", &self.inputs);
        add(to, "source_failures", "Requests and connections that failed", &self.failures);
        add(to, "reconnections", "Connections to a feed after the first", &self.reconnections);
        add(to, "filtered", "Transactions that came and were not wanted", &self.filtered);
        add(to, "extracted", "Transactions that were committed to core", &self.extracted);
        add(to, "extraction_failures", "Transactions that could not be extracted", &self.extraction_failures);
        add(to, "retracted", "Transactions that left the store with their forks", &self.retracted);
        add(to, "backlog", "Transactions or slots that are known of and not yet stored", &self.backlog);
        add(to, "tip_slot", "The newest slot that a feed or the node has named", &self.tip);
        add(to, "covered_slot", "The newest slot that this run has covered", &self.covered);
        add(to, "lag_slots", "How far the covered slot trails the tip", &self.lag);
        registry
    }

    pub(crate) fn see(&self, event: &RunEvent<'_>) {
        match *event {
            RunEvent::Stored(input, status) => {
                let source = input.as_ref().map_or_else(|refusal| &refusal.source, |seen| &seen.source);
                let labels = [("provider", source.provider.clone()), ("status", status.to_string())];
                self.inputs.get_or_create(&labels).inc();
            }
            RunEvent::Derived(ref report) => {
                let report = &report.extraction;
                self.extracted.inc_by(report.extracted);
                self.extraction_failures.inc_by(report.failures.len() as u64);
                if report.extracted > 0 {
                    tracing::debug!(transactions = report.extracted, "committed to core");
                }
            }
            RunEvent::Retracted { signature, slot } => {
                self.retracted.inc();
                tracing::debug!(%signature, slot, "retracted");
            }
            RunEvent::Filtered(count) => drop(self.filtered.inc_by(count)),
            RunEvent::Planned(count) => drop(self.backlog.inc_by(count.cast_signed())),
            RunEvent::Advanced(count) => drop(self.backlog.dec_by(count.cast_signed())),
            RunEvent::Missing(error) | RunEvent::NoBlockTime(error) | RunEvent::SourceFailed(error) => {
                self.count_failure(error);
            }
            // The counter shows from the first connection on.
            RunEvent::Connecting { feed, is_reconnection } => {
                self.reconnections.get_or_create(&[("provider", feed.into())]).inc_by(is_reconnection.into());
            }
            RunEvent::Tip { feed, slot } => {
                let mut tips = self.tips.lock().expect("nothing panics under this lock");
                tips.insert(feed.map(String::from), slot);
                self.tip.set(tips.values().max().unwrap_or(&slot).cast_signed());
                self.update_lag();
            }
            RunEvent::Covered(slot) => {
                self.covered.set(self.covered.get().max(slot.cast_signed()));
                self.update_lag();
            }
            _ => {}
        }
    }

    fn count_failure(&self, error: &SourceError) {
        self.failures
            .get_or_create(&[("provider", error.source.provider.clone()), ("code", error.code.clone())])
            .inc();
    }

    fn update_lag(&self) {
        if self.covered.get() > 0 {
            self.lag.set((self.tip.get() - self.covered.get()).max(0));
        }
    }
}

/// Answers `GET /metrics`, and gives the address that it is bound to.
fn serve(address: SocketAddr, registry: Registry) -> Result<ListenAddr> {
    let server = Server::http(address).map_err(anyhow::Error::from_boxed)?;
    let bound = server.server_addr();
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let response =
                if request.method() == &Method::Get && request.url().split('?').next() == Some("/metrics") {
                    let mut text = String::new();
                    encode(&mut text, &registry).expect("a string takes any text");
                    Response::from_string(text)
                        .with_header(OPEN_METRICS.parse::<Header>().expect("it is a header"))
                } else {
                    Response::from_string("").with_status_code(404)
                };
            if let Err(error) = request.respond(response) {
                tracing::debug!("a request for metrics failed: {error}");
            }
        }
    });
    Ok(bound)
}
