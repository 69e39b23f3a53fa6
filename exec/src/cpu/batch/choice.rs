//! Chooses between the native function and batches, by timing each way on short runs of a launch's
//! indices. That is called a *trial*. All ways give the same results, so it wastes no work.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering::Relaxed};

use wakeline_core::internal::lock;
use wakeline_kernel::ir::HOST_LANES;

use super::tuning::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Way {
    Native,
    /// Batches of several parts.
    Wide,
    /// Batches of one part, which lose less time if some indices take much longer than others.
    Narrow,
}

const WAYS: [Way; 3] = [Way::Native, Way::Wide, Way::Narrow];

/// What a thread does next.
#[derive(Debug, PartialEq)]
pub(super) enum Step {
    /// Runs all its indices this way.
    Run(Way),
    /// Runs up to this many this way, and reports the time.
    Time(Way, usize),
    /// Compiles the kernel, and reports whether that worked.
    Compile,
}

pub(super) struct Choice {
    /// The way that won the last trial, by its position in [`WAYS`].
    way: AtomicU8,
    is_on_trial: AtomicBool,
    /// The bits of an `f32`: the work that is left before the next trial. An update may be lost.
    nanos_to_trial: AtomicU32,
    trial: Mutex<Trial>,
}

struct Trial {
    stage: Stage,
    /// The indices for one timing.
    len: usize,
    /// The time for each index, for each way.
    samples: [Vec<f32>; 3],
    /// How many timings of each way have been started.
    started: [usize; 3],
    /// The work between the end of this trial and the next.
    pause: f32,
}

#[derive(Clone, Copy)]
enum Stage {
    /// The kernel has run for this long, which does not yet pay for compiling it.
    WarmingUp(f32),
    Compiling,
    Comparing,
}

impl Choice {
    pub fn new() -> Self {
        let (stage, pause) = (Stage::WarmingUp(0.0), NANOS_TO_SECOND_TRIAL);
        Self {
            way: AtomicU8::new(0),
            is_on_trial: AtomicBool::new(true),
            nanos_to_trial: AtomicU32::new(0),
            trial: Mutex::new(Trial {
                stage,
                len: HOST_LANES,
                samples: Default::default(),
                started: [0; 3],
                pause,
            }),
        }
    }

    /// Notes a launch that should take this long on one thread, or infinitely long if that is not
    /// known. Returns whether it may use batches.
    #[inline]
    pub fn begin_launch(&self, nanos: f32) -> bool {
        let left = f32::from_bits(self.nanos_to_trial.load(Relaxed));
        if left <= 0.0 && !self.is_on_trial.load(Relaxed) {
            self.is_on_trial.store(true, Relaxed);
        } else if nanos.is_finite() {
            self.nanos_to_trial.store((left - nanos).to_bits(), Relaxed);
        }
        self.is_on_trial.load(Relaxed) || self.way() != Way::Native
    }

    #[inline]
    fn way(&self) -> Way {
        WAYS[usize::from(self.way.load(Relaxed))]
    }

    #[inline]
    pub fn next_step(&self) -> Step {
        if !self.is_on_trial.load(Relaxed) {
            return Step::Run(self.way());
        }
        let mut trial = lock(&self.trial);
        match trial.stage {
            Stage::WarmingUp(nanos) if nanos >= WARM_UP_NANOS => {
                trial.stage = Stage::Compiling;
                Step::Compile
            }
            Stage::WarmingUp(_) | Stage::Compiling => Step::Time(Way::Native, trial.len),
            Stage::Comparing => {
                let way =
                    WAYS.into_iter().min_by_key(|&it| trial.started[it as usize]).expect("a way");
                trial.started[way as usize] += 1;
                Step::Time(way, trial.len)
            }
        }
    }

    pub fn note_compiled(&self, has_worked: bool) {
        lock(&self.trial).stage = Stage::Comparing;
        if !has_worked {
            self.decide(Way::Native, f32::INFINITY);
        }
    }

    /// Notes a batched run whose time says nothing, since the code may be about to change.
    pub fn note_failed_speculation(&self, way: Way) {
        let started = &mut lock(&self.trial).started[way as usize];
        *started = started.saturating_sub(1);
    }

    /// Returns whether this ends the trial.
    pub fn note_time(&self, way: Way, len: usize, nanos: f32) -> bool {
        let (mut trial, each) = (lock(&self.trial), nanos / len as f32);
        if way == Way::Native {
            let most = (4 * len).max(trial.len);
            trial.len =
                ((SAMPLE_NANOS / each) as usize).clamp(1, most).next_multiple_of(HOST_LANES);
        }
        match trial.stage {
            Stage::WarmingUp(before) => trial.stage = Stage::WarmingUp(before + nanos),
            Stage::Comparing if self.is_on_trial.load(Relaxed) => {
                trial.samples[way as usize].push(each)
            }
            _ => {}
        }
        let Some(winner) = trial.winner() else { return false };
        self.decide(winner, trial.pause);
        (trial.samples, trial.started) = Default::default();
        trial.pause *= TRIAL_BACKOFF;
        true
    }

    fn decide(&self, way: Way, nanos_to_trial: f32) {
        self.way.store(way as u8, Relaxed);
        self.nanos_to_trial.store(nanos_to_trial.to_bits(), Relaxed);
        self.is_on_trial.store(false, Relaxed);
    }
}

impl Trial {
    fn winner(&mut self) -> Option<Way> {
        let count = self.samples.iter().map(Vec::len).min()?;
        if count < FEW_SAMPLES {
            return None;
        }
        let [native, wide, narrow] = self.samples.each_mut().map(|samples| {
            samples.sort_by(f32::total_cmp);
            samples[samples.len() / 2]
        });
        let (best, batched) =
            if narrow < WINNING_SHARE * wide { (Way::Narrow, narrow) } else { (Way::Wide, wide) };
        let is_clear = batched * CLEAR_FACTOR < native || native * CLEAR_FACTOR < batched;
        let winner = if batched < WINNING_SHARE * native { best } else { Way::Native };
        (is_clear || count >= SAMPLES).then_some(winner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a launch of `len` indices with these times for each, and returns how many were batched.
    fn launch(choice: &Choice, mut len: usize, times: [f32; 3], compiles: bool) -> usize {
        let mut batched = 0;
        let may_batch = choice.begin_launch(times[0] * len as f32);
        while may_batch && len > 0 {
            let (way, done) = match choice.next_step() {
                Step::Compile => (choice.note_compiled(compiles), (Way::Native, 0)).1,
                Step::Run(way) => (way, len),
                Step::Time(way, most) => {
                    choice.note_time(
                        way,
                        most.min(len),
                        times[way as usize] * most.min(len) as f32,
                    );
                    (way, most.min(len))
                }
            };
            batched += if way != Way::Native { done } else { 0 };
            len -= done;
        }
        batched
    }

    const LONG: usize = 10_000_000;

    #[test]
    fn one_long_launch_goes_the_faster_way() {
        assert!(launch(&Choice::new(), LONG, [100.0, 10.0, 10.0], true) > LONG * 9 / 10);
        assert!(launch(&Choice::new(), LONG, [100.0, 300.0, 300.0], true) < LONG / 100);
        assert!(launch(&Choice::new(), LONG, [100.0, 99.0, 99.0], true) < LONG / 100);
    }

    #[test]
    fn narrow_batches_win_only_if_they_are_faster() {
        for (narrow, winner) in [(5.0, Way::Narrow), (10.0, Way::Wide), (500.0, Way::Wide)] {
            let choice = Choice::new();
            launch(&choice, LONG, [100.0, 10.0, narrow], true);
            assert_eq!(choice.way(), winner);
        }
    }

    #[test]
    fn a_kernel_that_hardly_runs_is_not_compiled() {
        let choice = Choice::new();
        assert_eq!(launch(&choice, 1000, [100.0, 1.0, 1.0], true), 0);
        assert!(matches!(lock(&choice.trial).stage, Stage::WarmingUp(_)));
    }

    #[test]
    fn a_kernel_that_does_not_compile_is_not_tried_again() {
        let choice = Choice::new();
        assert_eq!(launch(&choice, LONG, [100.0, 1.0, 1.0], false), 0);
        assert!((0..100).all(|_| !choice.begin_launch(1e12)));
    }

    #[test]
    fn a_later_trial_corrects_an_earlier_one() {
        let choice = Choice::new();
        launch(&choice, LONG, [100.0, 100.0, 100.0], true);
        let later = Vec::from_iter((0..3).map(|_| launch(&choice, LONG, [10.0, 1.0, 1.0], true)));
        assert!(later[2] > LONG * 9 / 10, "{later:?}");
    }
}
