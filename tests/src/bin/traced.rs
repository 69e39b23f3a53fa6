//! A program that knows nothing of trace files or tools. Its argument chooses what it does.

use std::sync::Barrier;
use std::thread;

use wakeline::prelude::*;

#[derive(Event, Debug, Clone)]
struct Checkpoint {
    step: u64,
    files: Vec<String>,
}

fn kernel(name: &str, body: impl FnOnce()) {
    let event_id = next_event_id();
    emit(BeginParallelFor { name: name.into(), dev_id: 3, event_id });
    body();
    emit(EndParallelFor { event_id });
}

fn everything() {
    let block = |space: &str, label: &str, address| Allocation {
        space: space.into(),
        label: label.into(),
        address,
        size: 80,
    };
    let (x, y) = (block("Device", "x", 4096), block("Host", "y", 8192));
    let io = section("io");
    let _solve = region("solve");
    emit(AllocateData { alloc: x.clone() });
    kernel("", || marker("a\0b"));
    io.start();
    let event_id = next_event_id();
    emit(BeginDeepCopy { dst: y, src: x.clone(), dev_id: 3, event_id });
    let (fence, cause) = (next_event_id(), FenceCause::ReadBack);
    emit(BeginFence { name: "read".into(), dev_id: 3, event_id: fence, cause });
    emit(EndFence { event_id: fence });
    emit(EndDeepCopy { event_id });
    io.stop();
    emit(Checkpoint { step: 3, files: vec!["a.h5".into()] });
    emit(DeallocateData { alloc: x });
}

/// Four threads are in a region and a kernel at the same time, again and again.
fn threads() {
    let all_inside = Barrier::new(4);
    let work = || {
        for _ in 0..200 {
            let _round = region("round");
            kernel("work", || _ = all_inside.wait());
        }
    };
    thread::scope(|threads| (0..4).for_each(|_| _ = threads.spawn(work)));
}

/// Prints the events of recordings whose ids are alike, and whose pairs are open at the same time.
fn recordings() {
    let _outside = section("outside");
    kernel("outside", || ());
    let all_inside = Barrier::new(2);
    let work = |name: &str| {
        record(|| {
            let _inside = section("inside");
            kernel(name, || _ = all_inside.wait());
            let event_id = next_event_id();
            emit(Record { dev_id: 3, event_id });
            all_inside.wait();
            emit(Wait { dev_id: 4, event_id });
            wakeline::__private::launch_events("built in", 3);
        })
    };
    let traces = thread::scope(|threads| {
        ["a", "b"].map(|name| threads.spawn(move || work(name))).map(|it| it.join().unwrap())
    });
    for trace in traces {
        trace.events().for_each(|event| eprintln!("{event:?}"));
    }
}

/// "halo" waits for "pack" through an id that the program carries out of its recording, where "other" has
/// the same id. With `is_carried` false, it waits for nothing.
fn carried(is_carried: bool) {
    let launch = |name: &str, dev_id| wakeline::__private::launch_events(name, dev_id);
    let marked = |name, dev_id| {
        let (event_id, _) = record_with(|| {
            launch(name, dev_id);
            let event_id = next_event_id();
            emit(Record { dev_id, event_id });
            event_id
        });
        event_id
    };
    let event_id = marked("pack", 1);
    assert_eq!(marked("other", 3), event_id);
    record(|| {
        // A fence with the same id is no Record.
        emit(BeginFence { dev_id: 7, event_id, ..Default::default() });
        emit(EndFence { event_id });
        if is_carried {
            emit(Wait { dev_id: 2, event_id });
        }
    });
    launch("halo", 2);
    launch("last", 4);
}

/// "halo" waits for "pack", in a recording whose own Record, after "other", has the same id.
fn ambiguous(has_two_recordings: bool) {
    let marked = |name: &str, dev_id| {
        wakeline::__private::launch_events(name, dev_id);
        let event_id = next_event_id();
        emit(Record { dev_id, event_id });
        event_id
    };
    let carried = has_two_recordings.then(|| record_with(|| marked("pack", 1)).0);
    record(|| {
        let own = marked("other", 3);
        emit(Wait { dev_id: 2, event_id: carried.unwrap_or(own) });
        wakeline::__private::launch_events("halo", 2);
    });
}

/// An id from before a recording is used inside it.
fn early_id() {
    let event_id = next_event_id();
    let trace = record(|| {
        wakeline::__private::launch_events("first", 1);
        emit(Record { dev_id: 1, event_id });
    });
    contains_in_order!(trace, [BeginParallelFor { event_id: ?id }, EndParallelFor { event_id: ?id }]);
    assert!(
        pattern![BeginParallelFor { event_id: ?id }, Record { event_id: ?id }]
            .check(&trace)
            .is_err()
    );
}

/// A pipeline is awaited in two recordings, one after the other.
#[cfg(feature = "spaces")]
fn awaited() {
    use std::task::{Context, Waker};

    let (release, gate) = std::sync::mpsc::channel::<()>();
    let gate = std::sync::Mutex::new(gate);
    let wait = move |_: usize| gate.lock().unwrap().recv().unwrap();
    let stages = Cpu::new().scheduler().schedule().parallel_for("pack", 0..1, wait);
    let mut running = std::pin::pin!(stages.into_future());
    let mut poll = || running.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending();
    record(|| assert!(poll()));
    release.send(()).unwrap();
    record(|| {
        while poll() {
            std::thread::yield_now();
        }
        wakeline::__private::launch_events("halo", 99);
    });
}

/// A recording hears the Wait for a Record that came before the recording started.
#[cfg(feature = "spaces")]
fn handover() {
    use std::task::{Context, Waker};

    let (resume, paused) = std::sync::mpsc::channel::<()>();
    let paused = std::sync::Mutex::new(paused);
    let pause = move |_: usize| _ = paused.lock().unwrap().recv();
    let stages = Cpu::new().scheduler().schedule().parallel_for("pause", 0..1, pause);
    let mut running = Box::pin(stages.into_future());
    let mut is_pending =
        || running.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending();
    assert!(is_pending());
    drop(resume);
    let waits = Recorder::<Wait>::new().record(|| {
        while is_pending() {
            thread::yield_now();
        }
    });
    eprintln!("{:?}", waits[0]);
}

fn many(events: u64) {
    let label = "m".repeat(1000);
    (0..events).for_each(|_| marker(&label));
}

/// For each line of input, which is a count and a name, emits those markers and prints a line end.
fn obey() {
    for line in std::io::stdin().lines().map(Result::unwrap) {
        let (count, name) = line.split_once(' ').unwrap();
        (0..count.parse().unwrap()).for_each(|_| marker(name));
        println!();
    }
}

#[cfg(unix)]
fn fork() {
    marker("before");
    // SAFETY: the child only emits and exits, and the only other thread is the stream's.
    unsafe {
        if libc::fork() == 0 {
            many(300);
            std::process::exit(0);
        }
        libc::wait(std::ptr::null_mut());
    }
    marker("after");
}

fn rest_of_arguments() -> std::process::Command {
    let mut command = std::process::Command::new(std::env::args().nth(2).unwrap());
    command.args(std::env::args().skip(3));
    command
}

/// Runs the rest of the arguments as a command, until all that it has started have closed their output.
fn relay() {
    let mut child = rest_of_arguments().stdout(std::process::Stdio::piped()).spawn().unwrap();
    // The command is reaped first, since an orphan may be waiting for it to be gone.
    assert!(child.wait().unwrap().success());
    std::io::copy(&mut child.stdout.take().unwrap(), &mut std::io::sink()).unwrap();
}

/// Linux's own count, in KiB.
fn print_peak_memory() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    print!("{}", peak.trim_end_matches("kB").trim());
}

#[cfg(feature = "spaces")]
fn on_space<E: ExecutionSpace>(exec: &E) -> wakeline::Result<()> {
    #[kernel]
    fn add(_i: usize, y: &mut f32, a: f32) {
        *y += a;
    }

    let (_solve, n) = (region("solve"), 1 << 16);
    let y = exec.view::<f32>("y", n)?;
    exec.parallel_for("first", 0..n, add(&y, 1.0))?;
    exec.graph_scheduler().schedule().parallel_for("node", 0..n, add(&y, 1.0)).sync_wait()?;
    assert_eq!(y.to_vec()?[0], 2.0);
    exec.parallel_for("unfenced", 0..n, add(&y, 1.0))?;
    std::process::exit(0)
}

/// Exits with a fault that nothing has reported, and with an exit handler older than the device's.
#[cfg(feature = "spaces")]
fn unreported_fault() -> wakeline::Result<()> {
    #[kernel]
    fn too_far(_i: usize, y: &mut u32, x: &[u32]) {
        *y = x[1];
    }

    extern "C" fn late() {
        marker("late");
        // SAFETY: the literal ends with a zero byte.
        unsafe { libc::puts(c"buffered by C".as_ptr()) };
    }

    // SAFETY: the handler is a safe function that takes no arguments.
    unsafe { libc::atexit(late) };
    let exec = Gpu::new()?;
    exec.single("too far", too_far(&exec.view("y", 1)?, &exec.view("x", 1)?))?;
    std::process::exit(0)
}

fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "everything" => everything(),
        "threads" => threads(),
        "recordings" => recordings(),
        "carried" => carried(true),
        "not carried" => carried(false),
        "ambiguous" => ambiguous(true),
        "unambiguous" => ambiguous(false),
        "early id" => early_id(),
        #[cfg(feature = "spaces")]
        "awaited" => awaited(),
        #[cfg(feature = "spaces")]
        "handover" => handover(),
        "many" => many(6000),
        "memory" => {
            many(40_000);
            print_peak_memory();
        }
        "exit" => kernel("exits", || {
            let _open = region("open");
            std::process::exit(3)
        }),
        "panic" => {
            let _unwound = region("unwound");
            panic!("on purpose")
        }
        "abort" => {
            many(300);
            kernel("aborts", || std::process::abort())
        }
        "print" => {
            println!("first");
            marker("between");
            println!("last");
        }
        #[cfg(unix)]
        "fork" => fork(),
        #[cfg(unix)]
        "sigpipe" => {
            // SAFETY: this is how a C++ program starts.
            unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
            many(6000);
        }
        "obey" => obey(),
        "step" => {
            let _step = region("step");
            relay();
        }
        "relay" => relay(),
        #[cfg(unix)]
        "exec" => {
            marker("replaced");
            panic!("{}", std::os::unix::process::CommandExt::exec(&mut rest_of_arguments()));
        }
        "after a child" => {
            let mut child = std::process::Command::new(std::env::current_exe().unwrap());
            assert!(child.arg("everything").status().unwrap().success());
            marker("parent");
        }
        #[cfg(feature = "spaces")]
        "cpu" => on_space(&Cpu::new()).unwrap(),
        #[cfg(feature = "spaces")]
        "gpu" => on_space(&Gpu::new().unwrap()).unwrap(),
        #[cfg(feature = "spaces")]
        "unreported fault" => unreported_fault().unwrap(),
        other => panic!("no such program: {other}"),
    }
}
