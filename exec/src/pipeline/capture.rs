//! Gathers neighbouring launches on graph schedulers into graphs.

use std::any::TypeId;
use std::collections::HashMap;
use std::mem;

use wakeline_core::Result;
use wakeline_core::internal::lock;

use super::argument::Argument;
use super::frontier::Queue;
use super::node::{Mailbox, Node, instance_of};
use super::stage::{AnyGraph, Placement, Stage};
use crate::common::{Backend, Description, Instantiated};

/// What a stage can be part of.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    /// It has no launches.
    Anything,
    /// A graph on this kind of space.
    Graph(TypeId),
    Nothing,
}

impl Fit {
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

/// Replaces each longest stretch that fits one graph by that graph.
///
/// # Safety
/// `races::check` has passed the stages.
pub(super) unsafe fn capture(stages: &mut Vec<Stage<'_>>, is_announced: bool) -> Result<()> {
    let fitted = mem::take(stages).into_iter().map(|stage| (Fit::of(&stage), stage));
    let mut rest = fitted.filter(|(fit, _)| *fit != Fit::Anything).peekable();
    while let Some((fit, mut stage)) = rest.next() {
        if fit == Fit::Nothing {
            // SAFETY: `races::check` goes into the parts of every stage that it passes.
            stage.parts_mut().iter_mut().try_for_each(|it| unsafe { capture(it, is_announced) })?;
            stages.push(stage);
            continue;
        }
        let Placement { queue, in_graph } =
            first_placement(&stage).expect("it has a launch").clone();
        let mut stretch = vec![stage];
        stretch
            .extend(std::iter::from_fn(|| rest.next_if(|next| next.0 == fit)).map(|next| next.1));
        let instantiate = in_graph.expect("it fits a graph").instantiate;
        // SAFETY: the stretch is part of the stages that `races::check` passed.
        stages.push(Stage::Graph(unsafe { instantiate(&*queue, stretch, is_announced)? }, queue));
    }
    Ok(())
}

fn first_placement<'s>(stage: &'s Stage<'_>) -> Option<&'s Placement> {
    match stage {
        Stage::Launch(_, placement) => placement.as_ref(),
        _ => stage.parts().iter().flatten().find_map(first_placement),
    }
}

struct Captured<'a, E: Backend> {
    graph: Instantiated<'a, E>,
    mailboxes: HashMap<usize, Mailbox<E>>,
}

/// # Safety
/// As for `capture`.
pub(super) unsafe fn instantiate<'a, E: Backend>(
    queue: &dyn Queue,
    stages: Vec<Stage<'a>>,
    is_announced: bool,
) -> Result<Box<dyn AnyGraph + 'a>> {
    let mut description = Description::new(instance_of::<E>(queue).clone());
    let mut mailboxes = HashMap::new();
    describe(stages, Description::<E>::ROOT, &mut description, &mut mailboxes)?;
    // SAFETY: the graph's edges are the order of the stages, and `races::check` found no race
    // between stages that have none.
    Ok(Box::new(Captured { graph: unsafe { description.instantiate(is_announced)? }, mailboxes }))
}

/// Adds the stages after the node `last`, and gives their last node.
fn describe<'a, E: Backend>(
    stages: Vec<Stage<'a>>,
    mut last: usize,
    graph: &mut Description<'a, E>,
    mailboxes: &mut HashMap<usize, Mailbox<E>>,
) -> Result<usize> {
    for stage in stages {
        match stage {
            Stage::Launch(node, Some(Placement { in_graph: Some(in_graph), .. })) => {
                let Node { launch, mailbox } = Node::downcast(node);
                last = graph.add(last, launch, in_graph.may_fuse)?;
                mailboxes.extend(mailbox.map(|mailbox| (last, mailbox)));
            }
            Stage::Branches(branches) => {
                let ends = branches.into_iter().map(|it| describe(it, last, graph, mailboxes));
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

impl<E: Backend> AnyGraph for Captured<'_, E> {
    fn submit(&mut self) -> Result<()> {
        let exec = self.graph.exec().detached();
        self.graph
            .submit(|node, answer| *lock(&self.mailboxes[&node]) = Some((exec.clone(), answer)))
    }

    fn apply(&mut self, argument: &mut Argument<'_>) {
        self.graph.change(|launch| argument.apply(launch));
    }
}
