use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use wakeline::prelude::*;
use wakeline::{AnyEvent, Failure, FailureKind, Label, Pattern};

pub fn begin(name: &str, dev_id: u32, event_id: u64) {
    emit(BeginParallelFor { name: name.into(), dev_id, event_id });
}

pub fn kernel(name: &str, dev_id: u32) {
    let event_id = next_event_id();
    begin(name, dev_id, event_id);
    emit(EndParallelFor { event_id });
}

pub fn fence(dev_id: u32) {
    let event_id = next_event_id();
    emit(BeginFence { name: "fence".into(), dev_id, event_id, cause: FenceCause::Explicit });
    emit(EndFence { event_id });
}

pub fn hand_over(from: u32, to: u32) {
    let event_id = next_event_id();
    emit(Record { dev_id: from, event_id });
    emit(Wait { dev_id: to, event_id });
}

pub fn all_but<E: Event>(event: &dyn AnyEvent) -> bool {
    !event.is::<E>()
}

/// A graph with the root 0.
pub struct Graph {
    id: u64,
    last: u64,
}

impl Graph {
    pub fn new(id: u64) -> Self {
        emit(GraphCreate { graph: id, root: 0, dev_id: 1 });
        Self { id, last: 0 }
    }

    /// `top`, then `left` and `right` side by side, then `bottom`.
    pub fn diamond(id: u64) -> Self {
        let mut graph = Self::new(id);
        let top = graph.add("top", 0);
        let sides = [graph.add("left", top), graph.add("right", top)];
        let join = graph.join(&sides);
        graph.add("bottom", join);
        graph
    }

    pub fn add(&mut self, name: &str, predecessor: u64) -> u64 {
        self.last += 1;
        emit(GraphAddNode {
            name: name.into(),
            graph: self.id,
            predecessor,
            node: self.last,
            dev_id: 1,
        });
        self.last
    }

    pub fn join(&mut self, predecessors: &[u64]) -> u64 {
        self.last += 1;
        emit(GraphAddJoin { graph: self.id, predecessors: predecessors.into(), node: self.last });
        self.last
    }

    pub fn submit(&self, dev_id: u32) {
        emit(GraphSubmit { graph: self.id, dev_id });
    }
}

type Job = Box<dyn FnOnce() + Send>;

/// A task counts as a thread in a trace, and runs exactly when it is told to.
pub struct Thread {
    job: Arc<Mutex<Option<Job>>>,
    task: Pin<Box<dyn Future<Output = ()>>>,
}

impl Thread {
    pub fn new() -> Self {
        let job = Arc::new(Mutex::new(None::<Job>));
        let next = Arc::clone(&job);
        let serve = poll_fn(move |_| {
            next.lock().unwrap().take().unwrap()();
            Poll::Pending
        });
        Self { job, task: Box::pin(current_scope().wrap(serve)) }
    }

    pub fn run(&mut self, job: impl FnOnce() + Send + 'static) {
        *self.job.lock().unwrap() = Some(Box::new(job));
        assert!(self.task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    }
}

/// Two steps, for the kernels, nodes and markers whose names are in each list.
pub fn by_names<'a>(first: &'a [&str], second: &'a [&str]) -> Pattern<'a, Trace> {
    let among = |names: &'a [&str]| move |name: &Label| names.contains(&name.as_str());
    pattern![
        BeginParallelFor { name: among(first) }
            | GraphAddNode { name: among(first) }
            | ProfileEvent { name: among(first) },
        BeginParallelFor { name: among(second) }
            | GraphAddNode { name: among(second) }
            | ProfileEvent { name: among(second) },
    ]
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Order {
    Before,
    After,
    Concurrent,
    /// No order shows, but there may be one between threads: `concurrent!` refuses to judge.
    Unknown,
    /// Every assertion fails.
    Neither,
}

/// Tries each assertion each way round, so that a pass comes with its twins that must fail.
#[track_caller]
pub fn order(trace: &Trace, first: &str, second: &str) -> Order {
    let passes = |verdict: Result<(), Failure>| match verdict {
        Ok(()) => true,
        Err(failure) if failure.kind() == FailureKind::Mismatch => false,
        Err(failure) => panic!("refused: {failure}"),
    };
    let (first, second) = ([first], [second]);
    let ways = [by_names(&first, &second), by_names(&second, &first)];
    let before = ways.each_ref().map(|way| passes(way.check_happens_before(trace)));
    let is_refused = |way: &Pattern<'_, Trace>| {
        way.check_concurrent(trace).is_err_and(|it| it.to_string().contains("cannot show"))
    };
    if before == [false; 2] && ways.iter().all(is_refused) {
        assert!(ways.iter().all(|way| passes(way.check_concurrent(&trace.assume_complete()))));
        return Order::Unknown;
    }
    match (before, ways.each_ref().map(|way| passes(way.check_concurrent(trace)))) {
        ([true, false], [false, false]) => Order::Before,
        ([false, true], [false, false]) => Order::After,
        ([false, false], [true, true]) => Order::Concurrent,
        ([false, false], [false, false]) => Order::Neither,
        verdicts => panic!("the verdicts contradict each other: {verdicts:?}"),
    }
}
