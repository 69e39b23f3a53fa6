//! Compares every match of one step with every match of the other.

use super::chance;
use super::dag::{Dag, Vertex};
use super::graph::{self, RecordedGraph};
use super::needs::Needs;
use super::report::{Finding, Report};
use super::timeline::{Queued, Timeline};
use crate::pattern::{Failure, Matches};
use crate::sort::sorted_by_key;
use crate::trace::Trace;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Question {
    Before,
    Concurrent,
}

/// One time that a match happened.
#[derive(Clone, Copy)]
struct Run {
    /// The match.
    position: usize,
    /// Its place in the timeline: its own, or that of a `GraphSubmit`.
    at: usize,
    /// Runs in one group are not compared in the timeline. Each side is a group, but the nodes of a
    /// graph that has matches of both steps are one of their own.
    group: usize,
}

struct Trial<'a> {
    question: Question,
    recording: &'a Trace,
    report: Report<'a>,
}

/// The indices of `sides` count through the whole recording.
pub(super) fn decide(
    question: Question,
    recording: &Trace,
    sides: &[Matches; 2],
    is_part: bool,
) -> Result<(), Failure> {
    let trial = Trial { question, recording, report: Report { recording, sides, is_part } };
    trial.require(Needs::Nothing)?;
    let is_shared = |position: &&usize| sides[1].indices.binary_search(position).is_ok();
    if let Some(&position) = sides[0].indices.iter().find(is_shared) {
        return Err(trial.report.matches_both(position));
    }

    let (mut runs, mut nodes) = ([Vec::new(), Vec::new()], Vec::new());
    for (side, matches) in sides.iter().enumerate() {
        for &position in &matches.indices {
            match graph::node_at(recording, position) {
                Some((graph, node)) => nodes.push((graph, side, node)),
                None => runs[side].push(Run { position, at: position, group: side }),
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
        trial.check_that_it_ran(graph, vertices.concat()[0])?;
        if has_both {
            trial.within(graph, &vertices)?;
            last_group += 1;
        }
        // Seen from outside, all nodes of a submission have the same order, so one stands for all.
        for (side, vertices) in vertices.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            let position = graph.nodes[vertices[0]].position;
            let group = if has_both { last_group } else { side };
            runs[side].extend(graph.submits.iter().map(|&at| Run { position, at, group }));
        }
    }
    trial.across(&runs, last_group)?;
    if question == Question::Before && !recording.evidence().is_vouched_for {
        if let Some(pair) = chance::in_one_kernel(recording, sides) {
            return Err(trial.report.in_one_kernel(pair));
        } else if let Some(pair) = chance::in_one_pool_thread(recording, sides) {
            return Err(trial.report.in_one_pool_thread(pair));
        }
    }
    Ok(())
}

impl Trial<'_> {
    fn require(&self, needed: Needs) -> Result<(), Failure> {
        needed.doubt(self.recording).map_or(Ok(()), |doubt| Err(self.report.refused(&doubt)))
    }

    fn check_that_it_ran(&self, graph: &RecordedGraph, matched: Vertex) -> Result<(), Failure> {
        self.require(Needs::Runs)?;
        match &graph.flaw {
            Some(flaw) => Err(self.report.malformed(graph, flaw)),
            None if graph.submits.is_empty() => Err(self.report.never_ran(graph, matched)),
            None => Ok(()),
        }
    }

    /// Missing events can hide a path but never make one, so only the lack of one needs them all.
    fn compare(
        &self,
        dag: &Dag,
        [first, second]: &[Vec<Vertex>; 2],
        needed: Needs,
    ) -> Result<Option<Finding>, Failure> {
        let finding = match self.question {
            Question::Before => {
                let Some([from, to]) = dag.unconnected(first, second) else { return Ok(None) };
                let backward = dag.path(&[to], &[from]);
                Some(backward.map_or(Finding::Unordered([from, to]), Finding::Backward))
            }
            Question::Concurrent => (dag.path(first, second).map(Finding::Forward))
                .or_else(|| dag.path(second, first).map(Finding::Backward)),
        };
        if matches!(finding, None | Some(Finding::Unordered(_))) {
            self.require(needed)?;
        }
        Ok(finding)
    }

    fn within(&self, graph: &RecordedGraph, vertices: &[Vec<Vertex>; 2]) -> Result<(), Failure> {
        let finding = self.compare(&graph.dag, vertices, Needs::Edges)?;
        finding.map_or(Ok(()), |finding| Err(self.report.in_graph(graph, &finding)))
    }

    /// Two groups differ in some bit, so a few splits cover all the pairs between groups.
    fn across(&self, runs: &[Vec<Run>; 2], last_group: usize) -> Result<(), Failure> {
        for (bit, value) in (0..=last_group.ilog2()).flat_map(|bit| [(bit, 0), (bit, 1)]) {
            let split = [0, 1].map(|side| {
                let is_chosen = |run: &&Run| (run.group >> bit) & 1 == value ^ side;
                let chosen: Vec<_> = runs[side].iter().filter(is_chosen).copied().collect();
                sorted_by_key(&chosen, |run| [run.at as u64, run.position as u64])
            });
            if split.iter().all(|side| !side.is_empty()) {
                self.in_timeline(&split)?;
            }
        }
        Ok(())
    }

    /// Each side has runs, in the order of the recording.
    fn in_timeline(&self, runs: &[Vec<Run>; 2]) -> Result<(), Failure> {
        let run_at = |side: usize, at| {
            runs[side].binary_search_by_key(&at, |run| run.at).ok().map(|found| runs[side][found])
        };
        if let Some(pair) = runs[0].iter().find_map(|run| Some([*run, run_at(1, run.at)?])) {
            let [one, other] = pair.map(|run| run.position);
            return Err(self.report.part_of(one.min(other), one.max(other)));
        }
        let queued = match self.question {
            Question::Before => Queued::AtEnd,
            Question::Concurrent => Queued::AtBegin,
        };
        // Paths lead forward through the recording, so none leaves the stretch between the runs.
        let first = runs[0][0].at.min(runs[1][0].at);
        let last = runs.iter().flatten().fold(first, |last, run| last.max(run.at));
        let vertices = |timeline: &Timeline| {
            runs.each_ref().map(|side| side.iter().map(|run| timeline.vertex(run.at)).collect())
        };
        let find = |timeline: Timeline| {
            let finding = self.compare(&timeline.dag, &vertices(&timeline), Needs::Timeline)?;
            Ok::<_, Failure>(finding.map(|finding| {
                let matches = [0, 1].map(|side| {
                    let at = timeline.points[finding.pair()[side]].position;
                    run_at(side, at).expect("a finding is about two runs").position
                });
                (finding, matches)
            }))
        };
        let timeline = Timeline::of(self.recording, first..last + 1, queued);
        if let Some((finding, matches)) = find(timeline)? {
            // The report may point to a wait that comes too late. Vertices keep their numbers.
            let timeline = Timeline::of(self.recording, first..self.recording.len(), queued);
            return Err(self.report.in_timeline(&timeline, &finding, matches));
        }
        if self.question == Question::Concurrent && !self.recording.evidence().is_vouched_for {
            let is_match = |at| run_at(0, at).or(run_at(1, at)).is_some();
            let timeline = Timeline::strictest(self.recording, first..last + 1, is_match);
            if let Some((_, matches)) = find(timeline)? {
                return Err(self.report.perhaps_ordered(matches));
            }
        }
        Ok(())
    }
}
