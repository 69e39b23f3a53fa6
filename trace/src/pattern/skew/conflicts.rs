//! Finds the events whose order, or whose distance in time, rests on the clocks of two machines.

use std::hash::BuildHasher;
use std::time::Duration;

use foldhash::quality::FixedState;

use super::links::Link;
use crate::pattern::candidates::{Candidates, Hit};
use crate::pattern::scanner::Scanner;
use crate::pattern::syntax::Role;
use crate::pattern::work::OutOfBudget;

/// The hits of each written step of a pattern.
pub(super) struct StepHits<'a> {
    events: Candidates<'a>,
    /// By the step's number, less one.
    pub of_step: Vec<(Role, Vec<Hit>)>,
    /// How close two events of two machines must be for their order to be in doubt, in nanoseconds.
    pub margin: i64,
}

/// A hit, as one side of a link sees it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    /// A hash of the values that tie it to the other side. A collision can only add a doubt.
    ties: u64,
    time: i64,
    machine: u32,
    position: u32,
}

impl<'a> StepHits<'a> {
    pub fn new(scanner: &'a dyn Scanner, margin: i64) -> Result<Self, OutOfBudget> {
        let (mut events, mut of_step) = (Candidates::new(scanner, None), Vec::new());
        let mut steps = scanner.definition().syntax.written_steps();
        steps.sort_by_key(|(step, _)| step.number);
        for (step, role) in steps {
            let is_own = |read| step.captures.contains(read) && !step.optional.contains(read);
            let can_guard =
                role == Role::Trigger || step.is_guard_total && step.reads.iter().all(is_own);
            let hits =
                if can_guard { events.triggers(step)? } else { events.hits(step, |_, _| true)? };
            of_step.push((role, hits));
        }
        Ok(Self { events, of_step, margin })
    }

    /// The positions of the events for the steps whose role passes `is_wanted`, in order.
    pub fn positions(&self, is_wanted: impl Fn(Role) -> bool) -> Vec<u32> {
        let hits =
            self.of_step.iter().filter(|(role, _)| is_wanted(*role)).flat_map(|(_, hits)| hits);
        let mut positions = Vec::from_iter(hits.map(|hit| hit.position as u32));
        // This sort merges the runs that it finds, and each step's hits are one.
        positions.sort();
        positions.dedup();
        positions
    }

    /// The positions of two events that are in conflict, if there are any, and the distance of their link.
    pub fn first_conflict(&self, links: &[Link]) -> Option<([usize; 2], Duration)> {
        let mut others =
            links.iter().filter(|link| !link.ties.iter().any(|&tie| self.tells_machine(link, tie)));
        others.find_map(|link| Some((self.conflicts(link, 0).next()?, link.distance)))
    }

    /// Whether each value of this capture occurs on one machine only, as a rank does. That is quicker to find out
    /// than conflicts are, and rules them out.
    fn tells_machine(&self, link: &Link, capture: usize) -> bool {
        let mut machines = Vec::new();
        link.steps.iter().all(|step| {
            let column = step
                .captures
                .iter()
                .position(|&own| own == capture)
                .expect("both steps have a tie");
            self.of_step[step.number - 1].1.iter().all(|&hit| {
                let (id, machine) = (
                    self.events.ids(hit)[column] as usize,
                    self.events.scanner.machine(hit.position),
                );
                machines.resize(machines.len().max(id + 1), None);
                *machines[id].get_or_insert(machine) == machine
            })
        })
    }

    /// Each event on one `side` of the link that is in a conflict, and one of its partners.
    pub fn conflicts(&self, link: &Link, side: usize) -> impl Iterator<Item = [usize; 2]> + use<> {
        let (own, mut others) = (self.points(link, side), self.points(link, 1 - side));
        others.sort_unstable();
        // For each point, the index of the next one that is from another machine.
        let mut changes = vec![others.len(); others.len()];
        for at in (1..others.len()).rev() {
            changes[at - 1] =
                if others[at].machine == others[at - 1].machine { changes[at] } else { at };
        }
        let (margin, distance) = (i128::from(self.margin), link.distance.as_nanos() as i128);
        let is_unbounded = self.margin == i64::MAX;
        own.into_iter().filter_map(move |Point { ties, time, machine, position }| {
            let partner_near = |middle: i128| {
                let [from, to] = if is_unbounded {
                    [i128::MIN, i128::MAX]
                } else {
                    [middle - margin, middle + margin]
                };
                let first = others.partition_point(|it| (it.ties, it.time.into()) < (ties, from));
                let foreign =
                    if others.get(first)?.machine == machine { changes[first] } else { first };
                others.get(foreign).filter(|it| it.ties == ties && i128::from(it.time) <= to)
            };
            let time = i128::from(time);
            let partner = partner_near(time + distance)
                .or_else(|| (distance > 0).then(|| partner_near(time - distance))?)?;
            Some([position as usize, partner.position as usize])
        })
    }

    fn points(&self, link: &Link, side: usize) -> Vec<Point> {
        let (step, scanner) = (link.steps[side], self.events.scanner);
        let column = |slot| step.captures.iter().position(|own| own == slot);
        let columns = Vec::from_iter(link.ties.iter().filter_map(column));
        let point = |&hit: &Hit| {
            let ids = columns.iter().map(|&column| self.events.ids(hit)[column]);
            Point {
                ties: ids.fold(0, |hash, id| FixedState::default().hash_one((hash, id))),
                time: scanner.nanos(hit.position).unwrap_or(0),
                machine: scanner.machine(hit.position),
                position: hit.position as u32,
            }
        };
        self.of_step[step.number - 1].1.iter().map(point).collect()
    }
}
