//! Several instances, and several threads.

use std::ops::Range;
use std::thread;

use wakeline::Result;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::holds_only_for;

wakeline_tests::both_spaces!(
    a_view_brings_its_own_wait,
    readers_do_not_wait_for_each_other_but_a_writer_waits_for_all,
    an_earlier_fence_or_wait_makes_another_needless,
    subviews_wait_only_for_uses_of_their_own_elements,
    a_graph_waits_only_for_uses_of_its_own_subviews,
    subviews_of_several_instances_are_ordered_with_the_whole,
    a_view_bounces_between_instances_with_no_fence,
    threads_launch_across_instances_in_opposite_orders,
    many_threads_make_and_drop_instances,
    a_listener_may_launch_and_fence,
);

#[event_set]
enum Order {
    BeginParallelFor,
    BeginParallelReduce,
    Record,
    Wait,
    BeginFence,
}

fn a_view_brings_its_own_wait<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [a, b] = exec.partition()?;
    assert!(a.id() != b.id() && a.id() != exec.id() && a.clone().id() == a.id());
    let y = a.view::<u64>("y", 4)?;
    let (values, trace) = Recorder::<Order>::new().record_with(|| {
        a.parallel_for("first", 0..4, number(&y))?;
        b.parallel_for("second", 0..4, add(&y, 1))?;
        b.parallel_for("third", 0..4, add(&y, 1))?;
        y.to_vec()
    });
    assert_eq!(values?, [2, 3, 4, 5]);
    holds_only_for(b.id(), a.id(), |waiter| {
        contains_exactly!(trace, [
            BeginParallelFor { dev_id: a.id() },
            Record { dev_id: a.id(), event_id: ?mark },
            Wait { dev_id: waiter, event_id: ?mark },
            BeginParallelFor { dev_id: b.id() },
            BeginParallelFor { dev_id: b.id() },
            BeginFence { dev_id: b.id() },
        ])
    });
    Ok(())
}

fn readers_do_not_wait_for_each_other_but_a_writer_waits_for_all<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let [a, b] = exec.partition()?;
    let (x, sums) = (exec.view_from("x", &[1_u64, 2])?, [a.view("a", 1)?, b.view("b", 1)?]);
    exec.fence("set up")?;
    let trace = Recorder::<Order>::new().record(|| {
        for (reader, sum) in [&a, &b].into_iter().zip(&sums) {
            reader.parallel_reduce_into("read", 0..2, Sum, sum, element(&x)).unwrap();
        }
        exec.parallel_for("write", 0..2, add(&x, 10)).unwrap();
    });
    assert_eq!((sums[0].to_vec()?, sums[1].to_vec()?), (vec![3], vec![3]));
    holds_only_for(b.id(), a.id(), |second| {
        contains_exactly!(
            trace,
            [
                repeat(2, [BeginParallelReduce]),
                Record { dev_id: a.id() },
                Wait { dev_id: exec.id() },
                Record { dev_id: second },
                Wait { dev_id: exec.id() },
                BeginParallelFor,
            ]
        )
    });
    Ok(())
}

fn an_earlier_fence_or_wait_makes_another_needless<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let [a, b] = exec.partition()?;
    let waits_after = |between: &dyn Fn() -> Result<()>| -> Result<usize> {
        let y = a.view::<u64>("y", 1)?;
        a.single("first", add(&y, 1))?;
        between()?;
        let waits = Recorder::<Wait>::new().record(|| b.single("second", add(&y, 1)).unwrap());
        assert_eq!(y.to_vec()?, [2]);
        Ok(waits.len())
    };
    assert_eq!(waits_after(&|| a.fence("the producer"))?, 0);
    assert_eq!(waits_after(&|| b.wait_for(&a))?, 0);
    assert_eq!(waits_after(&|| b.fence("the wrong one"))?, 1);
    assert_eq!(waits_after(&|| a.wait_for(&b))?, 1);
    Ok(())
}

fn subviews_wait_only_for_uses_of_their_own_elements<E: ExecutionSpace>(exec: &E) -> Result<()> {
    #[kernel]
    fn raise(_at: [usize; 2], y: &mut u64) {
        *y += 1;
    }

    let [a, b] = exec.partition()?;
    let in_turn = |first: [Range<usize>; 2], second: [Range<usize>; 2]| {
        let y = exec.view_nd::<u64, 2>("y", [10, 10]).unwrap();
        let launch = |on: &E, name, part| {
            let part = y.subview(part).unwrap();
            on.parallel_for(name, part.extents().map(|len| 0..len), raise(&part)).unwrap();
            part.len() as u64
        };
        let (raised, trace) = record_with(|| launch(&a, "a", first) + launch(&b, "b", second));
        assert_eq!(y.to_vec().unwrap().iter().sum::<u64>(), raised);
        trace
    };
    let rows = [5, 4].map(|start| in_turn([0..5, 0..10], [start..10, 0..10]));
    let columns = [5, 4].map(|start| in_turn([0..10, 0..5], [0..10, start..10]));
    for [apart, overlapping] in [&rows, &columns] {
        holds_only_for(apart, overlapping, |trace| {
            concurrent!(trace, BeginParallelFor { name: "a" }, BeginParallelFor { name: "b" })
        });
    }
    Ok(())
}

fn a_graph_waits_only_for_uses_of_its_own_subviews<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let ([a, b], y) = (exec.partition()?, exec.view::<u64>("y", 3)?);
    exec.fence("set up")?;
    a.single("middle", add(&y.subview(1..2)?, 1))?;
    let waits_at = |places: [usize; 2]| -> Result<usize> {
        let [first, second] = places.map(|at| add(&y.subview(at..at + 1).unwrap(), 10));
        let graph = b.graph_scheduler().schedule().single("", first).single("", second);
        let mut graph = graph.instantiate()?;
        Ok(Recorder::<Wait>::new().record(|| graph.submit().unwrap()).len())
    };
    assert_eq!((waits_at([0, 2])?, waits_at([0, 1])?), (0, 1));
    assert_eq!(y.to_vec()?, [20, 11, 10]);
    Ok(())
}

fn subviews_of_several_instances_are_ordered_with_the_whole<E: ExecutionSpace>(
    exec: &E,
) -> Result<()> {
    let (instances, len) = (exec.partition::<3>()?, 3000);
    let (x, y) = (exec.view::<u64>("x", len)?, exec.view::<u64>("y", len)?);
    let (mut expected, mut random) = ([vec![0; len], vec![0; len]], 1_usize);
    let mut below = |bound: usize| {
        random = random.wrapping_mul(1_103_515_245).wrapping_add(12_345);
        (random >> 16) % bound
    };
    for round in 0..300 {
        let (count, on) = ([1000, 1000, 500, len][below(4)], &instances[below(3)]);
        let [to, from] = [(); 2].map(|()| 500 * below((len - count) / 500 + 1));
        let (written, read) = (below(2), [&x, &y]);
        let (target, source) = (read[written], read[1 - written].subview(from..from + count)?);
        on.parallel_for("", 0..count, reverse_plus_one(&target.subview(to..to + count)?, &source))?;
        for i in 0..count {
            expected[written][to + i] = expected[1 - written][from + count - 1 - i] + 1;
        }
        if round % 37 == 0 {
            on.fence("lets finished uses be forgotten")?;
        }
    }
    assert_eq!([x.to_vec()?, y.to_vec()?], expected);
    Ok(())
}

fn a_view_bounces_between_instances_with_no_fence<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let ([a, b], len) = (exec.partition()?, 20_000);
    let (x, y) = (a.view::<u64>("x", len)?, b.view::<u64>("y", len)?);
    a.parallel_for("number", 0..len, number(&x))?;
    for _ in 0..100 {
        b.parallel_for("there", 0..len, reverse_plus_one(&y, &x))?;
        a.parallel_for("back", 0..len, reverse_plus_one(&x, &y))?;
    }
    assert!(x.to_vec()?.into_iter().eq(200..200 + len as u64));
    Ok(())
}

fn threads_launch_across_instances_in_opposite_orders<E: ExecutionSpace>(exec: &E) -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let (instances, y) = (exec.partition::<2>()?, exec.view::<u64>("y", 2000)?);
    thread::scope(|scope| {
        for thread in 0..8 {
            let (instances, y) = (&instances, &y);
            scope.spawn(move || {
                for round in 0..40 {
                    let instance = &instances[(thread + round) % 2];
                    instance.parallel_for("add", 0..2000, add(y, 1)).unwrap();
                    if round % 10 == thread {
                        let seen = y.to_vec().unwrap();
                        assert!(
                            seen.iter().all(|&it| it == seen[0]),
                            "a launch was seen half done"
                        );
                    }
                }
            });
        }
    });
    assert_eq!(y.to_vec()?, [320; 2000]);
    Ok(())
}

fn many_threads_make_and_drop_instances<E: ExecutionSpace>(exec: &E) {
    if wakeline_tests::ran_alone() {
        return;
    }
    let sum_on_a_new_instance = |len: usize| {
        let [own] = exec.partition().unwrap();
        (own.id(), own.parallel_reduce("sum", 0..len, Sum, position()).unwrap())
    };
    let results = thread::scope(|scope| {
        let threads: Vec<_> =
            (1..=64).map(|len| scope.spawn(move || sum_on_a_new_instance(len))).collect();
        Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()))
    });
    assert!(results.iter().map(|it| it.1).eq((1..=64).map(|len| len * (len - 1) / 2)));
    assert_eq!(results.iter().map(|it| it.0).collect::<std::collections::HashSet<_>>().len(), 64);
}

fn a_listener_may_launch_and_fence<E: ExecutionSpace>(exec: &E) -> Result<()> {
    let y = exec.view::<u64>("y", 1)?;
    let (inner, shared) = (exec.clone(), y.clone());
    let listening = listen(move |begin: &BeginParallelFor| {
        if begin.name == "outer" {
            inner.single("inner", add(&shared, 10)).unwrap();
            inner.fence("inside a listener").unwrap();
        }
    });
    exec.single("outer", add(&y, 1))?;
    drop(listening);
    assert_eq!(y.to_vec()?, [11]);
    Ok(())
}
