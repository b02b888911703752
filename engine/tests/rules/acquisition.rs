use std::time::Duration;

use kb_sol_engine::internal::{Pacer, SourceErrorKind, Span, SpanState, back_off, overlay};
use kb_sol_testkit::seeded;
use proptest::prelude::*;

const SECOND: Duration = Duration::from_secs(1);

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_second_holds_more_requests_than_the_rate(rate in 1..60usize, gaps in prop::collection::vec(0..40u64, 400)) {
        let (mut pacer, mut now, mut sent) = (Pacer::new(rate as f64), Duration::ZERO, Vec::new());
        for gap in gaps {
            now += Duration::from_millis(gap * gap / 40);
            while let Err(wait) = pacer.admit(now) {
                now += wait;
            }
            sent.push(now);
        }
        prop_assert!(sent.windows(rate + 1).all(|run| run[rate] - run[0] > SECOND));
    }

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
fn a_hold_delays_every_request() {
    let mut pacer = Pacer::new(10.0);
    pacer.hold_until(5 * SECOND);
    assert_eq!((pacer.admit(2 * SECOND), pacer.admit(5 * SECOND)), (Err(3 * SECOND), Ok(())));
}

#[test]
fn pauses_double_with_jitter_up_to_a_ceiling_and_then_end() {
    let pause = |failures, chance| {
        back_off(SourceErrorKind::Transient, failures, 100, chance).map(|pause| pause.as_millis())
    };
    assert_eq!(
        [pause(1, 0.0), pause(1, 1.0), pause(2, 1.0), pause(100, 1.0), pause(101, 0.0)],
        [Some(100), Some(200), Some(400), Some(20_000), None]
    );
    assert_eq!(back_off(SourceErrorKind::RateLimited(Some(90 * SECOND)), 1, 7, 0.0), Some(90 * SECOND));
    assert_eq!(
        [2, 3].map(|failures| back_off(SourceErrorKind::Null, failures, 7, 0.0).is_some()),
        [true, false]
    );
    assert_eq!(back_off(SourceErrorKind::NoBlock, 1, 7, 0.0), None);
}
