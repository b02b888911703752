use kb_sol_engine::{
    Attempt, CoreExtractionSelectionFilter as Filter, CoreExtractionStore, CoreReader, ProcessingState,
    run_core_extraction,
};
use kb_sol_testkit::builder::{Tx, key};
use kb_sol_testkit::databases::LEDGER;

use crate::{AnyStore, extract, put, sig, with_lookup};

on_every_store!(
    every_combination_of_conditions_selects_what_meets_them_all,
    the_limit_is_strict_across_batches,
    a_list_of_signatures_may_be_empty_or_past_the_bind_limit,
);

const COUNT: u32 = 48;

fn slot(n: u32) -> u64 {
    110 - u64::from(n % 7)
}

fn is_pending(n: u32) -> bool {
    n >= 40
}

fn is_failed(n: u32) -> bool {
    n % 8 == 7 && !is_pending(n)
}

fn has_graph(n: u32) -> bool {
    !is_pending(n) && !is_failed(n)
}

fn transaction(n: u32) -> Tx {
    let tx = with_lookup(n, n % 8 != 7).with("/slot", slot(n));
    let tx = [tx.clone().call(8).call(8), tx.clone().inner(8, Some(2)), tx][n as usize % 3].clone();
    let tx = if n.is_multiple_of(2) { tx.key(3, &key(77)) } else { tx };
    match n % 5 {
        0 => tx.token("pre", 2, 50, 88, 1),
        1 => tx.token("post", 2, 50, 88, 1),
        _ => tx,
    }
}

type Condition = (fn(&mut Filter), fn(u32) -> bool);

fn every_combination_of_conditions_selects_what_meets_them_all(store: &AnyStore) {
    put(store, &(0..40).map(transaction).collect::<Vec<_>>());
    extract(store);
    put(store, &(40..COUNT).map(transaction).collect::<Vec<_>>());
    for n in [6, 7] {
        store.set(LEDGER, Some(sig(n)), &[("status", Some("replay_requested"))]);
    }

    let conditions: [Condition; 6] = [
        (|f| f.signatures = Some((5..45).chain([6, 999]).map(sig).collect()), |n| (5..45).contains(&n)),
        (|f| f.slots = Some(104..=108), |n| (104..=108).contains(&slot(n))),
        (|f| f.program_id = key(9).parse().ok(), |n| n % 3 < 2 && has_graph(n)),
        (|f| f.account = key(77).parse().ok(), |n| n % 2 == 0 && has_graph(n)),
        (|f| f.owner = key(88).parse().ok(), |n| n % 5 < 2 && has_graph(n)),
        (|f| f.outstanding_for = Some(2), |n| is_pending(n) || n == 6 || n == 7),
    ];
    let states: [Condition; 4] = [
        (|_| {}, |_| true),
        (|f| f.state = Some(ProcessingState::Pending), is_pending),
        (|f| f.state = Some(ProcessingState::Failed), is_failed),
        (|f| f.state = Some(ProcessingState::CoreExtracted), has_graph),
    ];
    for (mask, state) in (0..1 << conditions.len()).flat_map(|mask| states.map(|state| (mask, state))) {
        let chosen: Vec<_> = (0..conditions.len())
            .filter(|i| mask >> i & 1 == 1)
            .map(|i| conditions[i])
            .chain([state])
            .collect();
        let mut filter = Filter::default();
        chosen.iter().for_each(|(set, _)| set(&mut filter));
        let mut expected: Vec<_> = (0..COUNT).filter(|n| chosen.iter().all(|(_, holds)| holds(*n))).collect();
        expected.sort_by_key(|n| (slot(*n), sig(*n)));

        let graphs: Vec<_> =
            store.graphs(&filter).unwrap().iter().map(|graph| graph.bundle.signature).collect();
        assert_eq!(
            graphs,
            expected.iter().copied().filter(|n| has_graph(*n)).map(sig).collect::<Vec<_>>(),
            "{filter:?}"
        );

        filter.limit = Some(5);
        for page in expected.chunks(5).chain([&[][..]]) {
            let rows = store.list_raw_transactions_for_core_extraction(&filter).unwrap();
            assert!(rows.iter().map(|raw| raw.signature).eq(page.iter().copied().map(sig)), "{filter:?}");
            filter.after = rows.last().map(|raw| raw.position());
        }
    }
}

fn the_limit_is_strict_across_batches(store: &AnyStore) {
    put(store, &(0..1100).map(Tx::new).collect::<Vec<_>>());
    for (limit, expected) in [(0, 0), (501, 501), (u64::MAX, 599)] {
        let mut filter = Filter::outstanding();
        filter.limit = Some(limit);
        assert_eq!(run_core_extraction(store, filter, Attempt::default()).unwrap().extracted, expected);
    }
}

fn a_list_of_signatures_may_be_empty_or_past_the_bind_limit(store: &AnyStore) {
    put(store, &[Tx::new(1)]);
    let count = |filter| store.list_raw_transactions_for_core_extraction(&filter).unwrap().len();
    assert_eq!(count(Filter::of_signatures([])), 0);
    let many: Vec<_> = (0..33_000).map(sig).collect();
    assert_eq!(
        kb_sol_engine::RawReader::canonical_documents(store, &many).unwrap().iter().flatten().count(),
        1
    );
    assert_eq!(count(Filter::of_signatures(many)), 1);
}
