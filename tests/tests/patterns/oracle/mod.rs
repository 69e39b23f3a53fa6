//! Compares the search with brute force, on random patterns of every form.
//!
//! Patterns are put together from the pieces that the macros expand to, since a macro's input is
//! fixed at compile time. The oracle shares no code with the search: it tries every assignment.

mod brute_force;
mod build;
mod live;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use wakeline::__private::Compiled;
use wakeline::{Failure, FailureKind};

#[derive(wakeline::Event, Debug, Clone, Copy)]
struct Event {
    kind: u8,
    fields: [u8; 2],
}

type Name = usize;
const NAMES: usize = 3;

/// A step: each alternative is a kind, and whether it takes the fields in reverse.
#[derive(Debug, Clone)]
struct Step {
    alternatives: Vec<(u8, bool)>,
    fields: [Field; 2],
    /// The first must be at most the second.
    guard: Option<[Name; 2]>,
}

#[derive(Debug, Clone, Copy)]
enum Field {
    Any,
    Is(u8),
    Capture(Name),
}

#[derive(Debug, Clone)]
enum Item {
    Step(Step),
    Not(Step),
    Repeat(usize, Vec<Item>),
    AnyOrder(Vec<Vec<Item>>),
}

fn events(most: usize) -> impl Strategy<Value = Vec<Event>> {
    vec((0..3_u8, [0..3_u8, 0..2_u8]).prop_map(|(kind, fields)| Event { kind, fields }), 0..most)
}

fn step() -> impl Strategy<Value = Step> {
    let field = || {
        prop_oneof![
            4 => Just(Field::Any),
            1 => (0..2_u8).prop_map(Field::Is),
            3 => (0..NAMES).prop_map(Field::Capture),
        ]
    };
    let guard = proptest::option::weighted(0.3, [0..NAMES, 0..NAMES]);
    (vec((0..3_u8, any::<bool>()), 1..3), [field(), field()], guard)
        .prop_map(|(alternatives, fields, guard)| Step { alternatives, fields, guard })
}

fn items() -> impl Strategy<Value = Vec<Item>> {
    let positive = || step().prop_map(Item::Step);
    let repeat = |body: BoxedStrategy<Item>| {
        (0..3_usize, vec(body, 1..3)).prop_map(|(count, body)| Item::Repeat(count, body))
    };
    let member = prop_oneof![5 => positive(), 1 => repeat(positive().boxed())];
    let flat = prop_oneof![
        5 => positive(),
        2 => step().prop_map(Item::Not),
        1 => vec(vec(member, 1..3), 1..4).prop_map(Item::AnyOrder),
    ]
    .boxed();
    vec(prop_oneof![6 => flat.clone(), 1 => repeat(flat)], 1..5)
}

impl Step {
    fn names(&self) -> impl Iterator<Item = Name> {
        let name = |field| if let Field::Capture(name) = field { Some(name) } else { None };
        self.fields.into_iter().filter_map(name)
    }
}

/// Removes what the macros would refuse, and renames captures so that a name has one scope.
struct Scopes {
    slots: usize,
    visible: [Option<Name>; NAMES],
    certain: Vec<Name>,
}

impl Scopes {
    fn step(&mut self, step: &mut Step, negated: bool) {
        for field in &mut step.fields {
            let Field::Capture(name) = *field else { continue };
            if self.visible[name].is_none() && !negated {
                self.visible[name] = Some(self.slots);
                self.slots += 1;
            }
            *field = self.visible[name].map_or(Field::Any, Field::Capture);
            self.certain.extend(self.visible[name]);
        }
        let slot = |name: Name| self.visible[name].filter(|slot| self.certain.contains(slot));
        step.guard = step.guard.and_then(|[a, b]| Some([slot(a)?, slot(b)?]));
    }

    /// Lists the fresh captures of each repeat, in written order.
    fn items(&mut self, items: &mut Vec<Item>, gaps: bool, fresh: &mut Vec<Vec<Name>>) {
        items.retain(|item| gaps || !matches!(item, Item::Not(_)));
        for item in items {
            match item {
                Item::Step(step) => self.step(step, false),
                Item::Not(step) => self.step(step, true),
                Item::Repeat(_, body) => {
                    let (outer, certain, index) = (self.visible, self.certain.clone(), fresh.len());
                    fresh.push(Vec::new());
                    self.items(body, gaps, fresh);
                    let own = self.visible.into_iter().filter(|slot| !outer.contains(slot));
                    fresh[index] = own.flatten().collect();
                    (self.visible, self.certain) = (outer, certain);
                }
                Item::AnyOrder(lanes) => {
                    let (before, mut after) = (self.certain.clone(), Vec::new());
                    for lane in lanes {
                        self.certain.clone_from(&before);
                        self.items(lane, gaps, fresh);
                        after.append(&mut self.certain);
                    }
                    self.certain = after;
                }
            }
        }
    }
}

struct Case {
    trigger: Option<Step>,
    items: Vec<Item>,
    fresh: Vec<Vec<Name>>,
    slots: usize,
}

impl Case {
    fn new(mut trigger: Option<Step>, mut items: Vec<Item>, gaps: bool) -> Self {
        let mut scopes = Scopes { slots: 0, visible: [None; NAMES], certain: Vec::new() };
        let mut fresh = Vec::new();
        trigger.iter_mut().for_each(|trigger| scopes.step(trigger, false));
        scopes.items(&mut items, gaps, &mut fresh);
        Self { trigger, items, fresh, slots: scopes.slots }
    }
}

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
