//! The shapes of graphs, and their replay.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use wakeline::ErrorKind::{Conflict, InvalidArgument};
use wakeline::Result;
use wakeline::prelude::*;

use super::{idle, story, story_of};
use crate::kernels::*;
use crate::support::{assert_fails, assert_fails_with, holds_only_for};

wakeline_tests::both_spaces!(
    a_chain_has_the_events_of_its_shape,
    a_functor_is_a_node_named_after_its_kernel,
    diamonds_nest,
    branches_and_hops_stay_in_one_graph,
    a_loop_builds_its_graph_once,
    a_graph_is_replayed_with_new_arguments,
    a_bad_argument_changes_nothing,
    a_number_is_no_argument_for_an_enum,
    unordered_branches_cannot_share_a_written_view,
    a_graph_waits_for_views_from_other_instances,
    a_long_chain_needs_no_deep_stack,
);

fn a_chain_has_the_events_of_its_shape<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[event_set]
    enum Shape {
        GraphCreate,
        GraphAddNode,
        GraphSubmit,
        BeginFence,
    }

    let (x, y, z) = (exec.view_from("x", &[1.0; 3])?, exec.view("y", 3)?, exec.view("z", 3)?);
    let work = (exec.graph_scheduler().schedule())
        .parallel_for("first", 0..3, axpy(&y, &x, 2.0))
        .parallel_for("second", 0..3, axpy(&z, &y, 0.5));
    let events = Recorder::<Shape>::new().record(|| {
        work.sync_wait().unwrap();
    });
    holds_only_for("first", "second", |name| {
        contains_exactly!(events, [
            GraphCreate { graph: ?g, root: ?root, dev_id: exec.id() },
            GraphAddNode { graph: ?g, predecessor: ?root, node: ?a, name },
            GraphAddNode { graph: ?g, predecessor: ?a, dev_id: exec.id() },
            GraphSubmit { graph: ?g, dev_id: exec.id() },
            BeginFence { name: ends_with("sync_wait"), cause: FenceCause::Pipeline },
        ])
    });
    let siblings = pattern![GraphAddNode { predecessor: ?p }, GraphAddNode { predecessor: ?p }];
    assert!(siblings.check(&events).is_err());
    assert_eq!(z.to_vec()?, [1.0; 3]);

    let started = starts_on(exec.graph_scheduler(), just(()).parallel_for("only", 0..3, idle()));
    assert_eq!(story_of(&[exec.id()], started), "C(A) 1<0 S(A) F(A,after dispatch)");
    Ok(())
}

struct Counter<E: ExecutionSpace> {
    total: View<u64, E>,
}

struct SumIndices;

#[kernel]
impl<E: ExecutionSpace> Counter<E> {
    fn sum_indices(_: SumIndices, i: usize, total: Atomic<u64>) {
        total.add(0, i as u64);
    }
}

fn a_functor_is_a_node_named_after_its_kernel<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let counter = Counter { total: exec.shared_view("total", 1)? };
    let work =
        exec.graph_scheduler().schedule().parallel_for("", 0..10, counter.kernel(SumIndices));
    let nodes = Recorder::<GraphAddNode>::new().record(|| assert!(work.sync_wait().is_ok()));
    holds_only_for("sum_indices", "SumIndices", |name| {
        contains_exactly!(nodes, [GraphAddNode { name: ends_with(name) }])
    });
    assert_eq!(counter.total.on_host()?[0], 45);
    Ok(())
}

fn diamonds_nest<E: ExecutionSpace>(exec: &E) {
    let (node, ids) = (|| exec.graph_scheduler().schedule().then(idle()), [exec.id()]);
    let diamond = || node().fork_join((node(), node())).then(idle());
    assert_eq!(story_of(&ids, diamond()), "C(A) 1<0 2<1 3<1 4<[2,3] 5<4 S(A) F(A,sync_wait)");
    assert_eq!(
        story_of(&ids, diamond().fork_join((node(), node())).then(idle())),
        "C(A) 1<0 2<1 3<1 4<[2,3] 5<4 6<5 7<5 8<[6,7] 9<8 S(A) F(A,sync_wait)"
    );
    assert_eq!(
        story_of(&ids, node().fork_join((when_all((node(), node())), node())).then(idle())),
        "C(A) 1<0 2<1 3<1 4<[2,3] 5<1 6<[4,5] 7<6 S(A) F(A,sync_wait)"
    );
    assert_eq!(story_of(&ids, node().fork_join((node(),))), "C(A) 1<0 2<1 S(A) F(A,sync_wait)");
}

fn branches_and_hops_stay_in_one_graph<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [other] = exec.partition()?;
    let (node, ids) = (|| exec.graph_scheduler().schedule().then(idle()), [exec.id(), other.id()]);
    assert_eq!(
        story_of(&ids, when_all((node(), node()))),
        "C(A) 1<0 2<0 3<[1,2] S(A) F(A,after dispatch)"
    );
    let hop = node().continues_on(other.graph_scheduler()).then(idle());
    assert_eq!(story_of(&ids, hop), "C(A) 1<0 2<1 S(A) F(A,sync_wait)");
    let then_direct = node().continues_on(other.scheduler()).then(idle());
    assert_eq!(story_of(&ids, then_direct), "C(A) 1<0 S(A) R(A) W(B) P(B) F(B,sync_wait)");
    Ok(())
}

fn a_loop_builds_its_graph_once<E: ExecutionSpace>(exec: &E) {
    let mut rounds = 0;
    let work = exec.graph_scheduler().schedule().then(idle()).repeat_until(|()| {
        rounds += 1;
        Ok(rounds == 3)
    });
    assert_eq!(
        story_of(&[exec.id()], work),
        format!("C(A) 1<0{}", " S(A) F(A,schedule_from)".repeat(3))
    );
}

fn a_graph_is_replayed_with_new_arguments<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let (x, y) = (exec.view::<u64>("x", 3000)?, exec.view::<u64>("y", 3000)?);
    let work = (exec.graph_scheduler().schedule())
        .parallel_for("add", 0..3000, add(&x, 1))
        .parallel_for("there", 0..3000, reverse_plus_one(&y, &x))
        .parallel_reduce("max", 0..3000, Max, element(&y));
    let (last, told) = story(&[exec.id()], || {
        let mut graph = work.instantiate()?;
        graph.submit()?;
        graph.submit()?;
        // Earlier submissions may still be queued, and must keep their own value.
        graph.set_argument("add", "amount", 100_u64)?;
        graph.submit()?;
        graph.set_argument("add", "amount", 10_u64)?;
        graph.sync_wait()
    });
    assert_eq!(
        (last?, told.as_str()),
        (Some(113), "C(A) 1<0 2<1 3<2 I S(A) S(A) S(A) S(A) F(A,sync_wait)")
    );

    let mut dropped = exec.graph_scheduler().schedule().then(add(&x, 1)).instantiate()?;
    dropped.submit()?;
    drop(dropped);
    assert_eq!(x.to_vec()?[..2], [113, 112]);
    Ok(())
}

fn a_bad_argument_changes_nothing<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 1)?;
    let mut graph = (exec.graph_scheduler().schedule().single("add", add(&y, 1)))
        .single("mixed", add(&y, 10))
        .single("mixed", idle())
        .instantiate()?;
    let message = "cannot set `amount` of \"nobody\": no launch has that label";
    assert_fails(graph.set_argument("nobody", "amount", 5_u64), InvalidArgument, message);
    assert_fails_with(
        graph.set_argument("add", "amount", 5.0),
        InvalidArgument,
        &["`u64`, not `f64`"],
    );
    assert_fails_with(graph.set_argument("add", "y", 5_u64), InvalidArgument, &["by value"]);
    assert_fails_with(graph.set_argument("mixed", "amount", 5_u64), InvalidArgument, &["by value"]);
    graph.sync_wait()?;
    assert_eq!(y.to_vec()?, [11]);
    Ok(())
}

fn a_number_is_no_argument_for_an_enum<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[device]
    #[derive(Debug, Clone, Copy, PartialEq)]
    #[repr(u8)]
    enum State {
        Free,
        Stuck,
    }

    let states = exec.view("states", 2)?;
    let mut graph = exec.graph_scheduler().schedule().fill(&states, State::Free).instantiate()?;
    graph.set_argument("fill", "value", State::Stuck)?;
    let outcome = graph.set_argument("fill", "value", 77_u8);
    assert_fails_with(outcome, InvalidArgument, &["State`, not `u8`"]);
    graph.sync_wait()?;
    assert_eq!(states.to_vec()?, [State::Stuck; 2]);
    Ok(())
}

fn unordered_branches_cannot_share_a_written_view<E: ExecutionSpace>(exec: &E) -> Result<()> {
    fn check<E: ExecutionSpace>(exec: &E, scheduler: impl RunsOn<E>) -> Result<()> {
        let y = exec.view::<u64>("shared", 4)?;
        let writer = |name, view| scheduler.schedule().parallel_for(name, 0..2, add(view, 1));
        let reader = || scheduler.schedule().parallel_reduce("reader", 0..4, Sum, element(&y));
        let message = "\"left\" and \"right\" are in branches with no order between them, and one \
            writes view \"shared\" while the other uses it";
        assert_fails(
            when_all((writer("left", &y), writer("right", &y))).sync_wait(),
            Conflict,
            message,
        );
        let deep = when_all((scheduler.schedule().then(idle()), writer("deep", &y)));
        assert_fails_with(
            when_all((reader(), deep)).sync_wait(),
            Conflict,
            &["\"reader\" and \"deep\""],
        );

        let (low, high) = (y.subview(0..2)?, y.subview(2..4)?);
        let halves = when_all((writer("low", &low), writer("high", &high)));
        assert_eq!(halves.fork_join((reader(), reader())).sync_wait()?, Some((4, 4)));
        Ok(())
    }

    check(exec, exec.scheduler())?;
    check(exec, exec.graph_scheduler())
}

fn a_graph_waits_for_views_from_other_instances<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [other] = exec.partition()?;
    let y = other.view_from("y", &[4_u64])?;
    let work = exec.graph_scheduler().schedule().then(add(&y, 1));
    assert_eq!(story_of(&[exec.id(), other.id()], work), "C(A) 1<0 R(B) W(A) S(A) F(A,sync_wait)");
    assert_eq!(y.to_vec()?, [5]);
    Ok(())
}

fn a_long_chain_needs_no_deep_stack<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 1)?;
    (0..20_000)
        .fold(exec.graph_scheduler().schedule(), |chain, _| chain.then(add(&y, 1)))
        .sync_wait()?;
    assert_eq!(y.to_vec()?, [20_000]);
    Ok(())
}

#[test]
fn independent_branches_run_side_by_side_on_the_cpu() -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let (scheduler, arrived) = (Cpu::in_pool(pool).graph_scheduler(), AtomicUsize::new(0));
    let branch = || {
        scheduler.schedule().then(|_: usize| {
            let (start, _) = (Instant::now(), arrived.fetch_add(1, Relaxed));
            while arrived.load(Relaxed) < 2 {
                assert!(start.elapsed().as_secs() < 60, "the other branch never started");
                std::thread::yield_now();
            }
            marker("met");
        })
    };
    let (outcome, markers) =
        Recorder::<ProfileEvent>::new().record_with(|| when_all((branch(), branch())).sync_wait());
    assert_eq!((outcome?, markers.len()), (Some(((), ())), 2));
    Ok(())
}

#[test]
fn a_closure_can_borrow_the_views_of_earlier_and_later_nodes() -> Result<()> {
    fn check(exec: &Cpu, scheduler: impl RunsOn<Cpu>) -> Result<()> {
        let (x, y) = (exec.view::<u64>("x", 3)?, exec.view::<u64>("y", 3)?);
        let mut graph = (scheduler.schedule().parallel_for("before", 0..3, add(&x, 1)))
            .parallel_for("read", 0..3, writing(&y, |i, y| *y = x.on_host().unwrap()[2 - i]))
            .single("write", |_: usize| x.on_host_mut().unwrap()[0] *= 10)
            .parallel_for("after", 0..3, add(&x, 2))
            .parallel_reduce("sum", 0..3, Sum, dot_of(&x, &y))
            .instantiate()?;
        let (sum, trace) = record_with(|| graph.sync_wait());
        assert_eq!(sum?, Some(12 + 3 + 3));
        // A fence in a closure would seem to come after the later nodes too.
        holds_only_for(1, 2, |fences| contains_times!(trace, BeginFence, fences));
        graph.set_argument("after", "amount", 0_u64)?;
        assert_eq!(graph.sync_wait()?, Some(130 * 4 + 4 * 4 + 4 * 13));
        Ok(())
    }

    #[kernel]
    fn dot_of(_i: usize, x: &u64, y: &u64) -> u64 {
        *x * *y
    }

    let exec = Cpu::new();
    check(&exec, exec.scheduler())?;
    check(&exec, exec.graph_scheduler())
}

#[test]
fn a_graph_with_a_closure_still_guards_its_views() -> Result<()> {
    let exec = Cpu::new();
    let (x, y) = (exec.view::<u64>("x", 1)?, exec.view::<u64>("y", 1)?);
    let start = || exec.graph_scheduler().schedule();
    let borrow = |_: usize| assert_fails_with(y.on_host(), Conflict, &["\"y\""]);
    let branches = (start().then(borrow), start().then(add(&y, 1)));
    let mut graph = start().then(add(&x, 1)).fork_join(branches).instantiate()?;
    graph.sync_wait()?;

    let slice = y.on_host()?;
    assert_fails_with(graph.sync_wait(), Conflict, &["cannot submit the graph", "\"y\""]);
    assert_eq!((x.to_vec()?[0], slice[0]), (1, 1), "no node has run again");
    Ok(())
}

#[test]
fn a_race_is_found_among_many_blocks_of_one_view() -> Result<()> {
    let exec = Cpu::new();
    let y = exec.view::<u64>("y", 3000)?;
    let writer = |label: String, range| {
        exec.graph_scheduler().schedule().single(label, add(&y.subview(range).unwrap(), 1))
    };
    let with = |extra| {
        let blocks = (0..300).map(|at| writer(format!("block {at}"), 10 * at..10 * at + 7));
        when_all(Vec::from_iter(blocks.chain([writer("extra".into(), extra)]))).instantiate()
    };
    drop(with(1507..1510)?);
    for touching in [1506..1510, 1498..1501, 1503..1504, 1497..1510] {
        assert_fails_with(with(touching), Conflict, &["\"block 150\" and \"extra\""]);
    }
    Ok(())
}
