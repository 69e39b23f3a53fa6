use std::sync::Arc;

use proptest::prelude::*;
use wakeline::prelude::*;

use crate::{Tick, on_another_thread, panic_message, ticks};

fn last(count: usize, of: u64) -> Trace {
    Recorder::all().keep_last(count).record(|| (0..of).for_each(|index| emit(Tick(index))))
}

#[test]
fn keeps_the_last_events_and_counts_the_rest() {
    for (count, of) in [(0, 0), (0, 5), (1, 5), (3, 2), (3, 3), (3, 4), (3, 6), (3, 7), (3, 100)] {
        let (trace, let_go) = (last(count, of), of.saturating_sub(count as u64));
        assert_eq!(ticks(&trace), (let_go..of).collect::<Vec<_>>());
        assert_eq!(trace.loss().before, let_go);
    }
    assert!(last(1, 3).report().starts_with("1 event recorded, after 2 that the recorder let go"));
}

#[test]
fn holds_few_events_while_threads_come_and_go() {
    #[derive(Event, Debug, Clone)]
    struct Holding(Arc<()>);

    let shared = Arc::new(());
    Recorder::all().keep_last(2).record(|| {
        for _ in 0..400 {
            on_another_thread(|| (0..10).for_each(|_| emit(Holding(Arc::clone(&shared)))));
        }
        // Threads of other tests can keep a new thread from taking over its predecessor's lane.
        assert!(Arc::strong_count(&shared) < 800);
    });
}

#[test]
fn assertions_that_need_the_lost_events_are_refused() {
    let trace = last(2, 5);
    contains_in_order!(trace, [Tick(3), Tick(4)]);
    panic_message(|| contains_none!(trace, Tick(0)));
    panic_message(|| contains_exactly!(trace, [Tick(3), Tick(4)]));
    panic_message(|| contains_times!(trace, Tick(_), 2));
    contains_exactly!(last(2, 2), [Tick(0), Tick(1)]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: prop::test_runner::RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn equals_the_tail_of_an_unbounded_recording(
        count in 0_usize..40,
        bursts in prop::collection::vec((any::<bool>(), 0_u64..200), 0..12),
    ) {
        let (bounded, whole) = record_with(|| {
            Recorder::all().keep_last(count).record(|| {
                for &(elsewhere, len) in &bursts {
                    let burst = || (0..len).for_each(|_| emit(Tick(next_event_id())));
                    if elsewhere { on_another_thread(burst) } else { burst() }
                }
            })
        });
        prop_assert_eq!(ticks(&whole), (0..bursts.iter().map(|it| it.1).sum()).collect::<Vec<_>>());
        let let_go = whole.len().saturating_sub(count);
        prop_assert_eq!(ticks(&bounded), &ticks(&whole)[let_go..]);
        prop_assert_eq!(bounded.loss().before, let_go as u64);
    }
}
