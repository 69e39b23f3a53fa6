//! Runs a graph one wave at a time. A pass that can keep all threads busy runs by itself, and the
//! other passes of its wave run side by side.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use wakeline_core::Result;
use wakeline_core::internal::{LaunchScope, enter_kernel, lock};

use super::pass::{Pass, kernel_key, may_emit};
use super::scheduler::{Split, WorkerPool, expected_nanos, threads_for};
use super::sort_storage::SortStorage;
use super::space::Cpu;
use super::tuning;
use crate::graph::Schedule;
use crate::launch::{Launch, LaunchKind, ScalarWords};

/// # Safety
/// As for `GraphBackend::replay`.
pub(super) unsafe fn run(
    pool: &Arc<WorkerPool>,
    schedule: &Schedule<'_, Cpu>,
    storage: &SortStorage,
    answered: &mut dyn FnMut(usize, ScalarWords),
) -> Result<()> {
    let launches = schedule.launches();
    let _body = may_emit(&launches).then(enter_kernel);
    let fused = |at: usize| &launches[schedule.passes[at].clone()];
    // SAFETY: the graph's launches were checked, and their views are claimed. Only passes of one
    // wave run at the same time, and those do not race. A sort is wide, so it has the storage
    // to itself.
    let run = |at: usize| unsafe { Pass::run(pool, fused(at), storage) };
    let mut finish = |at: usize, words: ScalarWords| {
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
            wave.clone().partition(|&at| is_wide(pool, fused(at)));
        for at in wide {
            finish(at, run(at)?);
        }
        let threads = threads_for(pool, narrow.iter().map(|&at| nanos(fused(at))).sum());
        let (scope, outcomes) = (LaunchScope::current(), Mutex::new(Vec::new()));
        pool.share(Split::new(narrow.len(), threads, 1, 0), &|pieces| {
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
    expected_nanos(kernel_key(fused), fused[0].domain.len)
}

fn is_wide(pool: &WorkerPool, fused: &[&Launch<'_, Cpu>]) -> bool {
    fused[0].kind == LaunchKind::Sort
        || fused[0].domain.len >= tuning::INDICES_PER_BUSY_THREAD * pool.size()
            && nanos(fused) >= tuning::NANOS_PER_BUSY_THREAD * pool.size() as f32
}
