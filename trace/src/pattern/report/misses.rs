//! The section on the events that came closest to a step.

use std::ops::Range;
use std::time::Duration;

use wakeline_core::internal::{Bindings, Difference, Explanation, Probe};

use super::builder::{Report, Status};
use crate::pattern::failure::Tone;
use crate::pattern::marks::Mark;
use crate::pattern::table::UNBOUND;
use crate::tuning::{DIFFERENCES_SHOWN, MISSES_RANKED, MISSES_SHOWN};

const TAKEN: &str = "matches, but the trigger at event";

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
        let holds = |guarded: usize| {
            events.definition.guard_holds(plan.nodes[guarded].step, |read| {
                self.read(node, plan.reads(guarded)[read])
            })
        };
        let passes = || plan.guards(node, plan.stage_of_only(node)).all(holds);
        Some(if self.explanation.count > 0 { self.explanation.count } else { (!passes()).into() })
    }

    /// The first events among those with the fewest differences.
    fn nearest(&mut self, misses: impl Iterator<Item = Miss>, is_required: bool) -> Vec<Miss> {
        let (mut nearest, mut least, mut has_match) = (Vec::new(), usize::MAX, false);
        let may_match = self.report.has_rival || !self.report.plan.windows.is_empty();
        for miss in misses {
            let Some(distance) = self.distance(miss).filter(|&d| is_required || d > 0) else {
                continue;
            };
            // A full match tells most, so it is listed however many others come before it.
            if distance == 0 && nearest.len() == MISSES_RANKED {
                nearest[MISSES_RANKED - 1] = miss;
                break;
            } else if distance.max(1) < least {
                least = distance.max(1);
                nearest.clear();
            }
            if distance <= least && nearest.len() < MISSES_RANKED {
                nearest.push(miss);
            }
            has_match |= distance == 0;
            if least == 1 && nearest.len() == MISSES_RANKED && (has_match || !may_match) {
                break;
            }
        }
        nearest
    }

    /// The id that a guard reads for a variable: from the event just tested for `node`, or else from another step.
    fn read(&self, node: usize, variable: usize) -> u32 {
        let Report { plan, values, .. } = self.report;
        let column = plan.captures(node).iter().position(|&own| own == variable);
        column
            .and_then(|column| self.bindings.get(plan.nodes[node].step.captures[column]))
            .unwrap_or(values[variable])
    }

    /// Says by how much the event misses one of its step's windows, if it does.
    fn lateness(&self, Miss { position, node, .. }: Miss) -> Option<String> {
        let Report { plan, events, values, .. } = self.report;
        plan.windows_of(node).find_map(|window| {
            let (anchor, allowed) =
                (values[window.anchor] as usize, events.definition.durations[window.duration]);
            let nanos = events.scanner.nanos(position)? - events.scanner.nanos(anchor)?;
            let (nanos, word) =
                if plan.is_mirrored { (-nanos, "before") } else { (nanos, "after") };
            let distance = Duration::from_nanos(nanos.try_into().ok()?);
            (distance > allowed).then(|| {
                format!(
                    "matches, but is {distance:?} {word} event {anchor}, and not within {allowed:?}"
                )
            })
        })
    }

    /// Why the event fails the step, and a score of how alike the expected and the found values
    /// look. The score is `usize::MAX` if no field is reported.
    fn reasons(&mut self, miss: Miss) -> (Vec<String>, usize) {
        self.explanation.differences = Some(Vec::new());
        let distance = self.distance(miss);
        let differences = self.explanation.differences.take().unwrap_or_default();
        let Report { plan, events, .. } = self.report;
        let reason = match (distance, events.marks[Mark::Owned as usize].owner(miss.position)) {
            (Some(0), _) if let Some(lateness) = self.lateness(miss) => lateness,
            (Some(0), Some(owner)) => format!("{TAKEN} {owner} took it"),
            (Some(0), None) => "matches, but leaves no way to match the other steps".into(),
            _ if differences.is_empty() => {
                let guards = plan.guards(miss.node, plan.stage_of_only(miss.node));
                let reads = guards
                    .flat_map(|node| plan.nodes[node].step.reads.iter().zip(plan.reads(node)));
                let values = reads.map(|(&capture, &variable)| {
                    let capture = &events.definition.captures[capture];
                    format!(
                        ", {} = {}",
                        capture.name(),
                        capture.show(self.read(miss.node, variable))
                    )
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
                entries.push((miss, vec![self.out_of_place(miss.position)]));
            }
            if let Some(miss) = (range.end..self.events.len).flat_map(at).find(&mut matches) {
                let reason = if self.plan.is_mirrored {
                    self.out_of_place(miss.position)
                } else {
                    "matches, but other events come first".into()
                };
                entries.push((miss, vec![reason]));
            }
        }
        let nearest_first =
            |index| if self.plan.is_mirrored { range.end - 1 - index } else { range.start + index };
        let nearest =
            comparer.nearest((0..range.len()).map(nearest_first).flat_map(at), is_required);
        let mut ranked: Vec<_> = nearest.into_iter().map(|m| (m, comparer.reasons(m))).collect();
        while let Some(best) = (0..ranked.len()).rev().max_by_key(|&index| ranked[index].1.1) {
            let (miss, (reasons, _)) = ranked.remove(best);
            let is_new =
                |(known, why): &(Miss, _)| known.position != miss.position && *why != reasons;
            if entries.len() < MISSES_SHOWN && entries.iter().all(is_new) {
                entries.push((miss, reasons));
            }
        }

        self.has_rival =
            entries.iter().any(|(_, reasons)| reasons.iter().any(|it| it.starts_with(TAKEN)));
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

    fn out_of_place(&self, position: usize) -> String {
        let took = |it: &_| matches!(it, Status::Matched { position: p, .. } if *p == position);
        match self.statuses.iter().position(took) {
            Some(node) => format!("matches, but step {} took it", self.number(node)),
            None if self.plan.is_mirrored => "matches, but comes too late".into(),
            None => "matches, but comes too early".into(),
        }
    }
}
