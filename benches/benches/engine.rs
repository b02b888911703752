//! Each stage from a reply's bytes to a bundle. An element is a transaction.

use std::hint::black_box;

use criterion::measurement::WallTime;
use criterion::{BatchSize, BenchmarkGroup, Criterion, SamplingMode, Throughput};
use kb_sol_benches::{Workload, sighting};
use kb_sol_engine::{CanonicalTransaction, extract};

fn main() {
    let replies = Workload::load().replies();
    let transactions: Vec<_> = replies.iter().map(|reply| sighting(reply).transaction).collect();
    let documents: Vec<_> = transactions.iter().map(CanonicalTransaction::to_json).collect();
    let bundles: Vec<_> = documents.iter().map(|json| extract(json).expect("it is consistent")).collect();

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("engine");
    group
        .throughput(Throughput::Elements(replies.len() as u64))
        .sampling_mode(SamplingMode::Flat)
        .sample_size(30);
    stage(&mut group, "read_reply", &replies, |reply| sighting(reply));
    stage(&mut group, "read_document", &documents, |json| CanonicalTransaction::from_json(json));
    stage(&mut group, "write_document", &transactions, CanonicalTransaction::to_json);
    stage(&mut group, "write_and_hash", &transactions, CanonicalTransaction::hash);
    stage(&mut group, "merge", &transactions, |transaction| transaction.merge(transaction));
    group.bench_function("hash_and_extract", |bencher| {
        let extract_all =
            |all: Vec<CanonicalTransaction>| all.into_iter().for_each(|one| drop(black_box(one.extract())));
        bencher.iter_batched(|| transactions.clone(), extract_all, BatchSize::PerIteration);
    });
    stage(&mut group, "validate", &bundles, |bundle| bundle.validate());
    stage(&mut group, "reply_to_bundle", &replies, |reply| sighting(reply).transaction.extract());
    stage(&mut group, "document_to_bundle", &documents, |json| extract(json));
    group.finish();
    criterion.final_summary();
}

fn stage<T, U>(group: &mut BenchmarkGroup<'_, WallTime>, name: &str, items: &[T], work: impl Fn(&T) -> U) {
    group.bench_function(name, |bencher| {
        bencher.iter(|| items.iter().for_each(|item| drop(black_box(work(item)))))
    });
}
