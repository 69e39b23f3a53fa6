//! `.await` for a pipeline, on any executor.

use std::panic::{self, AssertUnwindSafe};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::thread;

use wakeline_core::events::HOST;
use wakeline_core::internal::{LaunchScope, Recorded, lock};
use wakeline_core::{Error, ErrorKind, Result};

use super::definition::{AFTER_DISPATCH, Pipeline};
use super::schedulers::Scheduler;

type Task<V> = Box<dyn FnOnce(&AtomicBool) -> Result<Option<V>> + Send>;

/// A pipeline that is being awaited.
///
/// Launches on the CPU and stages on the host block, which no executor should. So the first poll
/// starts a thread for the pipeline, and its events go to the recordings that were active in that
/// poll. Dropping the future stops the pipeline before its next stage.
#[must_use = "a future does nothing until it is polled"]
pub struct Running<V> {
    work: Option<Task<V>>,
    shared: Arc<FutureState<V>>,
}

struct FutureState<V> {
    stop: AtomicBool,
    outcome: Mutex<Option<Outcome<V>>>,
    waker: Mutex<Waker>,
}

type Outcome<V> = thread::Result<(Result<Option<V>>, ThreadHandOff)>;

/// A `Record` and a `Wait`, which show in the trace that one thread continues where another
/// stopped. Without them, the pipeline's work would seem concurrent with the task's own events.
struct ThreadHandOff(Recorded);

impl ThreadHandOff {
    fn leave() -> Self {
        Self(Recorded::on(HOST))
    }

    fn take(self) {
        self.0.wait_on(HOST);
    }
}

impl<S: Scheduler, V: Send + 'static> IntoFuture for Pipeline<'static, S, V> {
    type Output = Result<Option<V>>;
    type IntoFuture = Running<V>;

    fn into_future(mut self) -> Running<V> {
        self.body.last_fence = AFTER_DISPATCH;
        let (stop, waker) = (AtomicBool::new(false), Mutex::new(Waker::noop().clone()));
        Running {
            work: Some(Box::new(|stop| self.prepare(false)?.complete(stop))),
            shared: Arc::new(FutureState { stop, outcome: Mutex::new(None), waker }),
        }
    }
}

impl<V: Send + 'static> Future for Running<V> {
    type Output = Result<Option<V>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        lock(&self.shared.waker).clone_from(context.waker());
        if let Some(work) = self.work.take() {
            let (shared, scope, start) =
                (Arc::clone(&self.shared), LaunchScope::current(), ThreadHandOff::leave());
            let started =
                thread::Builder::new().name("wakeline-pipeline".into()).spawn(move || {
                    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                        scope.enter(|| {
                            start.take();
                            (work(&shared.stop), ThreadHandOff::leave())
                        })
                    }));
                    *lock(&shared.outcome) = Some(outcome);
                    let waker = lock(&shared.waker).clone();
                    waker.wake();
                });
            if let Err(cause) = started {
                let message = format!("cannot start a thread for the pipeline: {cause}");
                return Poll::Ready(Err(Error::new(ErrorKind::OutOfMemory, message)));
            }
        }
        let Some(outcome) = lock(&self.shared.outcome).take() else { return Poll::Pending };
        let (outcome, end) = outcome.unwrap_or_else(|payload| panic::resume_unwind(payload));
        end.take();
        Poll::Ready(outcome)
    }
}

impl<V> Drop for Running<V> {
    fn drop(&mut self) {
        self.shared.stop.store(true, Ordering::Relaxed);
    }
}
