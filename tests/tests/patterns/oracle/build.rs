//! Turns a random case into what the macros would expand to.

use wakeline::__private::indexing::{ByHash, Indexing};
use wakeline::__private::{self as expansion, Compiled, LeafBuilder, Source};
use wakeline::Capture;

use super::{Case, Event, Field, Item, Name, Step};

pub fn pattern<H: Source<Event> + ?Sized>(case: &Case) -> Compiled<'static, H> {
    let mut builder =
        Builder { fresh: case.fresh.iter(), steps: Vec::new(), leaves: 0, counts: Vec::new() };
    let trigger = case.trigger.as_ref().map(|trigger| builder.step(trigger));
    let items = builder.items(&case.items);
    let syntax =
        Box::leak(Box::new(expansion::Syntax { trigger, items, steps: builder.steps.len() }));

    let captures: Vec<_> = (0..case.slots).map(|slot| Capture::<u8>::new("x", slot)).collect();
    let (mut leaves, mut guards) = (Vec::new(), Vec::new());
    for step in builder.steps {
        for &(kind, reversed) in &step.alternatives {
            let values = (step.fields, captures.clone());
            leaves.push(LeafBuilder::UNKNOWN.shape(
                values,
                move |event: &Event, (fields, captures), probe| {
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
                },
            ));
        }
        let reads = step.guard.unwrap_or_default();
        let test = move |captures: &Vec<Capture<u8>>| {
            captures[reads[0]].value() <= captures[reads[1]].value()
        };
        guards.push(LeafBuilder::<H>::UNKNOWN.guard(captures.clone(), test));
    }
    let variables: Vec<_> =
        captures.iter().map(|c| ByHash::wakeline_capture(&&&Indexing(c))).collect();
    Compiled::new(syntax, leaves, guards, &builder.counts, &variables)
}

struct Builder<'a> {
    fresh: std::slice::Iter<'a, Vec<Name>>,
    steps: Vec<&'a Step>,
    leaves: usize,
    counts: Vec<usize>,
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
            captures: leak(captures),
            guard: step.guard.map(|_| self.steps.len() - 1),
            reads: leak(step.guard.into_iter().flatten()),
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
            Item::AnyOrder(lanes) => {
                expansion::Item::AnyOrder(leak(lanes.iter().map(|lane| self.items(lane))))
            }
        }))
    }
}
