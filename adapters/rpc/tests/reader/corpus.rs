use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use kb_sol_engine::Sighting;
use kb_sol_rpc::{ReadOptions, Reader};
use kb_sol_testkit::{corpus, files_under};

fn sightings(folder: &str) -> Vec<(PathBuf, Sighting)> {
    let read = |path: PathBuf| {
        Reader::open(&path, ReadOptions::default()).unwrap().map(move |input| (path.clone(), input.unwrap()))
    };
    files_under(&corpus(folder)).into_iter().flat_map(read).collect()
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn a_signature_gives_the_same_bytes_from_every_file_that_has_it() {
    let mut documents: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (path, seen) in [sightings("rpc"), sightings("web3js")].concat() {
        documents.entry(*seen.transaction.signature()).or_default().push((seen.transaction.to_json(), path));
    }
    documents.retain(|_, copies| copies.len() > 1);
    for copies in documents.values() {
        assert_eq!(copies.iter().map(|(json, _)| json).collect::<BTreeSet<_>>().len(), 1, "{copies:#?}");
    }
    let from_web3js =
        documents.values().flatten().filter(|(_, path)| path.starts_with(corpus("web3js"))).count();
    assert_eq!(from_web3js, files_under(&corpus("web3js")).len());
    assert!(documents.len() > from_web3js);
    println!("{} signatures are in several files", documents.len());
}

#[test]
#[ignore = "needs KB_SOL_CORPUS"]
fn the_priority_fee_is_price_times_limit_wherever_both_are_explicit() {
    let (mut compared, mut with_precompile) = (0, 0);
    for (_, seen) in sightings("rpc") {
        let bundle = seen.transaction.extract().unwrap();
        let summary = &bundle.transaction;
        let (Some(price), Some(limit)) = (summary.compute_unit_price, summary.compute_unit_limit) else {
            continue;
        };
        let expected = (u128::from(price) * u128::from(limit.min(1_400_000))).div_ceil(1_000_000);
        assert_eq!(summary.priority_fee.map(u128::from), Some(expected), "{}", bundle.signature);
        compared += 1;
        let is_precompile = |id: &str| {
            ["Ed25519SigVerify", "KeccakSecp256k", "Secp256r1"].iter().any(|name| id.starts_with(name))
        };
        with_precompile +=
            usize::from(bundle.instructions.iter().any(|call| is_precompile(call.program_id.as_str())));
    }
    assert!(compared > 1000 && with_precompile > 0, "{compared}, {with_precompile}");
    println!("{compared} fees agree, {with_precompile} with a precompile");
}
