//! Failure reports: a headline, the steps, and the path that exists or the edge that is missing.

use wakeline_core::events::{BeginFence, EndFence, Record};
use wakeline_core::internal::clipped;

use super::dag::Vertex;
use super::graph::RecordedGraph;
use super::timeline::{Point, Queue, Timeline};
use crate::pattern::{Failure, FailureKind, Matches, Tone, plural};
use crate::trace::Trace;
use crate::trace::evidence::Doubt;
use crate::tuning::PATH_EVENTS_PER_END;

/// A match of each step, in an order that the assertion does not allow.
pub(super) enum Violation {
    /// The path from the first step's match to the second's.
    Forward(Vec<Vertex>),
    /// The path from the second step's match to the first's.
    Backward(Vec<Vertex>),
    Unordered([Vertex; 2]),
}

impl Violation {
    /// The first step's match, then the second's.
    pub fn pair(&self) -> [Vertex; 2] {
        match self {
            Self::Forward(path) => [path[0], path[path.len() - 1]],
            Self::Backward(path) => [path[path.len() - 1], path[0]],
            Self::Unordered(pair) => *pair,
        }
    }
}

/// An event that a report lists. `link` says what orders it after the event before it.
struct PathEvent {
    link: Option<String>,
    position: usize,
}

fn linked(link: impl Into<String>, position: usize) -> PathEvent {
    PathEvent { link: Some(link.into()), position }
}

fn start(position: usize) -> PathEvent {
    PathEvent { link: None, position }
}

pub(super) struct OrderReport<'a> {
    pub recording: &'a Trace,
    /// The matches of the two steps, by position in the whole recording.
    pub sides: &'a [Matches; 2],
    /// Whether the user's trace was only a part of the recording.
    pub is_part: bool,
}

impl OrderReport<'_> {
    pub fn refused(&self, doubt: &Doubt) -> Failure {
        let cause = doubt.to_string();
        let headline = "the verdict depends on events that were not recorded";
        Failure { kind: FailureKind::Incomplete, ..self.write(headline, &[], &[("cause", &cause)]) }
    }

    pub fn unpaired(&self, position: usize) -> Failure {
        let headline = format!("the file does not show what event {position} waits for");
        let cause = "a program emitted it by hand, and its id is that of no earlier event, or of events of several recordings";
        let help = "assert on the recording itself, or use `assume_complete()` if each pair stays in one recording";
        let report = self.write(&headline, &[start(position)], &[("cause", cause), ("help", help)]);
        Failure { kind: FailureKind::Incomplete, ..report }
    }

    pub fn perhaps_ordered(&self, [first, second]: [usize; 2]) -> Failure {
        let headline = format!(
            "the trace cannot show that nothing orders event {first} (step 1) with event {second} \
             (step 2)"
        );
        let listed = [start(first.min(second)), linked("perhaps in this order", first.max(second))];
        let cause = "a trace does not show a spawn, a join, a lock or a channel, nor which kernel \
                     emitted an event";
        let help = "name work by its Begin, or use `assume_complete()` if a Record and a Wait \
                    show each order between the threads";
        let report = self.write(&headline, &listed, &[("cause", cause), ("help", help)]);
        Failure { kind: FailureKind::Incomplete, ..report }
    }

    pub fn in_one_kernel(&self, pair: [usize; 2]) -> Failure {
        let cause = "both were emitted inside a kernel, whose indices run in any order";
        let help = "name work by its Begin, or use `assume_complete()` if one index emits both";
        self.ordered_by_chance(pair, cause, help)
    }

    pub fn in_one_pool_thread(&self, pair: [usize; 2]) -> Failure {
        let cause =
            "their thread has no scope, so it may be a pool's, which runs tasks in any order";
        let help = "hand `current_scope()` to the thread or task, or use `assume_complete()` if one task emits both";
        self.ordered_by_chance(pair, cause, help)
    }

    fn ordered_by_chance(&self, [first, second]: [usize; 2], cause: &str, help: &str) -> Failure {
        let headline = format!(
            "the trace cannot show that event {first} (step 1) must come before event {second} (step 2)"
        );
        let listed = [start(first), linked("in this order on this run", second)];
        let report = self.write(&headline, &listed, &[("cause", cause), ("help", help)]);
        Failure { kind: FailureKind::Incomplete, ..report }
    }

    pub fn matches_both(&self, position: usize) -> Failure {
        let headline = format!("event {position} matches both steps");
        self.write(&headline, &[start(position)], &[])
    }

    pub fn part_of(&self, node: usize, submit: usize) -> Failure {
        let headline = format!("event {node} is a node of the graph that event {submit} submits");
        self.write(&headline, &[start(node), linked("runs as a part of", submit)], &[])
    }

    pub fn malformed(&self, graph: &RecordedGraph, defect: &str) -> Failure {
        let headline = format!("the events of graph {} do not fit", graph.id());
        self.write(&headline, &[], &[("cause", defect)])
    }

    pub fn never_ran(&self, graph: &RecordedGraph, matched: Vertex) -> Failure {
        let (position, id) = (graph.nodes[matched].position, graph.id());
        let headline = format!("event {position} never ran: graph {id} was not submitted");
        self.write(&headline, &[start(position)], &[])
    }

    pub fn in_graph(&self, graph: &RecordedGraph, violation: &Violation) -> Failure {
        let position = |vertex: Vertex| graph.nodes[vertex].position;
        let headline = headline(violation, violation.pair().map(position));
        match violation {
            Violation::Forward(path) | Violation::Backward(path) => {
                let edge = |&vertex| linked("an edge of the graph", position(vertex));
                let mut listed: Vec<_> = path.iter().map(edge).collect();
                listed[0].link = None;
                self.write(&headline, &listed, &[])
            }
            &Violation::Unordered(pair) => {
                let [from, to] = pair.map(|vertex| graph.nodes[vertex].number);
                let fork = graph.dag.common_ancestor(pair).map(|it| graph.nodes[it].number);
                let fork = fork.map(|node| format!("; their branches part at node {node}"));
                let fork = fork.unwrap_or_default();
                let missing = format!("a path from node {from} to node {to}{fork}");
                let listed = [start(position(pair[0])), linked(NO_ORDER, position(pair[1]))];
                self.write(&headline, &listed, &[("missing", &missing)])
            }
        }
    }

    /// `matches` are the positions of the events that the steps matched. Where the violation has a
    /// `GraphSubmit`, the match is a node of that graph.
    pub fn in_timeline(
        &self,
        timeline: &Timeline,
        violation: &Violation,
        matches: [usize; 2],
    ) -> Failure {
        let mut remarks = Vec::new();
        let (mut listed, [first, last]) = match violation {
            Violation::Forward(it) => (self.path_events(timeline, it), matches),
            Violation::Backward(it) => (self.path_events(timeline, it), [matches[1], matches[0]]),
            Violation::Unordered(pair) => {
                let [from, to] = pair.map(|vertex| timeline.points[vertex]);
                remarks.push(("missing", self.missing_edge(from, to)));
                remarks.extend(self.next_wait(timeline, pair[0], to).map(|it| ("nearest", it)));
                (vec![start(from.position), linked(NO_ORDER, to.position)], matches)
            }
        };
        if listed[0].position != first {
            listed[0].link = Some("runs as a part of".into());
            listed.insert(0, start(first));
        }
        if listed[listed.len() - 1].position != last {
            listed.push(linked("runs the node", last));
        }
        let remarks: Vec<_> = remarks.iter().map(|(title, text)| (*title, text.as_str())).collect();
        self.write(&headline(violation, matches), &listed, &remarks)
    }

    /// The events of a path that are worth listing: its ends, and those at which it changes queue.
    fn path_events(&self, timeline: &Timeline, path: &[Vertex]) -> Vec<PathEvent> {
        let points: Vec<_> = path.iter().map(|&vertex| timeline.points[vertex]).collect();
        let is_record = |point: Point| self.recording.typed::<Record>(point.position).is_some();
        let mut listed = vec![start(points[0].position)];
        for (at, &point) in points.iter().enumerate().skip(1) {
            let (previous, next) = (points[at - 1], points.get(at + 1));
            let is_needed = next.is_none_or(|next| next.queue != point.queue && is_record(point));
            let link = match (previous.queue, point.queue) {
                _ if listed[listed.len() - 1].position == point.position => continue,
                (from, to) if from == to && !is_needed => continue,
                (from, Queue::Instance(id)) if from == point.queue => {
                    format!("the order of instance {id}")
                }
                (from, to) if from == to => "program order".into(),
                _ if is_record(previous) && timeline.vertex(point.position) != path[at] => {
                    "a wait".into()
                }
                (Queue::Thread(_), Queue::Instance(_)) => "launched later by that thread".into(),
                (Queue::Instance(id), _) if !is_record(previous) => {
                    format!("a fence of instance {id}")
                }
                _ => "a wait".into(),
            };
            listed.push(linked(link, point.position));
        }
        listed
    }

    fn missing_edge(&self, from: Point, to: Point) -> String {
        let between = format!("between events {} and {}", from.position, to.position);
        match (from.queue, to.queue) {
            _ if from.position > to.position => {
                format!("event {} would have to be emitted first, and waited for", from.position)
            }
            (Queue::Instance(one), Queue::Instance(other)) if one == other => {
                "an order between two threads that launch on one instance at the same time".into()
            }
            (Queue::Instance(one), Queue::Instance(other)) => format!(
                "{between}, a Record on instance {one} with a Wait on instance {other}, or a fence \
                 of instance {one}"
            ),
            (Queue::Instance(id), Queue::Thread(_)) => {
                format!("{between}, a fence of instance {id} that ends on the second one's thread")
            }
            (Queue::Thread(_), _) => format!(
                "{between}, a Record and a Wait with the dev_id HOST, since their threads differ"
            ),
        }
    }

    /// Describes the first Record or EndFence that comes after `work`, and why it does not give the
    /// wanted order.
    fn next_wait(&self, timeline: &Timeline, work: Vertex, to: Point) -> Option<String> {
        if matches!(timeline.points[work].queue, Queue::Thread(_)) {
            return None;
        }
        let reached = timeline.dag.reached_from(&[work]);
        let covering = timeline.points.iter().zip(reached).filter(|(_, reached)| *reached);
        let (position, what) = covering.map(|(point, _)| point.position).find_map(|position| {
            let record = self.recording.typed::<Record>(position).map(|_| "the Record");
            let end = self.recording.typed::<EndFence>(position).map(|_| "the EndFence");
            Some((position, record.or(end)?))
        })?;
        let why = if self.recording.typed::<BeginFence>(to.position).is_some() {
            "work may still run at a BeginFence"
        } else if position > to.position {
            "it comes too late"
        } else {
            "nothing leads from there to the second step"
        };
        Some(format!("{what} at event {position} covers the first step, but {why}"))
    }

    fn write(&self, headline: &str, listed: &[PathEvent], remarks: &[(&str, &str)]) -> Failure {
        let blank = || (Tone::Plain, String::new());
        let mut lines = vec![(Tone::Heading, headline.into()), blank()];
        lines.push((Tone::Heading, "steps:".into()));
        for (number, Matches { source, indices }) in (1..).zip(self.sides) {
            let (source, count) = (clipped(source), plural(indices.len(), "event"));
            lines.push((Tone::Plain, format!("  {number}. {source}  ({count})")));
        }
        if !listed.is_empty() {
            lines.extend([blank(), (Tone::Heading, "events:".into())]);
            self.list(listed, &mut lines);
        }
        let has_several =
            !listed.is_empty() && self.sides.iter().any(|side| side.indices.len() > 1);
        let notes = [
            has_several
                .then_some(("note", "each match of one step is compared with each of the other")),
            self.is_part.then_some(("note", "events are numbered from the start of the recording")),
        ];
        for (title, text) in remarks.iter().chain(notes.iter().flatten()) {
            lines.extend([blank(), (Tone::Plain, format!("{title}: {text}"))]);
        }
        Failure { kind: FailureKind::Mismatch, lines }
    }

    fn list(&self, listed: &[PathEvent], lines: &mut Vec<(Tone, String)>) {
        let digits = listed.iter().map(|it| it.position).max().unwrap_or(0).to_string().len();
        let ends = PATH_EVENTS_PER_END;
        let hidden = if listed.len() > 2 * ends + 1 { ends..listed.len() - ends } else { 0..0 };
        for (at, PathEvent { link, position }) in listed.iter().enumerate() {
            if hidden.contains(&at) {
                let more = || format!("  {:digits$}  ... {} more", "", hidden.len());
                lines.extend((at == hidden.start).then(|| (Tone::Faint, more())));
                continue;
            }
            if let Some(link) = link {
                let (tone, rail) =
                    if link == NO_ORDER { (Tone::Bad, 'x') } else { (Tone::Faint, '|') };
                lines.push((tone, format!("  {:digits$}  {rail} {link}", "")));
            }
            let event = clipped(&self.recording.event(*position));
            lines.push((Tone::Plain, format!("  {position:digits$}  {event}")));
        }
    }
}

const NO_ORDER: &str = "no order";

fn headline(violation: &Violation, [first, second]: [usize; 2]) -> String {
    let (first, second) = (format!("event {first} (step 1)"), format!("event {second} (step 2)"));
    match violation {
        Violation::Forward(_) => format!("{first} happens before {second}"),
        Violation::Backward(_) => format!("{second} happens before {first}"),
        Violation::Unordered(_) => format!("nothing orders {first} before {second}"),
    }
}
