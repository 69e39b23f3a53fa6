//! Each source of order, beside the same program without it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wakeline::prelude::*;

use crate::support::Order::{After, Before, Concurrent, Neither, Unknown};
use crate::support::*;

/// The order of a kernel on instance 1 and one on instance 2, with `between` between them.
fn of_kernels(between: impl FnOnce()) -> Order {
    let trace = record(|| {
        kernel("a", 1);
        between();
        kernel("b", 2);
    });
    order(&trace, "a", "b")
}

#[test]
fn an_instance_runs_its_work_in_order() {
    let trace = record(|| {
        [("a", 1), ("b", 2), ("c", 1)].into_iter().for_each(|(name, on)| kernel(name, on))
    });
    assert_eq!(order(&trace, "a", "c"), Before);
    assert_eq!(order(&trace, "c", "a"), After);
    assert_eq!(order(&trace, "a", "b"), Concurrent);
}

#[test]
fn a_fence_orders_only_its_own_instance() {
    assert_eq!(of_kernels(|| fence(1)), Before);
    assert_eq!(of_kernels(|| fence(2)), Concurrent);
    assert_eq!(of_kernels(|| Thread::new().run(|| fence(1))), Unknown);
    assert_eq!(of_kernels(|| emit(BeginFence { dev_id: 1, ..BeginFence::default() })), Concurrent);
}

#[test]
fn a_wait_follows_its_own_record() {
    assert_eq!(of_kernels(|| hand_over(1, 2)), Before);
    assert_eq!(of_kernels(|| hand_over(1, HOST)), Before);
    assert_eq!(of_kernels(|| hand_over(2, 1)), Concurrent);
    assert_eq!(of_kernels(|| hand_over(1, 3)), Concurrent);
    let relay = |hops: [(u32, u32); 2]| {
        of_kernels(|| hops.into_iter().for_each(|(from, to)| hand_over(from, to)))
    };
    assert_eq!(relay([(1, 3), (3, 2)]), Before);
    assert_eq!(relay([(3, 2), (1, 3)]), Concurrent);
}

#[test]
fn a_record_does_not_cover_later_work() {
    let trace = record(|| {
        kernel("early", 1);
        emit(Record { dev_id: 1, event_id: 70 });
        kernel("late", 1);
        emit(Wait { dev_id: 2, event_id: 70 });
        kernel("reader", 2);
        marker("host");
    });
    assert_eq!(order(&trace, "early", "reader"), Before);
    assert_eq!(order(&trace, "late", "reader"), Concurrent);
    assert_eq!(order(&trace, "early", "host"), Concurrent);
}

#[test]
fn the_host_comes_before_what_it_launches_but_does_not_wait() {
    let trace = record(|| {
        marker("before");
        kernel("work", 1);
        marker("after");
    });
    assert_eq!(order(&trace, "before", "work"), Before);
    assert_eq!(order(&trace, "work", "after"), Concurrent);
    assert_eq!(order(&trace, "before", "after"), Before);
}

#[test]
fn a_read_back_is_complete_at_its_end_and_an_upload_is_not() {
    let copy = |inside: fn()| {
        record(|| {
            emit(BeginDeepCopy { dev_id: 1, event_id: 70, ..BeginDeepCopy::default() });
            inside();
            emit(EndDeepCopy { event_id: 70 });
            marker("use");
        })
    };
    let (read_back, upload) = (copy(|| fence(1)), copy(|| ()));
    happens_before!(read_back, BeginDeepCopy, ProfileEvent);
    concurrent!(upload, BeginDeepCopy, ProfileEvent);
    assert!(pattern![BeginDeepCopy, ProfileEvent].check_concurrent(&read_back).is_err());
    assert!(pattern![BeginDeepCopy, ProfileEvent].check_happens_before(&upload).is_err());
}

#[test]
fn reductions_and_scans_are_work() {
    let trace = record(|| {
        emit(BeginParallelReduce { dev_id: 1, ..BeginParallelReduce::default() });
        emit(BeginParallelScan { dev_id: 2, ..BeginParallelScan::default() });
    });
    concurrent!(trace, BeginParallelReduce, BeginParallelScan);
    assert!(pattern![BeginParallelReduce, BeginParallelScan].check_happens_before(&trace).is_err());
}

#[test]
fn threads_are_ordered_by_a_record_on_the_host() {
    let trace = record(|| {
        marker("sent");
        emit(Record { dev_id: HOST, event_id: 70 });
        Thread::new().run(|| {
            marker("early");
            emit(Wait { dev_id: HOST, event_id: 70 });
            marker("received");
        });
    });
    assert_eq!(order(&trace, "sent", "received"), Before);
    assert_eq!(order(&trace, "sent", "early"), Unknown);
}

#[test]
fn threads_that_a_join_could_order_are_not_called_concurrent() {
    let trace = record(|| {
        marker("before");
        kernel("here", 1);
        let scope = current_scope();
        let work = || {
            marker("inside");
            kernel("there", 2);
        };
        std::thread::spawn(move || scope.enter(work)).join().unwrap();
        marker("after");
    });
    assert_eq!(order(&trace, "before", "inside"), Unknown);
    assert_eq!(order(&trace, "inside", "after"), Unknown);
    assert_eq!(order(&trace, "before", "there"), Unknown);
    // Nobody waits for the work, so no order between the threads could order it.
    assert_eq!(order(&trace, "here", "there"), Concurrent);
    assert_eq!(order(&trace, "there", "after"), Concurrent);
}

#[test]
fn what_a_kernel_emits_is_not_called_concurrent_with_what_the_kernel_follows() {
    let trace = record(|| {
        marker("before");
        kernel("earlier", 1);
        kernel("elsewhere", 2);
        begin("emitter", 1, 70);
        marker("on the caller");
        Thread::new().run(|| marker("on a worker"));
        emit(EndParallelFor { event_id: 70 });
        marker("after");
    });
    assert_eq!(order(&trace, "before", "on a worker"), Unknown);
    assert_eq!(order(&trace, "on a worker", "after"), Unknown);
    assert_eq!(order(&trace, "earlier", "on a worker"), Unknown);
    assert_eq!(order(&trace, "earlier", "on the caller"), Unknown);
    assert_eq!(order(&trace, "elsewhere", "on a worker"), Concurrent);
    assert_eq!(order(&trace, "emitter", "after"), Concurrent);
}

#[test]
fn a_node_may_have_emitted_what_follows_its_submit() {
    let trace = record(|| {
        Graph::diamond(0).submit(1);
        marker("perhaps from the bottom node");
    });
    assert_eq!(order(&trace, "top", "perhaps from the bottom node"), Unknown);
}

#[test]
fn a_launch_that_another_thread_overlaps_passes_neither_assertion() {
    let trace = record(|| {
        begin("slow", 1, 70);
        Thread::new().run(|| kernel("during", 1));
        emit(EndParallelFor { event_id: 70 });
        Thread::new().run(|| kernel("after", 1));
    });
    assert_eq!(order(&trace, "slow", "during"), Neither);
    assert_eq!(order(&trace, "slow", "after"), Before);
    assert_eq!(order(&trace, "during", "after"), Before);
}

#[test]
fn nodes_follow_their_edges_within_each_submission() {
    for submissions in [1, 3] {
        let trace = record(|| {
            let graph = Graph::diamond(0);
            (0..submissions).for_each(|_| graph.submit(1));
        });
        assert_eq!(order(&trace, "top", "bottom"), Before);
        assert_eq!(order(&trace, "right", "bottom"), Before);
        assert_eq!(order(&trace, "left", "right"), Concurrent);
        happens_before!(trace, GraphAddNode { name: "left" | "right" }, GraphAddJoin);
    }
}

#[test]
fn nodes_take_the_place_of_each_submit() {
    let trace = record(|| {
        let graph = Graph::diamond(0);
        kernel("first", 1);
        graph.submit(1);
        kernel("between", 1);
        kernel("elsewhere", 2);
        graph.submit(1);
        kernel("last", 1);
    });
    assert_eq!(order(&trace, "first", "left"), Before);
    assert_eq!(order(&trace, "left", "last"), Before);
    assert_eq!(order(&trace, "left", "between"), Neither);
    assert_eq!(order(&trace, "left", "elsewhere"), Concurrent);
}

#[test]
fn nodes_of_two_graphs_are_ordered_by_their_submits() {
    let twice = |second_on| {
        record(|| {
            Graph::diamond(0).submit(1);
            Graph::diamond(1).submit(second_on);
        })
    };
    assert_eq!(order(&twice(2), "left", "right"), Concurrent);
    assert_eq!(order(&twice(1), "left", "right"), Neither);
    assert_eq!(order(&twice(1), "top", "bottom"), Neither);
    happens_before!(twice(1), GraphAddNode { graph: 0 }, GraphAddNode { graph: 1 });
}

#[test]
fn every_match_counts() {
    let run = |names: &[(&str, u32)]| {
        order(&record(|| names.iter().for_each(|&(name, on)| kernel(name, on))), "a", "b")
    };
    assert_eq!(run(&[("a", 1), ("a", 1), ("b", 1), ("b", 1)]), Before);
    assert_eq!(run(&[("a", 1), ("b", 1), ("a", 1), ("b", 1)]), Neither);
    assert_eq!(run(&[("a", 2), ("a", 1), ("b", 1)]), Neither);
    assert_eq!(run(&[("a", 1), ("b", 1), ("b", 2)]), Neither);
    assert_eq!(run(&[("a", 1), ("b", 2), ("a", 1), ("b", 3)]), Concurrent);
}

#[test]
fn a_part_chooses_the_matches_and_keeps_the_order() {
    let trace = record(|| {
        for _ in 0..2 {
            let _round = region("round");
            kernel("a", 1);
            hand_over(1, 2);
            kernel("b", 2);
        }
    });
    assert_eq!(order(&trace, "a", "b"), Neither);
    for round in trace.regions("round") {
        let kernels = round.only::<BeginParallelFor>();
        happens_before!(kernels, BeginParallelFor { name: "a" }, BeginParallelFor { name: "b" });
        let steps = pattern![BeginParallelFor { name: "a" }, BeginParallelFor { name: "b" }];
        assert!(steps.check_concurrent(&kernels).is_err());
    }
}

#[test]
fn the_macros_take_guards_and_panic_with_the_message() {
    let trace = record(|| {
        [("a", 1), ("b", 2), ("c", 1)].into_iter().for_each(|(name, on)| kernel(name, on))
    });
    let other = 2;
    concurrent!(&trace, BeginParallelFor { dev_id: ?id } if id != other, BeginParallelFor { dev_id: other },);

    let message = |run: &dyn Fn()| {
        *catch_unwind(AssertUnwindSafe(run)).unwrap_err().downcast::<String>().unwrap()
    };
    let before = message(&|| {
        happens_before!(
            trace,
            BeginParallelFor { name: "a" },
            BeginParallelFor { name: "b" },
            "on {other}"
        );
    });
    assert!(before.starts_with("happens_before! failed: on 2\n"), "{before}");
    let beside = message(&|| {
        concurrent!(trace, BeginParallelFor { name: "a" }, BeginParallelFor { name: "c" });
    });
    assert!(beside.starts_with("concurrent! failed: "), "{beside}");
}

#[test]
fn a_fence_in_a_closure_does_not_cover_the_launch_that_runs_it() {
    let [exec, other] = Cpu::new().partition().unwrap();
    let trace = record(|| {
        other.single("elsewhere", |_: usize| ()).unwrap();
        let fence_both = |_: usize| [&exec, &other].iter().for_each(|it| it.fence("in").unwrap());
        exec.single("outer", fence_both).unwrap();
        marker("unfenced");
        exec.fence("out").unwrap();
        marker("fenced");
    });
    let passes = |launch: &str, mark: &str| {
        let claim = || {
            happens_before!(trace, BeginParallelFor { name: launch }, ProfileEvent { name: mark });
        };
        catch_unwind(AssertUnwindSafe(claim)).is_ok()
    };
    assert!(passes("outer", "fenced") && passes("elsewhere", "unfenced"));
    assert!(!passes("outer", "unfenced"));
}
