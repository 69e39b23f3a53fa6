//! A report while it is written: its lines so far, and what its sections share.

use crate::pattern::candidates::Candidates;
use crate::pattern::failure::{Failure, FailureKind, Tone};
use crate::pattern::plan::Plan;
use crate::pattern::table::UNBOUND;

pub(in crate::pattern) struct Report<'a> {
    pub(super) plan: &'a Plan,
    pub(super) events: &'a Candidates<'a>,
    pub(super) lines: Vec<(Tone, String)>,
    /// For each variable, the id that the matched steps gave it.
    pub(super) values: Vec<u32>,
    /// One for each node.
    pub(super) statuses: Vec<Status>,
    /// The events to point out. Of two marks on one event, the first counts.
    pub(super) marks: Vec<Mark>,
    /// Whether an event would do, but another trigger has it. Until the misses are listed, whether that may be so.
    pub(super) has_rival: bool,
}

/// What became of a node in the attempt that the report shows.
pub(super) enum Status {
    Unreached,
    /// `bound` lists the captures that this step was the first to bind, with their ids.
    Matched {
        position: usize,
        bound: Vec<(usize, u32)>,
    },
    Stuck,
    /// A `!step` that matches the event at this position.
    Violated(usize),
}

pub(super) struct Mark {
    pub position: usize,
    pub tone: Tone,
    pub label: String,
}

impl<'a> Report<'a> {
    pub fn new(plan: &'a Plan, events: &'a Candidates<'a>) -> Self {
        let (lines, marks) = Default::default();
        let statuses = plan.nodes.iter().map(|_| Status::Unreached).collect();
        Self {
            plan,
            events,
            lines,
            values: vec![UNBOUND; plan.last_uses.len()],
            statuses,
            marks,
            has_rival: false,
        }
    }

    /// The number that the node's step has in reports.
    pub(super) fn number(&self, node: usize) -> usize {
        self.plan.nodes[node].step.number
    }

    pub(super) fn event(&self, index: usize) -> String {
        self.events.scanner.show(index)
    }

    pub(super) fn line(&mut self, tone: Tone, text: String) {
        self.lines.push((tone, text));
    }

    pub(super) fn section(&mut self, title: String) {
        self.line(Tone::Plain, String::new());
        self.line(Tone::Heading, title);
    }

    pub(super) fn note(&mut self, text: &str) {
        self.line(Tone::Plain, String::new());
        self.line(Tone::Plain, format!("note: {text}"));
    }

    pub(super) fn help(&mut self, text: &str) {
        self.line(Tone::Plain, String::new());
        self.line(Tone::Plain, format!("help: {text}"));
    }

    pub(super) fn finish(self, kind: FailureKind) -> Failure {
        Failure { kind, lines: self.lines }
    }

    pub(super) fn mark(&mut self, position: usize, tone: Tone, label: String) {
        self.marks.push(Mark { position, tone, label });
    }
}
