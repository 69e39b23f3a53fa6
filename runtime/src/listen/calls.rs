//! Calls the user's filters and listeners, so that none hears what it causes and a panic harms no other.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::local::Local;
use super::origin::Origin;
use super::payload::Payload;
use super::sink::{self, Sink, Target};
use crate::event::AnyEvent;

/// An event that a listener emitted. Other listeners get it once they have had its cause.
pub(super) struct Deferred {
    event: Box<dyn AnyEvent>,
    origin: Origin,
    sink: Arc<Sink>,
    callers: Vec<u64>,
}

/// The calls into the user's code for one event. A panic waits until every sink has had the event.
pub(super) struct Calls<'a> {
    local: &'a Local,
    outermost: bool,
    panic: Option<Box<dyn Any + Send>>,
}

impl<'a> Calls<'a> {
    pub fn new(local: &'a Local) -> Self {
        let outermost = local.callers.borrow().is_empty();
        if outermost {
            local.first_inner_serial.set(sink::next_serial());
        }
        Self { local, outermost, panic: None }
    }

    pub fn run(&mut self, sink: &Sink, take: impl FnOnce()) {
        self.local.callers.borrow_mut().push(sink.serial);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            if sink.is_open() {
                take();
            }
        }));
        self.local.callers.borrow_mut().pop();
        if let Err(panic) = outcome {
            self.panic.get_or_insert(panic);
        }
    }

    fn call(&mut self, sink: &Sink, event: &dyn AnyEvent, origin: &Origin) {
        self.run(sink, || {
            if sink.fit(event, origin).is_kept()
                && sink.lists(event.event_type())
                && let Target::Callback(listener) = &sink.target
                && let Some(listener) = listener.upgrade()
            {
                listener.call(event, origin);
            }
        });
    }

    pub fn call_or_defer(&mut self, sink: &Arc<Sink>, event: &dyn Payload, origin: &Origin) {
        // A listener that was registered inside a call may be gone when that call returns.
        if self.outermost || sink.serial >= self.local.first_inner_serial.get() {
            return self.call(sink, event, origin);
        }
        origin.time();
        let (event, callers) = (event.boxed(), self.local.callers.borrow().clone());
        let deferred = Deferred { event, origin: origin.clone(), sink: Arc::clone(sink), callers };
        self.local.deferred.borrow_mut().push_back(deferred);
    }

    pub fn finish(mut self) -> Option<Box<dyn Any + Send>> {
        let Local { callers, deferred, .. } = self.local;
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
