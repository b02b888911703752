use kb_sol_engine::read::{self, ProgramFilter};
use kb_sol_engine::{PruneAction, forget_decoder};
use kb_sol_testkit::builder::Tx;

use crate::decoders::{Probe, decode, probe};
use crate::{AnyStore, extract, prune, put, sig};

on_every_store!(observations_follow_decoders_and_deletions);

/// Each program, then its discriminators, as `name instructions decoded first..last`.
fn ranked(store: &AnyStore, only_undecoded: bool) -> Vec<String> {
    let (mut filter, mut lines) = (ProgramFilter::default(), Vec::new());
    filter.only_undecoded = only_undecoded;
    let mut add = |name: String, [all, decoded, first, last]: [u64; 4], sample| {
        assert_eq!(sample, sig(first as u32));
        lines.push(format!("{name} {all} {decoded} {first}..{last}"));
    };
    for read::RankedProgram { usage, discriminators, .. } in read::programs(store, filter).unwrap() {
        let numbers = [usage.instruction_count, usage.decoded_count, usage.first_slot, usage.last_slot];
        add(usage.candidate_surface.unwrap_or("?".into()), numbers, usage.sample_signature);
        for part in discriminators {
            let numbers = [part.instruction_count, part.decoded_count, part.first_slot, part.last_slot];
            add(
                format!("{}={}", part.discriminator, part.name.unwrap_or_default()),
                numbers,
                part.sample_signature,
            );
        }
    }
    lines
}

fn observations_follow_decoders_and_deletions(store: &AnyStore) {
    let tx = |n: u8, data: &[u8]| Tx::new(n.into()).with("/slot", n).call_with(5, data);
    put(store, &[tx(1, &[1, 1]).inner(6, Some(2)), tx(2, &[0, 1]), tx(3, &[1, 2])]);
    extract(store);
    decode(store, &[]);
    let unknown =
        ["? 3 0 1..3", "0001= 1 0 2..2", "0101= 1 0 1..1", "0102= 1 0 3..3", "? 1 0 1..1", "= 1 0 1..1"];
    assert_eq!(ranked(store, false), unknown);

    decode(store, &[probe("outer", "1", 5)]);
    assert_eq!(ranked(store, false)[..3], ["outer 3 2 1..3", "01=tag1 2 2 1..3", "00= 1 0 2..2"]);
    assert_eq!(ranked(store, true), ["outer 3 2 1..3", "00= 1 0 2..2", "? 1 0 1..1", "= 1 0 1..1"]);

    forget_decoder(store, "outer", None).unwrap();
    decode(store, &[]);
    assert_eq!(ranked(store, false), unknown);

    let whole = [Probe { width: 0, ..probe("outer", "2", 5) }];
    decode(store, &whole);
    prune(store, &[1], PruneAction::Delete);
    decode(store, &whole);
    assert_eq!(ranked(store, false), ["outer 2 1 2..3", "=tag1 2 1 2..3"]);
}
