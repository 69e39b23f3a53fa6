//! Sets of event types, and the compile-time check that a set holds a type.

use std::any::{TypeId, type_name};

use super::path::refuse_untyped;
use super::traits::{AnyEvent, Event};

/// The event types that a recorder, a listener or a trace takes: one [`Event`], an enum marked
/// `#[event_set]`, or `dyn AnyEvent` for all.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an event nor a set of events",
    label = "not an event",
    note = "put `#[derive(Event, Debug, Clone)]` on an event, or `#[event_set]` on an enum that lists events"
)]
pub trait EventSet: 'static {
    /// What a trace of this set lends out: the event itself if there is one type, and
    /// `dyn AnyEvent` otherwise.
    type Item: ?Sized;

    /// Whether events of this type belong to the set.
    fn includes(event_type: TypeId) -> bool;

    /// The event as an item, unless it is outside the set.
    fn item(event: &dyn AnyEvent) -> Option<&Self::Item>;

    /// Calls `visit` with the event as a value of the set, unless it is outside the set.
    fn with<R>(event: &dyn AnyEvent, visit: impl FnOnce(&Self) -> R) -> Option<R>;

    /// Shows `visit` the path of each type, unless this is the set of all.
    #[doc(hidden)]
    fn for_each_path(_visit: &mut dyn FnMut(&'static str)) {}
}

impl<E: Event> EventSet for E {
    type Item = E;

    #[inline]
    fn includes(event_type: TypeId) -> bool {
        event_type == TypeId::of::<E>()
    }

    #[inline]
    fn item(event: &dyn AnyEvent) -> Option<&E> {
        event.downcast_ref()
    }

    #[inline]
    fn with<R>(event: &dyn AnyEvent, visit: impl FnOnce(&Self) -> R) -> Option<R> {
        event.downcast_ref().map(visit)
    }

    fn for_each_path(visit: &mut dyn FnMut(&'static str)) {
        visit(type_name::<E>());
    }
}

impl EventSet for dyn AnyEvent {
    type Item = Self;

    #[inline]
    fn includes(_: TypeId) -> bool {
        true
    }

    #[inline]
    fn item(event: &dyn AnyEvent) -> Option<&Self> {
        Some(event)
    }

    #[inline]
    fn with<R>(event: &dyn AnyEvent, visit: impl FnOnce(&Self) -> R) -> Option<R> {
        Some(visit(event))
    }
}

/// Says that each type of this set is in `S`.
pub trait Within<S: ?Sized> {}

impl<E: Event, S: Holds<E> + ?Sized> Within<S> for E {}

/// Says that a value of this type may be a `T`. A step for `T` compiles only against events that
/// hold `T`, so no assertion passes because a type was never recorded.
#[diagnostic::on_unimplemented(
    message = "`{T}` cannot occur among events of type `{Self}`",
    label = "these events never include a `{T}`",
    note = "if each event is wrapped, as in a `Result` or an `Option`, wrap the step too: `Ok(step)`, `Some(step)`",
    note = "if `{Self}` is an `#[event_set]`, add `{T}` to it, or assert on events that have not been narrowed to `{Self}`"
)]
pub trait Holds<T> {
    /// The `T` that this is, if it is one.
    fn held(&self) -> Option<&T>;
}

#[diagnostic::do_not_recommend]
impl<T> Holds<T> for T {
    #[inline(always)]
    fn held(&self) -> Option<&T> {
        Some(self)
    }
}

impl<E: Event> Holds<E> for dyn AnyEvent {
    #[inline]
    fn held(&self) -> Option<&E> {
        self.downcast_ref()
    }
}

#[diagnostic::do_not_recommend]
impl<E: Event> Holds<E> for &dyn AnyEvent {
    #[inline]
    fn held(&self) -> Option<&E> {
        if let Err(untyped) = self.event_path() {
            refuse_untyped(type_name::<E>(), untyped);
        }
        self.downcast_ref()
    }
}

macro_rules! pointers_hold {
    ($($pointer:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> Holds<T> for $pointer {
            #[inline]
            fn held(&self) -> Option<&T> {
                Some(self)
            }
        }
    )+};
}

pointers_hold!(&T, &&T, &Box<T>, Box<T>, std::rc::Rc<T>, std::sync::Arc<T>);

/// No value has this type. With a second impl to choose from, rustc lets a step decide its own
/// type, and a wrong one gets the error above rather than "mismatched types".
pub struct Unchosen<T>(std::convert::Infallible, std::marker::PhantomData<T>);

#[diagnostic::do_not_recommend]
impl<T> Holds<Unchosen<T>> for T {
    fn held(&self) -> Option<&Unchosen<T>> {
        None
    }
}
