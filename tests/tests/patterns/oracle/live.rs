//! Compares waits, and assertions that stop reading an iterator early, with brute force.

use std::iter::from_fn;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use wakeline::__private::sources::*;
use wakeline::__private::subjects::*;
use wakeline::__private::{Compiled, Wait};
use wakeline::{Recorder, emit};

use super::case::{Case, Event, Item, Step, events, items, step};
use super::{brute_force, build, config, verdict};

/// Where each of a series of waits ends, up to the first that fails.
fn ends(case: &Case, log: &[Event]) -> Vec<usize> {
    let next = |&from: &usize| {
        (from + 1..=log.len()).find(|&end| brute_force::in_order(case, &log[from..end]))
    };
    std::iter::successors(next(&0), next).collect()
}

fn case_to_wait_for() -> impl Strategy<Value = (Vec<Item>, Step)> {
    (items().prop_map(|items| items.into_iter().take(3).collect()), step())
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_wait_takes_the_items_up_to_the_first_match((mut items, last) in case_to_wait_for(), log in events(16)) {
        items.push(Item::Step(last));
        let case = Case::new(None, items, true);
        let (pattern, mut rest, mut found) = (build::pattern(&case), log.iter().copied(), Vec::new());
        while Wait::new(&mut rest.as_recording_channel_iterator_or_stream(), &pattern, None).block().is_ok() {
            found.push(log.len() - rest.len());
        }
        prop_assert_eq!(found, ends(&case, &log));
    }

    #[test]
    fn a_recording_gives_the_same_waits_wherever_it_was_cut(
        (mut items, last) in case_to_wait_for(),
        log in events(16),
        cuts in vec(any::<bool>(), 16),
    ) {
        items.push(Item::Step(last));
        let case = Case::new(None, items, true);
        let (pattern, mut recording) = (build::pattern(&case), Recorder::<Event>::new().start());
        for (&event, is_cut) in log.iter().zip(cuts) {
            emit(event);
            drop(is_cut.then(|| recording.snapshot()));
        }
        let mut wait = || {
            let feed = &mut recording.as_recording_channel_iterator_or_stream();
            wakeline::__private::block_on(Wait::new(feed, &pattern, Some(Duration::ZERO)).yielding()).is_ok()
        };
        prop_assert_eq!(from_fn(|| wait().then_some(())).count(), ends(&case, &log).len());
    }

    #[test]
    fn stopping_early_changes_no_verdict(trigger in step(), items in items(), logs in vec(events(10), 4)) {
        let plain = Case::new(None, items.clone(), true);
        let exact = Case::new(None, items.clone(), false);
        let every = Case::new(Some(trigger), items.into_iter().take(2).collect(), true);
        for log in &logs {
            let unbounded = || {
                let mut rest = log.iter().copied();
                from_fn(move || rest.next()).as_trace_slice_or_iterator()
            };
            let expected = brute_force::in_order(&plain, log);
            prop_assert_eq!(verdict(Compiled::in_order(&*unbounded(), &build::pattern(&plain))), expected);
            prop_assert_eq!(verdict(Compiled::none(&*unbounded(), &build::pattern(&plain))), !expected);
            let found = verdict(Compiled::exactly(&*unbounded(), &build::pattern(&exact)));
            prop_assert_eq!(found, brute_force::exactly(&exact, log));
            let found = verdict(Compiled::in_order(&*unbounded(), &build::pattern(&every)));
            prop_assert_eq!(found, brute_force::for_every(&every, log));
        }
    }
}
