//! Registers a controller.

use std::sync::{Arc, Weak};

use super::registration::{Reach, Registration};
use crate::context::thread_info::ThreadInfo;
use crate::dispatch::controller::Controller;
use crate::dispatch::current::{edit_scope, this_thread, with_prepared_thread};
use crate::dispatch::registry::{self, LateController};
use crate::dispatch::scope_state::ScopeState;
use crate::dispatch::sink::{Interest, Sink, Target};
use crate::dispatch::thread_state::{ThreadState, with_thread};
use crate::event::traits::AnyEvent;
use crate::filter::Filter;

/// Keeps a controller registered.
pub struct Steering {
    _registration: Registration,
    threads: SteeredThreads,
}

/// The threads that a controller steers.
#[derive(Clone)]
pub struct SteeredThreads {
    /// The serial of its sink, unless it steers all threads.
    serial: Option<u64>,
    late: Option<Arc<LateController>>,
}

impl Steering {
    /// Steers this thread, and the scopes that it hands out from now on. If something listens to this thread
    /// already, the scopes that it has handed out since then are steered too.
    #[track_caller]
    pub fn start(controller: Weak<dyn Controller>, filter: Option<Filter>) -> Self {
        let sink =
            Sink::new(Interest::in_set::<dyn AnyEvent>(filter), Target::Controller(controller));
        let is_scoped = Reach::Thread.granted() == Reach::Thread;
        let late = with_prepared_thread(|thread| {
            let scope = thread.heard_scope().filter(|_| is_scoped)?;
            let companions = scope.sinks.iter().map(|sink| sink.serial).collect();
            let thread = thread.point.get().thread;
            Some(Arc::new(LateController { sink: Arc::clone(&sink), thread, companions }))
        });
        if let Some(late) = &late {
            registry::edit(|registry| registry.late_controllers.push(Arc::clone(late)));
        }
        let threads = SteeredThreads { serial: is_scoped.then_some(sink.serial), late };
        let registration = Registration::new(sink, Reach::Thread);
        if let Some(test) = is_scoped.then(this_thread).filter(|thread| thread.may_be_test()) {
            edit_scope(|scope| scope.steered_by = Some(test));
        }
        Self { _registration: registration, threads }
    }

    /// Shows a controller the events of all threads, so that it can notice those that it cannot steer.
    pub fn everywhere(controller: Weak<dyn Controller>) -> Self {
        let sink =
            Sink::new(Interest::in_set::<dyn AnyEvent>(None), Target::Controller(controller));
        Self {
            _registration: Registration::new(sink, Reach::Process),
            threads: SteeredThreads { serial: None, late: None },
        }
    }

    /// The threads that it steers.
    pub fn threads(&self) -> &SteeredThreads {
        &self.threads
    }
}

impl Drop for Steering {
    fn drop(&mut self) {
        if let Some(own) = &self.threads.late {
            registry::edit(|registry| registry.late_controllers.retain(|it| !Arc::ptr_eq(it, own)));
        }
    }
}

impl SteeredThreads {
    /// Whether they are all the threads of the process.
    pub fn are_all(&self) -> bool {
        self.serial.is_none()
    }

    /// Whether the calling thread is one. It takes no lock, so a panic hook may ask.
    pub fn include_this_one(&self) -> bool {
        let Some(serial) = self.serial else { return true };
        let is_steered = |scope: Arc<ScopeState>| {
            scope.sinks.iter().any(|sink| sink.serial == serial)
                || self.late.as_ref().is_some_and(|late| late.reaches(&scope))
        };
        with_thread(ThreadState::heard_scope).is_some_and(is_steered)
    }
}

/// The calling thread, if it is outside every scope.
pub fn unscoped_thread() -> Option<Arc<ThreadInfo>> {
    let is_used = |scope: Arc<ScopeState>| !scope.sinks.is_empty() || scope.steered_by.is_some();
    (!with_thread(ThreadState::heard_scope).is_some_and(is_used)).then(this_thread)
}
