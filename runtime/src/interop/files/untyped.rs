//! A user's event whose type the reader did not name.

use std::fmt;

use crate::event::{AnyEvent, Event, Field, Value};
use crate::interop::fields::{FieldValue, Fields};

/// A user's event in a trace that was loaded without [naming its type](super::TraceLoader::with).
/// It prints and saves as the event that it was.
///
/// ```
/// use wakeline::{Trace, UntypedEvent, has_field, prelude::*};
///
/// #[derive(Event, Debug, Clone)]
/// struct Checkpoint { step: u64 }
///
/// let mut file = Vec::new();
/// record(|| emit(Checkpoint { step: 3 })).write_to(&mut file)?;
/// let trace = Trace::loader().read(&file[..])?;
/// contains_exactly!(trace, [UntypedEvent { name: "Checkpoint", fields: has_field("step", 3) }]);
/// assert_eq!(trace.to_string(), "Checkpoint { step: 3 }\n");
/// # Ok::<(), wakeline::Error>(())
/// ```
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct UntypedEvent {
    /// The name of its type, without module or generic arguments.
    pub name: &'static str,
    /// The whole path of its type.
    pub path: &'static str,
    /// The variant's name, if the type is an enum.
    pub variant: Option<&'static str>,
    /// Its fields. Those of a tuple are named `0`, `1` and so on.
    pub fields: Fields,
}

impl Event for UntypedEvent {
    const NAME: &'static str = "UntypedEvent";

    fn variant_name(&self) -> Option<&'static str> {
        self.variant
    }

    fn for_each_field(&self, visit: &mut dyn FnMut(Field<'_>)) {
        for (name, stored) in self.fields.iter() {
            let value = match *stored {
                FieldValue::Bool(value) => Value::Bool(value),
                FieldValue::Int(value) if value < 0 => Value::Signed(value as i64),
                FieldValue::Int(value) => Value::Unsigned(value as u64),
                FieldValue::Float(value) => Value::F64(value),
                FieldValue::Text(ref text) => Value::Text(text),
                FieldValue::Nested(ref event) => Value::Nested(&**event),
                FieldValue::Printed(_) => Value::Other(stored),
            };
            visit(Field { name, value, ignored: false });
        }
    }

    fn stands_for(&self) -> Option<&'static str> {
        Some(self.path)
    }
}

impl fmt::Display for UntypedEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self as &dyn AnyEvent, f)
    }
}

impl fmt::Debug for UntypedEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
