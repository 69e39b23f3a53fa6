//! Tunes Rust code in this process.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wakeline::Timer;

use crate::limits::DEFAULT_REPEATS;
use crate::{Config, Outcome, Result, Status, Target};

type Step<'a, T = ()> = Box<dyn FnMut(&Config) -> Result<T, String> + 'a>;

/// A closure over the parameters as a [`Target`], timed by the timer of an execution space.
///
/// An error or a panic fails that configuration alone. The closure runs in this process, so
/// nothing can stop it if it hangs.
///
/// ```
/// use wakeline::Timer;
/// use wakeline_tuner::{ClosureTarget, Space, Status, Tuner};
///
/// let data = vec![1_u64; 4096];
/// let space = Space::builder().parameter("chunk", [-1, 16, 256]).build()?;
/// let mut sum = ClosureTarget::new(Timer::host(), |config| {
///     let sums = data.chunks(config.int("chunk")?).map(|chunk| chunk.iter().sum::<u64>());
///     std::hint::black_box(sums.sum::<u64>());
///     Ok(())
/// });
/// let report = Tuner::new(&space).run(&mut sum)?;
/// assert_eq!(report.trials()[0].outcome.status, Status::Crashed);
/// assert_eq!(report.ranked().len(), 2);
/// # Ok::<(), wakeline_tuner::Error>(())
/// ```
#[must_use]
pub struct ClosureTarget<'a> {
    timer: Timer,
    work: Step<'a>,
    reset: Step<'a>,
    check: Step<'a, bool>,
    repeats: usize,
    fingerprint: Option<String>,
}

/// What the closures of a [`ClosureTarget`] return, so that `?` works on any error.
pub type StepResult<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn step<'a, T>(mut closure: impl FnMut(&Config) -> StepResult<T> + 'a) -> Step<'a, T> {
    Box::new(move |config| closure(config).map_err(|error| error.to_string()))
}

impl<'a> ClosureTarget<'a> {
    /// Times `work` with `timer`, which is `exec.timer()` or `Timer::host()`.
    pub fn new(timer: Timer, work: impl FnMut(&Config) -> StepResult + 'a) -> Self {
        let (reset, check) = (step(|_| Ok(())), step(|_| Ok(true)));
        Self { timer, work: step(work), reset, check, repeats: DEFAULT_REPEATS, fingerprint: None }
    }

    /// Sets a closure that restores the inputs before each call, outside the timed span.
    pub fn reset(self, reset: impl FnMut(&Config) -> StepResult + 'a) -> Self {
        Self { reset: step(reset), ..self }
    }

    /// Sets a closure that says whether the answer is right, after a configuration's first call.
    pub fn check(self, check: impl FnMut(&Config) -> StepResult<bool> + 'a) -> Self {
        Self { check: step(check), ..self }
    }

    /// Sets the number of timed calls, which follow one that warms up. The default is 7.
    pub fn repeats(self, repeats: usize) -> Self {
        Self { repeats: repeats.max(1), ..self }
    }

    /// Allows a cache. `key` must change whenever the code, the inputs or the device do.
    pub fn cache_key(self, key: impl Display) -> Self {
        Self { fingerprint: Some(key.to_string()), ..self }
    }

    fn call(&mut self, config: &Config) -> Result<f64, String> {
        (self.reset)(config)?;
        self.timer.start();
        let result = (self.work)(config);
        self.timer.stop();
        // Waits even after an error, so that queued work cannot fail the next configuration.
        let elapsed = self.timer.elapsed();
        result?;
        Ok(elapsed.map_err(|error| error.to_string())?.as_secs_f64() * 1e3)
    }

    fn measure(&mut self, config: &Config) -> Result<Outcome, String> {
        self.call(config)?;
        if !(self.check)(config)? {
            return Ok(Outcome::failed(Status::WrongAnswer, "the check returned false"));
        }
        (0..self.repeats).map(|_| self.call(config)).collect::<Result<_, _>>().map(Outcome::timed)
    }
}

impl Target for ClosureTarget<'_> {
    fn evaluate(&mut self, config: &Config) -> Result<Outcome> {
        let measured =
            catch_unwind(AssertUnwindSafe(|| self.measure(config))).unwrap_or_else(|panic| {
                let owned = panic.downcast_ref::<String>().map(String::as_str);
                let message = owned.or(panic.downcast_ref().copied()).unwrap_or("");
                Err(format!("it panicked: {message}"))
            });
        Ok(measured.unwrap_or_else(|cause| Outcome::failed(Status::Crashed, cause)))
    }

    fn fingerprint(&self) -> Result<Option<String>> {
        Ok(self.fingerprint.clone())
    }
}
