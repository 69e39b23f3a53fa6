use std::future::{Ready, pending, ready};
use std::pin::pin;
use std::task::{Context, Waker};

use tokio::runtime::{Builder, Runtime};
use tokio::task::yield_now;
use wakeline::prelude::*;

use crate::{Tick, outline, ticks};

fn runtime() -> Runtime {
    Builder::new_multi_thread().worker_threads(4).build().unwrap()
}

async fn count(from: u64) {
    for index in from..from + 50 {
        emit(Tick(index));
        yield_now().await;
    }
}

#[test]
fn recordings_that_share_a_runtime_get_exactly_their_own_events() {
    if wakeline_tests::ran_alone() {
        return;
    }
    let runtime = runtime();
    let recorded = |base: u64| {
        record_async(async move {
            count(base).await;
            tokio::spawn(current_scope().wrap(count(base + 50))).await.unwrap();
            tokio::spawn(count(u64::MAX - 50)).await.unwrap();
            count(base + 100).await;
        })
    };
    let tasks: Vec<_> = (0..32).map(|test| runtime.spawn(recorded(test * 1000))).collect();
    for (test, task) in (0..).zip(tasks) {
        let trace = runtime.block_on(task).unwrap();
        assert_eq!(ticks(&trace), (test * 1000..test * 1000 + 150).collect::<Vec<_>>());
        assert!(trace.unscoped() >= 50);
    }
}

#[test]
fn regions_held_across_an_await_nest_per_task() {
    let runtime = runtime();
    let inside = Recorder::<Tick>::new().filter(in_region("task 3")).start();
    let trace = record(|| {
        let task = |index: u64| async move {
            let _region = region(format!("task {index}"));
            count(index * 50).await;
        };
        let tasks: Vec<_> = (0..8).map(|i| runtime.spawn(current_scope().wrap(task(i)))).collect();
        tasks.into_iter().for_each(|task| runtime.block_on(task).unwrap());
    });
    trace.check().unwrap();
    assert_eq!(
        inside.finish().assume_complete().to_vec(),
        (150..200).map(Tick).collect::<Vec<_>>()
    );
}

#[test]
fn overlapping_requests_each_hold_the_tasks_that_they_spawn() {
    let runtime = runtime();
    let in_requests = in_region("request") | region_boundary("request");
    let trace = Recorder::all().filter(in_requests).record(|| {
        let request = |index: u64| async move {
            let _request = region("request");
            count(index * 100).await;
            tokio::spawn(current_scope().wrap(count(index * 100 + 50))).await.unwrap();
        };
        let mut tasks = vec![runtime.spawn(current_scope().wrap(count(1000)))];
        tasks.extend((0..8).map(|index| runtime.spawn(current_scope().wrap(request(index)))));
        tasks.into_iter().for_each(|task| runtime.block_on(task).unwrap());
    });
    let mut requests: Vec<_> = trace.regions("request").iter().map(ticks).collect();
    requests.sort();
    assert_eq!(requests, Vec::from_iter((0..8).map(|it| Vec::from_iter(it * 100..it * 100 + 100))));
}

#[test]
fn an_asynchronous_recording_returns_a_value_and_nests() {
    let ((value, inner), outer) = record_with(|| {
        let work = Recorder::<Tick>::new().record_async_with(async {
            emit(Tick(1));
            "done"
        });
        emit(Tick(0));
        runtime().block_on(work)
    });
    assert_eq!((value, inner.to_vec(), ticks(&outer)), ("done", vec![Tick(1)], vec![0, 1]));
}

#[test]
fn a_process_wide_recording_hears_its_work_become_a_future() {
    struct Request;

    impl IntoFuture for Request {
        type Output = ();
        type IntoFuture = Ready<()>;

        fn into_future(self) -> Ready<()> {
            marker("request sent");
            ready(())
        }
    }

    if wakeline_tests::ran_alone() {
        return;
    }
    let trace = runtime().block_on(Recorder::all().process_wide().record_async(Request));
    pattern![ProfileEvent { name: "request sent" }].check_none(&trace).unwrap_err();
    contains_exactly!(trace, [ProfileEvent { name: "request sent" }]);
}

#[test]
fn a_cancelled_task_is_dropped_in_its_scope() {
    struct Farewell;

    impl Drop for Farewell {
        fn drop(&mut self) {
            marker("dropped");
        }
    }

    for polled in [true, false] {
        let trace = record(|| {
            let farewell = Farewell;
            let task = current_scope().wrap(async move {
                let _farewell = farewell;
                pending::<()>().await;
            });
            wakeline::Scope::default().enter(|| {
                let task = pin!(task);
                assert!(!polled || task.poll(&mut Context::from_waker(Waker::noop())).is_pending());
            });
        });
        assert_eq!(outline(&trace), "dropped");
    }
}
