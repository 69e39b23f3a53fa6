//! Turns a random case into what the macros would expand to.

use std::time::Duration;

use wakeline::__private::comparing::{Comparing, OfOneType};
use wakeline::__private::indexing::{ByHash, Indexing};
use wakeline::__private::{self as expansion, Comparison, Compiled, LeafBuilder, Source};
use wakeline::Capture;

use super::case::{Case, Event, Field, Item, Name, Operator, Step};

pub fn pattern<H: Source<Event> + ?Sized>(case: &Case) -> Compiled<'static, H> {
    let captures: Vec<_> = (0..case.slots).map(|slot| Capture::<u8>::new("x", slot)).collect();
    let (steps, counts, durations) = Default::default();
    let mut builder = Builder { fresh: case.fresh.iter(), steps, leaves: 0, counts, durations };
    let trigger = case.trigger.as_ref().map(|trigger| builder.step(trigger));
    let (items, is_shared) = (builder.items(&case.items), case.is_shared);
    let syntax = Box::leak(Box::new(expansion::Syntax {
        trigger,
        is_shared,
        items,
        steps: builder.steps.len(),
    }));

    let (mut leaves, mut guards, mut comparisons) = (Vec::new(), Vec::new(), Vec::new());
    for (index, step) in builder.steps.into_iter().enumerate() {
        for (kind, reversed, fields) in step.leaves() {
            let test = move |event: &Event,
                             captures: &Vec<Capture<u8>>,
                             probe: &mut expansion::Probe<'_>| {
                event.kind == kind
                    && (0..2).all(|index| {
                        let value = &event.fields[index ^ usize::from(reversed)];
                        match fields[index] {
                            Field::Any => true,
                            Field::Is(wanted) => probe.field("f", value, &wanted),
                            Field::Capture(slot) => {
                                expansion::capture_field(probe, "f", &captures[slot], value)
                            }
                        }
                    })
            };
            leaves.push(LeafBuilder::UNKNOWN.shape(captures.to_vec(), test));
        }
        let (operator, [one, other]) = step.guard.unwrap_or((Operator::Differs, [0, 0]));
        let test = move |captures: &Vec<Capture<u8>>| {
            operator.holds(captures[one].value(), captures[other].value())
        };
        guards.push(LeafBuilder::<H>::UNKNOWN.guard(captures.to_vec(), test));
        if operator != Operator::Differs && one != other {
            let keys = OfOneType::wakeline_keys(&&Comparing(&captures[one], &captures[other]));
            comparisons.push(Comparison {
                guard: index,
                reads: [0, 1],
                is_strict: operator == Operator::Less,
                keys,
            });
        }
    }
    let variables: Vec<_> =
        captures.iter().map(|c| ByHash::wakeline_capture(&&&Indexing(c))).collect();
    Compiled::new(syntax, leaves, guards, &builder.counts, &variables)
        .with(&builder.durations, comparisons)
}

struct Builder<'a> {
    fresh: std::slice::Iter<'a, Vec<Name>>,
    steps: Vec<&'a Step>,
    leaves: usize,
    counts: Vec<usize>,
    durations: Vec<Duration>,
}

fn leak<T>(items: impl IntoIterator<Item = T>) -> &'static [T] {
    Vec::from_iter(items).leak()
}

impl<'a> Builder<'a> {
    fn step(&mut self, step: &'a Step) -> expansion::Step {
        let mut captures: Vec<_> = step.names().collect();
        captures.dedup();
        self.steps.push(step);
        self.leaves += step.alternatives.len();
        expansion::Step {
            number: self.steps.len(),
            source: "step",
            leaves: leak(self.leaves - step.alternatives.len()..self.leaves),
            optional: leak(captures.iter().copied().filter(|name| !step.is_in_all_leaves(*name))),
            captures: leak(captures),
            guard: step.guard.map(|_| self.steps.len() - 1),
            is_guard_total: true,
            reads: leak(step.guard.into_iter().flat_map(|(_, reads)| reads)),
        }
    }

    fn items(&mut self, items: &'a [Item]) -> &'static [expansion::Item] {
        leak(items.iter().map(|item| match item {
            Item::Step(step) => expansion::Item::Step(self.step(step)),
            Item::Not(step) => expansion::Item::Not(self.step(step)),
            Item::Repeat(count, body) => {
                self.counts.push(*count);
                let (count, fresh) =
                    (self.counts.len() - 1, leak(self.fresh.next().unwrap().clone()));
                expansion::Item::Repeat { count, fresh, body: self.items(body) }
            }
            Item::Within(seconds, body) => {
                self.durations.push(Duration::from_secs((*seconds).into()));
                expansion::Item::Within {
                    duration: self.durations.len() - 1,
                    body: self.items(body),
                }
            }
            Item::AnyOrder(lanes) => {
                expansion::Item::AnyOrder(leak(lanes.iter().map(|lane| self.items(lane))))
            }
        }))
    }
}
