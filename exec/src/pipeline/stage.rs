//! What a pipeline holds: a tree of stages.

use std::sync::Arc;

use wakeline_core::{Error, Label, Result};

use super::argument::ArgumentUpdate;
use super::frontier::AnyInstance;
use super::launch_stage::AnyLaunch;

pub(super) enum Stage<'a> {
    /// The placement is `None` until `starts_on` gives the launch a scheduler.
    Launch(Box<dyn AnyLaunch + 'a>, Option<Placement>),
    /// Code for the caller to run once all earlier work has finished.
    Host(Box<dyn FnMut() -> Result<(), Halt> + Send + 'a>),
    /// Lists of stages with no order between the lists.
    Branches(Vec<Vec<Stage<'a>>>),
    Region(Label, Vec<Stage<'a>>),
    /// Repeats its stages until the test, which runs on the host, returns `true`.
    Repeat(Vec<Stage<'a>>, Box<dyn FnMut() -> Result<bool> + Send + 'a>),
    /// What neighbouring launches on graph schedulers become at instantiation.
    Graph(Box<dyn AnyGraph + 'a>, Arc<dyn AnyInstance>),
}

/// Where and how a launch runs.
#[derive(Clone)]
pub(crate) struct Placement {
    pub(super) instance: Arc<dyn AnyInstance>,
    pub(super) in_graph: Option<InGraph>,
}

#[derive(Clone, Copy)]
pub(super) struct InGraph {
    pub may_fuse: bool,
    pub instantiate: Instantiate,
}

/// Builds a graph on an instance, from launches and branches of its space. The flag says whether
/// the program called `instantiate`, in which case the trace shows it.
pub(super) type Instantiate =
    for<'a> unsafe fn(&dyn AnyInstance, Vec<Stage<'a>>, bool) -> Result<Box<dyn AnyGraph + 'a>>;

pub(super) trait AnyGraph: Send {
    fn submit(&mut self) -> Result<()>;
    fn apply(&mut self, argument: &mut ArgumentUpdate<'_>);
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
    /// The lists of stages that are nested in this one.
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
