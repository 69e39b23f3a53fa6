//! A pipeline that is ready to run, any number of times.

use std::fmt;
use std::sync::atomic::AtomicBool;

use wakeline_core::Result;
use wakeline_kernel::Data;

use super::argument::ArgumentUpdate;
use super::definition::{Pipeline, ValueFn};
use super::frontier::Frontier;
use super::schedulers::Scheduler;
use super::stage::{Halt, Stage, visit_all};
use super::{capture, races, run};

/// A pipeline that has been checked, planned and compiled, from [`Pipeline::instantiate`].
///
/// ```
/// use wakeline::prelude::*;
///
/// # #[kernel]
/// # fn add(_i: usize, y: &mut f64, amount: f64) { *y += amount; }
/// let exec = Cpu::new();
/// let y = exec.view::<f64>("y", 1)?;
/// let mut graph = exec.graph_scheduler().schedule().single("add", add(&y, 1.0)).instantiate()?;
/// graph.submit()?;
/// graph.set_argument("add", "amount", 10.0)?;
/// graph.sync_wait()?;
/// assert_eq!(y.to_vec()?, [11.0]);
/// # Ok::<(), wakeline::Error>(())
/// ```
#[must_use = "a graph does nothing until `submit` or `sync_wait`"]
pub struct Graph<'a, V = ()> {
    stages: Vec<Stage<'a>>,
    value: ValueFn<'a, V>,
    last_fence: &'static str,
    /// The work that earlier runs have left unfinished.
    frontier: Frontier,
}

impl<'a, S: Scheduler, V> Pipeline<'a, S, V> {
    /// Runs the pipeline and waits for its value. The value is `None` if a stage stopped the
    /// pipeline.
    ///
    /// # Errors
    /// Those of [`instantiate`](Self::instantiate), and the first error of a stage or a fence. No
    /// later stage is launched, and the earlier ones have finished.
    pub fn sync_wait(self) -> Result<Option<V>> {
        self.prepare(false)?.sync_wait()
    }

    /// Checks the pipeline and builds its graphs, to run it many times.
    ///
    /// # Errors
    /// `Conflict` if two unordered branches race on a view; a launch's errors, for a graph's nodes.
    pub fn instantiate(self) -> Result<Graph<'a, V>> {
        self.prepare(true)
    }

    pub(super) fn prepare(self, is_announced: bool) -> Result<Graph<'a, V>> {
        let (mut stages, last_fence) = (self.body.stages, self.body.last_fence);
        self.body.build_error.map_or_else(|| races::check(&stages), Err)?;
        // SAFETY: the line above returns unless `races::check` accepts the stages.
        unsafe { capture::capture(&mut stages, is_announced)? };
        Ok(Graph { stages, value: self.value, last_fence, frontier: Frontier::default() })
    }
}

impl<V> Graph<'_, V> {
    /// Runs the graph after its earlier runs. It does not fence at the end, and so has no value.
    ///
    /// # Errors
    /// As for [`sync_wait`](Self::sync_wait).
    pub fn submit(&mut self) -> Result<()> {
        self.launch(&AtomicBool::new(false)).map(drop)
    }

    /// Runs the graph after its earlier runs, and waits for its value. The value is `None` if a
    /// stage stopped the run.
    ///
    /// # Errors
    /// The first error of a stage or a fence. It can be run again afterwards.
    pub fn sync_wait(&mut self) -> Result<Option<V>> {
        self.complete(&AtomicBool::new(false))
    }

    pub(super) fn complete(&mut self, stop: &AtomicBool) -> Result<Option<V>> {
        let has_value = self.launch(stop)?;
        self.frontier.fence(self.last_fence)?;
        has_value.then(&mut self.value).transpose()
    }

    /// Returns whether every stage was launched. If not, the launched ones have finished.
    fn launch(&mut self, stop: &AtomicBool) -> Result<bool> {
        let Err(halt) = run::run(&mut self.stages, &mut self.frontier, stop) else {
            return Ok(true);
        };
        // A fault in earlier work takes precedence, as it would on the CPU.
        self.frontier.fence(self.last_fence)?;
        match halt {
            Halt::Stopped => Ok(false),
            Halt::Failed(error) => Err(error),
        }
    }

    /// Changes a by-value argument of every launch with this label, for later runs. On the GPU, the
    /// first few changes to an integer argument of a large launch compile its kernel again.
    ///
    /// # Errors
    /// `InvalidArgument`, with nothing changed, if no launch has the label or one of them has no
    /// such parameter of type `T`.
    pub fn set_argument<T: Data>(&mut self, label: &str, parameter: &str, value: T) -> Result<()> {
        for is_dry_run in [true, false] {
            let mut argument = ArgumentUpdate::new(label, parameter, value, is_dry_run);
            visit_all(&mut self.stages, &mut |stage| match stage {
                Stage::Launch(node, _) => node.apply(&mut argument),
                Stage::Graph(graph, _) => graph.apply(&mut argument),
                _ => {}
            });
            argument.outcome()?;
        }
        Ok(())
    }
}

impl<V> fmt::Debug for Graph<'_, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").finish_non_exhaustive()
    }
}
