//! Gathers neighbouring launches on graph schedulers into graphs.

use std::any::TypeId;
use std::collections::HashMap;
use std::{iter, mem};

use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::argument::ArgumentUpdate;
use super::frontier::AnyInstance;
use super::launch_stage::{LaunchStage, ResultSlot, backend_of};
use super::stage::{AnyGraph, Placement, Stage};
use crate::graph::{GraphBackend, GraphBuilder, InstantiatedGraph};

/// Which graphs a stage can be part of.
#[derive(Clone, Copy, PartialEq)]
enum GraphFit {
    /// Any graph, since the stage has no launches.
    Anything,
    /// A graph on this kind of space.
    Graph(TypeId),
    Nothing,
}

impl GraphFit {
    fn of(stage: &Stage<'_>) -> Self {
        match stage {
            Stage::Launch(node, Some(Placement { in_graph: Some(_), .. })) => {
                Self::Graph(node.space())
            }
            Stage::Branches(all) => {
                all.iter().flatten().map(Self::of).fold(Self::Anything, Self::and)
            }
            _ => Self::Nothing,
        }
    }

    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Anything, fit) | (fit, Self::Anything) => fit,
            _ if self == other => self,
            _ => Self::Nothing,
        }
    }
}

/// Replaces each longest run of stages that fit one graph by that graph.
///
/// # Safety
/// `races::check` has accepted the stages.
pub(super) unsafe fn capture(stages: &mut Vec<Stage<'_>>, is_announced: bool) -> Result<()> {
    let fitted = mem::take(stages).into_iter().map(|stage| (GraphFit::of(&stage), stage));
    let mut rest = fitted.filter(|(fit, _)| *fit != GraphFit::Anything).peekable();
    while let Some((fit, mut stage)) = rest.next() {
        if fit == GraphFit::Nothing {
            // SAFETY: `races::check` also checks the stages nested in those that it accepts.
            stage.parts_mut().iter_mut().try_for_each(|it| unsafe { capture(it, is_announced) })?;
            stages.push(stage);
            continue;
        }
        let Placement { instance, in_graph } =
            first_placement(&stage).expect("it has a launch").clone();
        let later = iter::from_fn(|| rest.next_if(|next| next.0 == fit)).map(|next| next.1);
        let group = iter::once(stage).chain(later).collect();
        let instantiate = in_graph.expect("it fits a graph").instantiate;
        // SAFETY: these stages are among those that `races::check` accepted.
        stages
            .push(Stage::Graph(unsafe { instantiate(&*instance, group, is_announced)? }, instance));
    }
    Ok(())
}

fn first_placement<'s>(stage: &'s Stage<'_>) -> Option<&'s Placement> {
    match stage {
        Stage::Launch(_, placement) => placement.as_ref(),
        _ => stage.parts().iter().flatten().find_map(first_placement),
    }
}

struct Captured<'a, E: GraphBackend> {
    graph: InstantiatedGraph<'a, E>,
    result_slots: HashMap<usize, ResultSlot<E>>,
}

/// Builds one graph from the stages.
///
/// # Safety
/// As for `capture`.
pub(super) unsafe fn instantiate<'a, E: GraphBackend>(
    instance: &dyn AnyInstance,
    stages: Vec<Stage<'a>>,
    is_announced: bool,
) -> Result<Box<dyn AnyGraph + 'a>> {
    let mut builder = GraphBuilder::new(backend_of::<E>(instance).clone());
    let mut result_slots = HashMap::new();
    describe(stages, GraphBuilder::<E>::ROOT, &mut builder, &mut result_slots)?;
    // SAFETY: the graph's edges are the order of the stages, and `races::check` found no race
    // between stages that have none.
    Ok(Box::new(Captured { graph: unsafe { builder.instantiate(is_announced)? }, result_slots }))
}

/// Adds the stages after the node `last`, and gives their last node.
fn describe<'a, E: GraphBackend>(
    stages: Vec<Stage<'a>>,
    mut last: usize,
    graph: &mut GraphBuilder<'a, E>,
    result_slots: &mut HashMap<usize, ResultSlot<E>>,
) -> Result<usize> {
    for stage in stages {
        match stage {
            Stage::Launch(node, Some(Placement { in_graph: Some(in_graph), .. })) => {
                let LaunchStage { launch, result_slot } = LaunchStage::downcast(node);
                last = graph.add(last, launch, in_graph.may_fuse)?;
                result_slots.extend(result_slot.map(|result_slot| (last, result_slot)));
            }
            Stage::Branches(branches) => {
                let ends = branches.into_iter().map(|it| describe(it, last, graph, result_slots));
                let mut ends = ends.collect::<Result<Vec<_>>>()?;
                ends.retain(|&end| end != last);
                last = match ends[..] {
                    [] => last,
                    [only] => only,
                    _ => graph.join(&ends),
                };
            }
            _ => unreachable!("nothing else fits a graph"),
        }
    }
    Ok(last)
}

impl<E: GraphBackend> AnyGraph for Captured<'_, E> {
    fn submit(&mut self) -> Result<()> {
        let exec = self.graph.exec().detached();
        self.graph
            .submit(|node, answer| *lock(&self.result_slots[&node]) = Some((exec.clone(), answer)))
    }

    fn apply(&mut self, argument: &mut ArgumentUpdate<'_>) {
        self.graph.change(|launch| argument.apply(launch));
    }
}
