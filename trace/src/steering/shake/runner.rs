//! The runs of `shake`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{env, mem, thread};

use fastrand::Rng;
use wakeline_core::AnyEvent;
use wakeline_core::internal::lock;

use super::report::{self, RunName, SEED};
use super::schedule::{Kinds, Log, Schedule};
use super::shrink::{self, Replay};
use super::spelling::{self, Spelling};
use super::watchdog::{self, Current, Watched};
use crate::steering::gate::{Gate, Rule};
use crate::steering::in_order::{InOrder, Steps};
use crate::steering::passage::Registered;
use crate::steering::tuning::{LEAST_REPLAY_TIMEOUT, REPLAYS, SHAKEN_EVENTS_SHOWN};
use crate::waiting::{DEFAULT_TIMEOUT, scaled};

/// Runs `body` up to `runs` times, and each time lets its threads and tasks take turns at their events in
/// another way. That finds the races which a plain loop seldom hits.
///
/// It steers the threads in this thread's scope, or all threads in a `#[wakeline::test]`. The schedules follow
/// from a seed, which is 0 unless the environment variable `WAKELINE_SHAKE_SEED` gives another.
///
/// ```should_panic
/// use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
/// use wakeline::prelude::*;
///
/// shake(100, || {
///     let (count, scope) = (AtomicU32::new(0), current_scope());
///     let add_one = || scope.enter(|| {
///         let seen = count.load(SeqCst);
///         marker("loaded");
///         count.store(seen + 1, SeqCst);
///     });
///     std::thread::scope(|threads| [threads.spawn(add_one), threads.spawn(add_one)].map(drop));
///     assert_eq!(count.into_inner(), 2);
/// });
/// ```
///
/// # Panics
///
/// If `body` does, with the seed, the run's events, and a short [`force_order!`](crate::force_order) under which
/// it fails again. Also if no run had events from two threads or tasks, since nothing was shaken then.
///
/// If a run emits nothing for 10 seconds and does not end, the same is printed and the process exits.
#[track_caller]
pub fn shake(runs: usize, body: impl FnMut()) {
    shake_with_seed(runs, 0, body);
}

/// Like [`shake`], with another seed in place of 0.
#[track_caller]
pub fn shake_with_seed(runs: usize, seed: u64, mut body: impl FnMut()) {
    if let Err(failure) = with_watchdog(runs, seed, &mut body) {
        panic!("{failure}");
    }
}

#[track_caller]
fn with_watchdog(runs: usize, seed: u64, body: &mut dyn FnMut()) -> Result<(), String> {
    assert!(runs > 0, "`shake(0, ..)` would test nothing");
    let seed = match env::var_os(SEED).unwrap_or_default().to_string_lossy().trim() {
        "" => seed,
        text => text.parse().map_err(|_| format!("{SEED} must be a whole number, not {text:?}"))?,
    };
    let (current, timeout, (running, stop)) =
        (&Current::default(), scaled(DEFAULT_TIMEOUT), mpsc::channel());
    thread::scope(|threads| {
        let _running = running;
        threads.spawn(move || watchdog::watch(current, &stop, timeout));
        Runner { body, current, known: Kinds::new() }.shake(runs, seed)
    })
}

struct Runner<'a> {
    body: &'a mut dyn FnMut(),
    current: &'a Current,
    /// For each kind of event, the most occurrences in one run so far.
    known: Kinds,
}

struct Run {
    /// The message of the body's panic.
    failure: Option<String>,
    log: Log,
    kinds: Kinds,
    has_had_choices: bool,
    time: Duration,
    /// What to say if nothing was shaken.
    advice: String,
}

impl Runner<'_> {
    fn shake(&mut self, runs: usize, seed: u64) -> Result<(), String> {
        let (mut seeds, mut is_shaken, mut advice) = (Rng::with_seed(seed), false, String::new());
        for number in 1..=runs {
            let (name, schedule) = (RunName { number, of: runs, seed }, seeds.u64(..));
            let run = self.run(name, schedule, None);
            if let Some(problem) = &run.failure {
                let report = report::of_run(name, problem, &run.log);
                return Err(format!("{report}{}", self.explain(&run, name, schedule, &report)));
            }
            for (kind, count) in run.kinds {
                let most = self.known.entry(kind).or_default();
                *most = count.max(*most);
            }
            (is_shaken, advice) = (is_shaken || run.has_had_choices, run.advice);
        }
        if !is_shaken {
            return Err(format!(
                "shake had nothing to shake: no run had events from two threads or tasks{advice}\n\
                 help: tasks on one thread take turns only at `emit_async(..).await`"
            ));
        }
        Ok(())
    }

    /// One run under the schedule with this seed. With an `earlier` report, the run only serves to explain that.
    fn run(&mut self, name: RunName, seed: u64, earlier: Option<&str>) -> Run {
        let gate = Gate::new(Schedule::new(seed, &self.known), Duration::MAX, earlier.is_some());
        let (start, shared, earlier) =
            (Instant::now(), Arc::clone(&gate), earlier.map(String::from));
        let failure = self.run_under(&gate, true, move |problem| {
            let log = shared.turnstile.with(|queue| queue.state.rule.log.clone());
            earlier.clone().unwrap_or_else(|| {
                let steps =
                    spelling::steps(&spell(&log[..log.len().min(SHAKEN_EVENTS_SHOWN)]), None);
                let order =
                    format!("\nThis is the order that led there:\n\n{}", report::of_order(&steps));
                report::of_run(name, problem, &log)
                    + if steps.len() == log.len() { &order } else { "" }
            })
        });
        let (time, advice) = (start.elapsed(), gate.advice(""));
        gate.turnstile.with(|queue| {
            let rule = &mut queue.state.rule;
            let (has_had_choices, log, kinds) =
                (rule.has_had_choices(), mem::take(&mut rule.log), mem::take(&mut rule.kinds));
            Run { failure, log, kinds, has_had_choices, time, advice }
        })
    }

    /// Runs the body once, steered by `gate` or only watched by it. Returns the message of its panic.
    fn run_under<R: Rule>(
        &mut self,
        gate: &Arc<Gate<R>>,
        is_steered: bool,
        report: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Option<String> {
        let shared = Arc::clone(gate);
        let watched = Watched {
            activity: Box::new(move || shared.activity.load(Relaxed)),
            report: Box::new(report),
        };
        *lock(self.current) = Some(Arc::new(watched));
        let mut registered = Registered::new(Arc::clone(gate), None);
        if !is_steered {
            registered.bypass();
        }
        let outcome = catch_unwind(AssertUnwindSafe(&mut *self.body));
        gate.turnstile.with(|queue| queue.open());
        drop(registered);
        *lock(self.current) = None;
        let payload = outcome.err()?;
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Some(text.unwrap_or("the body has panicked").trim_end().into())
    }

    /// The end of the report on a failed run: how to make it fail again.
    fn explain(&mut self, failed: &Run, name: RunName, seed: u64, report: &str) -> String {
        let timeout = LEAST_REPLAY_TIMEOUT.max(2 * failed.time);
        let other_run = spell(&self.run(name, seed, Some(report)).log);
        let mut fails = |steps: &[Spelling]| {
            let (gate, report) =
                (Gate::new(InOrder::new(Replay::new(steps)), timeout, true), report.to_owned());
            let has_panicked =
                self.run_under(&gate, !steps.is_empty(), move |_| report.clone()).is_some();
            has_panicked
                && gate.turnstile.with(|queue| {
                    queue.state.failure.is_none() && queue.state.rule.steps.describe_due().is_none()
                })
        };
        if (0..REPLAYS[1]).all(|_| fails(&[])) {
            return "It also fails each time when nothing steers it.".into();
        }
        let events = spell(&failed.log);
        let bare = events.iter().map(Spelling::without_fields).collect();
        let mut candidates =
            vec![spelling::steps(&events, Some(&other_run)), spelling::steps(&events, None), bare];
        candidates.dedup();
        let threads: Vec<_> = failed.log.iter().map(|(thread, _)| *thread).collect();
        match shrink::shortest(candidates, &threads, &mut fails) {
            Some(steps) => format!(
                "It has failed {0} times in {0} with this at the start of the body:\n\n{1}",
                REPLAYS[1],
                report::of_order(&steps)
            ),
            None => "No order of these events makes it fail each time, so it also depends on timing that they do \
                     not show. Emit an event next to each access to the shared state."
                .into(),
        }
    }
}

fn spell(log: &[(usize, Arc<dyn AnyEvent>)]) -> Vec<Spelling> {
    log.iter().map(|(_, event)| Spelling::of(&**event)).collect()
}
