//! The stages that launch nothing.

use std::sync::{Arc, Mutex};

use wakeline_core::internal::lock;
use wakeline_core::{Error, Result};

use super::body::{AFTER_DISPATCH, Body, Pipeline, Value};
use super::place::{Host, RunsOn, Scheduler, Unplaced};
use super::stage::{Halt, Stage, visit_all};
use crate::common::ExecutionSpace;

/// A pipeline on the host that starts with `value`.
///
/// ```
/// use wakeline::prelude::*;
///
/// assert_eq!(just(20).then(|it| it + 1).sync_wait()?, Some(21));
/// # Ok::<(), wakeline::Error>(())
/// ```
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
///
/// ```
/// use wakeline::prelude::*;
///
/// let exec = Cpu::new();
/// let y = exec.view::<f64>("y", 2)?;
/// starts_on(exec.scheduler(), just(()).fill(&y, 0.5)).sync_wait()?;
/// assert_eq!(y.to_vec()?, [0.5; 2]);
/// # Ok::<(), wakeline::Error>(())
/// ```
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
    ///
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// # #[kernel]
    /// # fn add(_i: usize, y: &mut f64, amount: f64) { *y += amount; }
    /// let exec = Cpu::new();
    /// let y = exec.view::<f64>("y", 1)?;
    /// let round = exec.graph_scheduler().schedule().single("add", add(&y, 2.0));
    /// round.repeat_until(|()| Ok(y.on_host()?[0] > 5.0)).sync_wait()?;
    /// assert_eq!(y.to_vec()?, [6.0]);
    /// # Ok::<(), wakeline::Error>(())
    /// ```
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
        let mut body = self.body;
        body.append(next.body);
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
