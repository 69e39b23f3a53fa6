//! What a pipeline holds: a tree of stages.

use std::sync::Arc;

use wakeline_core::{Error, Label, Result};

use super::argument::Argument;
use super::frontier::Queue;
use super::node::AnyNode;

pub(super) enum Stage<'a> {
    /// It has no placement until `starts_on` gives it one.
    Launch(Box<dyn AnyNode + 'a>, Option<Placement>),
    /// Code for the caller to run once all earlier work has finished.
    Host(Box<dyn FnMut() -> Result<(), Halt> + Send + 'a>),
    /// Stretches with no order between them.
    Branches(Vec<Vec<Stage<'a>>>),
    Region(Label, Vec<Stage<'a>>),
    /// Runs its stages until the test, on the host, says to stop.
    Repeat(Vec<Stage<'a>>, Box<dyn FnMut() -> Result<bool> + Send + 'a>),
    /// What neighbouring launches on graph schedulers become at instantiation.
    Graph(Box<dyn AnyGraph + 'a>, Arc<dyn Queue>),
}

/// Where and how a launch runs.
#[derive(Clone)]
pub(crate) struct Placement {
    pub(super) queue: Arc<dyn Queue>,
    pub(super) in_graph: Option<InGraph>,
}

#[derive(Clone, Copy)]
pub(super) struct InGraph {
    pub may_fuse: bool,
    pub instantiate: Instantiate,
}

/// Makes a graph for an instance from launches and branches of its space. The flag says whether the
/// program asked for it.
pub(super) type Instantiate =
    for<'a> unsafe fn(&dyn Queue, Vec<Stage<'a>>, bool) -> Result<Box<dyn AnyGraph + 'a>>;

pub(super) trait AnyGraph: Send {
    fn submit(&mut self) -> Result<()>;
    fn apply(&mut self, argument: &mut Argument<'_>);
}

/// Why a pipeline ends with no value.
pub(super) enum Halt {
    Stopped,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<'a> Stage<'a> {
    /// The stretches of stages inside this one.
    pub fn parts(&self) -> &[Vec<Self>] {
        match self {
            Self::Branches(branches) => branches,
            Self::Region(_, stages) | Self::Repeat(stages, _) => std::slice::from_ref(stages),
            Self::Launch(..) | Self::Host(_) | Self::Graph(..) => &[],
        }
    }

    pub fn parts_mut(&mut self) -> &mut [Vec<Self>] {
        match self {
            Self::Branches(branches) => branches,
            Self::Region(_, stages) | Self::Repeat(stages, _) => std::slice::from_mut(stages),
            Self::Launch(..) | Self::Host(_) | Self::Graph(..) => &mut [],
        }
    }
}

/// Calls `visit` for every stage at any depth, outer ones first.
pub(super) fn visit_all<'a>(stages: &mut [Stage<'a>], visit: &mut impl FnMut(&mut Stage<'a>)) {
    for stage in stages {
        visit(stage);
        stage.parts_mut().iter_mut().for_each(|part| visit_all(part, visit));
    }
}
