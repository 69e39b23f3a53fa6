//! The `Event` trait, sets of event types, and labels.

pub(crate) mod ambiguity;
mod clip;
#[cfg(any(feature = "files", feature = "tracing"))]
pub(crate) mod dynamic;
mod fields;
mod label;
mod path;
mod set;

use std::any::{Any, TypeId};
use std::fmt;

pub(crate) use clip::{clipped, one_line};
use fields::Verbatim;
pub use fields::{Field, Value};
pub(crate) use fields::{Stable, write_event};
pub use label::Label;
pub(crate) use path::{are_namesakes, refuse_untyped, short_name};
pub use set::{EventSet, Holds};

pub(crate) mod public {
    pub use super::{AnyEvent, Event, EventSet, Field, Holds, Label, Value};
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// #[derive(Event, Debug, Clone, PartialEq)]
    /// struct Saved {
    ///     step: u64,
    ///     #[event(ignore)]
    ///     seconds: f64,
    /// }
    ///
    /// let trace = record(|| emit(Saved { step: 3, seconds: 0.25 }));
    /// contains_exactly!(trace, [Saved::matcher().step(gt(0))]);
    /// contains_exactly!(trace, [{ Saved { step: 3, seconds: 9.0 }.partial() }]);
    /// ```
    ///
    pub use wakeline_macros::Event;
    /// ```
    /// use wakeline::prelude::*;
    ///
    /// #[event_set]
    /// enum Regions { PushRegion, PopRegion }
    ///
    /// let trace = Recorder::<Regions>::new().record(|| {
    ///     let _solve = region("solve");
    ///     marker("left out");
    /// });
    /// contains_exactly!(trace, [PushRegion, PopRegion]);
    /// ```
    ///
    pub use wakeline_macros::event_set;
}

pub(crate) mod expansion {
    pub use super::fields::{DebugField, FieldProbe, OpaqueField, ScalarField};
    pub use super::fields::{display_event, nested_value};
}

/// A value that can be emitted and recorded. Derive it.
///
/// ```
/// use wakeline::Event;
///
/// #[derive(Event, Debug, Clone)]
/// struct Checkpoint { step: u64 }
///
/// assert_eq!(Checkpoint { step: 3 }.to_string(), "Checkpoint { step: 3 }");
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an event",
    label = "not an event",
    note = "put `#[derive(Event, Debug, Clone)]` on its definition"
)]
pub trait Event: Clone + fmt::Debug + Send + Sync + 'static {
    /// The type's name, without its module or generic arguments.
    const NAME: &'static str;

    /// The variant's name, if this is an enum.
    fn variant_name(&self) -> Option<&'static str> {
        None
    }

    /// Shows `visit` each field, in the order of declaration.
    fn for_each_field(&self, visit: &mut dyn FnMut(Field<'_>));

    /// For an event that was loaded without its type, the path of that type.
    #[doc(hidden)]
    fn stands_for(&self) -> Option<&'static str> {
        None
    }
}

/// An [`Event`] of any type. `dyn AnyEvent` is also the [`EventSet`] of all types.
pub trait AnyEvent: Any + fmt::Debug + Send + Sync {
    /// [`Event::NAME`].
    fn event_name(&self) -> &'static str;

    /// [`Event::variant_name`].
    fn event_variant(&self) -> Option<&'static str>;

    /// [`Event::for_each_field`].
    fn event_fields(&self, visit: &mut dyn FnMut(Field<'_>));

    /// The path of the event's type, or that of the type it stands for as an `Err`.
    #[doc(hidden)]
    fn event_path(&self) -> Result<&'static str, &'static str>;
}

impl<E: Event> AnyEvent for E {
    fn event_name(&self) -> &'static str {
        self.stands_for().map_or(E::NAME, short_name)
    }

    fn event_variant(&self) -> Option<&'static str> {
        self.variant_name()
    }

    fn event_fields(&self, visit: &mut dyn FnMut(Field<'_>)) {
        self.for_each_field(visit);
    }

    fn event_path(&self) -> Result<&'static str, &'static str> {
        self.stands_for().map_or(Ok(std::any::type_name::<E>()), Err)
    }
}

impl dyn AnyEvent {
    /// The id of the event's own type.
    #[inline]
    pub fn event_type(&self) -> TypeId {
        (self as &dyn Any).type_id()
    }

    /// Whether this is an `E`.
    #[inline]
    pub fn is<E: Event>(&self) -> bool {
        (self as &dyn Any).is::<E>()
    }

    /// This event, if it is an `E`.
    #[inline]
    pub fn downcast_ref<E: Event>(&self) -> Option<&E> {
        (self as &dyn Any).downcast_ref()
    }
}

impl fmt::Display for dyn AnyEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_event(f, self, &mut Verbatim)
    }
}
