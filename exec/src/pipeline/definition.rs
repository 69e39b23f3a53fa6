//! The type [`Pipeline`], and how its stages are put together.
//!
//! The stages are a tree of values, not a nest of generic types. So a pipeline can be built in a
//! loop, 100,000 stages long, and compiler errors stay readable. Its type keeps only what prevents
//! mistakes: where it runs, and its value.

use std::fmt;

use wakeline_core::{Error, ErrorKind, Result};

use super::stage::Stage;
use crate::tuning;

/// The name of the fence that ends a pipeline.
pub(super) const SYNC_WAIT: &str = "sync_wait";
/// The name of that fence directly after `starts_on` or `when_all`, and under `.await`.
pub(super) const AFTER_DISPATCH: &str = "after dispatch";

/// Returns the value of a run whose work has finished.
pub(super) type ValueFn<'a, V> = Box<dyn FnMut() -> Result<V> + Send + 'a>;

/// Stages that have not run yet. `S` is where the next one will run, and `V` is the value so far.
///
/// Building one runs nothing: end it with [`sync_wait`](Self::sync_wait),
/// [`instantiate`](Self::instantiate) or `.await`.
///
/// ```
/// use wakeline::prelude::*;
///
/// #[kernel]
/// fn square(i: usize) -> usize {
///     i * i
/// }
///
/// let work = (Cpu::new().scheduler().schedule())
///     .parallel_reduce("squares", 0..4, Sum, square())
///     .continues_on(Host)
///     .then(|sum| format!("{sum} in all"));
/// assert_eq!(work.sync_wait()?.unwrap(), "14 in all");
/// # Ok::<(), wakeline::Error>(())
/// ```
#[must_use = "a pipeline does nothing until `sync_wait`, `instantiate` or `.await`"]
pub struct Pipeline<'a, S, V = ()> {
    pub(super) body: StageList<'a>,
    pub(super) value: ValueFn<'a, V>,
    pub(super) place: S,
}

/// A pipeline's stages, without the types of its place and its value.
pub(super) struct StageList<'a> {
    pub stages: Vec<Stage<'a>>,
    pub last_fence: &'static str,
    nesting: usize,
    /// Whether some stage always ends the run, so that later stages need not be kept.
    pub always_halts: bool,
    /// The first error from building the pipeline. If there is one, nothing runs.
    pub build_error: Option<Error>,
}

impl<'a> StageList<'a> {
    pub fn new() -> Self {
        Self {
            stages: Vec::new(),
            last_fence: SYNC_WAIT,
            nesting: 0,
            always_halts: false,
            build_error: None,
        }
    }

    pub fn push(&mut self, stage: Result<Stage<'a>>) {
        self.last_fence = SYNC_WAIT;
        match stage {
            Ok(_) if self.always_halts => {}
            Ok(stage) => self.stages.push(stage),
            Err(build_error) => drop(self.build_error.get_or_insert(build_error)),
        }
    }

    /// Appends a stage that holds the stages of `parts`.
    pub fn nest(&mut self, parts: Vec<Self>, stage: impl FnOnce(Vec<Vec<Stage<'a>>>) -> Stage<'a>) {
        let nesting = 1 + parts.iter().map(|part| part.nesting).max().unwrap_or(0);
        let always_halts = parts.iter().any(|part| part.always_halts);
        let too_deep = || {
            let message = format!(
                "a pipeline nests at most {} branches, regions and loops",
                tuning::MAX_PIPELINE_NESTING
            );
            Error::new(ErrorKind::Unsupported, message)
        };
        let build_error = parts.iter().find_map(|part| part.build_error.clone());
        self.push(
            match build_error.or_else(|| (nesting > tuning::MAX_PIPELINE_NESTING).then(too_deep)) {
                Some(build_error) => Err(build_error),
                None => Ok(stage(parts.into_iter().map(|part| part.stages).collect())),
            },
        );
        self.nesting = self.nesting.max(nesting);
        self.always_halts |= always_halts;
    }

    /// Appends the stages of `later`.
    pub fn append(&mut self, later: Self) {
        later
            .stages
            .into_iter()
            .map(Ok)
            .chain(later.build_error.map(Err))
            .for_each(|it| self.push(it));
        self.nesting = self.nesting.max(later.nesting);
        self.always_halts |= later.always_halts;
    }

    /// Wraps all the stages so far in one stage.
    pub fn enclose(self, stage: impl FnOnce(Vec<Stage<'a>>) -> Stage<'a>) -> Self {
        let mut outer = Self::new();
        outer.nest(vec![self], |mut parts| stage(parts.remove(0)));
        outer
    }
}

impl<S: fmt::Debug, V> fmt::Debug for Pipeline<'_, S, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("place", &self.place).finish_non_exhaustive()
    }
}
