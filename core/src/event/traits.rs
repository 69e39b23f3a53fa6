//! The `Event` trait, its object-safe twin `AnyEvent`, and the fields that they show.

use std::any::{Any, TypeId};
use std::fmt;

use super::path::short_name;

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

/// An [`Event`] of any type. `dyn AnyEvent` is also the [`EventSet`](crate::EventSet) of all types.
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

/// One field of an event.
#[derive(Debug, Clone, Copy)]
pub struct Field<'a> {
    /// Its name, or its position in a tuple.
    pub name: &'static str,
    /// Its value.
    pub value: Value<'a>,
    /// Whether it is marked `#[event(ignore)]`.
    pub ignored: bool,
}

/// The value of a [`Field`].
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A `bool`.
    Bool(bool),
    /// An unsigned integer of up to 64 bits.
    Unsigned(u64),
    /// A signed integer of up to 64 bits.
    Signed(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `String`, a `&str` or a [`Label`](crate::Label).
    Text(&'a str),
    /// A field marked `#[event(nested)]`.
    Nested(&'a dyn AnyEvent),
    /// Any other type.
    Other(&'a dyn fmt::Debug),
}
