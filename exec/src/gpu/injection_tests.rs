//! Tests that inject what a real driver cannot be made to show: small limits, missing features, and
//! the loss of the device.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use wakeline_core::{ErrorKind, Result};

use super::limits::Limits;
use super::vulkan::REFUSALS;
use super::{Gpu, process};
use wakeline_core::events::*;
use wakeline_kernel::prelude::*;
use wakeline_trace::*;

use crate::prelude::*;

pub(super) fn limited(change: impl FnOnce(&mut Limits)) -> Result<Gpu> {
    let (device, mut limits) = process::device()?;
    change(&mut limits);
    Gpu::with_limits(device, limits)
}

#[kernel]
fn add(i: usize, y: &mut u64, amount: u64) {
    *y += amount * i as u64;
}

#[kernel]
fn element(_i: usize, x: &u64) -> u64 {
    *x
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn launches_are_split_at_the_limit_on_workgroups() -> Result<()> {
    let exec = limited(|limits| (limits.workgroups, limits.workgroup_size) = (3, 8))?;
    for len in [23, 24, 25, 191, 192, 193, 5000] {
        let (y, sums) = (exec.view("y", len)?, exec.view("sums", len)?);
        exec.parallel_for("add", 0..len, add(&y, 2))?;
        exec.parallel_scan("scan", 0..len, Sum, Exclusive(&sums), element(&y))?;
        let total = exec.parallel_reduce("sum", 0..len, Sum, element(&y))?;
        assert_eq!(total as usize, len * (len - 1));
        assert!(sums.to_vec()?.into_iter().eq((0..len as u64).map(|i| i * i - i)));
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn arguments_spill_at_the_limit_on_push_constants() -> Result<()> {
    // `add` takes six words with its header.
    for push_words in [3, 5, 6, 7] {
        let exec = limited(|limits| limits.push_words = push_words)?;
        let y = exec.view("y", 3)?;
        (0..500).try_for_each(|amount| exec.parallel_for("add", 0..3, add(&y, amount)))?;
        assert_eq!(y.to_vec()?, [0, 124_750, 249_500]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn workgroups_shrink_to_fit_shared_memory_or_the_launch_is_refused() -> Result<()> {
    // Floats, since a sum of integers takes more room where it is checked for overflow.
    #[kernel]
    fn twos(_i: usize) -> [f32; 2] {
        [2.0; 2]
    }

    let sum_with = |shared_bytes| {
        let exec = limited(|limits| limits.shared_bytes = shared_bytes)?;
        exec.parallel_reduce("sum", 0..900, Sum, twos())
    };
    assert_eq!(sum_with(8)?, [1800.0; 2]);
    let message =
        "cannot launch \"sum\": its values do not fit the device's 7 bytes of shared memory";
    assert_eq!(sum_with(7).unwrap_err().to_string(), message);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_missing_feature_or_a_failed_allocation_leaves_the_space_working() -> Result<()> {
    let exec = limited(|limits| (limits.features.float64, limits.allocation_bytes) = (false, 800))?;
    let doubles = exec.view::<f64>("doubles", 100)?;
    let trace = record(|| {
        let error = exec.fill(&doubles, 1.0).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(
            error.to_string().contains("\"fill\"") && error.to_string().contains("loat64"),
            "{error}"
        );
        let error = exec.view::<f64>("one more", 101).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert!(error.to_string().contains("\"one more\" of [101] elements of 8 bytes"), "{error}");
    });
    assert_eq!(trace.len(), 0);
    assert_eq!(exec.view_from("singles", &[1.5_f32])?.to_vec()?, [1.5]);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_failed_allocation_waits_for_queued_work_and_is_tried_once_more() -> Result<()> {
    let exec = Gpu::new()?;
    let y = exec.view("dropped", 1 << 20)?;
    exec.parallel_for("add", 0..y.len(), add(&y, 1))?;
    let memory = Arc::downgrade(&y.window.buffer.memory);
    drop(y);
    REFUSALS.set(1);
    let (second_try, trace) = record_with(|| exec.view::<u32>("second try", 2));
    let second_try = second_try?;
    let fenced = |cause| pattern![BeginFence { dev_id: exec.id(), cause }, EndFence, AllocateData];
    assert!(fenced(FenceCause::OutOfMemory).check(&trace).is_ok());
    assert!(fenced(FenceCause::Backpressure).check(&trace).is_err());
    assert_eq!((REFUSALS.get(), memory.strong_count()), (0, 0));
    REFUSALS.set(2);
    assert_eq!(exec.view::<u32>("third try", 2).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(second_try.to_vec()?, [0, 0]);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_wait_for_staging_memory_comes_before_the_copy_and_does_not_cover_it() -> Result<()> {
    let exec = Gpu::new()?;
    let y = exec.view::<u64>("y", 2)?;
    REFUSALS.set(1);
    let trace = record(|| y.copy_from(&[1, 2]).and_then(|()| exec.fence("needed")).unwrap());
    let cause = FenceCause::OutOfMemory;
    assert!(pattern![BeginFence { cause }, EndFence, BeginDeepCopy].check(&trace).is_ok());
    assert!(pattern![BeginDeepCopy, BeginFence { cause }].check(&trace).is_err());
    trace.check()?;
    assert_eq!(y.to_vec()?, [1, 2]);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn work_that_outlives_every_handle_finishes_and_frees_its_stream() -> Result<()> {
    let exec = Gpu::new()?;
    let (y, stream) = (exec.view::<u64>("y", 1 << 19)?, Arc::downgrade(exec.stream()));
    drop(exec);
    y.copy_from(&vec![1; y.len()])?;
    drop(y);
    let start = Instant::now();
    while stream.strong_count() > 0 {
        assert!(start.elapsed().as_secs() < 60, "the stream was never freed");
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

/// An instance whose workgroups have so many subgroups, as far as the device allows.
fn scanning(is_one_pass: bool, subgroups: u32) -> Result<Gpu> {
    limited(|limits| {
        // A driver that cuts loops short needs no polls if each workgroup is a dispatch of its own.
        limits.workgroups = if limits.scans_in_one_pass { limits.workgroups } else { 1 };
        limits.scans_in_one_pass = is_one_pass;
        limits.workgroup_size = limits.workgroup_size.min(subgroups * limits.lanes);
    })
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_scan_keeps_its_order_in_one_pass_and_in_two() -> Result<()> {
    struct Compose;

    #[device]
    impl Reducer<[u64; 2]> for Compose {
        fn identity() -> [u64; 2] {
            [1, 0]
        }

        fn join(a: [u64; 2], b: [u64; 2]) -> [u64; 2] {
            [a[0].wrapping_mul(b[0]), a[1].wrapping_mul(b[0]).wrapping_add(b[1])]
        }
    }

    #[kernel]
    fn map(i: usize) -> [u64; 2] {
        [2 * i as u64 + 3, i as u64]
    }

    #[kernel]
    fn one(_i: usize) -> f32 {
        1.0
    }

    for is_one_pass in [false, true] {
        let exec = scanning(is_one_pass, 2)?;
        for len in [1, 511, 512, 513, 4095, 4096, 4097, 32_768, 65_537, 300_007] {
            let (maps, counts) = (exec.view("maps", len)?, exec.view("counts", len)?);
            exec.parallel_scan("compose", 0..len, Compose, Inclusive(&maps), map())?;
            exec.parallel_scan("count", 0..len, Sum, Exclusive(&counts), one())?;
            let expected = (0..len).scan(Compose::identity(), |all, i| {
                *all = Compose::join(*all, map::call(i));
                Some(*all)
            });
            assert!(maps.to_vec()?.into_iter().eq(expected), "{len} {is_one_pass}");
            assert!(counts.to_vec()?.into_iter().eq((0..len).map(|i| i as f32)));
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_scan_in_one_pass_takes_any_workgroup_range_and_replay_and_survives_a_fault() -> Result<()> {
    #[kernel]
    fn scaled(i: usize, x: &[u64], factor: u64) -> [u64; 3] {
        [x[i] * factor, 1, i as u64]
    }

    let (len, lanes) = (70_001, process::device()?.1.lanes);
    for subgroups in [1, 3, lanes] {
        let exec = scanning(true, subgroups)?;
        let (x, out) = (exec.view_from("x", &vec![1 << 31; len])?, exec.view("out", len + 3)?);
        let shifted = out.subview(1..len + 3)?;
        let threads = exec.stream().limits.workgroup_size;
        let kernel = || scaled(&x, 1).workgroup_size(threads);
        // Two scans of different lengths share the graph's scratch memory.
        let mut graph = (exec.graph_scheduler().schedule())
            .parallel_scan("short", 5..len - 999, Sum, Exclusive(&shifted), kernel())
            .parallel_scan("long", 5..len, Sum, Inclusive(&shifted), kernel())
            .instantiate()?;
        for factor in [1_u64, 3] {
            graph.set_argument("long", "factor", factor)?;
            graph.submit()?;
            graph.sync_wait()?;
            let sums =
                (5..len as u64).map(|i| [((i - 4) << 31) * factor, i - 4, (i * i + i) / 2 - 10]);
            let expected = [[0; 3]; 6].into_iter().chain(sums).chain([[0; 3]; 2]);
            assert!(out.to_vec()?.into_iter().eq(expected), "{subgroups} {factor}");
        }
        exec.parallel_scan("too far", 0..len + 1, Sum, Inclusive(&out), kernel())?;
        let fault = exec.fence("report").unwrap_err().to_string();
        assert!(fault.contains("\"too far\" failed: index out of bounds"), "{fault}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_scan_in_one_pass_gives_the_same_bits_if_earlier_workgroups_never_run() -> Result<()> {
    #[kernel]
    fn rough(i: usize, x: &[f32]) -> f32 {
        x[i] * 0.3
    }

    let lanes = process::device()?.1.lanes;
    // Three levels of totals. A thread takes 16 values, and the last tile is not full.
    let (threads, tiles) = (2 * lanes, lanes * lanes + lanes + 2);
    let len = (tiles * threads * 16 - 5) as usize;
    let values = Vec::from_iter((0..len).map(|i| (i as f32).sin() * 10_f32.powi(i as i32 % 7)));
    let scan = |scans_backwards, workgroups, scan_polls| -> Result<Vec<u32>> {
        let exec = limited(|limits| {
            let scans_in_one_pass = true;
            *limits =
                Limits { scans_in_one_pass, scans_backwards, workgroups, scan_polls, ..*limits };
        })?;
        let (x, sums) = (exec.view_from("x", &values)?, exec.view("sums", len)?);
        exec.parallel_scan("", 0..len, Sum, Inclusive(&sums), rough(&x).workgroup_size(threads))?;
        Ok(sums.to_vec()?.into_iter().map(f32::to_bits).collect())
    };
    let in_order = scan(false, 1, 1000)?;
    assert!(scan(true, 1, 3)? == in_order, "the last tile first and alone");
    assert!(scan(true, tiles, 3)? == in_order, "the last tile first");
    assert!(scan(false, tiles, 1)? == in_order, "with no patience");
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_lost_device_stays_lost_and_events_stay_paired() -> Result<()> {
    for calls in 0..6 {
        let exec = Gpu::new()?;
        let (y, mut timer) = (exec.view("y", 100)?, exec.timer());
        exec.stream().lose_after(calls);
        let (outcome, trace) = record_with(|| {
            (0..4).try_for_each(|_| {
                exec.parallel_for("add", 0..100, add(&y, 1))?;
                exec.parallel_reduce("sum", 0..100, Sum, element(&y)).map(drop)
            })
        });
        timer.start();
        timer.stop();
        let later = [exec.single("add", add(&y, 1)), exec.fence("again"), y.to_vec().map(drop)];
        for outcome in later.into_iter().chain([outcome, timer.elapsed().map(drop)]) {
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::DeviceLost);
        }
        for_every!(trace, BeginParallelFor { event_id: ?k } => [EndParallelFor { event_id: ?k }]);
        let reversed =
            pattern![EndParallelFor { event_id: ?k } => [BeginParallelFor { event_id: ?k }]];
        assert!(reversed.check(&trace).is_err());
        assert_eq!(trace.only::<BeginFence>().len(), trace.only::<EndFence>().len());
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_new_instance_works_after_a_loss_and_refuses_what_was_lost() -> Result<()> {
    let lost = Gpu::new()?;
    let old = lost.view::<u64>("old", 2)?;
    lost.parallel_for("add", 0..2, add(&old, 1))?;
    lost.stream().lose_after(0);
    assert_eq!(lost.fence("").unwrap_err().kind(), ErrorKind::DeviceLost);

    let exec = Gpu::new()?;
    assert!(!std::ptr::eq(exec.stream().device, lost.stream().device));
    let (new, on_the_cpu) = (exec.view::<u64>("new", 2)?, Cpu::new().view("", 2)?);
    let graph = exec.graph_scheduler().schedule().single("add", add(&old, 1));
    let mixed =
        [exec.deep_copy(&new, &old), exec.deep_copy(&on_the_cpu, &old), exec.wait_for(&lost)];
    for outcome in mixed.into_iter().chain([graph.sync_wait().map(drop)]) {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::DeviceLost);
    }
    exec.parallel_for("add", 0..2, add(&new, 3))?;
    assert_eq!(new.to_vec()?, [0, 3]);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn long_work_is_cut_into_submissions_and_keeps_its_result() -> Result<()> {
    let len = 1 << 19;
    let submissions = |budget: f32, as_a_graph: bool| -> Result<u64> {
        let exec = limited(|limits| limits.submission_nanos = budget)?;
        let (y, sums) = (exec.view("y", len)?, exec.view("sums", len)?);
        exec.fence("set up")?;
        let before = exec.stream().submissions.load(Ordering::Relaxed);
        fn stages(
            on: impl RunsOn<Gpu>,
            y: &View<u64, Gpu>,
            sums: &View<u64, Gpu>,
        ) -> Result<Option<u64>> {
            (on.schedule().parallel_for("add", 0..y.len(), add(y, 2)))
                .parallel_scan("scan", 0..y.len(), Sum, Exclusive(sums), element(y))
                .parallel_reduce("last", 0..y.len(), Max, element(sums))
                .sync_wait()
        }
        let last = match as_a_graph {
            true => stages(exec.graph_scheduler(), &y, &sums)?,
            false => stages(exec.scheduler(), &y, &sums)?,
        };
        assert_eq!(last, Some((len as u64 - 1) * (len as u64 - 2)));
        Ok(exec.stream().submissions.load(Ordering::Relaxed) - before)
    };
    for as_a_graph in [false, true] {
        assert!(submissions(f32::INFINITY, as_a_graph)? <= 3);
        // There are at least three long dispatches, and each is now cut into eight submissions.
        assert!(submissions(1.0, as_a_graph)? >= 24);
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn stamps_lie_between_their_launch_and_their_fence_with_no_calibration() -> Result<()> {
    let exec = limited(|limits| limits.calibrates = false)?;
    let (y, stream) = (exec.view("y", 1000)?, exec.stream());
    for _ in 0..5 {
        let (launched, start) = (Instant::now(), stream.stamp()?);
        exec.parallel_for("add", 0..1000, add(&y, 1))?;
        let stop = stream.stamp()?;
        exec.fence("")?;
        let fenced = Instant::now();
        assert!([launched, stream.instant(&start)?, stream.instant(&stop)?, fenced].is_sorted());
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn barriers_come_between_conflicting_launches_and_nowhere_else() -> Result<()> {
    use super::vulkan::Replayable;
    use crate::launch::{Launch, LaunchBackend, TypedLaunch};

    #[kernel]
    fn copy(_i: usize, to: &mut u64, from: &u64) {
        *to = *from;
    }

    let exec = Gpu::new()?;
    let views = [exec.view("a", 1)?, exec.view("b", 1)?, exec.view("c", 1)?];
    let barriers = |copies: [(usize, usize); 2]| -> Result<usize> {
        let (device, limits) = (exec.stream().device, &exec.stream().limits);
        let mut recording = Replayable::new(device, limits.submission_nanos)?;
        for (to, from) in copies {
            let launch = TypedLaunch::each(
                "copy",
                std::slice::from_ref(&(0..1)),
                copy(&views[to], &views[from]),
            )?;
            let fused: [&Launch<'_, Gpu>; 1] = [&launch];
            // SAFETY: the recording is never run.
            unsafe { exec.prepare(&fused)?.record(&fused, &mut recording, 1)? };
        }
        Ok(recording.barriers)
    };
    assert_eq!(barriers([(1, 0), (2, 0)])?, 0, "two reads");
    assert_eq!(barriers([(1, 0), (2, 1)])?, 1, "a read after a write");
    assert_eq!(barriers([(1, 0), (0, 2)])?, 1, "a write after a read");
    assert_eq!(barriers([(1, 0), (1, 2)])?, 1, "two writes");
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_short_batch_runs_while_the_host_does_other_things() -> Result<()> {
    let exec = Gpu::new()?;
    exec.single("add", add(&exec.view("y", 1)?, 1))?;
    let (stamp, start) = (exec.stream().stamp()?, Instant::now());
    while !exec.stream().has_taken(&stamp) {
        assert!(start.elapsed().as_secs() < 60, "nobody submitted the batch");
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}
