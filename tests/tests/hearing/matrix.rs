//! Crosses each way to run code elsewhere with each source of events, each way to record and each claim
//! of absence. No cell may pass, and each passes once the forbidden event is gone.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread;

use tokio::runtime::{Builder, Runtime};
use tracing_subscriber::layer::SubscriberExt;
use wakeline::Scope;
use wakeline::prelude::*;
use wakeline::tracing::{Level, TracingEvent, TracingLayer};
use wakeline_tests::ran_alone;

use crate::Job::{self, Done, Failed, Take};
use crate::reloaded;

type Source = fn();

const SOURCES: [(&str, Source); 3] = [
    ("emit", || emit(Failed(1))),
    ("tracing", || tracing::error!("failed")),
    ("log", || log::error!("failed")),
];

/// What was started before any recording.
struct World {
    older_worker: Sender<(Source, Sender<()>)>,
    worker_with_an_older_scope: Sender<(Source, Sender<()>)>,
    multi_thread: Runtime,
    current_thread: Runtime,
}

impl World {
    fn new() -> Self {
        Self {
            older_worker: worker(Scope::default()),
            worker_with_an_older_scope: worker(current_scope()),
            multi_thread: Builder::new_multi_thread().worker_threads(2).build().unwrap(),
            current_thread: Builder::new_current_thread().build().unwrap(),
        }
    }
}

fn worker(scope: Scope) -> Sender<(Source, Sender<()>)> {
    let (jobs, queue) = mpsc::channel::<(Source, Sender<()>)>();
    let serve = move || {
        for (job, done) in queue {
            job();
            done.send(()).unwrap();
        }
    };
    thread::spawn(move || scope.enter(serve));
    jobs
}

fn ask(worker: &Sender<(Source, Sender<()>)>, source: Source) {
    let (done, wait) = mpsc::channel();
    worker.send((source, done)).unwrap();
    wait.recv().unwrap();
}

type Place = fn(&World, Source);

const PLACES: &[(&str, Place)] = &[
    ("the same thread", |_, source| source()),
    ("a thread", |_, source| thread::spawn(source).join().unwrap()),
    ("a thread that is named like a test", |_, source| {
        let name = thread::current().name().unwrap_or("some::test").to_owned();
        thread::Builder::new().name(name).spawn(source).unwrap().join().unwrap();
    }),
    ("a scoped thread", |_, source| crate::on_a_bare_thread(source)),
    ("a thread with a listener", |_, source| {
        crate::on_a_bare_thread(|| {
            let _listening = listen(|_: &Job| {});
            source();
        });
    }),
    ("an older worker", |world, source| ask(&world.older_worker, source)),
    ("a worker with an older scope", |world, source| {
        ask(&world.worker_with_an_older_scope, source)
    }),
    ("a task of many threads", |World { multi_thread: runtime, .. }, source| {
        runtime.block_on(runtime.spawn(async move { source() })).unwrap();
    }),
    ("a task of one thread", |World { current_thread: runtime, .. }, source| {
        // The runtime's tasks run on the caller, but outside any future that is being recorded.
        let task = runtime.spawn(async move { source() });
        Scope::default().enter(|| runtime.block_on(task)).unwrap();
    }),
    ("spawn_blocking", |World { multi_thread: runtime, .. }, source| {
        runtime.block_on(runtime.spawn_blocking(source)).unwrap();
    }),
    #[cfg(feature = "spaces")]
    ("rayon", |_, source| {
        use rayon::prelude::*;
        (0..4).into_par_iter().for_each(|index| {
            if index == 3 {
                source()
            }
        });
    }),
    #[cfg(feature = "spaces")]
    ("a kernel", |_, source| {
        let slow = |index: usize| {
            thread::sleep(std::time::Duration::from_micros(100));
            (index == 15).then(source);
        };
        Cpu::new().parallel_for("slow", 0..16, slow).unwrap();
    }),
];

#[event_set]
enum Seen {
    Job,
    TracingEvent,
}

type Way = fn(&dyn Fn()) -> Trace<Seen>;

const WAYS: &[(&str, Way)] = &[
    ("record", |work| record(work).only()),
    ("record_with", |work| record_with(work).1.only()),
    ("record_all", |work| record_all(work).only()),
    ("record_async", |work| wakeline::__private::block_on(record_async(async { work() })).only()),
    ("start", |work| {
        let recording = Recorder::all().timed().start();
        work();
        recording.finish().only()
    }),
    ("a set", |work| Recorder::<Seen>::new().record(work)),
    ("a bound", |work| Recorder::<Seen>::new().keep_last(100).record(work)),
    ("a filter", |work| Recorder::<Seen>::new().filter(discard(named("noise"))).record(work)),
    ("in_region", |work| {
        Recorder::<Seen>::new().filter(in_region("part")).record(|| in_part(work))
    }),
    ("regions", |work| record(|| in_part(work)).regions("part")[0].only()),
    ("a slice", |work| record(work).slice(..).only()),
    ("a thread's own subscriber", |work| {
        let subscriber = tracing_subscriber::registry().with(TracingLayer);
        tracing::subscriber::with_default(subscriber, || record(work).only())
    }),
];

fn in_part(work: &dyn Fn()) {
    let _part = region("part");
    work();
}

type Claim = fn(&Trace<Seen>);

const CLAIMS: &[(&str, Claim)] = &[
    ("contains_none!", |trace| {
        contains_none!(trace, Failed(_) | TracingEvent { level: Level::ERROR })
    }),
    ("contains_none! of a sequence", |trace| {
        contains_none!(trace, [Take(1), Failed(1) | TracingEvent])
    }),
    ("!step", |trace| contains_in_order!(trace, [Take(1), !Failed(1) | TracingEvent, Done(1)])),
    ("!_", |trace| contains_in_order!(trace, [Take(1), !_, Done(1)])),
    ("contains_times!", |trace| contains_times!(trace, Failed(_) | TracingEvent, 0)),
    ("contains_times! with a range", |trace| {
        contains_times!(trace, Job::matcher() | TracingEvent, ..=2)
    }),
    ("contains_exactly!", |trace| contains_exactly!(trace, [Take(1), Done(1)])),
    ("for_every!", |trace| for_every!(trace, Take(?n) => [!Failed(_) | TracingEvent, Done(?n)])),
    ("a trigger", |trace| for_every!(trace, Take(_) | Failed(_) | TracingEvent => [Done(_)])),
    ("an iterator", |trace| contains_none!(trace.iter().skip(1), Failed(_) | TracingEvent)),
    ("a collection", |trace| contains_none!(Vec::from_iter(trace), Failed(_) | TracingEvent)),
    ("to_vec", |trace| assert_eq!(trace.to_vec().len(), 2)),
    ("positions", |trace| {
        assert_eq!(pattern![Failed(_) | TracingEvent].positions(trace).unwrap(), [0; 0])
    }),
    ("a file", |trace| contains_none!(reloaded(trace), Failed(_) | TracingEvent)),
];

fn no_cell_passes() {
    let _outer = Recorder::<PopRegion>::new().start();
    let world = World::new();
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| ()));
    let mut wrong = Vec::new();
    for ((place, run), (way, record)) in
        PLACES.iter().flat_map(|place| WAYS.iter().map(move |way| (place, way)))
    {
        for (name, source) in SOURCES.into_iter().chain([("nothing", (|| ()) as Source)]) {
            let trace = record(&|| {
                emit(Take(1));
                run(&world, source);
                emit(Done(1));
            });
            for (claim, judge) in CLAIMS {
                if catch_unwind(AssertUnwindSafe(|| judge(&trace))).is_ok() != (name == "nothing") {
                    wrong.push(format!("{claim} on {way}, with {name} from {place}"));
                }
            }
        }
    }
    std::panic::set_hook(hook);
    assert!(wrong.is_empty(), "{} wrong verdicts: {wrong:#?}", wrong.len());
}

#[test]
fn no_claim_of_absence_passes_on_a_scoped_recording() {
    if !ran_alone() {
        wakeline::tracing::init();
        no_cell_passes();
    }
}

#[wakeline::test]
fn no_claim_of_absence_passes_in_a_process_of_its_own() {
    no_cell_passes();
}

#[wakeline::test]
fn a_process_of_its_own_hears_every_source_in_every_place() {
    let world = World::new();
    for (place, run) in PLACES {
        for (name, source) in SOURCES {
            let trace = record(|| run(&world, source));
            contains_times!(
                trace,
                Failed(1) | TracingEvent { message: "failed" },
                1,
                "{name} from {place}"
            );
        }
    }
}

#[test]
fn a_task_on_the_tests_own_thread_is_not_taken_for_another_test() {
    if ran_alone() {
        return;
    }
    let runtime = Builder::new_current_thread().build().unwrap();
    let work =
        |job| record_async(async move { tokio::spawn(async move { emit(job) }).await.unwrap() });
    crate::assert_refused(
        pattern![Failed(_)].check_none(&runtime.block_on(work(Failed(1)))),
        "no scope",
    );
    contains_none!(runtime.block_on(work(Done(1))), Failed(_));
}
