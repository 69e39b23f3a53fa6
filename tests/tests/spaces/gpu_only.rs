//! What only the GPU space does. Tests of the whole process run this binary again as a child.

use std::process::{Command, Output};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, thread};

use wakeline::ErrorKind::{InvalidArgument, KernelFault, NoDevice, Unsupported};
use wakeline::prelude::*;
use wakeline::{GpuFeature, Result};

use crate::kernels::*;
use crate::support::assert_fails_with;

pub const CHILD: &str = "WAKELINE_TEST_CHILD";

/// Runs the test `name` in a child, where `CHILD` holds `argument`. A name with no module is one of
/// this file's.
pub fn run_child(name: &str, argument: &str, variables: &[(&str, &str)]) {
    let output = child_output(name, argument, variables);
    assert!(output.status.success(), "{output:?}");
}

fn child_output(name: &str, argument: &str, variables: &[(&str, &str)]) -> Output {
    let mut child = Command::new(env::current_exe().unwrap());
    let module = if name.contains("::") { "" } else { "gpu_only::" };
    child.args(["--exact", &format!("{module}{name}"), "--include-ignored", "--nocapture"]);
    let output = child.env(CHILD, argument).envs(variables.iter().copied()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("running 1 test"));
    output
}

#[test]
fn no_driver_is_an_error_that_says_so() {
    if env::var(CHILD).is_ok() {
        assert_fails_with(Gpu::new(), NoDevice, &["no Vulkan"]);
        return assert_fails_with(Gpu::new(), NoDevice, &["no Vulkan"]);
    }
    let nowhere = [
        ("VK_DRIVER_FILES", "none.json"),
        ("VK_ICD_FILENAMES", "none.json"),
        ("WAKELINE_VALIDATE", "0"),
    ];
    run_child("no_driver_is_an_error_that_says_so", "", &nowhere);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn the_environment_chooses_the_device() {
    match env::var(CHILD).as_deref() {
        Ok("") => assert_fails_with(Gpu::new(), NoDevice, &["WAKELINE_DEVICE=no such card", "0: "]),
        Ok(name) => assert_eq!(Gpu::new().unwrap().device_name(), name),
        Err(_) => {
            let (test, name) = (
                "the_environment_chooses_the_device",
                Gpu::new().unwrap().device_name().to_owned(),
            );
            run_child(test, &name, &[("WAKELINE_DEVICE", &name.to_uppercase())]);
            run_child(test, "", &[("WAKELINE_DEVICE", "no such card")]);
        }
    }
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_process_can_exit_with_work_in_flight() -> Result<()> {
    if let Ok(micros) = env::var(CHILD) {
        let exec = Gpu::new()?;
        let y = exec.view::<u64>("y", 1 << 20)?;
        exec.parallel_for("number", 0..y.len(), number(&y))?;
        exec.is_idle()?;
        thread::sleep(Duration::from_micros(micros.parse().unwrap()));
        std::process::exit(0);
    }
    let uncached = [("MESA_SHADER_CACHE_DISABLE", "true"), ("WAKELINE_VALIDATE", "0")];
    for micros in (0..3000).step_by(30) {
        run_child("a_process_can_exit_with_work_in_flight", &micros.to_string(), &uncached);
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_process_can_exit_while_the_work_of_a_dropped_view_finishes() -> Result<()> {
    if let Ok(micros) = env::var(CHILD) {
        drop(Gpu::new()?.view::<u64>("still being zeroed", 1 << 18)?);
        thread::sleep(Duration::from_micros(micros.parse().unwrap()));
        std::process::exit(0);
    }
    let test = "a_process_can_exit_while_the_work_of_a_dropped_view_finishes";
    for micros in (0..1000).step_by(100) {
        run_child(test, &micros.to_string(), &[]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn an_instance_can_be_dropped_as_soon_as_its_waiter_has_finished() -> Result<()> {
    if env::var(CHILD).is_ok() {
        let (waiter, start) = (Gpu::new()?, std::time::Instant::now());
        while start.elapsed() < Duration::from_secs(2) {
            let producer = Gpu::new()?;
            let _x = producer.view::<u32>("x", 1)?;
            waiter.wait_for(&producer)?;
            waiter.fence("then drop the producer")?;
        }
        return Ok(());
    }
    // With these glibc overwrites freed memory, so a driver that uses it crashes.
    let variables = [
        ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0"),
        ("MALLOC_PERTURB_", "165"),
        ("WAKELINE_VALIDATE", "0"),
    ];
    run_child("an_instance_can_be_dropped_as_soon_as_its_waiter_has_finished", "", &variables);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_fault_that_nothing_reports_fails_the_test_or_the_process() -> Result<()> {
    if let Ok(ending) = env::var(CHILD) {
        let exec = Gpu::new()?;
        let at = usize::from(ending != "no fault");
        exec.single("unwatched", gather(&exec.view("y", 1)?, &exec.view("x", 1)?, at))?;
        match &*ending {
            "drop" => drop(exec),
            "exit" => std::process::exit(0),
            "waiter" => Gpu::new()?.wait_for(&exec)?,
            "reported" => assert!(exec.fence("report").is_err()),
            _ => std::mem::forget(exec),
        }
        return Ok(());
    }
    let test = "a_fault_that_nothing_reports_fails_the_test_or_the_process";
    for ending in ["drop", "exit", "waiter", "static"] {
        let Output { status, stdout, stderr } = child_output(test, ending, &[]);
        let [report, errors] = [&stdout, &stderr].map(|it| String::from_utf8_lossy(it));
        assert_eq!(status.code(), Some(101), "{ending}: {errors}");
        assert!(errors.contains("no fence or read has reported that kernel \"unwatched\" failed"));
        assert_eq!(report.contains("1 failed"), ending == "drop", "{ending}: {report}");
    }
    ["no fault", "reported"].iter().for_each(|ending| run_child(test, ending, &[]));
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn an_abandoned_fault_panics_when_the_last_view_is_dropped_and_not_in_a_launch() -> Result<()> {
    let exec = Gpu::new()?;
    // A write of the whole forgets the finished readers, and the last writer.
    for is_reader in [true, false] {
        let (x, other) = (exec.view::<u64>("x", 1)?, Gpu::new()?);
        match is_reader {
            true => _ = other.parallel_reduce("read", 0..1, Sum, element(&x))?,
            false => other.fill(&x, 1)?,
        }
        other.fence("finished with x")?;
        other.single("unwatched", gather(&other.view("y", 1)?, &other.view("z", 1)?, 1))?;
        drop(other);
        exec.single("unrelated", add(&x, 1))?;
        exec.fence("unrelated")?;
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(x)));
        let message = panic.expect_err("the fault was lost").downcast::<String>().unwrap();
        assert!(message.contains("kernel \"unwatched\" failed"), "{message}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
#[cfg(unix)]
fn a_forked_child_gets_errors_and_can_exit() -> Result<()> {
    if env::var(CHILD).is_err() {
        run_child("a_forked_child_gets_errors_and_can_exit", "", &[]);
        return Ok(());
    }
    let exec = Gpu::new()?;
    let y = exec.view::<u64>("y", 1 << 16)?;
    let stages = exec.graph_scheduler().schedule().parallel_for("add", 0..y.len(), add(&y, 1));
    let mut graph = stages.instantiate()?;
    graph.submit()?;
    // SAFETY: this process runs one test, whose other threads belong to Wakeline and the driver.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: it has no preconditions. The signal ends a child that hangs.
        unsafe { libc::alarm(30) };
        let uses = [Gpu::new().map(drop), exec.fill(&y, 1), graph.submit(), exec.fence("")];
        let uses =
            uses.into_iter().chain([y.to_vec().map(drop), exec.view::<u32>("", 1).map(drop)]);
        let accepted =
            uses.filter(|it| !it.as_ref().is_err_and(|it| it.kind() == NoDevice)).count();
        drop((graph, y, exec));
        std::process::exit(accepted as i32);
    }
    let mut status = -1;
    // SAFETY: `status` can be written.
    assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    assert_eq!(y.to_vec()?, vec![1; y.len()]);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_lesser_device_says_what_it_lacks_and_runs_the_rest() -> Result<()> {
    #[kernel]
    fn count(_i: usize, total: Atomic<u64>) {
        total.add(0, 1);
    }

    let test = "a_lesser_device_says_what_it_lacks_and_runs_the_rest";
    match env::var(CHILD).as_deref() {
        Ok("typo") => assert_fails_with(Gpu::new(), InvalidArgument, &["WAKELINE_HIDE", "\"f65\""]),
        Ok(_) => {
            let exec = Gpu::new()?;
            assert!(!exec.supports(GpuFeature::F64) && !exec.supports(GpuFeature::Atomics64));
            assert_eq!((exec.max_workgroup_size(), exec.max_view_bytes()), (128, 1 << 30));
            assert_fails_with(exec.fill(&exec.view("", 1)?, 1.0_f64), Unsupported, &["`f64`"]);
            assert_fails_with(
                exec.single("", count(&exec.view("", 1)?)),
                Unsupported,
                &["atomics"],
            );
            // More workgroups than one dispatch may have.
            let (len, y) = (70_000, exec.view::<u64>("y", 70_000)?);
            exec.parallel_for("", 0..len, number(&y).workgroup_size(1))?;
            let sums = exec.view("sums", len)?;
            exec.parallel_scan("", 0..len, Sum, Inclusive(&sums), element(&y))?;
            assert_eq!(exec.parallel_reduce("", 0..len, Max, element(&sums))?, 69_999 * 35_000);
        }
        Err(_) => {
            run_child(test, "typo", &[("WAKELINE_HIDE", "f65")]);
            run_child(test, "", &[("WAKELINE_HIDE", "f64, atomics64, limits")]);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_fence_leaves_the_faults_of_launches_that_it_did_not_wait_for() -> Result<()> {
    let [a, b] = Gpu::new()?.partition()?;
    let (x, y) = (a.view::<u64>("x", 1)?, a.view::<u64>("y", 1)?);
    for faults_earlier in [false, true] {
        b.wait_for(&a)?;
        if faults_earlier {
            a.single("earlier", gather(&y, &x, 1))?;
            b.wait_for(&a)?;
        }
        a.single("later", gather(&y, &x, 1))?;
        while !a.is_idle()? {
            thread::yield_now();
        }
        if faults_earlier {
            assert_fails_with(b.fence("awaited"), KernelFault, &["\"earlier\""]);
        }
        b.fence("clean")?;
        assert_fails_with(y.to_vec(), KernelFault, &["\"later\""]);
    }
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_faulty_reduction_has_no_value_even_if_another_fence_reports_the_fault() -> Result<()> {
    let exec = Gpu::new()?;
    let (x, other) = (exec.view::<u64>("x", 1)?, exec.clone());
    let _in_between = listen(move |_: &EndParallelReduce| {
        assert_fails_with(other.fence("first"), KernelFault, &["\"too far\""]);
    });
    let sum = exec.parallel_reduce("too far", 0..2, Sum, element(&x));
    assert_fails_with(sum, KernelFault, &["\"too far\""]);
    exec.fence("clean")
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn each_thread_hears_of_its_own_fault_whoever_fences_first() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let exec = Gpu::new()?;
    let (x, y, z) = (exec.view::<u64>("x", 1)?, exec.view("y", 1)?, exec.view("z", 1)?);
    let on_another_thread = |work: &(dyn Fn() -> Result<()> + Sync)| {
        thread::scope(|scope| scope.spawn(work).join().unwrap())
    };
    let graph = exec.graph_scheduler().schedule().parallel_for("own", 0..1, gather(&y, &x, 1));
    let mut graph = graph.instantiate()?;
    for is_graph in [false, true] {
        if is_graph {
            graph.submit()?
        } else {
            exec.single("own", gather(&y, &x, 1))?
        }
        let first = on_another_thread(&|| {
            exec.single("foreign", gather(&z, &x, 1))?;
            exec.fence("first")
        });
        assert!(first.unwrap_err().to_string().starts_with("kernel \"foreign\" failed"));
        let next = on_another_thread(&|| exec.fence("with no fault of its own"));
        assert_fails_with(next, KernelFault, &["on another thread: kernel \"own\" failed"]);
        on_another_thread(&|| exec.fence("a bystander is told no more"))?;
        assert_fails_with(y.to_vec(), KernelFault, &["\"own\""]);
        exec.fence("nor is the launcher")?;
    }
    on_another_thread(&|| exec.single("foreign", gather(&z, &x, 1)))?;
    exec.single("own", gather(&y, &x, 1))?;
    let first = on_another_thread(&|| exec.fence("first"));
    assert_fails_with(first, KernelFault, &["\"foreign\""]);
    assert_fails_with(y.to_vec(), KernelFault, &["\"own\""]);
    Ok(())
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_fault_reaches_its_launcher_through_a_host_slice_and_through_another_instance() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let [a, b] = Gpu::new()?.partition()?;
    let (x, y) = (a.view::<u64>("x", 1)?, a.shared_view("y", 1)?);
    let fence_elsewhere = |exec: &Gpu| {
        let first = thread::scope(|scope| scope.spawn(|| exec.fence("first")).join().unwrap());
        assert_fails_with(first, KernelFault, &["\"own\""]);
    };
    a.single("own", gather(&y, &x, 1))?;
    fence_elsewhere(&a);
    assert_fails_with(y.on_host(), KernelFault, &["\"own\""]);
    assert_fails_with(a.fence("its own"), KernelFault, &["\"own\""]);

    a.single("own", gather(&y, &x, 1))?;
    b.wait_for(&a)?;
    fence_elsewhere(&b);
    assert_fails_with(b.fence("second"), KernelFault, &["\"own\""]);
    a.fence("clean")?;

    // The other thread's fence leaves `b` nothing to wait for, and the next one `c`.
    let ([c], z) = (a.partition()?, b.view("z", 1)?);
    a.single("own", gather(&y, &x, 1))?;
    fence_elsewhere(&a);
    b.single("copy", gather(&z, &y, 0))?;
    thread::scope(|scope| scope.spawn(|| b.fence("a bystander is told no more")).join().unwrap())?;
    let sum = || c.parallel_reduce("sum", 0..1, Sum, element(&z));
    assert_fails_with(sum(), KernelFault, &["\"own\""]);
    assert_fails_with(sum(), KernelFault, &["\"own\""]);
    assert_fails_with(a.fence("its own"), KernelFault, &["\"own\""]);
    a.fence("clean")
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn each_thread_that_submits_one_graph_hears_of_its_fault() -> Result<()> {
    if wakeline_tests::ran_alone() {
        return Ok(());
    }
    let exec = Gpu::new()?;
    let (x, y) = (exec.view::<u64>("x", 1)?, exec.view("y", 1)?);
    let graph = exec.graph_scheduler().schedule().single("shared", gather(&y, &x, 1));
    let graph = Mutex::new(graph.instantiate()?);
    let submit = || {
        for _ in 0..100 {
            graph.lock().unwrap().submit().unwrap();
            assert_fails_with(exec.fence("own"), KernelFault, &["\"shared\""]);
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(submit))));
    exec.fence("clean")
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn device_memory_and_workgroups_have_limits() -> Result<()> {
    let exec = Gpu::new()?;
    let y = exec.view::<u64>("far away", 1)?;
    assert_fails_with(y.on_host(), InvalidArgument, &["\"far away\"", "`shared_view`"]);
    for threads in [0, 1 << 20] {
        let launch = exec.single("odd", add(&y, 1).workgroup_size(threads));
        assert_fails_with(launch, Unsupported, &["\"odd\"", &format!("not {threads}")]);
    }
    assert_eq!(y.to_vec()?, [0]);
    Ok(())
}
