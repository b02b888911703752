//! Replays `regressions/<target>/` without a fuzzer.

use std::fs;

use kb_sol_testkit::{files_under, repository};

fn replay(target: &str, check: fn(&[u8])) {
    for file in files_under(&repository(&format!("fuzz/regressions/{target}"))) {
        // The test harness shows this only on a failure, and then the last line names the input.
        println!("{}", file.display());
        check(&fs::read(&file).expect("the input is readable"));
    }
}

#[test]
fn every_target_passes_on_its_kept_inputs() {
    let targets = files_under(&repository("fuzz/targets"));
    let names: Vec<_> = targets.iter().flat_map(|file| file.file_stem()?.to_str()).collect();
    assert_eq!(names, kb_sol_fuzz::TARGETS.map(|(name, _)| name), "a target is missing from TARGETS");
    for (name, check) in kb_sol_fuzz::TARGETS {
        replay(name, check);
    }
}
