//! Random programs, judged by a transitive closure of the documented rules. Here each rule is
//! applied to every pair, and each submit gets its own copy of its graph.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use wakeline::prelude::*;

use crate::support::{Graph, Thread, begin, by_names};

const THREADS: usize = 3;
const GRAPHS: usize = 3;

/// An id is the index of the action that began the launch, the fence or the record.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Action {
    Marker,
    Begin(u32),
    End(usize),
    BeginFence(u32),
    EndFence(usize),
    Record(u32),
    Wait(u32, usize),
    Submit(u32, usize),
}

#[derive(Debug, Clone)]
struct Program {
    /// The predecessors of each node after the root. One with several is a join.
    graphs: Vec<Vec<Vec<usize>>>,
    actions: Vec<(usize, Action)>,
}

fn programs() -> impl Strategy<Value = Program> {
    let graph = vec(vec(any::<Index>(), 1..3), 1..7).prop_map(|nodes| {
        let earlier =
            |(at, picks): (usize, &Vec<Index>)| picks.iter().map(|it| it.index(at + 1)).collect();
        nodes.iter().enumerate().map(earlier).collect()
    });
    let choices =
        vec((0..THREADS, 0..10_u8, 1..4_u32, any::<Index>(), prop::bool::weighted(0.7)), 4..24);
    (vec(graph, GRAPHS), 1..=THREADS, choices).prop_map(|(graphs, threads, choices)| {
        let (mut actions, mut open, mut records) = (Vec::new(), Vec::new(), Vec::new());
        for (thread, kind, dev_id, pick, at_once) in choices {
            let (thread, id) = (thread % threads, actions.len());
            let place = if pick.index(4) == 0 { HOST } else { dev_id };
            let (action, end) = match kind {
                0 | 1 => (Action::Begin(dev_id), Some(Action::End(id))),
                2 => (Action::BeginFence(dev_id), Some(Action::EndFence(id))),
                3 => {
                    records.push(id);
                    (Action::Record(place), None)
                }
                4 | 5 if !records.is_empty() => (
                    Action::Wait(
                        place,
                        records[records.len() - 1 - dev_id as usize % records.len() / 2],
                    ),
                    None,
                ),
                6 | 7 => (Action::Submit(dev_id, pick.index(GRAPHS)), None),
                8 if !open.is_empty() => (open.swap_remove(pick.index(open.len())), None),
                _ => (Action::Marker, None),
            };
            actions.push((thread, action));
            match end {
                Some(end) if at_once => actions.push((thread, end)),
                _ => open.extend(end),
            }
        }
        Program { graphs, actions }
    })
}

/// Something that happens once.
#[derive(Clone, Copy, PartialEq)]
enum Item {
    Host(usize),
    /// A launch, or the place of a record or a wait in an instance's queue.
    Queued(usize, u32),
    Node {
        submit: usize,
        dev_id: u32,
        graph: usize,
        node: usize,
    },
}

impl Item {
    fn action(self) -> usize {
        let (Self::Host(at) | Self::Queued(at, _) | Self::Node { submit: at, .. }) = self;
        at
    }

    fn instance(self) -> Option<u32> {
        match self {
            Self::Host(_) => None,
            Self::Queued(_, dev_id) | Self::Node { dev_id, .. } => Some(dev_id),
        }
    }
}

impl Program {
    fn run(&self) -> Trace {
        record(|| {
            for (id, nodes) in self.graphs.iter().enumerate() {
                let mut graph = Graph::new(id as u64);
                for (at, after) in nodes.iter().enumerate() {
                    match after[..] {
                        [only] => graph.add(&format!("{id}.{}", at + 1), only as u64),
                        _ => graph.join(&Vec::from_iter(after.iter().map(|&it| it as u64))),
                    };
                }
            }
            let mut threads = [(); THREADS].map(|()| Thread::new());
            for (at, &(thread, action)) in self.actions.iter().enumerate() {
                let event_id = at as u64;
                threads[thread].run(move || match action {
                    Action::Marker => marker(at.to_string()),
                    Action::Begin(dev_id) => begin(&at.to_string(), dev_id, event_id),
                    Action::End(id) => emit(EndParallelFor { event_id: id as u64 }),
                    Action::BeginFence(dev_id) => {
                        emit(BeginFence { dev_id, event_id, ..BeginFence::default() })
                    }
                    Action::EndFence(id) => emit(EndFence { event_id: id as u64 }),
                    Action::Record(dev_id) => emit(Record { dev_id, event_id }),
                    Action::Wait(dev_id, id) => emit(Wait { dev_id, event_id: id as u64 }),
                    Action::Submit(dev_id, graph) => {
                        emit(GraphSubmit { graph: graph as u64, dev_id })
                    }
                });
            }
        })
    }

    fn items(&self) -> Vec<Item> {
        let of = |(at, &(_, action)): (usize, &(usize, Action))| match action {
            Action::Begin(dev_id) => vec![Item::Queued(at, dev_id)],
            Action::Record(dev_id) | Action::Wait(dev_id, _) if dev_id != HOST => {
                vec![Item::Host(at), Item::Queued(at, dev_id)]
            }
            Action::Submit(dev_id, graph) => {
                let node = |node| Item::Node { submit: at, dev_id, graph, node };
                (0..=self.graphs[graph].len()).map(node).collect()
            }
            _ => vec![Item::Host(at)],
        };
        self.actions.iter().enumerate().flat_map(of).collect()
    }

    fn name(&self, item: Item) -> Option<String> {
        match (item, self.actions[item.action()].1) {
            (_, Action::Marker | Action::Begin(_)) => Some(item.action().to_string()),
            (Item::Node { graph, node, .. }, _)
                if node > 0 && self.graphs[graph][node - 1].len() == 1 =>
            {
                Some(format!("{graph}.{node}"))
            }
            _ => None,
        }
    }

    /// Whether `item` is in the queue of `dev_id` when the action `at` starts.
    fn is_queued(&self, item: Item, dev_id: u32, at: usize, eagerly: bool) -> bool {
        let (from, (thread, action)) = (item.action(), self.actions[item.action()]);
        let uses_instance = |(by, action)| {
            matches!(action, Action::Begin(on) | Action::BeginFence(on) | Action::Record(on)
                | Action::Wait(on, _) | Action::Submit(on, _) if on == dev_id && by == thread)
        };
        let is_certain = |later: usize| {
            uses_instance(self.actions[later]) || self.actions[later].1 == Action::End(from)
        };
        let has_arrived = match action {
            Action::Begin(_) => eagerly || (from + 1..=at).any(is_certain),
            Action::Record(_) => false,
            _ => true,
        };
        item.instance() == Some(dev_id) && from < at && has_arrived
    }

    fn has_edge(&self, from: Item, to: Item, eagerly: bool) -> bool {
        let ((from_thread, from_action), (to_thread, to_action)) =
            (self.actions[from.action()], self.actions[to.action()]);
        let is_earlier_call =
            matches!(from, Item::Host(at) if at <= to.action()) && from_thread == to_thread;
        let in_queue =
            to.instance().is_some_and(|id| self.is_queued(from, id, to.action(), eagerly));
        in_queue
            || match (to, to_action) {
                (_, Action::Wait(dev_id, record)) if to.instance().unwrap_or(HOST) == dev_id => {
                    let is_mark = from_action == Action::Record(from.instance().unwrap_or(HOST));
                    from.action() == record && is_mark || dev_id == HOST && is_earlier_call
                }
                (_, Action::EndFence(fence)) => {
                    let Action::BeginFence(dev_id) = self.actions[fence].1 else { unreachable!() };
                    is_earlier_call || self.is_queued(from, dev_id, fence, eagerly)
                }
                (Item::Node { submit, graph, node, .. }, _) => {
                    is_earlier_call
                        || matches!(from, Item::Node { submit: same, node: earlier, .. }
                    if same == submit && node > 0 && self.graphs[graph][node - 1].contains(&earlier))
                }
                _ => is_earlier_call,
            }
    }

    fn closure(&self, items: &[Item], eagerly: bool) -> Vec<Vec<bool>> {
        let row = |&from: &Item| {
            items.iter().map(|&to| from != to && self.has_edge(from, to, eagerly)).collect()
        };
        let mut before: Vec<Vec<bool>> = items.iter().map(row).collect();
        for middle in 0..items.len() {
            let onward = before[middle].clone();
            for row in before.iter_mut().filter(|row| row[middle]) {
                row.iter_mut().zip(&onward).for_each(|(known, more)| *known |= more);
            }
        }
        before
    }

    /// The most that spawns, joins and locks could order.
    fn on_one_thread(&self) -> Self {
        let actions = self.actions.iter().map(|&(_, action)| (0, action)).collect();
        Self { actions, ..self.clone() }
    }

    /// Whether `item` is a marker that the launch `work` could have emitted.
    fn could_emit(&self, work: Item, item: Item) -> bool {
        let (begin, Item::Host(at)) = (work.action(), item) else { return false };
        let is_end = |&(_, action): &(usize, Action)| action == Action::End(begin);
        matches!(self.actions[begin].1, Action::Begin(_) | Action::Submit(..))
            && begin < at
            && !self.actions[..at].iter().any(is_end)
    }
}

/// Nodes of one graph are compared only within a submission.
fn are_compared(first: Item, second: Item) -> bool {
    !matches!((first, second), (Item::Node { graph, .. }, Item::Node { graph: same, .. })
        if graph == same && first.action() != second.action())
}

#[test]
fn both_assertions_agree_with_a_transitive_closure() {
    let config = Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    };
    let side = || vec(any::<Index>(), 1..4);
    let cases = (programs(), vec([side(), side()], 40));
    // How often neither, `happens_before!` and `concurrent!` should pass.
    let tally = std::cell::RefCell::new([0; 3]);
    let outcome = TestRunner::new(config).run(&cases, |(program, questions)| {
        let (trace, items) = (program.run(), program.items());
        let names: Vec<_> = items.iter().map(|&item| program.name(item)).collect();
        let known: Vec<_> = names.iter().flatten().map(String::as_str).collect();
        prop_assume!(!known.is_empty());
        let (certain, possible) = (program.closure(&items, false), program.closure(&items, true));
        let hidden = program.on_one_thread().closure(&items, true);
        let could_precede = |a: usize, b: usize| {
            let emits = |work: usize| program.could_emit(items[work], items[b]);
            hidden[a][b]
                || (0..items.len()).any(|work| (a == work || hidden[a][work]) && emits(work))
        };
        for picks in questions {
            let sides = picks.map(|side| Vec::from_iter(side.iter().map(|pick| *pick.get(&known))));
            let [firsts, seconds] = sides.each_ref().map(|side| {
                let is_match =
                    |at: &usize| names[*at].as_deref().is_some_and(|it| side.contains(&it));
                (0..items.len()).filter(is_match).collect::<Vec<_>>()
            });
            let pairs = firsts.iter().flat_map(|&a| seconds.iter().map(move |&b| (a, b)));
            let pairs: Vec<_> = pairs.filter(|&(a, b)| are_compared(items[a], items[b])).collect();
            let before = pairs.iter().all(|&(a, b)| certain[a][b]);
            let beside = pairs.iter().all(|&(a, b)| a != b && !possible[a][b] && !possible[b][a]);

            let steps = by_names(&sides[0], &sides[1]);
            prop_assert_eq!(
                steps.check_happens_before(&trace).is_ok(),
                before,
                "{:?}\n{}",
                sides,
                trace
            );
            let surely =
                beside && pairs.iter().all(|&(a, b)| !could_precede(a, b) && !could_precede(b, a));
            let verdicts =
                [&trace.assume_complete(), &trace].map(|it| steps.check_concurrent(it).is_ok());
            prop_assert_eq!(verdicts, [beside, surely], "{:?}\n{}", sides, trace);
            tally.borrow_mut()[usize::from(before) + 2 * usize::from(surely)] += 1;
        }
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
    assert!(tally.borrow().iter().all(|&count| count > 300), "too few of some verdict: {tally:?}");
}
