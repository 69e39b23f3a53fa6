//! Compares the search with brute force, on random patterns of every form.
//!
//! Patterns are put together from the pieces that the macros expand to, since a macro's input is
//! fixed at compile time. The oracle shares no code with the search: it tries every assignment.

mod brute_force;
mod build;
mod case;
mod invariants;
mod live;

use case::{Case, Field, Item, Step, events, items, step};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wakeline::__private::Compiled;
use wakeline::{Failure, FailureKind};

fn verdict(result: Result<(), Failure>) -> bool {
    assert!(
        !result.as_ref().is_err_and(|failure| failure.kind() != FailureKind::Mismatch),
        "{result:?}"
    );
    result.is_ok()
}

fn config() -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(3000, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn in_order_and_none_agree(items in items(), logs in vec(events(14), 4)) {
        let case = Case::new(None, items, true);
        let pattern = build::pattern(&case);
        for log in &logs {
            let expected = brute_force::in_order(&case, log);
            prop_assert_eq!(verdict(Compiled::in_order(&log[..], &pattern)), expected);
            prop_assert_eq!(verdict(Compiled::none(&log[..], &pattern)), !expected);
        }
    }

    /// Long enough for the search to index its tables and to remember failed states.
    #[test]
    fn in_order_agrees_on_longer_logs(items in items(), log in events(60), last in step()) {
        let items = items.into_iter().filter(|item| matches!(item, Item::Step(_) | Item::Not(_)));
        let ending = [Item::Not(last.clone()), Item::Step(Step { fields: [Field::Is(2), last.fields[1]], ..last })];
        let case = Case::new(None, items.chain(ending).collect(), true);
        let found = verdict(Compiled::in_order(&log[..], &build::pattern(&case)));
        prop_assert_eq!(found, brute_force::in_order(&case, &log));
    }

    #[test]
    fn plain_sequences_agree_on_longer_logs(steps in vec(step(), 2..5), gap in step(), place in 0..8_usize, log in events(70)) {
        let mut items: Vec<_> = steps.into_iter().map(|step| Item::Step(Step { alternatives: step.alternatives[..1].to_vec(), ..step })).collect();
        if place <= items.len() {
            items.insert(place, Item::Not(gap));
        }
        let case = Case::new(None, items, true);
        for log in [&log[..], &log[..log.len() / 4]] {
            prop_assert_eq!(verdict(Compiled::in_order(log, &build::pattern(&case))), brute_force::in_order(&case, log));
        }
    }

    #[test]
    fn exactly_agrees(items in items(), logs in vec(events(6), 12)) {
        let case = Case::new(None, items, false);
        let pattern = build::pattern(&case);
        for log in &logs {
            prop_assert_eq!(verdict(Compiled::exactly(&log[..], &pattern)), brute_force::exactly(&case, log));
        }
    }

    #[test]
    fn for_every_agrees(trigger in step(), mut items in items(), logs in vec(events(12), 6)) {
        items.truncate(2);
        let case = Case::new(Some(trigger), items, true);
        let pattern = build::pattern(&case);
        for log in &logs {
            prop_assert_eq!(verdict(Compiled::in_order(&log[..], &pattern)), brute_force::for_every(&case, log));
        }
    }
}
