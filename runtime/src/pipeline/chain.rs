//! `Pipeline`, and the stages that launch nothing.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::place::{Host, RunsOn, Scheduler, Unplaced};
use super::stage::{Halt, Stage, visit_all};
use crate::exec::ExecutionSpace;
use crate::listen::lock;
use crate::{Error, ErrorKind, Result};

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
    is_cut_short: bool,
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

    /// Puts all the stages so far inside one.
    fn enclose(self, stage: impl FnOnce(Vec<Stage<'a>>) -> Stage<'a>) -> Self {
        let mut outer = Self::new();
        outer.nest(vec![self], |mut parts| stage(parts.remove(0)));
        outer
    }
}

/// A pipeline on the host that starts with `value`.
pub fn just<'a, V: Clone + Send + 'a>(value: V) -> Pipeline<'a, Host, V> {
    Pipeline { body: Body::new(), value: Box::new(move || Ok(value.clone())), place: Host }
}

/// A pipeline that ends with `error`. No later stage runs.
pub fn just_error<'a>(error: Error) -> Pipeline<'a, Host> {
    halting(move || Halt::Failed(error.clone()))
}

/// A pipeline that stops: no later stage runs, and `sync_wait` gives `None`.
pub fn just_stopped<'a>() -> Pipeline<'a, Host> {
    halting(|| Halt::Stopped)
}

fn halting<'a>(halt: impl Fn() -> Halt + Send + 'a) -> Pipeline<'a, Host> {
    let mut pipeline = just(());
    pipeline.body.push(Ok(Stage::Host(Box::new(move || Err(halt())))));
    pipeline.body.is_cut_short = true;
    pipeline
}

/// Runs launches that followed [`just`] on `scheduler`.
pub fn starts_on<'a, E: ExecutionSpace, S: RunsOn<E>, V>(
    scheduler: S,
    launches: Pipeline<'a, Unplaced<E>, V>,
) -> Pipeline<'a, S, V> {
    let Pipeline { mut body, value, .. } = launches;
    visit_all(&mut body.stages, &mut |stage| {
        if let Stage::Launch(_, unplaced @ None) = stage {
            *unplaced = scheduler.placement();
        }
    });
    body.last_fence = AFTER_DISPATCH;
    Pipeline { body, value, place: scheduler }
}

/// Carries a value from the stage that makes it to the one that takes it.
fn relay<'a, V: Send + 'a>() -> (impl Fn(V) + Send + 'a, Value<'a, V>) {
    let slot = Arc::new(Mutex::new(None));
    let taken = Arc::clone(&slot);
    let take = move || Ok(lock(&taken).take().expect("its stage has run"));
    (move |value| *lock(&slot) = Some(value), Box::new(take))
}

impl<'a, S: Scheduler, V> Pipeline<'a, S, V> {
    /// Runs later stages on `scheduler`, after the ones so far. That takes a `Record` and a `Wait`
    /// between instances of one space, a fence towards another space or the host, and nothing
    /// within one instance or between graph schedulers of one space.
    pub fn continues_on<Next: Scheduler>(self, scheduler: Next) -> Pipeline<'a, Next, V> {
        Pipeline { body: self.body, value: self.value, place: scheduler }
    }

    /// Runs all the stages so far again and again, until `is_done` says so of their value. Each
    /// round ends with one fence, and graphs are built once.
    pub fn repeat_until(self, mut is_done: impl FnMut(&V) -> Result<bool> + Send + 'a) -> Self
    where
        V: Send + 'a,
    {
        let (Self { body, value: mut of_round, place }, (keep, value)) = (self, relay());
        let test = move || {
            let value = of_round()?;
            let outcome = is_done(&value);
            keep(value);
            outcome
        };
        Self { body: body.enclose(|stages| Stage::Repeat(stages, Box::new(test))), value, place }
    }

    /// Runs `next` after the stages so far, and takes its value and its place.
    pub fn followed_by<Next: Scheduler, W>(
        self,
        next: Pipeline<'a, Next, W>,
    ) -> Pipeline<'a, Next, W> {
        let (mut body, later) = (self.body, next.body);
        later.stages.into_iter().map(Ok).chain(later.mistake.map(Err)).for_each(|it| body.push(it));
        body.nesting = body.nesting.max(later.nesting);
        body.is_cut_short |= later.is_cut_short;
        Pipeline { body, value: next.value, place: next.place }
    }
}

impl<'a, S, V> Pipeline<'a, S, V> {
    /// Encloses all the stages so far in a region. It adds no fence, and closes however they end.
    pub fn scoped_region(self, name: impl AsRef<str>) -> Self {
        Self {
            body: self.body.enclose(|stages| Stage::Region(name.as_ref().into(), stages)),
            ..self
        }
    }
}

impl<'a, V: 'a> Pipeline<'a, Host, V> {
    /// Calls `action` with the value so far, once all earlier work has finished.
    pub fn then<W: Send + 'a>(
        self,
        mut action: impl FnMut(V) -> W + Send + 'a,
    ) -> Pipeline<'a, Host, W> {
        self.on_host(move |value| Ok(action(value)))
    }

    /// Like [`then`](Self::then), for an action that can fail. No stage runs after an error.
    pub fn try_then<W: Send + 'a>(
        self,
        mut action: impl FnMut(V) -> Result<W> + Send + 'a,
    ) -> Pipeline<'a, Host, W> {
        self.on_host(move |value| Ok(action(value)?))
    }

    /// Stops the pipeline if `should_stop` says so of the value so far.
    pub fn stop_if(self, mut should_stop: impl FnMut(&V) -> bool + Send + 'a) -> Self
    where
        V: Send,
    {
        self.on_host(move |value| if should_stop(&value) { Err(Halt::Stopped) } else { Ok(value) })
    }

    fn on_host<W: Send + 'a>(
        self,
        mut action: impl FnMut(V) -> Result<W, Halt> + Send + 'a,
    ) -> Pipeline<'a, Host, W> {
        let (Self { mut body, value: mut earlier, .. }, (keep, value)) = (self, relay());
        body.push(Ok(Stage::Host(Box::new(move || action(earlier()?).map(&keep)))));
        Pipeline { body, value, place: Host }
    }
}

impl<S: fmt::Debug, V> fmt::Debug for Pipeline<'_, S, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("place", &self.place).finish_non_exhaustive()
    }
}
