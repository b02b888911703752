//! Logs and metrics, for runs that have no end.

mod server;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use kb_sol_engine::internal::{Event, SourceError};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::args::Monitoring;
use crate::{interrupt, output};

const BETWEEN_REPORTS: Duration = Duration::from_secs(60);

type Labelled<const N: usize> = Family<[(&'static str, String); N], Counter>;

#[derive(Default)]
pub(crate) struct Monitor {
    inputs: Labelled<2>,
    failures: Labelled<2>,
    reconnections: Labelled<1>,
    filtered: Counter,
    extracted: Counter,
    extraction_failures: Counter,
    pub(crate) backlog: Gauge,
    tip: Gauge,
    covered: Gauge,
    lag: Gauge,
}

impl Monitor {
    pub(crate) fn start(args: &Monitoring) -> Result<Arc<Self>> {
        // Other crates' events stay out at every level, because they quote URLs and headers.
        let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), args.log);
        let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| output::LogLines);
        tracing_subscriber::registry().with(own).with(lines.log_internal_errors(false)).init();

        let monitor = Arc::new(Self::default());
        if let Some(address) = args.metrics {
            let bound =
                server::start(address, monitor.registry()).with_context(|| format!("--metrics {address}"))?;
            tracing::info!("serving metrics at http://{bound}/metrics");
        }
        let reporter = monitor.clone();
        std::thread::spawn(move || {
            while interrupt::sleep(BETWEEN_REPORTS) {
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
        add(to, "backlog", "Transactions or slots that are known of and not yet extracted", &self.backlog);
        add(to, "tip_slot", "The newest slot that a feed or the node has named", &self.tip);
        add(to, "covered_slot", "The newest slot that this run has covered", &self.covered);
        add(to, "lag_slots", "How far the covered slot trails the tip", &self.lag);
        registry
    }

    pub(crate) fn see(&self, event: &Event<'_>) {
        match *event {
            Event::Stored(input, status) => {
                let source = input.as_ref().map_or_else(|refusal| &refusal.source, |seen| &seen.source);
                let labels = [("provider", source.provider.clone()), ("status", status.to_string())];
                self.inputs.get_or_create(&labels).inc();
            }
            Event::Extracted(ref report) => {
                self.extracted.inc_by(report.extracted);
                self.extraction_failures.inc_by(report.failures.len() as u64);
                if report.extracted > 0 {
                    tracing::debug!(transactions = report.extracted, "committed to core");
                }
            }
            Event::Filtered(count) => drop(self.filtered.inc_by(count)),
            Event::Planned(count) => drop(self.backlog.inc_by(count.cast_signed())),
            Event::Advanced(count) => drop(self.backlog.dec_by(count.cast_signed())),
            Event::Failed(error) | Event::Undated(error) => self.count_failure(error),
            Event::Tip(slot) => self.raise(&self.tip, slot),
            Event::Covered(slot) => self.raise(&self.covered, slot),
        }
    }

    pub(crate) fn count_failure(&self, error: &SourceError) {
        self.failures
            .get_or_create(&[("provider", error.source.provider.clone()), ("code", error.code.clone())])
            .inc();
    }

    /// A feed's counter, which shows from now on.
    pub(crate) fn reconnections(&self, provider: &str) -> Counter {
        self.reconnections.get_or_create(&[("provider", provider.into())]).clone()
    }

    fn raise(&self, gauge: &Gauge, slot: u64) {
        gauge.inner().fetch_max(slot.cast_signed(), std::sync::atomic::Ordering::Relaxed);
        if self.covered.get() > 0 {
            self.lag.set((self.tip.get() - self.covered.get()).max(0));
        }
    }
}
