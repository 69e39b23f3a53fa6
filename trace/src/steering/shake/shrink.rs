//! Looks for a short order under which a body fails each time, by replaying it.

use std::time::Instant;

use wakeline_core::AnyEvent;

use super::spelling::Spelling;
use crate::map::{Map, Set};
use crate::pattern::Place;
use crate::steering::in_order::Steps;
use crate::steering::tuning::{REPLAYS, SHRINKING_TIME, THREADS_ALL_NAMED};
use crate::waiting::scaled;

/// An order that behaves as the `force_order!` with these steps does.
pub struct Replay {
    steps: Vec<Spelling>,
    next: usize,
    /// Each distinct step, and the last index at which it is.
    last: Map<Spelling, usize>,
}

impl Replay {
    pub fn new(steps: &[Spelling]) -> Self {
        Self { steps: steps.to_vec(), next: 0, last: steps.iter().cloned().zip(0..).collect() }
    }
}

impl Steps for Replay {
    type Turn = ();

    fn place(&self, event: &dyn AnyEvent) -> Place<()> {
        let event = Spelling::of(event);
        if self.steps.get(self.next).is_some_and(|step| step.accepts(&event)) {
            Place::Next(())
        } else if self.last.iter().any(|(step, &last)| last > self.next && step.accepts(&event)) {
            Place::Later
        } else {
            Place::Outside
        }
    }

    fn take(&mut self, (): ()) {
        self.next += 1;
    }

    fn describe_due(&self) -> Option<String> {
        self.steps.get(self.next).map(Spelling::to_string)
    }
}

/// Shrinks the first of the `candidates` under which the body fails. Each has a step for each event of the
/// failed run, and `threads` says who emitted those. `fails` runs the body once under an order.
pub fn shortest(
    candidates: Vec<Vec<Spelling>>,
    threads: &[usize],
    fails: &mut dyn FnMut(&[Spelling]) -> bool,
) -> Option<Vec<Spelling>> {
    let (start, limit, [to_adopt, to_print]) = (Instant::now(), scaled(SHRINKING_TIME), REPLAYS);
    let whole = candidates.into_iter().find(|steps| (0..to_adopt).all(|_| fails(steps)))?;
    let steps_at =
        |indices: &[usize]| Vec::from_iter(indices.iter().map(|&index| whole[index].clone()));
    let count_threads =
        |indices: &[usize]| Set::from_iter(indices.iter().map(|&index| threads[index])).len();
    let mut always_fails = |indices: &[usize], runs: usize| {
        let steps = steps_at(indices);
        (0..runs).all(|_| fails(&steps))
    };

    let mut best = Vec::from_iter(0..whole.len());
    // An order that leaves a thread out may work only because of when that thread happens to start, and does
    // not show the race.
    let least_threads =
        Some(count_threads(&best)).filter(|&all| all <= THREADS_ALL_NAMED).unwrap_or(2);
    // A shorter order may have failed by luck. So if the shortest does not hold up, the search starts again
    // from the last one that does, and is stricter.
    for runs in [to_adopt, to_print] {
        let mut orders = shrink(best, &|| start.elapsed() < limit, &mut |shorter| {
            count_threads(shorter) >= least_threads && always_fails(shorter, runs)
        });
        let proven = orders.iter().rposition(|order| always_fails(order, to_print))?;
        let is_shortest = proven + 1 == orders.len();
        best = orders.swap_remove(proven);
        if is_shortest {
            break;
        }
    }
    Some(steps_at(&best))
}

/// Removes ever smaller pieces, as delta debugging does. Returns `whole` and each shorter list that is good.
fn shrink(
    whole: Vec<usize>,
    has_time: &dyn Fn() -> bool,
    is_good: &mut dyn FnMut(&[usize]) -> bool,
) -> Vec<Vec<usize>> {
    let (mut piece, mut lists) = (whole.len().div_ceil(2), vec![whole]);
    while piece > 0 {
        let (known, mut end) = (lists.len(), lists[lists.len() - 1].len());
        while end > 0 && has_time() {
            let (list, from) = (&lists[lists.len() - 1], end.saturating_sub(piece));
            let shorter = [&list[..from], &list[end..]].concat();
            lists.extend(is_good(&shorter).then_some(shorter));
            end = from;
        }
        piece = if piece > 1 { piece.div_ceil(2) } else { usize::from(lists.len() > known) };
    }
    lists
}
