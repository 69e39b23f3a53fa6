//! Works out the gaps of a loaded trace. A *gap* describes events that may be missing, and an
//! assertion that those events could break is refused.
//!
//! Some gaps are listed in the file's first line, and others follow from how it was written or
//! loaded. For example, events of a type that the reader did not name load untyped, so
//! `contains_none!` for that type would pass over them. The same holds for a type that the trace
//! was saved without. On a live trace the compiler rejects both assertions, and on a loaded one
//! these gaps do.

use std::any::type_name;
use std::sync::Arc;

use wakeline_core::events::*;
use wakeline_core::internal::{LogBuilder, Slot, are_namesakes, is_built_in, short_name};
use wakeline_core::{AnyEvent, Label};

use super::names::KnownNames;
use crate::dynamic::{Fields, UntypedEvent};
use crate::files::error::printable;
use crate::files::format::Header;
use crate::map::Map;
use crate::trace::evidence::{Cause, Gap, GapContents, SavedGap, Types};
use crate::trace::{Selection, Trace};

/// The types that the layer for `tracing` emits. This build may not have them.
pub const TRACING_TYPES: [&str; 3] = ["TracingEvent", "TracingSpan", "TracingSpanEnd"];

/// The path of a type that no program has. See `Gap::decoy`.
pub const DECOY: &str = "other::Type";

/// A graph's node emits no Begin. These fields of the Begin that it stands for are not in the file.
const UNKNOWN_NODE_FIELDS: &[&str] = &["dev_id", "event_id", "dst", "src"];

/// Adds the gaps to `trace`. `untyped` has the paths of the types that the reader did not name.
pub fn with_file_gaps(
    trace: Trace,
    header: Header,
    untyped: &[&str],
    names: &mut KnownNames,
) -> Trace {
    let unscoped = trace.saved().map_or(0, |saved| saved.unscoped);
    let mut gaps = Vec::from_iter(header.unopened.map(|it| Gap::of_unopened(&printable(&it))));
    if header.filtered {
        let problem = "holds only some events, since its recorder had a filter or only a part of it was saved";
        gaps.push(Gap::described(Cause::Filtered, Types::None, problem));
    }
    if let Some(only) = header.only {
        let listed: Vec<_> = only.iter().map(|path| short_name(path)).collect();
        let problem = format!("was saved with only {listed:?}");
        gaps.push(Gap::described(Cause::NotSaved, Types::AllBut(only), problem));
    }
    gaps.extend(untyped.iter().map(|&path| {
        let problem = format!("holds `{path}` events that were loaded without their type");
        Gap::described(Cause::Untyped, Types::NamesakesOf(path.into()), problem)
    }));
    if header.process.is_kokkos {
        gaps.extend(of_kokkos(&trace));
    }
    for name in TRACING_TYPES.into_iter().filter(|_| !header.tracing) {
        let problem = "is not known to have had a subscriber for `tracing`";
        gaps.push(Gap::described(Cause::NoLayer, Types::NamesakesOf(name.into()), problem));
        // The decoy limits this gap to the steps that tell this type from another. Without it,
        // every claim that no `UntypedEvent` occurs would be refused.
        let decoy: Arc<dyn AnyEvent> = Arc::new(untyped_sample(DECOY));
        gaps.push(Gap { decoy: Some(decoy), ..of_untyped(Cause::NoLayer, name, problem.into()) });
    }
    match header.doubts {
        Some(saved) => saved.into_iter().for_each(|saved| add_saved_gap(saved, names, &mut gaps)),
        None => {
            gaps.extend(of_graphs(&trace));
            if unscoped > 0 {
                let problem =
                    format!("lacks {unscoped} event(s) that were emitted outside its scope");
                gaps.push(Gap::described(Cause::Unscoped, Types::All, problem));
            }
            if header.filtered {
                let problem =
                    "may lack events that a filter dropped, and its file does not say which";
                gaps.push(Gap::described(Cause::Dropped, Types::All, problem));
            }
        }
    }
    trace.with_gaps(gaps.into_iter().map(Arc::new))
}

/// Adds the gaps for one entry of the first line's `doubts`.
fn add_saved_gap(saved: SavedGap, names: &mut KnownNames, gaps: &mut Vec<Gap>) {
    let SavedGap { cause, problem, path, name, from, to } = saved;
    let (problem, first) = (printable(&problem), gaps.len());
    match (path, name) {
        (Some(path), Some(name)) => {
            let mut samples = LogBuilder::default();
            push_kernels(&name.into(), &|own| are_namesakes(own, &path), &mut samples);
            gaps.push(Gap::new(cause, like(samples, UNKNOWN_NODE_FIELDS, vec![])));
        }
        (Some(path), None) => {
            let own = names.keep(&path).filter(|path| !is_built_in(path));
            gaps.push(Gap::described(cause, Types::NamesakesOf(path.into()), problem.clone()));
            gaps.extend(own.map(|path| of_untyped(cause, path, problem)));
        }
        (None, _) => gaps.push(Gap::described(cause, Types::All, problem)),
    }
    gaps[first..].iter_mut().for_each(|gap| gap.within = from..=to);
}

/// Missing events that equal one of `samples` in all but the `unknown` fields.
fn like(samples: LogBuilder, unknown: &'static [&'static str], slots: Vec<Slot>) -> GapContents {
    GapContents::Like { samples: Selection::of_samples(samples), unknown, slots }
}

fn untyped_sample(path: &'static str) -> UntypedEvent {
    UntypedEvent { name: short_name(path), path, variant: None, fields: Fields::default() }
}

/// A gap for events of a user's type, in the form in which a step for `UntypedEvent` would match
/// them.
fn of_untyped(cause: Cause, path: &'static str, problem: String) -> Gap {
    let mut samples = LogBuilder::default();
    samples.push(untyped_sample(path), 0);
    Gap { problem: Some(problem), ..Gap::new(cause, like(samples, &["variant", "fields"], vec![])) }
}

/// The gaps for what C++ Kokkos does not report to a tool.
fn of_kokkos(trace: &Trace) -> impl Iterator<Item = Gap> {
    let mut unreported = vec![type_name::<GraphCreate>(), type_name::<GraphAddNode>()];
    unreported.extend([type_name::<GraphAddJoin>(), type_name::<GraphSubmit>()]);
    // Kokkos 3.4 reports no fence at all, where later ones report even their own.
    if !trace.has_type(type_name::<BeginFence>()) {
        unreported.extend([type_name::<BeginFence>(), type_name::<EndFence>()]);
    }
    let unreported = unreported.into_iter().map(|path| {
        let name = short_name(path);
        let problem =
            format!("comes from a Kokkos that reported no `{name}`, and may be unable to");
        Gap::described(Cause::Kokkos, Types::One(path), problem)
    });
    let problem = "comes from C++ Kokkos, and Kokkos does not report what orders its instances";
    [Gap::described(Cause::Kokkos, Types::None, problem)].into_iter().chain(unreported)
}

#[derive(Default)]
struct GraphInFile {
    /// Each Begin that one of its nodes may stand for.
    samples: LogBuilder,
    /// The position after each of its submissions.
    slots: Vec<Slot>,
    /// Whether the file has its `GraphCreate`. If not, the file may lack some of its nodes too.
    has_create: bool,
}

/// The gaps for the kernels and copies that submitted graphs ran. A file gives a node's name but
/// not its kind, so a node counts as a kernel of every kind.
fn of_graphs(trace: &Trace) -> Vec<Gap> {
    let mut graphs = Map::<u64, GraphInFile>::default();
    for position in (0..trace.len()).take_while(|_| trace.has_type(type_name::<GraphSubmit>())) {
        if let Some(GraphCreate { graph, .. }) = trace.typed(position) {
            graphs.entry(*graph).or_default().has_create = true;
        } else if let Some(GraphAddNode { name, graph, .. }) = trace.typed(position) {
            let samples = &mut graphs.entry(*graph).or_default().samples;
            push_kernels(name, &|_| true, samples);
            if name == "deep_copy" || name == "fill" {
                samples.push(BeginDeepCopy::default(), 0);
            }
        } else if let Some(GraphSubmit { graph, .. }) = trace.typed(position) {
            let after_submit = Slot { before: position as u32 + 1, rank: 0 };
            graphs.entry(*graph).or_default().slots.push(after_submit);
        }
    }
    let submitted = graphs.into_values().filter(|graph| !graph.slots.is_empty());
    let gap = |GraphInFile { mut samples, slots, has_create }| {
        let (mut unknown, mut problem) = (UNKNOWN_NODE_FIELDS, None);
        if !has_create {
            push_kernels(&Label::default(), &|_| true, &mut samples);
            samples.push(BeginDeepCopy::default(), 0);
            unknown = &["name", "dev_id", "event_id", "dst", "src"];
            problem = Some("has a `GraphSubmit` of a graph whose nodes it does not list".into());
        }
        Gap { problem, ..Gap::new(Cause::Graph, like(samples, unknown, slots)) }
    };
    submitted.map(gap).collect()
}

/// Adds a Begin with this name for each kind of kernel whose type's path passes `is_wanted`.
fn push_kernels(name: &Label, is_wanted: &dyn Fn(&str) -> bool, samples: &mut LogBuilder) {
    macro_rules! push {
        ($($begin:ident),+) => {$(
            if is_wanted(type_name::<$begin>()) {
                samples.push($begin { name: name.clone(), ..$begin::default() }, 0);
            }
        )+};
    }
    push!(BeginParallelFor, BeginParallelReduce, BeginParallelScan);
}
