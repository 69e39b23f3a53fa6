//! Calls the user's filters and listeners, so that none hears what it causes and a panic harms no other.
//!
//! A listener to all events that heard its own would never return. The events that a listener emits
//! reach the others only after the event that caused them, so all listeners see one order.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::sink::{self, Sink, Target};
use super::thread_state::{Deferred, ThreadState};
use crate::buffer::erased::ErasedEvent;
use crate::context::origin::Origin;
use crate::event::traits::AnyEvent;

/// The calls into the user's code for one event. A panic waits until every sink has had the event.
pub(super) struct Calls<'a> {
    thread: &'a ThreadState,
    outermost: bool,
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Calls<'a> {
    pub fn new(thread: &'a ThreadState) -> Self {
        let outermost = thread.callers.borrow().is_empty();
        if outermost {
            thread.first_inner_serial.set(sink::next_serial());
        }
        Self { thread, outermost, panic: None }
    }

    pub fn run(&mut self, sink: &Sink, take: impl FnOnce()) {
        if sink.is_open() {
            self.run_as(sink.serial, take);
        }
    }

    pub fn run_as(&mut self, serial: u64, work: impl FnOnce()) {
        self.thread.callers.borrow_mut().push(serial);
        let outcome = catch_unwind(AssertUnwindSafe(work));
        self.thread.callers.borrow_mut().pop();
        if let Err(panic) = outcome {
            self.panic.get_or_insert(panic);
        }
    }

    fn call(&mut self, sink: &Sink, event: &dyn AnyEvent, origin: &Origin) {
        self.run(sink, || {
            if sink.decide(event, origin).is_kept()
                && sink.lists(event.event_type())
                && let Target::Callback(listener) = &sink.target
                && let Some(listener) = listener.upgrade()
            {
                listener.call(event, origin);
            }
        });
    }

    pub fn call_or_defer(&mut self, sink: &Arc<Sink>, event: &dyn ErasedEvent, origin: &Origin) {
        // A listener that was registered inside a call may be gone when that call returns.
        if self.outermost || sink.serial >= self.thread.first_inner_serial.get() {
            return self.call(sink, event, origin);
        }
        origin.try_time();
        let (event, callers) = (event.boxed(), self.thread.callers.borrow().clone());
        let deferred = Deferred { event, origin: origin.clone(), sink: Arc::clone(sink), callers };
        self.thread.deferred.borrow_mut().push_back(deferred);
    }

    pub fn finish(mut self) -> Option<Box<dyn Any + Send>> {
        let ThreadState { callers, deferred, .. } = self.thread;
        let next = || deferred.borrow_mut().pop_front();
        while self.outermost
            && let Some(deferred) = next()
        {
            callers.replace(deferred.callers);
            self.call(&deferred.sink, &*deferred.event, &deferred.origin);
            callers.borrow_mut().clear();
        }
        self.panic
    }
}
