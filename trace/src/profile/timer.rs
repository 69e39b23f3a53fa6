//! Times the kernels, copies, fences and regions that a filter picks.

use std::time::Duration;

use wakeline_core::{Error, ErrorKind, Filter, IntoFilter, Label, Listening, Result};

use super::intervals::Accumulator;
use super::live::LiveTracker;
use super::timing::Timing;
use crate::nesting::{Activity, Begin};

/// Times the kernels, copies, fences and regions that a filter picks, with no change to the timed
/// code. It listens from its creation until it is dropped.
///
/// The filter is shown each Begin and each push in this thread's scope. Work on a GPU is timed by
/// the device, a region includes the device work launched in it, and no fence is added.
///
/// ```
/// use std::time::Duration;
/// use wakeline::prelude::*;
///
/// let timer = TimerListener::every(named("step"));
/// for _ in 0..3 {
///     let _step = region("step");
///     std::thread::sleep(Duration::from_millis(1));
/// }
/// let timing = timer.timing()?;
/// assert_eq!(timing.count(), 3);
/// assert!(timing.min() >= Duration::from_millis(1));
/// # Ok::<(), wakeline::Error>(())
/// ```
#[must_use = "the timer stops listening when this is dropped"]
pub struct TimerListener {
    live: Listening<LiveTracker<TimedRuns>>,
    mode: TimerMode,
}

/// One run that a [`TimerListener`] timed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// What ran.
    pub activity: Activity,
    /// Its label. For a copy, that of the destination.
    pub label: Label,
    /// How long it ran.
    pub elapsed: Duration,
    /// How long the calling thread was held up. See [`Timing::launch`].
    pub launch: Duration,
}

#[derive(Clone, Copy, PartialEq)]
enum TimerMode {
    Every,
    Sequence,
}

impl TimerListener {
    /// Times the first match, and ignores the rest.
    pub fn first<M>(filter: impl IntoFilter<M>) -> Self {
        Self::sequence([filter])
    }

    /// Times every match.
    pub fn every<M>(filter: impl IntoFilter<M>) -> Self {
        Self::start(TimerMode::Every, vec![filter.into_filter()])
    }

    /// Times the first match of the first filter, then the first match of the second that begins
    /// after that one has ended, and so on.
    pub fn sequence<M>(filters: impl IntoIterator<Item = impl IntoFilter<M>>) -> Self {
        Self::start(TimerMode::Sequence, filters.into_iter().map(IntoFilter::into_filter).collect())
    }

    fn start(mode: TimerMode, triggers: Vec<Filter>) -> Self {
        Self { live: LiveTracker::start(TimedRuns { mode, runs: Vec::new() }, triggers), mode }
    }

    /// The runs that have ended, in the order in which they began. This waits for the device to
    /// run them, and emits nothing.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::NotMeasured`] if a filter never matched or its match has not ended. A device's
    /// own error if it gave no time.
    pub fn samples(&self) -> Result<Vec<Sample>> {
        self.live.read(|tracker, failure| {
            let runs = &tracker.accumulator.runs;
            let ended: Vec<_> =
                runs.iter().filter(|it| it.ended).map(|it| it.sample.clone()).collect();
            match (failure, self.live.triggers.get(ended.len())) {
                (Some(failure), _) => Err(failure.clone()),
                (None, Some(filter)) => {
                    Err(self.unmatched_error(filter, ended.len(), runs.get(ended.len())))
                }
                (None, None) if ended.is_empty() => {
                    Err(Error::new(ErrorKind::NotMeasured, "the timer's sequence is empty"))
                }
                (None, None) => Ok(ended),
            }
        })
    }

    /// The count, total, mean, least and greatest of the [samples](Self::samples).
    ///
    /// # Errors
    ///
    /// As for [`samples`](Self::samples).
    pub fn timing(&self) -> Result<Timing> {
        let runs = self.samples()?.into_iter().map(|it| Timing::of(it.elapsed, it.launch));
        Ok(runs.fold(Timing::default(), Timing::merged))
    }

    /// The total time of the [samples](Self::samples).
    ///
    /// # Errors
    ///
    /// As for [`samples`](Self::samples).
    pub fn elapsed(&self) -> Result<Duration> {
        Ok(self.timing()?.total())
    }

    /// Forgets all matches, and starts again from the first filter.
    pub fn reset(&self) {
        self.live.reset(TimedRuns { mode: self.mode, runs: Vec::new() });
    }

    /// The error for the filter at `index`, which never matched, or whose match `begun` has not
    /// ended.
    fn unmatched_error(&self, filter: &Filter, index: usize, begun: Option<&TimedRun>) -> Error {
        let trouble = match begun {
            Some(TimedRun { sample: Sample { activity, label, .. }, .. }) => {
                format!("{filter} matched {activity} {label:?}, which has not ended")
            }
            None => format!("{filter} never matched a kernel, copy, fence or region"),
        };
        let error = Error::new(ErrorKind::NotMeasured, trouble);
        match self.live.triggers.len() {
            1 => error,
            steps => error.context(format_args!("step {} of {steps}", index + 1)),
        }
    }
}

struct TimedRun {
    sample: Sample,
    ended: bool,
}

struct TimedRuns {
    mode: TimerMode,
    runs: Vec<TimedRun>,
}

impl Accumulator for TimedRuns {
    fn begin(&mut self, begin: Begin, triggers: &[usize], _: Option<usize>) -> Option<usize> {
        let index = self.runs.len();
        let timed = match self.mode {
            TimerMode::Every => !triggers.is_empty(),
            TimerMode::Sequence => {
                triggers.contains(&index) && self.runs.last().is_none_or(|it| it.ended)
            }
        };
        timed.then(|| {
            let (activity, label, unknown) = (begin.key.activity, begin.label, Duration::ZERO);
            let sample = Sample { activity, label, elapsed: unknown, launch: unknown };
            self.runs.push(TimedRun { sample, ended: false });
            index
        })
    }

    fn end(&mut self, index: usize, run: Timing) {
        let TimedRun { sample, ended } = &mut self.runs[index];
        (sample.elapsed, sample.launch, *ended) = (run.total(), run.launch(), true);
    }
}
