//! Strands: which work a thread was doing when it emitted an event.
//!
//! A *strand* is a stretch of one thread's events during which it neither changes its scope nor hands
//! that scope to another thread. Handing a scope on is a *fork*. Traces store each strand once, and from
//! the forks they tell which events came before which, and which region an event belongs to.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::iter::successors;
use std::sync::Arc;

use crate::util::growth;

/// A point in the life of a thread, or of a task that has a scope.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ThreadPoint {
    /// The number of the thread or task. Numbers count from 0 in each process.
    pub thread: u32,
    /// Counts the thread's events on the general path, which are all that a filter or a listener sees.
    pub tick: u64,
    /// Counts the thread's forks.
    pub epoch: u64,
    /// Whether it is a future, which may go on on another thread.
    pub is_task: bool,
}

/// One run of a kernel or a graph that calls the user's closures.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KernelRun {
    /// The number of the thread that launched it.
    pub launcher: u32,
    /// Counts that thread's runs.
    pub number: u64,
}

/// What all events of one strand have in common.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Strand {
    /// The number of the thread, task or span that the events belong to.
    pub thread: u32,
    /// How many forks that thread had made before these events.
    pub epoch: u64,
    /// Where its scope was taken, and the scope of that thread, and so on: oldest first.
    pub forks: Arc<[ThreadPoint]>,
    /// The outermost kernel run that the events are a part of.
    pub kernel_run: Option<KernelRun>,
    /// The innermost span that the events are in.
    pub span: Option<Arc<SpanLink>>,
    /// For the events that open and close a span, the thread that really emits them. Their `thread`
    /// is the span's own number, since spans do not nest on any one thread.
    pub host: Option<u32>,
    /// Whether another thread emits the events for `thread`, as when a region's guard has moved.
    pub is_moved: bool,
}

impl Strand {
    /// The outermost span that the events are in, or that they open or close.
    pub fn root_span(&self) -> Option<u32> {
        self.spans().last().or(self.host.map(|_| self.thread))
    }

    /// The numbers of the spans that the events are in, innermost first.
    pub fn spans(&self) -> impl Iterator<Item = u32> {
        successors(self.span.as_deref(), |span| span.parent.as_deref()).map(|span| span.number)
    }
}

/// A `tracing` span and its ancestors. Spans and threads are numbered together.
pub struct SpanLink {
    /// The span's number.
    pub number: u32,
    /// The span that it was made in.
    pub parent: Option<Arc<SpanLink>>,
}

impl PartialEq for SpanLink {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for SpanLink {}

impl Hash for SpanLink {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

/// A long chain is dropped in a loop, so that it cannot overflow the stack.
impl Drop for SpanLink {
    fn drop(&mut self) {
        let mut parent = self.parent.take();
        while let Some(mut last) = parent.and_then(Arc::into_inner) {
            parent = last.parent.take();
        }
    }
}

/// Numbers strands from 0.
#[derive(Default)]
pub(crate) struct Strands {
    all: Vec<Strand>,
    /// The strands outside spans. Threads come back to these each time that they take part in a launch.
    numbers: HashMap<Strand, u32>,
    last: u32,
}

impl Strands {
    pub fn number(&mut self, strand: &Strand) -> u32 {
        if self.all.get(self.last as usize) != Some(strand) {
            let (next, is_in_span) =
                (self.all.len() as u32, strand.span.is_some() || strand.host.is_some());
            self.last =
                if is_in_span { next } else { *self.numbers.entry(strand.clone()).or_insert(next) };
            if self.last == next {
                growth::push(&mut self.all, strand.clone());
            }
        }
        self.last
    }

    /// The strands in the order of their numbers.
    pub fn into_list(self) -> Vec<Strand> {
        self.all
    }
}
