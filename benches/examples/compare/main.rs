//! The measurements of `scripts/compare`, which builds the programs that they run.

mod binary;
mod carbon;
mod copy;
mod extraction;
mod figures;
mod growth;
mod lake;
mod pages;
mod reads;
mod release;
mod serve;
mod setup;
mod stages;
mod timed_process;

use std::cell::LazyCell;
use std::process::ExitCode;

use setup::Setup;

fn main() -> ExitCode {
    let asked: Vec<_> = std::env::args().skip(1).collect();
    if let [mode, file] = &asked[..]
        && let Some(to_bundle) = carbon::engine_side(mode)
    {
        timed_process::serve(file, to_bundle);
        return ExitCode::SUCCESS;
    }
    let is_asked = |name: &str| asked.is_empty() || asked.iter().any(|asked| asked == name);

    let setup = LazyCell::new(Setup::new);
    let engine = LazyCell::new(|| carbon::measure(&setup));
    let sides = extraction::Sides { copy: is_asked("extract_vs_copy"), two_jobs: is_asked("jobs2_vs_jobs1") };
    let extraction = LazyCell::new(|| extraction::measure(&setup, sides));
    let growth = LazyCell::new(|| growth::measure(&setup));
    let worst = |ratio: fn(&growth::Grown) -> f64| growth.iter().map(ratio).fold(0.0, f64::max);
    let costs = LazyCell::new(|| release::measure(&setup));
    let stages = LazyCell::new(|| stages::beside_extraction(&setup));
    let late = LazyCell::new(|| stages::growth(&setup, &growth));
    let served = LazyCell::new(|| {
        serve::measure(&setup, &growth, is_asked("serve_cold_10x"), is_asked("writer_beside_readers"))
    });
    let ratios: [(&str, &dyn Fn() -> f64); _] = [
        ("default_vs_release", &|| costs.rate(|sides| sides.default)),
        ("markets_vs_release", &|| costs.rate(|sides| sides.markets)),
        ("default_bytes_vs_release", &|| costs.size(|sides| sides.default)),
        ("markets_bytes_vs_release", &|| costs.size(|sides| sides.markets)),
        ("rpc_vs_carbon", &|| engine.carbon / engine.reply),
        ("canonical_vs_carbon", &|| engine.carbon / engine.document),
        ("extract_vs_copy", &|| extraction.copy / extraction.one_job),
        ("jobs2_vs_jobs1", &|| extraction.one_job / extraction.two_jobs),
        ("skip_vs_extract", &|| extraction.one_job / extraction.skip),
        ("time_10x", &|| worst(|grown| grown.time)),
        ("memory_10x", &|| worst(|grown| grown.memory).max(growth::memory_for_an_array(&setup))),
        ("decode_over_extract", &|| stages.decode),
        ("materialize_over_extract", &|| stages.materialize),
        ("decode_10x", &|| late.decode),
        ("materialize_10x", &|| late.materialize),
        ("wallet_page_10x", &|| pages::growth(&growth)),
        ("reads_10x", &|| reads::growth(&setup)),
        ("lake_vs_release", &|| lake::against_release(&setup, &costs)),
        ("lake_memory_10x", &|| lake::memory(&setup)),
        ("lake_bytes", &|| lake::bytes_each(&setup)),
        ("serve_10x", &|| served.growth),
        ("serve_cold_10x", &|| served.cold_growth),
        ("writer_beside_readers", &|| served.writer),
    ];

    let names = ratios.map(|(name, _)| name);
    if let Some(unknown) = asked.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("{unknown} is not one of: {}", names.join(" "));
        return ExitCode::from(2);
    }
    for (name, ratio) in ratios.into_iter().filter(|(name, _)| is_asked(name)) {
        println!("{name} {:.2}", ratio());
    }
    ExitCode::SUCCESS
}
