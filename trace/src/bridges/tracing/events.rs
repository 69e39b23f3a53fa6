//! The event types that the layer emits for `tracing` and `log`.

use tracing::Level;
use wakeline_core::{Event, Label};

use crate::dynamic::Fields;

/// A `tracing` event or a `log` record.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct TracingEvent {
    /// Its level.
    pub level: Level,
    /// Its target: the module's path, unless it names another.
    pub target: Label,
    /// Its formatted text, which is empty if it has none.
    pub message: String,
    /// Its other fields, and then those of the spans that it is in, innermost first.
    pub fields: Fields,
    /// The `id` of the innermost of those spans.
    #[event(ignore)]
    pub span: Option<u64>,
}

/// A `tracing` span was created, or was given more fields.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct TracingSpan {
    /// Its name, which is also that of its region.
    pub name: Label,
    /// Its level.
    pub level: Level,
    /// Its target.
    pub target: Label,
    /// The fields that it was given just now.
    pub fields: Fields,
    /// A number that no other span in the process has.
    #[event(ignore)]
    pub id: u64,
    /// The `id` of its parent.
    #[event(ignore)]
    pub parent: Option<u64>,
}

/// A `tracing` span was closed: its last handle was dropped, and its children have closed.
#[derive(Event, Debug, Clone, PartialEq)]
pub struct TracingSpanEnd {
    /// Its name.
    pub name: Label,
    /// All its fields as they were at the end, and then those of its ancestors.
    pub fields: Fields,
    /// The `id` of its [`TracingSpan`].
    #[event(ignore)]
    pub id: u64,
}

/// No type has this trait. See `OwnFields`.
#[diagnostic::on_unimplemented(
    message = "what was logged is under `fields`: write `fields: {{ key: pattern }}`",
    label = "this is not a field of the event itself"
)]
pub trait LoggedKey<'a> {}

macro_rules! refuse_unknown_fields {
    ($($event:ty),+) => {$(
        impl $event {
            #[doc(hidden)]
            pub fn wakeline_unknown_field<'a>(&self) where Self: LoggedKey<'a> {}
        }
    )+};
}

refuse_unknown_fields!(TracingEvent, TracingSpan, TracingSpanEnd);
