use kb_sol_engine::acquisition::SlotGuard;
use kb_sol_engine::acquisition::{Span, SpanState, overlay};
use kb_sol_testkit::seeded;
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn spans_say_of_each_slot_what_a_list_of_slots_would(writes in prop::collection::vec((0..30u64, 0..10u64, 0..3usize), 0..20)) {
        let (mut spans, mut model) = (Vec::new(), [None; 40]);
        for (first, more, state) in writes {
            let state = [SpanState::Covered, SpanState::Skipped, SpanState::Missing][state];
            spans = overlay(&spans, &[Span { slots: first..=first + more, state, reason: None, cursor: None }], false);
            for slot in &mut model[first as usize..=(first + more) as usize] {
                *slot = slot.filter(|old| *old != SpanState::Missing).or(Some(state));
            }
        }
        let state_of = |slot| spans.iter().find(|span| span.slots.contains(&slot)).map(|span| span.state);
        prop_assert!((0..40).map(state_of).eq(model));
        prop_assert_eq!(spans.len(), model.chunk_by(|a, b| a == b).filter(|run| run[0].is_some()).count());
    }
}

#[test]
fn a_feeds_first_slot_and_its_jumps_are_held_against_the_nodes_tip() {
    let unasked = || panic!("a small step needs no request");
    let mut guard = SlotGuard::new(None);
    assert_eq!([50, 9000, 5500].map(|slot| guard.accepts(slot, || Some(5000))), [false, false, true]);
    assert!(guard.accepts(5501, unasked) && guard.accepts(5400, unasked));
    assert!(!guard.accepts(5900, || Some(5500)) && !guard.accepts(5901, || Some(5500)));
    assert!(guard.accepts(5502, unasked) && guard.accepts(5900, || Some(5870)));
    assert!(guard.accepts(9000, || None), "a node that is down contradicts nothing");
    assert!(SlotGuard::new(Some(50)).accepts(50, || Some(5000)), "a replay explains an old slot");
}
