//! Closures, and how the CPU space shares a rayon pool.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use wakeline::ErrorKind::Conflict;
use wakeline::Result;
use wakeline::prelude::*;

use crate::kernels::*;
use crate::support::{assert_fails_with, rough};

fn pool(threads: usize) -> Arc<ThreadPool> {
    let named = ThreadPoolBuilder::new().thread_name(|at| format!("own-{at}"));
    Arc::new(named.num_threads(threads).build().unwrap())
}

/// Returns once `count` threads have called it, which shows that they ran side by side.
fn meet(arrived: &AtomicUsize, count: usize) {
    arrived.fetch_add(1, Relaxed);
    let start = Instant::now();
    while arrived.load(Relaxed) < count {
        assert!(start.elapsed().as_secs() < 60, "no other thread came");
        thread::yield_now();
    }
}

#[test]
fn closures_borrow_and_take_every_kind_of_launch() -> Result<()> {
    let (exec, weights) = (Cpu::new(), vec![3_u32, 1, 2]);
    let table = exec.view_nd::<u32, 2>("table", [2, 3])?;
    exec.parallel_for("table", [0..2, 0..3], writing(&table, |[i, j], it| *it = weights[j] << i))?;
    let (cells, sums) = (table.on_host()?, exec.view("sums", 6)?);
    exec.parallel_scan("sums", 0..6, Sum, Inclusive(&sums), |i: usize| cells[i])?;
    assert_eq!(sums.to_vec()?, [3, 4, 6, 12, 14, 18]);
    let halve = writing(&sums, |_, it| std::mem::replace(it, *it / 2));
    assert_eq!(exec.parallel_reduce("halve", 0..6, Max, halve)?, 18);
    assert_eq!(sums.to_vec()?, [1, 2, 3, 6, 7, 9]);
    Ok(())
}

#[test]
fn a_few_slow_indices_are_shared_with_the_given_pool() -> Result<()> {
    let (exec, arrived, names) =
        (Cpu::in_pool(pool(3)), AtomicUsize::new(0), Mutex::new(HashSet::new()));
    let sum = exec.parallel_reduce("slow", 0..3, Sum, |i: usize| {
        names.lock().unwrap().insert(thread::current().name().unwrap().to_owned());
        meet(&arrived, 3);
        i
    })?;
    assert_eq!((sum, exec.threads()), (3, 3));
    assert_eq!(names.lock().unwrap().iter().filter(|name| name.starts_with("own-")).count(), 2);
    Ok(())
}

#[test]
fn floats_have_the_same_bits_at_every_thread_count() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    for len in [700, 5003, 600_011] {
        let bits_with = |threads| -> Result<HashSet<(u64, Vec<u64>)>> {
            let exec = Cpu::in_pool(pool(threads));
            let (x, out) = (exec.view_from("x", &rough(len))?, exec.view("out", len)?);
            // A thread that has not timed a kernel splits it differently from one that has.
            let twice = || {
                (0..2)
                    .map(|_| {
                        exec.parallel_scan("scan", 0..len, Sum, Exclusive(&out), element(&x))?;
                        let sum = exec.parallel_reduce("sum", 0..len, Sum, element(&x))?;
                        Ok((
                            f64::to_bits(sum),
                            out.to_vec()?.into_iter().map(f64::to_bits).collect(),
                        ))
                    })
                    .collect()
            };
            thread::scope(|scope| scope.spawn(twice).join().unwrap())
        };
        let alone = bits_with(1)?;
        assert!(
            alone.len() == 1 && bits_with(2)? == alone && bits_with(8)? == alone,
            "at length {len}"
        );
    }
    Ok(())
}

#[test]
fn a_launch_finishes_while_every_worker_is_blocked() -> Result<()> {
    let (pool, blocked) = (pool(2), Arc::new(Barrier::new(3)));
    let theirs = Arc::clone(&blocked);
    pool.spawn_broadcast(move |_| _ = (theirs.wait(), theirs.wait()));
    blocked.wait();
    let sum = Cpu::in_pool(pool).parallel_reduce("alone", 0..1 << 20, Sum, position());
    blocked.wait();
    assert_eq!(sum?, (1 << 19) * ((1 << 20) - 1));
    Ok(())
}

#[kernel]
fn tally(i: usize, counts: Atomic<u32>, sums: Atomic<f64>) {
    counts.add(i % counts.len(), 1);
    sums.add(i % 2, 0.5);
}

#[test]
fn the_caller_scans_and_counts_the_shares_of_blocked_workers() -> Result<()> {
    let (pool, blocked, len) = (pool(4), Arc::new(Barrier::new(3)), 150_000);
    // Two workers stay free, so one launch has shares with a helper and shares without.
    for theirs in [Arc::clone(&blocked), Arc::clone(&blocked)] {
        pool.spawn(move || _ = (theirs.wait(), theirs.wait()));
    }
    blocked.wait();
    let exec = Cpu::in_pool(pool);
    let (out, counts, sums) =
        (exec.view("out", len)?, exec.view("counts", 3)?, exec.view("sums", 2)?);
    exec.parallel_scan("scan", 0..len, Sum, Exclusive(&out), |_: usize| 1_usize)?;
    exec.parallel_for("tally", 0..len, tally(&counts, &sums))?;
    blocked.wait();
    assert!(out.to_vec()?.into_iter().eq(0..len));
    assert_eq!((counts.to_vec()?, sums.to_vec()?), (vec![50_000; 3], vec![37_500.0; 2]));
    Ok(())
}

#[test]
fn a_panic_in_one_share_of_a_scan_releases_the_threads_that_wait_for_it() -> Result<()> {
    let (exec, len) = (Cpu::in_pool(pool(3)), 60_000);
    let out = exec.view::<usize>("out", len)?;
    let failing = |i: usize| if i == 19_000 { panic!("on purpose") } else { i };
    let scan = || exec.parallel_scan("doomed", 0..len, Sum, Inclusive(&out), failing);
    let message = catch_unwind(AssertUnwindSafe(scan)).unwrap_err().downcast::<String>().unwrap();
    assert_eq!(*message, "kernel \"doomed\" failed: on purpose");
    Ok(())
}

#[test]
fn readers_on_many_threads_never_see_half_of_a_write() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let exec = Cpu::in_pool(pool(1));
    let y = exec.view::<u64>("y", 64)?;
    let read = || {
        let sums = (0..2000).map(|_| exec.parallel_reduce("sum", 0..64, Sum, element(&y)).unwrap());
        assert_eq!(sums.filter(|sum| sum % 64 != 0).count(), 0);
    };
    let write = || (0..2000).for_each(|_| exec.parallel_for("add", 0..64, add(&y, 1)).unwrap());
    thread::scope(|scope| {
        (0..3).for_each(|_| drop(scope.spawn(read)));
        (0..2).for_each(|_| drop(scope.spawn(write)));
    });
    assert_eq!(y.to_vec()?, [4000; 64]);
    Ok(())
}

#[test]
fn the_pools_other_jobs_run_beside_a_loop_of_launches() {
    if wakeline_tests::ran_alone() {
        return;
    }
    for threads in [1, 2] {
        let (pool, is_done) = (pool(threads), AtomicBool::new(false));
        let exec = Cpu::in_pool(Arc::clone(&pool));
        thread::scope(|scope| {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    exec.parallel_reduce("busy", 0..20_000, Sum, position()).unwrap();
                }
            });
            let sums = (0..20).map(|_| pool.install(|| (0..1000).into_par_iter().sum::<u32>()));
            let sums: Vec<_> = sums.collect();
            is_done.store(true, Relaxed);
            assert_eq!(sums, [499_500; 20]);
        });
    }
}

#[test]
fn rayon_jobs_launch_on_one_instance_and_one_view() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let exec = Cpu::in_pool(pool(3));
    let y = exec.view::<u64>("y", 5000)?;
    pool(4).install(|| {
        (0..200).into_par_iter().try_for_each(|_| exec.parallel_for("add", 0..5000, add(&y, 1)))
    })?;
    assert_eq!(y.to_vec()?, [200; 5000]);
    Ok(())
}

#[test]
fn a_nested_launch_runs_unless_it_conflicts() -> Result<()> {
    let exec = Cpu::in_pool(pool(3));
    let (y, arrived) = (exec.view::<u64>("y", 2)?, AtomicUsize::new(0));
    let outer = writing(&y, |i, it| {
        meet(&arrived, 2);
        *it = exec.parallel_reduce("inner", 0..100 * (i + 1), Sum, position()).unwrap();
        assert_fails_with(
            exec.single("clash", add(&y, 1)),
            Conflict,
            &["\"clash\"", "\"y\"", "nested"],
        );
    });
    exec.parallel_for("outer", 0..2, outer)?;
    assert_eq!(y.to_vec()?, [4950, 19_900]);
    Ok(())
}

/// Fails, where a deadlock would hang the suite.
fn within_a_minute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(work()));
    receiver.recv_timeout(Duration::from_secs(60)).expect("it should finish")
}

#[wakeline::test]
fn a_worker_that_a_closure_waits_for_gives_up_on_the_launch_s_view() {
    for is_in_a_graph in [false, true] {
        within_a_minute(move || {
            let (exec, pool) = (Cpu::in_pool(pool(1)), pool(2));
            let y = exec.view::<u64>("y", 1).unwrap();
            let read = |_| assert_fails_with(y.to_vec(), Conflict, &["\"y\"", "rayon worker"]);
            let body = writing(&y, |_, _| pool.install(|| (0..100).into_par_iter().for_each(read)));
            match is_in_a_graph {
                true => exec.graph_scheduler().schedule().single("", body).sync_wait().map(drop),
                false => exec.single("", body),
            }
        })
        .unwrap();
    }
}

#[wakeline::test]
fn a_closure_gets_its_pool_back_from_jobs_that_wait_for_its_view() -> Result<()> {
    let found = within_a_minute(|| {
        let (exec, pool, arrived) = (Cpu::in_pool(pool(1)), pool(2), Arc::new(AtomicUsize::new(0)));
        let y = exec.view::<u64>("y", 1)?;
        let body = writing(&y, |_, it| {
            let (y, theirs) = (y.clone(), Arc::clone(&arrived));
            pool.spawn_broadcast(move |_| _ = (meet(&theirs, 3), y.to_vec()));
            meet(&arrived, 3);
            *it = pool.install(|| (0..100).into_par_iter().sum());
        });
        exec.single("", body)?;
        y.to_vec()
    });
    assert_eq!(found?, [4950]);
    Ok(())
}

#[wakeline::test]
fn workers_take_turns_with_closures_that_end() -> Result<()> {
    let exec = Cpu::in_pool(pool(2));
    let y = exec.view::<u64>("y", 50)?;
    let bump = |_| exec.parallel_for("bump", 0..50, writing(&y, |_, it| *it += 1));
    pool(4).install(|| (0..200).into_par_iter().try_for_each(bump))?;
    assert_eq!(y.to_vec()?, [200; 50]);
    Ok(())
}

#[wakeline::test]
fn a_job_that_a_closure_s_worker_takes_waits_its_turn_behind_kernels() -> Result<()> {
    const LEN: usize = 1 << 22;
    let (exec, pool, start) = (Cpu::in_pool(pool(1)), pool(1), Barrier::new(2));
    let (x, mut taken) = (exec.view::<u64>("x", LEN)?, Ok(()));
    thread::scope(|threads| {
        let writer = threads.spawn(|| {
            start.wait();
            (0..3).try_for_each(|_| exec.parallel_for("long", 0..LEN, add(&x, 1)))
        });
        let job = || {
            start.wait();
            while !writer.is_finished() {
                exec.single("short", add(&x, 1))?;
                thread::sleep(Duration::from_micros(100));
            }
            Ok(())
        };
        pool.scope(|jobs| {
            jobs.spawn(|_| taken = job());
            exec.single("yield", |_: usize| _ = rayon::yield_now())
        })?;
        writer.join().unwrap()
    })?;
    taken
}

#[wakeline::test]
fn a_scan_s_closure_may_let_its_worker_take_other_jobs() -> Result<()> {
    const LEN: usize = 100_000;
    let sums = within_a_minute(|| {
        let (pool, blocked) = (pool(2), Arc::new(Barrier::new(2)));
        let theirs = Arc::clone(&blocked);
        // With the other worker away, the launching one finds its own call for help.
        pool.spawn(move || _ = (theirs.wait(), theirs.wait()));
        blocked.wait();
        let exec = Cpu::in_pool(Arc::clone(&pool));
        let out = exec.view::<f64>("out", LEN)?;
        let one = |_: usize| rayon::yield_now().map_or(0.0, |_| 1.0);
        pool.install(|| exec.parallel_scan("scan", 0..LEN, Sum, Exclusive(&out), one))?;
        blocked.wait();
        out.to_vec()
    });
    assert!(sums?.into_iter().eq((0..LEN).map(|i| i as f64)));
    Ok(())
}

#[test]
fn a_recording_hears_its_workers_and_no_other_job() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let pool = pool(4);
    let exec = Cpu::in_pool(Arc::clone(&pool));
    let launch = |name: &str| {
        exec.parallel_for(name, 0..8, |_: usize| {
            thread::sleep(Duration::from_micros(50));
            marker(name);
        })
    };
    pool.install(|| {
        (0..100).into_par_iter().for_each(|job| {
            let name = format!("job {job}");
            if job % 2 == 0 {
                return launch(&name).unwrap();
            }
            let markers = Recorder::<ProfileEvent>::new().record(|| launch(&name).unwrap());
            // The pool's other jobs cannot be told from work for this recording.
            let markers = markers.assume_complete();
            contains_exactly!(markers, [repeat(8, [ProfileEvent { name: name.as_str() }])]);
        });
    });
}

#[test]
fn a_closures_panic_reaches_the_caller_with_its_label_from_any_thread() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let exec = Cpu::in_pool(pool(2));
    let y = exec.view::<u64>("y", 2)?;
    let launch = |is_on_a_worker: bool| {
        let (caller, arrived) = (thread::current().id(), AtomicUsize::new(0));
        let body = writing(&y, |_, _| {
            meet(&arrived, 2);
            assert!((thread::current().id() != caller) != is_on_a_worker, "on purpose");
        });
        let (panic, trace) = record_with(|| {
            catch_unwind(AssertUnwindSafe(|| exec.parallel_for("doomed", 0..2, body)))
        });
        contains_exactly!(trace, [BeginParallelFor, EndParallelFor]);
        panic.unwrap_err().downcast::<String>().unwrap()
    };
    for is_on_a_worker in [false, true] {
        // On a new thread, so that an earlier timing cannot keep the launch on the caller.
        let message = thread::scope(|scope| scope.spawn(|| launch(is_on_a_worker)).join().unwrap());
        assert_eq!(*message, "kernel \"doomed\" failed: on purpose");
        exec.fill(&y, 0)?;
    }
    exec.parallel_for("add", 0..2, add(&y, 1))?;
    assert_eq!(y.to_vec()?, [1, 1]);
    Ok(())
}

#[test]
fn a_panic_in_a_listener_leaves_the_space_usable() -> Result<()> {
    let exec = Cpu::new();
    let y = exec.view::<u64>("y", 1)?;
    let panics = || catch_unwind(AssertUnwindSafe(|| exec.single("add", add(&y, 1)))).is_err();
    let at_begin = listen(|_: &BeginParallelFor| panic!("on purpose"));
    assert!(panics());
    drop(at_begin);
    let at_end = listen(|_: &EndParallelFor| panic!("on purpose"));
    assert!(panics());
    drop(at_end);
    assert!(!panics());
    assert_eq!(y.to_vec()?, [2]);
    Ok(())
}

/// Runs `launch` on two threads, each with its own instance and its number, and says whether both
/// were inside their kernels at once. A kernel calls the function that it is given.
fn kernels_meet(
    patience: Duration,
    launch: impl Fn(&Cpu, usize, &(dyn Fn() + Sync)) + Sync,
) -> bool {
    let (inside, met) = ([0, 1].map(|_| AtomicBool::new(false)), AtomicBool::new(false));
    let run = |own: usize| {
        let has_waited = AtomicBool::new(false);
        launch(&Cpu::new(), own, &|| {
            if has_waited.swap(true, Relaxed) {
                return;
            }
            inside[own].store(true, Relaxed);
            let start = Instant::now();
            while !met.load(Relaxed) && start.elapsed() < patience {
                met.fetch_or(inside[1 - own].load(Relaxed), Relaxed);
                thread::yield_now();
            }
            inside[own].store(false, Relaxed);
        });
    };
    thread::scope(|threads| (0..2).for_each(|own| _ = threads.spawn(move || run(own))));
    met.into_inner()
}

/// The start of the second of two subviews, whether their kernels meet, and how long each waits.
const SECOND_PARTS: [(usize, bool, Duration); 2] =
    [(50, true, Duration::from_secs(20)), (49, false, Duration::from_millis(50))];

#[test]
fn launches_run_at_once_only_on_subviews_that_share_no_element() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    for (start, are_apart, patience) in SECOND_PARTS {
        let y = Cpu::new().view::<usize>("y", 100)?;
        let parts = [y.subview(0..50)?, y.subview(start..100)?];
        let met = kernels_meet(patience, |exec, own, meet| {
            let raise = writing(&parts[own], |_, y| {
                meet();
                *y += 1;
            });
            exec.parallel_for("raise", 0..parts[own].len(), raise).unwrap();
        });
        assert_eq!((met, y.to_vec()?.iter().sum()), (are_apart, 150 - start));
    }
    Ok(())
}

#[test]
fn graphs_run_at_once_only_on_columns_that_share_no_element() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    for (start, are_apart, patience) in SECOND_PARTS {
        let y = Cpu::new().view_nd::<usize, 2>("y", [2, 100])?;
        let parts = [y.subview([0..2, 0..50])?, y.subview([0..2, start..100])?];
        let met = kernels_meet(patience, |exec, own, meet| {
            let raise = writing(&parts[own], |_, y| {
                meet();
                *y += 1;
            });
            let all = parts[own].extents().map(|len| 0..len);
            exec.graph_scheduler()
                .schedule()
                .parallel_for("raise", all, raise)
                .sync_wait()
                .unwrap();
        });
        assert_eq!((met, y.to_vec()?.iter().sum()), (are_apart, 2 * (150 - start)));
    }
    Ok(())
}

#[test]
fn threads_on_subviews_and_on_the_whole_lose_no_update() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let y = Cpu::new().view::<u64>("y", 400)?;
    thread::scope(|threads| {
        for range in [0..200, 200..400, 100..300, 0..100, 300..400, 0..400] {
            let (exec, part) = (Cpu::new(), y.subview(range).unwrap());
            let launch = move |_| exec.parallel_for("add", 0..part.len(), add(&part, 1)).unwrap();
            threads.spawn(move || (0..2000).for_each(launch));
        }
    });
    assert_eq!(y.to_vec()?, [6000; 400]);
    Ok(())
}
