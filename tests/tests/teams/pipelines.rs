//! Team kernels in pipelines and graphs, and under timers, profiles and the tuner.

use wakeline::ErrorKind::KernelFault;
use wakeline::Result;
use wakeline::pipeline::RunsOn;
use wakeline::prelude::*;
use wakeline_tuner::events::{BeginTuning, EndTuning, NewBest};
use wakeline_tuner::{ClosureTarget, Space, Tuner};

use crate::support::{assert_fails_with, holds_only_for};
use crate::{SIZES, sized};

wakeline_tests::both_spaces!(
    a_pipeline_shows_one_launch_for_each_team_kernel,
    a_graph_replays_teams_with_new_arguments,
    teams_keep_their_place_between_launches_that_fuse,
    tiles_of_other_extents_are_not_fused,
    a_lanes_fault_fails_only_its_own_run_of_a_graph,
    timers_and_profiles_count_each_launch_once,
    the_tuner_searches_team_sizes,
);

const ROWS: usize = 9;
const LEN: usize = 70;

#[kernel]
fn count_up(_i: usize, team: Team, row: &mut [u32], step: &u32, factor: u32) {
    team.inclusive_scan(row, Sum, |_, _| *step * factor);
}

#[kernel]
fn last_of(_i: usize, team: Team, row: Row<u32>, len: usize) -> u32 {
    team.reduce(0..len, Max, |k| row[k])
}

#[kernel]
fn add(_i: usize, x: &mut u32, amount: u32) {
    *x += amount;
}

/// Gives `LEN * factor` for each row.
fn count_and_total<E: ExecutionSpace, S: RunsOn<E>>(
    exec: &E,
    scheduler: S,
    size: Option<u32>,
) -> Result<Pipeline<'static, S, u32>> {
    let (rows, steps) = (exec.view_nd("rows", [ROWS, LEN])?, exec.view_from("steps", &[1; ROWS])?);
    Ok((scheduler.schedule())
        .parallel_for("count", 0..ROWS, sized(count_up(&rows, &steps, 1), size))
        .parallel_reduce("total", 0..ROWS, Sum, sized(last_of(&rows, LEN), size)))
}

fn a_pipeline_shows_one_launch_for_each_team_kernel<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let work = count_and_total(exec, exec.scheduler(), None)?;
    let (total, trace) = record_with(|| work.sync_wait());
    assert_eq!(total?, Some((ROWS * LEN) as u32));
    holds_only_for("total", "count", |second| {
        contains_in_order!(
            trace,
            [
                BeginParallelFor { name: "count" },
                !BeginFence,
                BeginParallelReduce { name: second },
                BeginFence,
            ]
        );
    });
    assert_eq!(
        (trace.of::<BeginParallelFor>().count(), trace.of::<BeginFence>().count()),
        (1, 1),
        "{trace}"
    );
    Ok(())
}

fn a_graph_replays_teams_with_new_arguments<E: ExecutionSpace>(exec: &E) -> Result<()> {
    for size in SIZES {
        let work = count_and_total(exec, exec.graph_scheduler(), size)?;
        let (totals, trace) = record_with(|| -> Result<_> {
            let mut graph = work.instantiate()?;
            let (first, again) = (graph.sync_wait()?, graph.sync_wait()?);
            graph.set_argument("count", "factor", 3_u32)?;
            graph.set_argument("total", "len", 11_usize)?;
            Ok([first, again, graph.sync_wait()?])
        });
        assert_eq!(totals?, [LEN, LEN, 3 * 11].map(|it| Some((ROWS * it) as u32)), "{size:?}");
        holds_only_for("sync_wait", "total", |fence| {
            contains_in_order!(trace, [
                GraphCreate { graph: ?graph, root: ?root },
                GraphAddNode { predecessor: ?root, node: ?count },
                GraphAddNode { predecessor: ?count },
                GraphInstantiate { graph: ?graph },
                GraphSubmit { graph: ?graph },
                GraphSubmit { graph: ?graph },
                GraphSubmit { graph: ?graph },
                BeginFence { name: fence },
            ]);
        });
        assert_eq!(
            (trace.of::<GraphAddNode>().count(), trace.of::<BeginParallelFor>().count()),
            (2, 0)
        );
    }
    Ok(())
}

fn teams_keep_their_place_between_launches_that_fuse<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn peak(_i: usize, team: Team, out: &mut u32, row: Row<u32>) {
        *out += team.reduce(0..row.len(), Max, |k| row[k]);
    }

    for scheduler in [exec.graph_scheduler(), exec.graph_scheduler().unfused()] {
        let (rows, x) = (exec.view_nd("rows", [3000, LEN])?, exec.view("x", 3000)?);
        let work = (scheduler.schedule().fill(&x, 1))
            .parallel_for("", 0..3000, add(&x, 1))
            .parallel_for("", 0..3000, count_up(&rows, &x, 5))
            .parallel_for("", 0..3000, peak(&x, &rows).team_size(4))
            .parallel_for("", 0..3000, add(&x, 10))
            .parallel_for("", 0..3000, add(&x, 100));
        let (outcome, report) = profile(|| work.sync_wait());
        assert_eq!(outcome?, Some(()));
        assert_eq!(x.to_vec()?, [2 + 10 * LEN as u32 + 110; 3000]);
        assert_eq!(report.to_string().matches("count_up").count(), 1, "{report}");
    }
    Ok(())
}

fn tiles_of_other_extents_are_not_fused<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn append(_tile: usize, team: Team, tile: Tile<u32>, digit: u32) {
        team.each(tile, |_, x| *x = 10 * *x + digit);
    }

    // Index `i` of each launch has elements that a later index of the launch before has too.
    let (x, len) = (exec.view("x", 15_000)?, 5000);
    let work = (exec.graph_scheduler().schedule())
        .parallel_for("", 0..len, add(&x, 1))
        .parallel_for("", 0..len, append((&x, 2), 2))
        .parallel_for("", 0..len, append((&x, 3), 3));
    work.sync_wait()?;
    assert_eq!(x.to_vec()?, [123, 23, 3].map(|it| vec![it; len]).concat());
    Ok(())
}

fn a_lanes_fault_fails_only_its_own_run_of_a_graph<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let rows = exec.view_from("rows", &[2; ROWS * LEN])?.reshape([ROWS, LEN])?;
    let work = exec.graph_scheduler().schedule();
    let mut graph =
        work.parallel_reduce("peaks", 0..ROWS, Sum, last_of(&rows, LEN + 1)).instantiate()?;
    assert_fails_with(graph.sync_wait(), KernelFault, &["peaks", "index out of bounds"]);
    graph.set_argument("peaks", "len", LEN)?;
    assert_eq!(graph.sync_wait()?, Some(2 * ROWS as u32));
    Ok(())
}

fn timers_and_profiles_count_each_launch_once<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let direct = count_and_total(exec, exec.scheduler(), None)?;
    let graph = count_and_total(exec, exec.graph_scheduler().unfused(), None)?;
    let (mut timer, listener) = (exec.timer(), TimerListener::every(named("total")));
    timer.start();
    let (outcome, report) = profile(|| direct.sync_wait());
    timer.stop();
    outcome?;
    assert_eq!(listener.timing()?.count(), 1);
    let kernels = report.kernel("count")?.total() + report.kernel("total")?.total();
    assert!(!kernels.is_zero() && kernels <= timer.elapsed()?, "{report}");

    let (outcome, report) = profile(|| graph.sync_wait());
    outcome?;
    assert_eq!([report.kernel("count")?.count(), report.kernel("total")?.count()], [1, 1]);
    Ok(())
}

fn the_tuner_searches_team_sizes<E: ExecutionSpace>(exec: &E) -> Result<(), wakeline_tuner::Error> {
    let rows = exec.view_nd("rows", [ROWS, LEN]).unwrap();
    let steps = exec.view_from("steps", &[1; ROWS]).unwrap();
    let space = Space::builder().parameter("lanes", [1, 8, 48, 64]).build()?;
    let mut target = ClosureTarget::new(exec.timer(), |config| {
        let kernel = count_up(&rows, &steps, 1).team_size(config.int("lanes")?);
        Ok(exec.parallel_for("", 0..ROWS, kernel)?)
    })
    .reset(|_| Ok(exec.fill(&rows, 0)?))
    .check(|_| Ok(rows.to_vec()? == Vec::from_iter(1..=LEN as u32).repeat(ROWS)));

    let (report, trace) = record_with(|| Tuner::new(&space).run(&mut target));
    let report = report?;
    assert_eq!(report.ranked().len(), 3, "{report}");
    assert!(report.to_string().contains("a power of two, not 48"), "{report}");
    holds_only_for("count_up", "add", |kernel| {
        contains_in_order!(
            trace,
            [
                BeginTuning { planned: 4 },
                BeginParallelFor { name: kernel },
                NewBest,
                EndTuning { evaluations: 4 },
            ]
        );
    });
    Ok(())
}
