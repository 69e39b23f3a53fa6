//! The section that says what became of each step.

use std::fmt::Write;

use wakeline_core::internal::clipped;

use super::builder::{Report, Status};
use crate::pattern::failure::{Tone, plural};
use crate::tuning::{STEPS_AFTER, STEPS_BEFORE, WIDEST_ALIGNED_STEP};

impl Report<'_> {
    pub(super) fn list_steps(&mut self) {
        let nodes = &self.plan.nodes;
        if nodes.is_empty() {
            return;
        }
        // A mirrored plan has the steps after its trigger in reverse.
        let first = usize::from(self.events.definition.syntax.trigger.is_some());
        let node_at = |line: usize| {
            if self.plan.is_mirrored && line >= first {
                nodes.len() - 1 - line + first
            } else {
                line
            }
        };
        let failed = |it: &Status| matches!(it, Status::Stuck | Status::Violated(_));
        let reached = || self.statuses.iter().rposition(|it| !matches!(it, Status::Unreached));
        let focus = node_at(self.statuses.iter().position(failed).or_else(reached).unwrap_or(0));
        let end = nodes.len().min(focus.max(STEPS_BEFORE) + STEPS_AFTER + 1);
        let skipped = end.saturating_sub(STEPS_BEFORE + STEPS_AFTER + 1);
        let shown: Vec<_> = (skipped..end).map(node_at).collect();
        let sources: Vec<_> = shown.iter().map(|&node| self.source(node)).collect();
        let widths = sources.iter().map(|source| source.chars().count());
        let width = widths.filter(|&width| width <= WIDEST_ALIGNED_STEP).max().unwrap_or(0);
        let digits = self.events.definition.syntax.steps.to_string().len();

        self.section("pattern:".into());
        if skipped > 0 {
            self.line(Tone::Faint, format!("  ... {}", plural(skipped, "earlier step")));
        }
        for (node, source) in shown.into_iter().zip(sources) {
            let (tone, word, outcome) = match &self.statuses[node] {
                Status::Matched { position, bound } => {
                    (Tone::Good, "found", self.outcome(*position, bound))
                }
                Status::Stuck => (Tone::Bad, "STUCK", String::new()),
                Status::Violated(position) => (Tone::Bad, "FAILS", self.outcome(*position, &[])),
                Status::Unreached => (Tone::Plain, "", String::new()),
            };
            let line =
                format!("  {word:5} {:digits$}. {source:width$}  {outcome}", self.number(node));
            self.line(tone, line.trim_end().into());
        }
        if end < nodes.len() {
            self.line(Tone::Faint, "  ... more steps".into());
        }
    }

    fn source(&self, index: usize) -> String {
        let node = &self.plan.nodes[index];
        let mut source = clipped(&node.step.source);
        if node.negated {
            source.insert(0, '!');
        }
        if index == 0 && self.events.definition.syntax.trigger.is_some() {
            source.push_str(if self.plan.is_mirrored { " comes after" } else { " =>" });
        }
        if let Some(window) = self.plan.windows_of(index).next() {
            let _ =
                write!(source, " (within {:?})", self.events.definition.durations[window.duration]);
        }
        match node.round {
            0 => source,
            round => format!("{source} (round {round})"),
        }
    }

    fn outcome(&self, position: usize, bound: &[(usize, u32)]) -> String {
        let mut text = format!("at event {position}");
        for &(capture, id) in bound {
            let capture = &self.events.definition.captures[capture];
            let _ = write!(text, ", {} = {}", capture.name(), capture.show(id));
        }
        text
    }
}
