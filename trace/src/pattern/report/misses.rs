//! The section on the events that came closest to a step.

use std::ops::Range;

use wakeline_core::internal::{Bindings, Difference, Explanation, Probe};

use super::builder::{Report, Status};
use crate::pattern::failure::Tone;
use crate::pattern::table::UNBOUND;
use crate::tuning::{DIFFERENCES_SHOWN, MISSES_RANKED, MISSES_SHOWN};

/// An event, and the leaf that it is compared with.
#[derive(Clone, Copy)]
struct Miss {
    position: usize,
    node: usize,
    leaf: usize,
}

/// Compares events with steps, given the values that the matched steps bound.
struct Comparer<'a> {
    report: &'a Report<'a>,
    bindings: Bindings,
    explanation: Explanation,
}

impl Comparer<'_> {
    /// How many fields differ, or 1 if only the guard fails. `None` if the event is of another type
    /// or variant.
    fn distance(&mut self, Miss { position, node, leaf }: Miss) -> Option<usize> {
        let Report { plan, events, values, .. } = self.report;
        let step = plan.nodes[node].step;
        let captures = step.captures.iter().zip(plan.captures(node));
        self.bindings.ids.clear();
        let ids = captures.map(|(&capture, &variable)| (capture, values[variable]));
        self.bindings.ids.extend(ids.filter(|&(_, id)| id != UNBOUND));
        self.explanation.count = 0;
        let (bindings, explanation) = (Some(&mut self.bindings), Some(&mut self.explanation));
        if !events.scanner.probe(leaf, position, &mut Probe { bindings, explanation }) {
            return None;
        }
        let passes = || events.definition.guard_holds(step, |read| self.read(node, read));
        Some(if self.explanation.count > 0 { self.explanation.count } else { (!passes()).into() })
    }

    /// The first events among those with the fewest differences.
    fn nearest(&mut self, misses: impl Iterator<Item = Miss>, is_required: bool) -> Vec<Miss> {
        let (mut nearest, mut least) = (Vec::new(), usize::MAX);
        for miss in misses {
            let Some(distance) = self.distance(miss).filter(|&d| is_required || d > 0) else {
                continue;
            };
            if distance.max(1) < least {
                least = distance.max(1);
                nearest.clear();
            }
            if distance <= least && nearest.len() < MISSES_RANKED {
                nearest.push(miss);
            }
            if least == 1 && nearest.len() == MISSES_RANKED {
                break;
            }
        }
        nearest
    }

    /// The id that a guard reads for a capture: from the event just tested, or else from an earlier
    /// step.
    fn read(&self, node: usize, read: usize) -> u32 {
        let Report { plan, values, .. } = self.report;
        let own = self.bindings.get(plan.nodes[node].step.reads[read]);
        own.unwrap_or(values[plan.reads(node)[read]])
    }

    /// Why the event fails the step, and a score of how alike the expected and the found values
    /// look. The score is `usize::MAX` if no field is reported.
    fn reasons(&mut self, miss: Miss) -> (Vec<String>, usize) {
        self.explanation.differences = Some(Vec::new());
        let distance = self.distance(miss);
        let differences = self.explanation.differences.take().unwrap_or_default();
        let Report { plan, events, .. } = self.report;
        let owner = events.owners.get(miss.position).and_then(|owner| owner.checked_sub(1));
        let reason = match (distance, owner) {
            (Some(0), Some(owner)) => format!("matches, but the trigger at event {owner} took it"),
            (Some(0), None) => "matches, but leaves no way to match the other steps".into(),
            _ if differences.is_empty() => {
                let reads = plan.nodes[miss.node].step.reads.iter().enumerate();
                let values = reads.map(|(read, &capture)| {
                    let capture = &events.definition.captures[capture];
                    format!(", {} = {}", capture.name(), capture.show(self.read(miss.node, read)))
                });
                format!("the guard is false{}", values.collect::<String>())
            }
            _ => {
                let lines = differences.iter().take(DIFFERENCES_SHOWN).map(|difference| {
                    let Difference { field, expected, found } = difference;
                    let positional = field.starts_with(|first: char| first.is_ascii_digit());
                    let noun = if positional { "field " } else { "" };
                    format!("{noun}{field}: expected {expected}, found {found}")
                });
                return (lines.collect(), differences.iter().map(similarity).sum());
            }
        };
        (vec![reason], usize::MAX)
    }
}

/// For text, how many pairs of neighbouring bytes are shared, so that a misspelling ranks first.
fn similarity(Difference { expected, found, .. }: &Difference) -> usize {
    let shared = |pair: &&[u8]| expected.as_bytes().windows(2).any(|other| other == *pair);
    if found.contains('"') { found.as_bytes().windows(2).filter(shared).count() } else { 0 }
}

impl Report<'_> {
    /// Lists the events in `range` that come closest to one of `nodes`. With `is_required`, a node
    /// had to match in `range`, so the list also has full matches that come too early or too late.
    pub(super) fn list_misses(&mut self, nodes: &[usize], range: Range<usize>, is_required: bool) {
        let leaves =
            |&node: &usize| self.plan.nodes[node].step.leaves.iter().map(move |&l| (node, l));
        let leaves: Vec<_> = nodes.iter().flat_map(leaves).collect();
        let at = |position| leaves.iter().map(move |&(node, leaf)| Miss { position, node, leaf });
        let (bindings, explanation) = Default::default();
        let mut comparer = Comparer { report: self, bindings, explanation };

        let mut entries = Vec::new();
        if is_required {
            let mut matches = |miss: &Miss| comparer.distance(*miss) == Some(0);
            if let Some(miss) = (0..range.start).rev().flat_map(at).find(&mut matches) {
                entries.push((miss, vec![self.too_early(miss.position)]));
            }
            if let Some(miss) = (range.end..self.events.len).flat_map(at).find(&mut matches) {
                entries.push((miss, vec!["matches, but other events come first".into()]));
            }
        }
        let nearest = comparer.nearest(range.flat_map(at), is_required);
        let mut ranked: Vec<_> = nearest.into_iter().map(|m| (m, comparer.reasons(m))).collect();
        while let Some(best) = (0..ranked.len()).rev().max_by_key(|&index| ranked[index].1.1) {
            let (miss, (reasons, _)) = ranked.remove(best);
            let is_new =
                |(known, why): &(Miss, _)| known.position != miss.position && *why != reasons;
            if entries.len() < MISSES_SHOWN && entries.iter().all(is_new) {
                entries.push((miss, reasons));
            }
        }

        if !entries.is_empty() {
            self.section("nearest misses:".into());
        }
        for (Miss { position, node, .. }, reasons) in entries {
            let step = (nodes.len() > 1).then(|| format!(", for step {}", self.number(node)));
            let step = step.unwrap_or_default();
            self.line(Tone::Plain, format!("  event {position}{step}: {}", self.event(position)));
            reasons.into_iter().for_each(|reason| self.line(Tone::Bad, format!("    {reason}")));
            self.mark(position, Tone::Plain, "near miss".into());
        }
    }

    fn too_early(&self, position: usize) -> String {
        let took = |it: &_| matches!(it, Status::Matched { position: p, .. } if *p == position);
        match self.statuses.iter().position(took) {
            Some(node) => format!("matches, but step {} took it", self.number(node)),
            None => "matches, but comes too early".into(),
        }
    }
}
