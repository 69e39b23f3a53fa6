//! `Pipeline`, and how its stages are put together.

use std::fmt;

use wakeline_core::{Error, ErrorKind, Result};

use super::stage::Stage;

/// Far above real use, and far below what would overflow a stack.
const MOST_NESTING: usize = 128;

/// The last fence's name when a pipeline ends on the scheduler that its last stage followed.
pub(super) const SYNC_WAIT: &str = "sync_wait";
/// Its name after `starts_on`, `when_all` and `.await`.
pub(super) const AFTER_DISPATCH: &str = "after dispatch";

/// Gives a run's value, once its work has finished.
pub(super) type Value<'a, V> = Box<dyn FnMut() -> Result<V> + Send + 'a>;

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
    pub(super) body: Body<'a>,
    pub(super) value: Value<'a, V>,
    pub(super) place: S,
}

/// The part of a pipeline that its type says nothing about.
pub(super) struct Body<'a> {
    pub stages: Vec<Stage<'a>>,
    pub last_fence: &'static str,
    nesting: usize,
    /// A stage always halts, so later ones are not kept.
    pub is_cut_short: bool,
    /// The first mistake in building it. Nothing runs if there is one.
    pub mistake: Option<Error>,
}

impl<'a> Body<'a> {
    pub fn new() -> Self {
        Self {
            stages: Vec::new(),
            last_fence: SYNC_WAIT,
            nesting: 0,
            is_cut_short: false,
            mistake: None,
        }
    }

    pub fn push(&mut self, stage: Result<Stage<'a>>) {
        self.last_fence = SYNC_WAIT;
        match stage {
            Ok(_) if self.is_cut_short => {}
            Ok(stage) => self.stages.push(stage),
            Err(mistake) => drop(self.mistake.get_or_insert(mistake)),
        }
    }

    /// Appends a stage that holds the stages of `parts`.
    pub fn nest(&mut self, parts: Vec<Self>, stage: impl FnOnce(Vec<Vec<Stage<'a>>>) -> Stage<'a>) {
        let nesting = 1 + parts.iter().map(|part| part.nesting).max().unwrap_or(0);
        let is_cut_short = parts.iter().any(|part| part.is_cut_short);
        let too_deep = || {
            let message =
                format!("a pipeline nests at most {MOST_NESTING} branches, regions and loops");
            Error::new(ErrorKind::Unsupported, message)
        };
        let mistake = parts.iter().find_map(|part| part.mistake.clone());
        self.push(match mistake.or_else(|| (nesting > MOST_NESTING).then(too_deep)) {
            Some(mistake) => Err(mistake),
            None => Ok(stage(parts.into_iter().map(|part| part.stages).collect())),
        });
        self.nesting = self.nesting.max(nesting);
        self.is_cut_short |= is_cut_short;
    }

    /// Appends the stages of `later`.
    pub fn append(&mut self, later: Self) {
        later.stages.into_iter().map(Ok).chain(later.mistake.map(Err)).for_each(|it| self.push(it));
        self.nesting = self.nesting.max(later.nesting);
        self.is_cut_short |= later.is_cut_short;
    }

    /// Puts all the stages so far inside one.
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
