//! What a scope and a span hold.

use std::any::Any;
use std::sync::Arc;

use super::sink::Sink;
use crate::context::strand::{KernelRun, SpanLink, ThreadPoint};
use crate::context::thread_info::ThreadInfo;
use crate::tuning::SINKS_SWEPT_FOR_EACH_CLOSING;

/// The contents of a scope. Once it is shared with another thread it never changes, but is copied.
#[derive(Clone, Default)]
pub(crate) struct ScopeState {
    pub sinks: Vec<Arc<Sink>>,
    /// How many sinks this thread has closed since the last sweep.
    pub closings: usize,
    /// The serials of the listeners that took this scope while handling an event. They do not hear
    /// its events, since a listener never hears what it causes.
    pub causes: Vec<u64>,
    /// See [`Strand::forks`](crate::context::strand::Strand::forks).
    pub forks: Arc<[ThreadPoint]>,
    /// The kernel run in which the scope was taken.
    pub kernel_run: Option<KernelRun>,
    /// The span in which the scope was taken.
    pub span: Option<Arc<SpanContext>>,
    /// The thread that has steered this scope, if it may be a test's. The scope's events are then that
    /// test's, and no other test's recording takes them for its own strays.
    pub steered_by: Option<Arc<ThreadInfo>>,
}

impl ScopeState {
    /// Takes out the closed sinks. Among many, it waits until they are a good share, or dropping all the
    /// guards would take quadratic time.
    pub(super) fn sweep(&mut self) -> Vec<Arc<Sink>> {
        if self.closings * SINKS_SWEPT_FOR_EACH_CLOSING < self.sinks.len() {
            return Vec::new();
        }
        self.closings = 0;
        self.sinks.extract_if(.., |sink| !sink.is_open()).collect()
    }

    /// What a thread with this scope has once it enters `span`.
    pub(crate) fn inside(mut self, span: &Arc<SpanContext>) -> Self {
        if let Some(carried) = &span.scope {
            self.steered_by = self.steered_by.or_else(|| carried.steered_by.clone());
            let is_known = |own: &[Arc<Sink>], sink| own.iter().any(|it| Arc::ptr_eq(it, sink));
            for sink in carried.sinks.iter().filter(|sink| sink.is_open()) {
                if !is_known(&self.sinks, sink) {
                    self.sinks.push(Arc::clone(sink));
                }
            }
        }
        Self { forks: span.forks_after(&self.forks), span: Some(Arc::clone(span)), ..self }
    }
}

impl SpanContext {
    /// The forks of a thread once it enters this span: its `own`, and those that the span carries.
    pub(super) fn forks_after(&self, own: &Arc<[ThreadPoint]>) -> Arc<[ThreadPoint]> {
        match &self.scope {
            None => Arc::clone(own),
            Some(carried) if carried.forks.starts_with(own) => Arc::clone(&carried.forks),
            Some(carried) => own.iter().chain(&*carried.forks).copied().collect(),
        }
    }

    /// Whether this span carries a sink that `scope` lacks.
    pub(super) fn adds_sinks_to(&self, scope: Option<&ScopeState>) -> bool {
        let is_known =
            |sink| scope.is_some_and(|own| own.sinks.iter().any(|it| Arc::ptr_eq(it, sink)));
        self.scope.as_ref().is_some_and(|carried| !carried.sinks.iter().all(is_known))
    }
}

/// What a thread takes on when it enters a span.
pub struct SpanContext {
    /// Its number and its ancestors.
    pub link: Arc<SpanLink>,
    /// The scope in which the span was made.
    pub(crate) scope: Option<Arc<ScopeState>>,
    /// The span's fields, or whatever else the bridge that made it wants to keep.
    pub data: Box<dyn Any + Send + Sync>,
}
