//! A controller: a sink that can stop the thread that emits an event, or make the event fail.
//!
//! Holds, forced orders, injections and `shake` are controllers. They are in `wakeline-trace`.

use std::any::{Any, TypeId, type_name};
use std::task::{Context, Poll};

use crate::buffer::erased::ErasedEvent;
use crate::event::traits::AnyEvent;

/// Looks at each event twice, on the thread that emits it, before any other sink has it.
pub trait Controller: Send + Sync {
    /// The event is delivered once the stops that this adds have let it go. Only then are they dropped.
    fn on_arrival(&self, _emission: &mut Emission<'_>) {}

    /// Called when the event has passed those stops, if the controller's filter accepts it. The stops and the
    /// fault that this adds take effect after the delivery. They are chosen before it, so that a test which
    /// has seen the event finds that the controller has seen it too.
    fn on_delivery(&self, _emission: &mut Emission<'_>) {}
}

/// Keeps an emitter waiting.
pub trait Stop: Send {
    /// Blocks the thread until it may go on.
    fn block(&mut self);

    /// The same for `emit_async`.
    fn poll(&mut self, context: &mut Context<'_>) -> Poll<()>;

    /// Called when every stop has let the event go, just before the delivery. It takes whatever only one event
    /// may have at a time. If it returns false, the emitter waits again. It must not block.
    fn enter(&mut self) -> bool;

    /// Gives back what `enter` took, since another stop has refused. So no emitter waits while it has anything.
    fn back_off(&mut self);
}

/// An event on its way, and what the controllers have decided about it so far.
pub struct Emission<'a> {
    pub(super) event: &'a dyn ErasedEvent,
    /// The type of error that the emitter can return, if it is a `fallible` point.
    pub error_type: Option<ErrorType>,
    /// The emitter waits for each of these in turn.
    pub stops: Vec<Box<dyn Stop>>,
    /// How the event fails, once the stops have let it go.
    pub fault: Option<Fault>,
}

impl Emission<'_> {
    /// The event.
    pub fn event(&self) -> &dyn AnyEvent {
        self.event
    }

    /// A copy of the event, for a stop to keep.
    pub fn copy_event(&self) -> Box<dyn AnyEvent> {
        self.event.boxed()
    }
}

/// The type of the error of a `fallible` point.
#[derive(Clone, Copy)]
pub struct ErrorType {
    /// Its id.
    pub id: TypeId,
    /// Its path, for messages.
    pub name: &'static str,
}

impl ErrorType {
    /// That of `E`.
    pub fn of<E: 'static>() -> Self {
        Self { id: TypeId::of::<E>(), name: type_name::<E>() }
    }
}

/// An injected fault.
pub struct Fault {
    /// What the `fallible` point returns, which is of its [`ErrorType`]. With `None`, the emitter panics.
    pub error: Option<Box<dyn Any + Send>>,
    /// The error as `Debug` prints it, or the message of the panic.
    pub text: String,
}

impl Fault {
    pub(super) fn into_error<E: 'static>(self) -> Option<E> {
        Some(*self.error?.downcast().expect("the injection has checked the type"))
    }
}
