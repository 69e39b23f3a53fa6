//! Runs a graph's passes, side by side where that is the better use of the threads.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use wakeline_core::Result;
use wakeline_core::internal::{LaunchScope, enter_kernel, lock};

use super::pass::{self, Pass};
use super::split::Split;
use super::team::Team;
use super::{Cpu, pace};
use crate::common::{Launch, Schedule, Words};

/// A pass this long and this wide keeps all threads busy by itself.
const NANOS_PER_BUSY_THREAD: f32 = 10_000.0;
const INDICES_PER_BUSY_THREAD: usize = 64;

/// # Safety
/// As for `Backend::replay`.
pub(super) unsafe fn run(
    team: &Arc<Team>,
    schedule: &Schedule<'_, Cpu>,
    answered: &mut dyn FnMut(usize, Words),
) -> Result<()> {
    let launches = schedule.launches();
    let _body = pass::may_emit(&launches).then(enter_kernel);
    let fused = |at: usize| &launches[schedule.passes[at].clone()];
    // SAFETY: the graph's launches were checked, and their views are claimed. Only passes of one
    // wave run at the same time, and those do not race.
    let run = |at: usize| unsafe { Pass::run(team, fused(at)) };
    let mut finish = |at: usize, words: Words| {
        if fused(at).last().is_some_and(|last| last.answers_host()) {
            answered(at, words);
        }
    };
    for wave in &schedule.waves {
        if wave.len() == 1 {
            finish(wave.start, run(wave.start)?);
            continue;
        }
        let (wide, narrow): (Vec<_>, Vec<_>) =
            wave.clone().partition(|&at| is_wide(team, fused(at)));
        for at in wide {
            finish(at, run(at)?);
        }
        let threads = pace::threads(team, narrow.iter().map(|&at| nanos(fused(at))).sum());
        let (scope, outcomes) = (LaunchScope::current(), Mutex::new(Vec::new()));
        team.share(Split::new(narrow.len(), threads, 1, 0), &|pieces| {
            for at in pieces.flatten().map(|place| narrow[place]) {
                let outcome = panic::catch_unwind(AssertUnwindSafe(|| scope.enter(|| run(at))));
                lock(&outcomes).push((at, outcome));
            }
        });
        let mut outcomes = std::mem::take(&mut *lock(&outcomes));
        outcomes.sort_by_key(|(at, _)| *at);
        for (at, outcome) in outcomes {
            finish(at, outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?);
        }
    }
    Ok(())
}

fn nanos(fused: &[&Launch<'_, Cpu>]) -> f32 {
    pace::nanos(pass::identity(fused), fused[0].domain.len)
}

fn is_wide(team: &Team, fused: &[&Launch<'_, Cpu>]) -> bool {
    fused[0].domain.len >= INDICES_PER_BUSY_THREAD * team.size()
        && nanos(fused) >= NANOS_PER_BUSY_THREAD * team.size() as f32
}
