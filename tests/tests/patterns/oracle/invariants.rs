//! Compares `preceded_by!`, `at_most_open!`, `in_same_order!`, `find_all!`, `shared` and `within` with brute force.

use std::cell::Cell;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use wakeline::__private::Compiled;
use wakeline::{Recorder, Trace, emit};

use super::case::{Case, Event, Field, Item, Step, events, items, step, timed_items};
use super::{brute_force, build, config, verdict};

fn timed(log: &[Event]) -> Trace<Event> {
    thread_local!(static NOW: Cell<u8> = const { Cell::new(0) });
    Recorder::new().clock(|| Duration::from_secs(NOW.get().into())).record(|| {
        for &event in log {
            NOW.set(event.time);
            emit(event);
        }
    })
}

/// A step of one kind.
fn tied_step(kind: u8) -> impl Strategy<Value = Step> {
    step().prop_map(move |step| Step { alternatives: vec![(kind, step.alternatives[0].1)], ..step })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn preceded_by_and_shared_agree(trigger in step(), mut items in prop_oneof![items(), timed_items()], logs in vec(events(14), 6)) {
        items.truncate(3);
        let case = Case { is_shared: true, ..Case::new(Some(trigger), items, true) };
        let pattern = build::pattern(&case);
        for log in &logs {
            // Most random logs fail at their first trigger, so the later part is tried alone too.
            let late = |at: usize| log.iter().enumerate().filter(|(own, it)| *own >= at || it.kind != case.trigger.as_ref().unwrap().alternatives[0].0).map(|(_, it)| *it).collect::<Vec<_>>();
            for log in [log.clone(), late(log.len().saturating_sub(3))] {
                prop_assert_eq!(verdict(Compiled::preceded_by(&timed(&log), &pattern)), brute_force::preceded_by(&case, &log));
                prop_assert_eq!(verdict(Compiled::in_order(&timed(&log), &pattern)), brute_force::for_every(&case, &log));
            }
        }
    }

    #[test]
    fn within_agrees(first in step(), items in timed_items(), logs in vec(events(12), 4)) {
        let plain = Case::new(None, [vec![Item::Step(first.clone())], items.clone()].concat(), true);
        let every = Case::new(Some(first), items.into_iter().take(2).collect(), true);
        for log in &logs {
            prop_assert_eq!(verdict(Compiled::in_order(&timed(log), &build::pattern(&plain))), brute_force::in_order(&plain, log));
            prop_assert_eq!(verdict(Compiled::in_order(&timed(log), &build::pattern(&every))), brute_force::for_every(&every, log));
        }
    }

    /// The triggers come first, so that they compete for the other events.
    #[test]
    fn competing_triggers_agree(
        trigger in tied_step(0),
        steps in vec(prop_oneof![4 => tied_step(1).prop_map(Item::Step), 3 => tied_step(2).prop_map(Item::Step), 1 => tied_step(2).prop_map(Item::Not)], 1..3),
        logs in vec((events(5), events(13)), 6),
    ) {
        let case = Case::new(Some(trigger), steps, true);
        let pattern = build::pattern(&case);
        for (triggers, rest) in logs {
            let answers = rest.into_iter().enumerate().map(|(index, it)| Event { kind: if index > 3 { it.kind.max(1) } else { it.kind }, ..it });
            let log: Vec<_> = triggers.into_iter().map(|it| Event { kind: 0, ..it }).chain(answers).collect();
            prop_assert_eq!(verdict(Compiled::in_order(&log[..], &pattern)), brute_force::for_every(&case, &log));
        }
    }

    #[test]
    fn at_most_open_agrees(opening in step(), closing in step(), limit in 0..4_usize, logs in vec(events(20), 4)) {
        let case = Case::new(Some(opening), vec![Item::Step(closing)], true);
        for log in &logs {
            let found = verdict(Compiled::at_most_open(&log[..], &build::pattern(&case), limit));
            prop_assert_eq!(found, brute_force::at_most_open(&case, log, limit));
        }
    }

    #[test]
    fn in_same_order_agrees(first in step(), second in step(), logs in vec(events(7), 12)) {
        let tied = |step: Step| Item::Step(Step { fields: [step.fields[0], Field::Capture(0)], ..step });
        let case = Case::new(None, vec![tied(first), tied(Step { guard: None, ..second })], true);
        for log in &logs {
            prop_assert_eq!(verdict(Compiled::in_same_order(&log[..], &build::pattern(&case))), brute_force::in_same_order(&case, log));
        }
    }

    #[test]
    fn find_all_agrees(mut items in items(), last in step(), logs in vec(events(12), 4)) {
        items.truncate(2);
        let case = Case::new(None, [items, vec![Item::Step(last)]].concat(), true);
        for log in &logs {
            let found = Compiled::find_all(&log[..], &build::pattern(&case), || ());
            prop_assert_eq!(found.is_ok(), brute_force::in_order(&case, log));
            let positions: Vec<_> = found.into_iter().flatten().map(|found| found.positions).collect();
            prop_assert!(brute_force::are_all_matches(&case, log, &positions), "{:?}", positions);
        }
    }
}
