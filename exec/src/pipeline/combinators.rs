//! The stages that launch nothing.

use std::sync::{Arc, Mutex};

use wakeline_core::internal::lock;
use wakeline_core::{Error, Result};

use super::definition::{AFTER_DISPATCH, Pipeline, StageList, ValueFn};
use super::schedulers::{Host, RunsOn, Scheduler, Unplaced};
use super::stage::{Halt, Stage, visit_all};
use crate::space::ExecutionSpace;

/// A pipeline on the host that starts with `value`.
///
/// ```
/// use wakeline::prelude::*;
///
/// assert_eq!(just(20).then(|it| it + 1).sync_wait()?, Some(21));
/// # Ok::<(), wakeline::Error>(())
/// ```
pub fn just<'a, V: Clone + Send + 'a>(value: V) -> Pipeline<'a, Host, V> {
    Pipeline { body: StageList::new(), value: Box::new(move || Ok(value.clone())), place: Host }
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
    pipeline.body.always_halts = true;
    pipeline
}

/// Runs a pipeline of launches that began with [`just`], and so has no scheduler yet, on
/// `scheduler`.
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

/// Returns the two ends of a slot that carries a value from one stage to the next.
fn relay<'a, V: Send + 'a>() -> (impl Fn(V) + Send + 'a, ValueFn<'a, V>) {
    let slot = Arc::new(Mutex::new(None));
    let taken = Arc::clone(&slot);
    let take = move || Ok(lock(&taken).take().expect("its stage has run"));
    (move |value| *lock(&slot) = Some(value), Box::new(take))
}

impl<'a, S: Scheduler, V> Pipeline<'a, S, V> {
    /// Runs later stages on `scheduler`, after the stages so far.
    ///
    /// Between two instances of one space, this adds a `Record` and a `Wait`. Towards another space
    /// or the host, it adds a fence. Within one instance, or between graph schedulers of one space,
    /// it adds nothing.
    pub fn continues_on<Next: Scheduler>(self, scheduler: Next) -> Pipeline<'a, Next, V> {
        Pipeline { body: self.body, value: self.value, place: scheduler }
    }

    /// Repeats all the stages so far until `is_done` returns `true` for their value. Each round
    /// ends with one fence, and graphs are built only once.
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

    /// Runs `next` after the stages so far. The result has the value and the scheduler of `next`.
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
    /// Encloses all the stages so far in a region. This adds no fence, and the region closes even
    /// if a stage fails or stops.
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

    /// Stops the pipeline if `should_stop` returns `true` for the value so far.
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
