//! The meaning of a pattern, by trying every event for every step, in written order.

use std::collections::BTreeMap;

use super::{Case, Event, Field, Item, Name, Step};

type Values = BTreeMap<Name, u8>;

/// A pattern with its repeats written out.
enum Flat<'a> {
    Step(&'a Step),
    Not(&'a Step),
    Forget(&'a [Name]),
    OpenGroup,
    NextMember,
}

/// A part of a match.
#[derive(Clone, Default)]
struct State<'a> {
    values: Values,
    used: Vec<usize>,
    /// The first position that the next step may take.
    next: usize,
    /// The first position after every event taken so far.
    end: usize,
    /// Where the members of the current `any_order` may start.
    group_start: usize,
    /// Each `!step`, with the start of its gap and the values there.
    gaps: Vec<(&'a Step, usize, Values)>,
}

fn flatten<'a>(
    items: &'a [Item],
    fresh: &mut std::slice::Iter<'a, Vec<Name>>,
    out: &mut Vec<Flat<'a>>,
) {
    for item in items {
        match item {
            Item::Step(step) => out.push(Flat::Step(step)),
            Item::Not(step) => out.push(Flat::Not(step)),
            Item::Repeat(count, body) => {
                let own = fresh.next().unwrap();
                for _ in 0..*count {
                    flatten(body, &mut fresh.clone(), out);
                    out.push(Flat::Forget(own));
                }
                flatten(body, fresh, &mut Vec::new());
            }
            Item::AnyOrder(lanes) => {
                out.push(Flat::OpenGroup);
                for lane in lanes {
                    out.push(Flat::NextMember);
                    flatten(lane, fresh, out);
                }
                // What follows comes after all the members, as if it opened a group of its own.
                out.push(Flat::OpenGroup);
            }
        }
    }
}

/// The values after each way in which `step` matches `event`.
fn bindings(step: &Step, event: Event, values: &Values) -> Vec<Values> {
    let bind = |&(kind, reversed): &(u8, bool)| {
        let mut values = values.clone();
        let fits = (0..2).all(|index| {
            let value = event.fields[index ^ usize::from(reversed)];
            match step.fields[index] {
                Field::Any => true,
                Field::Is(wanted) => value == wanted,
                Field::Capture(name) => *values.entry(name).or_insert(value) == value,
            }
        });
        let holds =
            kind == event.kind && fits && step.guard.is_none_or(|[a, b]| values[&a] <= values[&b]);
        holds.then_some(values)
    };
    step.alternatives.iter().filter_map(bind).collect()
}

/// Whether `accept` takes the positions of some match.
fn any_match<'a>(
    flat: &[Flat<'a>],
    log: &[Event],
    mut state: State<'a>,
    accept: &mut dyn FnMut(&[usize]) -> bool,
) -> bool {
    let Some((first, rest)) = flat.split_first() else {
        let is_clear = |(step, start, values): &(&Step, usize, Values)| {
            let end =
                state.used.iter().copied().filter(|used| used >= start).min().unwrap_or(log.len());
            log[*start..end].iter().all(|&event| bindings(step, event, values).is_empty())
        };
        return state.gaps.iter().all(is_clear) && accept(&state.used);
    };
    match first {
        Flat::Not(step) => state.gaps.push((step, state.end, state.values.clone())),
        Flat::Forget(names) => state.values.retain(|name, _| !names.contains(name)),
        Flat::OpenGroup => (state.group_start, state.next) = (state.end, state.end),
        Flat::NextMember => state.next = state.group_start,
        Flat::Step(step) => {
            return (state.next..log.len()).filter(|at| !state.used.contains(at)).any(|at| {
                bindings(step, log[at], &state.values).into_iter().any(|values| {
                    let (next, end) = (at + 1, state.end.max(at + 1));
                    let mut state = State { values, next, end, ..state.clone() };
                    state.used.push(at);
                    any_match(rest, log, state, accept)
                })
            });
        }
    }
    any_match(rest, log, state, accept)
}

fn flat(case: &Case) -> Vec<Flat<'_>> {
    let mut flat = Vec::new();
    flatten(&case.items, &mut case.fresh.iter(), &mut flat);
    flat
}

pub fn in_order(case: &Case, log: &[Event]) -> bool {
    any_match(&flat(case), log, State::default(), &mut |_| true)
}

pub fn exactly(case: &Case, log: &[Event]) -> bool {
    any_match(&flat(case), log, State::default(), &mut |used| used.len() == log.len())
}

pub fn for_every(case: &Case, log: &[Event]) -> bool {
    fn answered(
        flat: &[Flat<'_>],
        log: &[Event],
        triggers: &[(usize, Values)],
        taken: &[usize],
    ) -> bool {
        let Some(((at, values), later)) = triggers.split_first() else { return true };
        let state = State { values: values.clone(), next: at + 1, end: at + 1, ..State::default() };
        any_match(flat, log, state, &mut |used| {
            used.iter().all(|at| !taken.contains(at))
                && answered(flat, log, later, &[taken, used].concat())
        })
    }

    let trigger = case.trigger.as_ref().unwrap();
    let bound =
        |(at, &event)| Some((at, bindings(trigger, event, &Values::new()).into_iter().next()?));
    let triggers: Vec<_> = log.iter().enumerate().filter_map(bound).collect();
    !triggers.is_empty() && answered(&flat(case), log, &triggers, &[])
}
