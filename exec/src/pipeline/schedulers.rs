//! Schedulers: where a pipeline's next stage runs.

use std::marker::PhantomData;
use std::sync::Arc;

use super::capture;
use super::definition::{Pipeline, StageList};
use super::stage::{InGraph, Placement};
use crate::space::ExecutionSpace;

/// The private side of a scheduler, or of [`Unplaced`].
pub(crate) trait Location: Clone + Send + 'static {
    /// `None` where no launch can run.
    fn placement(&self) -> Option<Placement> {
        None
    }
}

/// Says where a pipeline's next stages run: on an instance of a space, or on the [`Host`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no scheduler, so this pipeline has nowhere to run",
    note = "give launches that began with `just` a place through `starts_on`"
)]
#[expect(private_bounds)]
pub trait Scheduler: Location {
    /// An empty pipeline whose stages run here.
    fn schedule<'a>(&self) -> Pipeline<'a, Self> {
        Pipeline { body: StageList::new(), value: Box::new(|| Ok(())), place: self.clone() }
    }
}

/// A scheduler for launches on the space `E`.
///
/// ```
/// use wakeline::prelude::*;
///
/// fn clear<E: ExecutionSpace>(on: impl RunsOn<E>, y: &View<f64, E>) -> wakeline::Result<()> {
///     on.schedule().fill(y, 0.0).sync_wait().map(drop)
/// }
///
/// let exec = Cpu::new();
/// let y = exec.view_from("y", &[1.0])?;
/// clear(exec.scheduler(), &y)?;
/// clear(exec.graph_scheduler(), &y)?;
/// assert_eq!(y.to_vec()?, [0.0]);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` does not run launches on `{E}`")]
pub trait RunsOn<E: ExecutionSpace>: Scheduler + OnSpace + Launches<E, Then = Self> {}

/// Every place but the host. There `then` takes a kernel instead of a function of the value.
pub trait OnSpace {}

/// A place where a launch on `E` can be added to a pipeline.
#[diagnostic::on_unimplemented(message = "a launch on `{E}` cannot run on `{Self}`")]
#[expect(private_bounds)]
pub trait Launches<E: ExecutionSpace>: Location {
    /// The pipeline's place after the launch.
    type Then: Location;

    #[doc(hidden)]
    fn after_launch(self) -> Self::Then;
}

/// The schedulers of an execution space.
pub trait Schedulers: ExecutionSpace {
    /// Launches each stage by itself, with the events of a direct call.
    fn scheduler(&self) -> DirectScheduler<Self> {
        DirectScheduler(Arc::new(self.clone()))
    }

    /// Gathers neighbouring stages into a graph, which is submitted as one.
    fn graph_scheduler(&self) -> GraphScheduler<Self> {
        GraphScheduler { exec: Arc::new(self.clone()), may_fuse: true }
    }
}

impl<E: ExecutionSpace> Schedulers for E {}

/// Launches each stage by itself. [`Schedulers::scheduler`] makes one.
#[derive(Debug, Clone)]
pub struct DirectScheduler<E>(Arc<E>);

/// Gathers neighbouring stages into a graph. [`Schedulers::graph_scheduler`] makes one.
#[derive(Debug, Clone)]
pub struct GraphScheduler<E> {
    exec: Arc<E>,
    may_fuse: bool,
}

impl<E> GraphScheduler<E> {
    /// Turns off the fusion of neighbouring launches, so that a profile times each by itself.
    pub fn unfused(self) -> Self {
        Self { may_fuse: false, ..self }
    }
}

/// The thread that runs the pipeline. A stage here takes the value so far and returns the next.
#[derive(Debug, Clone, Copy)]
pub struct Host;

/// The place of a pipeline whose launches on `E` have no scheduler yet.
/// [`starts_on`](super::starts_on) gives them one.
#[derive(Debug, Clone)]
pub struct Unplaced<E>(PhantomData<E>);

impl<E: ExecutionSpace> Location for DirectScheduler<E> {
    fn placement(&self) -> Option<Placement> {
        Some(Placement { instance: self.0.clone(), in_graph: None })
    }
}

impl<E: ExecutionSpace> Location for GraphScheduler<E> {
    fn placement(&self) -> Option<Placement> {
        let in_graph = InGraph { may_fuse: self.may_fuse, instantiate: capture::instantiate::<E> };
        Some(Placement { instance: self.exec.clone(), in_graph: Some(in_graph) })
    }
}

impl Location for Host {}
impl<E: ExecutionSpace> Location for Unplaced<E> {}

impl Scheduler for Host {}

impl<E: ExecutionSpace> Launches<E> for Host {
    type Then = Unplaced<E>;

    fn after_launch(self) -> Unplaced<E> {
        Unplaced(PhantomData)
    }
}

macro_rules! stays {
    ($($Location:ident)*) => {$(
        impl<E> OnSpace for $Location<E> {}

        impl<E: ExecutionSpace> Launches<E> for $Location<E> {
            type Then = Self;

            fn after_launch(self) -> Self {
                self
            }
        }
    )*};
}
stays!(DirectScheduler GraphScheduler Unplaced);

impl<E: ExecutionSpace> Scheduler for DirectScheduler<E> {}
impl<E: ExecutionSpace> Scheduler for GraphScheduler<E> {}
impl<E: ExecutionSpace> RunsOn<E> for DirectScheduler<E> {}
impl<E: ExecutionSpace> RunsOn<E> for GraphScheduler<E> {}
