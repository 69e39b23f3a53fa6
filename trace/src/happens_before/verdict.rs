//! Compares every match of one step with every match of the other.
//!
//! Every pair must be ordered. If one ordered pair were enough, a loop would pass both ways round,
//! and a fenced launch would hide an unfenced one.
//!
//! Two nodes of one graph are compared within a submission, by the graph's own edges. Otherwise a
//! replay would order every branch with every other, and no claim about the graph's shape would
//! survive it. All other pairs are compared in the timeline.

use super::chance;
use super::dag::{Dag, Vertex};
use super::graph::{self, RecordedGraph};
use super::needs::{self, Needs};
use super::report::{OrderReport, Violation};
use super::timeline::{EnqueueAt, Timeline};
use crate::pattern::Failure;
use crate::sort::sorted_by_key;
use crate::trace::Trace;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OrderQuestion {
    Before,
    Concurrent,
}

/// One time that a match happened. A node of a graph happens once for each submission.
#[derive(Clone, Copy)]
struct Occurrence {
    /// The position of the matched event.
    position: usize,
    /// The position of the event that stands for it in the timeline: itself, or a `GraphSubmit`.
    at: usize,
    /// Occurrences in one group are not compared in the timeline. The two sides are the groups 0
    /// and 1. A graph with matches on both sides is a further group, since its edges order its
    /// nodes.
    group: usize,
}

/// A list for each of the two steps.
type Sides<T> = [Vec<T>; 2];

struct OrderCheck<'a> {
    question: OrderQuestion,
    recording: &'a Trace,
    report: OrderReport<'a>,
}

/// Decides the question for the matches that `report` holds.
pub(super) fn decide(question: OrderQuestion, report: OrderReport<'_>) -> Result<(), Failure> {
    let OrderReport { recording, sides, .. } = report;
    let check = OrderCheck { question, recording, report };
    check.require(Needs::Nothing)?;
    let is_shared = |position: &&usize| sides[1].indices.binary_search(position).is_ok();
    if let Some(&position) = sides[0].indices.iter().find(is_shared) {
        return Err(check.report.matches_both(position));
    }

    let (mut runs, mut nodes) = ([Vec::new(), Vec::new()], Vec::new());
    for (side, matches) in sides.iter().enumerate() {
        for &position in &matches.indices {
            match graph::node_at(recording, position) {
                Some((graph, node)) => nodes.push((graph, side, node)),
                None => runs[side].push(Occurrence { position, at: position, group: side }),
            }
        }
    }
    let mut last_group = 1;
    let nodes = sorted_by_key(&nodes, |&(graph, ..)| [graph, 0]);
    for of_graph in nodes.chunk_by(|one, next| one.0 == next.0) {
        let graph = &graph::all(recording)[&of_graph[0].0];
        let mut vertices = [Vec::new(), Vec::new()];
        of_graph.iter().for_each(|&(_, side, node)| vertices[side].push(graph.vertex(node)));
        let has_both = vertices.iter().all(|side| !side.is_empty());
        check.check_that_it_ran(graph, vertices.concat()[0])?;
        if has_both {
            let violation = check.compare(&graph.dag, &vertices, Needs::Edges)?;
            violation.map_or(Ok(()), |it| Err(check.report.in_graph(graph, &it)))?;
            last_group += 1;
        }
        // Seen from outside, all nodes of a submission have the same order, so one stands for all.
        for (side, vertices) in vertices.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            let position = graph.nodes[vertices[0]].position;
            let group = if has_both { last_group } else { side };
            runs[side].extend(graph.submits.iter().map(|&at| Occurrence { position, at, group }));
        }
    }
    check.compare_groups(&runs, last_group)?;
    if question == OrderQuestion::Before && !recording.evidence().is_assumed_complete {
        if let Some(pair) = chance::in_one_kernel(recording, sides) {
            return Err(check.report.in_one_kernel(pair));
        } else if let Some(pair) = chance::in_one_pool_thread(recording, sides) {
            return Err(check.report.in_one_pool_thread(pair));
        }
    }
    Ok(())
}

impl OrderCheck<'_> {
    fn require(&self, needed: Needs) -> Result<(), Failure> {
        needed.doubt(self.recording).map_or(Ok(()), |doubt| Err(self.report.refused(&doubt)))
    }

    fn check_that_it_ran(&self, graph: &RecordedGraph, matched: Vertex) -> Result<(), Failure> {
        self.require(Needs::Runs)?;
        match &graph.defect {
            Some(defect) => Err(self.report.malformed(graph, defect)),
            None if graph.submits.is_empty() => Err(self.report.never_ran(graph, matched)),
            None => Ok(()),
        }
    }

    /// A pair of vertices whose order breaks the assertion, if there is one.
    ///
    /// A missing event can hide a path but never make one. So the `needed` events are required only
    /// when the result rests on the lack of a path. That is why a recorder of few types can pass
    /// `happens_before!` but not `concurrent!`.
    fn compare(
        &self,
        dag: &Dag,
        [first, second]: &Sides<Vertex>,
        needed: Needs,
    ) -> Result<Option<Violation>, Failure> {
        let violation = match self.question {
            OrderQuestion::Before => {
                let Some([from, to]) = dag.unconnected(first, second) else { return Ok(None) };
                let backward = dag.path(&[to], &[from]);
                Some(backward.map_or(Violation::Unordered([from, to]), Violation::Backward))
            }
            OrderQuestion::Concurrent => (dag.path(first, second).map(Violation::Forward))
                .or_else(|| dag.path(second, first).map(Violation::Backward)),
        };
        if matches!(violation, None | Some(Violation::Unordered(_))) {
            self.require(needed)?;
        }
        Ok(violation)
    }

    /// Compares all pairs of occurrences from different groups. The numbers of two groups differ in
    /// some bit, so two comparisons for each bit cover all such pairs.
    fn compare_groups(&self, runs: &Sides<Occurrence>, last_group: usize) -> Result<(), Failure> {
        for (bit, value) in (0..=last_group.ilog2()).flat_map(|bit| [(bit, 0), (bit, 1)]) {
            let split = [0, 1].map(|side| {
                let is_chosen = |run: &&Occurrence| (run.group >> bit) & 1 == value ^ side;
                let chosen: Vec<_> = runs[side].iter().filter(is_chosen).copied().collect();
                sorted_by_key(&chosen, |run| [run.at as u64, run.position as u64])
            });
            if split.iter().all(|side| !side.is_empty()) {
                self.in_timeline(&split)?;
            }
        }
        Ok(())
    }

    /// Compares two lists of occurrences. Neither is empty, and each is in the order of the
    /// recording.
    fn in_timeline(&self, runs: &Sides<Occurrence>) -> Result<(), Failure> {
        let run_at = |side: usize, at| {
            runs[side].binary_search_by_key(&at, |run| run.at).ok().map(|found| runs[side][found])
        };
        if let Some(pair) = runs[0].iter().find_map(|run| Some([*run, run_at(1, run.at)?])) {
            let [one, other] = pair.map(|run| run.position);
            return Err(self.report.part_of(one.min(other), one.max(other)));
        }
        let enqueue_at = match self.question {
            OrderQuestion::Before => EnqueueAt::End,
            OrderQuestion::Concurrent => EnqueueAt::Begin,
        };
        // Paths lead forward through the recording, so none leaves the stretch between the
        // occurrences.
        let first = runs[0][0].at.min(runs[1][0].at);
        let last = runs.iter().flatten().fold(first, |last, run| last.max(run.at));
        let vertices = |timeline: &Timeline| {
            runs.each_ref().map(|side| side.iter().map(|run| timeline.vertex(run.at)).collect())
        };
        let find = |timeline: Timeline| {
            let violation = self.compare(&timeline.dag, &vertices(&timeline), Needs::Timeline)?;
            Ok::<_, Failure>(violation.map(|violation| {
                let matches = [0, 1].map(|side| {
                    let at = timeline.points[violation.pair()[side]].position;
                    run_at(side, at).expect("a violation is about two occurrences").position
                });
                (violation, matches)
            }))
        };
        let timeline = Timeline::of(self.recording, first..last + 1, enqueue_at);
        if let Some((violation, matches)) = find(timeline)? {
            // The report may point to a wait that comes too late, so it needs the timeline to the
            // end. The vertices keep their numbers in the longer one.
            let timeline = Timeline::of(self.recording, first..self.recording.len(), enqueue_at);
            return Err(self.report.in_timeline(&timeline, &violation, matches));
        }
        let may_hide_order = !self.recording.evidence().is_assumed_complete;
        if may_hide_order {
            let unpaired = (self.recording.shared.unpaired_waits)
                .get_or_init(|| needs::unpaired_waits(self.recording));
            let next = unpaired.get(unpaired.partition_point(|&position| position < first));
            if let Some(&position) = next.filter(|&&position| position <= last) {
                return Err(self.report.unpaired(position));
            }
        }
        if self.question == OrderQuestion::Concurrent && may_hide_order {
            let is_match = |at| run_at(0, at).or(run_at(1, at)).is_some();
            let timeline = Timeline::most_ordered(self.recording, first..last + 1, is_match);
            if let Some((_, matches)) = find(timeline)? {
                return Err(self.report.perhaps_ordered(matches));
            }
        }
        Ok(())
    }
}
