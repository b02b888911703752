use kb_sol_engine::internal::{DecodeCatalog, ProgramQuery, RetentionStore, Retirement};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::TestDatabase;

use crate::decoders::{Probe, decode, probe};
use crate::{extract, listed, open, put, sig};

kb_sol_testkit::on_both_backends!(observations_follow_decoders_and_deletions);

/// Each program, then its discriminators, as `name instructions decoded first..last`.
fn ranked(store: &kb_sol_diesel::Store<'_>, only_undecoded: bool) -> Vec<String> {
    let query = ProgramQuery { program_id: None, only_undecoded, programs: 9, discriminators_each: 9 };
    let mut lines = Vec::new();
    for program in store.programs(query).unwrap() {
        let parts = program.discriminators.into_iter();
        let parts = parts
            .map(|part| (format!("{}={}", part.discriminator, part.name.unwrap_or_default()), part.usage));
        for (name, usage) in
            [(program.candidate_surface.unwrap_or("?".into()), program.usage)].into_iter().chain(parts)
        {
            assert_eq!(usage.sample_signature, sig(usage.first_slot as u32));
            let (all, decoded) = (usage.instruction_count, usage.decoded_count);
            lines.push(format!("{name} {all} {decoded} {}..{}", usage.first_slot, usage.last_slot));
        }
    }
    lines
}

fn observations_follow_decoders_and_deletions(db: &TestDatabase) {
    let store = open(db);
    let tx = |n: u8, data: &[u8]| Tx::new(n.into()).with("/slot", n).call_with(5, data);
    put(&store, &[tx(1, &[1, 1]).inner(6, Some(2)), tx(2, &[0, 1]), tx(3, &[1, 2])]);
    extract(&store);
    decode(&store, &[]);
    let unknown =
        ["? 3 0 1..3", "0001= 1 0 2..2", "0101= 1 0 1..1", "0102= 1 0 3..3", "? 1 0 1..1", "= 1 0 1..1"];
    assert_eq!(ranked(&store, false), unknown);

    decode(&store, &[probe("outer", "1", 5)]);
    assert_eq!(ranked(&store, false)[..3], ["outer 3 2 1..3", "01=tag1 2 2 1..3", "00= 1 0 2..2"]);
    assert_eq!(ranked(&store, true), ["outer 3 2 1..3", "00= 1 0 2..2", "? 1 0 1..1", "= 1 0 1..1"]);

    store.forget_decoder("outer", None).unwrap();
    decode(&store, &[]);
    assert_eq!(ranked(&store, false), unknown);

    let whole = [Probe { width: 0, ..probe("outer", "2", 5) }];
    decode(&store, &whole);
    store.retire(&[(sig(1), listed(&store, 1).canonical_hash)], Retirement::Delete).unwrap();
    decode(&store, &whole);
    assert_eq!(ranked(&store, false), ["outer 2 1 2..3", "=tag1 2 1 2..3"]);
}
