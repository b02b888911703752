//! The store's operations on both backends, a batch at a time. An element is a transaction.

use criterion::{BatchSize, Criterion, SamplingMode, Throughput};
use kb_sol_benches::{Workload, input, server_settings};
use kb_sol_diesel::Store;
use kb_sol_engine::BATCH_ROWS;
use kb_sol_engine::{
    Attempt, CoreExtractionSelectionFilter as Filter, CoreReader, IngestOptions, Input, ingest,
    run_core_extraction,
};
use kb_sol_testkit::databases::{Cluster, TestDatabase};

const WORKS: &str = "the store works";

fn main() {
    let (workload, cluster) = (Workload::load(), Cluster::start(&[&server_settings()]));
    let mut criterion = Criterion::default().configure_from_args();
    backend(&mut criterion, "sqlite", &workload, &TestDatabase::sqlite());
    backend(&mut criterion, "postgres", &workload, &cluster.database());
    criterion.final_summary();
}

fn backend(criterion: &mut Criterion, name: &str, workload: &Workload, database: &TestDatabase) {
    let store = Store::open(&database.url).expect(WORKS);
    let mut replies = workload.endless();
    let mut fresh = || -> Vec<_> { replies.by_ref().take(BATCH_ROWS).map(|reply| input(&reply)).collect() };
    let put = |batch: &[Input]| {
        ingest(&store, batch, IngestOptions::default()).expect(WORKS);
        Filter::of_signatures(batch.iter().flatten().map(|seen| *seen.transaction.signature()))
    };
    let extract =
        |filter: &Filter, attempt| run_core_extraction(&store, filter.clone(), attempt).expect(WORKS);
    let (unforced, mut forced) = (Attempt::default(), Attempt::default());
    forced.force = true;

    let known = fresh();
    let stored = put(&known);
    extract(&stored, unforced);

    let mut group = criterion.benchmark_group(name);
    group
        .throughput(Throughput::Elements(BATCH_ROWS as u64))
        .sampling_mode(SamplingMode::Flat)
        .sample_size(10);
    group.bench_function("extract_new", |bencher| {
        bencher.iter_batched(|| put(&fresh()), |filter| extract(&filter, unforced), BatchSize::PerIteration);
    });
    group.bench_function("extract_current", |bencher| bencher.iter(|| extract(&stored, unforced)));
    group.bench_function("read_graphs", |bencher| bencher.iter(|| store.graphs(&stored).expect(WORKS)));
    group.bench_function("extract_forced", |bencher| bencher.iter(|| extract(&stored, forced)));
    group.bench_function("ingest_duplicate", |bencher| bencher.iter(|| put(&known)));
    group.bench_function("ingest_new", |bencher| {
        bencher.iter_batched_ref(&mut fresh, |batch| put(batch), BatchSize::PerIteration);
    });
    group.finish();
}
