//! The meaning of a pattern, by trying every event for every step, in written order.

use std::collections::BTreeMap;

use super::case::{Case, Event, Field, Item, Name, Step};

type Values = BTreeMap<Name, u8>;

/// A pattern with its repeats written out.
enum Flat<'a> {
    Step(&'a Step),
    Not(&'a Step),
    Forget(&'a [Name]),
    OpenGroup,
    NextMember,
    OpenWindow(u8),
    CloseWindow,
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
    /// Each `!step`, with the start of its gap, the values there, and the windows that it is in.
    gaps: Vec<(&'a Step, usize, Values, Vec<usize>)>,
    /// Each window so far: its seconds, and the values of `end` where it opens and where it closes.
    windows: Vec<(u8, [usize; 2])>,
    /// The indices of those that have not closed.
    open: Vec<usize>,
    /// Each used event, with the windows that it is in.
    timed: Vec<(usize, Vec<usize>)>,
    /// For `preceded_by!`, the time of the trigger, which comes after the whole log.
    trigger_time: Option<u8>,
}

impl State<'_> {
    /// Whether the event at `at` is in these windows, once the match is complete.
    fn is_in_time(&self, log: &[Event], at: usize, windows: &[usize]) -> bool {
        windows.iter().map(|&index| self.windows[index]).all(|(seconds, [opened, closed])| {
            match self.trigger_time {
                None => log[at].time <= log[opened.saturating_sub(1)].time + seconds,
                Some(trigger_time) => {
                    let next = self.used.iter().filter(|&&used| used >= closed).min();
                    next.map_or(trigger_time, |&next| log[next].time) <= log[at].time + seconds
                }
            }
        })
    }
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
            Item::Within(seconds, body) => {
                out.push(Flat::OpenWindow(*seconds));
                flatten(body, fresh, out);
                out.push(Flat::CloseWindow);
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
    let bind = |(kind, reversed, fields): (u8, bool, [Field; 2])| {
        let mut values = values.clone();
        let fits = (0..2).all(|index| {
            let value = event.fields[index ^ usize::from(reversed)];
            match fields[index] {
                Field::Any => true,
                Field::Is(wanted) => value == wanted,
                Field::Capture(name) => *values.entry(name).or_insert(value) == value,
            }
        });
        let holds = kind == event.kind
            && fits
            && step.guard.is_none_or(|(operator, [a, b])| operator.holds(values[&a], values[&b]));
        holds.then_some(values)
    };
    step.leaves().filter_map(bind).collect()
}

/// Whether `accept` takes the positions of some match.
fn any_match<'a>(
    flat: &[Flat<'a>],
    log: &[Event],
    mut state: State<'a>,
    accept: &mut dyn FnMut(&[usize]) -> bool,
) -> bool {
    let Some((first, rest)) = flat.split_first() else {
        let is_clear = |(step, start, values, windows): &(&Step, usize, Values, Vec<usize>)| {
            let end =
                state.used.iter().copied().filter(|used| used >= start).min().unwrap_or(log.len());
            (*start..end).all(|at| {
                bindings(step, log[at], values).is_empty() || !state.is_in_time(log, at, windows)
            })
        };
        return state.timed.iter().all(|(at, windows)| state.is_in_time(log, *at, windows))
            && state.gaps.iter().all(is_clear)
            && accept(&state.used);
    };
    match first {
        Flat::Not(step) => {
            state.gaps.push((step, state.end, state.values.clone(), state.open.clone()))
        }
        Flat::OpenWindow(seconds) => {
            state.open.push(state.windows.len());
            state.windows.push((*seconds, [state.end; 2]));
        }
        Flat::CloseWindow => state.windows[state.open.pop().unwrap()].1[1] = state.end,
        Flat::Forget(names) => state.values.retain(|name, _| !names.contains(name)),
        Flat::OpenGroup => (state.group_start, state.next) = (state.end, state.end),
        Flat::NextMember => state.next = state.group_start,
        Flat::Step(step) => {
            return (state.next..log.len()).filter(|at| !state.used.contains(at)).any(|at| {
                bindings(step, log[at], &state.values).into_iter().any(|values| {
                    let (next, end) = (at + 1, state.end.max(at + 1));
                    let mut state = State { values, next, end, ..state.clone() };
                    state.used.push(at);
                    state.timed.extend((!state.open.is_empty()).then(|| (at, state.open.clone())));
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

    let triggers = triggers(case.trigger.as_ref().unwrap(), log);
    let is_answered = |triggers| answered(&flat(case), log, triggers, &[]);
    !triggers.is_empty()
        && if case.is_shared { triggers.chunks(1).all(is_answered) } else { is_answered(&triggers) }
}

/// The events that a trigger matches, each once for each distinct way to do so.
fn triggers(step: &Step, log: &[Event]) -> Vec<(usize, Values)> {
    let mut found = Vec::new();
    for (at, &event) in log.iter().enumerate() {
        for trigger in bindings(step, event, &Values::new()).into_iter().map(|values| (at, values))
        {
            found.extend((!found.contains(&trigger)).then_some(trigger));
        }
    }
    found
}

/// The events that a first step matches, each with the values of its first way to do so.
fn matches(step: &Step, log: &[Event]) -> Vec<(usize, Values)> {
    let bound =
        |(at, &event)| Some((at, bindings(step, event, &Values::new()).into_iter().next()?));
    log.iter().enumerate().filter_map(bound).collect()
}

pub fn preceded_by(case: &Case, log: &[Event]) -> bool {
    let triggers = triggers(case.trigger.as_ref().unwrap(), log);
    let is_preceded = |(at, values): &(usize, Values)| {
        let state =
            State { values: values.clone(), trigger_time: Some(log[*at].time), ..State::default() };
        any_match(&flat(case), &log[..*at], state, &mut |_| true)
    };
    !triggers.is_empty() && triggers.iter().all(is_preceded)
}

pub fn at_most_open(case: &Case, log: &[Event], limit: usize) -> bool {
    let (Some(opening), [Item::Step(closing)]) = (&case.trigger, &case.items[..]) else {
        unreachable!()
    };
    let (openings, mut open) = (triggers(opening, log), Vec::new());
    let is_within_limit = |(at, &event): (usize, &Event)| {
        let closed = open.iter().position(|values| !bindings(closing, event, values).is_empty());
        closed.map(|oldest| open.remove(oldest));
        open.extend(
            openings.iter().filter(|(own, _)| *own == at).map(|(_, values)| values.clone()),
        );
        open.len() <= limit
    };
    !openings.is_empty() && log.iter().enumerate().all(is_within_limit)
}

/// The second step must have no guard.
pub fn in_same_order(case: &Case, log: &[Event]) -> bool {
    let [Item::Step(first), Item::Step(second)] = &case.items[..] else { unreachable!() };
    let (firsts, seconds) = (matches(first, log), matches(second, log));
    let fits = |((before, values), (at, _)): (&(usize, Values), &(usize, Values))| {
        before < at && !bindings(second, log[*at], values).is_empty()
    };
    (1..=firsts.len()).contains(&seconds.len()) && firsts.iter().zip(&seconds).all(fits)
}

/// Whether these are matches that share no event and start in order, and no further one starts between them.
pub fn are_all_matches(case: &Case, log: &[Event], found: &[Vec<usize>]) -> bool {
    let has = |accept: &mut dyn FnMut(&[usize]) -> bool| {
        any_match(&flat(case), log, State::default(), accept)
    };
    let mut taken = Vec::new();
    (0..=found.len()).all(|index| {
        let start = found.get(index).map_or(log.len(), |own| own[0]);
        let has_earlier = has(&mut |used| {
            used.iter().all(|at| !taken.contains(at)) && used.iter().any(|&at| at < start)
        });
        let is_new = found.get(index).is_none_or(|own| {
            own.iter().all(|at| !taken.contains(at))
                && has(&mut |used| {
                    used.len() == own.len() && used.iter().all(|at| own.contains(at))
                })
        });
        taken.extend(found.get(index).into_iter().flatten().copied());
        is_new && !has_earlier
    })
}
