//! Collects the fields of a `tracing` event or span.

use std::error::Error;
use std::fmt;
use std::iter::successors;

use smallvec::SmallVec;
use tracing::field::{Field, FieldSet, Visit};

use crate::dynamic::debug_string::unescape;
use crate::dynamic::{FieldValue, Fields, intern};

pub(super) struct FieldVisitor {
    pub fields: Fields,
    /// An event's formatted text. It is `None` for a span, where `message` is an ordinary field.
    pub message: Option<String>,
    /// Whether the event is a `log` record. `tracing-log` adds fields named `log.*`, which are left
    /// out.
    is_from_log: bool,
}

impl FieldVisitor {
    /// Reserves exactly the room that the fields need, since a trace keeps many events.
    pub fn of_event(declared: &FieldSet, is_from_log: bool) -> Self {
        let is_kept = |field: &Field| !is_from_log && field.name() != "message";
        let count = declared.iter().filter(is_kept).count();
        let fields = Fields { own: SmallVec::with_capacity(count), inherited: None };
        Self { fields, message: Some(String::new()), is_from_log }
    }

    pub fn of_span(count: usize, record: impl FnOnce(&mut dyn Visit)) -> Fields {
        let fields = Fields { own: SmallVec::with_capacity(count), inherited: None };
        let mut visitor = Self { fields, message: None, is_from_log: false };
        record(&mut visitor);
        visitor.fields
    }

    fn add(&mut self, field: &Field, value: impl Into<FieldValue>) {
        if self.is_from_log && field.name().starts_with("log.") {
            return;
        }
        match (&mut self.message, value.into()) {
            (Some(message), FieldValue::Text(text))
                if message.is_empty() && field.name() == "message" =>
            {
                *message = text;
            }
            (_, value) => self.fields.own.push((field.name(), value)),
        }
    }
}

macro_rules! visits {
    ($($method:ident($source:ty)),+) => {$(
        fn $method(&mut self, field: &Field, value: $source) {
            self.add(field, value);
        }
    )+};
}

impl Visit for FieldVisitor {
    visits!(record_bool(bool), record_f64(f64), record_str(&str));
    visits!(record_i64(i64), record_u64(u64), record_i128(i128), record_u128(u128));

    /// A log would show the error's sources too, so a test must be able to search them.
    fn record_error(&mut self, field: &Field, error: &(dyn Error + 'static)) {
        self.add(field, error.to_string());
        let sources: Vec<_> =
            successors(error.source(), |&it| it.source()).map(|it| it.to_string()).collect();
        if !sources.is_empty() {
            let key = intern(&format!("{}.sources", field.name()));
            self.fields.own.push((key, sources.join(": ").into()));
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let text = format!("{value:?}");
        let is_message = self.message.is_some() && field.name() == "message";
        self.add(field, (!is_message).then(|| unquoted(&text)).flatten().unwrap_or(text));
    }
}

/// Undoes the `Debug` of a string. `None` if `text` is not a quoted string.
pub(super) fn unquoted(text: &str) -> Option<String> {
    let (plain, rest) = unescape(text.strip_prefix('"')?, '"')?;
    rest.is_empty().then_some(plain)
}
